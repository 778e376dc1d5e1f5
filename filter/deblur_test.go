package filter_test

import (
	"errors"
	"fmt"
	"image"
	"math"
	"slices"
	"testing"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sparse"
)

// comet is a blur with no symmetry.
var comet = sparse.NewKernel([]float64{0, 1, 2, 0, 0}, []float64{1, 3, 9, 4, 2}, []float64{0, 0, 1, 3, 1}).Normalized()

func blurredBy(src *raster.Image, k sparse.Kernel, border kernels.Border) *raster.Image {
	s := sparse.Centered(k, border).Flipped()
	taps := s.Kernel.Taps(s.Anchor)
	exact := slow.PerPixel(src, func(int, int) []kernels.Tap { return taps }, border, kernels.Ends{})
	return testkit.Draw(src.Format, func(x, y, c int) float64 { return slow.Pixel(exact, x, y)[c] })
}

func TestDeblurAgreesWithScikitImage(t *testing.T) {
	src := blurredBy(testkit.Scene(testkit.Rand(1), format(260, 201, 1, raster.Float32)), comet, kernels.Reflect)
	psf := pythonKernel(comet) + "[..., 0]"
	wiener := testkit.Question{Image: src, Expression: fmt.Sprintf("wiener(a[..., 0], %s, 0.02, clip=False)", psf)}
	lucy := testkit.Question{Image: src, Expression: fmt.Sprintf("richardson_lucy(a[..., 0], %s, 12, clip=False)", psf)}
	answers := testkit.AskPython(t, "from skimage.restoration import wiener, richardson_lucy", []testkit.Question{wiener, lucy})
	inner := image.Rect(50, 50, 210, 151)
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for _, border := range borders {
			for i, d := range []filter.Deblur{{Balance: 0.02}, {Method: filter.RichardsonLucy, Iterations: 12}, {Method: filter.RichardsonLucy, Iterations: 12, Algo: sparse.FFT}} {
				d.PSF, d.Border = comet, border
				got, want := apply(t, dev, src, d), answers[min(i, 1)]
				// Its Wiener filter wraps round, as ours can.
				if i > 0 || border != kernels.Wrap {
					got, want = got.Crop(inner), want.Crop(inner)
				}
				if err := testkit.Near(got, want, testkit.Bound{Error: 1e-4}); err != nil {
					t.Errorf("case %d, border %v: %v", i, border, err)
				}
			}
		}
	})
}

func TestTransposedIsTheExactAdjoint(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(2)
		for trial := range testkit.Trials(40) {
			s := sparse.Centered(randomKernel(rng, false), borders[trial%5])
			if s.Anchor.X = rng.IntN(s.Kernel.Width); trial%4 == 0 {
				s = sparse.Centered(sparse.NewKernel([]float64{1, 2, 1}, []float64{0, -3, 0}, []float64{1, 2, 1}), s.Border)
			}
			src := testkit.Scene(rng, format(1+rng.IntN(30), 1+rng.IntN(90), 1+rng.IntN(4), raster.Float32))
			matrix, err := s.Adjoint(src.Width, src.Height)
			testkit.OK(t, err)
			got := apply(t, dev, src, filter.Multiply{Operator: s.Transposed(src.Width, src.Height), Algo: testkit.Pick(rng, []sparse.Algo{sparse.Auto, sparse.FFT})})
			if err := testkit.Near(got, apply(t, dev, src, filter.SpMV{Matrix: matrix}), testkit.Bound{Error: 1e-4}); err != nil {
				t.Fatalf("%+v on %v: %v", s, src.Format, err)
			}
		}
	})
}

// The left half is black and the right edge white, which wrapping round would set side by side.
func TestDeblurMeetsBlackAreasAndBrightBorders(t *testing.T) {
	sharp := testkit.Draw(format(400, 90, 1, raster.Float32), func(x, _, _ int) float64 { return float64(x / 200) })
	disk := sparse.DrawKernel(image.Pt(4, 4), func(dx, dy int) float64 { return max(0, min(1, 4.5-math.Hypot(float64(dx), float64(dy)))) }).Normalized()
	src := blurredBy(sharp, disk, kernels.Reflect)
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for _, d := range []filter.Deblur{{}, {Method: filter.RichardsonLucy, Algo: sparse.Direct}, {Method: filter.RichardsonLucy, Algo: sparse.FFT}} {
			d.PSF = disk
			got := apply(t, dev, src, d)
			for _, side := range []image.Rectangle{image.Rect(0, 0, 60, 90), image.Rect(340, 0, 400, 90)} {
				testkit.OK(t, testkit.Near(got.Crop(side), sharp.Crop(side), testkit.Bound{Error: 2e-3}))
			}
			if before, after := testkit.RelativeError(src, sharp), testkit.RelativeError(got, sharp); !(after < 0.8*before) {
				t.Errorf("%v %v: the error went from %g to %g", d.Method, d.Algo, before, after)
			}
			if black := values(apply(t, dev, raster.New(src.Format), d)); slices.Max(black) != 0 || slices.Min(black) != 0 {
				t.Errorf("%v %v: black became %g to %g", d.Method, d.Algo, slices.Min(black), slices.Max(black))
			}
		}
	})
}

func TestTheMostIterationsRun(t *testing.T) {
	sharp := testkit.Draw(format(24, 16, 1, raster.Uint8), func(x, y, _ int) float64 { return float64(40 + 150*((x/4+y/4)%2)) })
	src := blurredBy(slow.Float64(sharp), comet, kernels.Mirror)
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		got := apply(t, dev, src, filter.Deblur{Method: filter.RichardsonLucy, PSF: comet, Iterations: 1000, Border: kernels.Mirror})
		if off := testkit.RelativeError(got, sharp); !(off < 0.03) {
			t.Errorf("relative error %g", off)
		}
	})
}

func TestUnsuitableBlursAreRefused(t *testing.T) {
	for name, d := range map[string]filter.Deblur{
		"zero sum":        {PSF: sparse.NewKernel([]float64{1, -1})},
		"negative for rl": {PSF: sparse.NewKernel([]float64{3, -1}), Method: filter.RichardsonLucy},
		"two blurs":       {PSF: comet, Sigma: 2},
		"wiener steps":    {Iterations: 5},
		"rl balance":      {Method: filter.RichardsonLucy, Balance: 1},
		"NaN":             {Balance: math.NaN()},
	} {
		if _, err := filter.Apply(t.Context(), raster.New(format(9, 9, 1, raster.Uint8)), d); !errors.Is(err, fault.ErrParameter) {
			t.Errorf("%s: got %v, want a bad parameter", name, err)
		}
	}
}
