package filter_test

import (
	"image"
	"math"
	"slices"
	"testing"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sparse"
)

// spread returns what f makes of a point, as weight(dx, dy) relative to the centre's.
func spread(t *testing.T, f filter.Filter) func(dx, dy int) float64 {
	const n = 41
	point := raster.New(format(n, n, 1, raster.Float32))
	point.Store([]float64{1}, n/2, n/2)
	got, sum := values(apply(t, cpu.New(cpu.Options{}), point, f)), 0.0
	for _, v := range got {
		sum += v
	}
	if math.Abs(sum-1) > 1e-5 {
		t.Errorf("%+v: weights sum to %g", f, sum)
	}
	return func(dx, dy int) float64 { return got[(n/2+dy)*n+n/2+dx] / got[n*n/2] }
}

func TestShapesOfMotionAndLens(t *testing.T) {
	for _, c := range []struct {
		f      filter.Filter
		probes [][3]float64 // dx, dy, weight
	}{
		{filter.Motion{Length: 9}, [][3]float64{{4, 0, 1}, {-4, 0, 1}, {5, 0, 0}, {0, 1, 0}}},
		{filter.Motion{Length: 8, Angle: -90}, [][3]float64{{0, 3, 1}, {0, -4, 0.5}, {1, 0, 0}}},
		{filter.Motion{Length: 15, Angle: 45}, [][3]float64{{4, -4, 1}, {-4, 4, 1}, {4, 4, 0}, {1, 0, 1 - math.Sqrt(0.5)}, {6, -6, 0}}},
		{filter.Motion{Length: 1, Angle: 45}, [][3]float64{{1, 0, 0}}},
		{filter.Lens{Radius: 5}, [][3]float64{{4, 0, 1}, {5, 0, 0.5}, {3, -4, 0.5}, {4, 4, 0}, {6, 0, 0}}},
		{filter.Lens{}, [][3]float64{{1, 0, 0}}},
		{filter.Lens{Radius: 10, Sides: 3}, [][3]float64{{0, -8, 1}, {0, 5, 0.5}, {0, 6, 0}, {6, 4, 1}, {6, -4, 0}}},
		{filter.Lens{Radius: 10, Sides: 3, Angle: 90}, [][3]float64{{-8, 0, 1}, {6, 0, 0}}},
	} {
		weight := spread(t, c.f)
		for _, p := range c.probes {
			if got := weight(int(p[0]), int(p[1])); math.Abs(got-p[2]) > 1e-5 {
				t.Errorf("%+v at %g,%g: got %g, want %g", c.f, p[0], p[1], got, p[2])
			}
		}
	}
}

func TestAveragesKeepFlatFlat(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(1)
		for _, algo := range anyKernel {
			for _, sample := range testkit.Samples()[:2] {
				src := testkit.Draw(withAlpha(format(37, 30, 4, sample)), func(_, _, c int) float64 { return sample.White() - float64(c*c) })
				depth := testkit.Scene(rng, format(37, 30, 1, raster.Uint8))
				for _, f := range []filter.Filter{
					filter.Motion{Length: 33, Angle: 17, Algo: algo}, filter.Lens{Radius: 17, Sides: 5, Linear: true, Algo: algo},
					filter.Sharpen{Sigma: 2, Amount: 10, Algo: algo}, filter.Lens{Radius: 6, DepthMap: depth, Focus: 0.2},
				} {
					if err := testkit.Same(apply(t, dev, src, f), src); err != nil {
						t.Errorf("%T, %v, %v: %v", f, algo, sample, err)
					}
				}
			}
		}
	})
}

func TestLensFollowsItsDepthMap(t *testing.T) {
	const radius, focus = 4.5, 0.4
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(2)
		for i, f := range testkit.Formats(33, 70) {
			depth := testkit.Scene(rng, format(f.Width, f.Height, 1, testkit.Pick(rng, testkit.Samples())))
			depths, src := values(depth), testkit.Scene(rng, f)
			disks := make([][]kernels.Tap, len(depths))
			for at, d := range depths {
				r := radius * math.Round(255*math.Abs(d/depth.Sample.White()-focus)) / 255
				k := sparse.DrawKernel(image.Pt(5, 5), func(dx, dy int) float64 {
					return min(max(r+0.5-math.Hypot(float64(dx), float64(dy)), 0), 1)
				})
				disks[at] = k.Normalized().Taps(k.Center())
			}
			lens := filter.Lens{Radius: radius, DepthMap: depth, Focus: focus, Border: borders[i%5], Algo: testkit.Pick(rng, []sparse.Algo{sparse.Auto, sparse.CSR})}
			want := exactProduct(src, func(x, y int) []kernels.Tap { return disks[y*f.Width+x] }, lens.Border, true)
			if err := testkit.Near(apply(t, dev, src, lens), want, kernelBound(src)); err != nil {
				t.Fatalf("%v, %v, %v: %v", f, lens.Border, lens.Algo, err)
			}
		}
	})
}

func TestSharpenIsAnUnsharpMask(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(3)
		for i, f := range testkit.Formats(50, 90) {
			if f.Alpha == raster.Premultiplied {
				continue
			}
			s := filter.Sharpen{Sigma: 0.5 + 3*rng.Float64(), Amount: testkit.Pick(rng, []float64{0.5, 1, 10}), Border: borders[i%5], Algo: testkit.Pick(rng, algos)}
			src := testkit.Scene(rng, f)
			for y := range f.Height * (f.Channels - f.Colors()) {
				// Beside opaque pixels, a faint one's blurred colour has no bound of its own.
				for x := range f.Width {
					src.Store([]float64{0.8 * f.Sample.White()}, (x+1)*f.Channels-1, y)
				}
			}
			want := exactBlur(src, filter.Gaussian{Sigma: s.Sigma, Border: s.Border})
			for at, v := range values(src) {
				if slow.Values(want)[at] = v + s.Amount*(v-slow.Values(want)[at]); at%f.Channels == f.Colors() {
					slow.Values(want)[at] = v
				}
			}
			if err := testkit.Near(apply(t, dev, src, s), want, gaussianBound(src)); err != nil {
				t.Fatalf("%+v on %v: %v", s, f, err)
			}
		}
		line := slices.Concat(slices.Repeat([]float64{100, 104}, 6), slices.Repeat([]float64{200}, 8))
		got := values(apply(t, dev, rows(raster.Uint8, line), filter.Sharpen{Sigma: 1, Amount: 1, Threshold: 10}))
		if !slices.Equal(got[:10], line[:10]) || got[11] > 80 || got[12] < 220 {
			t.Errorf("with a threshold: %v", got)
		}
	})
}
