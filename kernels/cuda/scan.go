package cuda

import (
	"context"
	"unsafe"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// order, columnScanParams and rowScanParams are the twins of Order, ColumnScan and RowScan in src/scan.cu.
type (
	order struct {
		flip      uint64
		backwards bool
	}
	columnScanParams struct {
		columns columns
		order   order
		ahead   int32
	}
	rowScanParams struct {
		ledger        ledger
		pieces, shift int32
		order         order
	}
)

// scanner runs one scan on any planes of one sample type.
type scanner struct {
	kernel   string
	function uintptr
	order    order
	rowWise  bool
}

func newScanner(l *lane, op kernels.Scan, in raster.Sample) scanner {
	s := scanner{kernel: "scan_columns_", rowWise: op.Direction >= kernels.Right}
	if s.rowWise {
		s.kernel = "scan_rows_"
	}
	s.kernel += [...]string{"sum_", "highest_", "highest_"}[op.Combine] + unsigned(in).String()
	s.function = l.kernel(s.kernel)
	s.order = order{flipFor(op.Combine, in), op.Direction == kernels.Up || op.Direction == kernels.Left}
	return s
}

// unsigned returns the type whose sums have the same bits as those of s.
func unsigned(s raster.Sample) raster.Sample {
	switch s {
	case raster.Int32:
		return raster.Uint32
	case raster.Int64:
		return raster.Uint64
	}
	return s
}

// flipFor returns the bits to flip so that the sample that c prefers is the highest unsigned integer or float.
func flipFor(c kernels.Combine, s raster.Sample) (flip uint64) {
	sign := uint64(1) << (8*s.Size() - 1)
	if s.IsSigned() {
		flip = sign
	}
	switch {
	case c != kernels.Lowest:
		return flip
	case s.IsFloat():
		return sign
	}
	return ^flip
}

func scanPass(l *lane, op kernels.Scan, in, out raster.Format) pass {
	s := newScanner(l, op, in.Sample)
	return pass{
		format: out, reads: op.Reads, kernel: s.kernel, atOnce: !s.rowWise,
		enqueue: func(_ context.Context, l *lane, _ *pass, _ kernels.Span) { s.start(l) },
	}
}

// start scans the lane's planes.
func (s scanner) start(l *lane) {
	if s.rowWise {
		s.startRows(l, l.launch.dst)
	} else {
		s.startColumns(l, l.launch.dst)
	}
}

func (s scanner) startColumns(l *lane, dst plane) {
	sample := raster.Sample(dst.sample)
	strip := columnStrip{samples: 16 / sample.Size(), rows: 8, shift: 4}
	rows := dst.hi
	if s.order.backwards {
		rows = dst.height - dst.lo
	}
	c := strip.tiles(dst, int(rows))
	c.ledger = l.ledger(strip.nodes(c), sample)
	l.lookBack.columns = columnScanParams{columns: c, order: s.order}
	// Fetching ahead pays only where tiles wait, and where each multiprocessor gets many.
	if n := l.device.multiprocessors; c.down > 1 && c.blocks() >= 16*n {
		l.lookBack.columns.ahead = int32(n)
	}
	l.start(s.function, c.blocks(), columnThreads, strip.shared(c, sample), unsafe.Pointer(&l.lookBack.columns))
}

func (s scanner) startRows(l *lane, dst plane) {
	const warps, run, piece = 8, 16, 32 * 16
	sample := raster.Sample(dst.sample)
	pieces, shift := ceil.Div(int(dst.width), piece), log2(min(max(int(dst.width), run), piece))
	all := ceil.Div(int(dst.hi-dst.lo), piece>>shift) * pieces * int(dst.channels)
	l.lookBack.rows = rowScanParams{l.ledger(all, sample), int32(pieces), int32(shift), s.order}
	l.start(s.function, ceil.Div(all, warps), 32*warps, ticketShared+32*warps*(run+1)*sample.Size(), unsafe.Pointer(&l.lookBack.rows))
}
