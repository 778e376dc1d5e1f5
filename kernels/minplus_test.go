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

// sequence returns noise, a rising walk or a wandering one, from 0 to top and perhaps with infinities.
func sequence[T int32 | int64 | float64](rng *rand.Rand, n int, top float64, infinity T) []T {
	values, kind, level, gaps := make([]T, n), rng.IntN(3), 0.0, testkit.Pick(rng, []float64{0, 0, 0.02, 0.9})
	for i := range values {
		level = [...]float64{rng.Float64(), level + rng.Float64()/float64(n), math.Abs(level + rng.NormFloat64()/200)}[kind]
		if values[i] = T(min(level, 1) * top); rng.Float64() < gaps {
			values[i] = infinity
		}
	}
	return values
}

func checkMinPlus[T int32 | int64 | float64](t *testing.T, dev kernels.Device, sample raster.Sample, top float64, infinity T) {
	rng, lengths := testkit.Rand(121), []int{1, 2, 3, 15, 16, 17, 63, 255, 257, 1000, 4097, 9001}
	for trial := range testkit.Trials(60) {
		n, m := testkit.Pick(rng, lengths), testkit.Pick(rng, lengths)
		if trial == 1 {
			n, m = 70001, 1500
		}
		f, g := sequence(rng, n, top, infinity), sequence(rng, m, top, infinity)
		op := kernels.MinPlus{Split: n, Terms: kernels.Span{Hi: n + m - 1}}
		if rng.IntN(2) == 0 {
			op.Terms.Lo = rng.IntN(op.Terms.Hi)
			op.Terms.Hi -= rng.IntN(op.Terms.Len())
		}
		src := raster.New(raster.Format{Width: n + m, Height: 1, Channels: 1, Sample: sample})
		copy(raster.Samples[T](src, 0), slices.Concat(f, g))
		if !slices.Equal(raster.Samples[T](run(t, dev, src, op), 0), slow.MinPlus(f, g, op.Terms, infinity)) {
			t.Fatalf("%v: %+v of %d values differs", sample, op, n+m)
		}
	}
}

func TestMinPlus(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		checkMinPlus[int32](t, dev, raster.Int32, kernels.Infinity32*0.9, kernels.Infinity32)
		checkMinPlus[int64](t, dev, raster.Int64, kernels.Infinity64*0.9, kernels.Infinity64)
		checkMinPlus(t, dev, raster.Float64, 1e3, math.Inf(1))
		checkMinPlus(t, dev, raster.Float64, -1e300, math.Inf(1))
	})
}
