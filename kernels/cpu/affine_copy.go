package cpu

import (
	"unsafe"

	"github.com/gpuimg/gpuimg/kernels"
)

// shift runs a [kernels.Affine] that copies a rectangle as it lies. It joins the pass
// of its input, of which only that rectangle is then made.
type shift struct{ op kernels.Affine }

func (p shift) reads(out rect) rect {
	return rect{p.op.X.Reach(out.x, out.y), p.op.Y.Reach(out.x, out.y)}
}

func (shift) shape() shape { return shape{samples: 1 << 16, rows: 1, fewestRows: 1, cost: 2} }

func (shift) scratchBytes(rect) int64 { return 0 }

func (p shift) run(_ *scratch, dst view, inputs []view) error {
	from := p.reads(dst.rect)
	for i := range dst.y.Len() {
		copy(dst.row(dst.y.Lo+i, dst.x), inputs[0].row(from.y.Lo+i, from.x))
	}
	return nil
}

// affineCopy runs any other [kernels.Affine] that copies.
type affineCopy struct {
	affineMap
	copyPixels pixelCopier
}

func (p *affineCopy) shape() shape { return p.shapeCosting(16) }

func (*affineCopy) scratchBytes(rect) int64 { return 0 }

func (p *affineCopy) run(_ *scratch, dst view, inputs []view) error {
	src := &inputs[0]
	offset := func(u, v int64) int {
		return int(v>>kernels.PositionBits)*src.stride + int(u>>kernels.PositionBits)*src.pixel
	}
	corner, step := src.y.Lo*src.stride+src.x.Lo*src.pixel, offset(p.op.X.PerColumn, p.op.Y.PerColumn)
	eachBlock(dst.rect, func(b rect) {
		for y := b.y.Lo; y < b.y.Hi; y++ {
			p.copyPixels(dst.row(y, b.x), src.pix, offset(p.op.X.At(b.x.Lo, y), p.op.Y.At(b.x.Lo, y))-corner, step)
		}
	})
	return nil
}

// pixelCopier fills dst with the pixels of src that lie step bytes apart, from byte at on.
type pixelCopier func(dst, src []byte, at, step int)

func pixelCopierFor(bytes int) pixelCopier {
	return [...]pixelCopier{
		1: copyPixels[[1]byte], 2: copyPixels[[2]byte], 3: copyPixels[[3]byte], 4: copyPixels[[4]byte],
		6: copyPixels[[6]byte], 8: copyPixels[[8]byte], 12: copyPixels[[12]byte], 16: copyPixels[[16]byte],
	}[bytes]
}

func copyPixels[Pixel [1]byte | [2]byte | [3]byte | [4]byte | [6]byte | [8]byte | [12]byte | [16]byte](dst, src []byte, at, step int) {
	var pixel Pixel
	for to := 0; to < len(dst); to, at = to+len(pixel), at+step {
		// Passing through a variable tells the compiler that the two do not overlap.
		pixel = *(*Pixel)(unsafe.Pointer(&src[at]))
		*(*Pixel)(unsafe.Pointer(&dst[to])) = pixel
	}
}
