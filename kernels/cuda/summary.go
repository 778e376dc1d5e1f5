package cuda

import (
	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// summaryPasses makes an image with a Tally of src/summary.cu for each tile, and reduces that in one block.
func summaryPasses(op kernels.Summary, in, out raster.Format) []pass {
	const threads, rows, lastThreads, tallyBytes = 256, 32, 1024, 16
	tallies := raster.Format{Width: ceil.Div(in.RowSamples(), 4*threads), Height: ceil.Div(in.Height, rows), Channels: 4, Sample: raster.Float32}
	return []pass{{
		format: tallies, reads: op.Reads, kernel: "summary_tiles_" + in.Sample.String(), params: noParams(),
		threads: threads, shared: threads * tallyBytes, width: 1, height: 1,
	}, {
		format: out, reads: op.Reads, kernel: "summary_whole", params: noParams(),
		threads: lastThreads, shared: lastThreads * 2 * tallyBytes, width: 1, height: 1,
	}}
}
