package kernels_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// levels returns a scene of whole numbers up to 255, whose gradients are exact in any sample type.
func levels(rng *rand.Rand, f raster.Format) *raster.Image {
	bytes := slow.Float64(testkit.Scene(rng, f.WithSample(raster.Uint8)))
	return testkit.Draw(f, func(x, y, c int) float64 { return slow.Pixel(bytes, x, y)[c] })
}

func TestGradient(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(51)
		for range testkit.Trials(10) {
			for _, f := range testkit.Formats(1, 1) {
				f.Width, f.Height = awkwardSize(rng)
				weights := testkit.Pick(rng, [][2]int{{1, 2}, {1, 1}, {3, 10}, {10, 10}})
				op := kernels.Gradient{Side: weights[0], Middle: weights[1], Component: kernels.Component(rng.IntN(4)), Border: testkit.Pick(rng, borders)}
				src, bound := testkit.Scene(rng, f), testkit.Bound{}
				switch {
				case op.Component == kernels.Angle && f.Sample.IsFloat():
					src, bound.Error = levels(rng, f), 1e-5
				case op.Component == kernels.Angle:
					bound.Error = 1e-5
				case op.Component == kernels.Magnitude || f.Sample.IsFloat():
					bound.Error = 5e-6 * float64(2*op.Side+op.Middle) * f.Sample.White()
				}
				conform(t, dev, src, op, bound)
			}
		}
	})
}

func TestGradientKeepsNaNInItsWindow(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(52)
		for component := range kernels.Angle + 1 {
			src := levels(rng, raster.Format{Width: 70, Height: 9, Channels: 1 + rng.IntN(4), Sample: raster.Float32})
			src.Store([]float64{math.NaN()}, 33*src.Channels, 4)
			conform(t, dev, src, kernels.Gradient{Side: 1, Middle: 2, Component: component}, testkit.Bound{Error: 2e-3})
		}
	})
}

func TestRidges(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(53)
		for range testkit.Trials(6) {
			for _, f := range testkit.Formats(1, 1) {
				f.Width, f.Height = awkwardSize(rng)
				src, low := levels(rng, f), float32(rng.IntN(400))
				if f.Sample.IsFloat() {
					src.Store([]float64{math.NaN()}, rng.IntN(f.RowSamples()), rng.IntN(f.Height))
				}
				g, op := graphOf(t, f), kernels.Ridges{Low: low, High: low + float32(rng.IntN(400)), Border: testkit.Pick(rng, borders)}
				var scale []kernels.Value
				if rng.IntN(3) == 0 {
					half := kernels.Formula{Color: kernels.Number(0.5), Channels: 1, Out: raster.Float32}
					scale = append(scale, add(t, g, half, add(t, g, kernels.Summary{}, kernels.Source)))
				}
				add(t, g, op, kernels.Source, scale...)
				conformGraph(t, dev, src, g, testkit.Bound{})
			}
		}
	})
}

func TestRidgesOfLargeValues(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(54)
		for _, sample := range testkit.Samples()[1:] {
			small := slow.Float64(levels(rng, raster.Format{Width: 131, Height: 70, Channels: 3, Sample: raster.Uint8}))
			src := testkit.Draw(small.WithSample(sample), func(x, y, c int) float64 { return 256 * slow.Pixel(small, x, y)[c] })
			conform(t, dev, src, kernels.Ridges{Low: 256 * 100, High: 256 * 500}, testkit.Bound{})
		}
	})
}

func marks(width, height int, at func(x, y int) float64) *raster.Image {
	return testkit.Draw(raster.Format{Width: width, Height: height, Channels: 1, Sample: raster.Uint8}, func(x, y, _ int) float64 { return at(x, y) })
}

func TestFlood(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(55)
		for trial := range testkit.Trials(80) {
			width, height := awkwardSize(rng)
			if trial%10 == 0 {
				width, height = 600+rng.IntN(600), 500+rng.IntN(200)
			}
			// Near 0.41, clusters come in every size.
			density, seeds := testkit.Pick(rng, []float64{0.05, 0.3, 0.39, 0.41, 0.43, 0.6, 1}), testkit.Pick(rng, []float64{0, 1e-4, 3e-3, 0.3})
			conform(t, dev, marks(width, height, func(int, int) float64 {
				switch {
				case rng.Float64() >= density:
					return 0
				case rng.Float64() < seeds:
					return kernels.Strong
				}
				return kernels.Weak
			}), kernels.Flood{}, testkit.Bound{})
		}
	})
}

func TestFloodFollowsLongPaths(t *testing.T) {
	const n = 701
	serpent := func(x, y int) bool { return x%2 == 0 || x%4 == 1 && y == 0 || x%4 == 3 && y == n-1 }
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for _, on := range []func(x, y int) bool{
			serpent,
			func(x, y int) bool { return serpent(y, x) },
			func(x, y int) bool { return (x+y)%2 == 0 },
			func(x, y int) bool { return x+y == n-1 || x == y },
		} {
			src := marks(n, n, func(x, y int) float64 {
				if on(x, y) {
					return kernels.Weak
				}
				return 0
			})
			src.Pix[n*n-1] = kernels.Strong
			conform(t, dev, src, kernels.Flood{}, testkit.Bound{})
		}
	})
}
