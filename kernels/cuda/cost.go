package cuda

import (
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// The constants in this file are least-squares fits to the logarithms of times on an H100, for
// images from 512x512 to 8192x8192. Fixed costs are in microseconds, and the rest in picoseconds.
const (
	microsecond, picosecond = 1e-6, 1e-12
	// byteCost is the least that it takes to read or write a byte of an image.
	byteCost = 0.35
	// workCost is that of a multiply-add in a primitive that has no model.
	workCost = 0.05
)

// startup is what a kernel costs besides its samples: a fixed time, and as much as
// that many more samples, since its first and last blocks do not fill the card.
type startup struct{ fixed, samples float64 }

// seconds returns the time of a kernel that spends that long on each sample of in, unless memory is slower.
func (s startup) seconds(in raster.Format, out raster.Sample, each float64) float64 {
	moving := byteCost * float64(in.Sample.Size()+out.Size())
	return s.fixed*microsecond + (sampleCount(in)+s.samples)*max(each, moving)*picosecond
}

func sampleCount(f raster.Format) float64 { return float64(f.RowSamples()) * float64(f.Height) }

// Cost estimates the seconds that a primitive takes on an H100, whatever the card.
func (d *Device) Cost(op kernels.Op, in raster.Format) float64 {
	switch op := op.(type) {
	case kernels.Stencil:
		return startup{9.8, 1.3e6}.seconds(in, op.Out, stencilCost(op.Taps, in.Channels))
	case kernels.Separable:
		if suitsTensorCores(op, in) {
			return startup{7, 4e6}.seconds(in, op.Out, 0.54+0.046*float64(smoothMargin(op)))
		}
		return startup{8, 1.3e6}.seconds(in, op.Out, 1.7+0.062*float64(len(op.X)+len(op.Y)))
	case kernels.Banded:
		across, down := float64(op.X.NonZeros())/float64(in.Width), float64(op.Y.NonZeros())/float64(in.Height)
		return startup{14, 1.4e6}.seconds(in, op.Out, 2+0.2*across+0.11*down)
	case kernels.MinPlus:
		return minPlusSeconds(op, in)
	case kernels.Tiled:
		return gridOf(op, in).seconds()
	}
	return startup{8, 0}.seconds(in, in.Sample, workCost*kernels.Work(op, in)/sampleCount(in))
}

// stencilCost returns that of a sample: for each tap, each stack, and each quad of the windows.
func stencilCost(taps []kernels.Tap, channels int) float64 {
	const base, tap, stack, quad = 0.13, 0.034, 0.138, 0.00065
	// So many taps lose to the FFT however they lie, and take long to arrange.
	const hopeless = 4096
	if len(taps) > hopeless {
		return float64(len(taps)) * (tap + stack/16)
	}
	patches, stacks := arrange(taps, channels)
	cost := base + tap*float64(len(taps)) + stack*float64(len(stacks))
	for _, p := range patches {
		cost += quad * float64(p.window.quads*p.window.rows)
	}
	return cost
}

// pointCosts are those of a point in the two passes along rows, and in the pass along columns, by the length of the line.
var pointCosts = map[int]struct{ rows, columns float64 }{
	256: {columns: 2.4}, 512: {9.3, 2.5}, 1024: {9.3, 2.9}, 2048: {10.7, 4.6}, 4096: {columns: 7.5}, 8192: {3.7, 12.7},
}

// seconds returns the time of a convolution on the grid.
func (g tileGrid) seconds() float64 {
	// Rows too long for whole pixels are mostly paid for in finishing, a pass of its own.
	const batch, mending, sampleByte, finishing = 23, 7.4, 0.88, 19
	f := g.format
	pairs := g.pairs(kernels.Span{Hi: f.Height}).Len()
	fixed, each := float64(batch), sampleByte*float64(f.Sample.Size())
	if g.mayMend() {
		fixed += mending
	}
	if g.size.X > maxWholePixels {
		each += finishing
	}
	tilesDown := pairs / g.pairsAcross
	column := float64(f.Height+tilesDown*(g.kernel.Y-1))*pointCosts[g.size.X].rows + float64(tilesDown*g.size.Y)*pointCosts[g.size.Y].columns
	columns := float64(f.Channels * g.pairsAcross * g.size.X)
	return float64(g.batches(pairs, batchBytes))*fixed*microsecond + (columns*column+sampleCount(f)*each)*picosecond
}
