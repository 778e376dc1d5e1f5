package cpu

import (
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu/simd"
	"github.com/gpuimg/gpuimg/raster"
)

// gradient runs [kernels.Gradient] on a window of three lines.
type gradient struct {
	source
	op kernels.Gradient
}

func newGradient(routines *simd.Set, op kernels.Gradient, in raster.Format) *gradient {
	return &gradient{newSource(routines, kernels.Ends{}, in, op.Border), op}
}

func (p *gradient) reads(out rect) rect { return p.around(out, 1, 1) }

func (p *gradient) shape() shape {
	return shape{samples: widestTile, rows: 32, fewestRows: 4, halo: p.halo(1), cost: 16}
}

func (p *gradient) scratchBytes(out rect) int64 {
	return p.windowBytes(out.widen(1), 3, p.format.Channels) + floatBytes(2, out.x.Len()*p.format.Channels)
}

func (p *gradient) run(s *scratch, dst view, src []view) error {
	w, next := p.newWindow(s, &src[0], dst.widen(1), 3, p.format.Channels), s.table(1)
	gx, gy := take[float32](s, dst.x.Len()*w.channels), take[float32](s, dst.x.Len()*w.channels)
	for i := range dst.y.Len() {
		out, lines := raster.Cast[float32](dst.row(dst.y.Lo+i, dst.x)), p.slide(&w, i)
		compute := func(to []float32, c kernels.Component) {
			p.Gradient(to, lines, w.channels, float32(p.op.Side), float32(p.op.Middle), c, p.ahead(&w, next))
		}
		if p.op.Component != kernels.Angle {
			compute(out, p.op.Component)
			continue
		}
		compute(gx, kernels.AlongX)
		compute(gy, kernels.AlongY)
		p.Combine(out, gy, gx, kernels.Atan2)
	}
	return nil
}
