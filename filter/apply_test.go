package filter_test

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"math/rand/v2"
	"reflect"
	"sync"
	"testing"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
)

type subImager interface {
	image.Image
	SubImage(image.Rectangle) image.Image
}

// foreign hides an image's type.
type foreign struct{ image.Image }

func noise(rng *rand.Rand, planes ...[]byte) {
	for _, plane := range planes {
		for i := range plane {
			plane[i] = byte(rng.Uint32())
		}
	}
}

// standardImages returns a noisy image of every standard type.
func standardImages(rng *rand.Rand, r image.Rectangle) []subImager {
	var all []subImager
	for _, m := range []interface {
		subImager
		draw.Image
	}{
		image.NewGray(r), image.NewGray16(r), image.NewAlpha(r), image.NewAlpha16(r), image.NewCMYK(r), image.NewPaletted(r, palette.Plan9),
		image.NewRGBA(r), image.NewRGBA64(r), image.NewNRGBA(r), image.NewNRGBA64(r),
	} {
		source := image.NewNRGBA64(r)
		noise(rng, source.Pix)
		draw.Draw(m, r, source, r.Min, draw.Src)
		all = append(all, m)
	}
	for ratio := image.YCbCrSubsampleRatio444; ratio <= image.YCbCrSubsampleRatio410; ratio++ {
		m := image.NewNYCbCrA(r, ratio)
		noise(rng, m.Y, m.Cb, m.Cr, m.A)
		all = append(all, m, &m.YCbCr)
	}
	return all
}

// copyAtOrigin copies m, through At, into an image of the type of model.
func copyAtOrigin(m, model image.Image) image.Image {
	blank, _ := raster.From(model)
	dst := raster.New(blank.Format).Std().(draw.Image)
	switch model.(type) {
	case *image.Alpha:
		dst = image.NewAlpha(dst.Bounds())
	case *image.Alpha16:
		dst = image.NewAlpha16(dst.Bounds())
	}
	for y := range m.Bounds().Dy() {
		for x := range m.Bounds().Dx() {
			c := m.At(m.Bounds().Min.X+x, m.Bounds().Min.Y+y)
			if v, ok := c.(color.NYCbCrA); ok {
				r, g, b := color.YCbCrToRGB(v.Y, v.Cb, v.Cr)
				c = color.NRGBA{r, g, b, v.A}
			}
			dst.Set(x, y, c)
		}
	}
	return dst
}

func TestSubImagesBlurLikeCopies(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		g := filter.Gaussian{Sigma: 1.5}
		for _, whole := range standardImages(testkit.Rand(1), image.Rect(-21, -13, 40, 30)) {
			for _, r := range []image.Rectangle{image.Rect(-15, -7, 20, 11), image.Rect(3, 5, 34, 18), image.Rect(-9, -9, -2, -1)} {
				sub := whole.SubImage(r)
				got, err := filter.ApplyOn(t.Context(), dev, sub, g)
				testkit.OK(t, err)
				want, err := filter.ApplyOn(t.Context(), dev, copyAtOrigin(sub, got), g)
				testkit.OK(t, err)
				if got.Bounds() != r || !reflect.DeepEqual(copyAtOrigin(got, got), want) {
					t.Errorf("%T at %v differs from its copy", whole, r)
				}
			}
		}
	})
}

func TestApplyKeepsTheType(t *testing.T) {
	changed := map[string]string{"*image.CMYK": "*image.RGBA", "*image.Paletted": "*image.RGBA", "*image.YCbCr": "*image.RGBA", "*image.NYCbCrA": "*image.NRGBA"}
	for _, m := range standardImages(testkit.Rand(2), image.Rect(0, 0, 5, 4)) {
		out, err := filter.Apply(t.Context(), m, filter.Gaussian{Sigma: 1})
		testkit.OK(t, err)
		want := fmt.Sprintf("%T", m)
		if other, ok := changed[want]; ok {
			want = other
		}
		if got := fmt.Sprintf("%T", out); got != want {
			t.Errorf("%T came back as %s, want %s", m, got, want)
		}
	}
}

