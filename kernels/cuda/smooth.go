package cuda

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// maxSmoothReach is the widest stencil whose window of rows fits in registers.
const maxSmoothReach = 40

// smoothParams is the twin of Smooth in src/smooth.cu.
type smoothParams struct {
	// x and y hold weights from the centre outwards, all exact in float16.
	x, y   [maxSmoothReach + 1]float32
	border int32
	rim    rim
}

// suitsTensorCores reports whether float16 is accurate enough for op.
func suitsTensorCores(op kernels.Separable, in raster.Format) bool {
	// A window that lies mostly outside a constant border would weigh less than float16 can resolve.
	faint := op.Weigh && op.Border.Index(-1, 1) < 0 && (in.Width < len(op.X) || in.Height < len(op.Y))
	return in.Sample == raster.Uint8 && op.Out == raster.Uint8 && op.X.Smooths() && op.Y.Smooths() &&
		max(op.X.Reach(), op.Y.Reach()) <= maxSmoothReach && !faint
}

// smoothMargin returns the reach of the variant that runs op.
func smoothMargin(op kernels.Separable) int {
	margin := max(ceil.To(max(op.X.Reach(), op.Y.Reach()), 8), 8)
	if op.Border == kernels.Renormalize && (margin == 8 || margin == 32) {
		return margin + 8
	}
	return margin
}

func smoothPass(op kernels.Separable, in, out raster.Format) pass {
	const warps, rows = 4, 16
	margin := smoothMargin(op)
	width := warps * 16 * (4 / in.Channels)
	name := fmt.Sprintf("smooth_%d_%d", in.Channels, margin)
	if op.Weigh {
		name += "_weighed"
	}
	if op.Border == kernels.Renormalize {
		name += "_rim"
	}
	// Two of Smoother's Tile: float16 planes of input, and bytes of output, with padded rows.
	shared := 2 * rows * (in.Channels*(width+2*margin+8)*2 + width*in.Channels + 64)
	params := &smoothParams{x: halfTaps(op.X), y: halfTaps(op.Y)}
	params.border, params.rim = rimOf(op, params.x[:], params.y[:])
	return pass{
		format: out, reads: op.Reads,
		kernel: name, params: unsafe.Pointer(params),
		threads: 32 * warps, shared: shared,
		width: width, height: 2 * rows, maxHeight: 512,
	}
}

// halfTaps rounds smoothing taps to float16. Each rounding error passes outwards
// to a smaller weight, which has finer steps, so that the sum stays one.
func halfTaps(taps kernels.Taps) (rounded [maxSmoothReach + 1]float32) {
	owed := 0.0
	for i, w := range taps[taps.Reach():] {
		copies := float64(min(i+1, 2))
		half := roundToHalf(max(w+owed/copies, 0))
		owed += copies * (w - half)
		rounded[i] = float32(half)
	}
	return rounded
}

func roundToHalf(v float64) float64 {
	_, exponent := math.Frexp(v)
	step := math.Ldexp(1, max(exponent-11, -24))
	return math.RoundToEven(v/step) * step
}
