package kernels_test

import (
	"math"
	"testing"

	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

func TestConvert(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(21)
		for range testkit.Trials(12) {
			for _, f := range testkit.Formats(awkwardSize(rng)) {
				out := testkit.Pick(rng, testkit.Samples())
				op := kernels.Convert{From: kernels.FullRange(f.Sample), To: kernels.FullRange(out), Curve: kernels.Curve(rng.IntN(3)), Out: out}
				op.Unpremultiply = f.Alpha == raster.Premultiplied && rng.IntN(2) == 0
				op.Premultiply = (f.Alpha == raster.Straight || op.Unpremultiply) && rng.IntN(2) == 0
				if f.Alpha == raster.NoAlpha && rng.IntN(2) == 0 {
					op.From = kernels.Range{Low: 0.125 * op.From.High, High: 0.875 * op.From.High}
					op.To.Low = -0.25 * op.To.High
				}
				conform(t, dev, testkit.Scene(rng, f), op, testkit.Bound{Error: 1.4e-5 * (op.To.High - op.To.Low)})
			}
		}
	})
}

func TestCastIsExact(t *testing.T) {
	values := []float64{0, 1, 0.49, 0.51, 254.6, 255, 256, 65534.4, 65535, 65536, 3e9, 3e38, -1, -3e9, 1e-30, math.NaN(), math.Inf(1), math.Inf(-1)}
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for _, f := range testkit.Formats(67, 3) {
			src := testkit.Draw(f, func(x, y, c int) float64 { return values[(x+y+c)%len(values)] })
			for _, out := range testkit.Samples() {
				conform(t, dev, src, kernels.Cast(out), testkit.Bound{})
			}
		}
	})
}

func TestEveryLevelSurvivesLinearLight(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for _, sample := range testkit.Samples()[:2] {
			f := raster.Format{Width: 256, Height: int(sample.White()+1) / 256, Channels: 1, Sample: sample}
			src := testkit.Draw(f, func(x, y, _ int) float64 { return float64(256*y + x) })
			full, unit := kernels.FullRange(sample), kernels.FullRange(raster.Float32)
			got := run(t, dev, src,
				kernels.Convert{From: full, To: unit, Curve: kernels.ToLinear, Out: raster.Float32},
				kernels.Convert{From: unit, To: full, Curve: kernels.ToSRGB, Out: sample})
			testkit.OK(t, testkit.Same(got, src))
		}
	})
}
