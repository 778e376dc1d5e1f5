package minplus_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/minplus"
)

func ExampleConvolve() {
	arrivals := minplus.Curve[int64]{Values: []int64{0, 5, 5, 6, 12}, Tail: minplus.Held}
	service, err := minplus.RateLatency[int64](3, 1).Sample(8)
	if err != nil {
		log.Fatal(err)
	}
	departures, err := minplus.Convolve(context.Background(), cpu.New(cpu.Options{}), arrivals, service, minplus.Options{})
	fmt.Println(departures.Values, departures.Exact, err)
	// Output: [0 0 3 5 6 9 12 12] t = 0 to 7 <nil>
}

func ExampleDeconvolve() {
	f := minplus.Curve[float64]{Values: []float64{0, 5, 5, 6, 12}, Tail: minplus.Held}
	g := minplus.Curve[float64]{Values: []float64{0, 0.5, 4}, Tail: minplus.Open}
	r, err := minplus.Deconvolve(context.Background(), cpu.New(cpu.Options{}), f, g, minplus.Options{})
	fmt.Println(r.First, r.Values, r.Exact, err)
	// Output: 2 [8 11.5 12] every t from 2 on <nil>
}

func ExampleEnvelope() {
	trace := minplus.Curve[int64]{Values: []int64{0, 5, 5, 6, 12}, Tail: minplus.Held}
	envelope, err := minplus.Envelope(context.Background(), cpu.New(cpu.Options{}), trace, minplus.Options{})
	fmt.Println(envelope.Values, err)
	// Output: [0 6 7 7 12] <nil>
}

func ExampleAffine_Bounds() {
	trace := minplus.Curve[int64]{Values: []int64{0, 5, 5, 6, 12}, Tail: minplus.Held}
	worst, err := minplus.RateLatency[int64](3, 1).Bounds(trace)
	fmt.Println(worst.Backlog, worst.Delay, err)
	// Output: {6 known} {2 known} <nil>
}

func ExampleBounds() {
	trace := minplus.Curve[int64]{Values: []int64{0, 5, 5, 6, 12}, Tail: minplus.Held}
	service := minplus.Curve[int64]{Values: []int64{0, 0, 2, 6, 12, 20}, Tail: minplus.Open}
	worst, err := minplus.Bounds(context.Background(), cpu.New(cpu.Options{}), trace, service, minplus.Options{})
	fmt.Println(worst.Backlog, worst.Delay, err)
	// Output: {6 known} {2 known} <nil>
}
