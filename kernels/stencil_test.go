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

// tapsIn returns a tap at each offset in r to which weight gives something other than zero.
func tapsIn(r image.Rectangle, weight func(dx, dy int) float64) (taps []kernels.Tap, gain float64) {
	for dy := r.Min.Y; dy < r.Max.Y; dy++ {
		for dx := r.Min.X; dx < r.Max.X; dx++ {
			if w := weight(dx, dy); w != 0 {
				taps, gain = append(taps, kernels.Tap{DX: int32(dx), DY: int32(dy), Weight: float32(w)}), gain+math.Abs(w)
			}
		}
	}
	return taps, gain
}

// randomTaps returns a full square, a rectangle off centre, a disk, a line or a
// few taps far apart. Their magnitudes sum to one, and unless signed they are positive.
func randomTaps(rng *rand.Rand, signed bool) []kernels.Tap {
	r := testkit.Pick(rng, []int{0, 1, 1, 2, 2, 3, 4, 7, 9})
	box, keep := image.Rect(-r, -r, r+1, r+1), func(int, int) bool { return true }
	switch rng.IntN(7) {
	case 0, 1:
		box = image.Rect(0, 0, 1+rng.IntN(18), 1+rng.IntN(9)).Sub(image.Pt(rng.IntN(12), rng.IntN(8)))
	case 2:
		keep = func(dx, dy int) bool { return dx*dx+dy*dy <= r*r }
	case 3:
		slope := 4*rng.Float64() - 2
		box, keep = box.Inset(-4*r), func(dx, dy int) bool { return math.Abs(float64(dy)-slope*float64(dx)) < 1 }
	case 4:
		box, keep = box.Inset(-15*r), func(dx, dy int) bool { return dx == r && dy == -r || rng.IntN(40*r*r+1) == 0 }
	}
	taps, gain := tapsIn(box, func(dx, dy int) float64 {
		switch {
		case !keep(dx, dy):
			return 0
		case signed && rng.IntN(4) == 0:
			return -0.01 - rng.Float64()
		}
		return 0.01 + rng.Float64()
	})
	for i := range taps {
		taps[i].Weight /= float32(gain)
	}
	return taps
}

// conformRandomStencils checks what run makes of random stencils, in every format, so many times over.
func conformRandomStencils(t *testing.T, seed uint64, rounds int, run func(kernels.Device, raster.Format, kernels.Stencil) kernels.Op) {
	eachFormat(t, seed, rounds, func(t *testing.T, dev kernels.Device, rng *rand.Rand, f raster.Format) {
		signed, ends := rng.IntN(2) == 0, averaging(f, testkit.Pick(rng, []raster.Sample{f.Sample, testkit.Pick(rng, testkit.Samples())}))
		if signed {
			ends.Weigh, ends.Unweigh = false, false
		}
		src := testkit.Scene(rng, f)
		conform(t, dev, src, run(dev, f, kernels.NewStencil(randomTaps(rng, signed), testkit.Pick(rng, borders), ends)), linearBound(src, ends, 0.5))
	})
}

func TestStencil(t *testing.T) {
	conformRandomStencils(t, 41, 12, func(_ kernels.Device, _ raster.Format, s kernels.Stencil) kernels.Op { return s })
}

func TestStencilKeepsNonFiniteValuesUnderItsTaps(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(42)
		for range testkit.Trials(40) {
			src, op := spoiled(rng), kernels.NewStencil(randomTaps(rng, false), testkit.Pick(rng, borders), kernels.Ends{Out: raster.Float32})
			conform(t, dev, src, op, linearBound(src, op.Ends, 0.5))
		}
	})
}

// Equal terms round the same way each time, so one float32 running sum would drift.
func TestLongSumsDoNotDrift(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		ends := kernels.Ends{Out: raster.Float32}
		flat := func(width, height int) *raster.Image {
			return testkit.Draw(raster.Format{Width: width, Height: height, Channels: 2, Sample: raster.Uint16}, func(_, _, c int) float64 { return 65535 - 12345*float64(c) })
		}
		for _, box := range []image.Rectangle{
			image.Rect(-20, -20, 21, 21), image.Rect(-150, -127, 149, 128), image.Rect(-kernels.MaxOffset, 0, 9, 1), image.Rect(0, -7, 1, kernels.MaxOffset+1),
		} {
			taps, _ := tapsIn(box, func(int, int) float64 { return 1 / float64(box.Dx()*box.Dy()) })
			src := flat(11, 6)
			conform(t, dev, src, kernels.NewStencil(taps, kernels.Reflect, ends), linearBound(src, ends, 0.5))
		}
		mean := func(n int) *kernels.BandMatrix {
			m := &kernels.BandMatrix{Cols: n, Rows: []kernels.BandRow{{Count: int32(n)}, {Count: int32(n)}}, Weights: make([]float32, n)}
			for k := range m.Weights {
				m.Weights[k] = 1 / float32(n)
			}
			return m
		}
		for _, n := range []int{1001, 2047, 4097} {
			for _, src := range []*raster.Image{flat(n, 9), flat(9, n)} {
				conform(t, dev, src, kernels.Banded{X: mean(src.Width), Y: mean(src.Height), Ends: ends}, linearBound(src, ends, 1))
			}
		}
	})
}
