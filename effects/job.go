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

// job is an effect, and whether its source is known to be opaque. It is an operator,
// since that is how a filter adds primitives of its own choice.
type job struct {
	effect
	opaque bool
}

// Plan implements [filter.Filter].
func (j job) Plan(in filter.Stage) (filter.Stage, error) {
	if in.Format().Alpha == raster.Premultiplied {
		// imaging rounds straight colour down, and a quotient's fraction is at most 254/255.
		const underHalf = 0.498
		lowered := kernels.Range{Low: -underHalf, High: 255 - underHalf}
		in = in.Convert(kernels.Convert{From: kernels.FullRange(raster.Uint8), To: lowered, Unpremultiply: true, Out: raster.Uint8}).Rounded()
	}
	return in.Multiply(j, sparse.Auto), nil
}

// Averages implements [sparse.Operator]. It makes the pipeline leave alpha to the effect.
func (job) Averages() bool { return true }

// Lower implements [sparse.Operator].
func (j job) Lower(g *kernels.Graph, in kernels.Value, t sparse.Target) (kernels.Value, error) {
	if j.opaque {
		t.Weigh, t.Unweigh = false, false
	}
	return j.lower(g, in, t)
}

// finish adds the formula that makes the result from a product, its input 0, and the source, its input 1.
func finish(g *kernels.Graph, product, source kernels.Value, colour, alpha kernels.Expr) (kernels.Value, error) {
	f := g.Format(source)
	if f.Alpha == raster.NoAlpha {
		alpha = nil
	}
	return g.Add(kernels.Formula{Color: colour, Alpha: alpha, Channels: f.Channels, Out: raster.Uint8}, product, source)
}
