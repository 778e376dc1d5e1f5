package simd

import (
	"math"
	"math/bits"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Line is a scan along a row of pixels.
type Line struct {
	Fold
	Width, Channels int
	Backwards       bool
}

const (
	// maxLag is three of the widest vectors, which is whole pixels of any kind.
	maxLag = 3 * cacheLine
	// endBytes has room for either end of a row and all that its windows hold.
	endBytes = 3 * maxLag
	// PrefixScratch is the bytes of scratch that [Set.Prefix] needs.
	PrefixScratch = maxLag + 2*endBytes
	// shortBytes is the room for a whole row and its windows, beside one vector of results.
	shortBytes = 2*endBytes - cacheLine
	// TotalsSlack is the bytes that [Totals] need beyond their row.
	TotalsSlack = 4 << 10
	// shortestLagged is the samples of a row below which its ends cost more than vectors save.
	shortestLagged = 64
	// longestShort is the bytes of a row of totals up to which they cost more than shuffles do. Its sum of 16-bit samples fits in 32 bits.
	longestShort = 4 << 10
)

// Totals is a row of running sums. It slips down its memory as rows are added, to
// keep the alignment of each: a store across cache lines holds up streamed ones.
type Totals struct {
	room []byte
	at   int
}

// NewTotals returns zeros in room, which is [TotalsSlack] longer than the row.
func NewTotals(room []byte) Totals {
	clear(room)
	return Totals{room, TotalsSlack - cacheLine}
}

func (t *Totals) row() []byte { return t.room[t.at:][:len(t.room)-TotalsSlack] }

// slip returns how far down the row must move to be aligned as dst is. It leaves
// a cache line on either side of both places, for vectors to spoil.
func (t *Totals) slip(dst []byte, vector, size int) int {
	if t.at < 2*cacheLine {
		copy(t.room[TotalsSlack-cacheLine:], t.row())
		t.at = TotalsSlack - cacheLine
	}
	return (addressOf(t.row()) - addressOf(dst)) & (vector - size)
}

// Prefix sets each sample of some rows of dst to the combination of those of src
// up to it, in its channel and row. If total is not nil, those are added to it in
// turn, dst gets the totals instead, and the scan runs forwards. How a float sum
// rounds does not depend on where a row lies.
//
// Vectors need no shuffles for it. With lag the least whole vectors that are also
// whole pixels, a result is the one a lag before, joined to a window of src that
// is a lag long: the same loads at each pixel's offset.
func (s *Set) Prefix(l Line, total *Totals, dst, src Rows, rows int, store Store, scratch []byte) {
	n, in, out := l.Width*l.Channels, l.In.Size(), l.Out.Size()
	need(rows > 0 && n > 0 && store != Nowhere && dst.holds(rows, n*out) && src.holds(rows, n*in))
	need(total == nil || len(total.row()) == n*out && !l.Backwards)
	if short := s.fit(4 * n).scans.short[l.Combine][l.In][l.Out][l.Channels-1]; short != nil && total != nil && n*out <= longestShort {
		short(total.row(), dst.Pix, src.Pix, dst.First, src.First, dst.Stride, src.Stride, rows, n)
		copy(total.row(), dst.row(rows-1))
		return
	}
	routine := s.scans.lagged[l.Combine][wrapping(l.Combine, l.In)][wrapping(l.Combine, l.Out)][l.Channels-1]
	if routine == nil || n < shortestLagged {
		var totals []byte
		if total != nil {
			totals = total.row()
		}
		s.scans.lines[l.Combine][l.In][l.Out](l, totals, dst, src, rows)
		return
	}
	w := lagged{Line: l, routine: routine, in: in, out: out, lanes: s.vector / out, scratch: scratch[:PrefixScratch]}
	w.reach = int(either[int32](l.Channels == 3, 3, 1))*w.lanes - l.Channels
	store = store.suiting(dst, n*out, out)
	if store == Cached && !l.Backwards && (w.reach+n+w.lanes)*in <= shortBytes {
		w.shortRows(total, dst, src, rows)
		return
	}
	for y := range rows {
		if total != nil {
			w.slip = total.slip(dst.row(y), s.vector, out)
			total.at -= w.slip
			w.total = total.room[total.at-cacheLine:]
		}
		w.row(dst.row(y)[:n*out], src.row(y)[:n*in], store)
	}
}

// lagged is a row scan in vectors. Its positions are samples from where the scan starts.
type lagged struct {
	Line
	routine laggedFunc
	// in and out are sizes, and reach is how far a window starts before its result.
	in, out, lanes, reach int
	// scratch starts with the last lag of results.
	scratch []byte
	// total starts a cache line before where the totals go. They come from slip bytes further on.
	total []byte
	slip  int
}

// shortRows scans copies of whole rows, and ignores alignment: their two ends would cost more than the rest.
func (w *lagged) shortRows(total *Totals, dst, src Rows, rows int) {
	n, terms, spill := w.Width*w.Channels, w.scratch[maxLag:][:shortBytes], w.scratch[maxLag+shortBytes:]
	body, row := n&^(w.lanes-1), terms[w.reach*w.in:][:n*w.in]
	FillNeutral(terms, w.Combine, w.In)
	if total != nil {
		w.total = total.room[total.at-cacheLine:]
	}
	for y := range rows {
		out := dst.row(y)[:n*w.out]
		FillNeutral(w.scratch[:maxLag], w.Combine, w.Out)
		copy(row, src.row(y))
		w.scan(out[:body*w.out], terms, 0, Cached)
		if body < n {
			w.scan(spill[:w.lanes*w.out], terms[body*w.in:], body, Cached)
			copy(out[body*w.out:], spill)
		}
	}
}

// row has a body of whole cache lines of dst, with whole windows. The ends go through scratch.
func (w *lagged) row(dst, src []byte, store Store) {
	shift := bits.TrailingZeros(uint(w.out))
	n, line, ragged := w.Width*w.Channels, cacheLine>>shift, -addressOf(dst)
	if w.Backwards {
		ragged = addressOf(dst) + len(dst)
	}
	head := w.reach + (ragged>>shift-w.reach)&(line-1)
	tail := head + (n-head)&^(line-1)
	terms, results := w.scratch[maxLag:][:endBytes], w.scratch[maxLag+endBytes:]

	before := -head & (line - 1)
	FillNeutral(w.scratch[:maxLag], w.Combine, w.Out)
	FillNeutral(w.part(terms, w.in, 0, maxLag/w.out+line), w.Combine, w.In)
	copy(w.part(terms, w.in, w.reach+before, head), w.part(src, w.in, 0, head))
	w.scan(w.part(results, w.out, 0, before+head), w.part(terms, w.in, 0, w.reach+before+head), -before, Cached)
	copy(w.part(dst, w.out, 0, head), w.part(results, w.out, before, head))

	w.scan(w.part(dst, w.out, head, tail-head), w.part(src, w.in, head-w.reach, w.reach+tail-head), head, store)

	if rest := n - tail; rest > 0 {
		copy(w.part(terms, w.in, 0, w.reach+rest), w.part(src, w.in, tail-w.reach, w.reach+rest))
		w.scan(w.part(results, w.out, 0, line), w.part(terms, w.in, 0, w.reach+line), tail, Cached)
		copy(w.part(dst, w.out, tail, rest), w.part(results, w.out, 0, rest))
	}
}

// part returns n samples of the given size, from a position in a row.
func (w *lagged) part(row []byte, size, position, n int) []byte {
	if w.Backwards {
		return row[len(row)-(position+n)*size:][:n*size]
	}
	return row[position*size:][:n*size]
}

// scan computes whole vectors that start at a position.
func (w *lagged) scan(dst, src []byte, position int, store Store) {
	if len(dst) == 0 {
		return
	}
	n, step := len(dst)>>bits.TrailingZeros(uint(w.out)), w.lanes
	if w.Backwards {
		dst, src, step = dst[(n-step)*w.out:], src[(n-step)*w.in:], -step
	}
	var total []byte
	if w.total != nil {
		total = w.total[cacheLine+position*w.out:][:n*w.out+w.slip]
	}
	w.routine(total, dst, src, w.scratch, n, step, w.slip, int(store))
}

func linesGo[Op operator, In, Out raster.Number](l Line, total []byte, dst, src Rows, rows int) {
	n, first, step := l.Width*l.Channels, 0, l.Channels
	if l.Backwards {
		first, step = n-l.Channels, -l.Channels
	}
	out, to, dstStride := samplesOf[Out](dst)
	in, from, srcStride := samplesOf[In](src)
	totals, neutral := raster.Cast[Out](total), [2]Out{}
	FillNeutral(raster.Cast[byte](neutral[:]), l.Combine, l.Out)
	cachedRows := cachedSamples/n + 1
	for y := 0; y < rows; y += cachedRows {
		for c := first; c < first+l.Channels; c++ {
			lines := lines{n, c, step, min(cachedRows, rows-y), to + y*dstStride, from + y*srcStride, dstStride, srcStride}
			if total == nil {
				joinAlong[Op](neutral[0], out, in, &lines)
			} else {
				addAlong[Op](totals, out, in, &lines)
			}
		}
	}
}

// lines is every step-th sample, from first on, of some rows of n.
type lines struct{ n, first, step, rows, to, from, dstStride, srcStride int }

func joinAlong[Op operator, In, Out raster.Number](neutral Out, dst []Out, src []In, l *lines) {
	for ; l.rows > 0; l.rows, l.to, l.from = l.rows-1, l.to+l.dstStride, l.from+l.srcStride {
		out, in, run, step := dst[l.to:][:l.n], src[l.from:][:l.n], neutral, l.step
		for i := l.first; uint(i) < uint(len(in)); i += step {
			run = joined[Op](run, Out(in[i]))
			out[i] = run
		}
	}
}

func addAlong[Op operator, In, Out raster.Number](totals, dst []Out, src []In, l *lines) {
	for ; l.rows > 0; l.rows, l.to, l.from = l.rows-1, l.to+l.dstStride, l.from+l.srcStride {
		out, in, run, step := dst[l.to:][:len(totals)], src[l.from:][:len(totals)], Out(0), l.step
		for i := l.first; uint(i) < uint(len(totals)); i += step {
			run = joined[Op](run, Out(in[i]))
			t := totals[i] + run
			totals[i], out[i] = t, t
		}
	}
}

// FillNeutral fills whole 32-bit words of samples with the value that changes no total.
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
