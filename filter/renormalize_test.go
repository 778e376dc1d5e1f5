package filter_test

import (
	"errors"
	"fmt"
	"image"
	"slices"
	"strings"
	"testing"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sparse"
)

func parseRenormalized(t *testing.T, step string) filter.Filter {
	t.Helper()
	chain, err := filter.Parse(step + " border=renormalize")
	testkit.OK(t, err)
	return chain
}

func TestRenormalizedBlurMeetsTheContract(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(1)
		for range testkit.Trials(4) {
			for _, f := range testkit.Formats(1+rng.IntN(150), 1+rng.IntN(150)) {
				sigmas := []float64{0, 0.6, 1, 3, 5, 7, 10, 20, 50, 300}
				g := filter.Gaussian{SigmaX: testkit.Pick(rng, sigmas), SigmaY: testkit.Pick(rng, sigmas), Border: kernels.Renormalize, Linear: rng.IntN(4) == 0}
				if rng.IntN(3) == 0 && max(g.SigmaX, g.SigmaY) < 20 {
					g.Algo = testkit.Pick(rng, algos)
				}
				checkBlur(t, dev, testkit.Scene(rng, f), g)
			}
		}
		checkBlur(t, dev, testkit.Scene(rng, format(8, 1, 3, raster.Float32)), filter.Gaussian{Sigma: 10_000, Border: kernels.Renormalize})
	})
}

func TestRenormalizedBoxMeetsTheContract(t *testing.T) {
	equal := func(radius, n int) slow.Matrix {
		return slow.Sliding(slices.Repeat(kernels.Taps{1 / float64(2*radius+1)}, 2*radius+1), kernels.Renormalize, n)
	}
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng, radii := testkit.Rand(2), []int{0, 1, 4, 19, 30, 70, 3000}
		for range testkit.Trials(4) {
			for _, f := range testkit.Formats(1+rng.IntN(130), 1+rng.IntN(130)) {
				b := filter.Box{RadiusX: testkit.Pick(rng, radii), RadiusY: testkit.Pick(rng, radii), Border: kernels.Renormalize}
				if max(b.RadiusX, b.RadiusY) < 30 {
					b.Algo = testkit.Pick(rng, algos)
				}
				src, weighted := testkit.Scene(rng, f), f.Alpha == raster.Straight
				want := slow.Product(src, equal(b.RadiusX, f.Width), equal(b.RadiusY, f.Height), kernels.Ends{Weigh: weighted, Unweigh: weighted})
				if err := testkit.Near(apply(t, dev, src, b), want, kernelBound(src)); err != nil {
					t.Fatalf("%+v on %v: %v", b, f, err)
				}
			}
		}
	})
}

func TestRenormalizedKernelsMeetTheContract(t *testing.T) {
	// A diagonal leaves two corners one tap, which is the hardest case for the FFT.
	diagonal := sparse.DrawKernel(image.Pt(11, 11), func(dx, dy int) float64 { return map[bool]float64{true: 1}[dx == dy] })
	lopsided := sparse.NewKernel([]float64{1, 0, 3, 2}, []float64{0, 2, 5, 1})
	product := sparse.NewKernel([]float64{1, 3, 2}, []float64{2, 6, 4})
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(3)
		for range testkit.Trials(4) {
			for _, f := range testkit.Formats(1+rng.IntN(90), 1+rng.IntN(90)) {
				k := []sparse.Kernel{diagonal, lopsided, product}[rng.IntN(3)].Normalized()
				c := filter.Convolve{Kernel: k, Correlate: true, Border: kernels.Renormalize, Algo: testkit.Pick(rng, anyKernel)}
				src, weighted, taps := testkit.Scene(rng, f), f.Alpha == raster.Straight, k.Taps(k.Center())
				want := slow.PerPixel(src, func(int, int) []kernels.Tap { return taps }, c.Border, kernels.Ends{Weigh: weighted, Unweigh: weighted})
				if err := testkit.Near(apply(t, dev, src, c), want, kernelBound(src)); err != nil {
					t.Fatalf("%dx%d kernel by %v on %v: %v", k.Width, k.Height, c.Algo, f, err)
				}
			}
		}
	})
}

