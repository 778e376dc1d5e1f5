package effects_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"math"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/disintegration/imaging"

	"github.com/gpuimg/gpuimg/effects"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/raster"
)

func paint(width, height int, at func(x, y, c int) float64) *image.NRGBA {
	return testkit.Draw(raster.Format{Width: width, Height: height, Channels: 4, Sample: raster.Uint8, Alpha: raster.Straight}, at).Std().(*image.NRGBA)
}

// patterns returns content that brings out differences from a Gaussian that ends at radius.
func patterns(rng *rand.Rand, width, height, radius int) map[string]func(x, y int) float64 {
	white := func(is bool) float64 { return map[bool]float64{true: 255}[is] }
	return map[string]func(x, y int) float64{
		"noise":        func(_, _ int) float64 { return float64(rng.IntN(256)) },
		"binary noise": func(_, _ int) float64 { return white(rng.IntN(2) == 0) },
		"faint noise":  func(_, _ int) float64 { return float64(rng.IntN(4)) },
		"checkerboard": func(x, y int) float64 { return white((x+y)%2 == 0) },
		"squares":      func(x, y int) float64 { return white((x/radius+y/radius)%2 == 0) },
		"step":         func(x, _ int) float64 { return white(x > width/2) },
		"frame":        func(x, y int) float64 { return white(min(x, y) == 0 || x == width-1 || y == height-1) },
		"window":       func(x, y int) float64 { return white(max(x-width/2, width/2-x, y-height/2, height/2-y) <= radius) },
	}
}

// within returns an error unless alpha is within 1 level, and colour within limit once scaled by opacity.
func within(got, want *image.NRGBA, limit float64, scaled func(m *image.NRGBA, i int) float64) error {
	if got.Rect != want.Rect || got.Stride != want.Stride || len(got.Pix) != len(want.Pix) {
		return fmt.Errorf("got %v at stride %d, want %v at %d", got.Rect, got.Stride, want.Rect, want.Stride)
	}
	for i := range got.Pix {
		off, allowed := scaled(got, i)-scaled(want, i), limit
		if i%4 == 3 {
			off, allowed = straight(got, i)-straight(want, i), min(limit, 1)
		}
		if math.Abs(off) > allowed {
			return fmt.Errorf("pixel %d,%d is %v, want %v", i%got.Stride/4, i/got.Stride, got.Pix[i&^3:][:4], want.Pix[i&^3:][:4])
		}
	}
	return nil
}

func straight(m *image.NRGBA, i int) float64      { return float64(m.Pix[i]) }
func premultiplied(m *image.NRGBA, i int) float64 { return straight(m, i) * straight(m, i|3) / 255 }

func checkGaussians(t *testing.T, name string, img image.Image, sigma float64) {
	t.Helper()
	blurred, limit := imaging.Blur(img, sigma), 2.0
	if imaging.Clone(img).Opaque() {
		limit = 1
	}
	if err := within(effects.Blur(img, sigma), blurred, limit, premultiplied); err != nil {
		t.Errorf("Blur of %s by %g: %v", name, sigma, err)
	}
	// Where the blur is faint, imaging's rounding of alpha between its passes rules its colour.
	byBlur := func(m *image.NRGBA, i int) float64 { return straight(m, i) * straight(blurred, i|3) / 255 }
	if err := within(effects.Sharpen(img, sigma), imaging.Sharpen(img, sigma), limit, byBlur); err != nil {
		t.Errorf("Sharpen of %s by %g: %v", name, sigma, err)
	}
}

func TestGaussiansMatchImagingAtEverySigma(t *testing.T) {
	rng := testkit.Rand(1)
	for _, sigma := range []float64{1e-3, 0.2, 0.34, 0.5, 1, 1.01, 2, 3, 4.4, 6.66, 6.7, 8, 10, 13.3, 20, 33, 100, 2000, 50_000} {
		radius := int(math.Ceil(3 * sigma))
		width, height := min(2*radius, 110)+20+rng.IntN(20), min(2*radius, 110)+3+rng.IntN(20)
		all := patterns(rng, width, height, radius)
		names := []string{"noise", "binary noise", "faint noise", "checkerboard", "squares", "step", "frame", "window"}
		for _, name := range names {
			colour, other := all[name], all[testkit.Pick(rng, names)]
			checkGaussians(t, name, paint(width, height, func(x, y, c int) float64 {
				return [...]float64{colour(x, y), 255 - colour(x, y), other(x, y), 255}[c]
			}), sigma)
			checkGaussians(t, name+" as alpha", paint(width, height, func(x, y, c int) float64 {
				return [...]float64{colour(x, y), 255, other(x, y), colour(x, y)}[c]
			}), sigma)
		}
	}
}

