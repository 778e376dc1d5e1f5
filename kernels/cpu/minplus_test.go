package cpu_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
)

// ballRelief erodes, or dilates, by a ball of the given height.
func ballRelief(radius int32, height float64, dilate bool, out raster.Sample) kernels.Relief {
	op := kernels.Relief{Max: dilate, Out: out}
	if dilate {
		height = -height
	}
	for dy := -radius; dy <= radius; dy++ {
		for dx := -radius; dx <= radius; dx++ {
			if rest := radius*radius - dx*dx - dy*dy; rest >= 0 {
				op.Steps = append(op.Steps, kernels.Step{DX: dx, DY: dy, Add: height * (1 - math.Sqrt(float64(rest))/float64(radius))})
			}
		}
	}
	return op
}

// grainy returns noise on a slope, from 0 to top. The noise has the given share of that.
func grainy(f raster.Format, top, share float64) *raster.Image {
	rng := testkit.Rand(61)
	return testkit.Draw(f, func(x, y, _ int) float64 {
		return top * (share*rng.Float64() + (1-share)*float64(x+y)/float64(f.Width+f.Height))
	})
}

// unprunable returns two sequences of n values. Each stretch holds a low value, but the odd terms never get two of them.
func unprunable(n int, sample raster.Sample) *raster.Image {
	rng := testkit.Rand(62)
	return testkit.Draw(plane(2*n, 1, sample), func(x, _, _ int) float64 { return 1e6 * (float64(x%n%2) + rng.Float64()) })
}

func TestBallsSkipOnlyWhatCannotMatter(t *testing.T) {
	for _, share := range []float64{0, 0.02, 1} {
		for _, c := range []struct {
			in     raster.Format
			radius int32
		}{{plane(1700, 12, raster.Uint16), 9}, {plane(150, 45, raster.Float64), 40}, {plane(70, 200, raster.Uint8), 20}} {
			src, op := grainy(c.in, 255, share), ballRelief(c.radius, 60, share == 0.02, raster.Float64)
			g, want := build(t, c.in, func(add adder) { add(op, kernels.Source) }), slow.Apply(op, src)
			for _, tier := range cpu.Tiers() {
				if err := testkit.Same(inBands(t, cpu.Options{Tier: tier, Threads: 3}, g, src, c.in.Height), want); err != nil {
					t.Errorf("%v, radius %d on %v with %g noise: %v", tier, c.radius, c.in, share, err)
				}
			}
		}
	}
}

// checkScreen compares some terms of long sequences, whose values are made from their index and a random number below 1.
func checkScreen[T int64 | float64](t *testing.T, sample raster.Sample, infinity T, kinds map[string]func(i int, r float64) T) {
	const n, m = 60_001, 52_345
	for name, value := range kinds {
		rng, src := testkit.Rand(63), raster.New(plane(n+m, 1, sample))
		values := raster.Samples[T](src, 0)
		for i := range values {
			values[i] = value(i, rng.Float64())
		}
		op := kernels.MinPlus{Split: n, Terms: kernels.Span{Lo: m - 150, Hi: m + 150}}
		g, want := build(t, src.Format, func(add adder) { add(op, kernels.Source) }), slow.MinPlus(values[:n], values[n:], op.Terms, infinity)
		for _, tier := range cpu.Tiers() {
			if !slices.Equal(raster.Samples[T](inBands(t, cpu.Options{Tier: tier}, g, src, 1), 0), want) {
				t.Errorf("%v, %v: %s differs", tier, sample, name)
			}
		}
	}
}

func TestScreeningKeepsTheLeastSum(t *testing.T) {
	// rarely returns a for one index in so many, and else b.
	rarely := func(i, period int, a, b float64) float64 { return [...]float64{a, b}[min(i%period, 1)] }
	checkScreen(t, raster.Float64, math.Inf(1), map[string]func(i int, r float64) float64{
		"noise":      func(_ int, r float64) float64 { return r - 0.5 },
		"a few ties": func(i int, r float64) float64 { return rarely(i, 9999, 3e5, r) },
		// A term has about two sums of low values, and rounding to levels of about 1 may swap them.
		"close calls":    func(_ int, r float64) float64 { return [...]float64{400 * r, 5e8 * (1 + r) / 2}[min(int(r/0.006), 1)] },
		"only ties":      func(i int, r float64) float64 { return rarely(i, 9999, 1e200, r) },
		"huge range":     func(_ int, r float64) float64 { return (r - 0.5) * 1.7e308 * 2 },
		"tiny range":     func(_ int, r float64) float64 { return r * 1e-305 },
		"large offset":   func(_ int, r float64) float64 { return 1e12 + r },
		"seldom finite":  func(i int, r float64) float64 { return rarely(i, 211, r, math.Inf(1)) },
		"never finite":   func(int, float64) float64 { return math.Inf(1) },
		"noise on slope": func(i int, r float64) float64 { return float64(i) + 900*r },
	})
	checkScreen(t, raster.Int64, kernels.Infinity64, map[string]func(i int, r float64) int64{
		"noise":         func(_ int, r float64) int64 { return int64(r * kernels.Infinity64) },
		"near infinity": func(_ int, r float64) int64 { return kernels.Infinity64/2 - 3000 + int64(r*1e6) },
		"few levels":    func(_ int, r float64) int64 { return int64(r * 2000) },
		"with gaps":     func(i int, r float64) int64 { return [...]int64{kernels.Infinity64, int64(r * 1e15)}[min(i%3, 1)] },
	})
}

