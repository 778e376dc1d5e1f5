package cpu

import (
	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	// cachedBytes is how much of the second-level cache the rows under a stencil may fill.
	cachedBytes = 128 << 10
	widestTile  = 16 << 10
	// foldedReach is the vertical radius from which 16-bit lanes are best made several rows at a time.
	foldedReach = 4
)

// separable runs [kernels.Separable] a row at a time: down the columns
// into a line, then along that line into the result.
type separable struct {
	source
	op   kernels.Separable
	x, y []float32
	// fixedX and fixedY are set if 16-bit lanes will do for opaque pixels, and
	// pairsY if several rows are then best made at once.
	fixedX, fixedY simd.Fixed
	pairsY         simd.Pairs
	// byStacks says that integer RGBA pixels that need float32 take halvesX and halvesY.
	byStacks         bool
	halvesX, halvesY simd.Halves
	// mask, if set, makes the result the sharpened input.
	mask *mask
}

func newSeparable(routines *simd.Set, op kernels.Separable, in raster.Format) *separable {
	p := &separable{source: newSource(routines, op.Ends, in, op.Border), op: op, x: toFloat32(op.X), y: toFloat32(op.Y)}
	if op.Out == raster.Uint8 {
		p.tryFixed()
	}
	if in.Sample == op.Out {
		p.tryStacks()
	}
	return p
}

func newSharpening(routines *simd.Set, op sharpening, in raster.Format) *separable {
	p := newSeparable(routines, op.Separable, in)
	// 16-bit lanes leave alpha alone only because it is flat.
	if p.mask = &op.mask; op.mayNarrow && p.mask.FitsFixed(p.reach()) && (p.mask.alphaEvery == 0 || op.Weigh) {
		p.tryFixed()
	}
	if op.mayNarrow && p.mask.alphaEvery != 0 {
		p.tryStacks()
	}
	return p
}

func (p *separable) reach() int { return max(p.op.X.Reach(), p.op.Y.Reach()) }

func (p *separable) smooths() bool { return p.op.X.Smooths() && p.op.Y.Smooths() }

func (p *separable) tryFixed() {
	if p.in != raster.Uint8 || !p.FixedPays(p.format.RowSamples()) || p.reach() > simd.MaxFixedReach || !p.smooths() {
		return
	}
	p.fixedX, p.fixedY = simd.NewFixed(p.op.X), simd.NewFixed(p.op.Y)
	if p.Fuses() && p.op.Y.Reach() >= foldedReach {
		p.pairsY = p.fixedY.Pairs()
	}
}

func (p *separable) tryStacks() {
	if p.Fuses() && p.op.Weigh && p.op.Unweigh && p.format.Channels == 4 && p.in.IsLevels() && p.smooths() {
		x, okX := simd.NewHalves(p.op.X)
		y, okY := simd.NewHalves(p.op.Y)
		p.halvesX, p.halvesY, p.byStacks = x, y, okX && okY
	}
}

// skipsAlpha reports whether 16-bit lanes have so many taps that taking the alpha
// out of opaque pixels, and putting it back, is quicker than smoothing it. With
// AVX-512 it is not.
func (p *separable) skipsAlpha() bool {
	return p.op.Weigh && p.format.Channels == 4 && len(p.x)+len(p.y) >= 18 && p.Tier() == AVX2 && p.FixedPays(3*p.format.Width)
}

func toFloat32(taps kernels.Taps) []float32 {
	weights := make([]float32, len(taps))
	for k, w := range taps {
		weights[k] = float32(w)
	}
	return weights
}

func (p *separable) reads(out rect) rect {
	return p.around(out, p.op.X.Reach(), p.op.Y.Reach())
}

func (p *separable) shape() shape {
	s := shape{rows: 64, fewestRows: 4, halo: p.halo(p.reach()), cost: len(p.x) + len(p.y)}
	size := p.in.Size()
	if p.fixedX != nil {
		s.cost /= 2
	} else if p.op.Weigh {
		size = raster.Float32.Size()
	}
	// Long rows keep the hardware prefetcher at work, which short stencils depend on.
	s.samples = min(max(cachedBytes/(len(p.y)*size), 1024), widestTile)
	if p.fixedX != nil || p.op.Weigh {
		// Each tile copies or weighs the rows above and below it.
		s.rows, s.fewestRows = max(128, 10*len(p.y)), max(s.fewestRows, len(p.y)/2)
	}
	return s
}

func (p *separable) scratchBytes(out rect) int64 {
	lines := simd.SlideRows + 2
	if p.mask != nil {
		lines++
	}
	if p.op.Weigh {
		lines += len(p.y) + simd.SlideRows
	}
	if p.byStacks {
		lines += ceil.Div(summedStacks*simd.SlideRows, out.x.Len()+len(p.x))
	}
	if p.fixedX != nil {
		lines += len(p.y)/4 + simd.SlideRows/2
	}
	rows := out.y.Len() + 7*len(p.y) + simd.SlideRows*(len(p.x)+1)
	return floatBytes(lines, (out.x.Len()+len(p.x)+cacheLine)*p.format.Channels) + int64(rows)*sliceBytes
}

func (p *separable) newTile(s *scratch, dst view, src *view) separableTile {
	t := separableTile{separable: p, scratch: s, dst: dst, src: src}
	columns := widen(dst.x, p.op.X.Reach())
	if columns.Lo > 0 && p.fixedX == nil && !p.op.Weigh {
		// The source is read in place, so starting on a cache line saves split loads.
		columns.Lo -= (columns.Lo - src.x.Lo) % (cacheLine / (src.pixel & -src.pixel))
	}
	t.line = newLine(s, columns, src.x.Lo, p.format.Width, p.format.Channels, p.op.Border)
	ys := widen(dst.y, p.op.Y.Reach())
	var zeros []byte
	if p.op.Border == kernels.Constant && !upTo(p.format.Height).Contains(ys) {
		zeros = take[byte](s, src.x.Len()*src.pixel)
		clear(zeros)
	}
	t.rows = p.sourceRows(s, ys, src, zeros)
	return t
}

func (p *separable) run(s *scratch, dst view, inputs []view) error {
	t := p.newTile(s, dst, &inputs[0])
	for i := range dst.y.Len() {
		out := dst.row(dst.y.Lo+i, dst.x)
		switch {
		case p.fixedX != nil && (!p.op.Weigh || t.opacity.covers(&p.source, &t.line, t.rows, span{Lo: i, Hi: i + len(p.y)})):
			t.fixedRow(out, i)
		case p.byStacks:
			t.stackedRow(i)
		default:
			t.floatRow(out, i)
		}
	}
	return nil
}
