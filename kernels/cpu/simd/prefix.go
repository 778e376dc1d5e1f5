package simd

import (
	"math"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Line is a scan along a row of pixels.
type Line struct {
	Combine   kernels.Combine
	Sample    raster.Sample
	Channels  int
	Backwards bool
}

const (
	// maxLag is three of the widest vectors, which is whole pixels of any kind.
	maxLag = 3 * cacheLine
	// endBytes has room for either end of a row and all that its windows hold.
	endBytes = 3 * maxLag
	// PrefixScratch is the bytes of scratch that [Set.Prefix] needs.
	PrefixScratch = maxLag + 2*endBytes
)

// Prefix sets each sample of dst to the combination of those of src up to it, in
// its channel. How a float sum rounds depends on the row's length, but not on where it lies.
//
// Vectors need no shuffles for it. With lag the least whole vectors that are also
// whole pixels, a result is the one a lag before, joined to a window of src that
// is a lag long: the same loads at each pixel's offset.
func (s *Set) Prefix(l Line, dst, src, scratch []byte, store Store) {
	src = src[:len(dst)]
	size := l.Sample.Size()
	if s.tier == Go || len(dst) < 2*maxLag {
		s.scans.line[l.Combine][l.Sample](dst, src, l.Channels, l.Backwards)
		return
	}
	w := lagged{s.scans.lagged[l.Combine][wrapping(l.Combine, l.Sample)][l.Channels-1], scratch[:maxLag], s.vector, s.vector - size*l.Channels, l.Backwards}
	if l.Channels == 3 {
		w.reach += 2 * s.vector
	}
	store = store.suiting(Rows{Pix: dst}, len(dst), size)
	// The body is whole cache lines of dst, with whole windows. The ends go through scratch.
	ragged := -addressOf(dst)
	if l.Backwards {
		ragged = addressOf(dst) + len(dst)
	}
	head := w.reach + (ragged-w.reach)&(cacheLine-size)
	tail := head + (len(dst)-head)&^(cacheLine-1)
	in, out := scratch[maxLag:][:endBytes], scratch[maxLag+endBytes:][:endBytes]

	FillNeutral(scratch[:maxLag+endBytes], l.Combine, l.Sample)
	copy(w.part(in, endBytes-head, endBytes), w.part(src, 0, head))
	w.scan(out, in, endBytes-(head+cacheLine-1)&^(cacheLine-1), endBytes, Cached)
	copy(w.part(dst, 0, head), w.part(out, endBytes-head, endBytes))

	w.scan(dst, src, head, tail, store)

	rest := len(dst) - tail
	copy(w.part(in, 0, w.reach+rest), w.part(src, tail-w.reach, len(dst)))
	w.scan(out, in, w.reach, w.reach+cacheLine, Cached)
	copy(w.part(dst, tail, len(dst)), w.part(out, w.reach, w.reach+rest))
}

// lagged is a row scan under way.
type lagged struct {
	routine laggedFunc
	// carry is the last lag of results.
	carry []byte
	// reach is the bytes by which a window starts before its result.
	vector, reach int
	backwards     bool
}

// part returns bytes lo to hi of a row, counted from where the scan starts.
func (w *lagged) part(row []byte, lo, hi int) []byte {
	if w.backwards {
		return row[len(row)-hi : len(row)-lo]
	}
	return row[lo:hi]
}

// scan computes a part of dst that is whole vectors.
func (w *lagged) scan(dst, src []byte, lo, hi int, store Store) {
	if lo == hi {
		return
	}
	dst, src = w.part(dst, lo, hi), w.part(src, lo-w.reach, hi)
	first, step := 0, w.vector
	if w.backwards {
		first, step = len(dst)-w.vector, -w.vector
	}
	w.routine(dst[first:], src[first:], w.carry, len(dst)/w.vector, step, int(store))
}

func lineGo[T raster.Number](op kernels.Combine) lineFunc {
	return func(dst, src []byte, channels int, backwards bool) {
		out, in := strided[T]{raster.Cast[T](dst), 0, channels}, raster.Cast[T](src)
		if backwards {
			out.first, out.step = len(in)-channels, -channels
		}
		for range channels {
			out.values[out.first] = in[out.first]
			scanStrided(op, in[out.first], out.from(0, 1), strided[T]{in, out.first + out.step, out.step}, len(in)/channels-1)
			out.first++
		}
	}
}

// FillNeutral fills a row of 32 or 64-bit samples with the value that changes no total.
func FillNeutral(row []byte, op kernels.Combine, t raster.Sample) {
	if op != kernels.Lowest && op != kernels.Highest {
		clear(row)
		return
	}
	highest := op == kernels.Highest
	switch t {
	case raster.Float32:
		Fill(raster.Cast[float32](row), float32(either(highest, math.Inf(-1), math.Inf(1))))
	case raster.Float64:
		Fill(raster.Cast[float64](row), either(highest, math.Inf(-1), math.Inf(1)))
	case raster.Int32:
		Fill(raster.Cast[int32](row), either[int32](highest, math.MinInt32, math.MaxInt32))
	case raster.Int64:
		Fill(raster.Cast[int64](row), either[int64](highest, math.MinInt64, math.MaxInt64))
	default:
		Fill(raster.Cast[uint32](row), either[uint32](highest, 0, math.MaxUint32))
	}
}

// Fill sets all of values, at least one, to v.
func Fill[T raster.Number](values []T, v T) {
	values[0] = v
	for n := 1; n < len(values); n *= 2 {
		copy(values[n:], values[:n])
	}
}
