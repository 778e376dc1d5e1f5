package cpu

import (
	"image"

	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// largestNetwork is the samples in a window past which no network is worth building.
const largestNetwork = 400

// rank is what the methods for a [kernels.Rank] have in common.
type rank struct {
	*simd.Set
	op kernels.Rank
	in raster.Format
	// isAlpha marks the bytes of alpha, and noFlip none.
	isAlpha, noFlip simd.Mask
}

func newRank(routines *simd.Set, op kernels.Rank, in raster.Format) primitive {
	p := rank{Set: routines, op: op, in: in}
	for i := range p.isAlpha {
		if i/in.Sample.Size()%in.Channels == in.Colors() {
			p.isAlpha[i] = 0xff
		}
	}
	counted := newCountedRank(p)
	if op.Count() <= largestNetwork {
		selector := simd.NewSelector(p.window(), op.Index, in.Sample)
		if routines.SelectCost(selector)*in.Channels <= counted.cycles()*in.Colors() {
			return onSheetsIfQuicker(&networkRank{p, selector})
		}
	}
	return counted
}

func (p *rank) window() image.Point { return image.Pt(2*p.op.RadiusX+1, 2*p.op.RadiusY+1) }

func (p *rank) reads(out rect) rect {
	across := kernels.Rank{RadiusY: p.op.RadiusX, Border: p.op.Border}
	return rect{across.Reads(out.x, p.in.Width), p.op.Reads(out.y, p.in.Height)}
}

func (p *rank) halo() int {
	if p.op.Border == kernels.Wrap {
		return raster.MaxSide
	}
	return 2 * max(p.op.RadiusX, p.op.RadiusY)
}

// line lays out, byte by byte, what the windows of some columns hold.
func (p *rank) line(s *scratch, columns span, src *view) line {
	return newLine(s, widen(columns, p.op.RadiusX), src.x.Lo, p.in.Width, src.pixel, p.op.Border)
}

// lineBytes estimates the scratch of a line for so many columns, with room for so many rows of it.
func (p *rank) lineBytes(columns, rows int) int64 {
	outside := 2 * p.op.RadiusX * p.in.PixelBytes()
	return int64(8*outside + rows*(columns*p.in.PixelBytes()+2*outside+2*cacheLine))
}

// fill reads row y, which may be outside the image, into a line. Floats become keys.
func (p *rank) fill(dst []byte, l *line, src *view, y int) {
	if y = p.op.Border.Index(y, p.in.Height); y < 0 {
		clear(dst)
		return
	}
	row := src.row(y, src.x)
	for _, piece := range l.parts() {
		if to, from := dst[piece.to:][:piece.n], row[piece.from:]; p.in.Sample.IsFloat() {
			p.ToKeys(to, from)
		} else {
			copy(to, from)
		}
	}
	extend(l, dst)
}

// keepAlpha copies the alpha of some rows of the input, if it has any.
func (p *rank) keepAlpha(dst, src *view, rows span) {
	if p.in.Alpha == raster.NoAlpha {
		return
	}
	for y := rows.Lo; y < rows.Hi; y++ {
		// Splicing a byte twice changes nothing, so it can be done in place.
		row := dst.row(y, dst.x)
		p.Splice(row, row, src.row(y, dst.x), &p.isAlpha, &p.noFlip)
	}
}

// networkRank runs a network of minima and maxima on vectors of neighbouring samples.
type networkRank struct {
	rank
	selector *simd.Selector
}

func (p *networkRank) shape() shape {
	const rowBytes = 16 << 10
	results, lines := p.selector.Rows()
	return shape{samples: rowBytes / p.in.Sample.Size(), rows: 16 * results, fewestRows: lines, halo: p.halo(), cost: 8 * p.SelectCost(p.selector)}
}

func (p *networkRank) scratchBytes(out rect) int64 {
	results, lines := p.selector.Rows()
	return p.lineBytes(out.x.Len(), lines+1) + int64(p.selector.Scratch()+(lines+2*results)*sliceBytes)
}

func (p *networkRank) run(s *scratch, dst view, inputs []view) error {
	src, n := &inputs[0], dst.x.Len()*dst.pixel
	l := p.line(s, dst.x, src)
	results, count := p.selector.Rows()
	rows, ahead, lines := s.table(results), s.table(results), s.table(count)
	for i := range lines {
		// The middle column's loads cross no cache line.
		skip := -l.at(dst.x.Lo) & (cacheLine - 1)
		lines[i] = take[byte](s, skip+l.size)[skip:]
		clear(lines[i])
	}
	waste, slots := take[byte](s, n), take[byte](s, p.selector.Scratch())
	next := dst.y.Lo - p.op.RadiusY
	for y := dst.y.Lo; y < dst.y.Hi && s.ctx.Err() == nil; y += results {
		group := clip(span{Lo: y, Hi: y + results}, dst.y)
		for ; next < group.Hi+p.op.RadiusY; next++ {
			p.fill(lines[next-y+p.op.RadiusY], &l, src, next)
		}
		for i := range rows {
			if rows[i] = waste; i < group.Len() {
				rows[i] = dst.row(y+i, dst.x)
			}
			ahead[i] = src.row(min(max(next+i, src.y.Lo), src.y.Hi-1), dst.x)
		}
		if !p.choose(rows, lines, ahead, n, slots) {
			p.keepAlpha(&dst, src, group)
		}
		// The lines that are done with go to the end.
		copy(rows, lines)
		copy(lines[copy(lines, lines[results:]):], rows)
	}
	return s.ctx.Err()
}

// choose runs the network, and reports whether that kept alpha too.
func (p *networkRank) choose(dst, lines, ahead [][]byte, n int, slots []byte) bool {
	if p.in.Alpha != raster.NoAlpha && p.SelectColours(dst, lines, ahead, n, p.in.PixelBytes(), p.selector, &p.isAlpha) {
		return true
	}
	p.Select(dst, lines, ahead, n, p.in.PixelBytes(), p.selector, slots)
	return false
}
