package raster

import (
	"cmp"
	"image"

	"github.com/gpuimg/gpuimg/internal/pixels"
)

// Packer fills a new image of the standard library whose memory is not laid out as an
// [Image]'s, any part at a time. Parts that do not overlap may be packed at once.
type Packer struct {
	format Format
	// packed has the standard type's channels, and big-endian samples.
	packed  *Image
	shuffle *pixels.Shuffle
}

// NewPacker returns a packer for a valid format, or nil if [Image.Std] copies nothing for it.
func NewPacker(f Format, origin image.Point) *Packer {
	shuffle := f.stdShuffle()
	if shuffle == nil {
		return nil
	}
	std := f
	if f.Channels > 1 {
		std.Channels = 4
	}
	return &Packer{f, dirty(std, origin), shuffle}
}

func (f Format) stdShuffle() *pixels.Shuffle {
	switch {
	case !f.hasStd():
		return nil
	case f.Sample == Uint8:
		return [...]*pixels.Shuffle{2: pixels.GrayAlphaToRGBA, 3: pixels.RGBToRGBA, 4: nil}[f.Channels]
	}
	return [...]*pixels.Shuffle{1: pixels.Swap, 2: pixels.GrayAlphaToRGBA64, 3: pixels.RGBToRGBA64, 4: pixels.Swap}[f.Channels]
}

// Layout returns the format of the pixels that it takes. A nil packer's is not valid.
func (p *Packer) Layout() Format { return cmp.Or(p, &Packer{}).format }

// Pack writes part, whose top left pixel lies that far from the image's.
// part has the packer's format but for its size, and ends within the image.
func (p *Packer) Pack(part *Image, at image.Point) (err error) {
	defer refuseMalformed(&err)
	size := p.packed.PixelBytes()
	to := p.packed.Pix[at.Y*p.packed.Stride+at.X*size:]
	rows, n := part.Height, part.Width*size
	if n == p.packed.Stride && part.Stride == part.RowBytes() {
		rows, n = 1, rows*n
	}
	for y := range rows {
		p.shuffle.Apply(to[y*p.packed.Stride:][:n], part.Pix[y*part.Stride:])
	}
	return nil
}

// Image returns the image, of the type that [Image.Std] gives. Pixels that were never packed are undefined.
func (p *Packer) Image() image.Image { return p.packed.asStd() }
