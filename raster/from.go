package raster

import (
	"context"
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"runtime"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/parallel"
)

// From returns the pixels of img with their depth and bounds kept.
//
// An [*Image], Gray, Alpha, NRGBA or RGBA shares its memory with the result.
// Other types are copied: YCbCr and CMYK become RGB, NYCbCrA straight RGBA, and
// Paletted becomes RGB, or straight RGBA if the palette has transparency. An
// index past the palette is opaque black. Any other type is read through At,
// and may have up to 2^30 pixels.
func From(img image.Image) (m *Image, err error) {
	if img == nil {
		return nil, fmt.Errorf("%w: the image is nil", fault.ErrParameter)
	}
	defer refuseMalformed(&err)
	if err := formatOf(img.Bounds(), 1, Uint8, NoAlpha).Validate(); err != nil {
		return nil, err
	}
	switch s := img.(type) {
	case *Image:
		return s, s.Validate()
	case *image.Gray:
		return share(s.Pix, s.Stride, s.Rect, 1, NoAlpha)
	case *image.Alpha:
		return From((*image.Gray)(s))
	case *image.NRGBA:
		return share(s.Pix, s.Stride, s.Rect, 4, Straight)
	case *image.RGBA:
		return share(s.Pix, s.Stride, s.Rect, 4, Premultiplied)
	case *image.Gray16:
		return fromBigEndian(s.Pix, s.Stride, s.Rect, 1, NoAlpha)
	case *image.Alpha16:
		return From((*image.Gray16)(s))
	case *image.NRGBA64:
		return fromBigEndian(s.Pix, s.Stride, s.Rect, 4, Straight)
	case *image.RGBA64:
		return fromBigEndian(s.Pix, s.Stride, s.Rect, 4, Premultiplied)
	case *image.YCbCr:
		return build(s.Rect, 3, Uint8, NoAlpha, func(row []byte, y int) { yCbCrRow(row, 3, s, y) })
	case *image.NYCbCrA:
		return fromNYCbCrA(s)
	case *image.CMYK:
		return fromCMYK(s)
	case *image.Paletted:
		return fromPaletted(s)
	}
	if r := img.Bounds(); int64(r.Dx())*int64(r.Dy()) > maxRedrawn {
		return nil, fmt.Errorf("%w: a %T of %v pixels; the limit is %d", fault.ErrTooLarge, img, r.Size(), maxRedrawn)
	}
	return From(redraw(img))
}

// maxRedrawn bounds an image of unknown type, which may compute its pixels and so claim any size.
const maxRedrawn = 1 << 30

// refuseMalformed turns the panic of a nil image, or of one whose planes are
// shorter than its bounds, into an error.
func refuseMalformed(err *error) {
	switch cause := recover().(type) {
	case nil:
	case runtime.Error:
		*err = fmt.Errorf("%w: the image is malformed: %w", fault.ErrParameter, cause)
	default:
		panic(cause)
	}
}

func formatOf(r image.Rectangle, channels int, sample Sample, alpha Alpha) Format {
	return Format{Width: r.Dx(), Height: r.Dy(), Channels: channels, Sample: sample, Alpha: alpha}
}

func share(pix []byte, stride int, r image.Rectangle, channels int, alpha Alpha) (*Image, error) {
	m := &Image{Format: formatOf(r, channels, Uint8, alpha), Pix: pix, Stride: stride, Origin: r.Min}
	return m, m.Validate()
}

// build makes an image of which fill writes each row; y is in r's coordinates.
func build(r image.Rectangle, channels int, sample Sample, alpha Alpha, fill func(row []byte, y int)) (*Image, error) {
	m := New(formatOf(r, channels, sample, alpha))
	m.Origin = r.Min
	return m, eachRow(m.Format, func(y int) { fill(m.Row(y), r.Min.Y+y) })
}

