package filter

import (
	"fmt"
	"image"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// companion returns the pixels of the named parameter, which must have the size of format f.
func companion(name string, img image.Image, f raster.Format) (*raster.Image, error) {
	m, err := raster.From(img)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if m.Width != f.Width || m.Height != f.Height {
		return nil, fmt.Errorf("%w: the %s is %dx%d, but the image is %dx%d; give one of the same size", fault.ErrParameter, name, m.Width, m.Height, f.Width, f.Height)
	}
	return m, nil
}

// given returns a stage, in the pipeline of s, that holds the first colours of m
// in so many channels: its gray in one, or as they are in more.
func (s Stage) given(m *raster.Image, channels int) (Stage, error) {
	f := raster.Format{Width: m.Width, Height: m.Height, Channels: channels, Sample: computedAs(m.Sample)}
	if err := s.shared.budget.check(f.Bytes()); err != nil {
		return s, err
	}
	own, in, out := raster.New(f), make([]float64, m.RowSamples()), make([]float64, f.RowSamples())
	for y := range f.Height {
		m.Load(in, 0, y)
		for x := range f.Width {
			colours := in[x*m.Channels:][:m.Colors()]
			if channels == 1 && len(colours) >= len(luma) {
				out[x] = lumaOf(colours)
			} else {
				copy(out[x*channels:][:channels], colours)
			}
		}
		own.Store(out, 0, y)
	}
	stage := s.constantImage(own)
	stage.scale = inputScale(m.Sample)
	return stage, nil
}

// constantImage returns a stage, in the pipeline of s, that is m itself, which must not change.
func (s Stage) constantImage(m *raster.Image) Stage {
	stage := Stage{format: m.Format, scale: inputScale(m.Sample), shared: s.shared}
	return stage.then(func(p *plan, _ raster.Sample) (kernels.Value, error) { return p.graph.AddImage(m) }).Rounded()
}

// constant returns one pixel of float32, which in a formula stands for every pixel.
func (s Stage) constant(samples ...float64) Stage {
	m := raster.New(raster.Format{Width: 1, Height: 1, Channels: len(samples), Sample: raster.Float32})
	m.Store(samples, 0, 0)
	return s.constantImage(m)
}
