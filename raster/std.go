package raster

import (
	"image"
	"image/color"
	"math"
)

// Bounds returns the image's rectangle, which starts at Origin.
func (m *Image) Bounds() image.Rectangle {
	return image.Rect(0, 0, m.Width, m.Height).Add(m.Origin)
}

// ColorModel returns the model of the colours that At returns.
func (m *Image) ColorModel() color.Model {
	if m.Alpha == Straight {
		return color.NRGBA64Model
	}
	return color.RGBA64Model
}

// At returns a pixel as a colour, with 0 black and [Sample.White] white. One or
// two channels show as gray. Channels that are neither colour nor alpha do not show.
func (m *Image) At(x, y int) color.Color {
	var p [MaxChannels]float64
	var c [4]uint16
	if image.Pt(x, y).In(m.Bounds()) {
		m.Load(p[:m.Channels], (x-m.Origin.X)*m.Channels, y-m.Origin.Y)
		for i, channel := range m.rgbaChannels() {
			c[i] = math.MaxUint16
			if channel >= 0 {
				c[i] = uint16(math.Round(min(max(p[channel]/m.Sample.White(), 0), 1) * math.MaxUint16))
			}
		}
	}
	if m.Alpha == Straight {
		return color.NRGBA64{R: c[0], G: c[1], B: c[2], A: c[3]}
	}
	return color.RGBA64{R: c[0], G: c[1], B: c[2], A: c[3]}
}

// rgbaChannels returns the channels that show as red, green, blue and alpha; -1 is opaque.
func (f Format) rgbaChannels() [4]int {
	shown := [4]int{0, 0, 0, -1}
	if f.Channels >= 3 {
		shown[1], shown[2] = 1, 2
	}
	if f.Alpha != NoAlpha {
		shown[3] = f.Channels - 1
	}
	return shown
}

// Std returns m as the standard library's type that holds it: Gray, NRGBA or
// RGBA, or their 16-bit forms. Memory is shared where the layout is the same.
// Where no standard type holds the samples, as with floats, Std returns m.
func (m *Image) Std() image.Image {
	if !m.Sample.IsLevels() || m.Alpha == NoAlpha && m.Channels%2 == 0 {
		return m
	}
	s, r := m.stdLayout(), m.Bounds()
	switch wide := m.Sample == Uint16; {
	case m.Channels == 1 && wide:
		return &image.Gray16{Pix: s.Pix, Stride: s.Stride, Rect: r}
	case m.Channels == 1:
		return &image.Gray{Pix: s.Pix, Stride: s.Stride, Rect: r}
	case m.Alpha == Straight && wide:
		return &image.NRGBA64{Pix: s.Pix, Stride: s.Stride, Rect: r}
	case m.Alpha == Straight:
		return &image.NRGBA{Pix: s.Pix, Stride: s.Stride, Rect: r}
	case wide:
		return &image.RGBA64{Pix: s.Pix, Stride: s.Stride, Rect: r}
	default:
		return &image.RGBA{Pix: s.Pix, Stride: s.Stride, Rect: r}
	}
}

// stdLayout returns the pixels in 1 or 4 channels, with 16-bit samples big-endian.
func (m *Image) stdLayout() *Image {
	f := m.Format
	if f.Channels > 1 {
		f.Channels = 4
	}
	if f == m.Format && m.Sample == Uint8 {
		return m
	}
	s := New(f)
	_ = eachRow(f, func(y int) { // fails only on a malformed image, which keeps zero rows
		switch {
		case f == m.Format:
			swapBigEndian(s.Row(y), m.Row(y))
		case m.Sample == Uint8:
			spread(s.Row(y), m.Row(y), m.Format)
		default:
			spread(Samples[uint16](s, y), Samples[uint16](m, y), m.Format)
			swapBigEndian(s.Row(y), s.Row(y))
		}
	})
	return s
}

// spread writes pixels of format f as red, green, blue and alpha.
func spread[T uint8 | uint16](dst, src []T, f Format) {
	from := f.rgbaChannels()
	for x := range f.Width {
		in, out := src[x*f.Channels:], dst[4*x:][:4]
		out[0], out[1], out[2], out[3] = in[0], in[from[1]], in[from[2]], ^T(0)
		if from[3] >= 0 {
			out[3] = in[from[3]]
		}
	}
}
