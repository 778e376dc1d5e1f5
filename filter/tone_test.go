package filter_test

import (
	"math"
	"testing"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

func TestToneSteps(t *testing.T) {
	nan, toBytes := math.NaN(), filter.Depth{Sample: raster.Uint8}
	rgb, rgba := format(2, 1, 3, raster.Uint8), withAlpha(format(2, 1, 4, raster.Uint8))
	line := func(n int, sample raster.Sample) raster.Format { return format(n, 1, 1, sample) }
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for name, c := range map[string]struct {
			f        filter.Filter
			format   raster.Format
			in, want []float64
		}{
			"gray":              {filter.Gray{}, rgb, []float64{255, 0, 0, 10, 200, 90}, []float64{76, 131}},
			"gray with alpha":   {filter.Gray{}, rgba, []float64{0, 255, 0, 9, 255, 255, 255, 0}, []float64{150, 9, 255, 0}},
			"gray of gray":      {filter.Gray{}, line(2, raster.Uint16), []float64{3, 65535}, []float64{3, 65535}},
			"invert":            {filter.Invert{}, rgba, []float64{0, 1, 255, 9, 5, 5, 5, 255}, []float64{255, 254, 0, 9, 250, 250, 250, 255}},
			"invert float":      {filter.Invert{}, line(2, raster.Float32), []float64{0.25, 3}, []float64{0.75, -2}},
			"invert signed":     {filter.Invert{}, line(2, raster.Int16), []float64{-32768, 5}, []float64{32767, -6}},
			"invert edges":      {filter.Chain{filter.Edges{}, filter.Invert{}, toBytes}, line(3, raster.Uint8), []float64{0, 0, 255}, []float64{255, 0, 0}},
			"normalize":         {filter.Normalize{}, rgba, []float64{50, 60, 70, 1, 100, 90, 80, 250}, []float64{0, 51, 102, 1, 255, 204, 153, 250}},
			"normalize 16":      {filter.Normalize{}, line(2, raster.Uint16), []float64{65534, 65535}, []float64{0, 65535}},
			"normalize float":   {filter.Normalize{}, line(4, raster.Float32), []float64{-5, nan, 15, 0}, []float64{0, nan, 1, 0.25}},
			"normalize, bytes":  {filter.Chain{filter.Normalize{}, toBytes}, line(3, raster.Float32), []float64{1e6, 1e6 + 1, 1e6 + 5}, []float64{0, 51, 255}},
			"normalize flat":    {filter.Chain{filter.Gaussian{Sigma: 30}, filter.Normalize{}}, line(3, raster.Uint8), []float64{200, 200, 200}, []float64{200, 200, 200}},
			"normalize, invert": {filter.Chain{filter.Normalize{}, filter.Invert{}, toBytes}, line(2, raster.Int16), []float64{-7, 9}, []float64{255, 0}},
			"blurred no-data":   {filter.Chain{filter.Gaussian{Sigma: 0.25}, filter.Normalize{}}, line(6, raster.Float32), []float64{1e20, 2, 2, 2, 4, 4}, []float64{nan, nan, 0, 0, 1, 1}},
			"range and alpha":   {filter.Depth{Sample: raster.Uint16, Range: kernels.Range{Low: 64, High: 128}}, rgba, []float64{0, 80, 200, 60, 64, 64, 64, 255}, []float64{0, 16384, 65535, 15420, 0, 0, 0, 65535}},
		} {
			src := raster.New(c.format)
			src.Store(c.in, 0, 0)
			expect(t, name, apply(t, dev, src, c.f), c.want...)
		}
	})
}

func TestNormalizeDoesNotStretchRoundingNoise(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for _, c := range []struct {
			f           filter.Filter
			sample      raster.Sample
			level, want float64
		}{
			{filter.Edges{Sigma: 12}, raster.Uint8, 77, 0}, {filter.Edges{Method: filter.DoG, Sigma: 12}, raster.Uint8, 77, 0},
			{filter.Gaussian{Sigma: 15}, raster.Uint16, 60001, 60001}, {filter.Gaussian{Sigma: 15}, raster.Float32, 0.3, 0.3},
		} {
			flat := testkit.Draw(format(200, 150, 1, c.sample), func(int, int, int) float64 { return c.level })
			want := testkit.Draw(flat.WithSample(raster.Float64), func(int, int, int) float64 { return c.want })
			if err := testkit.Near(apply(t, dev, flat, filter.Chain{c.f, filter.Normalize{}}), want, testkit.Bound{Error: 1e-4}); err != nil {
				t.Errorf("%+v on %v: %v", c.f, c.sample, err)
			}
		}
	})
}
