package filter_test

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sparse"
)

const greyMorphology = `
def grid(rx, ry): return np.meshgrid(np.arange(-rx, rx + 1.0), np.arange(-ry, ry + 1.0))
def inside(test, rx, ry): return test(*grid(rx, ry)), None
def raised(height, r):
    x, y = grid(r, r)
    with np.errstate(invalid='ignore'): h = height(x*x + y*y)
    return ~np.isnan(h), np.nan_to_num(h)
def by(f, a, e, outside):
    return f(a, footprint=np.atleast_3d(e[0]), structure=None if e[1] is None else np.atleast_3d(e[1]), mode='constant', cval=outside)
def erode(a, e): return by(ndi.grey_erosion, a, e, np.inf)
def dilate(a, e): return by(ndi.grey_dilation, a, e, -np.inf)
`

var (
	corner = sparse.NewKernel([]float64{1, 0, 0}, []float64{1, 0, 0}, []float64{1, 1, 1})
	block  = sparse.NewKernel([]float64{1, 1}, []float64{1, 1})
	stairs = sparse.NewKernel([]float64{0, -30, 2.25, 7}, []float64{-1.125, 40, 300, 0})
)

// morphologies returns each filter, by its definition in SciPy.
func morphologies(e filter.Element) map[string]filter.Filter {
	return map[string]filter.Filter{
		"erode(a, e)": filter.Erode(e), "dilate(a, e)": filter.Dilate(e),
		"dilate(erode(a, e), e)": filter.Open(e), "erode(dilate(a, e), e)": filter.Close(e),
		"a - dilate(erode(a, e), e)": filter.TopHat(e), "erode(dilate(a, e), e) - a": filter.BottomHat(e),
		"dilate(a, e) - erode(a, e)": filter.MorphGradient(e),
	}
}

func TestMorphologyEqualsSciPy(t *testing.T) {
	elements := []struct {
		python string
		filter.Element
	}{
		{"np.ones((5, 5)), None", filter.Element{Radius: 2}},
		{"np.ones((3, 81)), None", filter.Element{RadiusX: 40, RadiusY: 1}},
		{"inside(lambda x, y: x*x + y*y <= 25, 5, 5)", filter.Element{Shape: filter.Disk, Radius: 5}},
		{"inside(lambda x, y: x*x*9 + y*y*36 <= 324, 6, 3)", filter.Element{Shape: filter.Disk, RadiusX: 6, RadiusY: 3}},
		{"inside(lambda x, y: x == -y, 7, 7)", filter.Element{Shape: filter.Line, Radius: 10, Angle: 45}},
		{"inside(lambda x, y: x == np.rint(y*np.tan(np.pi/9)), 4, 8)", filter.Element{Shape: filter.Line, Radius: 9, Angle: 110}},
		{"raised(lambda s: np.sqrt(36 - s) - 6, 6)", filter.Element{Shape: filter.Ball, Radius: 6}},
		{"raised(lambda s: (np.sqrt(16 - s) - 4)*500, 4)", filter.Element{Shape: filter.Ball, Radius: 4, Height: 2000}},
		{"raised(lambda s: -s*3/8, 23)", filter.Element{Shape: filter.Paraboloid, Radius: 2, Height: 3}},
		{"np.ones((2, 2)), None", filter.Element{Mask: block}},
		{pythonKernel(corner) + " + [[[0], [0], [0]], [[0], [1], [0]], [[0], [0], [0]]], None", filter.Element{Mask: sparse.NewKernel([]float64{9, 0, 0}, []float64{9, 9, 0}, []float64{9, 9, 9})}},
		{"np.ones((2, 4)), " + pythonKernel(stairs), filter.Element{Mask: stairs}},
		{"[[1, 0, 1, 1], [1, 1, 1, 0]], " + pythonKernel(stairs), filter.Element{Heights: stairs, Mask: sparse.NewKernel([]float64{1, 0, 1, 1}, []float64{1, 1, 1, 0})}},
	}
	rng := testkit.Rand(1)
	var questions []testkit.Question
	var filters []filter.Filter
	for _, e := range elements {
		for _, sample := range testkit.Samples() {
			src := testkit.Scene(rng, format(12+rng.IntN(12), 12+rng.IntN(12), 1+rng.IntN(3), sample))
			for definition, f := range morphologies(e.Element) {
				filters = append(filters, f)
				questions = append(questions, testkit.Question{Image: src, Expression: fmt.Sprintf("(lambda e: %s)((%s))", definition, e.python)})
			}
		}
	}
	answers := testkit.AskPython(t, greyMorphology, questions)
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for i, q := range questions {
			// Integers may go either way only at an exact half. A difference is taken in float32.
			bound := testkit.Bound{}
			if _, isDifference := filters[i].(filter.MorphGradient); isDifference || q.Image.Sample.IsFloat() {
				bound = testkit.Bound{Error: 1.2e-7 * q.Image.Sample.White(), Share: 1.2e-7}
			}
			if err := testkit.Near(apply(t, dev, q.Image, filters[i]), answers[i], bound); err != nil {
				t.Errorf("%s on %v: %v", q.Expression, q.Image.Format, err)
			}
		}
	})
}

