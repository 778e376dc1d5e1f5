// Package minplus computes min-plus convolution and deconvolution of sampled
// curves, and from them the envelopes and bounds of network calculus.
//
//	arrivals := minplus.Curve[int64]{Values: bytesSoFar, Tail: minplus.Held}
//	envelope, err := minplus.Envelope(ctx, dev, arrivals, minplus.Options{})
//	bounds, err := minplus.RateLatency[int64](1500, 3).Bounds(arrivals)
//
// An int64 result is exact. A float64 result has the bits that the plain double
// loop gives, with every zero +0. Both hold for every device and method.
package minplus

import (
	"context"
	"fmt"

	"github.com/gpuimg/gpuimg/kernels"
)

// Options are the choices that all operations share.
type Options struct {
	// Full asks for the result of plain finite vectors, which may decrease: t = 0 to F+G of a
	// convolution and -G to F of a deconvolution, where F and G are the last indices of f and g.
	// Outside [Result.Exact] that is not the result of the curves, and a deconvolution errs low.
	Full bool
	// Progress, if set, is told the part of the work that is done, up to 1, on the calling goroutine.
	Progress func(done float64)
}

// Result is a curve whose first sample is at t = First.
type Result[T Number] struct {
	// Curve's tail is Open unless Exact has no end.
	Curve[T]
	First int
	// Exact is where the result holds whatever open tails hide. It covers all Values unless [Options.Full] is set.
	Exact Range
	// Method says how the result was computed, as in "all pairs in int32".
	Method string
}

// Convolve returns the least f(s) + g(t-s) over 0 <= s <= t, from t = 0 to the end of
// the shortest open curve, or else for every t. In a sum, +Inf absorbs -Inf.
func Convolve[T Number](ctx context.Context, dev kernels.Device, f, g Curve[T], o Options) (Result[T], error) {
	j := job{ctx, dev, o}
	a, b, err := admitBoth(j, f, g)
	if err != nil {
		return Result[T]{}, err
	}
	r := Result[T]{Exact: convolutionRange(f, g, o.Full)}
	last := f.last() + g.last()
	if !o.Full {
		last = min(last, r.Exact.Last)
	} else if a.falls || b.falls {
		r.Exact = nowhere
	}
	if r.Values, r.Method, err = convolve(j, a, b, kernels.Span{Hi: last + 1}); err != nil {
		return Result[T]{}, err
	}
	if !o.Full {
		lowerByTail(r.Values, f, g)
		lowerByTail(r.Values, g, f)
	}
	if r.Exact.Last == Forever {
		r.Tail = min(f.Tail, g.Tail)
	}
	return r, nil
}

// lowerByTail adds the terms in which f is past its end. The one with g(0) is their least.
func lowerByTail[T Number](out []T, f, g Curve[T]) {
	if f.Tail == Held {
		least := add(f.Values[f.last()], g.Values[0])
		for t := len(out) - 1; t >= f.last() && out[t] > least; t-- {
			out[t] = least
		}
	}
}

// Deconvolve returns the greatest f(t+u) - g(u) over u >= 0, for those t >= 0 at which
// the tails fix it. A term in which g is +Inf or f is -Inf is dropped.
//
//	f held, g open:           t >= F-G
//	f held, g held or window: every t
//	f open, g window:         t <= F-G
//
// Other tails give [ErrNoExactRange].
func Deconvolve[T Number](ctx context.Context, dev kernels.Device, f, g Curve[T], o Options) (Result[T], error) {
	return deconvolveFrom(job{ctx, dev, o}, f, g, -g.last())
}

// Envelope returns the most that a cumulative trace grows in any t slots: its
// deconvolution by itself, for t >= 0. The trace must be Held; with [Options.Full]
// an Open one gives a lower bound.
func Envelope[T Number](ctx context.Context, dev kernels.Device, trace Curve[T], o Options) (Result[T], error) {
	return deconvolveFrom(job{ctx, dev, o}, trace, trace, 0)
}

// deconvolveFrom starts a full result at t = first.
func deconvolveFrom[T Number](j job, f, g Curve[T], first int) (Result[T], error) {
	a, b, err := admitBoth(j, f, g)
	if err != nil {
		return Result[T]{}, err
	}
	r, last := Result[T]{First: first, Exact: deconvolutionRange(f, g, j.Full)}, f.last()
	switch {
	case j.Full && (a.falls || b.falls):
		r.Exact = nowhere
	case j.Full:
	case r.Exact.Empty():
		return Result[T]{}, fmt.Errorf("%w: %s", ErrNoExactRange, whyNoRange(f, g))
	default:
		r.First, last = r.Exact.First, min(last, r.Exact.Last)
	}
	// With r(i) = -f(F-i), the result at t is minus the convolution of r and g at F-t.
	terms := kernels.Span{Lo: f.last() - last, Hi: f.last() - r.First + 1}
	if r.Values, r.Method, err = convolve(j, a.mirrored(), b, terms); err != nil {
		return Result[T]{}, err
	}
	mirror(r.Values, r.Values)
	if !j.Full && g.Tail == Held {
		farthest := subtract(f.Values[f.last()], g.Values[g.last()])
		for t := 0; t < len(r.Values) && r.Values[t] < farthest; t++ {
			r.Values[t] = farthest
		}
	}
	if r.Exact.Last == Forever {
		r.Tail = Held
	}
	return r, nil
}

// job is what a call carries besides its curves.
type job struct {
	ctx context.Context
	dev kernels.Device
	Options
}

func (j job) report(done float64) {
	if j.Progress != nil {
		j.Progress(done)
	}
}

// part returns a job whose progress is the given half of j's.
func (j job) part(half float64) job {
	return job{j.ctx, j.dev, Options{Progress: func(done float64) { j.report((half + done) / 2) }}}
}