func TestForeignImagesKeepTheirPixels(t *testing.T) {
	for _, m := range standardImages(testkit.Rand(3), image.Rect(-2, 1, 9, 7))[:10] {
		out, err := filter.Apply(t.Context(), foreign{m}, filter.Chain{})
		testkit.OK(t, err)
		for y := 1; y < 7; y++ {
			for x := -2; x < 9; x++ {
				if got, want := out.At(x, y), out.ColorModel().Convert(m.At(x, y)); got != want {
					t.Fatalf("%T at (%d, %d): got %v, want %v", m, x, y, got, want)
				}
			}
		}
	}
}

func TestIndexPastThePaletteIsBlack(t *testing.T) {
	m := image.NewPaletted(image.Rect(0, 0, 900, 700), color.Palette{color.White})
	for i := range m.Pix {
		m.Pix[i] = 200
	}
	out, err := filter.Apply(t.Context(), m, filter.Gaussian{Sigma: 2})
	testkit.OK(t, err)
	if got := out.At(450, 350); got != (color.RGBA{A: 255}) {
		t.Errorf("got %v", got)
	}
}

func TestUnusableImagesAreErrors(t *testing.T) {
	short := image.NewYCbCr(image.Rect(0, 0, 900, 700), image.YCbCrSubsampleRatio420)
	short.Cb = short.Cb[:10]
	for name, c := range map[string]struct {
		img  image.Image
		want error
	}{
		"nil":         {nil, fault.ErrParameter},
		"nil pointer": {(*image.RGBA)(nil), fault.ErrParameter},
		"empty":       {image.NewGray(image.Rectangle{}), fault.ErrParameter},
		"short":       {&image.Gray{Pix: make([]byte, 5), Stride: 3, Rect: image.Rect(0, 0, 3, 2)}, fault.ErrParameter},
		"short plane": {short, fault.ErrParameter},
		"no pixels":   {&image.Gray16{Stride: 2 << 20, Rect: image.Rect(0, 0, 1<<20, 1<<20)}, fault.ErrParameter},
		"cut off":     {&image.Gray16{Pix: make([]byte, 256)[:200], Stride: 128, Rect: image.Rect(0, 0, 64, 2)}, fault.ErrParameter},
		"endless":     {image.White, fault.ErrTooLarge},
		"vast":        {image.Rect(0, 0, 1<<20, 1<<20), fault.ErrTooLarge},
	} {
		if _, err := filter.Apply(t.Context(), c.img, filter.Gaussian{Sigma: 1}); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

// applyPlainly is Apply on whole, converted images, and with no shortcut for opaque ones.
func applyPlainly(t *testing.T, img image.Image, f filter.Filter) image.Image {
	t.Helper()
	type otherDevice struct{ kernels.Device }
	out, err := filter.ApplyOn(t.Context(), otherDevice{cpu.New(cpu.Options{Threads: 1})}, img, f)
	testkit.OK(t, err)
	return out
}

func checkShortcuts(t *testing.T, images ...image.Image) {
	t.Helper()
	names, chains := everyFilter(t)
	// Between their steps, premultiplied colour is clamped or rounded as straight colour is not.
	for _, name := range []string{"resize scale=1.7 | edges", "median | edges method=laplacian", "blur border=constant | spectrum"} {
		chain, err := filter.Parse(name)
		testkit.OK(t, err)
		names, chains = append(names, name), append(chains, chain)
	}
	for i, chain := range chains {
		for k, img := range images {
			got, err := filter.ApplyOn(t.Context(), cpu.New(cpu.Options{Threads: 3}), img, chain)
			testkit.OK(t, err)
			if err := testkit.Same(rasterOf(t, got), rasterOf(t, applyPlainly(t, img, chain))); err != nil {
				t.Errorf("%s on image %d, a %T: %v", names[i], k, img, err)
			}
		}
	}
}

func TestConvertingByTileChangesNoByte(t *testing.T) {
	_, _, planes := decoded(2300, 70)
	deep := testkit.Scene(testkit.Rand(4), withAlpha(format(200, 70, 4, raster.Uint16))).Std()
	checkShortcuts(t, planes.SubImage(image.Rect(3, 1, 2299, 70)), deep)
}

func TestHopingForOpaqueChangesNoByte(t *testing.T) {
	_, opaque, _ := decoded(150, 140)
	deep := testkit.Scene(testkit.Rand(5), format(120, 70, 3, raster.Uint16)).Std()
	images := []image.Image{opaque, deep}
	for _, p := range []image.Point{{20, 20}, {149, 139}} {
		_, m, _ := decoded(150, 140)
		m.SetRGBA(p.X, p.Y, color.RGBA{9, 60, 30, 70})
		images = append(images, m)
	}
	checkShortcuts(t, images...)
}

// shifting is a filter whose plan depends on more than its value.
type shifting struct{}

var shiftingSigma float64

func (shifting) Plan(in filter.Stage) (filter.Stage, error) {
	return filter.Gaussian{Sigma: shiftingSigma}.Plan(in)
}

func TestApplyNeverReusesAStalePlan(t *testing.T) {
	img, premultiplied, _ := decoded(40, 30)
	percentile, chain := new(float64), filter.Chain{nil}
	for _, v := range []float64{1, 60, 1, 60} {
		*percentile, shiftingSigma, chain[0] = v, v, filter.Gaussian{Sigma: v}
		for _, f := range []filter.Filter{filter.Median{Radius: 1, Percentile: percentile}, chain, filter.Chain{shifting{}}} {
			for _, m := range []image.Image{img, premultiplied} {
				got, err := filter.Apply(t.Context(), m, f)
				testkit.OK(t, err)
				if !reflect.DeepEqual(got, applyPlainly(t, m, f)) {
					t.Errorf("%#v at %g on a %T", f, v, m)
				}
			}
		}
	}
	if _, err := filter.Apply(t.Context(), img, chain, filter.MaxMemory(100)); !errors.Is(err, fault.ErrTooLarge) {
		t.Errorf("with a lower limit than before: got %v", err)
	}
}

func TestGoroutinesSharePlansButNotFilters(t *testing.T) {
	_, _, img := decoded(70, 40)
	want := [2]image.Image{applyPlainly(t, img, filter.Median{Radius: 1, Percentile: new(0.0)}), applyPlainly(t, img, filter.Median{Radius: 1})}
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			f := filter.Median{Radius: 1, Percentile: new(float64)}
			for i := range 20 {
				*f.Percentile = float64(50 * (i % 2))
				if got, err := filter.Apply(t.Context(), img, f); err != nil || !reflect.DeepEqual(got, want[i%2]) {
					t.Errorf("call %d differs, with error %v", i, err)
				}
			}
		})
	}
	group.Wait()
}

func TestApplyCountsACopyOfTheSource(t *testing.T) {
	type unknown struct{ image.Image }
	r := image.Rect(0, 0, 1000, 1000)
	for _, c := range []struct {
		img   image.Image
		limit int64
		want  error
	}{
		{image.NewGray(r), 1.9e6, nil},
		{unknown{image.NewGray(r)}, 1.9e6, fault.ErrMemoryLimit},
		{unknown{image.NewGray(r)}, 2.9e6, nil},
		{image.NewGray16(r), 2.9e6, nil},
		{unknown{image.NewGray16(r)}, 5.9e6, fault.ErrMemoryLimit},
		{unknown{image.NewGray16(r)}, 6.9e6, nil},
		// Copying this one would take 16 GB.
		{unknown{&image.RGBA64{Rect: image.Rect(0, 0, 1<<15, 1<<15)}}, 1e9, fault.ErrMemoryLimit},
	} {
		_, err := filter.ApplyOn(t.Context(), cpu.New(cpu.Options{Threads: 1}), c.img, filter.Invert{}, filter.MaxMemory(c.limit))
		if !errors.Is(err, c.want) {
			t.Errorf("%T within %d bytes: got %v, want %v", c.img, c.limit, err, c.want)
		}
	}
}
