package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/spf13/cobra"
)

// standardStream is the file name of standard input and output.
const standardStream = "-"

// input is an image file being read. Its errors name it.
type input struct {
	*codec.Reader
	name string
	file io.Closer
	busy time.Duration
}

func openInput(cmd *cobra.Command, path string, m *machine) (*input, error) {
	in := &input{name: path}
	defer track(&in.busy)()
	var file io.ReadCloser
	var err error
	if path == standardStream {
		in.name, file = "standard input", io.NopCloser(cmd.InOrStdin())
	} else if file, err = os.Open(path); err != nil {
		return nil, about(path, err)
	}
	in.file = file
	if in.Reader, err = codec.NewReader(file, codec.Limits{MaxPixels: m.maxPixels, MaxBytes: m.memory()}); err != nil {
		_ = file.Close()
		return nil, about(in.name, err)
	}
	return in, nil
}

func (in *input) ReadRows(dst *raster.Image) error {
	defer track(&in.busy)()
	return about(in.name, in.Reader.ReadRows(dst))
}

// close releases the file. Nothing can be lost by that, so it reports no error.
func (in *input) close() {
	_ = in.Close()
	_ = in.file.Close()
}

// fileError is an error that names its file.
type fileError struct {
	name string
	err  error
}

func (e fileError) Error() string { return e.name + ": " + e.err.Error() }
func (e fileError) Unwrap() error { return e.err }

// about names the file that err concerns, unless err is nil or names one already.
func about(name string, err error) error {
	if _, named := errors.AsType[fileError](err); named || err == nil {
		return err
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fileError{name, err}
}

// track adds to total the time until the function that it returns is called.
func track(total *time.Duration) func() {
	start := time.Now()
	return func() { *total += time.Since(start) }
}

// unitRange passes on rows whose samples all lie from 0 to 1, and refuses any other.
type unitRange struct {
	*input
	values []float64
}

func (u unitRange) ReadRows(dst *raster.Image) error {
	if err := u.input.ReadRows(dst); err != nil {
		return err
	}
	for y := range dst.Height {
		dst.Load(u.values, 0, y)
		for _, v := range u.values {
			if !(0 <= v && v <= 1) {
				return about(u.name, fmt.Errorf("%w: its %v data holds %.6g, outside 0 to 1; say what is black and white with --range LOW,HIGH", fault.ErrParameter, dst.Sample, v))
			}
		}
	}
	return nil
}
