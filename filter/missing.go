package filter

import (
	"github.com/gpuimg/gpuimg/kernels"
)

// Filters whose every output depends on every input would turn one NaN into a whole
// image of them. These let them leave out NaN, infinities and no-data values instead.

// isPresent is 1 where input 0 has data, and otherwise 0.
func isPresent() kernels.Expr {
	magnitude := kernels.Number(0).With(kernels.Minus, kernels.Sample(0)).With(kernels.Max, kernels.Sample(0))
	return kernels.Number(kernels.NoData).With(kernels.Above, magnitude)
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

// filled returns the image with its mean in place of each missing sample.
func (s Stage) filled() Stage {
	if !s.mayMiss() {
		return s
	}
	return s.Map(fromMean().With(kernels.Plus, kernels.Channel(1, kernels.Mean)), s.summary())
}

// withGapsOf returns the image with the missing samples of another put back.
func (s Stage) withGapsOf(original Stage) Stage {
	if !original.mayMiss() {
		return s
	}
	return s.Map(kernels.Sample(1).With(kernels.Gate, kernels.Number(kernels.NoData)).With(kernels.Plus, kernels.Sample(0)), original)
}
