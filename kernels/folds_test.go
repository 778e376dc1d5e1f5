package kernels_test

import (
	"math"
	"testing"

	"github.com/gpuimg/gpuimg/internal/bandmatrix"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// mapping returns the formula that applies e to the colours of an image.
func mapping(f raster.Format, e kernels.Expr, out raster.Sample) kernels.Formula {
	op := kernels.Formula{Color: e, Channels: f.Channels, Out: out}
	if f.Alpha != raster.NoAlpha {
		op.Alpha = kernels.Channel(0, f.Channels-1)
	}
	return op
}

func TestFormulasOfASampleAndScalars(t *testing.T) {
	x, least, width := kernels.Sample(0), kernels.Channel(1, kernels.Least), kernels.Channel(2, 0)
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(140)
		for _, e := range []kernels.Expr{
			x.With(kernels.Minus, least).With(kernels.Over, width).With(kernels.Times, kernels.Number(255)),
			x.With(kernels.Over, width).With(kernels.Plus, least),
			x.With(kernels.Times, kernels.Number(3)).With(kernels.Plus, width),
			x.With(kernels.Minus, kernels.Number(0)),
			width.With(kernels.Minus, x),
			least.With(kernels.Plus, width),
		} {
			for _, f := range testkit.Formats(awkwardSize(rng)) {
				g, low := graphOf(t, f), float64(rng.IntN(50))
				summary := add(t, g, kernels.Summary{}, kernels.Source)
				spread := kernels.Channel(0, kernels.Greatest).With(kernels.Minus, kernels.Channel(0, kernels.Least)).With(kernels.Max, kernels.Number(1))
				add(t, g, mapping(f, e, testkit.Pick(rng, testkit.Samples())), kernels.Source, summary,
					add(t, g, kernels.Formula{Color: spread, Channels: 1, Out: raster.Float32}, summary))
				src := testkit.Draw(f, func(_, _, _ int) float64 { return low + float64(rng.IntN(200)) })
				conformGraph(t, dev, src, g, testkit.Bound{Error: 1e-4})
			}
		}
	})
}

// The extremes lie anywhere in images of several strips, and at times at the ends of the type's range.
func TestExtremesWithoutTheMean(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(141)
		for trial := range testkit.Trials(8) {
			for _, f := range testkit.Formats(awkwardSize(rng)) {
				if trial == 0 && !testing.Short() {
					f.Width, f.Height = 777, 1500/f.PixelBytes()
				}
				white := f.Sample.White()
				src := testkit.Draw(f, func(x, y, c int) float64 {
					switch {
					case c == f.Colors():
						return white * float64(x%2)
					case f.Sample.IsFloat() && (y > f.Height/3 || x%7 == 3):
						return [...]float64{math.NaN(), math.Inf(1), -1.1e20}[x%3]
					}
					return white * (0.4 + 0.01*float64(x%9))
				})
				for _, v := range []float64{0.1 * float64(rng.IntN(2)), 1 - 0.1*float64(rng.IntN(2))} {
					src.Store([]float64{v * white}, rng.IntN(f.Width), rng.IntN(f.Height))
				}
				for _, side := range []int{kernels.Least, kernels.Greatest} {
					g := graphOf(t, f)
					add(t, g, kernels.Formula{Color: kernels.Channel(0, side), Channels: 1, Out: raster.Float32}, add(t, g, kernels.Summary{}, kernels.Source))
					conformGraph(t, dev, src, g, testkit.Bound{})
				}
			}
		}
	})
}

func TestThresholdsAtAnyLevel(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for _, sample := range testkit.Samples() {
			white := sample.White()
			src := testkit.Draw(raster.Format{Width: 256, Height: 2, Channels: 1, Sample: sample}, func(x, _, _ int) float64 { return white * float64(x) / 255 })
			for _, level := range []float64{-1e9, -0.5, 0, 0.5, white - 0.5, white, 1e9} {
				e := kernels.Sample(0).With(kernels.Above, kernels.Number(level)).With(kernels.Times, kernels.Number(300.25))
				conform(t, dev, src, mapping(src.Format, e, sample), testkit.Bound{})
			}
		}
	})
}

func TestStencilsThatKeepAlpha(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(142)
		for range testkit.Trials(4) {
			for _, f := range testkit.Formats(awkwardSize(rng)) {
				g, far := graphOf(t, f), kernels.Tap{DX: rng.Int32N(9) - 4, DY: testkit.Pick(rng, []int32{-70, -3, 1, 2}), Weight: 1}
				near := kernels.Tap{DX: rng.Int32N(4) / 3, Weight: -2}
				taps := []kernels.Tap{far, near}
				if far.DY > 0 {
					taps = []kernels.Tap{near, far}
				}
				sums := add(t, g, kernels.NewStencil(taps, testkit.Pick(rng, borders), kernels.Ends{Out: raster.Float32}), kernels.Source)
				add(t, g, mapping(f, kernels.Sample(1), raster.Float32), kernels.Source, sums)
				conformGraph(t, dev, levels(rng, f), g, testkit.Bound{})
			}
		}
	})
}

