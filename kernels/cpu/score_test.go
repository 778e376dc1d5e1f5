package cpu_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
)

// scoreGraph scores an image's first channel as if it were a correlation. With
// held, the second table is that of a copy, which makes the device compute both in full.
func scoreGraph(tb testing.TB, f raster.Format, op kernels.Score, held bool) *kernels.Graph {
	g := graphOfOne(tb, f, kernels.Formula{Color: kernels.Channel(0, 0), Channels: 1, Out: raster.Float32})
	add := func(op kernels.Op, in kernels.Value, others ...kernels.Value) kernels.Value {
		v, err := g.Add(op, in, others...)
		testkit.OK(tb, err)
		return v
	}
	correlation, second := g.Output(), kernels.Source
	if held {
		second = add(kernels.Formula{Color: kernels.Sample(0), Channels: f.Channels, Out: f.Sample}, kernels.Source)
	}
	add(op, correlation, add(kernels.Table{}, kernels.Source), add(kernels.Table{Squared: true}, second))
	return g
}

// The images have three bands with carries. In the float one, an outlier makes the
// windows below and to the right of it flat, and so does a NaN.
func TestRunningSumsScoreAsTablesDo(t *testing.T) {
	rng, op := testkit.Rand(9), kernels.Score{Width: 9, Height: 14, Channels: 2, Floor: 0.25}
	for _, sample := range []raster.Sample{raster.Uint8, raster.Uint16, raster.Float32} {
		f := raster.Format{Width: 350, Height: 1300, Channels: 3, Sample: sample}
		src := testkit.Draw(f, func(x, y, _ int) float64 {
			switch {
			case x < 40 && y > 1000:
				return 200
			case x == 300 && y == 100:
				return 0x1p40
			case x == 200 && y == 600 && sample.IsFloat():
				return math.NaN()
			}
			return float64(rng.IntN(256))
		})
		g := scoreGraph(t, f, op, false)
		got := inBands(t, cpu.Options{Threads: 1}, g, src, raster.MaxSide)
		want := inBands(t, cpu.Options{}, scoreGraph(t, f, op, true), src, raster.MaxSide)
		testkit.OK(t, testkit.Near(got, want, testkit.Bound{Error: 1e-6}))
		testkit.OK(t, testkit.Same(inBands(t, cpu.Options{Threads: 3}, g, src, 5*kernels.BandAlign), got))
	}
}

func TestScoresHoldNoTables(t *testing.T) {
	for _, f := range []raster.Format{plane(4096, 4096, raster.Uint8), plane(4096, 4096, raster.Float32)} {
		prog, err := cpu.New(cpu.Options{Threads: 2}).Compile(scoreGraph(t, f, kernels.Score{Width: 63, Height: 63, Channels: 1}, false))
		testkit.OK(t, err)
		if got, table := prog.HostBytes(f.Height), f.WithSample(raster.Uint64).Bytes(); got >= table {
			t.Errorf("%v needs %d bytes, and one table is %d", f, got, table)
		}
	}
}

func BenchmarkScore(b *testing.B) {
	for _, f := range []raster.Format{plane(4096, 4096, raster.Uint8), {Width: 4096, Height: 4096, Channels: 3, Sample: raster.Uint8}, plane(4096, 4096, raster.Float32)} {
		src := kernels.Band{Buffer: testkit.Scene(testkit.Rand(1), f)}
		for _, side := range []int{15, 255} {
			b.Run(fmt.Sprint(f, ",", side), func(b *testing.B) {
				g := scoreGraph(b, f, kernels.Score{Width: side, Height: side, Channels: f.Channels}, false)
				prog, err := cpu.New(cpu.Options{}).Compile(g)
				testkit.OK(b, err)
				dst := kernels.Band{Buffer: raster.New(g.Format(g.Output()))}
				for b.Loop() {
					testkit.OK(b, prog.Run(b.Context(), dst, src))
				}
			})
		}
	}
}
