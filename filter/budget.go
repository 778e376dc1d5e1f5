package filter

import (
	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/memory"
	"github.com/gpuimg/gpuimg/kernels"
)

// budget is a limit in bytes, and how much of it a program holds for all its life.
type budget struct{ limit, used int64 }

func (b budget) check(bytes int64) error { return memory.Check(b.used+bytes, b.limit) }

// forOperator returns the memory for one operator's weights. It leaves room for
// the pixels and for the other operators of a filter such as a gradient.
func (b budget) forOperator() int64 { return max(b.limit/4, 1) }

// checkKernel refuses a kernel of so many weights if it, its copies and its taps would not fit.
func (b budget) checkKernel(weights int) error {
	const bytesPerWeight = 64
	return b.check(int64(weights) * bytesPerWeight)
}

// fit halves a band of rows until its cost in bytes is within the budget.
func (b budget) fit(rows int, cost func(rows int) int64) (int, error) {
	bytes := cost(rows)
	for rows > kernels.BandAlign && b.used+bytes > b.limit {
		rows = alignRows(rows / 2)
		bytes = cost(rows)
	}
	return rows, b.check(bytes)
}

// alignRows rounds up to a height at which bands may follow each other.
func alignRows(rows int) int { return ceil.To(rows, kernels.BandAlign) }
