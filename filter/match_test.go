package filter_test

import (
	"fmt"
	"image"
	"math"
	"slices"
	"testing"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sparse"
)

func TestMatchAgreesWithScikitImage(t *testing.T) {
	rng := testkit.Rand(1)
	var questions []testkit.Question
	var templates []image.Rectangle
	for i := range 12 {
		f := format(90+rng.IntN(200), 90+rng.IntN(200), 1+i%2*2, testkit.Samples()[i%3])
		src := testkit.Draw(f, func(x, y, c int) float64 {
			return (0.6 + 0.2*math.Sin(float64(x*y)/900+float64(c)) + 0.1*rng.Float64()) * f.Sample.White()
		})
		r := image.Rect(0, 0, 2+rng.IntN(70), 2+rng.IntN(70)).Add(image.Pt(rng.IntN(15), rng.IntN(15)))
		templates = append(templates, r)
		questions = append(questions, testkit.Question{Image: src, Expression: fmt.Sprintf("match_template(a, a[%d:%d, %d:%d])", r.Min.Y, r.Max.Y, r.Min.X, r.Max.X)})
	}
	answers := testkit.AskPython(t, "from skimage.feature import match_template", questions)
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for i, q := range questions {
			for _, algo := range []sparse.Algo{sparse.Direct, sparse.FFT} {
				got := apply(t, dev, q.Image, filter.Match{Template: q.Image.Crop(templates[i]), Algo: algo})
				if err := testkit.Near(got, answers[i], testkit.Bound{Error: 1e-4}); err != nil {
					t.Errorf("%v in %v by %v: %v", templates[i], q.Image.Format, algo, err)
				}
			}
		}
	})
}

func TestMatchFindsAPatchAndScoresFlatAsZero(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(2)
		patch, flat := image.Rect(130, 41, 170, 72), image.Rect(0, 0, 40, 31)
		for _, f := range testkit.Formats(200, 120) {
			src := testkit.Draw(f, func(x, _, c int) float64 {
				if x < 100 || c >= f.Colors() {
					return 0.7 * f.Sample.White()
				}
				return 0.7 * rng.Float64() * f.Sample.White()
			})
			if f.Sample.IsFloat() {
				src.Store([]float64{math.NaN()}, 190*f.Channels, 110)
				src.Store([]float64{-999999}, 180*f.Channels, 115)
			}
			scores := apply(t, dev, src, filter.Match{Template: src.Crop(patch)})
			hits, err := filter.Best(scores, patch.Size(), 2, -1)
			testkit.OK(t, err)
			if hits[0].At != patch.Min || hits[0].Score < 0.999 || hits[1].Score > 0.3 {
				t.Errorf("%v: found %v", f, hits)
			}
			all, left := values(scores), values(scores.Crop(image.Rect(0, 0, 60, 90)))
			if !(slices.Min(all) >= -1 && slices.Max(all) <= 1) || slices.Min(left) != 0 || slices.Max(left) != 0 {
				t.Errorf("%v: scores from %g to %g, and up to %g where it is flat", f, slices.Min(all), slices.Max(all), slices.Max(left))
			}
			if none := values(apply(t, dev, src, filter.Match{Template: src.Crop(flat)})); slices.Min(none) != 0 || slices.Max(none) != 0 {
				t.Errorf("%v: a flat template scores up to %g", f, slices.Max(none))
			}
		}
	})
}

func TestBestKeepsPeaksApart(t *testing.T) {
	scores := rows(raster.Float32,
		[]float64{0.1, 0.9, 0.8, 0.7, 0.6, 0.5, 0.0, 0.4},
		[]float64{0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0},
		[]float64{0.8, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.4})
	scores.Origin = image.Pt(10, 20)
	got, err := filter.Best(scores, image.Pt(4, 4), 9, 0.4)
	testkit.OK(t, err)
	if want := []filter.Hit{{At: image.Pt(11, 20), Score: 0.9}, {At: image.Pt(17, 20), Score: 0.4}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
