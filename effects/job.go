package effects

import (
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sparse"
)

// effect is a comparable value that describes one of the package's functions.
type effect interface {
	// lower adds to g the primitives that filter in, which is uint8 with
	// straight alpha or none. The ends of t say whether to weight colour by that alpha.
	lower(g *kernels.Graph, in kernels.Value, t sparse.Target) (kernels.Value, error)
	// gainsIfOpaque reports whether knowing that an image is opaque pays for finding it out.
	gainsIfOpaque(small bool) bool
}

// job is an effect and what is known of its source's alpha. It is an operator, since
// that is how a filter adds primitives of its own choice.
type job struct {
	effect
	opaque bool
	// premultiplied says that the source is, whatever its format claims.
	premultiplied bool
}

// Plan implements [filter.Filter].
func (j job) Plan(in filter.Stage) (filter.Stage, error) { return in.Multiply(j, sparse.Auto), nil }

// Averages implements [sparse.Operator]. It makes the pipeline leave alpha to the effect.
func (job) Averages() bool { return true }

// Lower implements [sparse.Operator].
func (j job) Lower(g *kernels.Graph, in kernels.Value, t sparse.Target) (_ kernels.Value, err error) {
	if j.opaque {
		t.Weigh, t.Unweigh = false, false
	}
	if j.premultiplied {
		if in, err = g.Add(straightened(), in); err != nil {
			return 0, err
		}
	}
	return j.lower(g, in, t)
}

// straightened divides colour by alpha and, like imaging, rounds down. 0/0 is stored as 0.
func straightened() kernels.Formula {
	// A quotient's fraction is at most 254/255.
	const underHalf = 0.499
	alpha := kernels.Channel(0, 3)
	colour := kernels.Sample(0).With(kernels.Times, kernels.Number(255)).With(kernels.Over, alpha).With(kernels.Minus, kernels.Number(underHalf))
	return kernels.Formula{Colour: colour, Alpha: alpha, Channels: 4, Out: raster.Uint8}
}

// finish adds the formula that makes the result from a product, its input 0, and the source, its input 1.
func finish(g *kernels.Graph, product, source kernels.Value, colour, alpha kernels.Expr) (kernels.Value, error) {
	f := g.Format(source)
	if f.Alpha == raster.NoAlpha {
		alpha = nil
	}
	return g.Add(kernels.Formula{Colour: colour, Alpha: alpha, Channels: f.Channels, Out: raster.Uint8}, product, source)
}
