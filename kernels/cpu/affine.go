package cpu

import (
	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

func newAffine(routines *simd.Set, op kernels.Affine, in raster.Format) primitive {
	m := affineMap{op, in}
	switch {
	case !op.Copies():
		return &affineGather{m, newEnds(routines, op.Ends, in)}
	case op.X.PerColumn == kernels.OnePixel && op.X.PerRow == 0 && op.Y.PerColumn == 0 && op.Y.PerRow == kernels.OnePixel:
		return &shift{affineCopy{m, routines}}
	}
	return &affineCopy{m, routines}
}

// affineMap is what the forms of [kernels.Affine] share.
type affineMap struct {
	op   kernels.Affine
	from raster.Format
}

func (m *affineMap) reads(out rect) rect {
	return rect{upTo(m.from.Width), m.op.Reads(out.y, m.from.Height)}
}

// shapeCosting has the halo of the whole image, so that the input is held and not made again for each tile.
// Tiles are tall, because a column of the result may be a row of the input.
func (m *affineMap) shapeCosting(cost int) shape {
	return shape{samples: 4096, rows: 256, fewestRows: 32, halo: raster.MaxSide, cost: cost}
}

// affineGather interpolates.
type affineGather struct {
	affineMap
	ends
}

// A block of the result has these sides, so that its input stays in cache at any angle.
const affineColumns, affineRows = 256, simd.Lanes

func (p *affineGather) shape() shape { return p.shapeCosting(32) }

func (p *affineGather) scratchBytes(rect) int64 {
	return floatBytes(affineRows, affineColumns*p.from.Channels) + affineRows*sliceBytes
}

func (p *affineGather) run(s *scratch, dst view, inputs []view) error {
	lines, table := take[float32](s, affineRows*affineColumns*p.from.Channels), s.table(affineRows)
	for i := range ceil.Div(dst.x.Len(), affineColumns) {
		for j := range ceil.Div(dst.y.Len(), affineRows) {
			p.block(dst.crop(rect{part(dst.x, i, affineColumns), part(dst.y, j, affineRows)}), &inputs[0], lines, table)
		}
	}
	return nil
}

func (p *affineGather) block(dst view, src *view, lines []float32, table [][]byte) {
	ys := clip(p.op.Y.Reach(dst.x, dst.y), src.y)
	if ys.Len() <= 0 || clip(p.op.X.Reach(dst.x, dst.y), src.x).Len() <= 0 {
		for y := dst.y.Lo; y < dst.y.Hi; y++ {
			clear(dst.row(y, dst.x))
		}
		return
	}
	from := raster.Image{Format: p.from.WithHeight(ys.Len()), Pix: src.crop(rect{src.x, ys}).pix, Stride: src.stride}
	x, y := p.op.X, p.op.Y
	x.Start, y.Start = x.At(dst.x.Lo, dst.y.Lo), y.At(dst.x.Lo, dst.y.Lo)-int64(ys.Lo)*kernels.OnePixel
	columns := ceil.To(dst.x.Len(), simd.Lanes)
	samples := columns * p.from.Channels
	p.Bilinear(lines[:samples*dst.y.Len()], columns, &from, x, y, p.weigh)
	for i := range dst.y.Len() {
		table[i] = raster.Cast[byte](lines[i*samples:])
	}
	p.storeAll(&dst, dst.y.Lo, simd.Each(table[:dst.y.Len()]))
}
