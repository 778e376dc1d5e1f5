package cpu

import (
	"image"
	"math"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// These are seconds on one core, for a sample of a tile unless they say otherwise.
const (
	// levelSeconds is for each halving of a transform, there and back.
	levelSeconds = 0.075e-9
	// moveSeconds is for loading, transposing and storing, and alphaSeconds for weighing.
	moveSeconds, alphaSeconds = 0.5e-9, 0.3e-9
	// spillSeconds is for each doubling of a tile past spillBytes.
	spillSeconds, spillBytes = 0.25e-9, 4 << 20
	// rowSeconds is for a row of a tile.
	rowSeconds = 150e-9
)

// costCores is the number of cores that costs assume.
const costCores = 2

// longestTile bounds the sides that are tried, unless the kernel needs more.
const longestTile = 2048

// tiling is a way to cover an image with pairs of tiles that lie side by side.
type tiling struct {
	// size is that of a transform, and step that of the result of one tile.
	size, step image.Point
	seconds    float64
}

// tilingFor returns the fastest tiling whose strips have that many rows.
func tilingFor(kernel image.Point, in raster.Format, rows int) tiling {
	rows = min(rows, in.Height)
	best, height := tiling{seconds: math.Inf(1)}, fastLength(rows+kernel.Y-1)
	fastLengths(kernel.X, min(fastLength(ceilDiv(in.Width, 2)+kernel.X-1), max(longestTile, 3*kernel.X/2)), func(width int) {
		pairs := ceilDiv(in.Width, 2*(width-kernel.X+1))
		t := tiling{size: image.Pt(width, height), step: image.Pt(ceilDiv(in.Width, 2*pairs), rows)}
		if t.seconds = t.estimate(pairs*ceilDiv(in.Height, rows), in.Channels); t.seconds < best.seconds {
			best = t
		}
	})
	return best
}

func (t *tiling) samples(channels int) int { return 2 * t.size.X * t.size.Y * channels }

func (t *tiling) estimate(pairs, channels int) float64 {
	samples := float64(t.samples(channels))
	spill := max(math.Log2(4*float64(t.samples(channels+1))/spillBytes), 0)
	pair := samples*(moveSeconds+levelSeconds*math.Log2(float64(t.size.X*t.size.Y))+spillSeconds*spill) + rowSeconds*float64(t.size.Y)
	// The kernel's transform is half the work of one channel, and the other cores wait for it.
	return pair * (float64(ceilDiv(pairs, costCores)) + 0.5/float64(channels))
}

// TileRows returns the rows of output in the tiles that suit a kernel of that size.
func (d *Device) TileRows(kernel image.Point, in raster.Format) int {
	// Strips that line up with bands are worth this share of the time.
	const unaligned = 1.04
	best, least := 0, math.Inf(1)
	try := func(rows int, penalty float64) {
		if seconds := penalty * tilingFor(kernel, in, rows).seconds; seconds < least {
			best, least = rows, seconds
		}
	}
	fastLengths(kernel.Y, min(fastLength(in.Height+kernel.Y-1), max(longestTile, 3*kernel.Y/2)), func(height int) {
		rows := ceilDiv(in.Height, ceilDiv(in.Height, height-kernel.Y+1))
		if try(rows, unaligned); height-kernel.Y+1 >= kernels.BandAlign {
			try((height-kernel.Y+1)/kernels.BandAlign*kernels.BandAlign, 1)
		}
	})
	return best
}

// tiledSeconds is [Device.Cost] for a [kernels.Tiled].
func tiledSeconds(op kernels.Tiled, in raster.Format) float64 {
	seconds := tilingFor(kernels.Bounds(op.Taps).Size(), in, max(op.Rows, 1)).seconds
	if op.Weigh {
		seconds += alphaSeconds * float64(in.Pixels()) * float64(in.Channels) / costCores
	}
	return seconds
}
