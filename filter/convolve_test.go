package filter_test

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"math"
	"math/rand/v2"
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

var (
	algos = []sparse.Algo{sparse.Auto, sparse.Direct, sparse.Separable, sparse.CSR, sparse.ACSR, sparse.FFT}
	// anyKernel is the algorithms that take a kernel which is not separable.
	anyKernel = []sparse.Algo{sparse.Auto, sparse.Direct, sparse.CSR, sparse.ACSR, sparse.FFT}
	asFloat   = filter.Depth{Sample: raster.Float32}
)

func values(m *raster.Image) []float64 { return slow.Values(slow.Float64(m)) }

// rows returns a one-channel image.
func rows(sample raster.Sample, lines ...[]float64) *raster.Image {
	return testkit.Draw(format(len(lines[0]), len(lines), 1, sample), func(x, y, _ int) float64 { return lines[y][x] })
}

func expect(t *testing.T, what string, got *raster.Image, want ...float64) {
	t.Helper()
	if !slices.EqualFunc(values(got), want, func(a, b float64) bool { return math.Abs(a-b) < 1e-3 || math.IsNaN(a) && math.IsNaN(b) }) {
		t.Errorf("%s: got %g, want %g", what, values(got), want)
	}
}

func magnitudes(k sparse.Kernel) (sum float64) {
	for _, w := range k.Weights {
		sum += math.Abs(w)
	}
	return sum
}

// kernelBound is the accuracy contract for a kernel whose magnitudes sum to one.
func kernelBound(src *raster.Image) testkit.Bound {
	b := gaussianBound(src)
	if src.Sample != raster.Uint8 {
		b.Error = 1e-5 * testkit.Largest(src)
	}
	return b
}

func randomKernel(rng *rand.Rand, separable bool) sparse.Kernel {
	sides := []int{1, 2, 3, 3, 4, 5, 8, 11}
	k := sparse.Kernel{Width: testkit.Pick(rng, sides), Height: testkit.Pick(rng, sides)}
	if separable && rng.IntN(6) == 0 {
		k.Width = 140
	}
	lowest := testkit.Pick(rng, []float64{0, -0.4})
	random := func(n int) []float64 {
		weights := make([]float64, n)
		for i := range weights {
			if i == n/2 || rng.IntN(5) > 0 {
				weights[i] = lowest + rng.Float64()
			}
		}
		return weights
	}
	k.Weights = random(k.Width * k.Height)
	if separable {
		row, column := random(k.Width), random(k.Height)
		for i := range k.Weights {
			k.Weights[i] = row[i%k.Width] * column[i/k.Width]
		}
	}
	gain := magnitudes(k)
	for i := range k.Weights {
		k.Weights[i] /= gain
	}
	return k
}

func pythonKernel(k sparse.Kernel) string {
	return fmt.Sprintf("np.reshape(%s, (%d, %d, 1))", strings.ReplaceAll(fmt.Sprint(k.Weights), " ", ","), k.Height, k.Width)
}

func TestEveryStorageAgreesWithSciPy(t *testing.T) {
	rng := testkit.Rand(1)
	var questions []testkit.Question
	var filters [][]filter.Convolve
	for trial := range testkit.Trials(100) {
		separable := trial%2 == 0
		c := filter.Convolve{Kernel: randomKernel(rng, separable), Correlate: rng.IntN(2) == 0, Border: borders[trial%5]}
		origin := image.Point{}
		if rng.IntN(3) == 0 {
			c.Anchor = &image.Point{rng.IntN(c.Kernel.Width), rng.IntN(c.Kernel.Height)}
			origin = c.Anchor.Sub(c.Kernel.Center())
		}
		// SciPy's 2-D reflection fails for a kernel several times as wide as the image.
		f := format(c.Kernel.Width+rng.IntN(60), c.Kernel.Height+rng.IntN(80), 1+rng.IntN(4), testkit.Pick(rng, testkit.Samples()))
		name := map[bool]string{false: "convolve", true: "correlate"}[c.Correlate]
		questions = append(questions, testkit.Question{
			Image:      testkit.Scene(rng, f),
			Expression: fmt.Sprintf("ndi.%s(a, %s, mode='%v', origin=(%d, %d, 0))", name, pythonKernel(c.Kernel), c.Border, origin.Y, origin.X),
		})
		filters = append(filters, nil)
		for _, c.Algo = range map[bool][]sparse.Algo{true: algos, false: anyKernel}[separable] {
			filters[trial] = append(filters[trial], c)
		}
	}
	answers := testkit.AskPython(t, "", questions)
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for i, q := range questions {
			for _, c := range filters[i] {
				if err := testkit.Near(apply(t, dev, q.Image, c), answers[i], kernelBound(q.Image)); err != nil {
					t.Fatalf("%+v on %v: %v", c, q.Image.Format, err)
				}
			}
		}
	})
}

