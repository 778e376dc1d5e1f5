package kernels_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// randomExpr returns an expression that needs a stack of up to depth, and whose
// values on small whole numbers are exact.
func randomExpr(rng *rand.Rand, depth, channels int, inputs []raster.Format) kernels.Expr {
	if depth > 1 {
		code := testkit.Pick(rng, []kernels.Code{kernels.Plus, kernels.Plus, kernels.Minus, kernels.Min, kernels.Max, kernels.Gate, kernels.Above})
		return randomExpr(rng, 1+rng.IntN(depth-1), channels, inputs).With(code, randomExpr(rng, depth-1, channels, inputs))
	}
	switch input := rng.IntN(len(inputs)); {
	case rng.IntN(5) == 0:
		return kernels.Number(float64(rng.IntN(99)))
	case inputs[input].Channels == channels && rng.IntN(3) > 0:
		return kernels.Sample(input)
	default:
		return kernels.Channel(input, rng.IntN(inputs[input].Channels))
	}
}

// addFormula adds a random formula of the given values.
func addFormula(t *testing.T, rng *rand.Rand, g *kernels.Graph, values ...kernels.Value) kernels.Value {
	var inputs []raster.Format
	for _, v := range values {
		inputs = append(inputs, g.Format(v))
	}
	op := kernels.Formula{Channels: testkit.Pick(rng, []int{inputs[0].Channels, 1 + rng.IntN(4)}), Out: testkit.Pick(rng, testkit.Samples())}
	op.Color = randomExpr(rng, 1+rng.IntN(kernels.MaxStack), op.Channels, inputs)
	if inputs[0].Alpha != raster.NoAlpha && op.Channels%2 == 0 && rng.IntN(4) > 0 {
		op.Alpha = randomExpr(rng, 1+rng.IntN(2), op.Channels, inputs)
	}
	return add(t, g, op, values[0], values[1:]...)
}

// Values here branch, join and are shared, with and without halos and summaries between.
func TestFormulasInRandomGraphs(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(61)
		for range testkit.Trials(200) {
			f := testkit.Pick(rng, testkit.Formats(awkwardSize(rng)))
			g, images := graphOf(t, f), []kernels.Value{kernels.Source}
			if rng.IntN(4) == 0 {
				guide := levels(rng, testkit.Pick(rng, testkit.Formats(f.Width, f.Height)))
				padded := guarded(t, rng, guide.Format)
				padded.CopyFrom(guide)
				given, err := g.AddImage(padded)
				testkit.OK(t, err)
				images = append(images, given, addFormula(t, rng, g, kernels.Source, given))
			}
			pick := func() kernels.Value { return images[max(len(images)-1-rng.IntN(3), 0)] }
			for range rng.IntN(5) {
				if rng.IntN(2) == 0 {
					images = append(images, addFormula(t, rng, g, pick(), pick()))
					continue
				}
				shift := []kernels.Tap{{DX: rng.Int32N(9) - 4, DY: testkit.Pick(rng, []int32{-1, 0, 2, 70}), Weight: 1}}
				ends := kernels.Ends{Out: testkit.Pick(rng, testkit.Samples())}
				images = append(images, add(t, g, kernels.NewStencil(shift, testkit.Pick(rng, borders), ends), pick()))
			}
			inputs := []kernels.Value{images[len(images)-1], pick(), pick()}
			if rng.IntN(3) == 0 {
				extent := kernels.Formula{Color: kernels.Channel(0, kernels.Greatest).With(kernels.Minus, kernels.Channel(0, kernels.Least)), Channels: 1 + rng.IntN(4), Out: raster.Float32}
				inputs[1] = add(t, g, extent, add(t, g, kernels.Summary{}, pick()))
			}
			addFormula(t, rng, g, inputs[:1+rng.IntN(3)]...)
			if g.Needs(kernels.Source, kernels.Span{Hi: 1}).Len() == 0 {
				addFormula(t, rng, g, g.Output(), kernels.Source)
			}
			conformGraph(t, dev, levels(rng, f), g, testkit.Bound{})
		}
	})
}

func TestEveryCodeOnAwkwardValues(t *testing.T) {
	values := []float64{0, math.Copysign(0, -1), 1, -1, 0.3, -7.7, 3, 100, -1e-3, 1e-9, math.NaN()}
	n := len(values)
	src := testkit.Draw(raster.Format{Width: n * n, Height: 2, Channels: 2, Sample: raster.Float32}, func(x, _, c int) float64 {
		return values[[...]int{x / n, x % n}[c]]
	})
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for code := kernels.Plus; code <= kernels.Atan2; code++ {
			e, bound := kernels.Channel(0, 0).With(code, kernels.Channel(0, 1)), testkit.Bound{Error: 1e-5}
			switch code {
			case kernels.Over:
				e = e.With(kernels.Min, kernels.Number(20)).With(kernels.Max, kernels.Number(-20))
			case kernels.Log:
				e = e.With(kernels.Max, kernels.Number(-50))
			case kernels.Times, kernels.Weight, kernels.Hypot:
				bound.Error = 1.5e-4
			}
			conform(t, dev, src, kernels.Formula{Color: e, Channels: 1, Out: raster.Float32}, bound)
		}
	})
}

func TestMalformedFormulasAreRefused(t *testing.T) {
	one := kernels.Number(1)
	deep := one.With(kernels.Plus, one.With(kernels.Plus, one.With(kernels.Plus, one.With(kernels.Plus, one))))
	for name, op := range map[string]kernels.Formula{
		"empty":          {Channels: 1},
		"no operands":    {Color: kernels.Expr{{Code: kernels.Plus}}, Channels: 1},
		"two results":    {Color: append(one, one...), Channels: 1},
		"too deep":       {Color: deep, Channels: 1},
		"no such input":  {Color: kernels.Sample(1), Channels: 2},
		"no such colour": {Color: kernels.Channel(0, 2), Channels: 1},
		"other channels": {Color: kernels.Sample(0), Channels: 3},
		"no alpha":       {Color: one, Alpha: one, Channels: 2},
	} {
		op.Out = raster.Uint8
		g := graphOf(t, raster.Format{Width: 2, Height: 2, Channels: 2, Sample: raster.Uint8})
		if _, err := g.Add(op, kernels.Source); !errors.Is(err, fault.ErrParameter) {
			t.Errorf("%s: got %v, want a bad parameter", name, err)
		}
	}
}

func TestSummary(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(62)
		for trial := range testkit.Trials(8) {
			for _, f := range testkit.Formats(1, 1) {
				if f.Width, f.Height = awkwardSize(rng); trial == 0 {
					f.Width, f.Height = 700+rng.IntN(99), 400
				}
				low := rng.Float64()*1.2 - 0.7
				src := testkit.Draw(f, func(_, _, c int) float64 {
					if f.Sample.IsFloat() && rng.IntN(20) == 0 {
						return testkit.Pick(rng, []float64{math.NaN(), math.Inf(1), -3e38, 1.1e20})
					}
					return (low + 0.4*rng.Float64() + 0.05*float64(c)) * f.Sample.White()
				})
				conform(t, dev, src, kernels.Summary{}, testkit.Bound{Error: 1e-5 * f.Sample.White()})
			}
		}
		nothing := testkit.Draw(raster.Format{Width: 9, Height: 9, Channels: 1, Sample: raster.Float32}, func(int, int, int) float64 { return math.NaN() })
		conform(t, dev, nothing, kernels.Summary{}, testkit.Bound{})
	})
}
