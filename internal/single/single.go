// Package single runs one primitive on whole buffers, for the packages that offer arrays rather than filters.
package single

import (
	"context"
	"errors"
	"fmt"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Program is a primitive compiled for one device and one format. It is safe for concurrent use.
type Program struct {
	in, out raster.Format
	device  kernels.Program
}

// Compile prepares op for images of the given format on dev.
func Compile(dev kernels.Device, format raster.Format, op kernels.Op) (*Program, error) {
	if dev == nil {
		return nil, fmt.Errorf("%w: the device is nil", fault.ErrParameter)
	}
	g, err := kernels.NewGraph(format)
	if err != nil {
		return nil, err
	}
	if _, err := g.Add(op, kernels.Source); err != nil {
		return nil, err
	}
	prog, err := dev.Compile(g)
	if err != nil {
		return nil, err
	}
	return &Program{format, g.Format(g.Output()), prog}, nil
}

// Output returns the format of the result.
func (p *Program) Output() raster.Format { return p.out }

// HostBytes estimates the host memory of the result and of a run.
func (p *Program) HostBytes() int64 { return p.out.Bytes() + p.device.HostBytes(p.out.Height) }

// Run computes dst from src. Each is a [*raster.Image], a [kernels.Resident] of the program's
// device or, on a GPU, a *cuda.View. They must not overlap. A warm Run allocates nothing.
func (p *Program) Run(ctx context.Context, dst, src kernels.Buffer) error {
	if err := errors.Join(kernels.CheckWhole("source", src, p.in), kernels.CheckWhole("destination", dst, p.out)); err != nil {
		return err
	}
	hostDst, dstOnHost := dst.(*raster.Image)
	if hostSrc, srcOnHost := src.(*raster.Image); dstOnHost && srcOnHost && hostDst.Overlaps(hostSrc) {
		return fmt.Errorf("%w: the source and the destination overlap", fault.ErrParameter)
	}
	return p.device.Run(ctx, kernels.Band{Buffer: dst}, kernels.Band{Buffer: src})
}

// Close releases what the program holds on its device.
func (p *Program) Close() error { return p.device.Close() }
