package cpu

import (
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Seconds for each sample of a 4096x4096 image, fitted on two cores of Zen 3 with AVX2.
const (
	// A stencil pays for each tap, each vertical run of them, each row that they span, and each byte read and written.
	stencilBase, stencilTap, stencilRun, stencilRow, stencilByte = 0.05e-9, 0.0095e-9, 0.016e-9, 0.008e-9, 0.006e-9
	// A separable stencil is bound by its taps or by its bytes.
	separableBase, separableTap, separableByte, separableWeigh = 0.04e-9, 0.0195e-9, 0.04e-9, 0.1e-9
	// These are for one in 16-bit lanes.
	fixedBase, fixedTap = 0.035e-9, 0.008e-9
	// Unlike a stencil, a banded product loads a sample for every weight.
	bandedBase, bandedWeight = 0.15e-9, 0.04e-9
	// roughWork is for each multiply-add of any other primitive.
	roughWork = 0.025e-9
)

// Cost estimates the seconds that a primitive takes on two cores with AVX2, whatever
// the device has: more threads or wider vectors change little of which is fastest.
func (d *Device) Cost(op kernels.Op, in raster.Format) float64 {
	samples := float64(in.Pixels()) * float64(in.Channels)
	switch op := op.(type) {
	case kernels.Stencil:
		return samples * stencilCost(op, in)
	case kernels.Separable:
		return samples * newSeparable(d.routines, op, in).cost()
	case kernels.Tiled:
		return tiledSeconds(op, in)
	case kernels.MinPlus:
		return minPlusCost(op, in)
	case kernels.Banded:
		return bandedCost(op, in)
	}
	return roughWork * kernels.Work(op, in)
}

func stencilCost(op kernels.Stencil, in raster.Format) float64 {
	runs, rows, above := 0, 0, 0
	for i, t := range op.Taps {
		for op.Taps[above].DY < t.DY-1 || op.Taps[above].DY == t.DY-1 && op.Taps[above].DX < t.DX {
			above++
		}
		if op.Taps[above].DY != t.DY-1 || op.Taps[above].DX != t.DX {
			runs++
		}
		if i == 0 || t.DY != op.Taps[i-1].DY {
			rows++
		}
	}
	return stencilBase + stencilTap*float64(len(op.Taps)) + stencilRun*float64(runs) + stencilRow*float64(rows) +
		stencilByte*float64(in.Sample.Size()+op.Out.Size())
}

func (p *separable) cost() float64 {
	taps := float64(len(p.x) + len(p.y))
	if p.fixedX != nil {
		return fixedBase + fixedTap*taps
	}
	seconds := separableBase + separableTap*taps
	if p.op.Weigh {
		seconds += separableWeigh
	}
	return max(seconds, separableByte*float64(p.in.Size()+p.out.Size()))
}

func bandedCost(op kernels.Banded, in raster.Format) float64 {
	// The horizontal product runs on the side of the vertical one that has fewer rows.
	rows, columns := len(op.Y.Rows), in.Width
	if rows > in.Height {
		rows, columns = in.Height, len(op.X.Rows)
	}
	weights := float64(op.X.NonZeros())*float64(rows) + float64(op.Y.NonZeros())*float64(columns)
	pixels := max(float64(in.Pixels()), float64(len(op.X.Rows))*float64(len(op.Y.Rows)))
	return float64(in.Channels) * (bandedBase*pixels + bandedWeight*weights)
}
