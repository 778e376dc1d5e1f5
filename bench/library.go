package main

import (
	"context"
	"fmt"

	"github.com/gpuimg/gpuimg/filter"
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
	ours := entrant{name: "gpuimg", prepare: func(ctx context.Context, s *session, in picture) (*runner, error) {
		prog, err := s.compile(chain, in)
		if err != nil {
			return nil, err
		}
		dst, src := raster.New(prog.Output()), s.pixels(in)
		return goRunner(func() error { return prog.Run(ctx, dst, src) }, held(dst)), nil
	}}
	return row{chain, in, ours, entrant{name: "copy", prepare: hostCopy}, peers, targets}
}

func hostCopy(_ context.Context, s *session, in picture) (*runner, error) {
	dst, src := raster.New(in.Format), s.pixels(in)
	band := func(top, bottom int) { copy(dst.Pix[top*dst.Stride:bottom*dst.Stride], src.Pix[top*src.Stride:]) }
	return goRunner(func() error {
		inBands(in.Height, band)
		return nil
	}, held(dst)), nil
}

// residentRow times a chain of filters between buffers in the device's memory.
func residentRow(chain string, in picture, peers []entrant, targets ...target) row {
	ours := entrant{name: "gpuimg", prepare: func(ctx context.Context, s *session, in picture) (*runner, error) {
		prog, err := s.compile(chain, in)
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
		return goRunner(func() error { return prog.Run(ctx, dst, src) }, download), src.Upload(ctx, s.pixels(in))
	}}
	return row{chain, in, ours, python("copy", tolerance{}, "cupy.copy"), peers, targets}
}

func (s *session) compile(chain string, in picture) (*filter.Program, error) {
	f, err := filter.Parse(chain)
	if err != nil {
		return nil, err
	}
	prog, err := filter.Compile(s.device, in.Format, f)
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
