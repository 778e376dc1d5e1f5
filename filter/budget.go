package filter

import (
	"fmt"
	"math"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
)

// DefaultMaxMemory returns half the memory of the machine or of its container.
func DefaultMaxMemory() int64 { return machineMemory() / 2 }

var machineMemory = sync.OnceValue(func() int64 {
	bytes, err := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
	if err != nil {
		return math.MaxInt64
	}
	return int64(bytes)
})

// budget is a limit in bytes. It exists because Go cannot recover from running out of memory.
type budget int64

func (b budget) check(bytes int64) error {
	if bytes > int64(b) {
		return fmt.Errorf("%w: the work needs %s of memory, and the limit is %s", fault.ErrMemoryLimit, humanize.Bytes(uint64(bytes)), humanize.Bytes(uint64(max(b, 0))))
	}
	return nil
}

// forOperator returns the memory for one operator's weights. It leaves room for
// the pixels and for the other operators of a filter such as a gradient.
func (b budget) forOperator() int64 { return max(int64(b)/4, 1) }

// checkKernel refuses a kernel of so many weights if it, its copies and its taps would not fit.
func (b budget) checkKernel(weights int) error {
	const bytesPerWeight = 64
	return b.check(int64(weights) * bytesPerWeight)
}

// fit halves a band of rows until its cost in bytes is within the budget.
func (b budget) fit(rows int, cost func(rows int) int64) (int, error) {
	for rows > kernels.BandAlign && cost(rows) > int64(b) {
		rows = alignRows(rows / 2)
	}
	return rows, b.check(cost(rows))
}

// alignRows rounds up to a height at which bands may follow each other.
func alignRows(rows int) int {
	return (rows + kernels.BandAlign - 1) / kernels.BandAlign * kernels.BandAlign
}
