package main

import (
	"fmt"
	"io"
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
	// frames counts those to work on, from the current one.
	frames int
}

// openFile opens a file or standard input, and returns its name for errors.
func openFile(cmd *cobra.Command, path string) (io.ReadCloser, string, error) {
	if path == standardStream {
		return io.NopCloser(cmd.InOrStdin()), "standard input", nil
	}
	file, err := os.Open(path)
	return file, path, fault.About(path, err)
}

func openInput(cmd *cobra.Command, path string, m *machine) (*input, error) {
	in := &input{}
	defer track(&in.busy)()
	file, name, err := openFile(cmd, path)
	if err != nil {
		return nil, err
	}
	in.name, in.file = name, file
	if in.Reader, err = codec.NewReader(file, m.limits()); err != nil {
		_ = file.Close()
		return nil, fault.About(in.name, err)
	}
	if err := in.turnTo(m.page); err != nil {
		in.close()
		return nil, err
	}
	return in, nil
}

// openStill is openInput for work that takes one frame.
func openStill(cmd *cobra.Command, path string, m *machine) (*input, error) {
	in, err := openInput(cmd, path, m)
	if err == nil && in.frames > 1 {
		in.close()
		return nil, in.refuseFrames(cmd.Name() + " takes one;")
	}
	return in, err
}

func (in *input) turnTo(page int) error {
	if in.frames = in.Frames(); page > in.frames {
		return fault.About(in.name, badUsage{fmt.Errorf("--page is %d, but the file has %d", page, in.frames)})
	}
	if page > 0 {
		in.frames = 1
	}
	for range page - 1 {
		if err := in.Reader.Next(); err != nil {
			return fault.About(in.name, err)
		}
	}
	return nil
}

func (in *input) refuseFrames(reason string) error {
	return fault.About(in.name, fmt.Errorf("it has %d frames or pages, and %s pick one with --page", in.frames, reason))
}

func (in *input) Next() error {
	defer track(&in.busy)()
	return fault.About(in.name, in.Reader.Next())
}

func (in *input) ReadRows(dst *raster.Image) error {
	defer track(&in.busy)()
	return fault.About(in.name, in.Reader.ReadRows(dst))
}

// close releases the file. Nothing can be lost by that, so it reports no error.
func (in *input) close() {
	_ = in.Close()
	_ = in.file.Close()
}

// track adds to total the time until the function that it returns is called.
func track(total *time.Duration) func() {
	start := time.Now()
	return func() { *total += time.Since(start) }
}

// sameFile reports whether two paths lead to one file that exists.
func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}
