package cuda

import (
	"unsafe"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// convertParams is the twin of Convert in src/convert.cu.
type convertParams struct {
	fromLow, fromLowRest, fromScale   float32
	toLow, toScale                    float32
	curve                             int32
	plain, unpremultiply, premultiply bool
}

func convertPass(op kernels.Convert, in, out raster.Format) pass {
	const threads, rows = 128, 8
	low := float32(op.From.Low)
	return pass{
		format: out, reads: op.Reads,
		kernel: "convert_" + in.Sample.String(),
		params: unsafe.Pointer(&convertParams{
			fromLow: low, fromLowRest: float32(op.From.Low - float64(low)), fromScale: float32(1 / (op.From.High - op.From.Low)),
			toLow: float32(op.To.Low), toScale: float32(op.To.High - op.To.Low),
			curve: int32(op.Curve), plain: op.Plain(), unpremultiply: op.Unpremultiply, premultiply: op.Premultiply,
		}),
		threads: threads, width: quadPixels(threads, out), height: rows,
	}
}

// quadPixels returns the most pixels that fill a whole number of quads, up to that many.
func quadPixels(quads int, f raster.Format) int { return quads / f.Channels * 4 }
