package cuda

import (
	"context"
	"unsafe"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// lineParams and gatherParams are the twins of Line and Gather in src/reach.cu.
type (
	lineParams struct {
		core                          plane
		dx, dy, slant, length, margin int32
		greatest                      bool
	}
	gatherParams struct {
		offsets           uintptr
		count             int32
		resumes, greatest bool
	}
)

// The shapes of blocks in src/reach.cu, and the size of the slabs of rows that bound scratch memory.
const (
	reachThreads, lineGroup, turnSide, gatherRows = 256, 16, 32, 8
	reachSlabBytes                                = 32 << 20
	turnShared                                    = 4 * raster.MaxChannels * turnSide * (turnSide + 1)
)

// startReach launches a kernel whose tiles, of width by height, cover those columns and rows.
func (l *lane) startReach(function uintptr, dst, src plane, columns, width int, rows kernels.Span, height int, params unsafe.Pointer) {
	across := ceil.Div(columns, width)
	l.launch.dst, l.launch.inputs[0], l.launch.tiling = dst, src, tiling{int32(across), int32(rows.Lo), int32(width), int32(height)}
	if rows.Len() > 0 {
		l.start(function, across*ceil.Div(rows.Len(), height), reachThreads, turnShared, params)
	}
}

// borrowRows returns those rows of an image that is the pass's own.
func (l *lane) borrowRows(f raster.Format, rows kernels.Span) plane {
	v := value{format: f, top: rows.Lo, address: l.borrow(pitch(f) * max(rows.Len(), 1)).address}
	return v.plane(rows)
}

func (p plane) rows() kernels.Span { return kernels.Span{Lo: int(p.lo), Hi: int(p.hi)} }

// overlap returns those of rows lo to hi-1 that p holds.
func (p plane) overlap(lo, hi int) kernels.Span {
	lo = max(lo, int(p.lo))
	return kernels.Span{Lo: lo, Hi: max(lo, min(hi, int(p.hi)))}
}

// lineSlider takes a diagonal as one line downwards, and a rectangle as that and another down the turned image.
type lineSlider struct {
	down, across       lineParams
	total, slide, turn uintptr
}

func newLineSlider(l *lane, op kernels.Flat, f raster.Format, slant int) *lineSlider {
	first, channels, kind := op.Runs[0], int32(f.Channels), f.Sample.String()
	s := &lineSlider{
		down:   lineParams{dy: first.DY, slant: int32(slant) * channels, length: int32(len(op.Runs)), greatest: op.Max},
		across: lineParams{dy: first.Lo, length: first.Hi - first.Lo, greatest: op.Max},
		total:  l.kernel("reach_total_" + kind), slide: l.kernel("reach_slide_" + kind), turn: l.kernel("reach_turn_" + kind),
	}
	if s.across.length == 1 {
		s.down.dx = first.Lo * channels
	}
	return s
}

func (s *lineSlider) enqueue(ctx context.Context, l *lane, p *pass, rows kernels.Span) {
	dst, f, params := l.launch.dst, p.format, unsafe.Pointer(&l.launch.order.line)
	s.run(l, dst, l.launch.inputs[0], s.down)
	slab := ceil.To(ceil.Div(reachSlabBytes, f.RowBytes()), turnSide)
	for lo := rows.Lo; s.across.length > 1 && lo < rows.Hi && l.paces(ctx, 64*reachSlabBytes); lo += slab {
		l.recycle()
		dst.lo, dst.hi = int32(lo), int32(min(lo+slab, rows.Hi))
		onEnd := f
		onEnd.Width, onEnd.Height = dst.rows().Len(), f.Width
		turned, slid := l.borrowPlane(onEnd), l.borrowPlane(onEnd)
		l.startReach(s.turn, turned, dst, f.Width, turnSide, dst.rows(), turnSide, params)
		s.run(l, slid, turned, s.across)
		l.startReach(s.turn, dst, slid, onEnd.Width, turnSide, slid.rows(), turnSide, params)
	}
}

// run slides a line over src. Its whole groups are a line too, over an image of their totals with a 16th of the rows.
func (s *lineSlider) run(l *lane, dst, src plane, line lineParams) {
	params := &l.launch.order.line
	line.margin = (lineGroup - 1) * max(line.slant, -line.slant)
	groups := kernels.Span{Lo: int(dst.lo) / lineGroup, Hi: ceil.Div(int(dst.hi), lineGroup)}
	f := raster.Format{Width: int(dst.width*dst.channels + 2*line.margin), Channels: 1, Sample: raster.Sample(dst.sample)}
	if whole := line.length/lineGroup - 1; whole > 0 {
		touching := plane{lo: (src.lo - line.dy) / lineGroup, hi: (src.hi - line.dy + lineGroup - 1) / lineGroup}
		totals := l.borrowRows(f, touching.overlap(groups.Lo+1, groups.Hi+int(whole)))
		*params = line
		l.startReach(s.total, totals, src, f.Width, reachThreads, totals.rows(), 1, unsafe.Pointer(params))
		line.core = l.borrowRows(f, groups)
		s.run(l, line.core, totals, lineParams{dx: line.dx + lineGroup*line.slant, dy: 1, slant: lineGroup * line.slant, length: whole, greatest: line.greatest})
	}
	*params = line
	l.startReach(s.slide, dst, src, f.Width, reachThreads, groups, 1, unsafe.Pointer(params))
}

// gatherer takes any shape a few rows at a time, each through tables in device memory.
type gatherer struct {
	parts   []shapePart
	offsets uintptr
	// tables is their format. They start left of the image, so that a cell may overhang it.
	tables   raster.Format
	greatest bool
}

// shapePart is the runs in some rows. Each step is offsets that grow the table, and then offsets that look in it.
type shapePart struct {
	rows  kernels.Span
	steps [][2]kernels.Span
}

func newGatherer(op kernels.Flat, f raster.Format, table func([]byte) uintptr) *gatherer {
	const partRuns = 256
	g, margin := &gatherer{tables: f, greatest: op.Max}, int32(op.Bounds().Dx())
	g.tables.Width, g.tables.Alpha = f.Width+int(margin), raster.NoAlpha
	var offsets []offset
	add := func(shift int32, cells ...offset) kernels.Span {
		for _, c := range cells {
			offsets = append(offsets, offset{(c.x + shift) * int32(f.Channels), c.y})
		}
		return kernels.Span{Lo: len(offsets) - len(cells), Hi: len(offsets)}
	}
	for runs := op.Runs; len(runs) > 0; {
		n := 1
		for n < min(len(runs), partRuns) && runs[n].DY-runs[0].DY < partRuns {
			n++
		}
		part, origin := shapePart{rows: kernels.Span{Lo: int(runs[0].DY), Hi: int(runs[n-1].DY) + 1}}, int32(0)
		for _, step := range growthsOf(runs[:n]) {
			var grow kernels.Span
			if step.far > 0 {
				grow, origin = add(origin-margin, offset{}, offset{x: step.near}, offset{x: step.far}), margin
			}
			part.steps = append(part.steps, [2]kernels.Span{grow, add(origin, step.cells...)})
		}
		g.parts, runs = append(g.parts, part), runs[n:]
	}
	g.offsets = table(bytesOf(offsets))
	return g
}

func (g *gatherer) enqueue(ctx context.Context, l *lane, p *pass, rows kernels.Span) {
	dst, src, slab := l.launch.dst, l.launch.inputs[0], ceil.Div(reachSlabBytes, g.tables.RowBytes())
	gather := func(to, from plane, offsets kernels.Span, resumes bool) {
		params, samples := &l.launch.order.gather, int(to.width*to.channels)
		*params = gatherParams{g.offsets + uintptr(offsets.Lo)*unsafe.Sizeof(offset{}), int32(offsets.Len()), resumes, g.greatest}
		if l.paces(ctx, 8*samples*to.rows().Len()*(offsets.Len()+1)) {
			l.startReach(p.function, to, from, samples, reachThreads, to.rows(), gatherRows, unsafe.Pointer(params))
		}
	}
	gather(dst, src, kernels.Span{}, false)
	for lo := rows.Lo; lo < rows.Hi && l.err == nil; lo += slab {
		dst.lo, dst.hi = int32(lo), int32(min(lo+slab, rows.Hi))
		for _, part := range g.parts {
			read := src.overlap(lo+part.rows.Lo, int(dst.hi)+part.rows.Hi-1)
			if read.Len() == 0 {
				continue
			}
			tables, from := [2]plane{l.borrowRows(g.tables, read), l.borrowRows(g.tables, read)}, src
			for i, step := range part.steps {
				if step[0].Len() > 0 {
					gather(tables[i%2], from, step[0], false)
					from = tables[i%2]
				}
				if step[1].Len() > 0 {
					gather(dst, from, step[1], true)
				}
			}
			l.recycle()
		}
	}
}
