package cuda

import (
	"context"
	"math"
	"slices"
	"unsafe"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// histogramPass counts on the device, waits, chooses on the host, and writes that choice back.
func histogramPass(d *Device, op kernels.Histogram, in, out raster.Format) pass {
	const threads, laneCopies = 1024, 32
	levels := int(in.Sample.White()) + 1
	// Each range of bins reads the whole image, so there are as few as fit in shared memory.
	bins, copies := levels, 1
	for 4*bins > d.modules.maxShared {
		bins /= 2
	}
	if in.Sample == raster.Uint8 {
		copies = laneCopies
	}
	ranges := levels / bins
	resident := d.multiprocessors * min(d.modules.maxShared/(4*bins*copies), 2)
	blocks := ranges * min(max(resident/ranges, 1), ceil.Div(in.RowBytes()*in.Height, threads*rowWord))
	params := new(int32(bins))
	enqueue := func(_ context.Context, l *lane, p *pass, _ kernels.Span) {
		result, counts := l.launch.dst.origin, l.scratch(4*levels)
		l.launch.dst.origin, l.launch.tiling = counts, tiling{across: int32(ranges), width: int32(bins), height: 1}
		l.call(cuMemsetD32Async, counts, 0, uintptr(levels), l.work)
		l.start(p.function, blocks, threads, 4*bins*copies, unsafe.Pointer(params))
		l.counts = slices.Grow(l.counts[:0], levels)[:levels]
		l.call(cuMemcpyDtoHAsync, uintptr(unsafe.Pointer(&l.counts[0])), counts, uintptr(4*levels), l.work)
		if l.call(cuStreamSynchronize, l.work); l.err == nil {
			l.call(cuMemsetD32Async, result, uintptr(math.Float32bits(op.Choose(l.counts))), 1, l.work)
		}
	}
	return pass{format: out, reads: op.Reads, kernel: "histogram_" + in.Sample.String(), enqueue: enqueue}
}
