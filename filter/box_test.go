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

func TestBoxAgreesWithSciPy(t *testing.T) {
	rng := testkit.Rand(1)
	var questions []testkit.Question
	var boxes []filter.Box
	for _, border := range borders {
		for _, r := range [][2]int{{0, 0}, {1, 1}, {2, 2}, {9, 0}, {50, 50}, {3, 200}} {
			boxes = append(boxes, filter.Box{RadiusX: r[0], RadiusY: r[1], Border: border})
			questions = append(questions, testkit.Question{
				Image:      testkit.Scene(rng, format(70, 41, 1+rng.IntN(4), testkit.Pick(rng, testkit.Samples()))),
				Expression: fmt.Sprintf("ndi.uniform_filter(a, (%d, %d, 1), mode='%v')", 2*r[1]+1, 2*r[0]+1, border),
			})
		}
	}
	answers := testkit.AskPython(t, "", questions)
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for i, q := range questions {
			for _, boxes[i].Algo = range algos {
				if err := testkit.Near(apply(t, dev, q.Image, boxes[i]), answers[i], kernelBound(q.Image)); err != nil {
					t.Fatalf("%+v on %v: %v", boxes[i], q.Image.Format, err)
				}
			}
		}
	})
}

func TestOneNaNMakesThreeThroughABox(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		line, want := slices.Repeat([]float64{1}, 20), slices.Repeat([]float64{1}, 20)
		line[9], want[8], want[9], want[10] = math.NaN(), math.NaN(), math.NaN(), math.NaN()
		expect(t, "box", apply(t, dev, rows(raster.Float32, line), filter.Box{Radius: 1}), want...)
	})
}

func TestGuidedAgreesWithItsFormula(t *testing.T) {
	// The last channel of a is the guide, unless the image guides itself.
	const setUp = `
def guided(p, guide, radius, eps, mode):
    mean = lambda m: ndi.uniform_filter(m, (2 * radius + 1,) * 2 + (1,), mode=mode)
    a = (mean(guide * p) - mean(guide) * mean(p)) / (mean(guide * guide) - mean(guide) ** 2 + eps)
    return mean(a) * guide + mean(mean(p) - a * mean(guide))`
	rng := testkit.Rand(2)
	var questions []testkit.Question
	var inputs []*raster.Image
	var filters []filter.Guided
	for trial := range 18 {
		sample, channels := testkit.Samples()[trial%3], 1+trial/3%3
		both := testkit.Scene(rng, format(61, 80, channels+1, sample))
		part := func(first, n int) *raster.Image {
			exact := slow.Float64(both)
			return testkit.Draw(format(61, 80, n, sample), func(x, y, c int) float64 { return slow.Pixel(exact, x, y)[first+c] })
		}
		g, guide := filter.Guided{Radius: testkit.Pick(rng, []int{1, 4, 30}), Eps: testkit.Pick(rng, []float64{1e-3, 0.01, 0.2}), Border: borders[trial%4]}, "a[..., :-1]"
		if trial >= 9 {
			g.Guide, guide = part(channels, 1), "a[..., -1:]"
		}
		inputs, filters = append(inputs, part(0, channels)), append(filters, g)
		questions = append(questions, testkit.Question{Image: both, Expression: fmt.Sprintf("guided(a[..., :-1], %s, %d, %g, '%v')", guide, g.Radius, g.Eps*math.Pow(sample.White(), 2), g.Border)})
	}
	answers := testkit.AskPython(t, setUp, questions)
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for i, src := range inputs {
			if err := testkit.Near(apply(t, dev, src, filters[i]), answers[i], gaussianBound(src)); err != nil {
				t.Errorf("%s on %v: %v", questions[i].Expression, src.Format, err)
			}
		}
	})
}

func TestGuidedKeepsEdgesAndAlpha(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng, f := testkit.Rand(3), withAlpha(format(90, 30, 4, raster.Uint8))
		// Dark, light, then transparent green.
		draw := func(noise float64) *raster.Image {
			return testkit.Draw(f, func(x, _, c int) float64 {
				jitter := noise * (2*rng.Float64() - 1)
				return [][]float64{{40 + jitter, 40 + jitter, 40 + jitter, 255}, {210 + jitter, 210 + jitter, 210 + jitter, 200}, {0, 255, 0, 0}}[x/30][c]
			})
		}
		clean, noisy := draw(0), draw(6)
		for _, guide := range []*raster.Image{noisy, clean} {
			g := filter.Guided{Radius: 5, Eps: 0.002, Guide: guide}
			if guide == noisy {
				g.Guide = nil
			}
			got, want := values(apply(t, dev, noisy, g)), values(clean)
			for i := range got {
				if x, slack := i/4%90, map[bool]float64{false: 4}[i%4 == 3]; x < 60 && (x < 25 || x > 34) && math.Abs(got[i]-want[i]) > slack || x < 60 && math.Abs(got[i]-want[i]) > 12 {
					t.Fatalf("sample %d of column %d is %g, want about %g", i%4, x, got[i], want[i])
				}
			}
		}
	})
}

func TestGuidedIgnoresAnOffset(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng, f := testkit.Rand(4), format(70, 50, 1, raster.Float32)
		base := testkit.Draw(f.WithSample(raster.Float64), func(int, int, int) float64 { return float64(rng.IntN(256)) / 256 })
		shifted := func(m *raster.Image, by float64) *raster.Image {
			exact := slow.Float64(m)
			return testkit.Draw(f, func(x, y, _ int) float64 { return slow.Pixel(exact, x, y)[0] + by })
		}
		g, picture := filter.Guided{Radius: 4, Eps: 0.01}, testkit.Scene(rng, f.WithSample(raster.Uint8))
		want := slow.Float64(shifted(apply(t, dev, shifted(base, 0), g), 1000))
		testkit.OK(t, testkit.Near(apply(t, dev, shifted(base, 1000), g), want, testkit.Bound{Error: 3e-4}))

		g.Guide = shifted(base, 0)
		want = slow.Float64(apply(t, dev, picture, filter.Chain{g, asFloat}))
		g.Guide = shifted(base, 1000)
		testkit.OK(t, testkit.Near(apply(t, dev, picture, g), want, testkit.Bound{Error: 0.05}))
	})
}
