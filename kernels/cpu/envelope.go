package cpu

import (
	"math"
	"unsafe"

	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// ruler is how a [kernels.Distance] measures. It works in pixels of the row's
// spacing, and in float64, which holds every square of whole numbers exactly.
type ruler struct {
	metric  kernels.Metric
	measure kernels.Measure
	out     raster.Sample
	// aspect is the height of a pixel, and scale turns what is measured into the caller's units.
	aspect, scale float64
}

func newRuler(op kernels.Distance) ruler {
	x, y, _ := op.Spacing()
	return ruler{op.Metric, op.Measure, op.Sample(), y / x, measured(op.Metric, x, 0)}
}

// measured returns the length of an offset whose dy is not negative, or its square if m is Euclidean.
func measured(m kernels.Metric, dx, dy float64) float64 {
	switch m {
	case kernels.Euclidean:
		return dx*dx + dy*dy
	case kernels.Manhattan:
		return math.Abs(dx) + dy
	}
	return max(math.Abs(dx), dy)
}

// lifted is the Euclidean metric for heights that are already squares, of any sign.
const lifted = ^kernels.Metric(0)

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

// arc is a column that is nearest to the pixels from start on, until the next arc starts.
type arc struct{ column, start, height float64 }

// envelope is room for the lower envelope of one row's columns.
type envelope []arc

const arcWords = 3

func envelopeBytes(width int) int64 { return floatBytes(1, 2*arcWords*(width+1)) }

func newEnvelope(s *scratch, width int) envelope {
	return unsafe.Slice((*arc)(unsafe.Pointer(&take[float64](s, arcWords*(width+1))[0])), width+1)
}

// of returns the arcs of a row, as [envelope.lowest] does.
func (e envelope) of(row *siteRow, r *ruler) envelope {
	n := 0
	for u := range int32(len(row.above)) {
		if gap := row.gap(u); gap <= -simd.NoSite/2 {
			e[n].column, e[n].height = float64(u), float64(gap)*r.aspect
			n++
		}
	}
	return e[:n].lowest(r.metric, len(row.above))
}

// lowest keeps, in place, the columns that are nearest somewhere in a row of that width, and
// adds an arc that starts at its end. The leftmost column wins a tie.
func (e envelope) lowest(m kernels.Metric, width int) envelope {
	n, end := 0, float64(width)
	for _, next := range e {
		next.start = 0
		for ; n > 0; n-- {
			top := &e[n-1]
			var keeps float64
			// As one more case, this would make separator too long to inline.
			if d := next.column - top.column; m == lifted {
				keeps = (d*d + (next.height - top.height)) / (d + d)
			} else {
				keeps = separator(m, d, top.height, next.height)
			}
			if keeps >= top.start-top.column {
				next.start = top.column + 1 + math.Floor(keeps)
				break
			}
		}
		if next.start < end {
			e[n] = next
			n++
		}
	}
	e = e[:n+1]
	e[n].start = end
	return e
}

// store fills a row of the result, but for taking roots.
func (e envelope) store(dst []byte, row *siteRow, r *ruler) {
	switch r.out {
	case raster.Float32:
		storeArcs(raster.Cast[float32](dst), e, row, r, float32(math.Inf(1)))
	case raster.Float64:
		storeArcs(raster.Cast[float64](dst), e, row, r, math.Inf(1))
	default:
		storeArcs(raster.Cast[int64](dst), e, row, r, -1)
	}
}

// storeArcs gives an image with no site the distance none.
func storeArcs[T float32 | float64 | int64](dst []T, e envelope, row *siteRow, r *ruler, none T) {
	if len(e) == 1 {
		if r.measure == kernels.Index {
			none = -1
		}
		simd.Fill(dst, none)
	}
	metric, scale := r.metric, r.scale
	for i, p := range e[:len(e)-1] {
		pixels := dst[int(p.start):int(e[i+1].start)]
		if r.measure == kernels.Index {
			index := T(row.site(int32(p.column)))
			for x := range pixels {
				pixels[x] = index
			}
			continue
		}
		dx := p.start - p.column
		for x := range pixels {
			pixels[x] = T(scale * measured(metric, dx, p.height))
			dx++
		}
	}
}
