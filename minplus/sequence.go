package minplus

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/parallel"
)

// sequence is samples and what one pass over them shows.
type sequence[T Number] struct {
	values []T
	facts[T]
}

type facts[T Number] struct {
	low, high T // of the finite values; low > high if there are none
	// falls says that some value is less than the one before it.
	falls, hasNaN, hasNegInf, hasInf bool
}

// chunk is the samples that repay a goroutine's turn.
const chunk = 1 << 15

func survey[T Number](values []T) sequence[T] {
	parts := make([]facts[T], chunks(len(values)))
	eachChunk(len(values), func(lo, hi int) { parts[lo/chunk] = factsOf(values[lo:hi], values[max(lo-1, 0)]) })
	all := parts[0]
	for _, p := range parts[1:] {
		all = facts[T]{min(all.low, p.low), max(all.high, p.high),
			all.falls || p.falls, all.hasNaN || p.hasNaN, all.hasNegInf || p.hasNegInf, all.hasInf || p.hasInf}
	}
	return sequence[T]{values, all}
}

func factsOf[T Number](values []T, before T) facts[T] {
	below, above := infinities[T]()
	// Most curves rise, and then their ends tell all. A NaN stops the rise.
	rising := 0
	for rising < len(values) && values[rising] >= before {
		before = values[rising]
		rising++
	}
	if rising == len(values) && values[0] != below && before != above {
		return facts[T]{low: values[0], high: before}
	}
	f := facts[T]{low: above, high: below, falls: rising < len(values)}
	low, high := above, below
	for _, v := range values {
		switch {
		case v >= low && v <= high:
		case v > below && v < above:
			low, high = min(low, v), max(high, v)
		case v == below:
			f.hasNegInf = true
		case v == above:
			f.hasInf = true
		default:
			f.hasNaN = true
		}
	}
	f.low, f.high = low, high
	return f
}

func (f facts[T]) magnitude() T {
	if f.low > f.high {
		return 0
	}
	return max(f.high, -f.low)
}

// admit checks a curve. Unless it may fall, that includes its order.
func admit[T Number](name string, c Curve[T], mayFall bool) (s sequence[T], err error) {
	switch {
	case len(c.Values) == 0:
		return s, fmt.Errorf("%w: %s has no samples", fault.ErrParameter, name)
	case len(c.Values) > MaxLength:
		return s, fmt.Errorf("%w: %s has %d samples; a curve may have %d", fault.ErrTooLarge, name, len(c.Values), MaxLength)
	case c.Tail > Window:
		return s, fmt.Errorf("%w: %s has the tail %v; give Open, Held or Window", fault.ErrParameter, name, c.Tail)
	}
	switch s = survey(c.Values); {
	case s.hasNaN:
		at := slices.IndexFunc(c.Values, func(v T) bool { return math.IsNaN(float64(v)) })
		return s, fmt.Errorf("%w: %s(%d) is NaN; replace it with a number", fault.ErrParameter, name, at)
	case !isFloat[T]() && s.magnitude() > T(MaxWhole):
		return s, fmt.Errorf("%w: %s reaches a magnitude of %v, and sums of int64 past %d could overflow; use a larger unit, or float64", ErrOverflow, name, s.magnitude(), MaxWhole)
	case s.falls && !mayFall:
		at := 1
		for c.Values[at] >= c.Values[at-1] {
			at++
		}
		return s, fmt.Errorf("%w: %s falls from %v to %v at t = %d, and tails apply only to non-decreasing curves", ErrNoExactRange, name, c.Values[at-1], c.Values[at], at)
	}
	return s, nil
}

func admitBoth[T Number](j job, f, g Curve[T]) (a, b sequence[T], err error) {
	if j.dev == nil {
		return a, b, fmt.Errorf("%w: the device is nil", fault.ErrParameter)
	}
	if a, err = admit("f", f, j.Full); err == nil {
		b, err = admit("g", g, j.Full)
	}
	return a, b, cmp.Or(err, j.ctx.Err())
}

// mirrored returns -s(last-i).
func (s sequence[T]) mirrored() sequence[T] {
	values := make([]T, len(s.values))
	mirror(values, s.values)
	return sequence[T]{values, facts[T]{low: negate(s.high), high: negate(s.low), hasNegInf: s.hasInf, hasInf: s.hasNegInf}}
}

// mirror reverses and negates src into dst, which may be src.
func mirror[T Number](dst, src []T) {
	eachChunk((len(src)+1)/2, func(lo, hi int) {
		for i, j := lo, len(src)-1-lo; i < hi; i, j = i+1, j-1 {
			dst[i], dst[j] = negate(src[j]), negate(src[i])
		}
	})
}

func chunks(n int) int { return ceil.Div(n, chunk) }

// eachChunk shares the indices below n among the cores. A pass is too short to need cancelling.
func eachChunk(n int, body func(lo, hi int)) {
	if n <= chunk {
		body(0, n)
		return
	}
	_ = parallel.For(context.Background(), chunks(n), runtime.GOMAXPROCS(0), func(i int) error {
		body(i*chunk, min((i+1)*chunk, n))
		return nil
	})
}
