package cpu

import (
	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Under narrowestCore pixels, the stencil saves less than cutting rows in three costs.
const narrowestCore = 100

// rimmed runs a [kernels.Separable] under [kernels.Renormalize]. Pixels whose window
// is whole are the same under any border. Each of the rest has weights of its own,
// which is what a banded product is for.
type rimmed struct {
	primitive
	rim *banded
	// core is the pixels that the stencil makes. It may have no rows.
	core rect
}

// newRimmed returns the plain stencil unless the border is [kernels.Renormalize].
func newRimmed(routines *simd.Set, op kernels.Separable, in raster.Format) primitive {
	if op.Border != kernels.Renormalize {
		return newSeparable(routines, op, in)
	}
	rim := newBanded(routines, kernels.Banded{X: op.X.Renormalized(in.Width), Y: op.Y.Renormalized(in.Height), Ends: op.Ends}, in)
	// A strip of fewer samples than a vector would run in plain Go.
	side := max(op.X.Reach(), ceil.Div(simd.Square, in.Channels))
	core := rect{widen(upTo(in.Width), -side), widen(upTo(in.Height), -op.Y.Reach())}
	if core.x.Len() < narrowestCore {
		return rim
	}
	op.Border = kernels.Nearest
	return &rimmed{newSeparable(routines, op, in), rim, core}
}

func (p *rimmed) scratchBytes(out rect) int64 {
	return max(p.primitive.scratchBytes(out), p.rim.scratchBytes(out))
}

func (p *rimmed) run(s *scratch, dst view, src []view) error {
	x, y := clip(dst.x, p.core.x), clip(dst.y, p.core.y)
	if x.Len() <= 0 || y.Len() <= 0 {
		return p.rim.run(s, dst, src)
	}
	// The stencil goes first and takes whole rows, so that its vectors stay aligned.
	by := p.primitive
	for _, r := range [...]rect{
		{dst.x, y},
		{dst.x, span{Lo: dst.y.Lo, Hi: y.Lo}}, {dst.x, span{Lo: y.Hi, Hi: dst.y.Hi}},
		{span{Lo: dst.x.Lo, Hi: x.Lo}, y}, {span{Lo: x.Hi, Hi: dst.x.Hi}, y},
	} {
		if r.x.Len() == 0 || r.y.Len() == 0 {
			continue
		}
		before := s.mark()
		if err := by.run(s, dst.crop(r), src); err != nil {
			return err
		}
		s.release(before)
		by = p.rim
	}
	return nil
}
