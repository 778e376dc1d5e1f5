package cpu

import (
	"math"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu/simd"
	"github.com/gpuimg/gpuimg/raster"
)

// ruler is how a [kernels.Distance] measures. It works in pixels of the row's
// spacing, and in float64, which holds every square of whole numbers exactly.
type ruler struct {
	metric  kernels.Metric
	measure kernels.Measure
	out     raster.Sample
	// aspect is the height of a pixel, and scale turns what simd.Measured gives into the caller's units.
	aspect, scale float64
	// triesNear is whether simd.Near gives what is wanted.
	triesNear bool
}

func newRuler(op kernels.Distance) ruler {
	x, y, isDefault := op.Spacing()
	return ruler{op.Metric, op.Measure, op.Sample(), y / x, simd.Measured(op.Metric, x, 0), isDefault && op.Measure != kernels.Index}
}

// separator returns how far right of a site's column it stays as near as one d
// columns further right. The two are a and b above or below the row. These are
// Meijster's separators; a quotient of whole numbers never rounds across a whole number.
func separator(m kernels.Metric, d, a, b float64) float64 {
	switch {
	case m == kernels.Euclidean:
		return (d*d + (b-a)*(b+a)) / (d + d)
	case m == kernels.Chessboard && a <= b:
		return max(b, d/2)
	case m == kernels.Chessboard:
		return min(d-a, d/2)
	case b-a >= d:
		return math.MaxFloat64
	case a-b > d:
		return -math.MaxFloat64
	}
	return (d + (b - a)) / 2
}

// envelope is the memory for finding the nearest sites of one row.
type envelope struct {
	*simd.Set
	*ruler
	// The nearest sites in column x are in rows above[x] and -below[x], and the row is y.
	above, below []int32
	y            int
	// gaps has simd.NearReach columns without sites on either side.
	gaps, near []float32
	// A stack holds the columns that are nearest somewhere, and the first pixel for which each is.
	columns, starts []int32
	marks, owners   []int32
	ends            []byte
}

func envelopeBytes(width int) int64 {
	return floatBytes(6, width+simd.NearBlock) + 8*simd.NearReach + simd.PrefixScratch
}

func newEnvelope(s *scratch, routines *simd.Set, r *ruler, width int) envelope {
	blocks := roundUp(width, simd.NearBlock)
	e := envelope{Set: routines, ruler: r, gaps: take[float32](s, blocks+2*simd.NearReach), near: take[float32](s, blocks)}
	e.columns, e.starts, e.marks, e.owners = take[int32](s, width), take[int32](s, width), take[int32](s, width), take[int32](s, width)
	e.ends = take[byte](s, simd.PrefixScratch)
	simd.Fill(e.gaps[:simd.NearReach], -simd.NoSite)
	simd.Fill(e.gaps[simd.NearReach+width:], -simd.NoSite)
	return e
}

func (e *envelope) gap(x int32) int32 { return min(int32(e.y)-e.above[x], -e.below[x]-int32(e.y)) }

// measureRow fills row y of the result. Where a search of the near columns fails,
// it takes the envelope as far as the row's next site, which hides all beyond it.
func (e *envelope) measureRow(dst []byte, above, below []int32, y int) {
	e.above, e.below, e.y = above, below, y
	width := len(above)
	gaps := e.gaps[simd.NearReach:][:width]
	e.Gaps(gaps, above, below, y)
	if !e.triesNear {
		e.far(dst, upTo(width), upTo(width))
	}
	for x := 0; e.triesNear && x < width; {
		found := span{Lo: x, Hi: min(x+e.Near(e.near[x:], e.gaps[x:], e.metric), width)}
		e.storeNear(dst, found)
		if x = found.Hi; x == width {
			break
		}
		from := span{Lo: x, Hi: min(x+simd.NearBlock, width)}
		for from.Lo > 0 && gaps[from.Lo] != 0 {
			from.Lo--
		}
		for from.Hi < width && gaps[from.Hi-1] != 0 {
			from.Hi++
		}
		wanted := span{Lo: x, Hi: min(roundUp(from.Hi, simd.NearBlock), width)}
		e.far(dst, span{Lo: x, Hi: from.Hi}, from)
		// The pixels after the site, up to the next block, are near it.
		if rest := (span{Lo: from.Hi, Hi: wanted.Hi}); rest.Len() > 0 {
			e.far(dst, rest, span{Lo: from.Hi - 1, Hi: min(wanted.Hi+simd.NearBlock, width)})
		}
		x = wanted.Hi
	}
	if e.metric == kernels.Euclidean && e.measure == kernels.Length {
		e.Roots(raster.Cast[float32](dst))
	}
}

