package filter

import (
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sparse"
)

// Stage is an image part way through a pipeline that is being planned.
//
// Its last primitive joins the graph only when the next step asks for it. That
// step says which sample type it wants, so a result is rounded once, by the
// primitive that computes it, or is passed on in float32.
type Stage struct {
	format raster.Format
	// exact is the narrowest sample type that loses nothing of the image.
	exact raster.Sample
	emit  emitter
}

// emitter adds an image to the plan, with samples of type out.
type emitter func(p *plan, out raster.Sample) (kernels.Value, error)

// plan is a graph under construction for a device.
type plan struct {
	graph  *kernels.Graph
	device kernels.Device
}

func sourceStage(f raster.Format) Stage {
	return Stage{format: f, emit: func(*plan, raster.Sample) (kernels.Value, error) { return kernels.Source, nil }}.Rounded()
}

// Format returns the format that the image would have if the pipeline ended here.
func (s Stage) Format() raster.Format { return s.format }

// Rounded returns the image with its values rounded and clamped to its format's sample type.
func (s Stage) Rounded() Stage {
	sample := computedAs(s.format.Sample)
	stored := s
	stored.exact = sample
	stored.emit = func(p *plan, out raster.Sample) (kernels.Value, error) {
		v, err := s.emit(p, sample)
		if err != nil || out == sample {
			return v, err
		}
		return p.graph.Add(kernels.Cast(out), v)
	}
	return stored
}

// Multiply returns op times the image. Straight colour is weighted by alpha.
func (s Stage) Multiply(op sparse.Operator) Stage {
	weighted := s.format.Alpha == raster.Straight
	return s.then(s.format, func(p *plan, in kernels.Value, out raster.Sample) (kernels.Value, error) {
		ends := kernels.Ends{Weigh: weighted, Unweigh: weighted, Out: out}
		return op.Lower(p.graph, in, sparse.Target{Device: p.device, Ends: ends})
	})
}

// Convert returns the image encoded anew. c.Out may be any sample type.
func (s Stage) Convert(c kernels.Convert) Stage {
	f := s.format.WithSample(c.Out)
	switch {
	case c.Plain():
		s.format = f
		return s
	case c.Premultiply:
		f.Alpha = raster.Premultiplied
	case c.Unpremultiply:
		f.Alpha = raster.Straight
	}
	return s.then(f, func(p *plan, in kernels.Value, out raster.Sample) (kernels.Value, error) {
		op := c
		op.Out = out
		return p.graph.Add(op, in)
	})
}

// then returns the stage that step makes from this one's unrounded values.
func (s Stage) then(f raster.Format, step func(p *plan, in kernels.Value, out raster.Sample) (kernels.Value, error)) Stage {
	return Stage{format: f, exact: raster.Float32, emit: func(p *plan, out raster.Sample) (kernels.Value, error) {
		in, err := s.emit(p, s.exact)
		if err != nil {
			return 0, err
		}
		return step(p, in, out)
	}}
}

// graphOf returns the primitives that apply f to an image, and the result's format.
func graphOf(dev kernels.Device, in raster.Format, f Filter) (*kernels.Graph, raster.Format, error) {
	if err := in.Validate(); err != nil {
		return nil, in, err
	}
	out, err := Chain{f}.Plan(sourceStage(in))
	if err != nil {
		return nil, in, err
	}
	if err := out.format.Validate(); err != nil {
		return nil, in, err
	}
	g, err := kernels.NewGraph(in.WithSample(computedAs(in.Sample)))
	if err != nil {
		return nil, in, err
	}
	sample := computedAs(out.format.Sample)
	last, err := out.emit(&plan{graph: g, device: dev}, sample)
	if err == nil && last == kernels.Source {
		_, err = g.Add(kernels.Cast(sample), last)
	}
	return g, out.format, err
}
