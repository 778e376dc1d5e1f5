package cuda

import (
	"fmt"
	"image"
	"unsafe"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// squareParams is the twin of Square in src/square.cu.
type squareParams struct {
	joins    joins
	greatest bool
}

// smallSquare returns the radius of op if src/square.cu has a kernel for it and such pixels, and otherwise 0.
func smallSquare(op kernels.Flat, f raster.Format) int {
	const maxRadius = 3
	r, common := len(op.Runs)/2, f.Channels == 1 || f.Channels > 2 && f.Sample == raster.Uint8
	if slant, even := op.Slant(); r > maxRadius || !common || !even || slant != 0 || op.Bounds() != image.Rect(-r, -r, r+1, r+1) {
		return 0
	}
	return r
}

func squarePass(op kernels.Flat, f raster.Format, js joins) pass {
	const warp, warps, rows = 32, 8, 4
	r := smallSquare(op, f)
	margin := ceil.Div(r*f.PixelBytes(), rowWord)
	return pass{
		format: f, reads: op.Reads, kernel: kernelName(fmt.Sprint("square_", r), f), params: unsafe.Pointer(&squareParams{js, op.Max}),
		threads: warp * warps, width: (warp - 2*margin) * rowWord / f.Sample.Size(), height: warps * rows, bySample: true,
	}
}