func (e *envelope) storeNear(dst []byte, x span) {
	if e.out == raster.Float32 {
		copy(raster.Cast[float32](dst)[x.Lo:], e.near[x.Lo:x.Hi])
		return
	}
	out := raster.Cast[int64](dst)[x.Lo:x.Hi]
	for i, v := range e.near[x.Lo:x.Hi] {
		out[i] = int64(v)
	}
}

// far fills pixels x of dst from the lower envelope of the sites in some columns.
func (e *envelope) far(dst []byte, x, from span) {
	n := e.stack(x, from)
	if n == 0 {
		e.storeNone(dst)
		return
	}
	// A scan spreads each column over its pixels, with no branch to mispredict.
	clear(e.marks[x.Lo:x.Hi])
	for i, start := range e.starts[:n] {
		e.marks[start] = e.columns[i]
	}
	spread := simd.Line{Combine: kernels.Highest, Sample: raster.Int32, Channels: 1}
	e.Prefix(spread, raster.Cast[byte](e.owners[x.Lo:x.Hi]), raster.Cast[byte](e.marks[x.Lo:x.Hi]), e.ends, simd.Cached)
	switch e.out {
	case raster.Float32:
		storeOwners(e, raster.Cast[float32](dst), x)
	case raster.Float64:
		storeOwners(e, raster.Cast[float64](dst), x)
	default:
		storeOwners(e, raster.Cast[int64](dst), x)
	}
}

// stack finds which columns are nearest to pixels x, and returns how many are. The leftmost wins a tie.
func (e *envelope) stack(x, from span) (n int) {
	for u := int32(from.Lo); u < int32(from.Hi); u++ {
		gap := e.gap(u)
		if gap > -simd.NoSite/2 {
			continue
		}
		height, start := float64(gap)*e.aspect, int32(x.Lo)
		for ; n > 0; n-- {
			top := e.columns[n-1]
			keeps := separator(e.metric, float64(u-top), float64(e.gap(top))*e.aspect, height)
			if keeps >= float64(e.starts[n-1]-top) {
				start = top + 1 + int32(math.Floor(min(keeps, raster.MaxSide)))
				break
			}
		}
		if start < int32(x.Hi) {
			e.columns[n], e.starts[n] = u, start
			n++
		}
	}
	return n
}

func storeOwners[T float32 | float64 | int64](e *envelope, dst []T, x span) {
	dst, owners := dst[x.Lo:x.Hi], e.owners[x.Lo:x.Hi]
	if e.measure == kernels.Index {
		for i, u := range owners {
			y := e.above[u]
			if below := -e.below[u]; y+below < 2*int32(e.y) {
				y = below
			}
			dst[i] = T(int64(y)*int64(len(e.above)) + int64(u))
		}
		return
	}
	for i, u := range owners {
		dst[i] = T(e.scale * simd.Measured(e.metric, math.Abs(float64(x.Lo+i-int(u))), float64(e.gap(u))*e.aspect))
	}
}

// storeNone fills a row of an image that has no site.
func (e *envelope) storeNone(dst []byte) {
	switch {
	case e.out == raster.Float64:
		simd.Fill(raster.Cast[float64](dst), math.Inf(1))
	case e.out != raster.Float32:
		simd.Fill(raster.Cast[int64](dst), -1)
	case e.measure == kernels.Index:
		simd.Fill(raster.Cast[float32](dst), -1)
	default:
		simd.Fill(raster.Cast[float32](dst), float32(math.Inf(1)))
	}
}
