package cuda

import (
	"context"
	"unsafe"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// minPlusParams is the twin of MinPlus in src/minplus.cu.
type minPlusParams struct {
	f, g                  struct{ start, length int32 }
	firstTerm, firstBlock int32
}

// A thread makes ownSums results, as in src/minplus.cuh, and a block a square of minPlusSide.
const (
	ownSums, minPlusThreads = 15, 128
	minPlusSide             = ownSums * minPlusThreads
)

// orderLaunch is a lane's params for min-plus and morphology, which differ from launch to launch.
type orderLaunch struct {
	minPlus    minPlusParams
	relief     reliefParams
	paraboloid paraboloidParams
	line       lineParams
	gather     gatherParams
	// queued is the steps that have been launched since the last wait.
	queued int
}

// paces reports whether the call may launch that many more steps, each about a load or a sum.
// It keeps the queue short, so that cancelling takes effect soon.
func (l *lane) paces(ctx context.Context, steps int) bool {
	const most = 1 << 36
	if l.launch.order.queued > most {
		l.call(cuStreamSynchronize, l.work)
		l.launch.order.queued = 0
	}
	l.launch.order.queued += steps
	return l.proceeds(ctx)
}

func minPlusPass(l *lane, op kernels.MinPlus, in, out raster.Format) pass {
	const launchBlocks = 8192
	base, name := minPlusParams{firstTerm: int32(op.Terms.Lo)}, "minplus_"+in.Sample.String()
	base.f.length, base.g.start, base.g.length = int32(op.Split), int32(op.Split), int32(in.Width-op.Split)
	// With the shorter as f, fewer squares are empty.
	if base.f.length > base.g.length {
		base.f, base.g = base.g, base.f
	}
	wipe, across := l.kernel(name+"_clear"), ceil.Div(out.Width, minPlusSide)
	blocks := across * ceil.Div(int(base.f.length), minPlusSide)
	return pass{format: out, reads: op.Reads, kernel: name, enqueue: func(ctx context.Context, l *lane, p *pass, _ kernels.Span) {
		params := &l.launch.order.minPlus
		*params, l.launch.tiling = base, tiling{across: int32(across)}
		l.start(wipe, ceil.Div(out.Width, minPlusThreads), minPlusThreads, 0, unsafe.Pointer(params))
		for first := 0; first < blocks; first += launchBlocks {
			count := min(launchBlocks, blocks-first)
			if params.firstBlock = int32(first); !l.paces(ctx, count*minPlusSide*minPlusSide) {
				return
			}
			l.start(p.function, count, minPlusThreads, 3*minPlusSide*in.Sample.Size(), unsafe.Pointer(params))
		}
	}}
}

// minPlusSeconds returns the time of op on an input of format in.
func minPlusSeconds(op kernels.MinPlus, in raster.Format) float64 {
	pair, block := 0.07, 40.0
	if in.Sample != raster.Int32 {
		pair, block = 0.19, 100
	}
	shorter := float64(min(op.Split, in.Width-op.Split))
	return (10+block*min(shorter/minPlusSide, 1))*microsecond + (op.Pairs(in.Width)+shorter*minPlusSide/2)*pair*picosecond
}
