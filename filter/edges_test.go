package filter_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

func TestSobelIsSignedAndUnscaled(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rising, falling := rows(raster.Uint8, []float64{0, 0, 255, 255}), rows(raster.Uint8, []float64{255, 255, 0, 0})
		down := rows(raster.Uint8, []float64{0}, []float64{0}, []float64{255}, []float64{255})
		for _, algo := range algos {
			check := func(src *raster.Image, output kernels.Component, want ...float64) {
				expect(t, fmt.Sprint(algo, " output ", output), apply(t, dev, src, filter.Edges{Output: output, Algo: algo}), want...)
			}
			check(rising, kernels.AlongX, 0, 1020, 1020, 0)
			check(falling, kernels.AlongX, 0, -1020, -1020, 0)
			check(falling, kernels.Magnitude, 0, 1020, 1020, 0)
			check(falling, kernels.Angle, 0, math.Pi, math.Pi, 0)
			check(down, kernels.AlongY, 0, 1020, 1020, 0)
			check(down, kernels.Angle, 0, math.Pi/2, math.Pi/2, 0)
		}
	})
}

func TestEdgesAgreeWithSciPy(t *testing.T) {
	const setUp = `
def each(f, a, *args, **options):
    return np.dstack([f(a[..., c], *args, **options) for c in range(a.shape[2])])
def scharr(a, axis, mode):
    return ndi.correlate1d(ndi.correlate1d(a, [-1, 0, 1], axis, mode=mode), [3, 10, 3], 1 - axis, mode=mode)
def blur(a, sigma, mode):
    return each(ndi.gaussian_filter, a, sigma, mode=mode, truncate=9)`
	cases := []struct {
		edges      filter.Edges
		expression string
		share      float64 // of the largest input, that a result may be off
	}{
		{filter.Edges{Output: kernels.AlongX}, "each(ndi.sobel, a, 1, mode=m)", 8e-5},
		{filter.Edges{}, "np.hypot(each(ndi.sobel, a, 0, mode=m), each(ndi.sobel, a, 1, mode=m))", 8e-5},
		{filter.Edges{Method: filter.Prewitt, Output: kernels.AlongY}, "each(ndi.prewitt, a, 0, mode=m)", 6e-5},
		{filter.Edges{Method: filter.Scharr, Output: kernels.AlongX}, "each(scharr, a, 1, m)", 32e-5},
		{filter.Edges{Output: kernels.AlongY, Sigma: 1.5}, "each(ndi.sobel, blur(a, 1.5, m), 0, mode=m)", 8 * 2e-4},
		{filter.Edges{Method: filter.Laplacian}, "each(ndi.laplace, a, mode=m)", 8e-5},
		{filter.Edges{Method: filter.LoG}, "each(ndi.gaussian_laplace, a, 2, mode=m, truncate=9)", 2e-5},
		{filter.Edges{Method: filter.LoG, Sigma: 1.1}, "each(ndi.gaussian_laplace, a, 1.1, mode=m, truncate=9)", 6e-5},
		{filter.Edges{Method: filter.DoG}, "blur(a, 2, m) - blur(a, 3.2, m)", 2 * 2e-4},
	}
	rng := testkit.Rand(1)
	var questions []testkit.Question
	for _, c := range cases {
		for _, border := range borders {
			questions = append(questions, testkit.Question{
				Image:      testkit.Scene(rng, format(30+rng.IntN(30), 30+rng.IntN(50), 1+rng.IntN(3), testkit.Pick(rng, testkit.Samples()))),
				Expression: fmt.Sprintf("(lambda m: %s)('%v')", c.expression, border),
			})
		}
	}
	answers := testkit.AskPython(t, setUp, questions)
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for i, q := range questions {
			c := cases[i/len(borders)]
			for _, c.edges.Algo = range algos {
				c.edges.Border = borders[i%len(borders)]
				if err := testkit.Near(apply(t, dev, q.Image, c.edges), answers[i], testkit.Bound{Error: c.share * testkit.Largest(q.Image)}); err != nil {
					t.Fatalf("%+v on %v: %v", c.edges, q.Image.Format, err)
				}
			}
		}
	})
}