func TestGaussiansMatchImagingOnLongAndLargeImages(t *testing.T) {
	rng := testkit.Rand(2)
	for _, c := range []struct {
		width, height int
		sigma         float64
	}{{2300, 300, 3}, {2300, 140, 9}, {3000, 1, 300}, {1, 3000, 12_000}, {1, 1, 5}, {2, 700, 2}} {
		scene := testkit.Scene(rng, raster.Format{Width: c.width, Height: c.height, Channels: 4, Sample: raster.Uint8, Alpha: raster.Straight})
		checkGaussians(t, scene.String(), scene.Std(), c.sigma)
	}
}

// unknown hides an image's type.
type unknown struct{ image.Image }

// everyKind returns noise in each type of the standard library, whole and in part, and empty images.
func everyKind(rng *rand.Rand, width int) []image.Image {
	r := image.Rect(-7, -3, width-7, 30)
	noise := paint(r.Dx(), r.Dy(), func(_, _, _ int) float64 { return float64(rng.IntN(300) - 20) })
	var all []image.Image
	add := func(m image.Image) {
		part := m.(interface {
			SubImage(image.Rectangle) image.Image
		}).SubImage(image.Rect(3, 5, width-9, 24))
		all = append(all, m, part)
	}
	for _, m := range []draw.Image{
		image.NewNRGBA(r), image.NewRGBA(r), image.NewNRGBA64(r), image.NewRGBA64(r), image.NewGray(r), image.NewGray16(r),
		image.NewAlpha(r), image.NewAlpha16(r), image.NewCMYK(r), image.NewPaletted(r, palette.Plan9),
		image.NewPaletted(r, color.Palette{color.Transparent, color.White, color.RGBA{90, 10, 0, 100}}),
	} {
		draw.Draw(m, r, noise, image.Point{}, draw.Src)
		add(m)
	}
	opaque := image.NewRGBA(r)
	draw.Draw(opaque, r, image.White, image.Point{}, draw.Src)
	draw.Draw(opaque, r, noise, image.Point{}, draw.Over)
	add(opaque)
	for ratio := range image.YCbCrSubsampleRatio410 + 1 {
		m := image.NewNYCbCrA(r.Add(image.Pt(8, 4)), ratio)
		for i, plane := range [][]byte{m.Y, m.Cb, m.Cr, m.A} {
			copy(plane, noise.Pix[i*1000:])
		}
		add(m)
		add(&m.YCbCr)
	}
	return append(all, unknown{noise}, &image.NRGBA{}, image.NewRGBA(image.Rect(2, 2, 2, 9)), image.NewGray(image.Rect(0, 0, 4, 0)), &image.YCbCr{})
}

func TestEveryKindOfImageMatchesImaging(t *testing.T) {
	identity, sobel := [9]float64{4: 1}, [9]float64{-1, 0, 1, -2, 0, 2, -1, 0, 1}
	// Small images take another way than large ones.
	for _, img := range append(everyKind(testkit.Rand(3), 45), everyKind(testkit.Rand(3), 290)...) {
		name, before := fmt.Sprintf("a %T of %v", img, img.Bounds()), imaging.Clone(img)
		for _, sigma := range []float64{-1, 0, 1.5, 9} {
			checkGaussians(t, name, img, sigma)
		}
		for _, kernel := range [][9]float64{identity, sobel} {
			got := effects.Convolve3x3(img, kernel, nil)
			if err := within(got, imaging.Convolve3x3(img, kernel, nil), 0, straight); err != nil {
				t.Errorf("%v on %s: %v", kernel, name, err)
			}
			clear(got.Pix)
		}
		clear(effects.Blur(img, 0).Pix)
		if !bytes.Equal(imaging.Clone(img).Pix, before.Pix) {
			t.Errorf("%s has changed, or shares memory with a result", name)
		}
	}
}

