package kernels_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

var borders = []kernels.Border{kernels.Reflect, kernels.Mirror, kernels.Nearest, kernels.Wrap, kernels.Constant}

var smoothingBorders = append(slices.Clone(borders), kernels.Renormalize, kernels.Renormalize)

func randomReach(rng *rand.Rand) int {
	return testkit.Pick(rng, []int{0, 1, 2, 3, 3, 4, 5, 7, 8, 9, 11, 12, 16, 17, 24, 25, 35, 41, kernels.MaxReach})
}

// bell returns smoothing taps that fall to about 0.002 of their peak.
func bell(reach int) kernels.Taps {
	taps := make(kernels.Taps, 2*reach+1)
	for k := range taps {
		taps[k] = math.Exp(-0.5 * math.Pow(3.55*float64(k-reach)/(float64(reach)+0.5), 2))
	}
	sum := norm(taps)
	for k := range taps {
		taps[k] /= sum
	}
	return taps
}

// signedTaps returns asymmetric taps of both signs.
func signedTaps(rng *rand.Rand, reach int) kernels.Taps {
	taps := make(kernels.Taps, 2*reach+1)
	for k := range taps {
		taps[k] = (3*rng.Float64() - 0.7) / float64(len(taps))
	}
	return taps
}

func norm[T float32 | float64](weights []T) float64 {
	sum := 0.0
	for _, w := range weights {
		sum += math.Abs(float64(w))
	}
	return sum
}

func averaging(f raster.Format, out raster.Sample) kernels.Ends {
	return kernels.Ends{Weigh: f.Alpha == raster.Straight, Unweigh: f.Alpha == raster.Straight, Out: out}
}

// linearBound is the contract of a linear primitive whose weights' magnitudes sum to gain.
func linearBound(src *raster.Image, ends kernels.Ends, gain float64) testkit.Bound {
	b := testkit.Bound{Error: 1e-5 * gain * testkit.Largest(src)}
	switch {
	case ends.Unweigh:
		b.Opaque = src.Sample.White()
	case ends.Weigh:
		b.Error *= max(testkit.Largest(src), 1)
	}
	return b
}

func smoothingBound(src *raster.Image, ends kernels.Ends) testkit.Bound {
	b := linearBound(src, ends, 1)
	if src.Sample == raster.Uint8 && ends.Out == raster.Uint8 {
		b.Error = 0.3
	}
	return b
}

func TestSeparableSmoothing(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(1)
		for range testkit.Trials(12) {
			for _, f := range testkit.Formats(1, 1) {
				f.Width, f.Height = awkwardSize(rng)
				op := kernels.Separable{X: bell(randomReach(rng)), Border: testkit.Pick(rng, smoothingBorders), Ends: averaging(f, f.Sample)}
				if op.Y = op.X; rng.IntN(3) == 0 {
					op.Y = bell(randomReach(rng))
				}
				if rng.IntN(5) == 0 {
					op.Out = testkit.Pick(rng, testkit.Samples())
				}
				src := testkit.Scene(rng, f)
				conform(t, dev, src, op, smoothingBound(src, op.Ends))
			}
		}
	})
}

// Devices keep their most intricate code for 8-bit smoothing, so it gets every
// reach, and images large enough to have tiles that meet no border.
func TestSeparableBytes(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng, formats := testkit.Rand(2), testkit.Formats(1, 1)[:8]
		try := func(f raster.Format, width, height, reach int) {
			f.Width, f.Height = width, height
			op := kernels.Separable{X: bell(reach), Y: bell(reach), Border: testkit.Pick(rng, smoothingBorders), Ends: averaging(f, f.Sample)}
			src := testkit.Scene(rng, f)
			conform(t, dev, src, op, smoothingBound(src, op.Ends))
		}
		for reach := range kernels.MaxReach + 1 {
			try(testkit.Pick(rng, formats), 70+rng.IntN(130), 40+rng.IntN(50), reach)
		}
		for _, f := range formats {
			try(f, 1200/f.Channels+rng.IntN(99), 300+rng.IntN(99), 1+rng.IntN(12))
		}
	})
}

func TestSeparableSigned(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(3)
		for range testkit.Trials(120) {
			src := testkit.Scene(rng, testkit.Pick(rng, testkit.Formats(awkwardSize(rng))))
			op := kernels.Separable{X: signedTaps(rng, randomReach(rng)), Y: signedTaps(rng, randomReach(rng)), Border: testkit.Pick(rng, borders)}
			op.Out = testkit.Pick(rng, testkit.Samples())
			conform(t, dev, src, op, linearBound(src, op.Ends, norm(op.X)*norm(op.Y)))
		}
	})
}

