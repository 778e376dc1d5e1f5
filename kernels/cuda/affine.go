package cuda

import (
	"unsafe"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// affineParams is the twin of Affine in src/affine.cu.
type affineParams struct {
	x, y   kernels.Coordinate
	ends   ends
	copies bool
}

func affinePass(op kernels.Affine, in, out raster.Format) pass {
	const width, height = 32, 8
	return pass{
		format: out, reads: op.Reads,
		kernel: kernelName("affine", in), params: unsafe.Pointer(&affineParams{op.X, op.Y, ends{op.Weigh, op.Unweigh}, op.Copies()}),
		threads: width * height, width: width, height: height,
	}
}