func TestErodingByABallIsScikitImagesRollingBall(t *testing.T) {
	src := testkit.Scene(testkit.Rand(2), format(70, 60, 1, raster.Uint16))
	want := testkit.AskPython(t, "from skimage.restoration import rolling_ball", []testkit.Question{{Image: src, Expression: "rolling_ball(a[..., 0], radius=12)"}})[0]
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		testkit.OK(t, testkit.Near(apply(t, dev, src, filter.Erode{Shape: filter.Ball, Radius: 12}), want, testkit.Bound{}))
	})
}

func TestOpeningNeverBrightensIsIdempotentAndShiftsNothing(t *testing.T) {
	elements := []filter.Element{{Mask: block}, {Mask: corner}, {Heights: stairs}, {Shape: filter.Line, Radius: 5, Angle: 30}, {Shape: filter.Disk, Radius: 300}}
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(3)
		for _, e := range elements {
			for _, sample := range testkit.Samples()[:2] {
				dot := testkit.Draw(format(9, 9, 1, sample), func(x, y, _ int) float64 { return 200 * float64(1/(1+(x-4)*(x-4)+(y-4)*(y-4))) })
				for _, src := range []*raster.Image{dot, testkit.Scene(rng, format(50, 40, 3, sample))} {
					opened := apply(t, dev, src, filter.Open(e))
					for i, v := range values(src) {
						if got := values(opened)[i]; got > v {
							t.Fatalf("%+v: sample %d went from %g up to %g", e, i, v, got)
						}
					}
					// Heights between levels are lost when the first result is rounded.
					if e.Heights.Weights == nil {
						testkit.OK(t, testkit.Same(apply(t, dev, opened, filter.Open(e)), opened))
					}
				}
				if e.Mask.Weights != nil {
					stamp := apply(t, dev, dot, filter.Dilate(e))
					testkit.OK(t, testkit.Same(apply(t, dev, stamp, filter.Open(e)), stamp))
					// In a corner of the image, no cell of the element may be left.
					inner := dot.Bounds().Inset(1)
					testkit.OK(t, testkit.Same(apply(t, dev, stamp, filter.Erode(e)).Crop(inner), dot.Crop(inner)))
				}
			}
		}
	})
}

func TestWhiteErodesToWhiteAndAlphaIsCopied(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(4)
		for _, f := range testkit.Formats(33, 21) {
			alpha := 0.0
			src := testkit.Draw(f, func(_, _, c int) float64 {
				if c == 0 {
					alpha = f.Sample.White() / float64(int(1)<<rng.IntN(3))
				}
				if c == f.Colors() || f.Alpha == raster.Premultiplied {
					return alpha
				}
				return f.Sample.White()
			})
			for shape := range filter.Paraboloid + 1 {
				testkit.OK(t, testkit.Same(apply(t, dev, src, filter.Erode{Shape: shape, Radius: 40}), src))
			}
			testkit.OK(t, testkit.Same(apply(t, dev, src, filter.Median{Radius: 2}), src))
			if !f.Sample.IsFloat() {
				testkit.OK(t, testkit.Same(apply(t, dev, src, filter.Bilateral{Radius: 3}), src))
			}
		}
	})
}

