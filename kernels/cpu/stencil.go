package cpu

import (
	"cmp"
	"math"
	"slices"

	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	// slabRows is the height of the taps whose lines share the first-level cache.
	slabRows = 32
	// stepWork is the most multiply-adds between two looks at the context, unless tiles get too narrow.
	stepWork = 1 << 27
)

// stencil runs [kernels.Stencil] on several rows at once, so that each sample
// that it loads serves a vertical run of taps. The taps are cut into slabs of
// neighbouring rows, each with its own window, so a far-flung stencil converts
// little that it does not use.
type stencil struct {
	source
	op kernels.Stencil
	// slabs is the offsets that each covers. Their windows, end to end, are the lines of strokes.
	slabs   []rect
	strokes simd.Strokes
	lines   int
	// plain is set if opaque pixels can go without weighing.
	plain *source
	// copiesAlpha takes the last channel from the pixel itself.
	copiesAlpha bool
}

// colourStencil is a stencil that copies the last channel.
type colourStencil struct{ kernels.Stencil }

// canCopyAlpha reports whether a stencil makes plain float32, and has the pixel itself in its only slab.
func canCopyAlpha(op kernels.Stencil) bool {
	slabs := slabsOf(op.Taps)
	return op.Ends == kernels.Ends{Out: raster.Float32} && len(slabs) == 1 &&
		slices.ContainsFunc(op.Taps, func(t kernels.Tap) bool { return t.DX == 0 && t.DY == 0 })
}

func newColourStencil(routines *simd.Set, op kernels.Stencil, in raster.Format) *stencil {
	p := newStencil(routines, op, in)
	p.copiesAlpha = true
	return p
}

func slabsOf(taps []kernels.Tap) (slabs [][]kernels.Tap) {
	first := 0
	for i, t := range taps {
		if t.DY >= taps[first].DY+slabRows || i > 0 && t.DY > taps[i-1].DY+simd.StencilRows {
			slabs, first = append(slabs, taps[first:i]), i
		}
	}
	return append(slabs, taps[first:])
}

func newStencil(routines *simd.Set, op kernels.Stencil, in raster.Format) *stencil {
	p := &stencil{source: newSource(routines, op.Ends, in, op.Border), op: op}
	for _, taps := range slabsOf(op.Taps) {
		p.addSlab(taps)
	}
	sum := 0.0
	for _, t := range op.Taps {
		sum += float64(t.Weight)
	}
	if op.Weigh && op.Unweigh && in.Sample == raster.Uint8 && len(p.slabs) == 1 && math.Abs(sum-1) < 3e-7 {
		p.plain = new(newSource(routines, kernels.Ends{Out: op.Out}, in, op.Border))
	}
	return p
}

func (p *stencil) addSlab(taps []kernels.Tap) {
	taps = slices.Clone(taps)
	ys := span{Lo: int(taps[0].DY), Hi: int(taps[len(taps)-1].DY) + 1}
	slices.SortFunc(taps, func(a, b kernels.Tap) int { return int(cmp.Or(a.DX-b.DX, a.DY-b.DY)) })
	slab := rect{span{Lo: int(taps[0].DX), Hi: int(taps[len(taps)-1].DX) + 1}, ys}
	var run []float32
	for i, t := range taps {
		if run = append(run, t.Weight); i+1 == len(taps) || taps[i+1].DX != t.DX || taps[i+1].DY != t.DY+1 {
			p.strokes.Add(p.lines+int(t.DY)+1-len(run)-ys.Lo, (int(t.DX)-slab.x.Lo)*p.format.Channels, run)
			run = run[:0]
		}
	}
	p.slabs, p.lines = append(p.slabs, slab), p.lines+linesUnder(slab)
}

func linesUnder(slab rect) int { return slab.y.Len() + simd.StencilRows - 1 }

// swept returns what a slab reads for a part of the result.
func swept(slab, out rect) rect {
	return rect{span{Lo: out.x.Lo + slab.x.Lo, Hi: out.x.Hi + slab.x.Hi - 1}, span{Lo: out.y.Lo + slab.y.Lo, Hi: out.y.Hi + slab.y.Hi - 1}}
}

func (p *stencil) reads(out rect) rect { return p.around(out, p.op.Reach().X, p.op.Reach().Y) }

