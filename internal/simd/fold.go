package simd

import (
	"slices"
	"unsafe"

	"github.com/gpuimg/gpuimg/raster"
)

// Stack is the samples that [Set.FoldColumns] makes for a column: an RGBA pixel from each of [SlideRows] rows.
const Stack = 4 * SlideRows

const sliceBytes = int(unsafe.Sizeof([]byte{}))

type (
	unstackFunc       func(dst [][]byte, src []float32, at, n int, ahead [][]byte)
	sharpenStacksFunc func(dst [][]byte, src []float32, at, n int, ahead, originals [][]byte, amount, threshold float32)
)

// foldRoutines add mirrored terms before they multiply, for SlideRows results at once. The last
// term of a sum, or its row's entry in a table, lies last bytes past the first.
type foldRoutines struct {
	bytes   func(dst, rows [][]byte, weights []uint32, last, n int, start uint32, ahead [][]byte)
	columns func(dst []float32, rows [][]byte, weights []float32, last, at, n int, ahead [][]byte, size int)
	rows    func(dst, src, weights []float32, last, n int)
	// These are indexed by raster.Sample - 1.
	unstack [2]unstackFunc
	sharpen [2]sharpenStacksFunc
}

func portableFolds() foldRoutines {
	return foldRoutines{
		foldBytesGo, foldColumnsGo, foldRowsGo,
		[...]unstackFunc{unstackGo[uint8], unstackGo[uint16]},
		[...]sharpenStacksFunc{sharpenStacksGo[uint8], sharpenStacksGo[uint16]},
	}
}

// Fuses reports whether the folds and the shortcuts are vector code, and so quicker than the routines that they stand in for.
func (s *Set) Fuses() bool { return s.tier >= AVX2 }

// Pairs is the weights of a [Fixed] in units of 1/65536, without their sign.
type Pairs []uint32

// Pairs returns the same taps for [Set.FoldBytes].
func (f Fixed) Pairs() Pairs {
	pairs := make(Pairs, len(f))
	for k, w := range f {
		pairs[k] = uint32(-uint16(w)) * 0x10001
	}
	return pairs
}

// FoldBytes gives n int16 samples of each of [SlideRows] results what [Set.SmoothColumns] makes of
// rows[r:], but for rounding, and as accurately. It asks the cache for SlideRows rows of ahead.
func (s *Set) FoldBytes(dst, rows [][]byte, weights Pairs, n int, ahead [][]byte) {
	need(len(weights) > 0)
	needAll(dst[:SlideRows], 0, 2*n)
	needAll(rows[:2*len(weights)+SlideRows-2], 0, n)
	// Each product is rounded down, by half a unit on average.
	start := uint32(uint16(black+len(weights)/2)) * 0x10001
	s.fit(2*n).folds.bytes(dst, rows, weights, (2*len(weights)-2)*sliceBytes, n, start, ahead[:SlideRows])
}

func foldBytesGo(dst, rows [][]byte, weights []uint32, _, n int, start uint32, _ [][]byte) {
	for r := range SlideRows {
		sums := raster.Cast[uint16](dst[r])[:n]
		Fill(sums, uint16(start))
		for k, w := range weights {
			above, below := rows[r+k], rows[r+2*len(weights)-2-k]
			for i := range sums {
				sums[i] += uint16((uint32(above[i]) + uint32(below[i])) * (w >> 16) >> 9)
			}
		}
	}
}

// Halves is smoothing taps as mirrored pairs, from the outside in, the centre being paired with itself.
type Halves struct {
	// weights has that of every other pair, and then the next one's over that. If need be, they end with a pair of no weight.
	weights []float32
	reach   int
}

// NewHalves takes an odd number of symmetric taps that sum to one. It fails if there is only one, or any is below 1e-12.
func NewHalves(taps []float64) (h Halves, ok bool) {
	h.reach = len(taps) / 2
	pairs := slices.Concat(taps[:h.reach], []float64{taps[h.reach] / 2, 0})
	for k := 0; k <= h.reach; k += 2 {
		h.weights = append(h.weights, float32(pairs[k]), float32(pairs[k+1]/pairs[k]))
	}
	return h, h.reach > 0 && slices.Min(taps) >= 1e-12
}

func pairWeight(weights []float32, k int) float32 {
	return weights[k] * either(k%2 == 0, 1, weights[k&^1])
}

