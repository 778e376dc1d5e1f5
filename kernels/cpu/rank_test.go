package cpu_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
)

func ranked(tb testing.TB, f raster.Format, op kernels.Rank) *kernels.Graph {
	tb.Helper()
	return build(tb, f, func(add adder) { add(op, kernels.Source) })
}

func median(radius int) kernels.Rank {
	return kernels.Rank{RadiusX: radius, RadiusY: radius, Index: 2 * radius * (radius + 1)}
}

// TestRankLeavesNoSeams has more than one tile, block and band, and samples a few pixels since the definition is slow.
func TestRankLeavesNoSeams(t *testing.T) {
	rng := testkit.Rand(61)
	for _, radius := range [][2]int{{1, 1}, {2, 2}, {3, 3}, {4, 5}, {0, 2}, {11, 10}, {40, 3}, {2, 45}, {50, 50}} {
		for _, sample := range testkit.Samples() {
			op := kernels.Rank{RadiusX: radius[0], RadiusY: radius[1], Border: kernels.Border(rng.IntN(5))}
			op.Index = testkit.Pick(rng, []int{op.Count() / 2, op.Count() / 2, rng.IntN(op.Count())})
			f := raster.Format{Width: 650, Height: 300, Channels: 1 + rng.IntN(2), Sample: sample}
			if op.Count() < 50 {
				f.Width, f.Height = 26000/f.PixelBytes(), 70
			}
			src, g := testkit.Scene(rng, f), ranked(t, f, op)
			got := inBands(t, cpu.Options{Threads: 1}, g, src, raster.MaxSide)
			testkit.OK(t, testkit.Same(inBands(t, cpu.Options{Threads: 5}, g, src, kernels.BandAlign), got))
			for range 300 {
				x, y, c := rng.IntN(f.Width), rng.IntN(f.Height), rng.IntN(f.Channels)
				value := sampleOf(got, x, y, c)
				if below, equal := countAround(src, op, x, y, c, value); op.Index < below || op.Index >= below+equal {
					t.Fatalf("%v of %v: %v at %d,%d has %d samples below it and %d equal", op, f, value, x, y, below, equal)
				}
			}
		}
	}
}

func sampleOf(m *raster.Image, x, y, c int) float64 {
	var v [1]float64
	if x >= 0 && y >= 0 {
		m.Load(v[:], x*m.Channels+c, y)
	}
	return v[0]
}

func countAround(m *raster.Image, op kernels.Rank, x, y, c int, value float64) (below, equal int) {
	for j := y - op.RadiusY; j <= y+op.RadiusY; j++ {
		for i := x - op.RadiusX; i <= x+op.RadiusX; i++ {
			switch v := sampleOf(m, op.Border.Index(i, m.Width), op.Border.Index(j, m.Height), c); {
			case v < value:
				below++
			case v == value:
				equal++
			}
		}
	}
	return below, equal
}

func TestRankFusesWithItsNeighbours(t *testing.T) {
	f := raster.Format{Width: 1700, Height: 20, Channels: 2, Sample: raster.Uint16, Alpha: raster.Straight}
	src := testkit.Scene(testkit.Rand(62), f)
	for border := range kernels.Constant + 1 {
		g, want := build(t, f, func(adder) {}), src
		for _, op := range []kernels.Rank{median(1), {RadiusX: 30, Index: 20}, median(2)} {
			op.Border = border
			_, err := g.Add(op, g.Output())
			testkit.OK(t, err)
			want = inBands(t, cpu.Options{}, ranked(t, f, op), want, raster.MaxSide)
		}
		testkit.OK(t, testkit.Same(inBands(t, cpu.Options{}, g, src, raster.MaxSide), want))
	}
}

func TestRankMemoryIsEstimated(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	for _, sample := range testkit.Samples() {
		f := raster.Format{Width: 700, Height: 300, Channels: 1, Sample: sample}
		dst, src := kernels.Band{Buffer: raster.New(f)}, kernels.Band{Buffer: raster.New(f)}
		for _, radius := range []int{2, 4, 20, 200} {
			g := ranked(t, f, median(radius))
			prog := compile(t, cpu.Options{Threads: 1}, g)
			// Two collections empty the pool.
			runtime.GC()
			runtime.GC()
			got := allocated(func() { testkit.OK(t, prog.Run(t.Context(), dst, src)) })
			if estimate := prog.HostBytes(f.Height); got < estimate/2 || got > 3*estimate {
				t.Errorf("%v, radius %d: a cold run allocated %d bytes; the estimate is %d", f, radius, got, estimate)
			}
			checkWarm(t, fmt.Sprint(f, " radius ", radius), g, src)
		}
	}
}

func TestRankIsCancelledWithinATile(t *testing.T) {
	f := raster.Format{Width: 64, Height: 80, Channels: 1, Sample: raster.Uint16}
	src := testkit.Draw(f, func(_, _, _ int) float64 { return 0x909 })
	for _, radius := range []int{1, 20} {
		dst, prog := raster.New(f), compile(t, cpu.Options{Threads: 1}, ranked(t, f, median(radius)))
		err := prog.Run(untilWritten{t.Context(), &dst.Pix[0]}, kernels.Band{Buffer: dst}, kernels.Band{Buffer: src})
		if last := dst.Pix[len(dst.Pix)-1]; !errors.Is(err, context.Canceled) || last != 0 {
			t.Errorf("radius %d: got %v with last byte %d, want a run that was cancelled", radius, err, last)
		}
	}
}

func BenchmarkRank(b *testing.B) {
	for _, sample := range testkit.Samples() {
		f := raster.Format{Width: 4096, Height: 4096, Channels: 1, Sample: sample}
		dst, src := kernels.Band{Buffer: raster.New(f)}, kernels.Band{Buffer: testkit.Scene(testkit.Rand(63), f)}
		for _, radius := range []int{1, 2, 3, 4, 7, 50, 250} {
			b.Run(fmt.Sprint(f, " radius ", radius), func(b *testing.B) {
				prog := compile(b, cpu.Options{}, ranked(b, f, median(radius)))
				for b.Loop() {
					testkit.OK(b, prog.Run(b.Context(), dst, src))
				}
			})
		}
	}
}
