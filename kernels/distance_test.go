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

// randomSites returns a pattern: sparse or dense noise, none, or shapes that make many sites tie or hide each other.
func randomSites(rng *rand.Rand, width, height int) func(x, y int) bool {
	pixels, cx, cy := float64(width*height), rng.IntN(width), rng.IntN(height)
	// Brute force takes pixels times sites.
	density := min(testkit.Pick(rng, []float64{2 / pixels, 0.001, 0.02, 0.5, 0.99}), 1e7/(pixels*pixels))
	patterns := []func(x, y int) bool{
		func(int, int) bool { return rng.Float64() < density },
		func(int, int) bool { return rng.Float64() < density },
		func(int, int) bool { return rng.Float64() < density },
		func(int, int) bool { return false },
		func(x, y int) bool { return x == cx && y == cy },
		func(x, y int) bool { return (x == 0 || x == width-1) && (y == 0 || y == height-1) },
	}
	if pixels*float64(width+height) < 3e7 {
		patterns = append(patterns,
			func(x, y int) bool { return x*height/width == y },
			func(x, y int) bool { return y == height-1-(x-cx)*(x-cx)/(width+1)%height },
			func(x, y int) bool {
				return int(math.Hypot(float64(x-width/2), float64(y-height/2))) == min(width, height)/2-1
			},
			func(x, y int) bool { return x%8 == 0 && y%8 == 0 && x < 200 && y < 200 },
			func(x, y int) bool { return y == 0 && x%2 == 0 || x == cx },
		)
	}
	return patterns[rng.IntN(len(patterns))]
}

func sitesFor(op kernels.Distance, width, height int, isSite func(x, y int) bool) *raster.Image {
	return marks(width, height, func(x, y int) float64 {
		if isSite(x, y) == op.ToNonZero {
			return float64(1 + (x+y)%255)
		}
		return 0
	})
}

func distanceBound(op kernels.Distance) testkit.Bound {
	return testkit.Bound{Share: map[raster.Sample]float64{raster.Float32: 2e-7, raster.Float64: 1e-12}[op.Sample()]}
}

func TestDistance(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(91)
		for trial := range testkit.Trials(300) {
			op := kernels.Distance{ToNonZero: rng.IntN(2) == 0, Measure: kernels.Measure(trial % 3), Float32: rng.IntN(6) == 0}
			if op.Measure == kernels.Length {
				op.Metric = kernels.Metric(rng.IntN(3))
			}
			if op.Measure != kernels.Index && rng.IntN(3) == 0 {
				op.SpacingX, op.SpacingY = testkit.Pick(rng, []float64{1, 0.37, 2, 1e-6}), testkit.Pick(rng, []float64{0.5, 1, 3.3, 1e5})
			}
			width, height := anySize(rng)
			conform(t, dev, sitesFor(op, width, height, randomSites(rng, width, height)), op, distanceBound(op))
		}
	})
}

func TestNearestSiteWithSpacing(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(92)
		for range testkit.Trials(30) {
			op := kernels.Distance{Measure: kernels.Square, SpacingX: 0.1 + 3*rng.Float64(), SpacingY: 0.1 + 3*rng.Float64()}
			width, height := awkwardSize(rng)
			src := sitesFor(op, width, height, randomSites(rng, width, height))
			want := slow.Values(slow.Apply(op, src))
			op.Measure = kernels.Index
			for i, index := range slow.Values(slow.Float64(run(t, dev, src, op))) {
				site, got := int(index), math.Inf(1)
				if site >= 0 && src.Pix[site] == 0 {
					got = math.Pow(op.SpacingX*float64(site%width-i%width), 2) + math.Pow(op.SpacingY*float64(site/width-i/width), 2)
				}
				if got != want[i] && !(math.Abs(got-want[i]) < 1e-9*want[i]) {
					t.Fatalf("%+v on %v: pixel %d has site %d at %g, want %g", op, src.Format, i, site, got, want[i])
				}
			}
		}
	})
}

// Past 46,340 pixels a square leaves int32, and past 65,535 a coordinate leaves 16 bits.
func TestDistanceAtExtremeShapes(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for _, size := range [][2]int{{70_000, 1}, {1, 70_000}, {100_001, 3}, {5, 66_000}, {5000, 2}} {
			for measure := range kernels.Index + 1 {
				op := kernels.Distance{Measure: measure}
				conform(t, dev, sitesFor(op, size[0], size[1], func(x, y int) bool { return x+y == 0 || x+y == 701 && x*y < 702 }), op, distanceBound(op))
			}
		}
	})
}