// eachRow calls do for every row, on all cores if there is enough to share.
func eachRow(f Format, do func(y int)) error {
	const bytesPerTask = 1 << 18
	step := bytesPerTask/f.RowBytes() + 1
	return parallel.For(context.Background(), (f.Height+step-1)/step, runtime.GOMAXPROCS(0), func(task int) (err error) {
		defer refuseMalformed(&err)
		for y := task * step; y < min((task+1)*step, f.Height); y++ {
			do(y)
		}
		return nil
	})
}

func fromBigEndian(pix []byte, stride int, r image.Rectangle, channels int, alpha Alpha) (*Image, error) {
	return build(r, channels, Uint16, alpha, func(row []byte, y int) {
		swapBigEndian(row, pix[(y-r.Min.Y)*stride:])
	})
}

// swapBigEndian turns big-endian 16-bit samples into the machine's, or back.
func swapBigEndian(dst, src []byte) {
	out := Cast[uint16](dst)
	for i := range out {
		out[i] = binary.BigEndian.Uint16(src[2*i:])
	}
}

func yCbCrRow(row []byte, channels int, s *image.YCbCr, y int) {
	for i, luma := range s.Y[s.YOffset(s.Rect.Min.X, y):][:s.Rect.Dx()] {
		c, p := s.COffset(s.Rect.Min.X+i, y), row[i*channels:][:3]
		p[0], p[1], p[2] = color.YCbCrToRGB(luma, s.Cb[c], s.Cr[c])
	}
}

func fromNYCbCrA(s *image.NYCbCrA) (*Image, error) {
	return build(s.Rect, 4, Uint8, Straight, func(row []byte, y int) {
		yCbCrRow(row, 4, &s.YCbCr, y)
		for i, a := range s.A[s.AOffset(s.Rect.Min.X, y):][:s.Rect.Dx()] {
			row[4*i+3] = a
		}
	})
}

func fromCMYK(s *image.CMYK) (*Image, error) {
	return build(s.Rect, 3, Uint8, NoAlpha, func(row []byte, y int) {
		for i := range s.Rect.Dx() {
			c, p := s.CMYKAt(s.Rect.Min.X+i, y), row[3*i:][:3]
			p[0], p[1], p[2] = color.CMYKToRGB(c.C, c.M, c.Y, c.K)
		}
	})
}

func fromPaletted(s *image.Paletted) (*Image, error) {
	var table [256][4]byte
	channels, alpha := 3, NoAlpha
	for i := range table {
		c := color.NRGBA{A: 255}
		if i < len(s.Palette) {
			c = color.NRGBAModel.Convert(s.Palette[i]).(color.NRGBA)
		}
		if c.A < 255 {
			channels, alpha = 4, Straight
		}
		table[i] = [4]byte{c.R, c.G, c.B, c.A}
	}
	return build(s.Rect, channels, Uint8, alpha, func(row []byte, y int) {
		for i, index := range s.Pix[s.PixOffset(s.Rect.Min.X, y):][:s.Rect.Dx()] {
			copy(row[i*channels:], table[index][:channels])
		}
	})
}

// redraw copies an image of unknown type into the standard type of its colour
// model. It avoids draw.Draw, which loses straight colour where alpha is low.
func redraw(img image.Image) image.Image {
	r := img.Bounds()
	var dst draw.Image
	switch img.ColorModel() {
	case color.GrayModel:
		dst = image.NewGray(r)
	case color.Gray16Model:
		dst = image.NewGray16(r)
	case color.NRGBAModel:
		dst = image.NewNRGBA(r)
	case color.NRGBA64Model:
		dst = image.NewNRGBA64(r)
	case color.RGBAModel, color.YCbCrModel, color.CMYKModel, color.AlphaModel:
		dst = image.NewRGBA(r)
	default:
		dst = image.NewRGBA64(r)
	}
	for y := r.Min.Y; y < r.Max.Y; y++ {
		for x := r.Min.X; x < r.Max.X; x++ {
			dst.Set(x, y, img.At(x, y))
		}
	}
	return dst
}