// FoldColumns sets channel c of row r in the [Stack] for pixel x to the sum over k of tap k times
// rows[r+k][at+4*x+c], where rows hold float32 below 1e20. It asks the cache
// for as many samples of type in, from each of [SlideRows] rows of ahead.
func (s *Set) FoldColumns(dst []float32, rows [][]byte, taps Halves, at int, ahead [][]byte, in raster.Sample) {
	n := len(dst) / Stack * 4
	need(taps.reach > 0)
	needAll(rows[:2*taps.reach+SlideRows], at, 4*(at+n))
	s.fit(4*n).folds.columns(dst, rows, taps.weights, 2*taps.reach*sliceBytes, 4*at, n, ahead[:SlideRows], in.Size())
}

func foldColumnsGo(dst []float32, rows [][]byte, weights []float32, last, at, n int, _ [][]byte, _ int) {
	clear(dst[:n*SlideRows])
	for r := range SlideRows {
		for k := range weights {
			w, above, below := pairWeight(weights, k), samples[float32](rows[r+k], at, n), samples[float32](rows[r+last/sliceBytes-k], at, n)
			for i := range above {
				dst[i/4*Stack+4*r+i%4] += w * (above[i] + below[i])
			}
		}
	}
}

// FoldRows sets each [Stack] of dst to the sum over k of tap k times the one that is k further along src.
func (s *Set) FoldRows(dst, src []float32, taps Halves) {
	n := len(dst) / Stack
	need(taps.reach > 0 && len(src) >= Stack*(n+2*taps.reach))
	s.fitStacks(n).folds.rows(dst, src, taps.weights, 2*taps.reach*4*Stack, n)
}

// fitStacks allows for every tier taking SlideRows stacks at a time.
func (s *Set) fitStacks(n int) *Set { return s.fit(n / SlideRows * s.vector) }

func foldRowsGo(dst, src, weights []float32, last, n int) {
	sums := dst[:n*Stack]
	clear(sums)
	for k := range weights {
		w, left, right := pairWeight(weights, k), src[k*Stack:], src[last/4-k*Stack:]
		for i := range sums {
			sums[i] += w * (left[i] + right[i])
		}
	}
}

// Unstack sets the integer pixels of dst[r], from pixel at on, to what [Set.Store] with alpha makes of row r of each [Stack].
// They must be in range, and may round the other way near a tie. It asks the cache for the same bytes of [SlideRows] rows of ahead.
func (s *Set) Unstack(dst [][]byte, src []float32, at int, out raster.Sample, ahead [][]byte) {
	n := len(src) / Stack
	needAll(dst[:SlideRows], at, 4*(at+n)*out.Size())
	s.fitStacks(n).folds.unstack[out-1](dst, src, at, n, ahead[:SlideRows])
}

func unstackGo[T sample](dst [][]byte, src []float32, at, n int, _ [][]byte) {
	for x := range n {
		sums := [Stack]float32(src[x*Stack:])
		divide(sums[:], 4, 0)
		for r := range SlideRows {
			round(raster.Cast[T](dst[r])[4*(at+x):], sums[4*r:][:4])
		}
	}
}

// SharpenStacks applies u to the colours of originals[r], with the blur that [Set.Unstack] would round into dst[r].
// No alpha in src may be zero.
func (s *Set) SharpenStacks(dst [][]byte, src []float32, at int, out raster.Sample, ahead, originals [][]byte, u Unsharp) {
	n := len(src) / Stack
	needAll(dst[:SlideRows], at, 4*(at+n)*out.Size())
	needAll(originals[:SlideRows], at, 4*(at+n)*out.Size())
	s.fitStacks(n).folds.sharpen[out-1](dst, src, at, n, ahead[:SlideRows], originals, u.Amount, u.Threshold)
}

func sharpenStacksGo[T sample](dst [][]byte, src []float32, at, n int, _, originals [][]byte, amount, threshold float32) {
	for x := range n {
		blur, pixel := [Stack]float32(src[x*Stack:]), 4*(at+x)*sizeOf[T]()
		divide(blur[:], 4, 0)
		for r := range SlideRows {
			unsharpGo[T](dst[r][pixel:], originals[r][pixel:], 4, blur[4*r:], 4, amount, threshold)
		}
	}
}
