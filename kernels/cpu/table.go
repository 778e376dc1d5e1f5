package cpu

import (
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu/simd"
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

// table keeps the columns' totals in cache, and scans them into each row of the result.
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

func (p *table) scratchBytes(out rect) int64 { return p.columns.scratchBytes(out) + simd.PrefixScratch }

func (p *table) run(s *scratch, dst view, src []view) error {
	x, line := upTo(p.in.Width), simd.Line{Sample: p.fold.Out, Channels: p.in.Channels}
	ends, padded := take[byte](s, simd.PrefixScratch), take[byte](s, p.totalBytes(dst.x))
	clear(padded[:dst.pixel])
	total := padded[dst.pixel:]
	for y, next := dst.y.Lo, 0; y < dst.y.Hi; y++ {
		// The last row of the result belongs to the last band, even if that is full.
		band, skipped := min(y/p.band, p.bands()-1), span{Lo: next, Hi: y}
		if y == dst.y.Lo || y == band*p.band {
			p.start(total, src, x, band)
			skipped.Lo = band * p.band
		}
		if err := p.advance(s, total, nil, &src[0], rect{x, skipped}, simd.Nowhere); err != nil {
			return err
		}
		p.Prefix(line, dst.row(y, dst.x), padded, ends, p.store)
		next = y
	}
	return nil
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
