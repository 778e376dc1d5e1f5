package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/single"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/kernels/cuda"
	"github.com/gpuimg/gpuimg/raster"
)

func openCPU(o options) (kernels.Device, error) {
	return cpu.New(cpu.Options{Threads: o.threads, Tier: o.tier}), nil
}

func openGPU(options) (kernels.Device, error) { return cuda.Open(0) }

// hostRow times a chain of filters from one Go slice to another.
func hostRow(chain string, in picture, peers []entrant, targets ...target) row {
	return hostJob(chain, parsed(chain), in, peers, targets...)
}

func hostJob(work string, j job, in picture, peers []entrant, targets ...target) row {
	return row{work, in, onHost("gpuimg", tolerance{}, j), copyFloor(j, hostCopy), peers, targets}
}

// job is work for gpuimg's library.
type job interface {
	compile(dev kernels.Device, in picture) (program, error)
}

// program is a [filter.Program] or a [single.Program].
type program interface {
	Output() raster.Format
	Run(ctx context.Context, dst, src kernels.Buffer) error
	io.Closer
}

// primitive is a job that runs as those of packages sat and fft do.
type primitive struct{ op kernels.Op }

func (p primitive) compile(dev kernels.Device, in picture) (program, error) {
	return single.Compile(dev, in.Format, p.op)
}

// planner makes the filter for a picture.
type planner func(in picture) (filter.Filter, error)

func (plan planner) compile(dev kernels.Device, in picture) (program, error) {
	f, err := plan(in)
	if err != nil {
		return nil, err
	}
	return filter.Compile(dev, in.Format, f)
}

func parsed(chain string) planner {
	return func(picture) (filter.Filter, error) { return filter.Parse(chain) }
}

func onHost(name string, limit tolerance, j job) entrant {
	return entrant{name, limit, func(ctx context.Context, s *session, in picture) (*runner, error) {
		prog, err := s.compile(j, in)
		if err != nil {
			return nil, err
		}
		dst, src := raster.New(prog.Output()), s.pixels(in)
		return goRunner(func() error { return prog.Run(ctx, dst, src) }, held(dst)).running(prog), nil
	}}
}

// running returns r with the plan of a program.
func (r *runner) running(prog program) *runner {
	if prog, ok := prog.(*filter.Program); ok {
		r.plan = strings.Join(prog.Explain(), "\n")
	}
	return r
}

// copyFloor returns the copy that reads and writes as many bytes as a job's input and output hold.
func copyFloor(j job, copyOf func(size int) entrant) entrant {
	return entrant{name: "copy", prepare: func(ctx context.Context, s *session, in picture) (*runner, error) {
		prog, err := s.compile(j, in)
		if err != nil {
			return nil, err
		}
		return copyOf(int(in.Bytes()+prog.Output().Bytes())/2).prepare(ctx, s, in)
	}}
}

func hostCopy(size int) entrant {
	return entrant{name: "copy", prepare: func(_ context.Context, s *session, _ picture) (*runner, error) {
		if len(s.floor[0]) < size {
			// Pages that were never written would all be one page, and stay in cache.
			s.floor = [2][]byte{make([]byte, size), bytes.Repeat([]byte{1}, size)}
		}
		dst, src := s.floor[0], s.floor[1]
		return goRunner(func() error {
			inBands(size, func(lo, hi int) { copy(dst[lo:hi], src[lo:]) })
			return nil
		}, nil), nil
	}}
}

func deviceCopy(size int) entrant { return python("copy", tolerance{}, "cupy.copy", float64(size)) }

// residentRow times a chain of filters between buffers in the device's memory.
func residentRow(chain string, in picture, peers []entrant, targets ...target) row {
	return residentJob(chain, parsed(chain), in, peers, targets...)
}

func residentJob(work string, j job, in picture, peers []entrant, targets ...target) row {
	return row{work, in, onDevice("gpuimg", tolerance{}, j), copyFloor(j, deviceCopy), peers, targets}
}

func onDevice(name string, limit tolerance, j job) entrant {
	return entrant{name, limit, func(ctx context.Context, s *session, in picture) (*runner, error) {
		prog, err := s.compile(j, in)
		if err != nil {
			return nil, err
		}
		src, err := s.alloc(in.Format)
		if err != nil {
			return nil, err
		}
		dst, err := s.alloc(prog.Output())
		if err != nil {
			return nil, err
		}
		download := func() (*raster.Image, error) {
			m := raster.New(dst.Layout())
			return m, dst.Download(ctx, m)
		}
		return goRunner(func() error { return prog.Run(ctx, dst, src) }, download).running(prog), src.Upload(ctx, s.pixels(in))
	}}
}

func (s *session) compile(j job, in picture) (program, error) {
	prog, err := j.compile(s.device, in)
	if err != nil {
		return nil, err
	}
	s.closeAfterRow(prog)
	return prog, nil
}

func (s *session) alloc(f raster.Format) (kernels.Resident, error) {
	device, ok := s.device.(kernels.Allocator)
	if !ok {
		return nil, fmt.Errorf("%s has no memory of its own", s.device.Name())
	}
	buffer, err := device.Alloc(f)
	if err != nil {
		return nil, err
	}
	s.closeAfterRow(buffer)
	return buffer, nil
}
