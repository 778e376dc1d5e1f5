package filter_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

var borders = []kernels.Border{kernels.Reflect, kernels.Mirror, kernels.Nearest, kernels.Wrap, kernels.Constant}

func apply(t *testing.T, dev kernels.Device, src *raster.Image, f filter.Filter) *raster.Image {
	t.Helper()
	out, err := filter.ApplyOn(t.Context(), dev, src, f)
	testkit.OK(t, err)
	return out.(*raster.Image)
}

func format(width, height, channels int, sample raster.Sample) raster.Format {
	return raster.Format{Width: width, Height: height, Channels: channels, Sample: sample}
}

func withAlpha(f raster.Format) raster.Format {
	f.Alpha = raster.Straight
	return f
}

// gaussianBound is the accuracy contract of a blur of src.
func gaussianBound(src *raster.Image) testkit.Bound {
	b := testkit.Bound{Error: 2e-4 * testkit.Largest(src)}
	if src.Sample == raster.Uint8 {
		b.Error = 0.4999
	}
	if src.Alpha == raster.Straight {
		b.Opaque = src.Sample.White()
	}
	return b
}

// exactBlur is the definition of g, in float64.
func exactBlur(src *raster.Image, g filter.Gaussian) *raster.Image {
	x, y := slow.Gaussian(g.Sigma+g.SigmaX, g.Border, src.Width), slow.Gaussian(g.Sigma+g.SigmaY, g.Border, src.Height)
	if !g.Linear {
		weighted := src.Alpha == raster.Straight
		return slow.Product(src, x, y, kernels.Ends{Weigh: weighted, Unweigh: weighted})
	}
	full, unit, premultiplied := kernels.FullRange(src.Sample), kernels.FullRange(raster.Float32), src.Alpha == raster.Premultiplied
	light := slow.Apply(kernels.Convert{From: full, To: unit, Curve: kernels.ToLinear, Unpremultiply: premultiplied}, src)
	light = slow.Product(light, x, y, kernels.Ends{Weigh: src.Alpha != raster.NoAlpha, Unweigh: src.Alpha != raster.NoAlpha})
	return slow.Apply(kernels.Convert{From: unit, To: full, Curve: kernels.ToSRGB, Premultiply: premultiplied}, light)
}

func checkBlur(t *testing.T, dev kernels.Device, src *raster.Image, g filter.Gaussian) {
	t.Helper()
	got := apply(t, dev, src, g)
	if got.Format != src.Format {
		t.Fatalf("%+v turned %v into %v", g, src.Format, got.Format)
	}
	if err := testkit.Near(got, exactBlur(src, g), gaussianBound(src)); err != nil {
		t.Fatalf("%+v on %v: %v", g, src.Format, err)
	}
}

func TestBlurMeetsTheContract(t *testing.T) {
	sigmas := []float64{0, 0.3, 0.6, 1, 1.7, 3, 4.5, 7, 10, 13, 20, 50, 300}
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(1)
		for range testkit.Trials(8) {
			for _, f := range testkit.Formats(1+rng.IntN(150), 1+rng.IntN(150)) {
				g := filter.Gaussian{Sigma: testkit.Pick(rng, sigmas), Border: testkit.Pick(rng, borders), Linear: rng.IntN(4) == 0}
				if rng.IntN(3) == 0 {
					g.Sigma, g.SigmaX, g.SigmaY = 0, g.Sigma, testkit.Pick(rng, sigmas)
				}
				checkBlur(t, dev, testkit.Scene(rng, f), g)
			}
		}
	})
}

