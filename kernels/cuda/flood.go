package cuda

import (
	"context"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// floodPasses builds Forest of src/flood.cu for the whole image, and then paints any rows from it.
func floodPasses(op kernels.Flood, f raster.Format, join uintptr) []pass {
	// A word of 32 pixels takes two masks, and a parent for each of up to 16 runs.
	const warps, wordPixels, cells = 8, 32, 2 + 16
	forest := raster.Format{Width: ceilDiv(f.Width, wordPixels), Height: f.Height, Channels: cells, Sample: raster.Float32}
	return []pass{{
		format: forest, reads: op.Reads, kernel: "flood_plant", params: noParams(),
		threads: 32 * warps, width: warps, height: 32,
		enqueue: func(_ context.Context, l *lane, p *pass, rows kernels.Span) {
			blocks := l.tile(p, rows)
			l.start(p.function, blocks, p.threads, 0, p.params)
			l.start(join, blocks, p.threads, 0, p.params)
		},
	}, {
		format: f, reads: op.Reads, kernel: "flood_paint", params: noParams(),
		threads: 32 * warps, width: 32 * wordPixels, height: warps,
	}}
}
