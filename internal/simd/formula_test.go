package simd

import (
	"math"
	"slices"
	"testing"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

func TestCombine(t *testing.T) {
	for code := kernels.Plus; code <= kernels.Atan2; code++ {
		twins(t, map[kernels.Code]float64{kernels.Hypot: 2e-7, kernels.Log: 3e-7, kernels.Atan2: 3e-6}[code], func(s *Set, a *trial) []float32 {
			dst := noise[float32](a, a.n)
			s.Combine(dst, a.floats(a.n, 64), a.floats(a.n, 64), code)
			return dst
		})
	}
}

func TestAtan2GoesRoundTheCircle(t *testing.T) {
	const n = 1 << 16
	x, y, got, want := make([]float32, n), make([]float32, n), make([]float32, n), make([]float32, n)
	for i := range want {
		angle := math.Pi * (2*(float64(i)+0.5)/n - 1)
		x[i], y[i], want[i] = float32(math.Cos(angle)), float32(math.Sin(angle)), float32(angle)
	}
	for _, tier := range Tiers() {
		For(tier).Combine(got, y, x, kernels.Atan2)
		if err := near(got, want, 3e-6); err != nil {
			t.Errorf("%v: %v", tier, err)
		}
	}
}

func TestLogCoversEveryMagnitude(t *testing.T) {
	const n = 1 << 16
	x, got, want := make([]float32, n), make([]float32, n), make([]float32, n)
	for i := range want {
		x[i] = float32(math.Pow(10, -37+75.5*float64(i)/n))
		want[i] = float32(math.Log(float64(x[i])))
	}
	for _, tier := range Tiers() {
		For(tier).Combine(got, x, make([]float32, n), kernels.Log)
		if err := near(got, want, 3e-7); err != nil {
			t.Errorf("%v: %v", tier, err)
		}
	}
}

func TestPickAndMix(t *testing.T) {
	eachSample(t, func(t *testing.T, in raster.Sample) {
		for channels := 2; channels <= raster.MaxChannels; channels++ {
			twins(t, 0, func(s *Set, a *trial) []float32 {
				picked, mixed, src := noise[float32](a, a.n), noise[float32](a, a.n), a.runs(1, a.n*channels, in)[0]
				s.Pick(picked, src, a.IntN(channels), channels, in)
				if channels >= 3 {
					s.Mix(mixed, src, (*[3]float32)(a.weights(3)), channels, in)
				}
				return slices.Concat(picked, mixed)
			})
		}
	})
}

func TestRepeat(t *testing.T) {
	for channels := 2; channels <= raster.MaxChannels; channels++ {
		twins(t, 0, func(s *Set, a *trial) []float32 {
			dst := noise[float32](a, a.n*channels)
			s.Repeat(dst, a.floats(a.n, 256), channels)
			return dst
		})
	}
}

func TestInterleave(t *testing.T) {
	twins(t, 0, func(s *Set, a *trial) []float32 {
		dst := noise[float32](a, 2*a.n)
		s.Interleave(dst, a.floats(a.n, 256), a.floats(a.n, 256))
		return dst
	})
}

func TestWithAlpha(t *testing.T) {
	for _, channels := range []int{2, 4} {
		twins(t, 0, func(s *Set, a *trial) []float32 {
			dst := noise[float32](a, wholePixels(a.n, channels))
			s.WithAlpha(dst, a.floats(len(dst), 256), a.floats(len(dst), 256), channels)
			return dst
		})
	}
}

func TestSplice(t *testing.T) {
	twins(t, 0, func(s *Set, a *trial) []byte {
		pixel := 1 << a.IntN(5)
		mask := func() *Mask { return (*Mask)(slices.Repeat(noise[byte](a, pixel), len(Mask{})/pixel)) }
		dst := noise[byte](a, wholePixels(a.n, pixel))
		s.Splice(dst, noise[byte](a, len(dst)), noise[byte](a, len(dst)), mask(), mask())
		return dst
	})
}

func TestTally(t *testing.T) {
	twins(t, 0, func(s *Set, a *trial) []float32 {
		dst := noise[float32](a, (Count+1)*TallyLanes)
		s.Tally(dst, a.floats(wholePixels(a.n, TallyLanes), 256))
		return dst
	})
}
