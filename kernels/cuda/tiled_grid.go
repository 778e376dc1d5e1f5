package cuda

import (
	"image"
	"math"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	// batchBytes bounds the planes of the pairs that go through the passes together, unless one pair is larger.
	// So does the device's memory limit over batchShare. The runs of missing samples take twice as much again.
	batchBytes, batchShare = 128 << 20, 16
	// complexBytes is the size of a point of a plane.
	complexBytes = 8
)

// tileGrid lays tiles over an image. Two side by side make a pair, as in src/tiled.cuh.
type tileGrid struct {
	format raster.Format
	// A tile's transform has size points, and it makes step pixels.
	kernel, size, step                   image.Point
	stripRows, tilesInStrip, pairsAcross int
}

// newTileGrid spreads as few tiles of that size as will do evenly over the width and over each strip.
func newTileGrid(f raster.Format, kernel, size image.Point, stripRows int) tileGrid {
	most := size.Sub(kernel).Add(image.Pt(1, 1))
	g := tileGrid{format: f, kernel: kernel, size: size, stripRows: min(stripRows, f.Height)}
	g.pairsAcross, g.tilesInStrip = ceil.Div(f.Width, 2*most.X), ceil.Div(g.stripRows, most.Y)
	// Where there is room, tiles start on a cache line.
	g.step = image.Pt(min(ceil.To(ceil.Div(f.Width, 2*g.pairsAcross), 32), most.X), ceil.Div(g.stripRows, g.tilesInStrip))
	return g
}

// fastestGrid tries each size of tile, with the strips that rows gives for its height.
func fastestGrid(f raster.Format, kernel image.Point, rows func(length int) int) (best tileGrid) {
	least := math.Inf(1)
	// These are the lengths of the transforms in src/tiled.cu.
	for _, height := range []int{256, 512, 1024, 2048, 4096, 8192} {
		for _, width := range []int{512, 1024, 2048, 8192} {
			size := image.Pt(width, height)
			if size.X < kernel.X || size.Y < kernel.Y {
				continue
			}
			if g := newTileGrid(f, kernel, size, rows(size.Y)); g.seconds() < least {
				best, least = g, g.seconds()
			}
		}
	}
	return best
}

// gridOf returns the grid that a primitive runs on.
func gridOf(op kernels.Tiled, in raster.Format) tileGrid {
	return fastestGrid(in, kernels.Bounds(op.Taps).Size(), func(int) int { return op.Rows })
}

// TileRows returns the rows of output in the tiles that suit a kernel of that size.
func (d *Device) TileRows(kernel image.Point, in raster.Format) int {
	evenly := func(length int) int { return ceil.Div(in.Height, ceil.Div(in.Height, length-kernel.Y+1)) }
	return max(fastestGrid(in, kernel, evenly).stripRows, 1)
}

// pairs returns the numbers, in reading order, of the pairs that make those rows.
func (g tileGrid) pairs(rows kernels.Span) kernels.Span {
	tileOf := func(y int) int { return y/g.stripRows*g.tilesInStrip + y%g.stripRows/g.step.Y }
	return kernels.Span{Lo: tileOf(rows.Lo) * g.pairsAcross, Hi: (tileOf(rows.Hi-1) + 1) * g.pairsAcross}
}

// inputRows returns the rows of a plane.
func (g tileGrid) inputRows() int { return g.step.Y + g.kernel.Y - 1 }

// pairBytes returns the size of one pair's planes.
func (g tileGrid) pairBytes() int { return g.format.Channels * g.inputRows() * g.size.X * complexBytes }

// batches returns how many it takes for that many pairs, if each may have that many bytes of planes.
func (g tileGrid) batches(pairs, bytes int) int { return ceil.Div(pairs, max(bytes/g.pairBytes(), 1)) }

// columns returns the table that Tiled in src/tiled.cuh describes. The taps start left of their pixel by -left.
func (g tileGrid) columns(left int, border kernels.Border) []int32 {
	table := make([]int32, 0, 2*g.pairsAcross*g.size.X)
	for i := range cap(table) {
		start, x := (i/(2*g.size.X)*2+i%2)*g.step.X, i/2%g.size.X
		sample := -1
		if outputs := min(g.step.X, g.format.Width-start); outputs > 0 && x < outputs+g.kernel.X-1 {
			sample = max(border.Index(start+left+x, g.format.Width)*g.format.Channels, -1)
		}
		table = append(table, int32(sample))
	}
	return table
}
