package filter_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// byGain filters a whole period of the continued image, in NumPy.
const byGain = `
def by_gain(a, gain, mode):
    h, w = a.shape[:2]
    more = {'wrap': (0, 0), 'reflect': (h, w), 'mirror': (h - 2, w - 2)}[mode]
    p = np.pad(a, [(0, more[0]), (0, more[1]), (0, 0)], {'wrap': 'wrap', 'reflect': 'symmetric', 'mirror': 'reflect'}[mode])
    v, u = np.meshgrid(np.fft.fftfreq(p.shape[0]), np.fft.fftfreq(p.shape[1]), indexing='ij')
    with np.errstate(divide='ignore', over='ignore'):
        g = gain(u, v, np.hypot(u, v))
    return np.fft.ifft2(np.fft.fft2(p, axes=(0, 1)) * g[..., None], axes=(0, 1)).real[:h, :w]
from skimage.filters import butterworth
`

func TestFrequencyAgreesWithNumPy(t *testing.T) {
	cases := map[string]filter.Frequency{
		"1/(1 + (f/0.06)**6)":                           {Cutoff: 0.06, Order: 3},
		"1 - np.exp(-(f/0.03)**2/2)":                    {Pass: filter.HighPass, Falloff: filter.Bell, Cutoff: 0.03},
		"f <= 0.2003":                                   {Falloff: filter.Ideal, Cutoff: 0.2003},
		"abs(f - 0.1501) <= 0.04":                       {Pass: filter.BandPass, Falloff: filter.Ideal, Cutoff: 0.1501, Width: 0.08},
		"np.exp(-((f*f - 0.04)/(f*0.05))**2/2)":         {Pass: filter.BandPass, Falloff: filter.Bell, Cutoff: 0.2, Width: 0.05},
		"1 - 1/(1 + ((f*f - 0.01)/(f*0.06))**4)":        {Pass: filter.Notch, Cutoff: 0.1, Width: 0.06},
		"spot(u - 0.1, v + 0.2)*spot(u + 0.1, v - 0.2)": {Pass: filter.Notch, Falloff: filter.Bell, At: []filter.Wave{{X: 0.1, Y: -0.2}}, Width: 0.04},
	}
	rng := testkit.Rand(1)
	var questions []testkit.Question
	var filters []filter.Frequency
	for gain, f := range cases {
		for i, border := range []kernels.Border{kernels.Reflect, kernels.Mirror, kernels.Wrap} {
			f.Border = border
			src := testkit.Scene(rng, format([]int{701, 64, 97}[i], []int{45, 433, 120}[i], 1+i, testkit.Samples()[i]))
			filters = append(filters, f)
			questions = append(questions, testkit.Question{Image: src, Expression: fmt.Sprintf("by_gain(a, lambda u, v, f: %s, '%v')", gain, border)})
		}
	}
	filters = append(filters, filter.Frequency{Pass: filter.HighPass, Cutoff: 0.05, Border: kernels.Wrap})
	questions = append(questions, testkit.Question{Image: testkit.Scene(rng, format(90, 71, 3, raster.Uint8)), Expression: "butterworth(a, 0.05, channel_axis=2)"})
	answers := testkit.AskPython(t, byGain+"def spot(x, y): return 1 - np.exp(-(x*x + y*y)/0.02**2/2)", questions)
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for i, q := range questions {
			if err := testkit.Near(apply(t, dev, q.Image, filters[i]), answers[i], testkit.Bound{Error: 2e-5 * q.Image.Sample.White()}); err != nil {
				t.Errorf("%+v on %v: %v", filters[i], q.Image.Format, err)
			}
		}
	})
}

func TestGaussianLowPassIsTheBlur(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(2)
		for i, border := range borders {
			for _, size := range [][2]int{{301, 280}, {40, 23}} {
				src, sigma := testkit.Scene(rng, format(size[0], size[1], 1+i%4, raster.Float32)), 4.0
				got := apply(t, dev, src, filter.Frequency{Falloff: filter.Bell, Cutoff: 1 / (2 * math.Pi * sigma), Border: border})
				if err := testkit.Near(got, exactBlur(src, filter.Gaussian{Sigma: sigma, Border: border}), testkit.Bound{Error: 1e-5}); err != nil {
					t.Errorf("%v on %v: %v", border, src.Format, err)
				}
			}
		}
	})
}