func TestBlurAgreesWithSciPy(t *testing.T) {
	const weighted = `
def blur(a, sigma, mode, alpha):
    g = lambda m: ndi.gaussian_filter(m, sigma + (0,), mode=mode, truncate=9)
    if not alpha:
        return g(a)
    weight = g(a[..., -1:])
    return np.dstack([g(a[..., :-1] * a[..., -1:]) / np.maximum(weight, 1e-300), weight])`
	rng := testkit.Rand(2)
	var questions []testkit.Question
	var blurs []filter.Gaussian
	for _, border := range borders {
		for _, sigma := range [][2]float64{{1, 1}, {3, 3}, {10, 10}, {50, 50}, {2, 17}, {6, 0}} {
			for _, f := range []raster.Format{testkit.Pick(rng, testkit.Formats(157, 90)), withAlpha(format(90, 157, 4, raster.Uint8))} {
				blurs = append(blurs, filter.Gaussian{SigmaX: sigma[0], SigmaY: sigma[1], Border: border})
				questions = append(questions, testkit.Question{
					Image:      testkit.Scene(rng, f),
					Expression: fmt.Sprintf("blur(a, (%g, %g), '%v', %d == %d)", sigma[1], sigma[0], border, f.Alpha, raster.Straight),
				})
			}
		}
	}
	answers := testkit.AskPython(t, weighted, questions)
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for i, q := range questions {
			if err := testkit.Near(apply(t, dev, q.Image, blurs[i]), answers[i], gaussianBound(q.Image)); err != nil {
				t.Errorf("%s on %v: %v", q.Expression, q.Image.Format, err)
			}
		}
	})
}

func TestBlurMayBeWiderThanTheImage(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(3)
		for _, border := range borders {
			for _, sample := range testkit.Samples() {
				for _, sigma := range []float64{250, 10_000} {
					checkBlur(t, dev, testkit.Scene(rng, format(8, 8, 3, sample)), filter.Gaussian{Sigma: sigma, Border: border})
				}
			}
		}
	})
}

func TestTinyBlurIsTheIdentity(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(4)
		for _, f := range testkit.Formats(37, 21) {
			src := testkit.Scene(rng, f)
			testkit.OK(t, testkit.Same(apply(t, dev, src, filter.Gaussian{Sigma: 0.1}), src))
		}
	})
}

// Both sides of each change of algorithm are near the one true result, so there is no jump.
func TestBlurHasNoJumpBetweenAlgorithms(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(5)
		for _, sample := range testkit.Samples() {
			src := testkit.Scene(rng, format(120, 100, 1, sample))
			// The format between the first two steps tells the algorithm and its grid.
			algorithm := func(sigma float64) string {
				prog, err := filter.Compile(dev, src.Format, filter.Gaussian{Sigma: sigma})
				testkit.OK(t, err)
				defer func() { testkit.OK(t, prog.Close()) }()
				_, result, _ := strings.Cut(prog.Explain()[0], "->")
				return result
			}
			changes := 0
			for sigma := 0.25; sigma < 25; sigma += 0.25 {
				if below := sigma - 0.25; algorithm(below) != algorithm(sigma) {
					changes++
					checkBlur(t, dev, src, filter.Gaussian{Sigma: below})
					checkBlur(t, dev, src, filter.Gaussian{Sigma: sigma})
				}
			}
			if changes == 0 {
				t.Errorf("%v never changed algorithm", sample)
			}
		}
	})
}

func TestFlatStaysFlat(t *testing.T) {
	sigmas := []float64{0.5, 1, 2, 3, 5, 7.7, 10, 14, 33, 250, 10_000}
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(6)
		check := func(sample raster.Sample, level, sigma float64) {
			f := format(70, 45, 1+rng.IntN(4), sample)
			if f.Channels%2 == 0 && rng.IntN(2) == 0 {
				f = withAlpha(f)
			}
			src := testkit.Draw(f, func(int, int, int) float64 { return level })
			g := filter.Gaussian{Sigma: sigma, Border: testkit.Pick(rng, borders[:4]), Linear: rng.IntN(4) == 0}
			if err := testkit.Same(apply(t, dev, src, g), src); err != nil {
				t.Fatalf("%+v on %v: %v", g, f, err)
			}
		}
		for level := range 256 {
			check(raster.Uint8, float64(level), sigmas[level%len(sigmas)])
		}
		for _, sigma := range sigmas {
			check(raster.Uint8, 255, sigma)
			check(raster.Uint16, 65535, sigma)
			check(raster.Uint16, 65534, sigma)
		}
	})
}

func TestTransparentColourDoesNotBleed(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for _, sample := range testkit.Samples()[:2] {
			white := sample.White()
			src := testkit.Draw(withAlpha(format(200, 40, 4, sample)), func(x, _, c int) float64 {
				return [][]float64{{white, 0, 0, white}, {0, white, 0, 0}}[x/100][c]
			})
			for _, sigma := range []float64{1, 3, 10, 30} {
				for _, linear := range []bool{false, true} {
					for p := range slices.Chunk(slow.Values(slow.Float64(apply(t, dev, src, filter.Gaussian{Sigma: sigma, Linear: linear}))), 4) {
						if p[3] > 0 && !slices.Equal(p[:3], []float64{white, 0, 0}) {
							t.Fatalf("%v, sigma %g, linear %v: a visible pixel is %v", sample, sigma, linear, p)
						}
					}
				}
			}
		}
	})
}

