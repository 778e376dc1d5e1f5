package filter

import (
	"context"
	"fmt"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Program is a filter compiled for one device and one format. It is safe for concurrent use.
type Program struct {
	in, out raster.Format
	graph   *kernels.Graph
	device  kernels.Program
	budget  budget
	regrid  regrid
	// bandRows is the most rows of output that one call to the device can make within the budget.
	bandRows int
	// direct says that one call to the device makes all of a host image, with no conversion on the host.
	direct bool
}

// Compile prepares f for images of the given format on dev.
//
// Samples other than uint8, uint16 and float32 are computed in float32 and
// written back in their own type. They must be in host memory, and a run fails
// on an integer that float32 cannot hold, or on float64 data that is all below 1e-30.
func Compile(dev kernels.Device, format raster.Format, f Filter, options ...Option) (*Program, error) {
	return compileWith(dev, format, f, newSettings(context.Background(), options))
}

func compileWith(dev kernels.Device, format raster.Format, f Filter, s settings) (*Program, error) {
	if dev == nil {
		return nil, fmt.Errorf("%w: the device is nil", fault.ErrParameter)
	}
	graph, result, err := graphOf(dev, format, f, s)
	if err != nil {
		return nil, err
	}
	p := &Program{in: format, out: result.Format(), graph: graph, regrid: result.regrid, budget: s.budget}
	p.budget.used = graph.Bytes()
	if p.device, err = p.compileOn(dev, f, s); err != nil {
		return nil, err
	}
	if p.bandRows, err = p.budget.fit(p.out.Height, p.device.HostBytes); err != nil {
		_ = p.device.Close() // the budget is the cause to report
		return nil, err
	}
	p.direct = p.bandRows >= p.out.Height && !p.retypes()
	return p, nil
}

// Output returns the format of the result.
func (p *Program) Output() raster.Format { return p.out }

// Explain lists the primitives that the program runs, each with its result.
func (p *Program) Explain() []string {
	var steps []string
	for _, node := range p.graph.Nodes[1:] {
		steps = append(steps, fmt.Sprintf("%v -> %v", node.Op, node.Format))
	}
	return steps
}

// Close releases what the program holds on its device.
func (p *Program) Close() error { return p.device.Close() }

// Run filters src into dst. Each is a [*raster.Image], a [kernels.Resident] of the
// program's device or, on a GPU, a *cuda.View of the caller's memory. A warm Run
// allocates nothing, unless it converts the sample type on the host, runs in bands to
// stay within its memory budget, or must first copy a host image that overlaps dst.
func (p *Program) Run(ctx context.Context, dst, src kernels.Buffer) error {
	hostDst, dstOnHost := dst.(*raster.Image)
	hostSrc, srcOnHost := src.(*raster.Image)
	if p.direct && hostDst != nil && hostSrc != nil && hostDst.Format == p.out && hostSrc.Format == p.in && !hostDst.Overlaps(hostSrc) {
		// The device checks the rest.
		return p.device.Run(ctx, kernels.Band{Buffer: dst}, kernels.Band{Buffer: src})
	}
	if err := kernels.CheckWhole("source", src, p.in); err != nil {
		return err
	}
	if err := kernels.CheckWhole("destination", dst, p.out); err != nil {
		return err
	}
	switch onHost := dstOnHost && srcOnHost; {
	case onHost && hostDst.Overlaps(hostSrc):
		if err := p.budget.check(p.in.Bytes()); err != nil {
			return err
		}
		return p.Run(ctx, dst, hostSrc.Clone())
	case onHost && p.retypes():
		return p.Stream(ctx, raster.NewCursor(hostDst), raster.NewCursor(hostSrc))
	case dstOnHost:
		return p.runBands(ctx, hostDst, src)
	}
	return p.device.Run(ctx, kernels.Band{Buffer: dst}, kernels.Band{Buffer: src})
}

// retypes reports whether the host converts the samples, at either end.
func (p *Program) retypes() bool {
	return p.in != p.graph.Format(kernels.Source) || p.out != p.graph.Format(p.graph.Output())
}

func (p *Program) runBands(ctx context.Context, dst *raster.Image, src kernels.Buffer) error {
	if p.bandRows >= dst.Height {
		return p.device.Run(ctx, kernels.Band{Buffer: dst}, kernels.Band{Buffer: src})
	}
	band, device := new(raster.Image), p.forImage(p.bandRows)
	for top := 0; top < dst.Height; top += p.bandRows {
		*band = dst.Rows(top, min(top+p.bandRows, dst.Height))
		if err := device.Run(ctx, kernels.Band{Buffer: band, Top: top}, kernels.Band{Buffer: src}); err != nil {
			return err
		}
	}
	return nil
}
