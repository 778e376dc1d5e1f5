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
// Where no standard type holds the samples, as with floats, or m is not valid, Std returns m.
func (m *Image) Std() image.Image {
	if !m.hasStd() || m.Validate() != nil {
		return m
	}
	p := NewPacker(m.Format, m.Origin)
	if p == nil {
		return m.asStd()
	}
	_ = eachBand(m, p.Pack) // fails only on an image that is not valid
	return p.Image()
}

func (f Format) hasStd() bool {
	return f.Sample.IsLevels() && (f.Alpha != NoAlpha || f.Channels%2 != 0)
}

// asStd gives a standard type to pixels of 1 or 4 channels, whose 16-bit samples are big-endian.
func (m *Image) asStd() image.Image {
	r := m.Bounds()
	switch wide := m.Sample == Uint16; {
	case m.Channels == 1 && wide:
		return &image.Gray16{Pix: m.Pix, Stride: m.Stride, Rect: r}
	case m.Channels == 1:
		return &image.Gray{Pix: m.Pix, Stride: m.Stride, Rect: r}
	case m.Alpha == Straight && wide:
		return &image.NRGBA64{Pix: m.Pix, Stride: m.Stride, Rect: r}
	case m.Alpha == Straight:
		return &image.NRGBA{Pix: m.Pix, Stride: m.Stride, Rect: r}
	case wide:
		return &image.RGBA64{Pix: m.Pix, Stride: m.Stride, Rect: r}
	default:
		return &image.RGBA{Pix: m.Pix, Stride: m.Stride, Rect: r}
	}
}
