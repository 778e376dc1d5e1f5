package cpu

import (
	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// tableStages runs [kernels.Table].
func tableStages(routines *simd.Set, op kernels.Table, in, out raster.Format) []stage {
	c := columns{Set: routines, fold: simd.Fold{In: in.Sample, Out: out.Sample}, in: in, band: bandFor(in)}
	if op.Squared {
		c.fold.Combine = simd.SumOfSquares
	}
	if op.Tilted {
		return []stage{{primitive: &tilted{c, storeFor(out)}, out: out}}
	}
	return c.after(&table{c, storeFor(out)}, out)
}

// table is a column scan of row scans. Its carries are those of the input's
// columns, which are cheaper to find, and get their row scan when a band starts.
type table struct {
	columns
	store simd.Store
}

func (p *table) reads(rect) rect { return whole(p.in) }

func (p *table) shape() shape {
	rows := p.band
	if p.bands() == 1 {
		rows = p.in.Height + 1
	}
	return shape{samples: wholeRows, rows: rows, fewestRows: rows, cost: 6, alone: true}
}

func (p *table) scratchBytes(out rect) int64 {
	return 2*p.columns.scratchBytes(out) + simd.TotalsSlack + simd.PrefixScratch
}

func (p *table) run(s *scratch, dst view, src []view) error {
	bytes := p.totalBytes(upTo(p.in.Width))
	t := tableTile{table: p, dst: dst, ends: take[byte](s, simd.PrefixScratch), spare: take[byte](s, bytes)}
	room := take[byte](s, bytes+simd.TotalsSlack)
	last := p.bands() - 1
	for band := min(dst.y.Lo/p.band, last); band <= last && band*p.band < dst.y.Hi; band++ {
		top, end := band*p.band, dst.y.Hi
		// The last row of the result belongs to the last band, even if that is full.
		if band < last {
			end = min(end, top+p.band)
		}
		t.total = simd.NewTotals(room)
		if band > 0 {
			t.add(simd.Fold{In: p.fold.Out, Out: p.fold.Out}, src[1].downFrom(0, band-1), span{Lo: top, Hi: top + 1})
		} else if dst.y.Lo == 0 {
			clear(dst.row(0, dst.x))
		}
		for y := top + 1; y < end; {
			y += t.add(p.fold, src[0].downFrom(0, y-1), span{Lo: y, Hi: min(y+ceil.Div(bytesPerLook, bytes), end)})
			if err := s.ctx.Err(); err != nil {
				return err
			}
		}
	}
	return nil
}

// tableTile is rows of a table in the making.
type tableTile struct {
	*table
	dst   view
	total simd.Totals
	// spare takes the rows that lie above dst.
	ends, spare []byte
}

// add scans src into the totals, to make the first of some rows of the result. It returns how many.
func (t *tableTile) add(f simd.Fold, src simd.Rows, rows span) int {
	line := simd.Line{Fold: f, Width: t.in.Width, Channels: t.in.Channels}
	if skipped := clip(rows, upTo(t.dst.y.Lo)).Len(); skipped > 0 {
		t.Prefix(line, &t.total, simd.Rows{Pix: t.spare}, src, skipped, simd.Cached, t.ends)
		return skipped
	}
	t.Prefix(line, &t.total, t.dst.downFrom(1, rows.Lo), src, rows.Len(), t.store, t.ends)
	clearColumn(t.dst.downFrom(0, rows.Lo), t.dst.pixel, rows.Len())
	return rows.Len()
}

// clearColumn zeroes a few whole words at the start of each row, with no call for each.
func clearColumn(column simd.Rows, bytes, rows int) {
	words := raster.Cast[uint32](column.Pix)
	for at := column.First / 4; rows > 0; at, rows = at+column.Stride/4, rows-1 {
		for i := at; i < at+bytes/4; i++ {
			words[i] = 0
		}
	}
}

// tilted grows each triangle by the V along its lower edges, which is the running
// totals of two diagonals. Nothing is subtracted, so a NaN stays in its triangles.
type tilted struct {
	columns
	store simd.Store
}

func (p *tilted) reads(rect) rect { return whole(p.in) }

func (*tilted) shape() shape {
	s := serial
	s.rows++
	return s
}

func (p *tilted) diagonalBytes() int { return p.totalBytes(upTo(p.in.Width + p.in.Height + 1)) }

func (p *tilted) scratchBytes(out rect) int64 {
	return p.columns.scratchBytes(out) + 2*int64(p.diagonalBytes()+cacheLine)
}

func (p *tilted) run(s *scratch, dst view, src []view) error {
	total, rising, falling := take[byte](s, p.totalBytes(dst.x)), take[byte](s, p.diagonalBytes()), take[byte](s, p.diagonalBytes())
	clear(total)
	clear(rising)
	clear(falling)
	if dst.y.Lo == 0 {
		clear(dst.row(0, dst.x))
	}
	plus := simd.Fold{In: p.fold.Out, Out: p.fold.Out}
	for y := range dst.y.Hi - 1 {
		// These are the diagonals through row y, from column -1 on.
		right, left := rising[y*dst.pixel:][:len(total)], falling[(p.in.Height-y)*dst.pixel:][:len(total)]
		row := src[0].row(y, upTo(p.in.Width))
		p.Join(plus, total, right)
		p.Join(p.fold, right[dst.pixel:], row)
		p.Join(p.fold, left[dst.pixel:], row)
		if y+1 < dst.y.Lo {
			p.Join(plus, total, left)
		} else {
			p.Accumulate(plus, total, simd.Rows{Pix: dst.row(y+1, dst.x)}, simd.Rows{Pix: left}, 1, p.store)
		}
		if err := s.ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}