func TestLinearLightKeepsBrightness(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		src := testkit.Draw(format(64, 64, 1, raster.Uint8), func(x, y, _ int) float64 { return float64((x + y) % 2 * 255) })
		for linear, want := range map[bool]float64{false: 127.5, true: 187.5} {
			got := apply(t, dev, src, filter.Gaussian{Sigma: 3, Border: kernels.Wrap, Linear: linear})
			if low, high := float64(slices.Min(got.Pix)), float64(slices.Max(got.Pix)); low < want-1 || high > want+1 {
				t.Errorf("linear %v: got %g to %g, want about %g", linear, low, high, want)
			}
		}
	})
}

func TestBadValuesReachNoFartherThanFiveSigma(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(7)
		for _, sigma := range []float64{1, 4, 12, 18.5, 30} {
			for _, border := range borders {
				const n = 330
				bad, badX, badY := testkit.Pick(rng, []float64{math.NaN(), math.Inf(1), -3e38, 1e20}), rng.IntN(n), rng.IntN(9)
				src := testkit.Draw(format(n, n, 1, raster.Float32), func(int, int, int) float64 { return 1 })
				src.Store([]float64{bad}, badX, badY)
				apart := func(a, b int) float64 {
					d := math.Abs(float64(a - b))
					if border == kernels.Wrap {
						return min(d, n-d)
					}
					return d
				}
				for i, v := range raster.Cast[float32](apply(t, dev, src, filter.Gaussian{Sigma: sigma, Border: border}).Pix) {
					d := max(apart(i%n, badX), apart(i/n, badY))
					if sound := 0 <= v && v < 1.001; d > 5*sigma && !sound || d < sigma && sound {
						t.Fatalf("sigma %g, %v: %g at (%d, %d) left %g at a distance of %g", sigma, border, bad, badX, badY, v, d)
					}
				}
			}
		}
	})
}

func TestConsecutiveBlursRoundOnce(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		src := testkit.Scene(testkit.Rand(8), format(99, 77, 3, raster.Uint8))
		first, second := filter.Gaussian{Sigma: 1}, filter.Gaussian{SigmaX: 0.5}
		want := exactBlur(exactBlur(src, first), second)
		testkit.OK(t, testkit.Near(apply(t, dev, src, filter.Chain{first, second}), want, testkit.Bound{Error: 2 * 2e-4 * 255}))
	})
}

func TestGoroutinesShareADevice(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		src := testkit.Scene(testkit.Rand(9), withAlpha(format(301, 200, 4, raster.Uint8)))
		var group sync.WaitGroup
		start := make(chan struct{})
		for i := range 16 {
			g := filter.Gaussian{Sigma: 0.5 + float64(i*i)/8}
			want := apply(t, dev, src, g)
			group.Go(func() {
				<-start
				for range 3 {
					got, err := filter.ApplyOn(t.Context(), dev, src, g)
					if err == nil {
						err = testkit.Same(got.(*raster.Image), want)
					}
					if err != nil {
						t.Errorf("%+v: %v", g, err)
					}
				}
			})
		}
		close(start)
		group.Wait()
	})
}

func TestBadParametersAreNamed(t *testing.T) {
	src := raster.New(format(4, 4, 1, raster.Uint8))
	for g, name := range map[filter.Gaussian]string{
		{Sigma: math.NaN()}: "sigma", {Sigma: math.Inf(1)}: "sigma", {Sigma: -1}: "sigma", {Sigma: 1e18}: "sigma",
		{SigmaY: 10_001}: "sigma", {Sigma: 1, SigmaX: 2}: "1 and also 2,0", {Border: 9}: "border",
	} {
		if _, err := filter.Apply(t.Context(), src, g); !errors.Is(err, fault.ErrParameter) || !strings.Contains(err.Error(), name) {
			t.Errorf("%+v: got %v, want a bad parameter that names %s", g, err, name)
		}
	}
}
