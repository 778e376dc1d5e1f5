package filter

import (
	"cmp"
	"fmt"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

var errForeignStage = fmt.Errorf("%w: a filter used a stage that does not come from its input", fault.ErrParameter)

// emitter adds an image to the plan, with samples of type out.
type emitter func(p *plan, out raster.Sample) (kernels.Value, error)

// plan is a graph under construction for a device.
type plan struct {
	graph   *kernels.Graph
	device  kernels.Device
	emitted map[emission]kernels.Value
}

type emission struct {
	*emitter
	out raster.Sample
}

// value returns s with samples of type out, adding it to the graph the first time.
func (p *plan) value(s Stage, out raster.Sample) (kernels.Value, error) {
	if s.emit == nil {
		return 0, errForeignStage
	}
	if v, ok := p.emitted[emission{s.emit, out}]; ok {
		return v, nil
	}
	v, err := (*s.emit)(p, out)
	if err == nil {
		p.emitted[emission{s.emit, out}] = v
	}
	return v, err
}

// graphOf returns the primitives that apply f to an image, and the result.
func graphOf(dev kernels.Device, in raster.Format, f Filter, s settings) (*kernels.Graph, Stage, error) {
	if err := in.Validate(); err != nil {
		return nil, Stage{}, err
	}
	out, err := Chain{f}.Plan(sourceStage(in, s))
	if err != nil {
		return nil, Stage{}, err
	}
	if err := out.format.Validate(); err != nil {
		return nil, Stage{}, err
	}
	g, err := kernels.NewGraph(in.WithSample(computedAs(in.Sample)))
	if err != nil {
		return nil, Stage{}, err
	}
	p, sample := plan{graph: g, device: dev, emitted: map[emission]kernels.Value{}}, cmp.Or(out.final, computedAs(out.format.Sample))
	last, err := p.value(out, sample)
	if err == nil && (last == kernels.Source || last != g.Output()) {
		_, err = g.Add(kernels.Cast(sample), last)
	}
	return g, out, err
}
