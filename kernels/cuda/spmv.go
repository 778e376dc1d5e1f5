package cuda

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"unsafe"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	spmvThreads = 256
	// maxStripBytes bounds the part of a matrix that is on its way to the card. Each takes launches of its own.
	maxStripBytes = 2 << 30
)

// spmv runs a [kernels.SpMV] strip by strip.
type spmv struct {
	op kernels.SpMV
	// stripBytes is the host memory that a strip may take, unless it is one line.
	stripBytes int64
	// kept is all the strips, if the card has room. Otherwise each run writes and sends those that it needs.
	kept []strip
	// patterns and taps are the tables of shared rows, and team the threads to a row in plain CSR.
	patterns, taps uintptr
	team           int
}

// strip is a [kernels.Strip] on the card.
type strip struct {
	lines   kernels.Span
	written writtenParams
	shared  sharedParams
	// sums and joins are the two launches of adaptive CSR. The first leaves the second that many partial sums.
	sums, joins taskList
	partials    int
}

// spmvPass returns the pass of op, whose matrix goes to the card for the life of p if
// it leaves a quarter of the free memory for images.
func (p *program) spmvPass(l *lane, op kernels.SpMV, in, out raster.Format) pass {
	room := cmp.Or(op.MaxDeviceBytes, int64(l.room()/4*3))
	// Packing a strip may take as much host memory again.
	s := &spmv{op: op, stripBytes: min(cmp.Or(op.MaxBytes, math.MaxInt64)/2, maxStripBytes), team: teamFor(op.Entries(op.All()) / in.Pixels())}
	keep := func(size int) uintptr { return p.reserve(l, size) }
	if op.Storage == kernels.SharedRows {
		s.sendPatterns(l, keep)
	}
	if op.StripBytes(op.All()) > room {
		s.stripBytes = min(s.stripBytes, room/4)
	} else {
		s.eachStrip(op.Compiling, l, op.All(), func(host *kernels.Strip) { s.kept = append(s.kept, s.send(l, host, keep)) })
	}
	p.hostBytes += s.hostBytes()
	name := [...]string{kernels.PlainCSR: "plain", kernels.WideCSR: "wide", kernels.NarrowCSR: "narrow", kernels.SharedRows: "shared"}[op.Storage]
	return pass{format: out, reads: op.Reads, kernel: kernelName("spmv_"+name, in), enqueue: s.enqueue}
}

// teamFor returns the threads that suit a row of that length in plain CSR.
func teamFor(entries int64) int {
	team := 1
	for team < 32 && int64(4*team) < entries {
		team *= 2
	}
	return team
}

func (s *spmv) hostBytes() int64 {
	var largest int64
	for rest := s.op.All(); rest.Len() > 0; {
		lines := s.next(rest)
		largest, rest.Lo = max(largest, s.op.StripBytes(lines)+packingBytes(s.op, lines)), lines.Hi
	}
	return s.op.HeldBytes() + largest
}

// next returns the first strip of those lines.
func (s *spmv) next(lines kernels.Span) kernels.Span {
	var total int64
	for y := lines.Lo; y < lines.Hi; y++ {
		if total += s.op.StripBytes(kernels.Span{Lo: y, Hi: y + 1}); total > s.stripBytes && y > lines.Lo {
			lines.Hi = y
		}
	}
	return lines
}

// eachStrip writes the strips of those lines in turn, in the same host memory.
func (s *spmv) eachStrip(ctx context.Context, l *lane, lines kernels.Span, use func(*kernels.Strip)) {
	var host kernels.Strip
	for ; lines.Len() > 0 && l.proceeds(ctx); lines.Lo = host.Y.Hi {
		if l.fail(s.op.Write(ctx, &host, s.next(lines), runtime.GOMAXPROCS(0))); l.err == nil {
			use(&host)
		}
	}
}

func (s *spmv) enqueue(ctx context.Context, l *lane, p *pass, rows kernels.Span) {
	if s.kept == nil {
		s.sendAndLaunch(ctx, l, p, rows)
	}
	for i := range s.kept {
		if part := (kernels.Span{Lo: max(rows.Lo, s.kept[i].lines.Lo), Hi: min(rows.Hi, s.kept[i].lines.Hi)}); part.Len() > 0 {
			s.launch(l, p, &s.kept[i], part)
		}
	}
}

func (s *spmv) sendAndLaunch(ctx context.Context, l *lane, p *pass, rows kernels.Span) {
	held := len(l.borrowed)
	release := func() {
		l.always(cuStreamSynchronize, l.work)
		l.repay(held)
	}
	s.eachStrip(ctx, l, rows, func(host *kernels.Strip) {
		release()
		s.launch(l, p, new(s.send(l, host, func(size int) uintptr { return l.borrow(size).address })), host.Y)
	})
	release()
}

// launch makes some rows of a strip.
func (s *spmv) launch(l *lane, p *pass, t *strip, rows kernels.Span) {
	l.launch.dst.lo, l.launch.dst.hi = int32(rows.Lo), int32(rows.Hi)
	overTiles := func(width, height int, params unsafe.Pointer) {
		across := ceil.Div(s.op.Width, width)
		l.launch.tiling = tiling{int32(across), int32(rows.Lo), int32(width), int32(height)}
		l.start(p.function, across*ceil.Div(rows.Len(), height), spmvThreads, 0, params)
	}
	switch s.op.Storage {
	case kernels.SharedRows:
		overTiles(64, 16, unsafe.Pointer(&t.shared))
	case kernels.PlainCSR:
		overTiles(spmvThreads/s.team, 1, unsafe.Pointer(&t.written))
	default:
		params := &l.launch.written
		if *params = t.written; t.joins.of(t.lines, rows).Len() > 0 {
			params.partials = l.borrow(t.partials * partialBytes).address
		}
		for _, list := range [...]*taskList{&t.sums, &t.joins} {
			if tasks := list.of(t.lines, rows); tasks.Len() > 0 {
				params.tasks = list.address + uintptr(tasks.Lo)*unsafe.Sizeof(task{})
				l.start(p.function, tasks.Len(), spmvThreads, stagedEntries*4*p.format.Channels, unsafe.Pointer(params))
			}
		}
	}
}
