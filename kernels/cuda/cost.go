package cuda

import (
	"runtime"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// The constants in this file are least-squares fits to the logarithms of times on an H100, for
// images from 512x512 to 8192x8192. Fixed costs are in microseconds, and the rest in picoseconds.
const (
	microsecond, picosecond = 1e-6, 1e-12
	// byteCost is the least that it takes to read or write a byte of an image.
	byteCost = 0.35
	// workCost is that of a unit of [kernels.Work] in a primitive that has no model of its own.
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
		start := startup{9.8, 1.3e6}
		if tileRowsFor(in) == smallTileRows {
			start.samples = 0.5e6
		}
		return start.seconds(in, op.Out, stencilCost(op.Taps, in.Channels))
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
	return startup{8, 0}.seconds(in, in.Sample, sampleCost(op, in))
}

// sampleCost returns that of a sample of the input, for the primitives whose shape matters little.
func sampleCost(op kernels.Op, in raster.Format) float64 {
	work := kernels.Work(op, in) / sampleCount(in)
	switch op := op.(type) {
	case kernels.Relief:
		return 10 + 0.22*float64(len(op.Steps))
	case kernels.Rank:
		return min(0.2*work, 22+1.3*float64((op.RadiusX+op.RadiusY)*min(in.Sample.Size(), 3)))
	case kernels.Flat:
		return 0.5 * work
	case kernels.Window, kernels.Moments, kernels.Table, kernels.Convert, kernels.Gradient, kernels.Flood:
		return 0.2 * work
	case kernels.Bilateral, kernels.SpMV, kernels.Ridges, kernels.Score, kernels.Distance, kernels.Fourier, kernels.Scan, kernels.Histogram:
		return 0.1 * work
	}
	return workCost * work
}

// Calls between host images, fitted at 2 and 16 threads over PCIe 5. Costs are for each byte moved either way.
const (
	// A call costs callSeconds, and the caller stages small images alone.
	callSeconds, aloneByte = 22 * microsecond, 130 * picosecond
	// For a large image the copiers share sharedByte once they have woken, until the bus is full.
	wakeSeconds, sharedByte, busByte = 1000 * microsecond, 175 * picosecond, 21 * picosecond
	// Up to cachedBytes stay in the host's cache, which aloneByte counts on.
	cachedBytes = 32 << 20
	// launchSeconds is the least that a primitive takes in each band.
	launchSeconds = 10 * microsecond
)

// Estimate is the time of a warm run between host images, in seconds.
type Estimate struct {
	// Elapsed is for a run that has the machine to itself.
	Elapsed float64
	// Card is for how long it occupies the card or its bus, and Host for how long it keeps cores busy, in all.
	Card, Host float64
}

// Seconds estimates a run of g over the whole image, in bands of so many rows, on an H100. It starts nothing.
func Seconds(g *kernels.Graph, rows int) Estimate {
	height := g.Format(g.Output()).Height
	rows = min(rows, height)
	parts := g.Trace(nil, kernels.Span{Lo: (height - rows) / 2, Hi: (height + rows) / 2})
	var anyCard *Device
	computing := 0.0
	for v, node := range g.Nodes {
		if len(node.Inputs) > 0 {
			share := float64(parts[v].Len()) / float64(node.Format.Height)
			computing += max(share*anyCard.Cost(node.Op, g.Format(node.Inputs[0])), launchSeconds)
		}
	}
	moved := float64(g.Format(kernels.Source).WithHeight(parts[kernels.Source].Len()).Bytes() + g.Format(g.Output()).WithHeight(rows).Bytes())
	copiers, bus := float64(max(runtime.GOMAXPROCS(0)-1, 1)), busByte
	if g.Needs(kernels.Source, kernels.Span{Hi: 1}).Len() == g.Format(kernels.Source).Height {
		bus *= 2 // the download cannot overlap the upload
	}
	moving := callSeconds + wakeSeconds + moved*max(sharedByte/copiers, bus)
	if moved <= cachedBytes {
		moving = min(moving, callSeconds+aloneByte*moved)
	}
	bands := float64(height) / float64(rows)
	return Estimate{Elapsed: bands * (moving + computing), Card: bands * (callSeconds + bus*moved + computing), Host: bands * (callSeconds + aloneByte*moved)}
}

// stencilCost returns that of a sample: for each tap, each stack, and each quad of the windows.
func stencilCost(taps []kernels.Tap, channels int) float64 {
	const base, tap, stack, quad = 0.13, 0.034, 0.138, 0.00065
	// So many taps lose to the FFT however they lie, and take long to arrange.
	const hopeless = 4096
	if len(taps) > hopeless {
		return float64(len(taps)) * (tap + stack/16)
	}
	patches, stacks := arrange(taps, channels, tileRows)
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
