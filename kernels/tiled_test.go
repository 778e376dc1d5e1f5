package kernels_test

import (
	"image"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

func tiled(dev kernels.Device, in raster.Format, taps []kernels.Tap, border kernels.Border, ends kernels.Ends) kernels.Tiled {
	return kernels.Tiled{Stencil: kernels.NewStencil(taps, border, ends), Rows: dev.TileRows(kernels.Bounds(taps).Size(), in)}
}

// scatteredTaps returns a few positive taps that fill a box of that size, so that
// the tiles are large and the slow definition is quick.
func scatteredTaps(rng *rand.Rand, size image.Point) []kernels.Tap {
	box := image.Rectangle{Max: size}.Sub(size.Div(2))
	chosen := map[image.Point]bool{box.Min: true, box.Max.Sub(image.Pt(1, 1)): true}
	for range 5 {
		chosen[box.Min.Add(image.Pt(rng.IntN(size.X), rng.IntN(size.Y)))] = true
	}
	rows := map[int]bool{}
	for p := range chosen {
		rows[p.Y] = true
	}
	taps, _ := tapsIn(box, func(dx, dy int) float64 {
		if rows[dy] && chosen[image.Pt(dx, dy)] {
			return 1 / float64(len(chosen))
		}
		return 0
	})
	return taps
}

func TestTiled(t *testing.T) {
	conformRandomStencils(t, 91, 6, func(dev kernels.Device, f raster.Format, s kernels.Stencil) kernels.Op {
		return tiled(dev, f, s.Taps, s.Border, s.Ends)
	})
}

func TestTiledWithLargeKernels(t *testing.T) {
	sizes := []image.Point{{31, 31}, {63, 63}, {64, 65}, {127, 127}, {255, 255}, {1, 300}, {511, 9}, {511, 511}, {4097, 2}, {3, 4097}, {1100, 1030}}
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(92)
		for _, size := range sizes[:max(testkit.Trials(len(sizes)), 5)] {
			gray := raster.Format{Width: 700 + rng.IntN(500), Height: 600 + rng.IntN(500), Channels: 1, Sample: raster.Float32}
			for _, f := range []raster.Format{gray, testkit.Pick(rng, testkit.Formats(awkwardSize(rng)))} {
				src, ends := testkit.Scene(rng, f), averaging(f, f.Sample)
				conform(t, dev, src, tiled(dev, f, scatteredTaps(rng, size), testkit.Pick(rng, borders), ends), linearBound(src, ends, 0.5))
			}
		}
	})
}

func TestTiledKeepsMissingValuesUnderItsTaps(t *testing.T) {
	missing := []float64{math.NaN(), math.Inf(1), math.Inf(-1), -3e38, -1e20}
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(93)
		for trial := range testkit.Trials(40) {
			src, taps := spoiled(rng), randomTaps(rng, trial%2 == 0)
			if trial%5 == 1 {
				taps = scatteredTaps(rng, image.Pt(60+rng.IntN(200), 60+rng.IntN(200)))
			}
			// Only positive taps get no-data values, whose products then cannot cancel.
			for range rng.IntN(4) {
				v, x, y := testkit.Pick(rng, missing[:3+2*(trial%2)]), rng.IntN(src.RowSamples()), rng.IntN(src.Height)
				for i := range testkit.Pick(rng, []int{1, 900}) {
					src.Store([]float64{v}, min(x+i%60, src.RowSamples()-1), min(y+i/60, src.Height-1))
				}
			}
			op := tiled(dev, src.Format, taps, testkit.Pick(rng, borders), kernels.Ends{Out: raster.Float32})
			conform(t, dev, src, op, testkit.Bound{Error: 5e-6, Share: 1e-4})
		}
	})
}

func TestTiledKeepsAMissingPixelLocalUnderAlpha(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(94)
		for _, at := range []image.Point{{0, 0}, {3, 0}, {121, 33}, {123, 40}} {
			src := testkit.Draw(raster.Format{Width: 70, Height: 60, Channels: 4, Sample: raster.Float32, Alpha: raster.Straight}, func(int, int, int) float64 { return 0.5 + rng.Float64()/2 })
			src.Store([]float64{math.NaN()}, at.X, at.Y)
			ends := averaging(src.Format, raster.Float32)
			conform(t, dev, src, tiled(dev, src.Format, scatteredTaps(rng, image.Pt(9, 9)), kernels.Reflect, ends), testkit.Bound{Error: 2e-5})
		}
	})
}

func TestTiledDoesNotOverflowOrUnderflow(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng, ends := testkit.Rand(95), kernels.Ends{Out: raster.Float32}
		for _, c := range []struct{ level, gain float64 }{{9e19, 1e12}, {1e-25, 1e-3}, {1, 1e-30}} {
			src := testkit.Draw(raster.Format{Width: 300, Height: 200, Channels: 1, Sample: raster.Float32}, func(int, int, int) float64 { return c.level * rng.Float64() })
			taps := scatteredTaps(rng, image.Pt(101, 101))
			for i := range taps {
				taps[i].Weight *= float32(c.gain)
			}
			conform(t, dev, src, tiled(dev, src.Format, taps, kernels.Mirror, ends), linearBound(src, ends, c.gain/2))
		}
	})
}

func TestTiledKeepsOneColourUnderAnyAlpha(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(96)
		for range testkit.Trials(12) {
			f := raster.Format{Channels: 2 + 2*rng.IntN(2), Sample: testkit.Pick(rng, testkit.Samples()[:2]), Alpha: raster.Straight}
			f.Width, f.Height = awkwardSize(rng)
			taps := scatteredTaps(rng, image.Pt(1+rng.IntN(150), 1+rng.IntN(150)))
			checkOneColour(t, dev, rng, f, tiled(dev, f, taps, testkit.Pick(rng, borders[:4]), averaging(f, f.Sample)))
		}
	})
}

func TestTiledNodesShareTaps(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng, ends := testkit.Rand(97), kernels.Ends{Out: raster.Float32}
		src, taps := testkit.Scene(rng, raster.Format{Width: 333, Height: 401, Channels: 3, Sample: raster.Uint8}), scatteredTaps(rng, image.Pt(41, 37))
		g := graphOf(t, src.Format)
		for i, border := range borders[:4] {
			op := tiled(dev, g.Format(g.Output()), taps, border, ends)
			// Another device may have chosen the rows.
			op.Rows = [...]int{op.Rows, op.Rows, 13, 5000}[i]
			add(t, g, op, g.Output())
		}
		conformGraph(t, dev, src, g, linearBound(src, ends, 2))
	})
}
