package filter

import (
	"math"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

type (
	// Erode gives the least of in(p + b) - height(b), over the offsets b of the element.
	//
	//	filter.Erode{Shape: filter.Disk, Radius: 3}
	Erode Element
	// Dilate gives the greatest of in(p - b) + height(b).
	Dilate Element
	// Open erodes and then dilates, and rounds once. It removes light detail that the element does not fit in.
	Open Element
	// Close dilates and then erodes, and rounds once. It removes dark detail.
	Close Element
	// TopHat is the image less its opening. With a ball or paraboloid, that subtracts a dark, uneven background.
	//
	//	filter.TopHat{Shape: filter.Ball, Radius: 50}
	TopHat Element
	// BottomHat is the closing less the image: dark detail, as light on black.
	BottomHat Element
	// MorphGradient is the dilation less the erosion: the outlines of shapes.
	MorphGradient Element
)

var (
	erodeEntry     = declare(Erode{Radius: 1}, Entry{Name: "erode", Summary: "Shrink light areas", Example: "--shape disk --radius 3"})
	dilateEntry    = declare(Dilate{Radius: 1}, Entry{Name: "dilate", Summary: "Grow light areas", Example: "--shape disk --radius 3"})
	openEntry      = declare(Open{Radius: 1}, Entry{Name: "open", Summary: "Remove small light detail", Example: "--shape line --radius 20 --angle 90"})
	closeEntry     = declare(Close{Radius: 1}, Entry{Name: "close", Summary: "Fill small dark detail", Example: "--element '0 1 0; 1 1 1; 0 1 0'"})
	topHatEntry    = declare(TopHat{Radius: 15}, Entry{Name: "tophat", Summary: "Subtract a dark, uneven background", Example: "--shape ball --radius 25"})
	bottomHatEntry = declare(BottomHat{Radius: 15}, Entry{Name: "bottomhat", Summary: "Pick out dark detail from a light, uneven background", Example: "--shape paraboloid --radius 50"})
	outlineEntry   = declare(MorphGradient{Radius: 1}, Entry{Name: "morphgradient", Summary: "Outline shapes: the dilation less the erosion", Example: "--radius 2"})
)

func (e *Erode) params() []Param         { return (*Element)(e).params() }
func (e *Dilate) params() []Param        { return (*Element)(e).params() }
func (e *Open) params() []Param          { return (*Element)(e).params() }
func (e *Close) params() []Param         { return (*Element)(e).params() }
func (e *TopHat) params() []Param        { return (*Element)(e).params() }
func (e *BottomHat) params() []Param     { return (*Element)(e).params() }
func (e *MorphGradient) params() []Param { return (*Element)(e).params() }

func (e Erode) element() Element         { return Element(e) }
func (e Dilate) element() Element        { return Element(e) }
func (e Open) element() Element          { return Element(e) }
func (e Close) element() Element         { return Element(e) }
func (e TopHat) element() Element        { return Element(e) }
func (e BottomHat) element() Element     { return Element(e) }
func (e MorphGradient) element() Element { return Element(e) }

const eroding, dilating = false, true

// Plan implements [Filter].
func (e Erode) Plan(in Stage) (Stage, error) {
	return e.element().plan(in, func(s Stage, p probe) Stage { return s.extreme(p, eroding, s.exact) })
}

// Plan implements [Filter].
func (e Dilate) Plan(in Stage) (Stage, error) {
	return e.element().plan(in, func(s Stage, p probe) Stage { return s.extreme(p, dilating, s.exact) })
}

// Plan implements [Filter].
func (e Open) Plan(in Stage) (Stage, error) {
	return e.element().plan(in, func(s Stage, p probe) Stage { return s.thereAndBack(p, eroding, s.exact) })
}

// Plan implements [Filter].
func (e Close) Plan(in Stage) (Stage, error) {
	return e.element().plan(in, func(s Stage, p probe) Stage { return s.thereAndBack(p, dilating, s.exact) })
}

// Plan implements [Filter].
func (e TopHat) Plan(in Stage) (Stage, error) {
	return e.element().plan(in, func(s Stage, p probe) Stage { return s.less(s.thereAndBack(p, eroding, s.holding(p))) })
}

// Plan implements [Filter].
func (e BottomHat) Plan(in Stage) (Stage, error) {
	return e.element().plan(in, func(s Stage, p probe) Stage { return s.thereAndBack(p, dilating, s.holding(p)).less(s) })
}

// Plan implements [Filter].
func (e MorphGradient) Plan(in Stage) (Stage, error) {
	return e.element().plan(in, func(s Stage, p probe) Stage {
		between := raster.Float32
		if _, isFlat := p.(flat); isFlat {
			between = s.exact
		}
		return s.extreme(p, dilating, between).less(s.extreme(p, eroding, between))
	})
}

// plan applies step to the image's straight colour, at its own depth.
func (e Element) plan(in Stage, step func(Stage, probe) Stage) (Stage, error) {
	p, err := e.probeFor(in)
	if err != nil {
		return in, err
	}
	return in.onStraight(func(colour Stage) Stage { return step(colour.Rounded(), p) }), nil
}

func (s Stage) extreme(p probe, dilate bool, out raster.Sample) Stage {
	result := s.fixed(p.op(dilate, out), out)
	if !s.mayMiss() {
		return result
	}
	// This is minus infinity unless the sample is NaN, which Max then keeps.
	lowest := kernels.Sample(1).With(kernels.Min, kernels.Number(math.Inf(-1)))
	return result.Map(lowest.With(kernels.Max, kernels.Sample(0)), s)
}

// thereAndBack opens or closes, with nothing rounded or clamped in between.
func (s Stage) thereAndBack(p probe, dilateFirst bool, out raster.Sample) Stage {
	between := s.apply(func(raster.Sample) kernels.Op { return p.op(dilateFirst, raster.Float64) })
	result := between.fixed(p.op(!dilateFirst, out), out)
	if !s.mayMiss() {
		return result
	}
	// Rounding must not take an opening above the image, nor a closing below. This keeps NaN too.
	bound := kernels.Min
	if dilateFirst {
		bound = kernels.Max
	}
	return s.Map(kernels.Sample(0).With(bound, kernels.Sample(1)), result)
}

// holding returns a type that does not clamp an opening or a closing of the image.
func (s Stage) holding(p probe) raster.Sample {
	if r, ok := p.(relief); ok && !r.peaksAtOrigin() {
		return raster.Float32
	}
	return s.exact
}

// less returns the difference of two images, which shows from 0 up.
func (s Stage) less(other Stage) Stage {
	out := s.Map(kernels.Sample(0).With(kernels.Minus, kernels.Sample(1)), other).Rounded()
	out.scale.Range = kernels.Range{High: s.scale.High - s.scale.Low}
	return out
}
