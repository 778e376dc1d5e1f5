package cuda

import (
	"unsafe"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// scoreParams is the twin of Score in src/score.cu.
type scoreParams struct {
	floor, noise, perSample float64
	width, height, channels int32
}

func scorePass(op kernels.Score, table, out raster.Format) pass {
	const threads, rows = 128, 4
	params := &scoreParams{
		floor: op.Floor, noise: kernels.TableNoise, perSample: 1 / float64(op.Width*op.Height*op.Channels),
		width: int32(op.Width), height: int32(op.Height), channels: int32(op.Channels),
	}
	return pass{
		format: out, reads: op.Reads, kernel: "score_" + table.Sample.String(), params: unsafe.Pointer(params),
		threads: threads, width: threads, height: rows,
	}
}
