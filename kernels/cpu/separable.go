package cpu

import (
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu/simd"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	// windowBytes is how much of the second-level cache the rows under a stencil may fill.
	windowBytes = 128 << 10
	widestTile  = 16 << 10
)

// separable runs [kernels.Separable] a row at a time: down the columns
// into a line, then along that line into the result.
type separable struct {
	ends
	op     kernels.Separable
	format raster.Format
	x, y   []float32
	// fixedX and fixedY are set if 16-bit lanes will do for opaque pixels.
	fixedX, fixedY simd.Fixed
}

func newSeparable(routines *simd.Set, op kernels.Separable, in raster.Format) *separable {
	p := &separable{ends: newEnds(routines, op.Ends, in), op: op, format: in, x: toFloat32(op.X), y: toFloat32(op.Y)}
	if in.Sample == raster.Uint8 && op.Out == raster.Uint8 && routines.FixedPays(in.RowSamples()) &&
		max(op.X.Reach(), op.Y.Reach()) <= simd.MaxFixedReach && op.X.Smooths() && op.Y.Smooths() {
		p.fixedX, p.fixedY = simd.NewFixed(op.X), simd.NewFixed(op.Y)
	}
	return p
}

func toFloat32(taps kernels.Taps) []float32 {
	weights := make([]float32, len(taps))
	for k, w := range taps {
		weights[k] = float32(w)
	}
	return weights
}

func (p *separable) reads(out rect) rect {
	across := kernels.Separable{Y: p.op.X, Border: p.op.Border}
	return rect{across.Reads(out.x, p.format.Width), p.op.Reads(out.y, p.format.Height)}
}

func (p *separable) shape() shape {
	s := shape{rows: 64, fewestRows: 4, halo: max(len(p.x), len(p.y)) - 1, cost: len(p.x) + len(p.y)}
	size := p.in.Size()
	if p.fixedX != nil {
		s.cost /= 2
	} else if p.op.Weigh {
		size = raster.Float32.Size()
	}
	// Long rows keep the hardware prefetcher at work, which short stencils depend on.
	s.samples = min(max(windowBytes/(len(p.y)*size), 1024), widestTile)
	if p.fixedX != nil || p.op.Weigh {
		// Each tile copies or weighs the rows above and below it.
		s.rows, s.fewestRows = max(128, 4*len(p.y)), max(s.fewestRows, len(p.y)/2)
	}
	if p.op.Border == kernels.Wrap {
		s.halo = raster.MaxSide
	}
	return s
}

func (p *separable) scratchBytes(out rect) int64 {
	lines := simd.SlideRows + 2
	if p.op.Weigh {
		lines += len(p.y) + simd.SlideRows
	}
	if p.fixedX != nil {
		lines += len(p.y) / 4
	}
	rows := out.y.Len() + 7*len(p.y) + simd.SlideRows*len(p.x)
	return floatBytes(lines, (out.x.Len()+len(p.x)+cacheLine)*p.format.Channels) + int64(rows)*sliceBytes
}

func (p *separable) run(s *scratch, dst, src view) {
	t := stencilTile{separable: p, scratch: s, dst: dst}
	columns := widen(dst.x, p.op.X.Reach())
	if columns.Lo > 0 && p.fixedX == nil && !p.op.Weigh {
		// The source is read in place, so starting on a cache line saves split loads.
		columns.Lo -= (columns.Lo - src.x.Lo) % (cacheLine / (src.pixel & -src.pixel))
	}
	t.line = newLine(s, columns, src.x.Lo, p.format.Width, p.format.Channels, p.op.Border)
	t.rows = p.sourceRows(s, widen(dst.y, p.op.Y.Reach()), &src)
	for i := range dst.y.Len() {
		out := dst.row(dst.y.Lo+i, dst.x)
		if p.fixedX != nil && (!p.op.Weigh || t.opaque(i)) {
			t.fixedRow(out, i)
		} else {
			t.floatRow(out, i)
		}
	}
}

// sourceRows returns the rows that stand at ys, some of which may be outside the
// image. The last is repeated for the routines that work on several at once and look ahead.
func (p *separable) sourceRows(s *scratch, ys span, src *view) [][]byte {
	var zeros []byte
	if p.op.Border == kernels.Constant && !upTo(p.format.Height).Contains(ys) {
		zeros = take[byte](s, src.x.Len()*src.pixel)
		clear(zeros)
	}
	rows := s.table(ys.Len() + 2*simd.SlideRows)
	for i := range ys.Len() {
		rows[i] = zeros
		if y := p.op.Border.Index(ys.Lo+i, p.format.Height); y >= 0 {
			rows[i] = src.row(y, src.x)
		}
	}
	for i := ys.Len(); i < len(rows); i++ {
		rows[i] = rows[i-1]
	}
	return rows
}
