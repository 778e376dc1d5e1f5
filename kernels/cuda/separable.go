package cuda

import (
	"unsafe"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// floatReach is where a float32 stencil and a coarser grid take the same time on an H100.
const floatReach = 48

// StencilReach returns the radius up to which one stencil beats a coarser grid.
func (d *Device) StencilReach(in raster.Format, out raster.Sample) int {
	if in.Sample == raster.Uint8 && out == raster.Uint8 {
		return maxSmoothReach
	}
	return floatReach
}

// separableParams is the twin of Separable in src/separable.cu.
type separableParams struct {
	x, y           [2*kernels.MaxReach + 1]float32
	reachX, reachY int32
	border         int32
	ends           ends
	rim            rim
	joins          joins
}

func separablePass(op kernels.Separable, in, out raster.Format, js joins) pass {
	if suitsTensorCores(op, in) {
		return smoothPass(op, in, out)
	}
	params := &separableParams{
		reachX: int32(op.X.Reach()), reachY: int32(op.Y.Reach()),
		ends: ends{op.Weigh, op.Unweigh}, joins: js,
	}
	for i, w := range op.X {
		params.x[i] = float32(w)
	}
	for i, w := range op.Y {
		params.y[i] = float32(w)
	}
	params.border, params.rim = rimOf(op, params.x[op.X.Reach():], params.y[op.Y.Reach():])
	width, threads := separableTile(op.X.Reach(), in)
	// The sizes of SeparableShared's parts: a row table, and 8 rows of 4 samples a thread, padded by an eighth.
	const rowTable, rows, spare = 160 * 4, 8, 128
	return pass{
		format: out, reads: op.Reads,
		kernel: kernelName("separable", in), params: unsafe.Pointer(params),
		threads: threads, shared: rowTable + rows*4*(4*threads*9/8+spare),
		width: width, height: rows,
	}
}

// separableTile returns the width of a tile, and the threads that hold it and its margins at a quad each.
func separableTile(reach int, f raster.Format) (width, threads int) {
	const warp = 32
	margins := 2 * ceil.Div(reach*f.Channels, 4)
	// Small blocks overlap their phases best, but the margins must not be most of the work.
	threads = 128
	if margins > threads/8 {
		threads = 384
	}
	widest := (threads - margins) * 4 / f.Channels / 8 * 8
	width = ceil.To(ceil.Div(f.Width, ceil.Div(f.Width, widest)), 8)
	return width, ceil.To(width*f.Channels/4+margins, warp)
}
