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

// randomRadius returns one that the slow definition can afford on that format.
func randomRadius(rng *rand.Rand, f raster.Format) int {
	radii := []int{0, 1, 2, 3, 7, 8, 20, 21, 41, 50, 63, 64, 65, 127, 128, 129, 300, 1100, kernels.MaxRadius}
	if max(f.Width, f.Height) > 300 {
		radii = radii[:len(radii)-2]
	}
	return testkit.Pick(rng, radii)
}

func TestWindow(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(81)
		for trial := range testkit.Trials(12) {
			for _, f := range testkit.Formats(1, 1) {
				f.Width, f.Height = awkwardSize(rng)
				op := kernels.Window{RadiusX: randomRadius(rng, f), Border: testkit.Pick(rng, borders), Ends: averaging(f, f.Sample)}
				if op.RadiusY = op.RadiusX; rng.IntN(3) == 0 {
					op.RadiusY, op.Out = randomRadius(rng, f), testkit.Pick(rng, testkit.Samples())
				}
				if trial == 0 && f.Sample != raster.Uint16 && f.Alpha != raster.Premultiplied {
					f.Width, f.Height, op.RadiusX, op.RadiusY = 1500/f.Channels, 400, 50, 50
				}
				src := testkit.Scene(rng, f)
				conform(t, dev, src, op, smoothingBound(src, op.Ends))
			}
		}
	})
}

func TestWindowForgetsWhatHasLeftIt(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(82)
		for range testkit.Trials(60) {
			f := raster.Format{Width: 200 + rng.IntN(99), Height: 150 + rng.IntN(99), Channels: 1 + rng.IntN(4), Sample: raster.Float32}
			src := testkit.Scene(rng, f)
			src.Store([]float64{testkit.Pick(rng, []float64{math.NaN(), math.Inf(-1), 1e20, -3e38})}, rng.IntN(f.RowSamples()), rng.IntN(f.Height))
			op := kernels.Window{RadiusX: rng.IntN(90), RadiusY: rng.IntN(70), Border: testkit.Pick(rng, borders), Ends: kernels.Ends{Out: raster.Float32}}
			got, want := slow.Float64(run(t, dev, src, op)), slow.Apply(op, src)
			for i, v := range slow.Values(want) {
				// Inside a no-data value's windows, any result as far from the data will do.
				if math.Abs(v) > 1e9 && !(math.Abs(slow.Values(got)[i]) < 1e9) {
					slow.Values(got)[i] = v
				}
			}
			if err := testkit.Near(got, want, testkit.Bound{Error: 1e-5}); err != nil {
				t.Fatalf("%v on %v: %v", op, f, err)
			}
		}
	})
}

func TestWindowKeepsOneColourUnderAnyAlpha(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(83)
		for range testkit.Trials(40) {
			f := raster.Format{Width: 290, Height: 170, Channels: 2 + 2*rng.IntN(2), Sample: testkit.Pick(rng, testkit.Samples()[:2]), Alpha: raster.Straight}
			op := kernels.Window{RadiusX: randomRadius(rng, f), RadiusY: randomRadius(rng, f), Border: testkit.Pick(rng, borders), Ends: averaging(f, f.Sample)}
			checkOneColour(t, dev, rng, f, op)
		}
	})
}

func TestMoments(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(84)
		for trial := range testkit.Trials(120) {
			f := raster.Format{Channels: 1, Sample: testkit.Samples()[trial%2]}
			f.Width, f.Height = awkwardSize(rng)
			src, white := testkit.Scene(rng, f), f.Sample.White()
			if trial%3 == 0 {
				// Nearly flat and bright, where the two sums all but cancel.
				src = testkit.Draw(f, func(int, int, int) float64 { return white - float64(rng.IntN(200)/199) })
			}
			op := kernels.Moments{Radius: randomRadius(rng, f), Border: testkit.Pick(rng, borders)}
			conform(t, dev, src, op, testkit.Bound{Error: 6e-8 * white, Share: 1e-6})
		}
	})
}
