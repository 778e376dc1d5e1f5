package cuda

import (
	"image"
	"unsafe"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// gradientParams is the twin of Gradient in src/gradient.cu.
type gradientParams struct {
	window            window
	side, middle      float32
	component, border int32
	joins             joins
}

func gradientPass(op kernels.Gradient, in, out raster.Format, js joins) pass {
	height := tileRowsFor(in)
	w := windowOver(image.Rect(-1, -1, 2, 2), in.Channels, height)
	p := windowPass(out, height, w.rows)
	p.reads, p.kernel = op.Reads, "gradient_large_"+in.Sample.String()
	if height == smallTileRows {
		p.kernel = "gradient_small_" + in.Sample.String()
	}
	p.params = unsafe.Pointer(&gradientParams{w, float32(op.Side), float32(op.Middle), int32(op.Component), int32(op.Border), js})
	return p
}

// ridgesParams is the twin of Ridges in src/ridges.cu.
type ridgesParams struct {
	low, high float32
	border    int32
	scaled    bool
}

func ridgesPass(op kernels.Ridges, in, out raster.Format, scaled bool) pass {
	const warps, warpWidth = 4, 120
	return pass{
		format: out, reads: op.Reads,
		kernel: kernelName("ridges", in), params: unsafe.Pointer(&ridgesParams{op.Low, op.High, int32(op.Border), scaled}),
		threads: 32 * warps, width: warps * warpWidth, height: 8, maxHeight: 32,
	}
}