func TestSeparableWeighsAndUnweighsApart(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(4)
		for _, f := range testkit.Formats(83, 70) {
			if f.Alpha != raster.Straight {
				continue
			}
			src := testkit.Scene(rng, f)
			first := kernels.Separable{X: bell(5), Y: bell(0), Ends: kernels.Ends{Weigh: true, Out: raster.Float32}}
			second := kernels.Separable{X: bell(0), Y: bell(4), Ends: kernels.Ends{Unweigh: true, Out: f.Sample}}
			conform(t, dev, src, first, linearBound(src, first.Ends, 1))
			testkit.OK(t, testkit.Near(run(t, dev, src, first, second), slow.Apply(second, slow.Apply(first, src)), linearBound(src, second.Ends, 2)))
		}
	})
}

func TestSeparableKeepsNonFiniteValuesInTheirWindow(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(5)
		for range testkit.Trials(40) {
			src := spoiled(rng)
			op := kernels.Separable{X: bell(randomReach(rng)), Y: bell(randomReach(rng)), Border: testkit.Pick(rng, smoothingBorders)}
			op.Out = raster.Float32
			conform(t, dev, src, op, linearBound(src, op.Ends, 1))
		}
	})
}

// spoiled returns a float image that holds one NaN or infinity.
func spoiled(rng *rand.Rand) *raster.Image {
	f := raster.Format{Width: 40 + rng.IntN(150), Height: 40 + rng.IntN(90), Channels: 1 + rng.IntN(4), Sample: raster.Float32}
	m := testkit.Scene(rng, f)
	m.Store([]float64{testkit.Pick(rng, []float64{math.NaN(), math.Inf(1), math.Inf(-1)})}, rng.IntN(f.RowSamples()), rng.IntN(f.Height))
	return m
}

func TestSeparableDoesNotOverflow(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		src := testkit.Draw(raster.Format{Width: 70, Height: 20, Channels: 1, Sample: raster.Float32}, func(int, int, int) float64 { return -3e38 })
		op := kernels.Separable{X: bell(4), Y: bell(4), Ends: kernels.Ends{Out: raster.Float32}}
		conform(t, dev, src, op, linearBound(src, op.Ends, 1))
	})
}

// checkOneColour checks that op keeps a single colour under the alpha of a scene.
func checkOneColour(t *testing.T, dev kernels.Device, rng *rand.Rand, f raster.Format, op kernels.Op) {
	white, last := f.Sample.White(), f.Channels-1
	colour := []float64{white - float64(rng.IntN(3)), float64(rng.IntN(3)), math.Floor(rng.Float64() * white)}[:last:last]
	alpha := slow.Float64(testkit.Scene(rng, f))
	src := testkit.Draw(f, func(x, y, c int) float64 { return append(colour, slow.Pixel(alpha, x, y)[last])[c] })
	for p := range slices.Chunk(slow.Values(slow.Float64(run(t, dev, src, op))), f.Channels) {
		if !slices.Equal(p[:last], colour) {
			t.Fatalf("%v on %v: colour %v became %v", op, f, colour, p)
		}
	}
}

func TestSeparableKeepsOneColourUnderAnyAlpha(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(6)
		for range testkit.Trials(60) {
			f := raster.Format{Width: 150, Height: 70, Channels: 2 + 2*rng.IntN(2), Sample: testkit.Pick(rng, testkit.Samples()[:2]), Alpha: raster.Straight}
			taps := bell(randomReach(rng))
			checkOneColour(t, dev, rng, f, kernels.Separable{X: taps, Y: taps, Border: testkit.Pick(rng, smoothingBorders), Ends: averaging(f, f.Sample)})
		}
	})
}

func TestSeparableIsUnbiased(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(7)
		f := raster.Format{Width: 300, Height: 200, Channels: 1, Sample: raster.Uint8}
		for _, reach := range []int{1, 3, 7, 11, 24} {
			// The ramp spreads the results' fractions evenly, as noise alone would not.
			src := testkit.Draw(f, func(x, y, _ int) float64 { return float64(x+y)/4 + 128*rng.Float64() })
			op := kernels.Separable{X: bell(reach), Y: bell(reach), Ends: kernels.Ends{Out: raster.Uint8}}
			got, want := slow.Values(slow.Float64(run(t, dev, src, op))), slow.Values(slow.Apply(op, src))
			if bias := (norm(got) - norm(want)) / float64(len(got)); math.Abs(bias) > 0.02 {
				t.Errorf("reach %d: results are %+.3f levels off on average", reach, bias)
			}
		}
	})
}
