package cuda

import (
	"image"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/raster"
)

// The shape of a tile, and of the shared memory under it, as in src/window.cuh.
const (
	tileSamples, tileRows, smallTileRows, tileThreads = 128, 32, 8, 256
	// A window holds taps up to windowSamples apart along a row.
	windowSamples = 64
	windowPitch   = tileSamples + windowSamples + 4
)

// window is the twin of Window in src/window.cuh.
type window struct{ left, top, quads, rows, step, inverse int32 }

// tileRowsFor returns the height of the tiles for an image: low if there would be too few to fill a card.
func tileRowsFor(f raster.Format) int {
	const fewTiles = 64
	if ceil.Div(f.RowSamples(), tileSamples)*ceil.Div(f.Height, tileRows) < fewTiles {
		return smallTileRows
	}
	return tileRows
}

// windowOver returns the input that a tile of that height needs for taps within box.
func windowOver(box image.Rectangle, channels, height int) window {
	left := box.Min.X * channels &^ 3
	quads := ceil.Div(tileSamples+(box.Max.X-1)*channels-left, 4)
	return window{
		left: int32(left), top: int32(box.Min.Y), quads: int32(quads), rows: int32(height + box.Dy() - 1),
		step: int32(tileThreads / quads), inverse: int32(ceil.Div(1<<16, quads)),
	}
}

// windowPass returns the layout of a pass whose tiles have that height, and whose windows up to that many rows.
func windowPass(out raster.Format, height int, rows int32) pass {
	return pass{format: out, threads: tileThreads, shared: int(rows) * windowPitch * 4, width: tileSamples, height: height, bySample: true}
}