// exactProduct is the definition of a multiplication, alpha included.
func exactProduct(src *raster.Image, taps func(x, y int) []kernels.Tap, border kernels.Border, averages bool) *raster.Image {
	weighted := averages && src.Alpha == raster.Straight
	want := slow.PerPixel(src, taps, border, kernels.Ends{Weigh: weighted, Unweigh: weighted})
	if !averages && src.Alpha != raster.NoAlpha {
		for i, v := range values(src) {
			if i%src.Channels == src.Channels-1 {
				slow.Values(want)[i] = v
			}
		}
	}
	return want
}

func TestEveryStorageMeetsTheDefinition(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(2)
		for range testkit.Trials(8) {
			for _, f := range testkit.Formats(1+rng.IntN(40), 1+rng.IntN(90)) {
				separable := rng.IntN(2) == 0
				op := sparse.Centered(randomKernel(rng, separable), testkit.Pick(rng, borders))
				if f.Alpha == raster.Premultiplied && !op.Averages() {
					continue // TestPremultipliedMatchesStraight has these
				}
				src, taps := testkit.Scene(rng, f), op.Kernel.Taps(op.Anchor)
				want := exactProduct(src, func(int, int) []kernels.Tap { return taps }, op.Border, op.Averages())
				for _, algo := range map[bool][]sparse.Algo{true: algos, false: anyKernel}[separable] {
					c := filter.Convolve{Kernel: op.Kernel, Correlate: true, Border: op.Border, Algo: algo}
					if err := testkit.Near(apply(t, dev, src, c), want, kernelBound(src)); err != nil {
						t.Fatalf("%+v on %v: %v", c, f, err)
					}
				}
			}
		}
	})
}

func TestEveryStorageBlurs(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(3)
		for _, algo := range algos {
			for i, g := range []filter.Gaussian{{Sigma: 0.1}, {Sigma: 1}, {Sigma: 2.5, Linear: true}, {SigmaX: 20, SigmaY: 0.7}, {SigmaY: 3}} {
				g.Algo, g.Border = algo, borders[(i+int(algo))%5]
				checkBlur(t, dev, testkit.Scene(rng, testkit.Pick(rng, testkit.Formats(61, 70))), g)
			}
		}
	})
}

func TestConvolutionFlipsAndCorrelationDoesNot(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for _, algo := range algos {
			c := filter.Convolve{Kernel: sparse.NewKernel([]float64{1, 2, 3}), Algo: algo}
			impulse := rows(raster.Uint8, []float64{0, 0, 1, 0, 0})
			expect(t, "convolve "+algo.String(), apply(t, dev, impulse, c), 0, 1, 2, 3, 0)
			c.Correlate = true
			expect(t, "correlate "+algo.String(), apply(t, dev, impulse, c), 0, 3, 2, 1, 0)

			below := filter.Chain{filter.Convolve{Kernel: sparse.NewKernel([]float64{300, -1}), Algo: algo}, asFloat}
			expect(t, "unclamped "+algo.String(), apply(t, dev, impulse, below), 0, 300, -1, 0, 0)

			c.Kernel, impulse = sparse.NewKernel([]float64{1, 2}, []float64{3, 6}), rows(raster.Uint8, []float64{0, 0, 0}, []float64{0, 1, 0}, []float64{0, 0, 0})
			expect(t, "correlate 2x2 "+algo.String(), apply(t, dev, impulse, c), 0, 0, 0, 0, 6, 3, 0, 2, 1)
			c.Correlate = false
			expect(t, "convolve 2x2 "+algo.String(), apply(t, dev, impulse, c), 1, 2, 0, 3, 6, 0, 0, 0, 0)
		}
	})
}

func TestNormalizeTreatsCancellingWeightsAsZeroSum(t *testing.T) {
	impulse, dev := rows(raster.Float32, []float64{0, 0, 3, 0, 0}), cpu.New(cpu.Options{})
	for _, c := range []struct{ weights, want []float64 }{
		{[]float64{0.1, 0.2, -0.3}, []float64{0, 1, 2, -3, 0}},
		{[]float64{float64(float32(0.1)), float64(float32(0.2)), float64(float32(-0.3))}, []float64{0, 1, 2, -3, 0}},
		{[]float64{-1, -1, -1}, []float64{0, 1, 1, 1, 0}},
		{[]float64{0, 0, 0}, []float64{0, 0, 0, 0, 0}},
	} {
		expect(t, fmt.Sprint(c.weights), apply(t, dev, impulse, filter.Convolve{Kernel: sparse.NewKernel(c.weights), Normalize: true}), c.want...)
	}
}