func TestPicturesOfEdges(t *testing.T) {
	step := testkit.Draw(withAlpha(format(80, 3, 2, raster.Uint8)), func(x, _, c int) float64 { return []float64{float64(x / 40 * 255), 77}[c] })
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for e, want := range map[filter.Edges][3]float64{ // least, greatest, and where the image is flat
			{}: {0, 255, 0}, {Method: filter.Scharr, Sigma: 3}: {0, 255, 0}, {Method: filter.Prewitt, Output: kernels.AlongX}: {127.5, 255, 127.5},
			{Method: filter.Laplacian}: {0, 255, 127.5}, {Method: filter.Laplacian, Sigma: 1}: {0, 255, 127.5},
			{Method: filter.LoG}: {0, 255, 127.5}, {Method: filter.LoG, Sigma: 0.4}: {0, 255, 127.5}, {Method: filter.DoG}: {0, 255, 127.5},
		} {
			var gray []float64
			for p := range slices.Chunk(values(apply(t, dev, step, filter.Chain{e, filter.Depth{Sample: raster.Uint8}})), 2) {
				if gray = append(gray, p[0]); p[1] != 77 {
					t.Fatalf("%+v changed alpha to %g", e, p[1])
				}
			}
			if got := [3]float64{slices.Min(gray), slices.Max(gray), gray[79]}; !slices.EqualFunc(got[:], want[:], func(a, b float64) bool { return math.Abs(a-b) < 1 }) {
				t.Errorf("%+v: got %v, want %v", e, got, want)
			}
		}
	})
}

// spiral returns a faint track, 4 pixels wide, that winds in to the middle of an n x n image.
func spiral(n int) *raster.Image {
	m := raster.New(format(n, n, 1, raster.Uint8))
	x, y, dx, dy := 4, 4, 1, 0
	for leg, length := 0, n-12; length > 8; leg++ {
		for range length {
			for k := range 16 {
				m.Pix[(y+k/4)*n+x+k%4] = 20
			}
			x, y = x+dx, y+dy
		}
		if dx, dy = -dy, dx; leg >= 2 && leg%2 == 0 {
			length -= 10
		}
	}
	return m
}

func countEdges(m *raster.Image) (n int) {
	for _, v := range m.Pix {
		n += int(v) / 255
	}
	return n
}

func TestCannyFollowsAWeakSpiralFromOnePixel(t *testing.T) {
	const n = 900
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		src, canny := spiral(n), filter.Edges{Method: filter.Canny, Low: 30, High: 100}
		if got := countEdges(apply(t, dev, src, canny)); got != 0 {
			t.Fatalf("%d edge pixels with no strong one", got)
		}
		src.Pix[4*n+50] = 40
		all := apply(t, dev, src, filter.Edges{Method: filter.Canny, Low: 30, High: 30})
		if got, want := countEdges(apply(t, dev, src, canny)), countEdges(all); got != want || want < n*n/6 {
			t.Errorf("followed %d of %d edge pixels", got, want)
		}
	})
}

func TestCannyReachesTheBorder(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for _, f := range testkit.Formats(40, 130) {
			src := testkit.Draw(f, func(x, _, c int) float64 {
				if c == f.Colors() {
					return f.Sample.White()
				}
				return float64(x/20) * f.Sample.White()
			})
			for _, e := range []filter.Edges{{}, {Sigma: 2}, {Low: 0.5 * f.Sample.White(), High: filter.Automatic}, {Low: filter.Automatic, High: f.Sample.White()}} {
				e.Method = filter.Canny
				got := apply(t, dev, src, e)
				for y := range f.Height {
					if row := got.Rows(y, y+1); got.Channels != 1 || countEdges(&row) != 1 || row.Pix[19]|row.Pix[20] == 0 {
						t.Fatalf("%+v on %v: row %d is %v", e, f, y, row.Pix)
					}
				}
			}
		}
	})
}