// wholeImage is the filters that transform or iterate over all the pixels, and keep a picture.
var wholeImage = []filter.Filter{
	filter.Frequency{Cutoff: 0.1}, filter.Frequency{Pass: filter.Notch, Falloff: filter.Ideal, Cutoff: 0.2, Width: 0.1, Border: kernels.Nearest},
	filter.Deblur{Sigma: 2}, filter.Deblur{Method: filter.RichardsonLucy, PSF: comet, Iterations: 4},
}

func TestWholeImageFiltersKeepFlatFlatAndCopyAlpha(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(3)
		for _, f := range wholeImage[1:] {
			for _, size := range [][2]int{{1, 1}, {2, 9}, {333, 150}} {
				for _, sample := range testkit.Samples()[:2] {
					src := testkit.Draw(withAlpha(format(size[0], size[1], 4, sample)), func(_, _, c int) float64 {
						return [...]float64{sample.White(), 0, 77, float64(rng.IntN(256))}[c]
					})
					if err := testkit.Same(apply(t, dev, src, f), src); err != nil {
						t.Errorf("%+v on %v: %v", f, src.Format, err)
					}
				}
			}
		}
	})
}

func TestWholeImageFiltersLeaveGapsAsTheyAre(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		gaps := map[int]float64{5: math.NaN(), 300: math.Inf(1), 301: -3e38, 999: math.NaN()}
		at := func(x, y, c int) float64 {
			if v, missing := gaps[y*50+x]; missing {
				return v
			}
			return float64(40 - 30*c)
		}
		src := testkit.Draw(format(50, 20, 2, raster.Float32), at)
		for _, f := range wholeImage {
			for i, v := range values(apply(t, dev, src, f)) {
				if _, missing := gaps[i/2]; missing == (math.Abs(v) < 1e20) || !missing && math.Abs(v-float64(40-i%2*30)) > 1e-3 {
					t.Fatalf("%+v: sample %d is %g", f, i, v)
				}
			}
		}
	})
}

func TestSpectrumAgreesWithNumPy(t *testing.T) {
	rng := testkit.Rand(4)
	const terms = "np.fft.fftshift(np.fft.fft2(a @ [0.299, 0.587, 0.114] if a.shape[2] == 3 else a[..., 0]))"
	var questions []testkit.Question
	for _, f := range []raster.Format{format(64, 48, 1, raster.Uint8), format(37, 101, 3, raster.Uint16), format(1, 6, 1, raster.Float32)} {
		src := testkit.Draw(f, func(int, int, int) float64 { return rng.Float64() * f.Sample.White() })
		for _, part := range []string{"np.log1p(abs(%s))", "abs(%s)", "(lambda z: np.dstack([z.real, z.imag]))(%s)"} {
			questions = append(questions, testkit.Question{Image: src, Expression: fmt.Sprintf(part, terms)})
		}
	}
	answers := testkit.AskPython(t, "", questions)
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for i := 0; i < len(questions); i += 3 {
			src := questions[i].Image
			part := func(p filter.Part) *raster.Image { return slow.Float64(apply(t, dev, src, filter.Spectrum{Output: p})) }
			testkit.OK(t, testkit.Near(part(filter.LogMagnitude), answers[i], testkit.Bound{Error: 2e-3}))
			magnitude, phase := part(filter.Magnitude), part(filter.Phase)
			rebuilt := testkit.Draw(answers[i+2].Format, func(x, y, c int) float64 {
				return slow.Pixel(magnitude, x, y)[0] * math.Cos(slow.Pixel(phase, x, y)[0]-float64(c)*math.Pi/2)
			})
			if a, b := testkit.RelativeError(magnitude, answers[i+1]), testkit.RelativeError(rebuilt, answers[i+2]); !(a < 2e-6 && b < 2e-5) {
				t.Errorf("%v: relative errors %g and %g", src.Format, a, b)
			}
		}
	})
}

func TestLowPassWeightsColourByAlpha(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for _, f := range testkit.Formats(60, 41) {
			src, sigma := testkit.Scene(testkit.Rand(5), f), 3.0
			got, bound := apply(t, dev, src, filter.Frequency{Falloff: filter.Bell, Cutoff: 1 / (2 * math.Pi * sigma)}), gaussianBound(src)
			if err := testkit.Near(got, exactBlur(src, filter.Gaussian{Sigma: sigma}), bound); err != nil {
				t.Errorf("%v: %v", f, err)
			}
		}
	})
}
