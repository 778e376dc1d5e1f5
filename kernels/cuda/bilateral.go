package cuda

import (
	"context"
	"fmt"
	"math"
	"unsafe"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// bilateralParams is the twin of Bilateral in src/bilateral.cu.
type bilateralParams struct {
	radius, border int32
	space, colour  float32
}

func bilateralPass(op kernels.Bilateral, in, out raster.Format) pass {
	const tile, patch = 32, 33
	// launchTaps is the work of a launch that takes some tens of milliseconds.
	const launchTaps = 1 << 35
	kind, run := "plain", 4
	if in.Alpha != raster.NoAlpha {
		kind = "weighed"
	}
	if in.Channels == 1 {
		run = 8
	}
	span := side(op.Radius)
	slab := ceil.To(ceil.Div(launchTaps, span*span*in.RowSamples()), tile)
	return pass{
		format: out, reads: op.Reads, kernel: fmt.Sprintf("bilateral_%s%d", kind, in.Channels),
		params: unsafe.Pointer(&bilateralParams{
			radius: int32(op.Radius), border: int32(op.Border),
			space: float32(-math.Log2E / 2 / (op.SigmaSpace * op.SigmaSpace)), colour: float32(math.Sqrt(math.Log2E/2) / op.SigmaColour),
		}),
		threads: tile * tile / run, shared: (tile + patch - 1) * (tile + min(span, patch) - 1) * in.Channels * 4, width: tile, height: tile,
		enqueue: func(ctx context.Context, l *lane, p *pass, rows kernels.Span) {
			for lo := rows.Lo; lo < rows.Hi && l.proceeds(ctx); lo += slab {
				part := kernels.Span{Lo: lo, Hi: min(lo+slab, rows.Hi)}
				l.launch.dst.lo, l.launch.dst.hi = int32(part.Lo), int32(part.Hi)
				l.start(p.function, l.tile(p, part), p.threads, p.shared, p.params)
				if span*span > slowWindow {
					l.call(cuStreamSynchronize, l.work)
				}
			}
		},
	}
}
