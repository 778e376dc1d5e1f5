package cuda

import (
	"context"
	"unsafe"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// paraboloidParams is the twin of Paraboloid in src/paraboloid.cu.
type paraboloidParams struct {
	scratch     plane
	width, sign float64
	firstLine   int32
	down        bool
}

// paraboloidPasses goes along the rows, into float64, and then down the columns.
func paraboloidPasses(op kernels.Paraboloid, out raster.Format) []pass {
	along := paraboloidParams{width: op.Width, sign: signOf(op.Max)}
	down := along
	down.down = true
	ownRows := func(out kernels.Span, _ int) kernels.Span { return out }
	return []pass{
		{format: out.WithSample(raster.Float64), reads: ownRows, kernel: "paraboloid_lines", enqueue: along.enqueue},
		{format: out, reads: op.Reads, kernel: "paraboloid_lines", enqueue: down.enqueue, atOnce: true},
	}
}

func (axis paraboloidParams) enqueue(ctx context.Context, l *lane, p *pass, rows kernels.Span) {
	// A point takes a value and a winner.
	const pointBytes, pointSteps, launchPoints = 12, 1024, 1 << 22
	params, lines, length := &l.launch.order.paraboloid, rows.Len()*p.format.Channels, p.format.Width
	if *params = axis; axis.down {
		lines, length = p.format.RowSamples(), p.format.Height
	}
	batch, shared := min(max(launchPoints/length, 1), lines), pointBytes*length
	if shared > l.device.modules.maxShared {
		params.scratch, shared = l.borrowPlane(raster.Format{Width: shared / 4, Height: batch, Channels: 1, Sample: raster.Uint32}), 0
	}
	for first := 0; first < lines && l.paces(ctx, batch*length*pointSteps); first += batch {
		params.firstLine = int32(first)
		l.start(p.function, min(batch, lines-first), min(max(1<<log2(length)/16, 32), 1024), shared, unsafe.Pointer(params))
	}
}
