package cpu

import (
	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// sweptBytes is the width of a tile of [flatColumns], unless the line leans further.
const sweptBytes = 4 << 10

// flatColumns runs a [kernels.Flat] that is a vertical or diagonal line, by van Herk's
// method. The windows of a block of as many rows as the line has all hold one
// source row. Running extremes go up and then down from there, and meet in the result.
type flatColumns struct {
	flatBase
	// The line starts at column offset left, and goes slant to the right in each row.
	left, slant int
}

func newFlatColumns(routines *simd.Set, op kernels.Flat, in raster.Format, kept *simd.Kept) *flatColumns {
	slant, _ := op.Slant()
	return &flatColumns{newFlatBase(routines, op, in, kept), int(op.Runs[0].Lo), slant}
}

func (p *flatColumns) shape() shape {
	length, halo := p.bounds.Dy(), p.halo(p.reach().Y)
	samples := max(sweptBytes/p.in.Size(), 4*p.bounds.Dx()*p.format.Channels)
	// Tiles that a pass narrows would each go over the whole width of a long diagonal.
	return shape{samples: samples, rows: 2 * length, fewestRows: length / 4, halo: halo, cost: 6, alone: p.bounds.Dx() > maxHalo}
}

func (p *flatColumns) scratchBytes(out rect) int64 {
	return int64(out.x.Len()+p.bounds.Dx())*int64(p.format.PixelBytes()) + 2*(cacheLine+sliceBytes)
}

// columnSweep is a running extreme along each of the lines that cross a block.
type columnSweep struct {
	*flatColumns
	dst view
	src *view
	// running is indexed by x - slant*y, from lines.Lo on.
	running []byte
	lines   span
	pair    [][]byte
}

func (p *flatColumns) run(s *scratch, dst view, src []view) error {
	length, top := p.bounds.Dy(), p.bounds.Min.Y
	room := take[byte](s, (dst.x.Len()+p.bounds.Dx())*dst.pixel)
	t := columnSweep{flatColumns: p, dst: dst, src: &src[0], pair: s.table(2)}
	for i := range ceil.Div(dst.y.Len(), length) {
		block := part(dst.y, i, length)
		t.lines = t.linesOf(block.Lo).Union(t.linesOf(block.Hi - 1))
		t.running = room[:t.lines.Len()*dst.pixel]
		shared := block.Lo + top + length - 1
		p.empty(t.running)
		for y := shared - top; y >= block.Lo; y-- {
			if t.take(y+top, -1); y < block.Hi {
				copy(dst.row(y, dst.x), t.over(t.linesOf(y)))
			}
			if err := s.ctx.Err(); err != nil {
				return err
			}
		}
		p.empty(t.running)
		for y := block.Lo; y < block.Hi; y++ {
			t.take(shared+y-block.Lo, 1)
			t.pair[0], t.pair[1] = dst.row(y, dst.x), t.over(t.linesOf(y))
			p.finish(&dst, t.src, y, t.pair, dst.rowIfHeld(y+1, dst.x))
			if err := s.ctx.Err(); err != nil {
				return err
			}
		}
	}
	return nil
}

// linesOf returns the lines that row y of the result needs.
func (t *columnSweep) linesOf(y int) span {
	return shifted(t.dst.x, t.left-t.slant*(y+t.bounds.Min.Y))
}

func (t *columnSweep) over(lines span) []byte {
	return t.running[(lines.Lo-t.lines.Lo)*t.dst.pixel:][:lines.Len()*t.dst.pixel]
}

// take joins source row y to the running extremes, on the way up or down. What the source does not hold is in no window.
func (t *columnSweep) take(y, direction int) {
	x := clip(shifted(t.lines, t.slant*y), t.src.x)
	if row := t.src.rowIfHeld(y, x); row != nil {
		t.pair[0], t.pair[1] = t.over(shifted(x, -t.slant*y)), row
		t.order.Rows(t.pair[0], t.pair, t.src.rowIfHeld(y+direction, x))
	}
}
