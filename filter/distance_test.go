package filter_test

import (
	"math"
	"testing"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

func TestDistanceAgreesWithSciPy(t *testing.T) {
	cases := map[filter.Distance]string{
		{}:                                    "ndi.distance_transform_edt(m)",
		{Squared: true}:                       "np.rint(ndi.distance_transform_edt(m) ** 2)",
		{Squared: true, To: filter.ToNonZero}: "np.rint(ndi.distance_transform_edt(~m) ** 2)",
		{SpacingX: 0.3, SpacingY: 2}:          "ndi.distance_transform_edt(m, (2, 0.3))",
		{Metric: kernels.Manhattan}:           "ndi.distance_transform_cdt(m, 'taxicab')",
		{Metric: kernels.Chessboard}:          "ndi.distance_transform_cdt(m, 'chessboard')",
		{Signed: true}:                        "np.where(m, ndi.distance_transform_edt(m) - 0.5, 0.5 - ndi.distance_transform_edt(~m))",
	}
	rng, gray := testkit.Rand(1), func(width, height int) raster.Format { return format(width, height, 1, raster.Uint8) }
	mask := func(f raster.Format, isSite func(x, y int) bool) *raster.Image {
		return testkit.Draw(f, func(x, y, _ int) float64 { return map[bool]float64{false: 1}[isSite(x, y)] })
	}
	var questions []testkit.Question
	var filters []filter.Distance
	for _, m := range []*raster.Image{
		mask(gray(501, 333), func(int, int) bool { return rng.IntN(5000) == 0 }),
		mask(format(200, 301, 1, raster.Uint16), func(int, int) bool { return rng.IntN(2) == 0 }),
		mask(format(400, 400, 1, raster.Float32), func(x, y int) bool { return math.Hypot(float64(x-190), float64(y-200)) > 180 }),
		mask(gray(5000, 2), func(x, _ int) bool { return x%7 < 3 }),
	} {
		for d, expression := range cases {
			questions, filters = append(questions, testkit.Question{Image: m, Expression: "(lambda m: " + expression + ")(a[..., 0] != 0)"}), append(filters, d)
		}
	}
	if !testing.Short() {
		tall := mask(gray(100, 50_000), func(x, y int) bool { return x == y })
		questions = append(questions, testkit.Question{Image: tall, Expression: "np.rint(ndi.distance_transform_edt(a[..., 0]) ** 2)"})
		filters = append(filters, filter.Distance{Squared: true})
	}
	answers := testkit.AskPython(t, "", questions)
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for i, q := range questions {
			got, bound := apply(t, dev, q.Image, filters[i]), testkit.Bound{Share: 4e-7}
			if filters[i].Squared {
				bound.Share = 0
			}
			if err := testkit.Near(got, answers[i], bound); err != nil || filters[i].Squared != (got.Sample == raster.Uint64) {
				t.Errorf("%+v on %v gave %v: %v", filters[i], q.Image.Format, got.Sample, err)
			}
		}
	})
}

