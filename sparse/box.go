package sparse

import (
	"slices"

	"github.com/gpuimg/gpuimg/kernels"
)

// Box is the mean over 2*RadiusX+1 by 2*RadiusY+1 pixels. [Auto] runs it as a [kernels.Window].
type Box struct {
	RadiusX, RadiusY int
	Border           kernels.Border
}

// Averages implements [Operator].
func (Box) Averages() bool { return true }

// Lower implements [Operator].
func (b Box) Lower(g *kernels.Graph, in kernels.Value, t Target) (kernels.Value, error) {
	window := kernels.Window{RadiusX: b.RadiusX, RadiusY: b.RadiusY, Border: b.Border, Ends: t.Ends}
	if b.Border == kernels.Renormalize {
		window.Border = kernels.Constant
	}
	switch err := window.Validate(); {
	case err != nil:
		return 0, err
	case b.RadiusX == 0 && b.RadiusY == 0 && t.Weigh == t.Unweigh:
		return g.Add(kernels.Cast(t.Out), in)
	case t.Algo == Auto && b.Border == window.Border:
		return g.Add(window, in)
	}
	equal := func(radius int) kernels.Taps { return slices.Repeat(kernels.Taps{1 / float64(2*radius+1)}, 2*radius+1) }
	factored := Factored{equal(b.RadiusX), equal(b.RadiusY), b.Border}
	if t.Algo == Auto && max(b.RadiusX, b.RadiusY) > t.Device.StencilReach(g.Format(in), t.Out) {
		b.Border = kernels.Constant
		return renormalized{b, factored.gains}.Lower(g, in, t)
	}
	return factored.Lower(g, in, t)
}
