package cuda

import (
	"context"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// floodPasses builds Forest of src/flood.cu for the whole image, and then paints any rows from it.
func floodPasses(op kernels.Flood, f raster.Format, join uintptr) []pass {
	// The side of a square, how many a block takes, the words of Square, and the bytes of Halves.
	const side, squares, words, halves = 32, 4, 160, 32 * 5 * 4
	forest := raster.Format{Width: ceil.Div(f.Width, side), Height: ceil.Div(f.Height, side), Channels: words, Sample: raster.Float32}
	return []pass{{
		format: forest, reads: op.Reads, kernel: "flood_plant", params: noParams(),
		threads: side * squares, shared: 2 * halves, width: squares, height: 1,
		enqueue: func(_ context.Context, l *lane, p *pass, rows kernels.Span) {
			blocks := l.tile(p, rows)
			l.start(p.function, blocks, p.threads, p.shared, p.params)
			l.start(join, blocks, p.threads, 0, p.params)
		},
	}, {
		format: f, reads: op.Reads, kernel: "flood_paint", params: noParams(),
		threads: side * squares, shared: halves, width: side * squares, height: side, align: side,
	}}
}
