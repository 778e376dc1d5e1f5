package cpu

import (
	"image"
	"slices"

	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// suitsFlatSheets reports whether rows are so short, and margins so narrow, that a [flatSheets] beats a [flatLayers].
func suitsFlatSheets(shape image.Rectangle, in raster.Format) bool {
	reach := max(reachOf(shape).X, reachOf(shape).Y)
	return in.RowBytes() <= 1024 && reach <= sheetReach || in.RowBytes() <= 512 && reach <= slottedReach
}

// flatSheets runs a [kernels.Flat] on short rows, a whole layer at a time. Each layer is a sheet
// in which neighbouring rows share one margin of nothing.
type flatSheets struct {
	flatBase
	slotted
	// stride is the bytes of a row and a margin.
	stride int
}

func newFlatSheets(routines *simd.Set, op kernels.Flat, in raster.Format, kept *simd.Kept) *flatSheets {
	p := &flatSheets{flatBase: newFlatBase(routines, op, in, kept)}
	p.stride = (in.Width + p.reach().X) * in.PixelBytes()
	p.slotted, p.nothing = newSlotted(op, image.Pt(in.PixelBytes(), p.stride)), slices.Repeat(p.nothing, p.stride/len(p.nothing))
	return p
}

func (p *flatSheets) shape() shape {
	reach := p.reach()
	return shape{samples: widestTile, rows: sheetRows, fewestRows: sheetRows, halo: p.halo(max(reach.X, reach.Y)), cost: 2 + p.loads*p.in.Size()/4}
}

// slotBytes returns the size of the largest layer, which is the image.
func (p *flatSheets) slotBytes(rows int) int { return rows*p.stride + 2*p.margin() }

func (p *flatSheets) scratchBytes(out rect) int64 {
	return int64(p.slots*(p.slotBytes(min(out.y.Len(), sheetRows))+2*cacheLine) + (p.slots+p.loads)*sliceBytes)
}

func (p *flatSheets) run(s *scratch, dst view, src []view) error {
	return bySheets(s, dst.y, func(rows span) {
		slots, table := s.lines(p.slots, p.slotBytes(rows.Len())), s.table(p.loads)
		p.lay(slots[0], p.margin()-rows.Lo*p.stride, &src[0], p.reads(rect{dst.x, rows}))
		var result []byte
		for i := 1; i < len(p.layers); i++ {
			l, kept := &p.layers[i], p.kept
			if i < len(p.layers)-1 {
				kept = nil
			}
			result = slots[l.slot][:(rows.Len()-1)*p.stride+p.format.RowBytes()+l.needed.Len()-1]
			p.order.RowsBut(result, l.terms(table, slots), nil, slots[0][p.margin():], kept)
		}
		p.CopyRows(dst.downFrom(dst.x.Lo, rows.Lo), simd.Rows{Pix: result, First: dst.x.Lo * dst.pixel, Stride: p.stride}, dst.x.Len()*dst.pixel, rows.Len())
	})
}

// lay fills a sheet with nothing but a part of the image, whose corner would lie at the given byte.
func (p *flatSheets) lay(sheet []byte, corner int, src *view, part rect) {
	first, n, rows := corner+part.y.Lo*p.stride+part.x.Lo*src.pixel, part.x.Len()*src.pixel, part.y.Len()
	p.empty(sheet[:first])
	p.empty(sheet[first+(rows-1)*p.stride+n:])
	// Gaps are widened to whole vectors, and the rows then cover what is too much.
	gap := min(max(p.stride-n, cacheLine), p.stride)
	p.CopyRows(simd.Rows{Pix: sheet, First: first + p.stride - gap, Stride: p.stride}, simd.Rows{Pix: p.nothing}, gap, rows-1)
	p.CopyRows(simd.Rows{Pix: sheet, First: first, Stride: p.stride}, src.downFrom(part.x.Lo, part.y.Lo), n, rows)
}
