package simd

import (
	"slices"
	"unsafe"
)

// sweepVectors is how many registers hold the totals of a sweep.
const sweepVectors = 8

// Term is a type that has min-plus arithmetic.
type Term interface{ int32 | int64 | float64 }

type sweepRoutines struct {
	int32s   func(totals, src, weights []int32) int32
	int64s   func(totals, src, weights []int64) int64
	float64s func(totals, src, weights []float64) float64
	lesser   func(dst, a, b []float64)
	face     func(floors, line []float64, sign float64)
	graze    func(totals, worst, src, floors, weights, lows []float64, lead int) float64
}

func portableSweeps() sweepRoutines {
	return sweepRoutines{sweepGo[int32], sweepGo[int64], sweepGo[float64], lesserGo, faceGo, grazeGo}
}

// Sweeper is min-plus convolution for a block of terms.
type Sweeper[T Term] struct {
	// Block is the number of terms, a power of two from 32 to 128.
	Block int
	sweep func(totals, src, weights []T) T
}

// Int32Sweeper returns the sweeper of values from 0 to kernels.Infinity32.
func (s *Set) Int32Sweeper() Sweeper[int32] { return newSweeper(s, s.sweeps.int32s) }

// Int64Sweeper returns the sweeper of values from 0 to kernels.Infinity64.
func (s *Set) Int64Sweeper() Sweeper[int64] { return newSweeper(s, s.sweeps.int64s) }

// Float64Sweeper returns the sweeper of floats. It leaves out sums that are NaN, which no total may be.
func (s *Set) Float64Sweeper() Sweeper[float64] { return newSweeper(s, s.sweeps.float64s) }

func newSweeper[T Term](s *Set, sweep func(totals, src, weights []T) T) Sweeper[T] {
	return Sweeper[T]{max(sweepVectors*s.vector/int(unsafe.Sizeof(T(0))), 32), sweep}
}

// Sweep lowers totals[i], for i below Block, to the least over j of src[i+j] + weights[len(weights)-1-j].
// It returns the greatest of those totals. It is fastest on a multiple of Block/2 weights.
func (w Sweeper[T]) Sweep(totals, src, weights []T) T {
	need(len(totals) >= w.Block && len(src) >= w.Block+len(weights)-1)
	return w.sweep(totals[:w.Block], src, weights)
}

func sweepGo[T Term](totals, src, weights []T) T {
	for i := 0; i < len(totals); i += 4 {
		sweepFour((*[4]T)(totals[i:]), src[i:], weights)
	}
	return slices.Max(totals)
}

// sweepFour keeps its samples in registers, and its totals in memory since they seldom change.
func sweepFour[T Term](totals *[4]T, src, weights []T) {
	a, b, c := src[0], src[1], src[2]
	for j, d := range src[3:][:len(weights)] {
		w := weights[len(weights)-1-j]
		lowerTo(&totals[0], a+w)
		lowerTo(&totals[1], b+w)
		lowerTo(&totals[2], c+w)
		lowerTo(&totals[3], d+w)
		a, b, c = b, c, d
	}
}

func lowerTo[T Term](total *T, sum T) {
	if sum < *total {
		*total = sum
	}
}
