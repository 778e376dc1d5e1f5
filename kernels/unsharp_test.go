package kernels_test

import (
	"testing"

	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// unsharpMask returns the graph of one, whose gate is open if the threshold is 0.
func unsharpMask(t *testing.T, f raster.Format, blur kernels.Separable, amount, threshold float64) *kernels.Graph {
	g, detail := graphOf(t, f), kernels.Sample(0).With(kernels.Minus, kernels.Sample(1))
	if threshold > 0 {
		detail = detail.With(kernels.Gate, kernels.Number(threshold))
	}
	op := kernels.Formula{Color: detail.With(kernels.Times, kernels.Number(amount)).With(kernels.Plus, kernels.Sample(0)), Channels: f.Channels, Out: f.Sample}
	if f.Alpha != raster.NoAlpha {
		op.Alpha = kernels.Channel(0, f.Channels-1)
	}
	blur.Ends = averaging(f, raster.Float32)
	add(t, g, op, kernels.Source, add(t, g, blur, kernels.Source))
	return g
}

func TestUnsharpMasks(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(130)
		for range testkit.Trials(8) {
			for _, f := range testkit.Formats(awkwardSize(rng)) {
				reach, white := 1+rng.IntN(18), f.Sample.White()
				amount := testkit.Pick(rng, []float64{0, 0.3, 1, 3.99, 18.9 / float64(reach+1), 10})
				// Some rows are opaque, and no pixel is so faint that its colour has no bound.
				src := testkit.Draw(f, func(_, y, c int) float64 {
					if c == f.Colors() {
						return white * (1 - 0.2*rng.Float64()*float64(y/40%2))
					}
					return white * rng.Float64()
				})
				g := unsharpMask(t, f, kernels.Separable{X: bell(reach), Y: bell(reach), Border: testkit.Pick(rng, borders)}, amount, 0)
				bound := testkit.Bound{Error: 1e-5 * (1 + amount) * white}
				if f.Sample == raster.Uint8 {
					bound.Error = 0.3
				}
				conformGraph(t, dev, src, g, bound)
			}
		}
	})
}

// These have exact values, so a device that gives them loops of their own must give the same bits.
func TestCommonFormulas(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(131)
		for _, sample := range testkit.Samples() {
			f := raster.Format{Width: 100 + rng.IntN(99), Height: 9, Channels: 3, Sample: sample}
			quarters := kernels.Taps{0.25, 0.5, 0.25}
			conformGraph(t, dev, levels(rng, f), unsharpMask(t, f, kernels.Separable{X: quarters, Y: quarters}, 2, 9), testkit.Bound{})

			g := graphOf(t, f)
			part := func(c int) kernels.Expr {
				return kernels.Channel(0, c).With(kernels.Times, kernels.Number(quarters[c]))
			}
			mix := part(0).With(kernels.Plus, part(1)).With(kernels.Plus, part(2))
			gray := add(t, g, kernels.Formula{Color: mix, Channels: 1, Out: sample}, kernels.Source)
			conformGraph(t, dev, levels(rng, f), g, testkit.Bound{})

			rgba := raster.Format{Width: f.Width, Height: f.Height, Channels: 4, Sample: sample, Alpha: raster.Straight}
			conformExactly(t, dev, levels(rng, rgba), kernels.Formula{Color: mix, Alpha: kernels.Channel(0, 3), Channels: 2, Out: sample})

			above := func(level kernels.Expr) kernels.Formula {
				return kernels.Formula{Color: kernels.Sample(0).With(kernels.Above, level).With(kernels.Times, kernels.Number(200)), Channels: 1, Out: sample}
			}
			add(t, g, above(kernels.Number(40)), gray)
			conformGraph(t, dev, levels(rng, f), g, testkit.Bound{})

			half := kernels.Formula{Color: kernels.Channel(0, kernels.Greatest).With(kernels.Times, kernels.Number(0.5)), Channels: 1, Out: raster.Float32}
			add(t, g, above(kernels.Sample(1)), gray, add(t, g, half, add(t, g, kernels.Summary{}, gray)))
			conformGraph(t, dev, levels(rng, f), g, testkit.Bound{})
		}
	})
}