func TestDistanceSpecialCases(t *testing.T) {
	inf, toBytes := math.Inf(1), filter.Depth{Sample: raster.Uint8}
	step, none := rows(raster.Uint8, []float64{0, 0, 255, 255}), rows(raster.Uint8, []float64{9, 9})
	colour := raster.New(withAlpha(format(4, 1, 4, raster.Uint8)))
	colour.Store([]float64{0, 0, 0, 255, 0, 0, 1, 1, 9, 9, 9, 255, 9, 9, 9, 0}, 0, 0)
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for name, c := range map[string]struct {
			src  *raster.Image
			f    filter.Filter
			want []float64
		}{
			"signed":           {step, filter.Distance{Signed: true}, []float64{-1.5, -0.5, 0.5, 1.5}},
			"signed, spaced":   {step, filter.Distance{Signed: true, Spacing: 2, To: filter.ToNonZero}, []float64{3, 1, -1, -3}},
			"nearest":          {step, filter.Distance{Nearest: true}, []float64{0, 1, 1, 1}},
			"no site":          {none, filter.Distance{}, []float64{inf, inf}},
			"no site, signed":  {none, filter.Distance{Signed: true, To: filter.ToNonZero}, []float64{-inf, -inf}},
			"no site, nearest": {none, filter.Distance{Nearest: true}, []float64{-1, -1}},
			"no site, picture": {none, filter.Chain{filter.Distance{Squared: true}, toBytes}, []float64{255, 255}},
			"all sites":        {none, filter.Chain{filter.Distance{To: filter.ToNonZero}, toBytes}, []float64{0, 0}},
			"picture":          {step, filter.Chain{filter.Distance{Squared: true}, toBytes}, []float64{0, 0, 64, 255}},
			"signed picture":   {step, filter.Chain{filter.Distance{Signed: true}, toBytes}, []float64{0, 85, 170, 255}},
			"inverted picture": {step, filter.Chain{filter.Distance{Squared: true}, filter.Invert{}, toBytes}, []float64{255, 255, 191, 0}},
			"then a threshold": {step, filter.Chain{filter.Distance{}, filter.Threshold{Value: 1.5}}, []float64{0, 0, 0, 1}},
			"then normalized":  {step, filter.Chain{filter.Distance{Squared: true}, filter.Normalize{}}, []float64{0, 0, 0.25, 1}},
			"sdf, all inside":  {rows(raster.Float32, []float64{1, 1, 0.8, 0.8, 0.8}), filter.SDF{Spread: 2, Downscale: 2}, []float64{1, 1, 1}},
			"colour and alpha": {colour, filter.Distance{}, []float64{0, 1, 1, 0}},
			"negative floats":  {rows(raster.Float32, []float64{-1e-30, 0}), filter.Distance{}, []float64{1, 0}},
		} {
			if err := testkit.Near(apply(t, dev, c.src, c.f), rows(raster.Float64, c.want), testkit.Bound{}); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	})
}

// disk returns the coverage of a disk in the middle of a 96x80 image, by sampling each pixel 256 times.
func disk(radius float64) func(x, y int) float64 {
	return func(x, y int) (covered float64) {
		for k := range 256 {
			if math.Hypot(float64(x)+(float64(k%16)+0.5)/16-48.3, float64(y)+(float64(k/16)+0.5)/16-40) < radius {
				covered += 1.0 / 256
			}
		}
		return covered
	}
}

func TestSDFPlacesTheEdgeBetweenPixels(t *testing.T) {
	const radius = 27.4
	coverage := slow.Float64(testkit.Draw(format(96, 80, 1, raster.Float32), func(x, y, _ int) float64 { return disk(radius)(x, y) }))
	draw := func(f raster.Format, channels func(covered float64) []float64) *raster.Image {
		return testkit.Draw(f, func(x, y, c int) float64 { return f.Sample.White() * channels(slow.Pixel(coverage, x, y)[0])[c] })
	}
	sources := []*raster.Image{
		draw(format(96, 80, 1, raster.Uint16), func(v float64) []float64 { return []float64{v} }),
		draw(withAlpha(format(96, 80, 4, raster.Uint8)), func(v float64) []float64 { return []float64{0, 0, 0, v} }),
		draw(withAlpha(format(96, 80, 2, raster.Uint8)), func(v float64) []float64 { return []float64{v, 1} }),
	}
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for _, s := range []filter.SDF{{Spread: 6}, {Spread: 5, Pad: 3, Downscale: 3}, {Spread: 2, Pad: 2, Downscale: 8}} {
			for _, src := range sources {
				scale, white := float64(max(s.Downscale, 1)), src.Sample.White()
				size := func(n float64) int { return int(math.Ceil(n/scale)) + 2*s.Pad }
				want := testkit.Draw(format(size(96), size(80), 1, raster.Float64), func(x, y, _ int) float64 {
					d := radius - math.Hypot((float64(x-s.Pad)+0.5)*scale-48.3, (float64(y-s.Pad)+0.5)*scale-40)
					return white * (0.5 + d/scale/(2*s.Spread))
				})
				got := apply(t, dev, src, s)
				if err := testkit.Near(got, want, testkit.Bound{Error: 0.15 * white / (2 * s.Spread)}); err != nil || got.Sample != src.Sample {
					t.Errorf("%+v on %v gave %v: %v", s, src.Format, got.Format, err)
				}
			}
		}
	})
}