func TestOneTransparentPixelInALargeImageIsFound(t *testing.T) {
	img := paint(700, 400, func(x, y, c int) float64 { return [...]float64{float64(x % 256), float64(y % 256), 255, 255}[c] })
	for _, last := range []color.NRGBA{{9, 9, 9, 255}, {20, 10, 0, 20}} {
		img.SetNRGBA(699, 399, last)
		for _, sigma := range []float64{1, 7} {
			checkGaussians(t, "NRGBA", img, sigma)
			checkGaussians(t, "RGBA", (*image.RGBA)(img), sigma)
		}
	}
}

func TestEveryPremultipliedColourIsReadAsImagingReadsIt(t *testing.T) {
	img := (*image.RGBA)(paint(256, 256, func(x, y, c int) float64 { return float64([...]int{min(x, y), 0, y, y}[c]) }))
	testkit.OK(t, within(effects.Convolve3x3(img, [9]float64{4: 1}, nil), imaging.Clone(img), 0, straight))
}

// imaging panics on these, or runs out of memory.
func TestSigmasThatImagingCannotTake(t *testing.T) {
	img := paint(40, 30, func(x, _, c int) float64 { return [...]float64{float64(x % 2 * 200), 7, 0, 255}[c] })
	testkit.OK(t, within(effects.Blur(img, math.NaN()), img, 0, straight))
	testkit.OK(t, within(effects.Sharpen(img, math.NaN()), img, 0, straight))
	mean := imaging.New(40, 30, color.NRGBA{100, 7, 0, 255})
	for _, sigma := range []float64{1e12, math.MaxFloat64, math.Inf(1)} {
		testkit.OK(t, within(effects.Blur(img, sigma), mean, 0, straight))
	}
}

func TestConvolutionsMatchImaging(t *testing.T) {
	rng := testkit.Rand(4)
	kinds := []struct {
		weight func() float64
		// exact says that the sums are exact in float32, so that only the rule for halves could differ.
		exact bool
	}{
		{func() float64 { return float64(rng.IntN(7) - 3) }, true},
		{func() float64 { return float64(rng.IntN(3)) / 16 }, true},
		{func() float64 { return 0 }, true},
		{func() float64 { return rng.Float64() / 8 }, false},
		{func() float64 { return rng.NormFloat64() * 60 }, false},
		{func() float64 { return rng.NormFloat64() * 1e9 }, false},
		{func() float64 { return testkit.Pick(rng, []float64{0, 1, 1e-50, math.Inf(1)}) }, false},
	}
	for trial := range 420 {
		kind, limit := kinds[trial%len(kinds)], 1.0
		var kernel [25]float64
		for i := range kernel {
			kernel[i] = kind.weight()
		}
		options := &effects.ConvolveOptions{Normalize: rng.IntN(3) == 0, Abs: rng.IntN(3) == 0, Bias: testkit.Pick(rng, []int{0, 0, 128, -40, 1 << 40})}
		if kind.exact && !options.Normalize {
			limit = 0
		}
		img := paint(1+rng.IntN(70), 1+rng.IntN(20), func(_, _, _ int) float64 { return float64(rng.IntN(256)) })
		small := [9]float64(kernel[:9])
		if err := within(effects.Convolve3x3(img, small, options), imaging.Convolve3x3(img, small, options), limit, straight); err != nil {
			t.Errorf("%v with %+v: %v", small, options, err)
		}
		if err := within(effects.Convolve5x5(img, kernel, options), imaging.Convolve5x5(img, kernel, options), limit, straight); err != nil {
			t.Errorf("%v with %+v: %v", kernel, options, err)
		}
	}
}

func TestCallsFromManyGoroutines(t *testing.T) {
	rng := testkit.Rand(5)
	img := paint(64, 64, func(_, _, _ int) float64 { return float64(rng.IntN(256)) })
	var wanted []*image.NRGBA
	// There are more sigmas than programs are kept.
	for i := range 100 {
		wanted = append(wanted, effects.Blur(img, float64(i)/3))
	}
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for i, want := range wanted {
				if !bytes.Equal(effects.Blur(img, float64(i)/3).Pix, want.Pix) {
					t.Errorf("sigma %d/3 differs from the same call alone", i)
				}
			}
		})
	}
	group.Wait()
}