func TestMorphologyLeavesNaNWhereItIs(t *testing.T) {
	nan := math.NaN()
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		src := rows(raster.Float32, []float64{5, 1, nan, 4, 9})
		expect(t, "erode", apply(t, dev, src, filter.Erode{Radius: 1}), 1, 1, nan, 4, 4)
		expect(t, "close", apply(t, dev, src, filter.Close{Radius: 1}), 5, 4, nan, 4, 9)
		expect(t, "paraboloid", apply(t, dev, src, filter.Erode{Shape: filter.Paraboloid, Radius: 1}), 1.5, 1, nan, 3, 4.5)
		expect(t, "median", apply(t, dev, src, filter.Median{RadiusX: 1}), 5, 5, 4, 9, 9)
	})
}

func TestUnsuitableElementsAreRefused(t *testing.T) {
	for name, f := range map[string]filter.Filter{
		"all zeros":     filter.Erode{Mask: sparse.NewKernel([]float64{0, 0})},
		"two shapes":    filter.Erode{Shape: filter.Disk, Mask: block},
		"two sizes":     filter.Erode{Mask: block, Heights: stairs},
		"turned square": filter.Open{Radius: 1, Angle: 10},
		"flat height":   filter.Open{Radius: 1, Height: 10},
		"huge ball":     filter.TopHat{Shape: filter.Ball, Radius: 5000},
		"negative":      filter.Dilate{Radius: -1},
		"percentile":    filter.Median{Radius: 1, Percentile: new(101.0)},
		"NaN sigma":     filter.Bilateral{Radius: 1, SigmaColor: math.NaN()},
	} {
		if _, err := filter.Apply(t.Context(), raster.New(format(9, 9, 1, raster.Uint8)), f); !errors.Is(err, fault.ErrParameter) {
			t.Errorf("%s: got %v, want a bad parameter", name, err)
		}
	}
}

func TestMedianEqualsSciPy(t *testing.T) {
	rng := testkit.Rand(5)
	var questions []testkit.Question
	var filters []filter.Median
	for i := range testkit.Trials(45) {
		m := filter.Median{RadiusX: testkit.Pick(rng, []int{1, 1, 2, 3, 7, 12}), Border: borders[i%5]}
		if m.RadiusY = m.RadiusX; i%4 == 0 {
			m.RadiusY, m.Percentile = rng.IntN(4), new(testkit.Pick(rng, []float64{0, 10, 33.3, 75, 100}))
		}
		percentile := *cmp.Or(m.Percentile, new(50.0))
		filters = append(filters, m)
		questions = append(questions, testkit.Question{
			Image:      testkit.Scene(rng, format(25+rng.IntN(60), 25+rng.IntN(60), 1+rng.IntN(4), testkit.Samples()[i%3])),
			Expression: fmt.Sprintf("ndi.percentile_filter(a, %g, (%d, %d, 1), mode='%v')", percentile, 2*m.RadiusY+1, 2*m.RadiusX+1, m.Border),
		})
	}
	answers := testkit.AskPython(t, "", questions)
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for i, q := range questions {
			if err := testkit.Near(apply(t, dev, q.Image, filters[i]), answers[i], testkit.Bound{}); err != nil {
				t.Errorf("%s on %v: %v", q.Expression, q.Image.Format, err)
			}
		}
	})
}

func TestBilateralAgreesWithOpenCV(t *testing.T) {
	rng := testkit.Rand(6)
	var questions []testkit.Question
	for _, channels := range []int{1, 3} {
		src := testkit.Draw(format(80, 60, channels, raster.Uint8), func(x, y, c int) float64 { return float64(60*((x/20+y/15+c)%3) + rng.IntN(60)) })
		questions = append(questions, testkit.Question{Image: src, Expression: "cv2.bilateralFilter(raw.astype('f4'), 9, 30, 2.5)"})
	}
	answers := testkit.AskPython(t, "import cv2\ncv2.ipp.setUseIPP(False)", questions)
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for i, q := range questions {
			got := apply(t, dev, q.Image, filter.Chain{filter.Bilateral{Radius: 4, SigmaSpace: 2.5, SigmaColor: 30, Border: kernels.Mirror}, asFloat})
			testkit.OK(t, testkit.Near(got, answers[i], testkit.Bound{Error: 0.01}))
		}
	})
}
