package cpu

import (
	"image"
	"math"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// These are seconds on one core, for a sample of a tile unless they say otherwise.
const (
	// levelSeconds is for each halving of a transform, there and back.
	levelSeconds = 0.075e-9
	// moveSeconds is for loading, transposing and storing.
	moveSeconds = 0.35e-9
	// These are for a sample of the image: for each byte read and written, and for weighing by alpha.
	byteSeconds, alphaSeconds = 0.05e-9, 0.25e-9
	// spillSeconds is for each doubling of a tile past spillBytes.
	spillSeconds, spillBytes = 0.16e-9, 4 << 20
	// oddSeconds is for a side whose odd part is above 5, and crowdedSeconds for
	// rows whose butterflies fall in one set of the cache.
	oddSeconds, crowdedSeconds = 0.14e-9, 0.35e-9
	// rowSeconds is for a row of a tile.
	rowSeconds = 150e-9
)

// costCores is the number of cores that costs assume, and contention how much they slow each other.
const costCores, contention = 2, 1.1

// longestTile bounds the sides that are tried, unless the kernel needs more.
const longestTile = 2048

// tiling is a way to cover an image with pairs of tiles that lie side by side.
type tiling struct {
	// size is that of a transform, and step that of the result of one tile.
	size, step image.Point
	// seconds is for a warm run, and setUp for the kernel's transform.
	seconds, setUp float64
}

// tilingFor returns the fastest tiling whose strips have that many rows.
func tilingFor(kernel image.Point, in raster.Format, rows int) tiling {
	rows = min(rows, in.Height)
	best, height := tiling{seconds: math.Inf(1)}, fastLength(rows+kernel.Y-1)
	fastLengths(kernel.X, min(fastLength(ceil.Div(in.Width, 2)+kernel.X-1), max(longestTile, 3*kernel.X/2)), func(width int) {
		pairs := ceil.Div(in.Width, 2*(width-kernel.X+1))
		t := tiling{size: image.Pt(width, height), step: image.Pt(ceil.Div(in.Width, 2*pairs), rows)}
		if t = t.timed(pairs*ceil.Div(in.Height, rows), in.Channels); t.cold() < best.cold() {
			best = t
		}
	})
	return best
}

func (t tiling) cold() float64 { return t.seconds + t.setUp }

// timed returns t with its seconds, for that many pairs.
func (t tiling) timed(pairs, channels int) tiling {
	points := float64(t.size.X) * float64(t.size.Y)
	// The spectrum is as large as one more channel.
	spill := max(math.Log2(8*points*float64(channels+1)/spillBytes), 0)
	sample := moveSeconds + levelSeconds*math.Log2(points) + spillSeconds*spill
	for _, side := range [...]int{t.size.X, t.size.Y} {
		if side/(side&-side) > 5 {
			sample += oddSeconds
		}
	}
	if t.size.X%512 == 0 && t.size.X*channels%1024 == 0 && t.size.X%3 != 0 {
		sample += crowdedSeconds
	}
	pair := 2*points*float64(channels)*sample + rowSeconds*float64(t.size.Y)
	t.seconds, t.setUp = pair*float64(ceil.Div(pairs, costCores)), points*sample
	return t
}

// TileRows returns the rows of output in the tiles that suit a kernel of that size.
func (d *Device) TileRows(kernel image.Point, in raster.Format) int {
	// Strips that line up with bands are worth this share of the time.
	const unaligned = 1.04
	best, least := 0, math.Inf(1)
	try := func(rows int, penalty float64) {
		if seconds := penalty * tilingFor(kernel, in, rows).cold(); seconds < least {
			best, least = rows, seconds
		}
	}
	fastLengths(kernel.Y, min(fastLength(in.Height+kernel.Y-1), max(longestTile, 3*kernel.Y/2)), func(height int) {
		rows := ceil.Div(in.Height, ceil.Div(in.Height, height-kernel.Y+1))
		if try(rows, unaligned); height-kernel.Y+1 >= kernels.BandAlign {
			try((height-kernel.Y+1)/kernels.BandAlign*kernels.BandAlign, 1)
		}
	})
	return best
}

// tiledSeconds is [Device.Cost] for a [kernels.Tiled].
func tiledSeconds(op kernels.Tiled, in raster.Format) float64 {
	ends := byteSeconds * float64(in.Sample.Size()+op.Out.Size())
	if op.Weigh {
		ends += alphaSeconds
	}
	tiles := tilingFor(kernels.Bounds(op.Taps).Size(), in, max(op.Rows, 1)).seconds
	return contention*tiles + ends*float64(in.Pixels())*float64(in.Channels)/costCores
}
