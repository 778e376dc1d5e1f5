package minplus

import (
	"math"
	"math/bits"
	"sync/atomic"

	"github.com/gpuimg/gpuimg/kernels"
)

// exactInFloat is the magnitude up to which float64 holds every whole number.
const exactInFloat = 1 << 53

// commonUnit returns a power of two of which all finite samples are multiples so
// small that no sum or difference of two is rounded, if there is one.
func commonUnit[T Number](f, g sequence[T]) (unit T, ok bool) {
	if !isFloat[T]() {
		return 1, true
	}
	// Past this, sums could overflow or the unit's reciprocal would.
	const widestExponent = 960
	_, exponent := math.Frexp(float64(max(f.magnitude(), g.magnitude())))
	if exponent < -widestExponent || exponent > widestExponent {
		return 0, false
	}
	finest := math.Ldexp(2.0/exactInFloat, exponent)
	used := usedBits(f.values, finest)
	if used != notMultiples {
		used |= usedBits(g.values, finest)
	}
	return T(math.Ldexp(finest, bits.TrailingZeros64(used|exactInFloat))), used != notMultiples
}

const notMultiples = math.MaxUint64

// usedBits returns the bits that are set in the magnitude of any finite value, counted in units.
func usedBits[T Number](values []T, unit float64) uint64 {
	scan := func(values []T) (used uint64) {
		scale := 1 / unit
		for _, v := range values {
			size := math.Abs(float64(v))
			if count := int64(size * scale); float64(count)*unit == size {
				used |= uint64(count)
			} else if size <= math.MaxFloat64 {
				return notMultiples
			}
		}
		return used
	}
	const glance = 256
	if scan(values[:min(glance, len(values))]) == notMultiples {
		return notMultiples
	}
	var used atomic.Uint64
	eachChunk(len(values), func(lo, hi int) { used.Or(scan(values[lo:hi])) })
	return used.Load()
}

// extent is the least and greatest of some whole numbers.
type extent struct{ low, high int64 }

func (e extent) width() int64 { return max(e.high, e.low) - e.low }

// frame turns samples into small whole numbers: v(i)/unit - slope*i - low. Taking
// one slope from both sequences takes slope*t from every sum of term t, and so keeps their order.
type frame[T Number] struct {
	unit  T
	slope int64
	f, g  extent
}

// width is the greatest sum in the frame.
func (fr frame[T]) width() int64 { return fr.f.width() + fr.g.width() }

// tightFrame tries the mean slope too, unless int32 suffices without it.
func tightFrame[T Number](f, g sequence[T], unit T) frame[T] {
	level := func(s sequence[T]) extent {
		if s.low > s.high {
			return extent{}
		}
		return extent{int64(s.low / unit), int64(s.high / unit)}
	}
	flat := frame[T]{unit, 0, level(f), level(g)}
	if flat.width() < kernels.Infinity32 {
		return flat
	}
	riseF, runF := chord(f.values, unit)
	riseG, runG := chord(g.values, unit)
	slope := (riseF + riseG) / max(runF+runG, 1)
	// A steeper line would leave int64 on its way along the sequences.
	if steepest := 4 * MaxWhole / int64(len(f.values)+len(g.values)); slope == 0 || max(slope, -slope) > steepest {
		return flat
	}
	if tilted := (frame[T]{unit, slope, tiltedExtent(f.values, unit, slope), tiltedExtent(g.values, unit, slope)}); tilted.width() < flat.width() {
		return tilted
	}
	return flat
}

// chord joins the first finite sample to the last.
func chord[T Number](values []T, unit T) (rise, run int64) {
	if values, _ = trimInf(values); len(values) == 0 {
		return 0, 0
	}
	return int64((values[len(values)-1] - values[0]) / unit), int64(len(values) - 1)
}

// trimInf drops +Inf from both ends, and says how many samples it dropped at the start.
func trimInf[T Number](values []T) (rest []T, start int) {
	_, above := infinities[T]()
	for len(values) > 0 && values[len(values)-1] == above {
		values = values[:len(values)-1]
	}
	for start < len(values) && values[start] == above {
		start++
	}
	return values[start:], start
}

func tiltedExtent[T Number](values []T, unit T, slope int64) extent {
	parts := make([]extent, chunks(len(values)))
	eachChunk(len(values), func(lo, hi int) {
		_, above := infinities[T]()
		low, high, line, scale := Inf, NegInf, slope*int64(lo), 1/unit
		for _, v := range values[lo:hi] {
			if v != above {
				n := int64(v*scale) - line
				low, high = min(low, n), max(high, n)
			}
			line += slope
		}
		parts[lo/chunk] = extent{low, high}
	})
	all := parts[0]
	for _, p := range parts[1:] {
		all = extent{min(all.low, p.low), max(all.high, p.high)}
	}
	return all
}

// allPairsNarrowed runs the kernel in the cheapest type that is exact.
func allPairsNarrowed[T Number](j job, f, g sequence[T], unit T, terms kernels.Span) ([]T, string, error) {
	switch fr := tightFrame(f, g, unit); {
	case fr.width() < kernels.Infinity32:
		return allPairsInFrame(j, fr, f.values, g.values, terms, int32(kernels.Infinity32))
	case isFloat[T]():
		return allPairsAsGiven(j, f.values, g.values, terms)
	case fr.width() <= exactInFloat:
		return allPairsInFrame(j, fr, f.values, g.values, terms, math.Inf(1))
	default:
		return allPairsInFrame(j, fr, f.values, g.values, terms, int64(kernels.Infinity64))
	}
}

func allPairsInFrame[T Number, K kernelNumber](j job, fr frame[T], f, g []T, terms kernels.Span, infinity K) ([]T, string, error) {
	both := make([]K, len(f)+len(g))
	enter(fr, both, f, fr.f.low, infinity)
	enter(fr, both[len(f):], g, fr.g.low, infinity)
	sums, method, err := allPairs(j, both, len(f), terms)
	if err != nil {
		return nil, "", err
	}
	out := make([]T, len(sums))
	eachChunk(len(sums), func(lo, hi int) {
		_, above := infinities[T]()
		dst, line := out[lo:hi], fr.f.low+fr.g.low+fr.slope*int64(terms.Lo+lo)
		for i, sum := range sums[lo:hi] {
			if dst[i] = above; sum != infinity {
				dst[i] = T(int64(sum)+line) * fr.unit
			}
			line += fr.slope
		}
	})
	return out, method, nil
}

func enter[T Number, K kernelNumber](fr frame[T], into []K, values []T, low int64, infinity K) {
	eachChunk(len(values), func(lo, hi int) {
		_, above := infinities[T]()
		dst, line, scale, slope := into[lo:hi], low+fr.slope*int64(lo), 1/fr.unit, fr.slope
		for i, v := range values[lo:hi] {
			n := K(int64(v*scale) - line)
			if v == above {
				n = infinity
			}
			dst[i] = n
			line += slope
		}
	})
}

// allPairsAsGiven runs the kernel on float64 samples as they are, but for the sign of zero.
func allPairsAsGiven[T Number](j job, f, g []T, terms kernels.Span) ([]T, string, error) {
	both := make([]T, len(f)+len(g))
	for start, values := range map[int][]T{0: f, len(f): g} {
		eachChunk(len(values), func(lo, hi int) {
			dst := both[start+lo : start+hi]
			for i, v := range values[lo:hi] {
				dst[i] = v + 0
			}
		})
	}
	return allPairs(j, both, len(f), terms)
}
