package main

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/minplus"
	"github.com/gpuimg/gpuimg/raster"
)

// tracePoints is the length in "Fast Min-plus Convolution and Deconvolution on GPUs" (2017).
const tracePoints = 500_000

func cpuMinPlusSuite() suite {
	goal := []target{atMost(4000)}
	return suite{open: openCPU, turn: 100 * time.Millisecond, patience: 4 * time.Second, rows: minPlusRows(goal, goal, goal)}
}

func gpuMinPlusSuite() suite {
	rows := minPlusRows([]target{atMost(32)}, []target{atMost(13)}, nil)
	return suite{open: openGPU, turn: 20 * time.Millisecond, patience: 150 * time.Millisecond, rows: rows}
}

// minPlusRows takes the targets for float64, for int64 that int32 holds, and for int64 that needs all its bits.
func minPlusRows(floats, narrow, wide []target) []row {
	var rows []row
	for _, deconvolve := range []bool{false, true} {
		rows = append(rows,
			shapeless(deconvolve, 1000.0).row("no shape", floats...),
			shapeless[int64](deconvolve, 1000).row("no shape, 29 bits", narrow...),
			shapeless[int64](deconvolve, 1e12).endingInStep(4e17).row("no shape, 60 bits", wide...))
	}
	const rate, latency = 6000, 100
	convex := func(n int) []int64 { return tabulate(n, func(t int) int64 { return int64(t) * int64(t) }) }
	server := func(n int) []int64 { return tabulate(n, func(t int) int64 { return rate * int64(max(t-latency, 0)) }) }
	return append(rows,
		curves[int64]{f: bursty(0), g: bursty(1)}.row("two bursty traces"),
		curves[int64]{f: bursty(0), g: convex}.row("bursty trace and convex"),
		curves[int64]{f: bursty(0), g: server}.row("bursty trace and rate-latency"))
}

// curves is a convolution or deconvolution of a held f and an open g, which give their first n samples.
type curves[T minplus.Number] struct {
	f, g       func(n int) []T
	deconvolve bool
}

// shapeless puts sample t anywhere from rate*t to rate*(t+1). All the sums of a term
// are then within 2*rate of each other, so the first samples of a block cannot rule it out.
func shapeless[T minplus.Number](deconvolve bool, rate T) curves[T] {
	curve := func(seed int) func(int) []T {
		return func(n int) []T {
			return tabulate(n, func(t int) T { return rate*T(t) + T(float64(rate)*fraction(t, seed)) })
		}
	}
	return curves[T]{curve(0), curve(1), deconvolve}
}

// endingInStep raises g's last sample. Without that, taking the mean slope from both curves would leave numbers that a narrower type holds.
func (c curves[T]) endingInStep(step T) curves[T] {
	level := c.g
	c.g = func(n int) []T {
		values := level(n)
		values[n-1] += step
		return values
	}
	return c
}

// bursty counts the bytes of a source whose bursts and silences have Pareto lengths, as those of network traffic do.
func bursty(seed int) func(n int) []int64 {
	const shortest, exponent, peakBytes = 10, 1.4, 20_000
	return func(n int) []int64 {
		total, on, left := int64(0), false, 0
		return tabulate(n, func(t int) int64 {
			if left--; left < 0 {
				on, left = !on, int(shortest*math.Pow(1-fraction(t, 2+seed), -1/exponent))
			}
			if on {
				total += int64(peakBytes * fraction(t, seed))
			}
			return total
		})
	}
}

// fraction is random, from 0 to just under 1.
func fraction(t, seed int) float64 { return float64(hash(t, 0, seed)>>11) * 0x1p-53 }

func tabulate[T minplus.Number](n int, at func(t int) T) []T {
	values := make([]T, n)
	for t := range values {
		values[t] = at(t)
	}
	return values
}

