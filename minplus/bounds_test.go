package minplus

import (
	"slices"
	"testing"

	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
)

// simulate sends each unit through a first-in, first-out queue that serves rate units a slot, and then down a line of some latency.
func simulate(arrivals []int64, rate int64, latency int) (backlog, delay int64) {
	var queue, leaving []int // when each waiting unit came, and when each served one leaves
	for t := 1; t < len(arrivals) || len(queue) > 0; t++ {
		if t < len(arrivals) {
			queue = append(queue, slices.Repeat([]int{t}, int(arrivals[t]-arrivals[t-1]))...)
		}
		for range min(int(rate), len(queue)) {
			delay = max(delay, int64(t+latency-queue[0]))
			queue, leaving = queue[1:], append(leaving, t+latency)
		}
		leaving = slices.DeleteFunc(leaving, func(when int) bool { return when <= t })
		backlog = max(backlog, int64(len(queue)+len(leaving)))
	}
	return backlog, delay
}

func expectWorst[T Number](t *testing.T, got Worst[T], backlog Bound[T], delay Bound[int64]) {
	t.Helper()
	if got.Delay.Status == Unbounded {
		got.Delay.Value = 0
	}
	if got.Backlog != backlog || got.Delay != delay {
		t.Fatalf("got %+v, want backlog %v and delay %v", got, backlog, delay)
	}
}

func TestBoundsMatchASimulatedQueue(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		r := testkit.Rand(7)
		for range testkit.Trials(300) {
			arrivals, rate, latency := Curve[int64]{rising(r, 1+r.IntN(60), 1+r.Int64N(9)), Held}, 1+r.Int64N(7), r.IntN(6)
			backlog, delay := simulate(arrivals.Values, rate, latency)
			closed, err := RateLatency(rate, latency).Bounds(arrivals)
			testkit.OK(t, err)
			expectWorst(t, closed, Bound[int64]{Value: backlog}, Bound[int64]{Value: delay})
			service, err := RateLatency(rate, latency).Sample(600)
			testkit.OK(t, err)
			sampled, err := Bounds(t.Context(), dev, arrivals, service, Options{})
			testkit.OK(t, err)
			expectWorst(t, sampled, closed.Backlog, closed.Delay)
			quarters, err := RateLatency(float64(rate)/4, latency).Bounds(Curve[float64]{scaled(arrivals.Values, 0.25), Held})
			testkit.OK(t, err)
			expectWorst(t, quarters, Bound[float64]{Value: float64(backlog) / 4}, closed.Delay)
		}
	})
}

// definedWorst measures from the envelope to a service curve that is at least twice as long, and has reached its last value by half way.
func definedWorst(arrivals, service []int64) (Bound[int64], Bound[int64]) {
	backlog, delay := Bound[int64]{Value: NegInf}, Bound[int64]{}
	for t, most := range plainDeconvolution(arrivals, arrivals)[len(arrivals)-1:] {
		backlog.Value = max(backlog.Value, subtract(most, service[t]))
		wait := slices.IndexFunc(service[t:], func(v int64) bool { return v >= most })
		if delay.Value = max(delay.Value, int64(wait)); wait < 0 {
			delay.Status = Unbounded
		}
	}
	if delay.Status == Unbounded {
		delay.Value = 0
	}
	return backlog, delay
}

func TestBoundsMatchTheirDefinition(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		r := testkit.Rand(8)
		for range testkit.Trials(300) {
			arrivals, service := Curve[int64]{rising(r, 1+r.IntN(40), 6), Held}, rising(r, 1+r.IntN(40), 9)
			then := func(rest int64) []int64 { return slices.Concat(service, slices.Repeat([]int64{rest}, 80)) }
			bounds := func(tail Tail) Worst[int64] {
				w, err := Bounds(t.Context(), dev, arrivals, Curve[int64]{service, tail}, Options{})
				testkit.OK(t, err)
				return w
			}
			mostBacklog, mostDelay := definedWorst(arrivals.Values, then(service[len(service)-1]))
			expectWorst(t, bounds(Held), mostBacklog, mostDelay)
			backlog, delay := definedWorst(arrivals.Values, then(Inf))
			expectWorst(t, bounds(Window), backlog, delay)
			if backlog != mostBacklog {
				backlog.Status = Undetermined
			}
			if delay != mostDelay {
				delay.Status = Undetermined
			}
			expectWorst(t, bounds(Open), backlog, delay)

			line := Affine[int64]{Rate: r.Int64N(5), Latency: r.IntN(5)}
			line.Burst = r.Int64N(12) - line.Rate
			samples, err := line.Sample(500)
			testkit.OK(t, err)
			closed, err := line.Bounds(arrivals)
			testkit.OK(t, err)
			backlog, delay = definedWorst(arrivals.Values, samples.Values)
			expectWorst(t, closed, backlog, delay)
		}
	})
}
