package cpu

import (
	"image"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	// tallestRectangle is the height past which a [flatColumns] is quicker.
	tallestRectangle = 45
	// narrowestRectangles is the bytes of a row up to which a [flatSheets] is.
	narrowestRectangles = 128
	// batchBytes is the lines that go through all layers together, in the first-level cache.
	batchBytes = 12 << 10
)

// flatRectangles runs a [kernels.Flat] that is a rectangle round its origin, with one call for
// each step of a batch of rows: down the columns of the source, and then by layers along the lines.
type flatRectangles struct {
	flatBase
	slotted
}

// suitsRectangles reports whether a [flatRectangles] is best for a rectangle.
func suitsRectangles(routines *simd.Set, shape image.Rectangle, in raster.Format) bool {
	return routines.Fuses() && in.RowBytes() > narrowestRectangles && image.Pt(0, 0).In(shape) &&
		simd.SlideRows-1 <= shape.Dy() && shape.Dy() <= tallestRectangle && reachOf(shape).X <= slottedReach
}

func newFlatRectangles(routines *simd.Set, op kernels.Flat, in raster.Format, kept *simd.Kept) *flatRectangles {
	row := kernels.Flat{Runs: []kernels.Run{{Lo: op.Runs[0].Lo, Hi: op.Runs[0].Hi}}}
	return &flatRectangles{newFlatBase(routines, op, in, kept), newSlotted(row, image.Pt(in.PixelBytes(), 0))}
}

func (p *flatRectangles) shape() shape {
	reach := p.reach()
	return shape{
		samples: min(2*cachedBytes/p.bounds.Dy(), widestTile) / p.in.Size(), rows: 64, fewestRows: simd.SlideRows, halo: p.halo(max(reach.X, reach.Y)),
		cost: 2 + (p.loads+2+p.bounds.Dy()/simd.SlideRows)*p.in.Size()/4,
	}
}

// lines returns the bytes from one line of a tile to the next, and the lines in a batch.
func (p *flatRectangles) lines(out rect) (stride, batch int) {
	stride = ceil.To(out.x.Len()*p.format.PixelBytes()+2*p.margin(), cacheLine)
	return stride, ceil.To(min(max(batchBytes/stride, 1), out.y.Len()), simd.SlideRows)
}

func (p *flatRectangles) sourceLines(out rect) int {
	return ceil.To(out.y.Len(), simd.SlideRows) + p.bounds.Dy() - 1 + simd.SlideRows
}

func (p *flatRectangles) scratchBytes(out rect) int64 {
	stride, batch := p.lines(out)
	return int64(p.slots*(batch*stride+cacheLine) + stride + (p.sourceLines(out)+p.slots+p.loads)*sliceBytes)
}

func (p *flatRectangles) run(s *scratch, dst view, inputs []view) error {
	src, inside := &inputs[0], p.reads(dst.rect).x
	stride, batch := p.lines(dst.rect)
	first, n := (inside.Lo-dst.x.Lo)*dst.pixel+p.margin(), inside.Len()*dst.pixel
	slots, table, nothing := s.lines(p.slots, batch*stride+cacheLine), s.table(p.loads), take[byte](s, stride)
	// What is written to the first layer starts on a cache line, and its margins are written only here.
	slots[0] = slots[0][-first&(cacheLine-1):]
	p.empty(nothing)
	p.CopyRows(simd.Rows{Pix: slots[0], Stride: stride}, simd.Rows{Pix: nothing}, min(ceil.To(first, cacheLine), stride), batch)
	after := min(ceil.To(stride-first-n, cacheLine), stride)
	p.CopyRows(simd.Rows{Pix: slots[0], First: stride - after, Stride: stride}, simd.Rows{Pix: nothing}, after, batch)
	rows := heldRows(s.table(p.sourceLines(dst.rect)), src, inside.Lo, dst.y.Lo+p.bounds.Min.Y, nothing)
	for y := dst.y.Lo; y < dst.y.Hi && s.ctx.Err() == nil; y += batch {
		count := min(batch, dst.y.Hi-y)
		p.order.Slide(simd.Rows{Pix: slots[0], First: first, Stride: stride}, rows[y-dst.y.Lo:], n, p.bounds.Dy(), ceil.Div(count, simd.SlideRows))
		for i := 1; i < len(p.layers); i++ {
			l := &p.layers[i]
			to, kept := simd.Rows{Pix: slots[l.slot], Stride: stride}, (*simd.Kept)(nil)
			if i == len(p.layers)-1 {
				to, kept = dst.downFrom(dst.x.Lo, y), p.kept
			}
			p.order.Block(to, l.terms(table, slots), stride, dst.x.Len()*dst.pixel+l.needed.Len()-1, count, src.downFrom(dst.x.Lo, y), kept)
		}
	}
	return s.ctx.Err()
}

// heldRows fills a table with the rows of v from pixel x, y on, and with other for those that v lacks.
func heldRows(table [][]byte, v *view, x, y int, other []byte) [][]byte {
	rows, held := v.downFrom(x, y), shifted(v.y, -y)
	for i := range table {
		row := other
		if held.Lo <= i && i < held.Hi {
			row = rows.Pix[rows.First+i*rows.Stride:]
		}
		table[i] = row
	}
	return table
}
