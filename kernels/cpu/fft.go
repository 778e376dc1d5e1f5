package cpu

import (
	"math"
	"math/bits"

	"github.com/gpuimg/gpuimg/internal/simd"
)

// nearBytes is the size of the blocks whose passes all stay in the first-level cache.
const nearBytes = 20 << 10

// fft transforms lines that lie side by side, in place. The forward transform
// leaves its terms out of order, and the inverse takes them so.
type fft struct {
	*simd.Set
	n      int
	passes []simd.Pass
}

// root returns exp(-2πi*k/n).
func root(k, n int) complex128 {
	sin, cos := math.Sincos(-2 * math.Pi * float64(k%n) / float64(n))
	return complex(cos, sin)
}

// oddRadices is the odd factors that a length may have.
var oddRadices = [...]int{7, 5, 3}

// smooth reports whether an [fft] can have length n.
func smooth(n int) bool {
	for _, radix := range oddRadices {
		for n%radix == 0 {
			n /= radix
		}
	}
	return n&(n-1) == 0
}

// fastLengths calls try with the multiples of 16 from lo to hi that have at most two odd factors.
func fastLengths(lo, hi int, try func(n int)) {
	for _, odd := range [...]int{1, 3, 5, 7, 9, 15} {
		for n := odd * simd.Lanes; n <= hi; n *= 2 {
			if n >= lo {
				try(n)
			}
		}
	}
}

// fastLength returns the least of [fastLengths] that holds n.
func fastLength(n int) int {
	best := 2*n + simd.Lanes
	fastLengths(n, best, func(m int) { best = min(best, m) })
	return best
}

// newFFT plans a [smooth] length. Odd radices go first, so that the later blocks are whole vectors.
func newFFT(routines *simd.Set, n int) fft {
	f := fft{Set: routines, n: n}
	for _, radix := range oddRadices {
		for ; n%radix == 0; n /= radix {
			f.add(radix, n/radix)
		}
	}
	for n > 1 {
		radix := min(n, 4)
		if levels := bits.TrailingZeros(uint(n)); routines.Tier() != Go && (levels == 3 || levels > 4) {
			radix = 8
		}
		n /= radix
		f.add(radix, n)
	}
	return f
}

func (f *fft) add(radix, count int) {
	twiddles := make([]float32, 0, 2*(radix-1)*count)
	for j := range count {
		for k := 1; k < radix; k++ {
			w := root(j*k, radix*count)
			twiddles = append(twiddles, float32(real(w)), float32(imag(w)))
		}
	}
	f.passes = append(f.passes, simd.Pass{Radix: radix, Count: count, Twiddles: twiddles})
}

func (f *fft) heldBytes() int64 { return 8 * int64(f.n) }

// place returns the point at which the forward transform leaves term k.
func (f *fft) place(k int) (point int) {
	for _, p := range f.passes {
		point, k = point+k%p.Radix*p.Count, k/p.Radix
	}
	return point
}

// inner returns the transform of each block that the first pass leaves.
func (f *fft) inner() fft { return fft{f.Set, f.passes[0].Count, f.passes[1:]} }

// near reports whether it is best to run each pass on all of l.
func (f *fft) near(l simd.Lines) bool { return len(f.passes) < 2 || 8*f.n*l.Lanes <= nearBytes }

func (f *fft) forward(l simd.Lines) {
	if f.near(l) {
		for i, blocks := 0, 1; i < len(f.passes); i, blocks = i+1, blocks*f.passes[i].Radix {
			f.Butterflies(l, &f.passes[i], blocks, false)
		}
		return
	}
	f.Butterflies(l, &f.passes[0], 1, false)
	inner := f.inner()
	for i := 0; i < f.n; i += inner.n {
		inner.forward(l.From(i))
	}
}

// inverse undoes forward, but for a factor of n.
func (f *fft) inverse(l simd.Lines) {
	if f.near(l) {
		for i, blocks := len(f.passes)-1, f.n; i >= 0; i-- {
			blocks /= f.passes[i].Radix
			f.Butterflies(l, &f.passes[i], blocks, true)
		}
		return
	}
	inner := f.inner()
	for i := 0; i < f.n; i += inner.n {
		inner.inverse(l.From(i))
	}
	f.Butterflies(l, &f.passes[0], 1, true)
}

// takeLines returns room for n points of that many lines. The parts of a point
// are neighbours, and each is padded to spread over the cache's sets.
func takeLines(s *scratch, n, lanes int) simd.Lines {
	part := strideFor(4*lanes) / 4
	values := take[float32](s, n*linesStride(lanes))
	return simd.Lines{Re: values, Im: values[part:], Stride: linesStride(lanes), Lanes: lanes}
}

func linesStride(lanes int) int { return strideFor(2*strideFor(4*lanes)) / 4 }

func linesBytes(n, lanes int) int64 { return floatBytes(1, n*linesStride(lanes)) }
