package cpu

import (
	"math"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
)

// shift runs a [kernels.Affine] that copies a rectangle as it lies. It joins the pass
// of its input, of which only that rectangle is then made.
type shift struct{ affineCopy }

func (p *shift) reads(out rect) rect {
	return rect{p.op.X.Reach(out.x, out.y), p.op.Y.Reach(out.x, out.y)}
}

// shape counts a small rectangle as no work, since the planner would charge for all of the input.
func (p *shift) shape() shape {
	const cost = 2
	s := shape{samples: math.MaxInt32, rows: kernels.BandAlign, fewestRows: 1}
	if cost*int64(p.op.Width)*int64(p.op.Height)*int64(p.from.Channels) >= threadCost {
		s.cost = cost
	}
	return s
}

// affineCopy runs any other [kernels.Affine] that copies.
type affineCopy struct {
	affineMap
	*simd.Set
}

// turnColumns is how many rows of the input a turn reads at once, which the caches of lines and of pages must hold.
const turnColumns = 64

func (p *affineCopy) shape() shape { return p.shapeCosting(4) }

func (*affineCopy) scratchBytes(rect) int64 { return 0 }

func (p *affineCopy) run(_ *scratch, dst view, inputs []view) error {
	src, x, y := &inputs[0], p.op.X, p.op.Y
	offset := func(u, v int64) int {
		return int(v>>kernels.PositionBits)*src.stride + int(u>>kernels.PositionBits)*src.pixel
	}
	from := simd.Walk{PerColumn: offset(x.PerColumn, y.PerColumn), PerRow: offset(x.PerRow, y.PerRow)}
	columns := dst.x.Len()
	if y.PerColumn != 0 {
		columns = min(columns, turnColumns)
	}
	for i := range ceil.Div(dst.x.Len(), columns) {
		// The last block steps back, so that it is never too narrow for vectors.
		xs := part(dst.x, i, columns)
		xs.Lo = max(min(xs.Lo, xs.Hi-turnColumns/2), dst.x.Lo)
		to := dst.crop(rect{xs, dst.y})
		from.Start = offset(x.At(to.x.Lo, to.y.Lo), y.At(to.x.Lo, to.y.Lo)) - src.y.Lo*src.stride - src.x.Lo*src.pixel
		p.Move(to.pix, to.stride, to.x.Len(), to.y.Len(), src.pix, from, src.pixel)
	}
	return nil
}