func TestNaNReachesOnlyItsWindow(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		line := slices.Repeat([]float64{1}, 20)
		line[9] = math.NaN()
		for _, algo := range algos {
			for _, weights := range [][]float64{{1, 1}, {1, 1, 1}, {1, 1, 1, 1}, {1, 0, 1}} {
				box := filter.Convolve{Kernel: sparse.NewKernel(weights), Normalize: true, Algo: algo}
				got := values(apply(t, dev, rows(raster.Float32, line), box))
				if n := len(slices.DeleteFunc(got, func(v float64) bool { return !math.IsNaN(v) })); float64(n) != magnitudes(box.Kernel) {
					t.Errorf("%v: %v gave %d NaNs", algo, weights, n)
				}
			}
		}
	})
}

func TestAutoFindsSeparableKernels(t *testing.T) {
	for text, want := range map[string]string{
		"1 2 1; 2 4 2; 1 2 1": "separable", "1 0 -1; 2 0 -2; 1 0 -1": "separable", "0.1 0.2 0.3; 0.3 0.6 0.9; 0.7 1.4 2.1": "separable",
		"1 2 1; 2 4.001 2; 1 2 1": "direct stencil, 9 taps", "0 1 0; 1 1 1; 0 1 0": "direct stencil, 5 taps",
	} {
		chain, err := filter.Parse("convolve kernel='" + text + "'")
		testkit.OK(t, err)
		if got := compile(t, cpu.New(cpu.Options{}), format(9, 9, 1, raster.Uint8), chain).Explain()[0]; !strings.HasPrefix(got, want) {
			t.Errorf("%s ran as %s", text, got)
		}
	}
}

func TestPremultipliedMatchesStraight(t *testing.T) {
	steps := []filter.Filter{
		filter.Convolve{Kernel: sparse.NewKernel([]float64{0, -1, 0}, []float64{-1, 5, -1}, []float64{0, -1, 0})},
		filter.Sharpen{Sigma: 1, Amount: 2}, filter.Invert{}, filter.Normalize{}, filter.Gray{},
		filter.Depth{Sample: raster.Uint8, Range: kernels.Range{Low: 50, High: 150}},
		filter.Chain{filter.Edges{Output: kernels.AlongX}, filter.Depth{Sample: raster.Uint8}},
	}
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng, r := testkit.Rand(4), image.Rect(0, 0, 30, 20)
		straight, premultiplied := image.NewNRGBA(r), image.NewRGBA(r)
		for i := range r.Dx() * r.Dy() {
			// These colours survive premultiplying by these alphas.
			level := func() uint8 { return uint8(15 + 15*rng.IntN(15)) }
			c := color.NRGBA{level(), level(), level(), testkit.Pick(rng, []uint8{51, 85, 255})}
			straight.SetNRGBA(i%r.Dx(), i/r.Dx(), c)
			premultiplied.Set(i%r.Dx(), i/r.Dx(), c)
		}
		for _, f := range steps {
			want, err := filter.ApplyOn(t.Context(), dev, straight, f)
			testkit.OK(t, err)
			got, err := filter.ApplyOn(t.Context(), dev, premultiplied, f)
			testkit.OK(t, err)
			for i := range r.Dx() * r.Dy() {
				x, y := i%r.Dx(), i/r.Dx()
				g, w := color.RGBAModel.Convert(got.At(x, y)).(color.RGBA), color.RGBAModel.Convert(want.At(x, y)).(color.RGBA)
				if math.Abs(float64(g.G)-float64(w.G)) > 1 || g.G > g.A || g.A != straight.NRGBAAt(x, y).A || w.A != g.A {
					t.Fatalf("%+v at (%d, %d): %v from RGBA, %v from NRGBA", f, x, y, g, w)
				}
			}
		}
	})
}

func TestSpMVAndItsAdjoint(t *testing.T) {
	a := &sparse.Matrix{Rows: 4, Cols: 4, RowStart: []int32{0, 1, 3, 3, 4}, Col: []int32{3, 0, 1, 2}, Val: []float32{1, 2, -1, 0.5}}
	src := rows(raster.Float32, []float64{1, 10}, []float64{100, 1000})
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for _, algo := range []sparse.Algo{sparse.Auto, sparse.CSR, sparse.ACSR} {
			expect(t, "product", apply(t, dev, src, filter.SpMV{Matrix: a, Algo: algo}), 1000, -8, 0, 50)
			expect(t, "adjoint", apply(t, dev, src, filter.SpMV{Matrix: a, Adjoint: true, Algo: algo}), 20, -10, 500, 1)
		}
	})
}

