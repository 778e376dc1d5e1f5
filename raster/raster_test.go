package raster_test

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/color/palette"
	"math/rand/v2"
	"testing"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

func fill(planes ...[]byte) {
	random := rand.NewChaCha8([32]byte{})
	for _, plane := range planes {
		_, _ = random.Read(plane) // never fails
	}
}

// packed returns noise in each layout that From converts.
func packed(r image.Rectangle) map[string]image.Image {
	gray, deep, inks, indexed := image.NewGray16(r), image.NewNRGBA64(r), image.NewCMYK(r), image.NewPaletted(r, palette.Plan9)
	fill(gray.Pix, deep.Pix, inks.Pix, indexed.Pix)
	all := map[string]image.Image{"Gray16": gray, "NRGBA64": deep, "CMYK": inks, "Paletted": indexed}
	for ratio := image.YCbCrSubsampleRatio444; ratio <= image.YCbCrSubsampleRatio410; ratio++ {
		m := image.NewYCbCr(r, ratio)
		fill(m.Y, m.Cb, m.Cr)
		all[ratio.String()] = m
	}
	return all
}

func sameColours(t *testing.T, what string, got, want image.Image) {
	t.Helper()
	r := got.Bounds()
	for y := r.Min.Y; y < r.Max.Y; y++ {
		for x := r.Min.X; x < r.Max.X; x++ {
			if g, w := got.At(x, y), got.ColorModel().Convert(want.At(x, y)); g != w {
				t.Fatalf("%s at (%d, %d): got %v, want %v", what, x, y, g, w)
			}
		}
	}
}

func TestFromAndUnpackKeepColours(t *testing.T) {
	r, at := image.Rect(-37, -5, 700, 250), image.Pt(18, 2)
	for name, img := range packed(r) {
		m, err := raster.From(img)
		if err != nil || m.Bounds() != r {
			t.Fatalf("%s: %v", name, err)
		}
		sameColours(t, name, m.Std(), img)
		part := m.Crop(image.Rect(0, 0, 53, 9).Add(r.Min).Add(at)).Clone()
		clear(part.Pix)
		if err := raster.NewUnpacker(img).Unpack(part, at); err != nil {
			t.Fatal(err)
		}
		sameColours(t, name, part.Std(), img)
	}
}

// stdFormats returns the formats that Std converts.
func stdFormats(width, height int) []raster.Format {
	var all []raster.Format
	for i, channels := range []int{2, 3, 1, 2, 3, 4} {
		f := raster.Format{Width: width, Height: height, Channels: channels, Sample: raster.Uint16}
		if i < 2 {
			f.Sample = raster.Uint8
		}
		if channels%2 == 0 {
			f.Alpha = raster.Straight
		}
		all = append(all, f)
	}
	return all
}

func TestStdKeepsColours(t *testing.T) {
	for _, f := range stdFormats(45, 7) {
		whole := raster.New(f)
		fill(whole.Pix)
		m := whole.Crop(image.Rect(1, 2, 44, 6))
		std := m.Std()
		if _, isRaster := std.(*raster.Image); isRaster || std.Bounds() != m.Bounds() {
			t.Fatalf("%v: got a %T of %v", f, std, std.Bounds())
		}
		if straight, ok := std.(*image.NRGBA); ok {
			// The model of NRGBA would premultiply first.
			for x := 1; x < 44; x++ {
				if p := m.Row(3)[2*x-2:]; straight.NRGBAAt(x, 5) != (color.NRGBA{p[0], p[0], p[0], p[1]}) {
					t.Fatalf("%v at %d: got %v from %v", f, x, straight.NRGBAAt(x, 5), p[:2])
				}
			}
			continue
		}
		sameColours(t, f.String(), std, m)
	}
}

func TestShortPlanesAreErrors(t *testing.T) {
	m := image.NewYCbCr(image.Rect(0, 0, 64, 64), image.YCbCrSubsampleRatio420)
	m.Cr = make([]byte, len(m.Cr)-1)
	if _, err := raster.From(m); !errors.Is(err, fault.ErrParameter) {
		t.Errorf("got %v", err)
	}
}

func eachSize(b *testing.B, run func(b *testing.B, width, height int)) {
	b.Helper()
	for _, size := range []image.Point{{64, 64}, {4001, 3001}} {
		b.Run(fmt.Sprintf("%dx%d", size.X, size.Y), func(b *testing.B) { run(b, size.X, size.Y) })
	}
}

func BenchmarkFrom(b *testing.B) {
	eachSize(b, func(b *testing.B, width, height int) {
		for name, img := range packed(image.Rect(0, 0, width, height)) {
			b.Run(name, func(b *testing.B) {
				for b.Loop() {
					if _, err := raster.From(img); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	})
}

// BenchmarkStd also times a copy of each image, which is the floor.
func BenchmarkStd(b *testing.B) {
	eachSize(b, func(b *testing.B, width, height int) {
		for _, f := range stdFormats(width, height) {
			m := raster.New(f)
			fill(m.Pix)
			for name, convert := range map[string]func(){"std": func() { m.Std() }, "clone": func() { m.Clone() }} {
				b.Run(fmt.Sprintf("%dx%v/%s", f.Channels, f.Sample, name), func(b *testing.B) {
					for b.Loop() {
						convert()
					}
				})
			}
		}
	})
}
