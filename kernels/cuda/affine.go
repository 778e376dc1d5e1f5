package cuda

import (
	"unsafe"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// affineParams is the twin of Affine in src/affine.cu.
type affineParams struct {
	x, y  kernels.Coordinate
	pitch int32
	ends  ends
}

func affinePass(op kernels.Affine, in, out raster.Format) pass {
	const threads, bank = 256, 4
	// Under any shear, the window of such a tile takes less than 70 KB.
	width, kernel := 64, "affine_gather"
	if in.PixelBytes() > 4 {
		width = 32
	}
	if op.Copies() {
		kernel = "affine_copy"
	}
	// One pixel is for the corner's fraction, and one for the pixel after the last position.
	extent := func(c kernels.Coordinate) int {
		return int(int64(width-1)*(max(c.PerColumn, -c.PerColumn)+max(c.PerRow, -c.PerRow))>>kernels.PositionBits) + 3
	}
	pitch := ceil.To(extent(op.X)*in.PixelBytes()+rowWord-1, rowWord) + bank
	return pass{
		format: out, reads: op.Reads,
		kernel: kernelName(kernel, in), params: unsafe.Pointer(&affineParams{op.X, op.Y, int32(pitch), ends{op.Weigh, op.Unweigh}}),
		threads: threads, shared: pitch * extent(op.Y), width: width, height: 4, maxHeight: width,
	}
}
