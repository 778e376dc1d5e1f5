package kernels

import (
	"fmt"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// Component is what is kept of a gradient (gx, gy).
type Component uint8

const (
	// Magnitude is sqrt(gx² + gy²).
	Magnitude Component = iota
	// AlongX is gx, which is positive where the image brightens to the right.
	AlongX
	// AlongY is gy, which is positive where the image brightens downwards.
	AlongY
	// Angle is atan2(gy, gx) in radians, above -π and up to π, and 0 where both are 0.
	Angle
)

// ComponentNames returns the name of each component, in order.
func ComponentNames() []string { return []string{"magnitude", "x", "y", "angle"} }

// Gradient applies a pair of 3x3 stencils to each channel, and keeps one
// component of the result in float32. With s = (Side, Middle, Side),
//
//	gx(x, y) = sum over j of s[j] * (in(x+1, y+j-1) - in(x-1, y+j-1))
//
// and gy is the same with the axes exchanged. For integer samples gx and gy are
// exact, and otherwise they have the accuracy of [Stencil]. Magnitude and Angle
// have that of [Hypot] and [Atan2]. NaN and infinities reach only their 3x3 window.
type Gradient struct {
	// Side and Middle are from 1 to 10.
	Side, Middle int
	Component    Component
	Border       Border
}

// String describes the primitive in a few words.
func (g Gradient) String() string {
	return fmt.Sprintf("gradient stencils %d %d %[1]d, %[3]s, border %v", g.Side, g.Middle, ComponentNames()[g.Component], g.Border)
}

// Reads returns the input rows that rows out of the result depend on.
func (g Gradient) Reads(out Span, height int) Span { return g.Border.reads(out, 1, height) }

func (g Gradient) output(in raster.Format, _ ...raster.Format) (raster.Format, error) {
	if min(g.Side, g.Middle) < 1 || max(g.Side, g.Middle) > 10 || g.Component > Angle {
		return in, fmt.Errorf("%w: a gradient has weights from 1 to 10 and one of four components", fault.ErrParameter)
	}
	return in.WithSample(raster.Float32), g.Border.Validate()
}

func (g Gradient) work(in raster.Format) float64 {
	if g.Component == Angle {
		return 28 * samples(in)
	}
	return 12 * samples(in)
}
