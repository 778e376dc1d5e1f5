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

func graphOfOne(tb testing.TB, f raster.Format, op kernels.Op) *kernels.Graph {
	tb.Helper()
	g, err := kernels.NewGraph(f)
	testkit.OK(tb, err)
	_, err = g.Add(op, kernels.Source)
	testkit.OK(tb, err)
	return g
}

func plane(width, height int, sample raster.Sample) raster.Format {
	return raster.Format{Width: width, Height: height, Channels: 1, Sample: sample}
}

// The images have three bands with carries, and the last of the first image is full.
func TestCarriesDependOnNeitherBandsNorThreads(t *testing.T) {
	rng := testkit.Rand(5)
	for _, f := range []raster.Format{plane(1024, 1536, raster.Float32), {Width: 1, Height: 360_000, Channels: 3, Sample: raster.Float64}} {
		src := testkit.Draw(f, func(_, _, _ int) float64 { return math.Exp(8 * rng.Float64()) })
		for op, share := range map[kernels.Op]float64{
			kernels.Scan{}: 1e-4, kernels.Scan{Direction: kernels.Up}: 1e-4, kernels.Scan{Combine: kernels.Lowest, Direction: kernels.Up}: 0, kernels.Table{Squared: true}: 1e-11,
		} {
			g := graphOfOne(t, f, op)
			want := inBands(t, cpu.Options{Threads: 1}, g, src, raster.MaxSide)
			testkit.OK(t, testkit.Near(want, slow.Apply(op, src), testkit.Bound{Share: share}))
			testkit.OK(t, testkit.Same(inBands(t, cpu.Options{Threads: 16}, g, src, raster.MaxSide), want))
			testkit.OK(t, testkit.Same(inBands(t, cpu.Options{Threads: 3}, g, src, f.Height/5&^(kernels.BandAlign-1)+kernels.BandAlign), want))
		}
	}
}

func TestStreamedResultsAreThoseOfPlainGo(t *testing.T) {
	src := testkit.Scene(testkit.Rand(6), raster.Format{Width: 1501, Height: 1400, Channels: 3, Sample: raster.Uint8})
	for _, op := range []kernels.Op{kernels.Scan{}, kernels.Scan{Direction: kernels.Left}, kernels.Table{Narrow: true}, kernels.Table{Narrow: true, Tilted: true}} {
		g := graphOfOne(t, src.Format, op)
		testkit.OK(t, testkit.Same(inBands(t, cpu.Options{}, g, src, raster.MaxSide), inBands(t, cpu.Options{Tier: cpu.Go}, g, src, raster.MaxSide)))
	}
}

// scattered returns an image whose zeros have the given density.
func scattered(f raster.Format, density float64) *raster.Image {
	rng := testkit.Rand(7)
	return testkit.Draw(f, func(_, _, _ int) float64 { return math.Floor(1 + rng.Float64() - density) })
}

// One site is just within a search's reach of the right edge in some rows. The others need the envelope.
func TestSearchAndEnvelopeMeetWithoutSeams(t *testing.T) {
	rng := testkit.Rand(8)
	src := testkit.Draw(plane(4500, 150, raster.Uint8), func(x, y, _ int) float64 {
		if x == 436 && y == 20 || x < 400-y && rng.IntN(500) == 0 {
			return 0
		}
		return 1
	})
	for _, op := range []kernels.Distance{{}, {Measure: kernels.Square}, {Metric: kernels.Manhattan}, {Metric: kernels.Chessboard}} {
		g := graphOfOne(t, src.Format, op)
		want := inBands(t, cpu.Options{Threads: 1, Tier: cpu.Go}, g, src, raster.MaxSide)
		testkit.OK(t, testkit.Near(want, slow.Apply(op, src), testkit.Bound{Share: 1e-7}))
		testkit.OK(t, testkit.Same(inBands(t, cpu.Options{Threads: 16}, g, src, raster.MaxSide), want))
	}
}

func TestScansKeepToTheirMemoryAndContext(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	src := scattered(plane(2000, 1500, raster.Uint8), 0.5)
	for op, tier := range map[kernels.Op]cpu.Tier{
		kernels.Scan{}: 0, kernels.Scan{Direction: kernels.Right}: 0, kernels.Table{}: 0, kernels.Table{Squared: true}: cpu.Go, kernels.Table{Tilted: true}: 0, kernels.Distance{}: 0,
	} {
		g := graphOfOne(t, src.Format, op)
		prog, dst := compile(t, cpu.Options{Threads: 1, Tier: tier}, g), raster.New(g.Format(g.Output()))
		under := func(ctx context.Context) error {
			return prog.Run(ctx, kernels.Band{Buffer: dst}, kernels.Band{Buffer: src})
		}
		run := func() { testkit.OK(t, under(t.Context())) }

		last := dst.Row(dst.Height - 1)
		if err := under(untilWritten{t.Context(), &firstNonZero(inBands(t, cpu.Options{}, g, src, raster.MaxSide), dst)[0]}); !errors.Is(err, context.Canceled) || slices.Max(last) != 0 {
			t.Errorf("%v: got %v, want a run that was cancelled before its last row", op, err)
		}
		runtime.GC()
		runtime.GC()
		if estimate, got := prog.HostBytes(dst.Height), allocated(run); got < estimate/2 || got > 3*estimate || estimate > src.Bytes() {
			t.Errorf("%v: a cold run allocated %d bytes; the estimate is %d", op, got, estimate)
		}
		least := 1.0
		for try := 0; try < 20 && least > 0; try++ {
			least = testing.AllocsPerRun(1, run)
		}
		if least > 0 {
			t.Errorf("%v: %v allocations", op, least)
		}
	}
}

// firstNonZero returns the bytes of dst from the first that is not zero in result.
func firstNonZero(result, dst *raster.Image) []byte {
	return dst.Pix[slices.IndexFunc(result.Pix, func(b byte) bool { return b != 0 }):]
}

func benchmarkOne(b *testing.B, name string, src *raster.Image, op kernels.Op) {
	b.Run(name, func(b *testing.B) {
		g := graphOfOne(b, src.Format, op)
		prog, dst := compile(b, cpu.Options{}, g), raster.New(g.Format(g.Output()))
		b.SetBytes(src.Bytes() + dst.Bytes())
		for b.Loop() {
			testkit.OK(b, prog.Run(b.Context(), kernels.Band{Buffer: dst}, kernels.Band{Buffer: src}))
		}
	})
}

func BenchmarkScan(b *testing.B) {
	for _, width := range []int{1, 16, 4096, 1 << 22} {
		src := scattered(plane(width, 1<<24/width, raster.Uint32), 0.5)
		for _, op := range []kernels.Scan{{}, {Direction: kernels.Right}} {
			benchmarkOne(b, fmt.Sprint(src.Format, op), src, op)
		}
	}
}

func BenchmarkTable(b *testing.B) {
	for _, f := range []raster.Format{plane(4096, 4096, raster.Uint8), plane(4096, 4096, raster.Float32), plane(512, 512, raster.Uint8)} {
		benchmarkOne(b, f.String(), scattered(f, 0.5), kernels.Table{})
	}
}

func BenchmarkDistance(b *testing.B) {
	for _, density := range []float64{0.5, 1e-3, 1e-5} {
		benchmarkOne(b, fmt.Sprint(density), scattered(plane(4096, 4096, raster.Uint8), density), kernels.Distance{})
	}
}
