package pixels

import (
	"bytes"
	"image"
	"image/color"
	"image/color/palette"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gpuimg/gpuimg/internal/guard"
)

// row returns n random bytes beside a guard page.
type row func(n int) []byte

// eachWidth tries widths round every block size, with guard pages on either side.
func eachWidth(t *testing.T, test func(t *testing.T, width int, noise row)) {
	t.Helper()
	random := rand.NewChaCha8([32]byte{})
	for _, side := range []guard.Side{guard.After, guard.Before} {
		for width := 1; width <= 83; width++ {
			t.Run("", func(t *testing.T) {
				test(t, width, func(n int) []byte {
					b := guard.Bytes(t, n, side)
					_, _ = random.Read(b) // never fails
					return b
				})
			})
		}
	}
}

func same(t *testing.T, what string, got, want []byte) {
	t.Helper()
	if !bytes.Equal(got, want) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func slowYCbCr(m *image.NYCbCrA, channels int, opaque bool) (want []byte) {
	for x := m.Rect.Min.X; x < m.Rect.Max.X; x++ {
		c := m.NYCbCrAAt(x, m.Rect.Min.Y)
		if opaque {
			c.A = 255
		}
		r, g, b := color.YCbCrToRGB(c.Y, c.Cb, c.Cr)
		want = append(want, []byte{r, g, b, c.A}[:channels]...)
	}
	return want
}

func TestYCbCrAtAnyOrigin(t *testing.T) {
	eachWidth(t, func(t *testing.T, width int, noise row) {
		rgb, rgba := noise(3*width), noise(4*width)
		for ratio := image.YCbCrSubsampleRatio444; ratio <= image.YCbCrSubsampleRatio410; ratio++ {
			for _, x := range []int{-100, -41, -22, -19, -1, 0, 1, 2, 3} {
				m := image.NewNYCbCrA(image.Rect(x, 0, x+width, 1), ratio)
				shared := m.COffset(x+width-1, 0) + 1
				m.Y, m.Cb, m.Cr, m.A = noise(width), noise(shared), noise(shared), noise(width)
				YCbCr(rgb, 3, &m.YCbCr, x, 0)
				same(t, ratio.String(), rgb, slowYCbCr(m, 3, true))
				YCbCr(rgba, 4, &m.YCbCr, x, 0)
				same(t, ratio.String(), rgba, slowYCbCr(m, 4, true))
				NYCbCrA(rgba, m, x, 0)
				same(t, ratio.String(), rgba, slowYCbCr(m, 4, false))
			}
		}
	})
}

func TestEveryColour(t *testing.T) {
	m, inks, got := image.NewYCbCr(image.Rect(0, 0, 256, 1), image.YCbCrSubsampleRatio444), make([]byte, 4*256), make([]byte, 3*256)
	for pair := range 1 << 16 {
		for i := range m.Y {
			m.Y[i], m.Cb[i], m.Cr[i] = byte(i), byte(pair), byte(pair>>8)
		}
		YCbCr(got, 3, m, 0, 0)
		for i := range m.Y {
			if r, g, b := color.YCbCrToRGB(m.Y[i], m.Cb[i], m.Cr[i]); [3]byte(got[3*i:]) != [3]byte{r, g, b} {
				t.Fatalf("%v: got %v", m.At(i, 0), got[3*i:][:3])
			}
		}
	}
	for black := range 256 {
		for i := range 256 {
			copy(inks[4*i:], []byte{byte(i), byte(i + 1), byte(i + 2), byte(black)})
		}
		CMYK(got, inks)
		same(t, "CMYK", got, slowCMYK(inks))
	}
}

func slowCMYK(inks []byte) (want []byte) {
	for p := range slices.Chunk(inks, 4) {
		r, g, b := color.CMYKToRGB(p[0], p[1], p[2], p[3])
		want = append(want, r, g, b)
	}
	return want
}

func TestCMYK(t *testing.T) {
	eachWidth(t, func(t *testing.T, width int, noise row) {
		got, inks := noise(3*width), noise(4*width)
		CMYK(got, inks)
		same(t, "CMYK", got, slowCMYK(inks))
	})
}

func TestPalette(t *testing.T) {
	colours := append(slices.Clone(palette.Plan9[:254]), color.NRGBA{9, 200, 30, 1})
	table, opaque := NewPalette(colours)
	if _, allOpaque := NewPalette(colours[:254]); opaque || !allOpaque {
		t.Errorf("opaque is %v with transparency, and %v without", opaque, allOpaque)
	}
	colours = append(colours, color.Black)
	eachWidth(t, func(t *testing.T, width int, noise row) {
		for channels := 3; channels <= 4; channels++ {
			got, indices, want := noise(channels*width), noise(width), []byte{}
			for _, i := range indices {
				c := color.NRGBAModel.Convert(colours[i]).(color.NRGBA)
				want = append(want, []byte{c.R, c.G, c.B, c.A}[:channels]...)
			}
			table.LookUp(got, channels, indices)
			same(t, "palette", got, want)
		}
	})
}

func TestShuffles(t *testing.T) {
	eachWidth(t, func(t *testing.T, width int, noise row) {
		// A digit is a byte of the source's pixel, and a dash is 255.
		for order, s := range map[string]*Shuffle{"10": Swap, "012-": RGBToRGBA, "0001": GrayAlphaToRGBA, "103254--": RGBToRGBA64, "10101032": GrayAlphaToRGBA64} {
			size := int(slices.Max([]byte(order))-'0') + 1
			got, src, want := noise(len(order)*width), noise(size*width), []byte{}
			for pixel := range slices.Chunk(src, size) {
				for _, from := range order {
					if want = append(want, 255); from != '-' {
						want[len(want)-1] = pixel[from-'0']
					}
				}
			}
			s.Apply(got, src)
			same(t, order, got, want)
			clear(got)
			s.plain(got, src)
			same(t, order, got, want)
		}
	})
}

func TestOpaqueSeesEveryAlphaAndNoColour(t *testing.T) {
	eachWidth(t, func(t *testing.T, width int, noise row) {
		for size := 1; size <= 2; size++ {
			pixels := noise(4 * size * width)
			copy(pixels, bytes.Repeat([]byte{255}, len(pixels)))
			for i := range pixels {
				pixels[i]--
				if got := Opaque(pixels, size); got != (i/size%4 < 3) {
					t.Fatalf("size %d, byte %d of %d lowered: got %v", size, i, len(pixels), got)
				}
				pixels[i]++
			}
		}
	})
}

// BenchmarkRows times 4,096 pixels that are in cache.
func BenchmarkRows(b *testing.B) {
	const n = 4096
	m, rgb, rgba := image.NewYCbCr(image.Rect(0, 0, n, 1), image.YCbCrSubsampleRatio420), make([]byte, 3*n), make([]byte, 4*n)
	table, _ := NewPalette(palette.Plan9)
	for name, convert := range map[string]func(){
		"YCbCr3": func() { YCbCr(rgb, 3, m, 0, 0) }, "YCbCr4": func() { YCbCr(rgba, 4, m, 0, 0) },
		"CMYK": func() { CMYK(rgb, rgba) }, "palette": func() { table.LookUp(rgb, 3, m.Y) },
		"addAlpha": func() { RGBToRGBA.Apply(rgba, rgb) }, "opaque": func() { Opaque(rgba, 1) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				convert()
			}
		})
	}
}
