package cuda

import (
	"context"
	"unsafe"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// sites and distanceParams are the twins of Sites and Distance in src/distance.cu.
type (
	sites struct {
		words  plane
		height int32
	}
	distanceParams struct {
		sites              sites
		scratch            plane
		spacingX, spacingY float64
		measure            int32
		toNonZero, exact   bool
	}
)

// distance makes a distance map: it packs the sites, scans their columns and searches each row.
type distance struct {
	params distanceParams
	pack   uintptr
	down   scanner
	// words is the three images of Sites, side by side.
	words raster.Format
	// small is whether Small can measure the image, rather than Large.
	small bool
}

func distancePass(l *lane, op kernels.Distance, out raster.Format) pass {
	x, y, exact := op.Spacing()
	d := distance{
		params: distanceParams{spacingX: x, spacingY: y, measure: int32(op.Measure), toNonZero: op.ToNonZero, exact: exact},
		pack:   l.kernel("distance_pack"),
		down:   newScanner(l, kernels.Scan{Combine: kernels.Highest}, raster.Uint32),
		words:  raster.Format{Width: 3 * ceil.To(out.Width, 4), Height: ceil.Div(out.Height, 32), Channels: 1, Sample: raster.Uint32},
		small:  exact && max(out.Width, out.Height) < 1<<15,
	}
	kind, ruler := kernels.MetricNames()[op.Metric], "_Large"
	if op.Measure == kernels.Index {
		kind = "nearest"
	}
	if d.small {
		ruler = "_Small"
	}
	return pass{
		format: out, reads: op.Reads, kernel: "distance_" + kind + ruler, atOnce: true, enqueue: d.enqueue,
		threads: min(max(1<<log2(out.Width)/64, 32), 512),
	}
}

func (d distance) enqueue(_ context.Context, l *lane, p *pass, rows kernels.Span) {
	const packThreads, residentThreads = 128, 1536
	params := &l.lookBack.distance
	*params = d.params
	words := l.borrowPlane(d.words)
	words.width /= 3
	params.sites = sites{words, int32(p.format.Height)}
	l.start(d.pack, ceil.Div(int(words.width)/4*d.words.Height, packThreads), packThreads, 0, unsafe.Pointer(params))
	words.width *= 2
	dst := l.launch.dst
	l.launch.dst, l.launch.inputs[0] = words, words
	d.down.start(l)
	l.launch.dst = dst

	// A row takes a winner for every 32 pixels and three more, and a gap for each pixel.
	winners, blocks, shared := ceil.Div(p.format.Width, 32)+3, rows.Len(), 0
	if d.small {
		shared = 4*winners + 2*p.format.Width
	} else {
		blocks = min(blocks, l.device.multiprocessors*residentThreads/p.threads)
		params.scratch = l.borrowPlane(raster.Format{Width: winners + p.format.Width, Height: blocks, Channels: 1, Sample: raster.Uint32})
	}
	l.start(p.function, blocks, p.threads, shared, unsafe.Pointer(params))
}
