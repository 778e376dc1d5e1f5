package main

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/spf13/cobra"
)

// task is a job on one file, whose input and device are open.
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

func newTask(j *job, cmd *cobra.Command, outPath string) *task {
	return &task{job: j, cmd: cmd, outPath: outPath, start: time.Now()}
}

// compile prepares f, and adds it to the report.
func (t *task) compile(f filter.Filter, in raster.Format) (*filter.Program, error) {
	prog, err := filter.Compile(t.dev, in, f, filter.MaxMemory(t.memory()), filter.MaxPixels(t.maxPixels), filter.CancelWith(t.cmd.Context()))
	if err != nil {
		return nil, aboutUnlessUsage(t.in.name, err)
	}
	t.done.Output, t.done.Steps = prog.Output().String(), append(t.done.Steps, prog.Explain()...)
	return prog, nil
}

// frameFilter is a filter compiled for one layout of frame, with the change of depth that the output needs.
type frameFilter struct {
	*filter.Program
	*fitDepth
	in frameLayout
}

type frameLayout struct {
	raster.Format
	bilevel bool
}

func (t *task) prepare(f filter.Filter, in frameLayout) (frameFilter, error) {
	fit := t.fit(t.fileType, in.bilevel && filter.KeepsBilevel(f))
	prog, err := t.compile(filter.Chain{f, fit}, in.Format)
	return frameFilter{prog, fit, in}, err
}

// filterFile filters each frame of the input, or the page that was picked, into the output file.
func (t *task) filterFile(f filter.Filter) error {
	if t.in.frames > 1 && !t.fileType.HoldsFrames() {
		return t.in.refuseFrames(fmt.Sprintf("%v holds one; write tiff, png or gif, or", t.fileType))
	}
	if t.in.frames < t.in.Frames() && sameFile(t.in.name, t.outPath) {
		return badUsage{fmt.Errorf("%s would lose its other pages; with --page, write another file", t.outPath)}
	}
	return t.write(f, t.in, t.in.frames)
}

// write filters so many frames of src into the output file. If there are several, src is the input.
func (t *task) write(f filter.Filter, src raster.RowReader, frames int) error {
	layout := func() frameLayout { return frameLayout{src.Layout(), src == t.in && t.in.Bilevel()} }
	current, err := t.prepare(f, layout())
	if err != nil {
		return err
	}
	defer func() { _ = current.Close() }()
	t.settle(current.Program, frames)
	newEncoder := func(w io.Writer) (*codec.Writer, error) {
		return codec.NewWriter(w, t.fileType, current.Output(), codec.Options{
			Quality: t.quality, Threads: t.threads, Frames: frames, Bilevel: current.bilevel, KeepLocation: t.keepMetadata, Metadata: t.metadataFor(current),
		})
	}
	writing, err := writeImage(t.cmd, t.outPath, newEncoder, func(out *output) error {
		for frame := 1; ; frame++ {
			if err := t.stream(current, out, src); err != nil || frame == frames {
				return err
			}
			if err := t.in.Next(); err != nil {
				return err
			}
			if layout() != current.in {
				next, err := t.prepare(f, layout())
				if err != nil {
					return fmt.Errorf("page %d: %w", frame+1, err)
				}
				_ = current.Close() // its frames are written
				current = next
			}
			if err := out.next(current.Output(), codec.Frame{Bilevel: current.bilevel, Metadata: t.metadataFor(current)}); err != nil {
				return err
			}
		}
	})
	t.done.WriteMS = milliseconds(writing)
	return fault.About(t.in.name, err)
}

func (t *task) metadataFor(f frameFilter) codec.Metadata {
	m := t.in.Metadata()
	m.Resolution.X, m.Resolution.Y = f.Density(m.Resolution.X, m.Resolution.Y)
	return m
}

func (t *task) stream(f frameFilter, out *output, src raster.RowReader) error {
	if f.assumed {
		src = unitRange{t.in, make([]float64, src.Layout().RowSamples())}
	}
	if f.narrowed != 0 {
		note := fmt.Sprintf("wrote %v samples as %v; a .tiff or .npy file keeps their type", f.narrowed, f.Output().Sample)
		if !slices.Contains(t.done.Notes, note) {
			t.done.Notes = append(t.done.Notes, note)
		}
	}
	return f.Stream(t.cmd.Context(), out, src)
}

func (t *task) summary() report {
	r := t.done
	r.Device, r.Input, r.ReadMS, r.TotalMS = t.dev.Name(), t.in.Layout().String(), milliseconds(t.in.busy), milliseconds(time.Since(t.start))
	return r
}
