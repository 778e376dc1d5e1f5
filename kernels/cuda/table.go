package cuda

import (
	"context"
	"fmt"
	"unsafe"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// tableParams and rimsParams are the twins of Table and Rims in src/table.cu.
type (
	tableParams struct {
		columns  columns
		rowNodes uint32
		segments int32
		squared  bool
	}
	rimsParams struct {
		ledger        ledger
		across, slope int32
		squared       bool
	}
)

func tablePasses(l *lane, op kernels.Table, in, out raster.Format) []pass {
	types := fmt.Sprintf("%v_%v", unsigned(in.Sample), unsigned(out.Sample))
	if op.Tilted {
		return []pass{rimsPass(op, out, "table_rims_"+types), scanPass(l, kernels.Scan{}, out, out)}
	}
	strip := tableStrip(in, out)
	segments := ceil.Div(out.RowSamples(), 32*strip.samples)
	held := columnThreads / 32 * strip.rows * (32*strip.samples*in.Sample.Size() + out.PixelBytes())
	return []pass{{
		format: out, reads: op.Reads, kernel: fmt.Sprintf("table_scan_%s_%d", types, in.Channels), atOnce: true,
		enqueue: func(_ context.Context, l *lane, p *pass, rows kernels.Span) {
			c := strip.tiles(l.launch.dst, rows.Hi)
			c.ledger = l.ledger(strip.nodes(c)+(segments-1)*out.Height*out.Channels, out.Sample)
			l.lookBack.table = tableParams{c, uint32(strip.nodes(c)), int32(segments), op.Squared}
			l.start(p.function, c.blocks(), columnThreads, strip.shared(c, out.Sample)+held, unsafe.Pointer(&l.lookBack.table))
		},
	}}
}

// tableStrip returns a strip of whole pixels, whose warp lies along a row.
func tableStrip(in, out raster.Format) columnStrip {
	// These bound a lane's input and a warp's row sums, so that a block's shared memory fits every card.
	const inputBytes, sumBytes = 128, 512
	samples := 16 / out.Sample.Size()
	if samples%in.Channels != 0 {
		samples = in.Channels
	}
	rows := min(32, inputBytes/(samples*in.Sample.Size()), sumBytes/out.PixelBytes())
	return columnStrip{samples: samples, rows: rows, shift: 5, minShift: 5}
}

// rimsPass makes the image whose column sums are a tilted table.
func rimsPass(op kernels.Table, out raster.Format, kernel string) pass {
	const threads = 256
	across := ceil.Div(out.RowSamples(), 32) + out.Channels
	lanes := 32 * across * ceil.Div(out.Height, 32)
	return pass{
		format: out, reads: op.Reads, kernel: kernel, atOnce: true,
		enqueue: func(_ context.Context, l *lane, p *pass, _ kernels.Span) {
			for _, slope := range [...]int32{1, -1} {
				l.lookBack.rims = rimsParams{l.ledger(lanes, out.Sample), int32(across), slope, op.Squared}
				l.start(p.function, ceil.Div(lanes, threads), threads, ticketShared, unsafe.Pointer(&l.lookBack.rims))
			}
		},
	}
}