func (p *stencil) shape() shape {
	reach, taps := p.op.Reach(), len(p.op.Taps)
	samples := min(max(cachedBytes/(4*p.lines), 768), widestTile, max(stepWork/(simd.StencilRows*taps), 96))
	return shape{samples: samples, rows: 128, fewestRows: 2 * simd.StencilRows, halo: p.halo(max(reach.X, reach.Y)), cost: 8 + taps}
}

func (p *stencil) scratchBytes(out rect) int64 {
	total := floatBytes(simd.StencilRows, out.x.Len()*p.format.Channels) + int64(p.lines+3*simd.StencilRows)*sliceBytes
	for _, slab := range p.slabs {
		total += p.windowBytes(swept(slab, out), linesUnder(slab), p.format.Channels)
	}
	if p.plain != nil {
		total *= 2
	}
	return total
}

// stencilTile is a tile of a [stencil] in the making.
type stencilTile struct {
	*stencil
	dst view
	// windows has one for each slab, and then one for opaque pixels if they are not weighed.
	windows []window
	opacity opacity
	// sums is float32 rows, for results that are not final or not wanted. The others are tables to fill.
	sums, results, table, next [][]byte
}

func (p *stencil) run(s *scratch, dst view, src []view) error {
	const n = simd.StencilRows
	t := stencilTile{stencil: p, dst: dst, sums: s.table(n), results: s.table(n), next: s.table(n), table: s.table(p.lines)}
	for r := range t.sums {
		t.sums[r] = take[byte](s, 4*dst.x.Len()*p.format.Channels)
	}
	t.windows = s.windows.take(len(p.slabs) + 1)
	for k, slab := range p.slabs {
		t.windows[k] = p.newWindow(s, &src[0], swept(slab, dst.rect), linesUnder(slab), p.format.Channels)
	}
	if p.plain != nil {
		t.windows[1] = p.newWindow(s, &src[0], swept(p.slabs[0], dst.rect), p.lines, p.format.Channels)
	}
	for i := 0; i < dst.y.Len(); i += n {
		if err := s.ctx.Err(); err != nil {
			return err
		}
		t.step(i)
	}
	return nil
}

// rowSet has a bit for each of the rows that one step computes.
type rowSet uint

// step computes row i and those just below it. Each row is weighed or not by its
// own window, so its bytes do not depend on which rows it is computed with.
func (t *stencilTile) step(i int) {
	var opaque, others rowSet
	for r := range min(simd.StencilRows, t.dst.y.Len()-i) {
		w := &t.windows[0]
		if t.plain != nil && t.opacity.covers(t.plain, &w.line, w.rows, span{Lo: i + r, Hi: i + r + t.slabs[0].y.Len()}) {
			opaque |= 1 << r
		} else {
			others |= 1 << r
		}
	}
	if opaque != 0 {
		t.sum(t.plain, t.windows[1:], i, opaque)
	}
	if others != 0 {
		t.sum(&t.source, t.windows[:len(t.slabs)], i, others)
	}
}

func (t *stencilTile) sum(from *source, windows []window, i int, wanted rowSet) {
	lines := t.table[:0]
	for k := range windows {
		lines = append(lines, from.slide(&windows[k], i)...)
	}
	ahead := from.ahead(&windows[len(windows)-1], t.next)
	for r, spare := range t.sums {
		if t.results[r] = spare[:t.dst.x.Len()*t.dst.pixel]; wanted>>r&1 != 0 {
			t.results[r] = t.dst.row(t.dst.y.Lo+i+r, t.dst.x)
		}
	}
	if from.unweigh.Channels == 0 {
		t.Stencil(t.results, lines, &t.strokes, t.out, ahead)
		if t.copiesAlpha {
			t.copyAlpha(lines)
		}
		return
	}
	t.Stencil(t.sums, lines, &t.strokes, raster.Float32, ahead)
	for r, result := range t.results {
		switch {
		case wanted>>r&1 == 0:
		case t.Fuses() && t.out.IsLevels() && t.format.Channels == raster.MaxChannels:
			t.Unweigh(result, raster.Cast[float32](t.sums[r]), t.out)
		default:
			t.store(result, t.sums[r:], identity)
		}
	}
}

func (t *stencilTile) copyAlpha(lines [][]byte) {
	for r, result := range t.results {
		colour, own := raster.Cast[float32](result), raster.Cast[float32](lines[r-t.slabs[0].y.Lo])
		t.WithAlpha(colour, colour, own[-t.slabs[0].x.Lo*t.format.Channels:], t.format.Channels)
	}
}