func TestAutomaticThresholds(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(2)
		for _, sample := range testkit.Samples() {
			blank := testkit.Draw(format(300, 200, 3, sample), func(int, int, int) float64 { return 0.77 * sample.White() })
			for _, sigma := range []float64{0, 2, 30} {
				if n := countEdges(apply(t, dev, blank, filter.Edges{Method: filter.Canny, Sigma: sigma})); n != 0 {
					t.Errorf("%v, sigma %g: %d edge pixels on a blank page", sample, sigma, n)
				}
			}
		}
		// The outline of a disk of radius 40 has 226 to 320 pixels, at any contrast.
		for _, contrast := range []float64{1e-6, 1, 1e6} {
			disk := testkit.Draw(format(200, 200, 1, raster.Float32), func(x, y, _ int) float64 {
				return contrast * (min(max(40-math.Hypot(float64(x-100), float64(y-100)), 0), 1) + 0.1*rng.Float64())
			})
			if n := countEdges(apply(t, dev, disk, filter.Edges{Method: filter.Canny, Sigma: 1.5})); n < 226 || n > 400 {
				t.Errorf("contrast %g: %d edge pixels", contrast, n)
			}
		}
	})
}

func TestCannySeesOnlyWhatIsVisible(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng, canny := testkit.Rand(3), filter.Edges{Method: filter.Canny}
		logo := testkit.Draw(withAlpha(format(40, 9, 4, raster.Uint8)), func(x, _, c int) float64 {
			return [][]float64{{0, 0, 0, 255}, {255 * rng.Float64(), 0, 255 * rng.Float64(), 0}}[x/20][c]
		})
		if n := countEdges(apply(t, dev, logo, canny)); n != 9 {
			t.Errorf("%d edge pixels, want the outline's 9", n)
		}
		rgb := slow.Float64(testkit.Scene(rng, format(90, 70, 3, raster.Uint8)))
		opaque := func(f raster.Format) *raster.Image {
			return testkit.Draw(f, func(x, y, c int) float64 { return append(slices.Clone(slow.Pixel(rgb, x, y)), 255)[c] })
		}
		testkit.OK(t, testkit.Same(apply(t, dev, opaque(withAlpha(format(90, 70, 4, raster.Uint8))), canny), apply(t, dev, opaque(format(90, 70, 3, raster.Uint8)), canny)))
	})
}

func TestCannyMatchesOpenCV(t *testing.T) {
	pictures := map[string]func(t *testing.T) []*raster.Image{
		"drawn": func(*testing.T) []*raster.Image {
			return []*raster.Image{testkit.Scene(testkit.Rand(4), format(300, 200, 1, raster.Uint8)), testkit.Scene(testkit.Rand(5), format(211, 170, 3, raster.Uint8))}
		},
		"photographs": func(t *testing.T) (all []*raster.Image) {
			for _, name := range []string{"camera", "astronaut", "coffee"} {
				all = append(all, testkit.ReadFile(t, testkit.Corpus(t, "scikit-image/"+name+".png")[0]))
			}
			return all
		},
	}
	for name, load := range pictures {
		t.Run(name, func(t *testing.T) {
			thresholds := [][2]float64{{50, 150}, {20, 300.5}}
			var questions []testkit.Question
			for _, m := range load(t) {
				for _, pair := range thresholds {
					questions = append(questions, testkit.Question{Image: m, Expression: fmt.Sprintf("cv2.Canny(raw, %g, %g, L2gradient=True)", pair[0], pair[1])})
				}
			}
			answers := testkit.AskPython(t, "import cv2", questions)
			testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
				for i, q := range questions {
					got := apply(t, dev, q.Image, filter.Edges{Method: filter.Canny, Low: thresholds[i%2][0], High: thresholds[i%2][1]})
					if err := testkit.Near(got, answers[i], testkit.Bound{}); err != nil || countEdges(got) == 0 {
						t.Errorf("%s on %v: %d edge pixels: %v", q.Expression, q.Image.Format, countEdges(got), err)
					}
				}
			})
		})
	}
}