func TestFiltersRefuseWhatTheyCannotDo(t *testing.T) {
	one, cross := sparse.NewKernel([]float64{1}), sparse.NewKernel([]float64{0, 1}, []float64{1, 0})
	src, dark := raster.New(format(4, 4, 1, raster.Uint8)), image.NewGray(image.Rect(0, 0, 4, 4))
	coloured := image.NewRGBA(dark.Rect)
	coloured.Pix[1] = 9
	for _, c := range []struct {
		f    filter.Filter
		want string
	}{
		{filter.Convolve{}, "kernel is not set"},
		{filter.Convolve{Kernel: sparse.NewKernel([]float64{1, 2}, []float64{1})}, "one length"},
		{filter.Convolve{Kernel: sparse.NewKernel([]float64{1, math.NaN()})}, "column 2"},
		{filter.Convolve{Kernel: one, Anchor: &image.Point{1, 0}}, "anchor"},
		{filter.Convolve{Kernel: cross, Algo: sparse.Separable}, "not a column times a row"},
		{filter.Convolve{Kernel: one, Algo: 99}, "algo"},
		{filter.SpMV{}, "matrix is not set"},
		{filter.SpMV{Matrix: &sparse.Matrix{Rows: 1, Cols: 1, RowStart: []int32{0, 0}}}, "16"},
		{filter.Gaussian{Sigma: 5000, Border: kernels.Nearest, Algo: sparse.Direct}, "algo"},
		{filter.Sharpen{Amount: -1}, "amount"},
		{filter.Motion{Length: 1e9}, "length"},
		{filter.Lens{Sides: 2}, "sides"},
		{filter.Lens{Focus: 0.5}, "depth-map"},
		{filter.Lens{DepthMap: dark, Radius: 500}, "128"},
		{filter.Lens{DepthMap: dark.SubImage(image.Rect(0, 0, 3, 4))}, "3x4, but the image is 4x4"},
		{filter.Lens{DepthMap: coloured}, "colour"},
		{filter.Lens{DepthMap: testkit.Draw(src.WithSample(raster.Float32), func(int, int, int) float64 { return 7 })}, "from 0 to 1"},
		{filter.Edges{Method: filter.Canny, Low: 9, High: 3}, "low"},
		{filter.Edges{High: 3}, "canny"},
		{filter.Edges{Method: filter.DoG, Output: kernels.Angle}, "output"},
		{filter.Edges{Method: filter.LoG, Sigma: 0.1}, "laplacian"},
	} {
		if _, err := filter.Apply(t.Context(), src, c.f); !errors.Is(err, fault.ErrParameter) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%T: got %v, want a bad parameter with %q", c.f, err, c.want)
		}
	}
	for _, f := range []filter.Filter{
		filter.Lens{Radius: 1024}, filter.Lens{Radius: 128, DepthMap: dark}, filter.Motion{Length: 2000, Angle: 45},
		filter.Edges{Method: filter.LoG, Sigma: 400, Algo: sparse.Direct},
	} {
		if _, err := filter.Apply(t.Context(), src, f, filter.MaxMemory(20e6)); !errors.Is(err, fault.ErrMemoryLimit) {
			t.Errorf("%T in 20 MB: got %v", f, err)
		}
	}
	long := filter.Chain(slices.Repeat([]filter.Filter{filter.Sharpen{Sigma: 1, Amount: 1}}, 5000))
	if _, err := filter.Apply(t.Context(), src, long); !errors.Is(err, fault.ErrTooLarge) {
		t.Errorf("5,000 steps: got %v, want too large", err)
	}
	expect(t, "60 steps", apply(t, cpu.New(cpu.Options{}), rows(raster.Uint8, []float64{0}), long[:60]), 0)
}

func TestALargeKernelUnderAMemoryLimitStillTakesTheFFT(t *testing.T) {
	prog := compile(t, cpu.New(cpu.Options{Threads: 2}), format(3000, 3000, 1, raster.Uint8), filter.Lens{Radius: 500}, filter.MaxMemory(200e6))
	if steps := prog.Explain(); !strings.HasPrefix(steps[0], "fft") {
		t.Errorf("explained as %q", steps)
	}
}
