package raster

import (
	"context"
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
	}
	if u := unpackerOf(img); u != nil {
		return u.whole()
	}
	if r := img.Bounds(); int64(r.Dx())*int64(r.Dy()) > maxRedrawn {
		return nil, fmt.Errorf("%w: a %T of %v pixels; the limit is %d", fault.ErrTooLarge, img, r.Size(), maxRedrawn)
	}
	return From(redraw(img))
}

// CopiedBytes returns the memory that [From] allocates for img. That is 0 if it shares img's, or refuses img at once.
func CopiedBytes(img image.Image) int64 {
	defer refuseMalformed(new(error))
	switch img.(type) {
	case *Image, *image.Gray, *image.Alpha, *image.NRGBA, *image.RGBA:
		return 0
	}
	if u := unpackerOf(img); u != nil {
		return u.format.Bytes()
	}
	size := formatOf(img.Bounds(), 1, Uint8, NoAlpha)
	if size.Validate() != nil || size.Pixels() > maxRedrawn {
		return 0
	}
	pixel := standardFor(img.ColorModel(), image.Rect(0, 0, 1, 1))
	m, _ := From(pixel) // it is sound
	return size.Pixels() * (m.Bytes() + CopiedBytes(pixel))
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

// eachBand calls do for bands of m and their places in it, on all cores if there is enough to share.
func eachBand(m *Image, do func(band *Image, at image.Point) error) error {
	const bytesPerTask = 1 << 19
	step := bytesPerTask/m.RowBytes() + 1
	return parallel.For(context.Background(), (m.Height+step-1)/step, runtime.GOMAXPROCS(0), func(task int) error {
		band := m.Rows(task*step, min((task+1)*step, m.Height))
		return do(&band, image.Pt(0, task*step))
	})
}

// redraw copies an image of unknown type into the standard type of its colour
// model. It avoids draw.Draw, which loses straight colour where alpha is low.
func redraw(img image.Image) image.Image {
	r := img.Bounds()
	dst := standardFor(img.ColorModel(), r)
	for y := r.Min.Y; y < r.Max.Y; y++ {
		for x := r.Min.X; x < r.Max.X; x++ {
			dst.Set(x, y, img.At(x, y))
		}
	}
	return dst
}

func standardFor(model color.Model, r image.Rectangle) draw.Image {
	switch model {
	case color.GrayModel:
		return image.NewGray(r)
	case color.Gray16Model:
		return image.NewGray16(r)
	case color.NRGBAModel:
		return image.NewNRGBA(r)
	case color.NRGBA64Model:
		return image.NewNRGBA64(r)
	case color.RGBAModel, color.YCbCrModel, color.CMYKModel, color.AlphaModel:
		return image.NewRGBA(r)
	}
	return image.NewRGBA64(r)
}
