package filter_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

func TestThresholdsAgreeWithScikitImage(t *testing.T) {
	cases := map[filter.Filter]string{
		filter.Otsu{}: "np.full(g.shape, sk.threshold_otsu(g) + 0.5)",
		filter.Sauvola{Radius: 7, K: 0.2, Border: kernels.Mirror}:   "sk.threshold_sauvola(g, 15, 0.2)",
		filter.Sauvola{Radius: 25, K: 0.34, Border: kernels.Mirror}: "sk.threshold_sauvola(g, 51, 0.34)",
		filter.Niblack{Radius: 12, K: 0.2, Border: kernels.Mirror}:  "sk.threshold_niblack(g, 25, 0.2)",
		filter.Niblack{Radius: 2, K: -0.5, Border: kernels.Mirror}:  "sk.threshold_niblack(g, 5, -0.5)",
		filter.Bradley{Radius: 9, K: 0.15, Border: kernels.Mirror}:  "sk.threshold_niblack(g, 19, 0) * 0.85",
	}
	rng := testkit.Rand(1)
	var questions []testkit.Question
	var filters []filter.Filter
	for _, sample := range testkit.Samples()[:2] {
		// Noisy writing on a page that is lit from one side.
		page := testkit.Draw(format(150, 110, 1, sample), func(x, y, _ int) float64 {
			ink := min(max(8*math.Sin(float64(x)/3)*math.Sin(float64(y)/4)-4, 0), 1)
			return sample.White() * ((0.9-float64(x)/300)*(1-0.6*ink) + 0.06*rng.Float64())
		})
		for f, expression := range cases {
			questions, filters = append(questions, testkit.Question{Image: page, Expression: fmt.Sprintf("(lambda g: %s)(raw[..., 0])", expression)}), append(filters, f)
		}
	}
	answers := testkit.AskPython(t, "import skimage.filters as sk", questions)
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for i, q := range questions {
			got, thresholds := values(apply(t, dev, q.Image, filters[i])), values(answers[i])
			for at, v := range values(q.Image) {
				if white := got[at] == q.Image.Sample.White(); !white && got[at] != 0 || white != (v > thresholds[at]) && math.Abs(v-thresholds[at]) > 2e-6*v {
					t.Fatalf("%+v on %v: %g became %g under a threshold of %g", filters[i], q.Image.Sample, v, got[at], thresholds[at])
				}
			}
		}
	})
}

func TestBlankPagesStayWhite(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for _, method := range []string{"otsu", "sauvola", "niblack", "niblack k=-0.2", "bradley k=0", "fixed"} {
			chain, err := filter.Parse("threshold radius=25 method=" + method)
			testkit.OK(t, err)
			for _, f := range []raster.Format{format(1, 1, 1, raster.Uint8), format(130, 70, 3, raster.Uint8), format(130, 70, 1, raster.Uint16)} {
				white := f.Sample.White()
				for level, want := range map[float64]float64{white: white, math.Floor(0.81 * white): white, 0: 0} {
					got := values(apply(t, dev, testkit.Draw(f, func(int, int, int) float64 { return level }), chain))
					if len(got) != int(f.Pixels()) || slices.Min(got) != want || slices.Max(got) != want {
						t.Errorf("%s on %v at %g: got %g to %g", method, f, level, slices.Min(got), slices.Max(got))
					}
				}
			}
		}
	})
}

func TestThresholdsOfOtherPixels(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		colour := raster.New(withAlpha(format(2, 1, 4, raster.Uint8)))
		colour.Store([]float64{255, 0, 0, 9, 0, 255, 0, 200}, 0, 0)
		expect(t, "colour", apply(t, dev, colour, filter.Otsu{}), 0, 9, 255, 200)
		expect(t, "at the value", apply(t, dev, colour, filter.Threshold{Value: 76}), 0, 9, 255, 200)
		expect(t, "below it", apply(t, dev, colour, filter.Threshold{Value: 75.5}), 255, 9, 255, 200)

		data := rows(raster.Float32, []float64{-40, -38, 7, 9})
		expect(t, "float", apply(t, dev, data, filter.Threshold{Value: -39}), 0, 1, 1, 1)
		expect(t, "normalized", apply(t, dev, data, filter.Chain{filter.Normalize{}, filter.Otsu{}}), 0, 0, 1, 1)
		expect(t, "edges", apply(t, dev, rows(raster.Uint8, []float64{0, 0, 90, 90}), filter.Chain{filter.Edges{}, filter.Otsu{}}), 0, 1, 1, 0)
		if _, err := filter.ApplyOn(t.Context(), dev, data, filter.Otsu{}); !errors.Is(err, fault.ErrUnsupported) {
			t.Errorf("float with no known range: got %v", err)
		}
	})
}
