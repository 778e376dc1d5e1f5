package filter

import (
	"slices"

	"github.com/gpuimg/gpuimg/kernels"
)

// Filters whose every output depends on every input would turn one NaN into a whole
// image of them. These let them leave out NaN, infinities and no-data values instead.

// isPresent is 1 where input 0 has data, and otherwise 0.
func isPresent() kernels.Expr {
	return kernels.Number(kernels.NoData).With(kernels.Above, magnitudeOf(kernels.Sample(0)))
}

func magnitudeOf(e kernels.Expr) kernels.Expr {
	return kernels.Number(0).With(kernels.Minus, e).With(kernels.Max, e)
}

// finiteFrom is input 0 kept from low to NoData. NaN becomes low.
func finiteFrom(low float64) kernels.Expr {
	return kernels.Number(low).With(kernels.Max, kernels.Sample(0)).With(kernels.Min, kernels.Number(kernels.NoData))
}

// fromMean is input 0 less the mean in input 1, a summary, or 0 where it is missing.
func fromMean() kernels.Expr {
	return isPresent().With(kernels.Times, finiteFrom(-kernels.NoData).With(kernels.Minus, kernels.Channel(1, kernels.Mean)))
}

// mayMiss reports whether the image can have missing samples.
func (s Stage) mayMiss() bool { return !s.format.Sample.IsLevels() }

// filled returns the image with its channel's mean in place of each missing sample.
func (s Stage) filled() Stage {
	if !s.mayMiss() {
		return s
	}
	if s.format.Colors() == 1 {
		return s.Map(fromMean().With(kernels.Plus, kernels.Channel(1, kernels.Mean)), s.summary())
	}
	averaging := func(n int) *kernels.BandMatrix {
		return &kernels.BandMatrix{Cols: n, Rows: []kernels.BandRow{{Count: int32(n)}}, Weights: slices.Repeat([]float32{1 / float32(n)}, n)}
	}
	x, y := averaging(s.format.Width), averaging(s.format.Height)
	data := isPresent().With(kernels.Times, finiteFrom(-kernels.NoData))
	share := kernels.Sample(1).With(kernels.Max, kernels.Number(1e-30))
	mean := s.data(data).banded(x, y).data(kernels.Sample(0).With(kernels.Over, share), s.data(isPresent()).banded(x, y))
	inGaps := isPresent().With(kernels.Minus, kernels.Number(1)).With(kernels.Times, kernels.Sample(1))
	return s.data(data.With(kernels.Minus, kernels.Sample(1)), s.data(inGaps, mean))
}

// withGapsOf returns the image with the missing samples of another put back.
func (s Stage) withGapsOf(original Stage) Stage {
	if !original.mayMiss() {
		return s
	}
	return s.Map(kernels.Sample(1).With(kernels.Gate, kernels.Number(kernels.NoData)).With(kernels.Plus, kernels.Sample(0)), original)
}
