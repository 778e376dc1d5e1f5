package cuda

import (
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Cost estimates the seconds that a primitive takes.
func (d *Device) Cost(op kernels.Op, in raster.Format) float64 { return kernels.Work(op, in) / 20e12 }

func (g tileGrid) seconds() float64 {
	pairs := g.pairs(kernels.Span{Hi: g.format.Height}).Len()
	return float64(pairs*g.size.X*(3*g.inputRows()+g.size.Y)) * (1 + float64(g.size.X+g.size.Y)/8192)
}