// row takes the number of points from its picture's width.
func (c curves[T]) row(name string, targets ...target) row {
	work, sample := "convolve", raster.Int64
	if T(1)/2 != 0 {
		sample = raster.Float64
	}
	if c.deconvolve {
		work = "deconvolve"
	}
	floor := entrant{name: "copy", prepare: func(ctx context.Context, s *session, in picture) (*runner, error) {
		return hostCopy(3*in.Width*sample.Size()/2).prepare(ctx, s, in)
	}}
	method := func(r result, _ []result) string { return r.ours.plan }
	return row{
		work: work + ", " + name, input: newPicture(sample.String(), 1, sample, raster.NoAlpha).sized(tracePoints, 1),
		ours: entrant{name: "gpuimg", prepare: c.library}, floor: floor,
		peers: []entrant{{loopName + ", scaled", exact(), c.scaledLoop}}, targets: append([]target{method}, targets...),
	}
}

func (c curves[T]) call(ctx context.Context, dev kernels.Device, f, g []T) (minplus.Result[T], error) {
	operation := minplus.Convolve[T]
	if c.deconvolve {
		operation = minplus.Deconvolve[T]
	}
	return operation(ctx, dev, minplus.Curve[T]{Values: f, Tail: minplus.Held}, minplus.Curve[T]{Values: g}, minplus.Options{})
}

func (c curves[T]) library(ctx context.Context, s *session, in picture) (*runner, error) {
	f, g := c.f(in.Width), c.g(in.Width)
	var got minplus.Result[T]
	var r *runner
	r = goRunner(func() (err error) {
		got, err = c.call(ctx, s.device, f, g)
		r.plan = got.Method
		return err
	}, func() (*raster.Image, error) {
		if got.First != 0 || len(got.Values) < in.Width {
			return nil, fmt.Errorf("the result has %d terms from t = %d, not %d from 0", len(got.Values), got.First, in.Width)
		}
		terms := sampledTerms(in.Width)
		return bitsOf(tabulate(len(terms), func(i int) T { return got.Values[terms[i]] })), nil
	})
	return r, nil
}

// scaledLoop computes only the sampled terms, on one thread, and scales its time to the pairs of all terms.
func (c curves[T]) scaledLoop(_ context.Context, _ *session, in picture) (*runner, error) {
	f, g, terms := c.f(in.Width), c.g(in.Width), sampledTerms(in.Width)
	out, pairs := make([]T, len(terms)), 0
	r := goRunner(func() error {
		pairs = 0
		for i, t := range terms {
			if c.deconvolve {
				out[i], pairs = greatestDifference(f[t:], g), pairs+len(f)-t
			} else {
				out[i], pairs = leastSum(f[:t+1], g), pairs+t+1
			}
		}
		return nil
	}, held(bitsOf(out)))
	sampled := r.median
	r.median = func(budget time.Duration) (time.Duration, error) {
		t, err := sampled(budget)
		return time.Duration(float64(t) * float64(len(f)) * float64(len(f)+1) / 2 / float64(pairs)), err
	}
	return r, nil
}

// leastSum compares and branches, which for floats is faster than min, with its care for NaN and -0.
func leastSum[T minplus.Number](f, g []T) T {
	t := len(f) - 1
	least := f[0] + g[t]
	for s, v := range f {
		if sum := v + g[t-s]; sum < least {
			least = sum
		}
	}
	return least
}

func greatestDifference[T minplus.Number](f, g []T) T {
	greatest := f[0] - g[0]
	for u, v := range f {
		if d := v - g[u]; d > greatest {
			greatest = d
		}
	}
	return greatest
}

// sampledTerms spreads evenly over n terms, from the first to the last.
func sampledTerms(n int) []int {
	terms := make([]int, 256)
	for i := range terms {
		terms[i] = i * (n - 1) / (len(terms) - 1)
	}
	return terms
}

// bitsOf shows each value as two 32-bit samples, since outputs are compared in float64, which would round int64.
func bitsOf[T minplus.Number](values []T) *raster.Image {
	f := raster.Format{Width: len(values), Height: 1, Channels: 2, Sample: raster.Uint32}
	return &raster.Image{Format: f, Pix: raster.Cast[byte](values), Stride: f.RowBytes()}
}
