package main

import (
	"cmp"
	"io"
	"time"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/kernels"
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
	f, src, err := j.fitDepth(f, in, fileType)
	if err != nil {
		return err
	}
	dev, release, err := j.open()
	if err != nil {
		return err
	}
	defer func() { _ = release() }() // by then the result is written or the cause is known
	prog, err := filter.Compile(dev, in.Layout(), f, filter.MaxMemory(j.memory()))
	if err != nil {
		return about(in.name, err)
	}
	defer func() { _ = prog.Close() }()

	newEncoder := func(w io.Writer) (*codec.Writer, error) {
		return codec.NewWriter(w, fileType, prog.Output(), codec.Options{Quality: j.quality, Threads: j.threads, Metadata: in.Metadata()})
	}
	writing, err := writeImage(cmd, outPath, newEncoder, func(dst raster.RowWriter) error { return prog.Stream(cmd.Context(), dst, src) })
	if err != nil {
		return about(in.name, err)
	}
	if from, to := in.Layout().Sample, prog.Output().Sample; j.depth == 0 && from != to {
		j.note(cmd, "wrote "+from.String()+" samples as "+to.String()+"; a .npy file keeps their type")
	}
	return j.report(cmd, outPath == standardStream, report{
		Device: dev.Name(), Input: in.Layout().String(), Output: prog.Output().String(), Steps: prog.Explain(),
		ReadMS: milliseconds(in.busy), WriteMS: milliseconds(writing), TotalMS: milliseconds(time.Since(start)),
	})
}

// fitDepth returns f followed by any change of depth that the flags or the file
// type call for, and the rows to run it on.
func (j *job) fitDepth(f filter.Filter, in *input, t codec.Type) (filter.Filter, raster.RowReader, error) {
	format := in.Layout()
	depth, needed, err := j.depthFor(t, format.Sample)
	switch {
	case !needed:
		return f, in, err
	case depth.Range == kernels.Range{} && depth.NeedsRange(format.Sample):
		depth.Range = kernels.Range{Low: 0, High: 1}
		return filter.Chain{f, depth}, unitRange{in, make([]float64, format.RowSamples())}, nil
	}
	return filter.Chain{f, depth}, in, nil
}
