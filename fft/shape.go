package fft

import "github.com/gpuimg/gpuimg/kernels"

// Shape says how many values a plan transforms, and along which axes. A length may be up to 2^24, and the values 2^34 in all.
type Shape struct {
	width, height int
	columns       bool
}

// Line is one signal of n values.
func Line(n int) Shape { return Batch(n, 1) }

// Batch is count signals of n values, each transformed on its own.
func Batch(n, count int) Shape { return Shape{width: n, height: count} }

// Plane is one two-dimensional signal.
func Plane(width, height int) Shape { return Shape{width, height, true} }

// FastLength returns the least even length, from n up, that has no prime factor
// above 5. Other lengths can take several times as long. Past the longest length, it returns n.
func FastLength(n int) int {
	if n > kernels.MaxLength {
		return n
	}
	best := 2
	for best < n {
		best *= 2
	}
	for fives := 2; fives < best; fives *= 5 {
		for length := fives; length < best; length *= 3 {
			doubled := length
			for doubled < n {
				doubled *= 2
			}
			best = min(best, doubled)
		}
	}
	return best
}
