package kernels_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// These graphs have shapes for which a device may have shortcuts.

func oneOf(rng *rand.Rand, all ...kernels.Expr) kernels.Expr { return all[rng.IntN(len(all))] }

// addJoin adds a formula of the graph's output and another image, of a kind that filters put after a primitive.
func addJoin(t *testing.T, rng *rand.Rand, g *kernels.Graph, other kernels.Value, out raster.Sample) {
	inputs, first := []kernels.Value{g.Output(), other}, rng.IntN(2)
	a, b := kernels.Sample(0), kernels.Sample(1)
	if rng.IntN(2) == 0 {
		a, b = b, a
	}
	colour := oneOf(rng,
		a, a.With(kernels.Plus, b), a.With(kernels.Minus, b), a.With(kernels.Minus, b), a.With(kernels.Min, b), a.With(kernels.Max, b),
		a.With(kernels.Minus, b).With(kernels.Times, kernels.Number(3)).With(kernels.Plus, a),
		a.With(kernels.Min, kernels.Number(math.Inf(-1))).With(kernels.Max, b),
	)
	add(t, g, mapping(g.Format(other), colour, out), inputs[first], inputs[1-first])
}

func TestFormulasAfterPrimitives(t *testing.T) {
	eachFormat(t, 131, 20, func(t *testing.T, dev kernels.Device, rng *rand.Rand, f raster.Format) {
		sample := func() raster.Sample { return testkit.Pick(rng, []raster.Sample{f.Sample, raster.Float32}) }
		// Whole weights on small whole numbers leave nothing to round.
		primitive := func() kernels.Op {
			ends := kernels.Ends{Out: sample()}
			return testkit.Pick(rng, []kernels.Op{
				smallSquare(rng), smallSquare(rng), smallSquare(rng),
				kernels.Gradient{Side: 1, Middle: 2, Component: kernels.AlongY},
				kernels.Separable{X: kernels.Taps{1, -2, 2}, Y: kernels.Taps{-1, 1, 3}, Ends: ends},
				kernels.NewStencil([]kernels.Tap{{DX: 1, DY: -2, Weight: 2}, {DX: -1, DY: 1, Weight: -1}}, kernels.Mirror, ends),
			})
		}
		g := graphOf(t, f, primitive())
		others := []kernels.Value{kernels.Source, kernels.Source, g.Output()}
		add(t, g, primitive(), testkit.Pick(rng, others))
		for range 1 + rng.IntN(3) {
			addJoin(t, rng, g, testkit.Pick(rng, others), sample())
		}
		conformGraph(t, dev, levels(rng, f), g, testkit.Bound{})
	})
}

func TestFormulasOfOneSample(t *testing.T) {
	eachFormat(t, 132, 12, func(t *testing.T, dev kernels.Device, rng *rand.Rand, f raster.Format) {
		g := graphOf(t, f, kernels.Summary{})
		operand := func() kernels.Expr {
			return oneOf(rng, kernels.Sample(0), kernels.Number(float64(rng.IntN(99))), kernels.Channel(1, rng.IntN(kernels.Mean)))
		}
		colour := operand()
		for range rng.IntN(4) {
			colour = colour.With(testkit.Pick(rng, []kernels.Code{kernels.Plus, kernels.Minus, kernels.Min, kernels.Max, kernels.Gate, kernels.Above}), operand())
		}
		colour = colour.With(testkit.Pick(rng, []kernels.Code{kernels.Times, kernels.Over}), kernels.Number(testkit.Pick(rng, []float64{1, -1})))
		add(t, g, mapping(f, colour, f.Sample), kernels.Source, g.Output())
		conformGraph(t, dev, levels(rng, f), g, testkit.Bound{})
	})
}

func TestFormulasThatFill(t *testing.T) {
	eachFormat(t, 133, 4, func(t *testing.T, dev kernels.Device, rng *rand.Rand, f raster.Format) {
		g := graphOf(t, f)
		pixel := raster.Format{Width: 1, Height: 1, Channels: f.Channels, Sample: raster.Float32}
		given, err := g.AddImage(testkit.Draw(pixel, func(int, int, int) float64 { return float64(rng.IntN(400) - 50) }))
		testkit.OK(t, err)
		constant := func() kernels.Expr {
			return oneOf(rng, kernels.Sample(1), kernels.Sample(1), kernels.Channel(1, rng.IntN(f.Channels)), kernels.Number(7))
		}
		op := mapping(f, constant(), f.Sample)
		if op.Alpha != nil {
			op.Alpha = constant()
		}
		add(t, g, op, kernels.Source, given)
		conformGraph(t, dev, levels(rng, f), g, testkit.Bound{})
	})
}

// Small images get small tiles, so the others need one that fills a card.
func TestPrimitivesOnALargeImage(t *testing.T) {
	if testing.Short() {
		t.Skip("the definitions are slow")
	}
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		if _, resident := dev.(kernels.Allocator); !resident {
			t.Skip("the tiles of a CPU do not depend on the size")
		}
		rng := testkit.Rand(134)
		for _, f := range testkit.Formats(900, 340) {
			src, ends := testkit.Scene(rng, f), averaging(f, f.Sample)
			conform(t, dev, src, kernels.NewStencil(randomTaps(rng, false), testkit.Pick(rng, borders), ends), linearBound(src, ends, 0.5))
			conform(t, dev, levels(rng, f), kernels.Gradient{Side: 1, Middle: 2, Component: kernels.AlongX}, testkit.Bound{})
		}
	})
}
