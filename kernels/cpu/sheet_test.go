package cpu_test

import (
	"math/rand/v2"
	"testing"

	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
)

// striped returns noise whose alpha is by turns opaque, noisy, half missing and missing, in stripes of some rows.
func striped(rng *rand.Rand, f raster.Format, rows int) *raster.Image {
	return testkit.Draw(f, func(x, y, c int) float64 {
		switch stripe := y / rows % 4; {
		case c < f.Colors() || stripe == 1 || stripe == 2 && x < f.Width/2:
			return f.Sample.White() * rng.Float64()
		case stripe == 0:
			return f.Sample.White()
		}
		return 0
	})
}

// sameInBands returns the result of op, having checked that bands change no byte of it.
func sameInBands(t *testing.T, op kernels.Op, src *raster.Image) *raster.Image {
	t.Helper()
	g := build(t, src.Format, func(add adder) { add(op, kernels.Source) })
	got := inBands(t, cpu.Options{Threads: 1}, g, src, raster.MaxSide)
	if err := testkit.Same(inBands(t, cpu.Options{Threads: 3}, g, src, kernels.BandAlign), got); err != nil {
		t.Fatalf("%v of %v: %v", op, src.Format, err)
	}
	return got
}

func TestWindowsOverStripesOfAlpha(t *testing.T) {
	rng := testkit.Rand(21)
	for range testkit.Trials(8) {
		for _, f := range testkit.Formats(testkit.Pick(rng, []int{8, 13, 64, 100, 150}), 129+rng.IntN(40)) {
			op := kernels.Window{RadiusX: rng.IntN(1 << rng.IntN(6)), RadiusY: rng.IntN(1 << rng.IntN(5)), Border: kernels.Border(rng.IntN(4)), Ends: kernels.Ends{Out: f.Sample}}
			if f.Alpha == raster.Straight {
				op.Ends = weighed(f.Sample)
			}
			// Straight colour is compared, so that of pixels with no alpha counts too.
			src, bound := striped(rng, f, 2*op.RadiusY+1+rng.IntN(9)), testkit.Bound{Error: 1e-5 * f.Sample.White()}
			if f.Sample.IsLevels() {
				bound.Error += 0.75
			}
			if err := testkit.Near(sameInBands(t, op, src), slow.Apply(op, src), bound); err != nil {
				t.Fatalf("%v of %v: %v", op, f, err)
			}
		}
	}
}

// Wide rectangles go a few rows and a tile at a time.
func TestRectanglesLeaveNoSeams(t *testing.T) {
	rng := testkit.Rand(23)
	for _, f := range testkit.Formats(1, 1) {
		f.Width, f.Height = testkit.Pick(rng, []int{200, 26000})/f.PixelBytes(), 67+rng.IntN(4)
		op, left, right := kernels.Flat{Max: rng.IntN(2) == 0}, rng.Int32N(3), rng.Int32N(3)
		for dy, last := -1-rng.Int32N(3), 1+rng.Int32N(3); dy <= last; dy++ {
			op.Runs = append(op.Runs, kernels.Run{DY: dy, Lo: -left, Hi: right + 1})
		}
		src := striped(rng, f, 5)
		testkit.OK(t, testkit.Near(sameInBands(t, op, src), slow.Apply(op, src), testkit.Bound{}))
	}
}

func TestOrdersOfNarrowImagesIgnoreBands(t *testing.T) {
	rng := testkit.Rand(22)
	for _, f := range testkit.Formats(23, 145) {
		median := kernels.Rank{RadiusX: 1 + rng.IntN(2), RadiusY: 1 + rng.IntN(2), Border: kernels.Border(rng.IntN(5))}
		median.Index = median.Count() / 2
		wedge := kernels.Flat{Runs: []kernels.Run{{DY: -9, Lo: 2, Hi: 3}, {DY: -8, Lo: -1, Hi: 12}, {DY: 3, Lo: -7, Hi: 5}}, Max: rng.IntN(2) == 0}
		for _, op := range []kernels.Op{median, wedge} {
			src := testkit.Scene(rng, f)
			testkit.OK(t, testkit.Near(sameInBands(t, op, src), slow.Apply(op, src), testkit.Bound{}))
		}
	}
}
