package cpu

import (
	"slices"

	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// splice runs a [kernels.Formula] that only copies or inverts samples, on their bits.
type splice struct {
	*simd.Set
	colour, alpha int
	isAlpha, flip simd.Mask
}

func newSplice(routines *simd.Set, op kernels.Formula, inputs []raster.Format) (p *splice, ok bool) {
	colour, flipColour, ok := copied(op.Color, op.Out, inputs)
	alpha, flipAlpha := colour, flipColour
	if ok && op.Alpha != nil {
		alpha, flipAlpha, ok = copied(op.Alpha, op.Out, inputs)
	}
	p = &splice{Set: routines, colour: colour, alpha: alpha}
	for i := range p.flip {
		if p.flip[i] = flipColour; op.Alpha != nil && i/op.Out.Size()%op.Channels == op.Channels-1 {
			p.isAlpha[i], p.flip[i] = 0xff, flipAlpha
		}
	}
	return p, ok
}

// copied reports whether e, as samples of type out, is the bytes of an input XOR flip.
func copied(e kernels.Expr, out raster.Sample, inputs []raster.Format) (input int, flip byte, ok bool) {
	for i, f := range inputs {
		switch {
		case f.Sample != out || f.Pixels() != inputs[0].Pixels():
		case slices.Equal(e, kernels.Sample(i)):
			return i, 0, true
		case !out.IsFloat() && slices.Equal(e, kernels.Number(out.White()).With(kernels.Minus, kernels.Sample(i))):
			return i, 0xff, true
		}
	}
	return 0, 0, false
}

func (*splice) reads(out rect) rect { return out }

func (*splice) shape() shape { return shape{samples: widestTile, rows: 16, fewestRows: 1, cost: 2} }

func (*splice) scratchBytes(rect) int64 { return 0 }

func (p *splice) run(_ *scratch, dst view, src []view) error {
	for y := dst.y.Lo; y < dst.y.Hi; y++ {
		p.Splice(dst.row(y, dst.x), src[p.colour].row(y, dst.x), src[p.alpha].row(y, dst.x), &p.isAlpha, &p.flip)
	}
	return nil
}