func TestSumsOfSeparableStencils(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(143)
		for range testkit.Trials(4) {
			for _, f := range testkit.Formats(awkwardSize(rng)) {
				g, border := graphOf(t, f), testkit.Pick(rng, borders)
				term := func() kernels.Value {
					y := bell(1 + rng.IntN(20))
					y[0] = -0.5
					return add(t, g, kernels.Separable{X: bell(1 + rng.IntN(20)), Y: y, Border: border, Ends: kernels.Ends{Out: raster.Float32}}, kernels.Source)
				}
				both := kernels.Sample(0).With(testkit.Pick(rng, []kernels.Code{kernels.Plus, kernels.Minus}), kernels.Sample(1))
				if sum := add(t, g, mapping(f, both, raster.Float32), term(), term()); rng.IntN(3) > 0 {
					add(t, g, mapping(f, kernels.Sample(1), raster.Float32), kernels.Source, sum)
				}
				conformGraph(t, dev, levels(rng, f), g, testkit.Bound{Error: 1e-5 * 3 * 255})
			}
		}
	})
}

func TestNaNStaysInTheWindowsOfASumOfStencils(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		f := raster.Format{Width: 40, Height: 30, Channels: 1, Sample: raster.Float32}
		src := levels(testkit.Rand(145), f)
		src.Store([]float64{math.NaN()}, 20, 15)
		for _, reaches := range [][4]int{{5, 1, 1, 5}, {1, 5, 5, 1}, {2, 2, 5, 5}, {3, 1, 3, 4}, {1, 3, 4, 3}} {
			g := graphOf(t, f)
			term := func(x, y int) kernels.Value {
				return add(t, g, kernels.Separable{X: bell(x), Y: bell(y), Ends: kernels.Ends{Out: raster.Float32}}, kernels.Source)
			}
			add(t, g, mapping(f, kernels.Sample(0).With(kernels.Minus, kernels.Sample(1)), f.Sample), term(reaches[0], reaches[1]), term(reaches[2], reaches[3]))
			conformGraph(t, dev, src, g, testkit.Bound{Error: 1e-5 * 2 * 255})
		}
	})
}

func TestOneColourEverywhere(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(144)
		for trial := range testkit.Trials(8) {
			for _, f := range testkit.Formats(awkwardSize(rng)) {
				g, colour := graphOf(t, f), raster.Format{Width: 1, Height: 1, Channels: f.Channels, Sample: raster.Float32}
				given, err := g.AddImage(testkit.Draw(colour, func(_, _, c int) float64 { return float64(77 + c*(trial%2)) }))
				testkit.OK(t, err)
				add(t, g, kernels.Formula{Color: kernels.Sample(1), Channels: f.Channels, Out: f.Sample}, kernels.Source, given)
				conformGraph(t, dev, levels(rng, f), g, testkit.Bound{})
			}
		}
	})
}

func TestCentredMagnitudes(t *testing.T) {
	centring := func(n int) *kernels.BandMatrix {
		return bandmatrix.Selection(n, n, func(i int) int { return (i + (n+1)/2) % n })
	}
	magnitude := kernels.Channel(0, 0).With(kernels.Hypot, kernels.Channel(0, 1)).With(kernels.Times, kernels.Number(1/math.Sqrt2))
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(145)
		for _, size := range [][2]int{{1, 1}, {1, 6}, {2, 1}, {3, 2}, {70, 9}, {45, 70}} {
			f := raster.Format{Width: size[0], Height: size[1], Channels: 1, Sample: testkit.Pick(rng, testkit.Samples())}
			g := graphOf(t, f)
			terms := add(t, g, kernels.Fourier{Columns: true}, add(t, g, kernels.Formula{Color: kernels.Channel(0, 0), Channels: 2, Out: raster.Float32}, kernels.Source))
			shown := add(t, g, kernels.Formula{Color: magnitude, Channels: 1, Out: raster.Float32}, terms)
			add(t, g, kernels.Banded{X: centring(f.Width), Y: centring(f.Height), Ends: kernels.Ends{Out: raster.Float32}}, shown)
			conformGraph(t, dev, levels(rng, f), g, testkit.Bound{Error: 1e-6 * 255 * float64(f.Pixels())})
		}
	})
}
