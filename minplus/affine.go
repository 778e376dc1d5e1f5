package minplus

import (
	"cmp"
	"fmt"
	"math"

	"github.com/gpuimg/gpuimg/fault"
)

// Affine is a curve that is known for every t: 0 up to t = Latency, and Burst + Rate*(t-Latency)
// after it. Burst may be as low as -Rate, which stands for a further part of a slot of latency.
// For exact results with a rate such as 0.1, count in a smaller unit, in int64.
type Affine[T Number] struct {
	Rate, Burst T
	Latency     int
}

// RateLatency returns the service curve rate * max(0, t-latency).
func RateLatency[T Number](rate T, latency int) Affine[T] {
	return Affine[T]{Rate: rate, Latency: latency}
}

// TokenBucket returns the curve that is 0 at t = 0 and burst + rate*t after it.
func TokenBucket[T Number](rate, burst T) Affine[T] { return Affine[T]{Rate: rate, Burst: burst} }

func (c Affine[T]) validate() error {
	finite := !math.IsInf(float64(c.Rate)+float64(c.Burst), 0)
	if rises := c.Rate >= 0 && c.Burst >= -c.Rate; !rises || !finite || c.Latency < 0 {
		return fmt.Errorf("%w: rate %v, burst %v and latency %d; give finite numbers that are not negative", fault.ErrParameter, c.Rate, c.Burst, c.Latency)
	}
	if int64(c.Latency) > MaxWhole || !isFloat[T]() && max(c.Rate, c.Burst) > T(MaxWhole) {
		return fmt.Errorf("%w: rate, burst and latency may be at most %d", ErrOverflow, MaxWhole)
	}
	return nil
}

// Sample returns the first n samples of c, with an open tail. A convolution with them is
// exact up to t = n-1, and a held curve of up to n samples deconvolves exactly for every t.
func (c Affine[T]) Sample(n int) (Curve[T], error) {
	switch err := c.validate(); {
	case err != nil:
		return Curve[T]{}, err
	case n < 1:
		return Curve[T]{}, fmt.Errorf("%w: %d samples; ask for at least one", fault.ErrParameter, n)
	case n > MaxLength:
		return Curve[T]{}, fmt.Errorf("%w: %d samples; a curve may have %d", fault.ErrTooLarge, n, MaxLength)
	case !isFloat[T]() && c.Rate > 0 && T(n-1-c.Latency) > (T(MaxWhole)-c.Burst)/c.Rate:
		return Curve[T]{}, fmt.Errorf("%w: the curve passes %d before t = %d; use a larger unit, or float64", ErrOverflow, MaxWhole, n)
	}
	values := make([]T, n)
	for t := c.Latency + 1; t < n; t++ {
		values[t] = c.Burst + T(c.Rate*T(t-c.Latency)) //nolint:unconvert // It keeps some processors from fusing the product with the sum.
	}
	return Curve[T]{values, Open}, nil
}

// Bounds is [Bounds] with c as the service curve. It takes one pass, however long the delay is.
func (c Affine[T]) Bounds(arrivals Curve[T]) (Worst[T], error) {
	if err := cmp.Or(c.validate(), admitArrivals(arrivals)); err != nil {
		return Worst[T]{}, err
	}
	a, w := arrivals.Values, Worst[T]{Method: "closed form"}
	// queue is the greatest a(t) - a(s) - Rate*(t-s) over s < t, and excess the most that it passes Burst.
	var queue, excess T
	for t := range a {
		var over T
		if t > 0 {
			queue = max(queue, 0) + (a[t] - a[t-1]) - c.Rate
			over = max(queue-c.Burst, 0)
		}
		excess = max(excess, over)
		w.Backlog.Value = max(w.Backlog.Value, a[min(t+c.Latency, len(a)-1)]-a[t]+over)
	}
	switch {
	case a[0] == a[len(a)-1]:
	case excess == 0:
		w.Delay.Value = int64(c.Latency)
	case c.Rate == 0:
		w.Delay.Status = Unbounded
	case isFloat[T]() && excess/c.Rate > T(MaxWhole):
		return Worst[T]{}, fmt.Errorf("%w: the delay passes %d slots; give a higher rate", ErrOverflow, MaxWhole)
	default:
		w.Delay.Value = int64(c.Latency) + quotientUp(excess, c.Rate)
	}
	return w.given(arrivals.Tail), nil
}

func quotientUp[T Number](a, b T) int64 {
	if isFloat[T]() {
		return int64(math.Ceil(float64(a / b)))
	}
	return int64((a + b - 1) / b)
}
