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
	return j.with(cmd, inPath, outPath, func(t *task) error {
		if err := t.write(f, t.in); err != nil {
			return err
		}
		return j.report(cmd, outPath == standardStream, t.summary())
	})
}

// task is a job whose input and device are open.
type task struct {
	*job
	cmd      *cobra.Command
	in       *input
	dev      kernels.Device
	outPath  string
	fileType codec.Type
	start    time.Time
	done     report
}

// with opens the input and the device for work, and closes them afterwards.
func (j *job) with(cmd *cobra.Command, inPath, outPath string, work func(*task) error) (err error) {
	t := &task{job: j, cmd: cmd, outPath: outPath, start: time.Now()}
	defer j.limitHeap()()
	if t.fileType, err = j.typeFor(outPath); err != nil {
		return err
	}
	if t.in, err = openInput(cmd, inPath, &j.machine); err != nil {
		return err
	}
	defer t.in.close()
	t.fileType = cmp.Or(t.fileType, t.in.Type())
	var release func() error
	if t.dev, release, err = j.open(); err != nil {
		return err
	}
	defer func() { _ = release() }() // by then the result is written or the cause is known
	return work(t)
}

// compile prepares f, and adds it to the report.
func (t *task) compile(f filter.Filter, in raster.Format) (*filter.Program, error) {
	prog, err := filter.Compile(t.dev, in, f, filter.MaxMemory(t.memory()), filter.CancelWith(t.cmd.Context()))
	if err != nil {
		return nil, aboutUnlessUsage(t.in.name, err)
	}
	t.done.Output, t.done.Steps = prog.Output().String(), append(t.done.Steps, prog.Explain()...)
	return prog, nil
}

// write filters src into the output file.
func (t *task) write(f filter.Filter, src raster.RowReader) error {
	fit := &fitDepth{Depth: filter.Depth{Sample: t.depth, Range: t.valueRange}, fileType: t.fileType}
	prog, err := t.compile(filter.Chain{f, fit}, src.Layout())
	if err != nil {
		return err
	}
	defer func() { _ = prog.Close() }()
	if fit.assumed {
		src = unitRange{t.in, make([]float64, src.Layout().RowSamples())}
	}
	newEncoder := func(w io.Writer) (*codec.Writer, error) {
		return codec.NewWriter(w, t.fileType, prog.Output(), codec.Options{Quality: t.quality, Threads: t.threads, Metadata: t.in.Metadata()})
	}
	writing, err := writeImage(t.cmd, t.outPath, newEncoder, func(dst raster.RowWriter) error { return prog.Stream(t.cmd.Context(), dst, src) })
	if err != nil {
		return fault.About(t.in.name, err)
	}
	if t.done.WriteMS = milliseconds(writing); fit.narrowed != 0 {
		t.note(t.cmd, fmt.Sprintf("wrote %v samples as %v; a .npy file keeps their type", fit.narrowed, prog.Output().Sample))
	}
	return nil
}

func (t *task) summary() report {
	r := t.done
	r.Device, r.Input, r.ReadMS, r.TotalMS = t.dev.Name(), t.in.Layout().String(), milliseconds(t.in.busy), milliseconds(time.Since(t.start))
	return r
}

// aboutUnlessUsage names the input in an error that is not a parameter's fault.
func aboutUnlessUsage(name string, err error) error {
	if errors.Is(err, fault.ErrParameter) {
		return err
	}
	return fault.About(name, err)
}
