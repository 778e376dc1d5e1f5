package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// job filters one file into another.
type job struct {
	machine
	encoding
	reporting
}

func (j *job) addFlags(flags *pflag.FlagSet) {
	j.encoding.addFlags(flags)
	j.machine.addFlags(flags)
	j.reporting.addFlags(flags)
}

func (j *job) run(cmd *cobra.Command, f filter.Filter, inPath, outPath string) error {
	start := time.Now()
	fileType, err := j.typeFor(outPath)
	if err != nil {
		return err
	}
	in, err := openInput(cmd, inPath, &j.machine)
	if err != nil {
		return err
	}
	defer in.close()
	fileType = cmp.Or(fileType, in.Type())
	fit := &fitDepth{Depth: filter.Depth{Sample: j.depth, Range: j.valueRange}, fileType: fileType}
	dev, release, err := j.open()
	if err != nil {
		return err
	}
	defer func() { _ = release() }() // by then the result is written or the cause is known
	prog, err := filter.Compile(dev, in.Layout(), filter.Chain{f, fit}, filter.MaxMemory(j.memory()))
	if err != nil {
		return aboutUnlessUsage(in.name, err)
	}
	defer func() { _ = prog.Close() }()

	var src raster.RowReader = in
	if fit.assumed {
		src = unitRange{in, make([]float64, in.Layout().RowSamples())}
	}
	newEncoder := func(w io.Writer) (*codec.Writer, error) {
		return codec.NewWriter(w, fileType, prog.Output(), codec.Options{Quality: j.quality, Threads: j.threads, Metadata: in.Metadata()})
	}
	writing, err := writeImage(cmd, outPath, newEncoder, func(dst raster.RowWriter) error { return prog.Stream(cmd.Context(), dst, src) })
	if err != nil {
		return fault.About(in.name, err)
	}
	if fit.narrowed != 0 {
		j.note(cmd, fmt.Sprintf("wrote %v samples as %v; a .npy file keeps their type", fit.narrowed, prog.Output().Sample))
	}
	return j.report(cmd, outPath == standardStream, report{
		Device: dev.Name(), Input: in.Layout().String(), Output: prog.Output().String(), Steps: prog.Explain(),
		ReadMS: milliseconds(in.busy), WriteMS: milliseconds(writing), TotalMS: milliseconds(time.Since(start)),
	})
}

// aboutUnlessUsage names the input in an error that is not a parameter's fault.
func aboutUnlessUsage(name string, err error) error {
	if errors.Is(err, fault.ErrParameter) {
		return err
	}
	return fault.About(name, err)
}
