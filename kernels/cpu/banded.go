package cpu

import (
	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// banded runs [kernels.Banded]. The vertical product works on the caller's rows
// as they are. The horizontal one needs permutes or transposed blocks of rows, so
// it runs on the side of the vertical one that has fewer.
type banded struct {
	ends
	x, y     bandAxis
	channels int
	likes    shape
	// stretcher is x, if stretches says that it runs by permutes.
	stretcher simd.Stretcher
	stretches bool
}

func newBanded(routines *simd.Set, op kernels.Banded, in raster.Format) *banded {
	p := &banded{ends: newEnds(routines, op.Ends, in), x: newBandAxis(op.X), y: newBandAxis(op.Y), channels: in.Channels}
	// Neighbouring tiles both read about a row's worth of weights, which wider ones make up for.
	samples := min(max(32*p.x.longest*in.Channels, 2048), 8192)
	p.likes = shape{samples: samples, rows: simd.Lanes, fewestRows: simd.Lanes / 2, halo: max(p.x.halo, p.y.halo), cost: 8 + p.x.cost + p.y.cost}
	if op.Weigh || op.Unweigh {
		p.likes.cost *= 2
	}
	if p.grows() {
		p.likes.samples = min(max(2*widestTile/p.y.longest, 4096), widestTile)
		p.likes.rows, p.likes.fewestRows = min(64*len(op.Y.Rows)/op.Y.Cols, 256), 32
	}
	// Lower tiers have no vector routine for it.
	if routines.Tier() >= simd.AVX2 {
		p.stretcher, p.stretches = routines.NewStretcher(op.X, in.Channels)
	}
	return p
}

// bandAxis is a matrix, and what one look at all its rows tells.
type bandAxis struct {
	*kernels.BandMatrix
	// halo and cost are as a shape has them, and longest is the most weights in a row.
	halo, cost, longest int
	// slides says that no row starts or ends before the one above.
	slides bool
}

func newBandAxis(m *kernels.BandMatrix) bandAxis {
	a, above := bandAxis{BandMatrix: m, slides: true}, m.Rows[0]
	for _, r := range m.Rows {
		a.slides = a.slides && r.First >= above.First && r.First+r.Count >= above.First+above.Count
		a.longest, above = max(a.longest, int(r.Count)), r
	}
	weights := m.NonZeros()
	a.halo, a.cost = max(int(weights/int64(m.Cols)), 1), int(weights/int64(max(m.Cols, len(m.Rows))))
	if !upTo(m.Cols).Contains(a.reach(upTo(len(m.Rows)))) {
		a.halo = raster.MaxSide
	}
	return a
}

// reach returns the columns that the given rows use, before they are wrapped round.
func (a *bandAxis) reach(rows span) span {
	last := a.Rows[rows.Hi-1]
	lo, hi := a.Rows[rows.Lo].First, last.First+last.Count
	if !a.slides {
		for _, r := range a.Rows[rows.Lo:rows.Hi] {
			lo, hi = min(lo, r.First), max(hi, r.First+r.Count)
		}
	}
	return span{Lo: int(lo), Hi: int(hi)}
}

// reads is [kernels.BandMatrix.Reads], without a look at each row if they slide.
func (a *bandAxis) reads(rows span) span {
	if rows.Len() <= 0 {
		return span{}
	}
	if columns := a.reach(rows); upTo(a.Cols).Contains(columns) {
		return columns
	}
	return upTo(a.Cols)
}

func (p *banded) grows() bool { return len(p.y.Rows) > p.y.Cols }

func (p *banded) shape() shape { return p.likes }

func (p *banded) reads(out rect) rect { return rect{p.x.reads(out.x), p.y.reads(out.y)} }

func (p *banded) heldBytes() int64 { return p.stretcher.Bytes() }

// together returns the lines that the horizontal product takes at once.
func (p *banded) together() int {
	if p.stretches {
		return simd.StretchLines
	}
	return simd.Lanes
}

// kept returns the lines of the horizontal product that are held at once, for a tile of
// that many columns that reads that many rows. Short lines are made in batches that fit the nearest cache.
func (p *banded) kept(columns, rows int) int {
	const batchSamples = 4096
	if p.grows() {
		return ceil.To(min(max(p.y.longest-1+p.together(), batchSamples/(columns*p.channels)), rows), p.together())
	}
	return p.together()
}

func (p *banded) scratchBytes(out rect) int64 {
	rows := p.y.reach(out.y).Len()
	in, made := p.together(), p.kept(out.x.Len(), rows)
	if !p.stretches {
		in, made = in+simd.Lanes, made+simd.Lanes
	}
	const margins = 4 * simd.Lanes
	lines := floatBytes(in, p.x.reach(out.x).Len()*p.channels+margins) + floatBytes(made, out.x.Len()*p.channels+margins)
	return lines + int64(2*rows+simd.Lanes)*sliceBytes
}

func (p *banded) run(s *scratch, dst view, inputs []view) error {
	src := &inputs[0]
	t := bandTile{banded: p, columns: dst.x, from: rect{p.x.reach(dst.x), p.y.reach(dst.y)}, left: src.x.Lo}
	t.rows = s.table(t.from.y.Len())
	for i := 0; i < len(t.rows); {
		ys := unwrapped(span{Lo: t.from.y.Lo + i, Hi: t.from.y.Hi}, p.y.Cols)
		for y := ys.Lo; y < ys.Hi; y, i = y+1, i+1 {
			t.rows[i] = src.row(y, src.x)
		}
	}
	t.makeRoom(s)
	if p.grows() {
		t.acrossThenDown(s, &dst)
	} else {
		t.downThenAcross(s, &dst)
	}
	return nil
}

// block is float32 lines, each with margins round the samples that count.
type block struct {
	rows []float32
	// counted and held are the samples of a line, without and with its margins.
	counted, held span
	stride        int
}

func newBlock(s *scratch, lines int, counted, held span) block {
	stride := strideFor(4*held.Len()) / 4
	return block{take[float32](s, lines*stride), counted, held, stride}
}

// from returns the block from the first sample that counts in line i.
func (b *block) from(i int) []float32 { return b.rows[i*b.stride+b.counted.Lo-b.held.Lo:] }

// list fills a table with the lines from the given one on.
func (b *block) list(table [][]byte, first int) {
	lines, stride, bytes := raster.Cast[byte](b.from(first)), 4*b.stride, 4*b.counted.Len()
	for i := range table {
		table[i] = lines[i*stride:][:bytes]
	}
}

// bandTile is a tile in the making.
type bandTile struct {
	*banded
	// columns is the tile's own, and from is what it reads, before that is wrapped round.
	columns span
	from    rect
	// rows is the source at from.y. Each starts at column left.
	rows    [][]byte
	left    int
	in, out block
	// The horizontal product uses either its part of the stretcher, or both blocks transposed.
	part                        simd.Stretcher
	inTransposed, outTransposed []float32
}

func (t *bandTile) makeRoom(s *scratch) {
	samples := func(x span) span { return span{Lo: x.Lo * t.channels, Hi: x.Hi * t.channels} }
	in, out, kept := samples(t.from.x), samples(t.columns), t.kept(t.columns.Len(), len(t.rows))
	if t.stretches {
		t.part = t.stretcher.Part(out)
		t.in, t.out = newBlock(s, t.together(), in, t.part.Reads), newBlock(s, kept, out, t.part.Samples)
		return
	}
	padded := func(x span) span { return span{Lo: x.Lo, Hi: x.Lo + ceil.To(x.Len(), simd.Square)} }
	t.in, t.out = newBlock(s, t.together(), in, padded(in)), newBlock(s, kept, out, padded(out))
	t.inTransposed, t.outTransposed = take[float32](s, simd.Lanes*t.in.held.Len()), take[float32](s, simd.Lanes*t.out.held.Len())
}

// down returns the sums that make the given rows of the result from lines that stand at from.y.
func (t *bandTile) down(ys span, lines [][]byte) simd.Band {
	return simd.Band{Rows: t.y.Rows[ys.Lo:ys.Hi], Weights: t.y.Weights, Runs: lines, First: t.from.y.Lo}
}

func (t *bandTile) downThenAcross(s *scratch, dst *view) {
	lines := s.table(t.together())
	t.out.list(lines, 0)
	for b := range ceil.Div(dst.y.Len(), len(lines)) {
		ys := part(dst.y, b, len(lines))
		t.across(0, t.down(ys, t.rows))
		t.storeAll(dst, ys.Lo, simd.Each(lines[:ys.Len()]))
	}
}

// acrossThenDown keeps the lines of the horizontal product in a ring, and makes each when it is first needed.
func (t *bandTile) acrossThenDown(s *scratch, dst *view) {
	lines, together, kept := s.table(len(t.rows)), t.together(), t.kept(t.columns.Len(), len(t.rows))
	rows, above := t.y.Rows[:dst.y.Hi], t.from.y.Lo
	needs := func(y int) span {
		first := int(rows[y].First) - above
		return span{Lo: first, Hi: first + int(rows[y].Count)}
	}
	var made span
	for y, slot := dst.y.Lo, 0; y < len(rows); {
		wanted := needs(y)
		if wanted.Lo < made.Lo || wanted.Lo > made.Hi {
			made.Lo = wanted.Lo - wanted.Lo%together
			made.Hi, slot = made.Lo, 0
		}
		if t.y.slides {
			wanted.Hi = min(wanted.Lo-wanted.Lo%together+kept, len(lines))
		}
		for made.Hi < wanted.Hi {
			end := min(made.Hi+together, len(lines))
			t.across(slot, simd.Each(t.rows[made.Hi:end]))
			t.out.list(lines[made.Hi:end], slot)
			made = span{Lo: max(made.Lo, made.Hi+together-kept), Hi: end}
			if slot += together; slot == kept {
				slot = 0
			}
		}
		top := y
		for y < len(rows) && made.Contains(needs(y)) {
			y++
		}
		t.storeAll(dst, top, t.down(span{Lo: top, Hi: y}, lines))
	}
}

// across multiplies sums of source rows by the horizontal matrix, into the output block from the given line on.
func (t *bandTile) across(slot int, sums simd.Band) {
	lines, dst := len(sums.Rows), t.out.rows[slot*t.out.stride:]
	for rest, to := t.from.x, t.in.from(0); rest.Len() > 0; {
		x := unwrapped(rest, t.x.Cols)
		t.LoadAll(to, t.in.stride, x.Len()*t.channels, &sums, (x.Lo-t.left)*t.channels, t.ends.in, t.weigh)
		to, rest.Lo = to[x.Len()*t.channels:], rest.Lo+x.Len()
	}
	// What was left in the other lines could be denormal, which is slow.
	clear(t.in.rows[lines*t.in.stride:])
	if t.stretches {
		t.Stretch(dst, t.in.rows, t.out.stride, t.in.stride, &t.part)
		return
	}
	t.Transpose(t.inTransposed, t.in.rows, simd.Lanes, t.in.stride, simd.Lanes, t.in.held.Len())
	t.Product(t.outTransposed, t.inTransposed, t.x.Rows[t.columns.Lo:t.columns.Hi], t.x.Weights, t.from.x.Lo, t.channels)
	t.Transpose(dst, t.outTransposed, t.out.stride, simd.Lanes, t.out.held.Len(), ceil.To(lines, simd.Square))
}

// storeAll makes the rows of dst from top on, one of each sum.
func (e *ends) storeAll(dst *view, top int, sums simd.Band) {
	e.StoreAll(dst.pix[(top-dst.y.Lo)*dst.stride:], dst.stride, dst.x.Len()*dst.pixel, &sums, e.out, e.unweigh)
}
