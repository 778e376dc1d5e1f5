package filter

import (
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sparse"
)

// leastWeight is the sum of weights below which an average has seen nothing.
const leastWeight = 1e-30

// selecting returns the image with each pixel counting in averages by a weight, as well as by any earlier one.
func (s Stage) selecting(weight Stage) Stage {
	if s.isSelective() {
		weight = weight.data(product(0, 1), *s.selection)
	}
	s.selection = &weight
	return s
}

// isSelective reports whether the image has a selection, and still the size for it.
func (s Stage) isSelective() bool {
	return s.selection != nil && s.selection.format.Width == s.format.Width && s.selection.format.Height == s.format.Height
}

// selectedMean returns op(weight * image) / op(weight), with alpha as a further weight on
// straight colour. A pixel that is not selected, or that sees none that is, stays as it is.
func (s Stage) selectedMean(op sparse.Operator, algo sparse.Algo) Stage {
	weight, total := *s.selection, kernels.Sample(0)
	reciprocal := weight.product(op, algo, false).data(kernels.Number(1).With(kernels.Over, total).
		With(kernels.Weight, total.With(kernels.Min, kernels.Sample(1)).With(kernels.Above, kernels.Number(leastWeight))), weight)
	factor := kernels.Channel(2, 0)
	seen := factor.With(kernels.Above, kernels.Number(0))
	orOwn := func(mean kernels.Expr) kernels.Expr {
		return kernels.Sample(0).With(kernels.Weight, complement(seen)).With(kernels.Plus, mean)
	}
	mean := kernels.Sample(1).With(kernels.Weight, factor)
	if s.format.Alpha != raster.Straight {
		sums := s.everyChannel(kernels.Sample(0).With(kernels.Weight, kernels.Channel(1, 0)), weight).product(op, algo, false)
		return s.everyChannel(orOwn(mean), sums, reciprocal)
	}
	channels, both := s.format.Channels, s.flooredAlpha(0).With(kernels.Weight, kernels.Channel(1, 0))
	sums := s.formula(kernels.Formula{Color: kernels.Sample(0).With(kernels.Weight, both), Alpha: both, Channels: channels}, weight).product(op, algo, false)
	colour := kernels.Sample(1).With(kernels.Over, kernels.Channel(1, channels-1).With(kernels.Max, kernels.Number(leastWeight)))
	return s.formula(kernels.Formula{
		Color:    orOwn(colour.With(kernels.Weight, seen)),
		Alpha:    orOwn(mean.With(kernels.Gate, kernels.Number(2*kernels.AlphaFloor))),
		Channels: channels,
	}, sums, reciprocal)
}

// flooredAlpha returns the expression for the alpha of an input with the channels of s, raised to [kernels.AlphaFloor].
func (s Stage) flooredAlpha(input int) kernels.Expr {
	return kernels.Number(kernels.AlphaFloor).With(kernels.Max, kernels.Channel(input, s.format.Channels-1))
}

// everyChannel is [Stage.Map] on alpha too, which stays alpha.
func (s Stage) everyChannel(e kernels.Expr, others ...Stage) Stage {
	f := kernels.Formula{Color: e, Channels: s.format.Channels}
	if s.format.Alpha != raster.NoAlpha {
		f.Alpha = e
	}
	return s.formula(f, others...)
}