func TestRenormalizeAgreesWithSciPy(t *testing.T) {
	const setUp = `
def inside(a, op, total=1):
    return total * op(a) / op(np.ones_like(a))
def gaussian(a, sigma):
    return inside(a, lambda m: ndi.gaussian_filter(m, (sigma, sigma, 0), mode='constant', truncate=9))
def kernel(a, k):
    k = np.array(k, 'f8')[..., None]
    return inside(a, lambda m: ndi.convolve(m, k, mode='constant'), k.sum())`
	cases := [][2]string{
		{"blur sigma=3", "gaussian(a, 3)"},
		{"blur sigma=25", "gaussian(a, 25)"},
		{"sharpen sigma=2 amount=0.5", "1.5*a - 0.5*gaussian(a, 2)"},
		{"box radius=50", "inside(a, lambda m: ndi.uniform_filter(m, (101, 101, 1), mode='constant'))"},
		{"convolve kernel='0 -1 0; -1 5 -1; 0 -1 0'", "kernel(a, [[0, -1, 0], [-1, 5, -1], [0, -1, 0]])"},
		{"convolve kernel='.1 .2; .3 .1; 0 .05' algo=csr", "kernel(a, [[.1, .2], [.3, .1], [0, .05]])"},
		{"convolve kernel='-.1 .8 .3' algo=separable", "kernel(a, [[-.1, .8, .3]])"},
	}
	rng, samples := testkit.Rand(4), testkit.Samples()
	var questions []testkit.Question
	for _, c := range cases {
		for _, sample := range samples {
			questions = append(questions, testkit.Question{Image: testkit.Scene(rng, format(157, 90, 3, sample)), Expression: c[1]})
		}
	}
	answers := testkit.AskPython(t, setUp, questions)
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for i, q := range questions {
			step := cases[i/len(samples)][0]
			if err := testkit.Near(apply(t, dev, q.Image, parseRenormalized(t, step)), answers[i], gaussianBound(q.Image)); err != nil {
				t.Errorf("%s on %v: %v", step, q.Image.Format, err)
			}
		}
	})
}

func TestRenormalizeKeepsFlatImagesFlatAndOpaque(t *testing.T) {
	steps := []string{
		"blur sigma=2", "blur sigma=9", "blur sigma=90 linear", "box radius=3", "box radius=80", "sharpen sigma=3", "guided radius=4",
		"lens radius=6 sides=3", "lens radius=30 algo=fft", "motion length=90 angle=45", "motion length=9 angle=20 algo=acsr",
	}
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(5)
		depths := testkit.Scene(rng, format(83, 70, 1, raster.Uint8))
		filters := []filter.Filter{
			filter.Lens{Radius: 5, DepthMap: depths, Border: kernels.Renormalize},
			filter.Within{Filter: filter.Gaussian{Sigma: 2, Border: kernels.Renormalize}, Regions: []image.Rectangle{image.Rect(0, 0, 9, 9)}},
		}
		for _, step := range steps {
			filters = append(filters, parseRenormalized(t, step))
		}
		for _, f := range testkit.Formats(83, 70)[:16] {
			white := f.Sample.White()
			flat := testkit.Draw(f, func(_, _, c int) float64 { return [...]float64{white / 3, white, 1, white}[c] })
			for _, each := range filters {
				if err := testkit.Same(apply(t, dev, flat, each), flat); err != nil {
					t.Errorf("%.60s on %v: %v", fmt.Sprintf("%+v", each), f, err)
				}
			}
		}
	})
}

func TestRenormalizeWithADepthMapMatchesTheEvenLens(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		src := testkit.Scene(testkit.Rand(6), withAlpha(format(60, 45, 4, raster.Float32)))
		lens := filter.Lens{Radius: 7, Sides: 5, Border: kernels.Renormalize}
		want := apply(t, dev, src, lens)
		lens.DepthMap = testkit.Draw(format(60, 45, 1, raster.Uint8), func(_, _, _ int) float64 { return 255 })
		testkit.OK(t, testkit.Near(apply(t, dev, src, lens), want, kernelBound(src)))
	})
}

func TestRenormalizeGivesTheSameBytesInBands(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		src := testkit.Scene(testkit.Rand(7), withAlpha(format(150, 2500, 4, raster.Uint8)))
		for _, step := range []string{"blur sigma=3", "blur sigma=15", "box radius=45", "lens radius=3"} {
			prog, err := filter.Compile(dev, src.Format, parseRenormalized(t, step))
			testkit.OK(t, err)
			streamed := raster.New(src.Format)
			testkit.OK(t, errors.Join(prog.Stream(t.Context(), raster.NewCursor(streamed), raster.NewCursor(src)), prog.Close()))
			if err := testkit.Same(streamed, apply(t, dev, src, parseRenormalized(t, step))); err != nil {
				t.Errorf("%s: %v", step, err)
			}
		}
	})
}

func TestRenormalizeIsRefusedWhereItMeansNothing(t *testing.T) {
	src := raster.New(format(120, 120, 1, raster.Uint16))
	for step, remedy := range map[string]string{
		"median": "nearest", "bilateral": "nearest", "threshold method=sauvola": "nearest", "frequency": "nearest",
		"deblur": "nearest", "deblur method=rl": "nearest",
		"edges": "nearest", "edges algo=direct": "nearest", "edges method=canny": "nearest", "edges method=log": "nearest", "edges method=laplacian": "nearest",
		"convolve kernel='1 0 -1'": "nearest", "convolve kernel='0 0 1'": "nearest", "convolve kernel='1 -1 1'": "nearest",
		"motion length=90 angle=45 algo=fft": "use auto",
	} {
		_, err := filter.ApplyOn(t.Context(), cpu.New(cpu.Options{}), src, parseRenormalized(t, step))
		if !errors.Is(err, fault.ErrParameter) || !strings.Contains(err.Error(), "renormalize") || !strings.Contains(err.Error(), remedy) {
			t.Errorf("%s: got %v, want an error that names the border and %q", step, err, remedy)
		}
	}
}
