package minplus

import (
	"context"
	"fmt"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
)

// Status says what the figure of a [Bound] means.
type Status uint8

const (
	// Known means that the figure is the bound.
	Known Status = iota
	// Undetermined means that an open tail decides the bound, which is the figure or more.
	Undetermined
	// Unbounded means that no number is a bound.
	Unbounded
)

// String returns "known", "undetermined" or "unbounded".
func (s Status) String() string {
	if s > Unbounded {
		return fmt.Sprintf("Status(%d)", uint8(s))
	}
	return [...]string{"known", "undetermined", "unbounded"}[s]
}

// Bound is a worst case. Value is safe only if Status is Known.
type Bound[T Number] struct {
	Value  T
	Status Status
}

// Worst is the worst that a trace with envelope E meets at a server with service curve β.
type Worst[T Number] struct {
	// Backlog is the greatest E(t) - β(t).
	Backlog Bound[T]
	// Delay is the least whole d >= 0 with β(t+d) >= E(t) for all t.
	Delay Bound[int64]
	// Method says how they were computed.
	Method string
}

// Bounds returns the worst backlog and delay of a cumulative trace, or of an envelope, which is
// its own. The arrivals must be finite and not a Window; if Open, they leave both bounds undetermined.
// The service must not be negative. In float64, a sum that is rounded may decide a tie either way.
// [Options.Full] does not apply.
func Bounds[T Number](ctx context.Context, dev kernels.Device, arrivals, service Curve[T], o Options) (Worst[T], error) {
	if err := admitArrivals(arrivals); err != nil {
		return Worst[T]{}, err
	}
	if len(service.Values) > 0 && service.Values[0] < 0 {
		return Worst[T]{}, fmt.Errorf("%w: the service curve starts at %v; it must not be negative", fault.ErrParameter, service.Values[0])
	}
	// The bounds are those of the slowest departures, which unlike the envelope gain from the service's shape.
	// They are found for the best tail that the service could have, and then corrected for the worst.
	best := Curve[T]{service.Values, max(service.Tail, Window)}
	departures, err := Convolve(ctx, dev, Curve[T]{arrivals.Values, Held}, best, Options{Progress: o.Progress})
	if err != nil {
		return Worst[T]{}, err
	}
	a := arrivals.Values
	w := deviations(a, departures.Values)
	w.Method = departures.Method
	if unserved := subtract(a[len(a)-1], add(a[0], service.Values[service.last()])); service.Tail == Held {
		w.Backlog.Value = max(w.Backlog.Value, unserved)
		if unserved > 0 {
			w.Delay.Status = Unbounded
		}
	} else if service.Tail == Open {
		if unserved > w.Backlog.Value {
			w.Backlog.Status = Undetermined
		}
		if unserved > 0 {
			w.Delay.Status = Undetermined
		}
	}
	return w.given(arrivals.Tail), nil
}

// deviations returns the greatest vertical and horizontal distances from arrivals to departures, which reach them in the end.
func deviations[T Number](arrivals, departures []T) Worst[T] {
	var w Worst[T]
	w.Backlog.Value, _ = infinities[T]()
	delay := 0
	for t, arrived := range arrivals {
		w.Backlog.Value = max(w.Backlog.Value, subtract(arrived, departures[t]))
		for departures[t+delay] < arrived {
			delay++
		}
	}
	w.Delay.Value = int64(delay)
	return w
}

// given allows for the tail of the arrivals, which w took to be held.
func (w Worst[T]) given(tail Tail) Worst[T] {
	if tail == Open {
		w.Backlog.Status, w.Delay.Status = Undetermined, max(w.Delay.Status, Undetermined)
	}
	return w
}

func admitArrivals[T Number](c Curve[T]) error {
	s, err := admit("f", c, false)
	if err == nil && (s.hasInf || s.hasNegInf || c.Tail == Window) {
		return fmt.Errorf("%w: arrivals must be finite, with a held or open tail", fault.ErrParameter)
	}
	return err
}