func TestMinPlusPrimitivesKnowTheirMemory(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	colour := raster.Format{Width: 600, Height: 200, Channels: 4, Sample: raster.Uint8, Alpha: raster.Straight}
	for _, c := range []struct {
		op kernels.Op
		in raster.Format
	}{
		{kernels.MinPlus{Split: 1 << 20, Terms: kernels.Span{Lo: 5000, Hi: 6000}}, plane(1<<21, 1, raster.Int64)},
		{ballRelief(30, 30, false, raster.Uint8), colour},
		{kernels.Paraboloid{Width: 9, Out: raster.Uint8}, colour},
	} {
		g, src := build(t, c.in, func(add adder) { add(c.op, kernels.Source) }), kernels.Band{Buffer: raster.New(c.in)}
		prog, dst := compile(t, cpu.Options{Threads: 1}, g), kernels.Band{Buffer: raster.New(g.Format(g.Output()))}
		// Two collections empty the pool.
		runtime.GC()
		runtime.GC()
		got := allocated(func() { testkit.OK(t, prog.Run(t.Context(), dst, src)) })
		if estimate := prog.HostBytes(c.in.Height); got < estimate/2 || got > 3*estimate {
			t.Errorf("%v: a cold run allocated %d bytes; the estimate is %d", c.op, got, estimate)
		}
		checkWarm(t, c.op.String(), g, src)
	}
}

// patient is a context that is cancelled after so many looks.
type patient struct {
	context.Context
	looks *int
}

func (c patient) Err() error {
	if *c.looks--; *c.looks < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancellingStopsWithinOneTileOfMinPlus(t *testing.T) {
	for src, op := range map[*raster.Image]kernels.Op{
		unprunable(1<<16, raster.Float64):           kernels.MinPlus{Split: 1 << 16, Terms: kernels.Span{Lo: 65000, Hi: 65100}},
		grainy(plane(60, 60, raster.Float32), 1, 1): ballRelief(20, 0.1, false, raster.Float32),
	} {
		g := build(t, src.Format, func(add adder) { add(op, kernels.Source) })
		dst := kernels.Band{Buffer: raster.New(g.Format(g.Output()))}
		err := compile(t, cpu.Options{Threads: 1}, g).Run(patient{t.Context(), new(50)}, dst, kernels.Band{Buffer: src})
		if !errors.Is(err, context.Canceled) {
			t.Errorf("%v: got %v, want a run that was cancelled", op, err)
		}
	}
}

func BenchmarkMinPlus(b *testing.B) {
	const n = 500_000
	for _, sample := range []raster.Sample{raster.Int32, raster.Int64, raster.Float64} {
		// One huge value leaves the others a single coarse level.
		tied := unprunable(n, sample)
		tied.Store([]float64{min(1e18, math.Ldexp(1, 8*sample.Size()-3))}, 0, 0)
		for name, src := range map[string]*raster.Image{"noise": grainy(plane(2*n, 1, sample), 1e6, 1), "unprunable": unprunable(n, sample), "tied": tied} {
			for piece, op := range map[string]kernels.MinPlus{
				"half":  {Split: n, Terms: kernels.Span{Hi: n}},
				"piece": {Split: n, Terms: kernels.Span{Lo: n - 2000, Hi: n + 2000}},
				"short": {Split: 5, Terms: kernels.Span{Hi: 2*n - 1}},
			} {
				b.Run(fmt.Sprint(sample, "/", name, "/", piece), func(b *testing.B) { benchmarkOp(b, op, src) })
			}
		}
	}
}

func BenchmarkRelief(b *testing.B) {
	for _, sample := range testkit.Samples() {
		for name, share := range map[string]float64{"noise": 1, "slope": 0.01} {
			for _, radius := range []int32{1, 10, 50} {
				b.Run(fmt.Sprint(sample, "/", name, "/", radius), func(b *testing.B) {
					benchmarkOp(b, ballRelief(radius, float64(radius), false, sample), grainy(plane(1000, 1000, sample), sample.White(), share))
				})
			}
		}
	}
}

func BenchmarkParaboloid(b *testing.B) {
	for name, share := range map[string]float64{"noise": 1, "slope": 0.01} {
		for _, width := range []float64{1, 100, 1e6} {
			b.Run(fmt.Sprint(name, "/", width), func(b *testing.B) {
				benchmarkOp(b, kernels.Paraboloid{Width: width, Out: raster.Uint8}, grainy(plane(2000, 2000, raster.Uint8), 255, share))
			})
		}
	}
}
