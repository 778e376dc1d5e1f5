package raster

import (
	"cmp"
	"image"

	"github.com/gpuimg/gpuimg/internal/pixels"
)

// Unpacker converts an image of the standard library whose memory is not laid out as an
// [Image]'s, any part at a time. It is safe for concurrent use.
type Unpacker struct {
	format Format
	origin image.Point
	// row fills dst with the pixels from (x, y) on, in the image's coordinates.
	row func(dst []byte, x, y int)
}

// NewUnpacker returns nil unless img is a sound YCbCr, NYCbCrA, CMYK or Paletted, or has big-endian samples.
func NewUnpacker(img image.Image) *Unpacker {
	defer refuseMalformed(new(error))
	if u := unpackerOf(img); u != nil && u.format.Validate() == nil {
		return u
	}
	return nil
}

func unpackerOf(img image.Image) *Unpacker {
	unpacker := func(channels int, sample Sample, alpha Alpha, row func(dst []byte, x, y int)) *Unpacker {
		r := img.Bounds()
		// Planes that end too soon panic here, before memory is found for all that the bounds claim.
		row(make([]byte, channels*sample.Size()), r.Max.X-1, r.Max.Y-1)
		return &Unpacker{formatOf(r, channels, sample, alpha), r.Min, row}
	}
	switch s := img.(type) {
	case *image.Gray16:
		return unpacker(1, Uint16, NoAlpha, func(dst []byte, x, y int) { pixels.Swap.Apply(dst, s.Pix[s.PixOffset(x, y):]) })
	case *image.Alpha16:
		return unpackerOf((*image.Gray16)(s))
	case *image.RGBA64:
		return unpacker(4, Uint16, Premultiplied, func(dst []byte, x, y int) { pixels.Swap.Apply(dst, s.Pix[s.PixOffset(x, y):]) })
	case *image.NRGBA64:
		u := unpackerOf((*image.RGBA64)(s))
		u.format.Alpha = Straight
		return u
	case *image.YCbCr:
		return unpacker(3, Uint8, NoAlpha, func(dst []byte, x, y int) { pixels.YCbCr(dst, 3, s, x, y) })
	case *image.NYCbCrA:
		return unpacker(4, Uint8, Straight, func(dst []byte, x, y int) { pixels.NYCbCrA(dst, s, x, y) })
	case *image.CMYK:
		return unpacker(3, Uint8, NoAlpha, func(dst []byte, x, y int) { pixels.CMYK(dst, s.Pix[s.PixOffset(x, y):]) })
	case *image.Paletted:
		table, opaque := pixels.NewPalette(s.Palette)
		channels, alpha := 4, Straight
		if opaque {
			channels, alpha = 3, NoAlpha
		}
		return unpacker(channels, Uint8, alpha, func(dst []byte, x, y int) { table.LookUp(dst, channels, s.Pix[s.PixOffset(x, y):]) })
	}
	return nil
}

// Layout returns the format that [From] gives the image. A nil unpacker's is not valid.
func (u *Unpacker) Layout() Format { return cmp.Or(u, &Unpacker{}).format }

// Unpack fills part, whose top left pixel lies that far from the image's.
// part has the unpacker's format but for its size, and ends within the image.
func (u *Unpacker) Unpack(part *Image, at image.Point) (err error) {
	defer refuseMalformed(&err)
	at, n := at.Add(u.origin), part.RowBytes()
	for y := range part.Height {
		u.row(part.Pix[y*part.Stride:][:n], at.X, at.Y+y)
	}
	return nil
}

func (u *Unpacker) whole() (*Image, error) {
	m := dirty(u.format, u.origin)
	if err := eachBand(m, u.Unpack); err != nil {
		return nil, err
	}
	return m, nil
}
