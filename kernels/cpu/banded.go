package cpu

import (
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu/simd"
	"github.com/gpuimg/gpuimg/raster"
)

// banded runs [kernels.Banded]. The vertical product works on the caller's rows
// as they are. The horizontal one needs transposed blocks of rows, so it runs on
// the side of the vertical one that has fewer.
type banded struct {
	ends
	x, y     *kernels.BandMatrix
	channels int
	likes    shape
}

func newBanded(routines *simd.Set, op kernels.Banded, in raster.Format) *banded {
	p := &banded{ends: newEnds(routines, op.Ends, in), x: op.X, y: op.Y, channels: in.Channels}
	haloX, costX := measure(op.X)
	haloY, costY := measure(op.Y)
	p.likes = shape{samples: 2048, rows: simd.Lanes, fewestRows: simd.Lanes / 2, halo: max(haloX, haloY), cost: 8 + costX + costY}
	if op.Weigh || op.Unweigh {
		p.likes.cost *= 2
	}
	if p.grows() {
		p.likes.rows, p.likes.fewestRows = min(2*simd.Lanes*len(op.Y.Rows)/op.Y.Cols, 256), 32
	}
	return p
}

// measure returns the halo and the cost, as a shape has them, of one axis.
func measure(m *kernels.BandMatrix) (halo, cost int) {
	weights := m.NonZeros()
	halo, cost = int(weights/int64(m.Cols)), int(weights/int64(max(m.Cols, len(m.Rows))))
	if !upTo(m.Cols).Contains(reach(m, upTo(len(m.Rows)))) {
		halo = raster.MaxSide
	}
	return max(halo, 1), cost
}

// reach returns the columns that the given rows use, before they are wrapped round.
func reach(m *kernels.BandMatrix, rows span) span {
	lo, hi := m.Rows[rows.Lo].First, m.Rows[rows.Lo].First
	for _, r := range m.Rows[rows.Lo:rows.Hi] {
		lo, hi = min(lo, r.First), max(hi, r.First+r.Count)
	}
	return span{Lo: int(lo), Hi: int(hi)}
}

func (p *banded) grows() bool { return len(p.y.Rows) > p.y.Cols }

// keepsWeighed reports whether rows of so many samples are weighed once, rather than for
// each weight that reads them. That pays if many do, and the rows are short enough to stay in cache.
func (p *banded) keepsWeighed(samples int) bool {
	return p.weigh.Channels != 0 && len(p.y.Rows) == p.y.Cols && p.y.Rows[p.y.Cols/2].Count > 3 && samples <= keptSamples
}

const keptSamples = 640

func (p *banded) shape() shape { return p.likes }

func (p *banded) reads(out rect) rect { return rect{p.x.Reads(out.x), p.y.Reads(out.y)} }

func (p *banded) scratchBytes(out rect) int64 {
	rows, lines := reach(p.y, out.y).Len(), 2*simd.Lanes
	if p.grows() {
		lines += roundUp(rows, simd.Lanes)
	}
	var kept int64
	if p.keepsWeighed(0) {
		// The rim of a stencil cuts narrow parts from a wide tile.
		kept = floatBytes(rows, min(reach(p.x, out.x).Len()*p.channels+simd.Square, keptSamples))
	}
	return kept + floatBytes(2*simd.Lanes, reach(p.x, out.x).Len()*p.channels) + floatBytes(lines, out.x.Len()*p.channels) + 2*int64(rows)*sliceBytes
}

func (p *banded) run(s *scratch, dst view, inputs []view) error {
	src := &inputs[0]
	t := bandTile{banded: p, columns: dst.x, from: rect{reach(p.x, dst.x), reach(p.y, dst.y)}, left: src.x.Lo}
	t.rows = s.table(t.from.y.Len())
	for i := range t.rows {
		t.rows[i] = src.row(kernels.Wrap.Index(t.from.y.Lo+i, p.y.Cols), src.x)
	}
	t.in, t.out = newBlock(s, t.from.x.Len()*p.channels), newBlock(s, dst.x.Len()*p.channels)
	if p.grows() {
		t.acrossThenDown(s, &dst)
	} else {
		t.downThenAcross(s, &dst)
	}
	return nil
}

// block is [simd.Lanes] float32 lines, both as rows and transposed.
type block struct {
	rows, transposed []float32
	// padded is a line's samples rounded up for transposing.
	samples, padded, stride int
}

func newBlock(s *scratch, samples int) block {
	b := block{samples: samples, padded: roundUp(samples, simd.Square)}
	b.stride = strideFor(4*b.padded) / 4
	b.rows, b.transposed = take[float32](s, simd.Lanes*b.stride), take[float32](s, simd.Lanes*b.padded)
	return b
}

// line returns line i of rows, which are laid out as b's are.
func (b *block) line(rows []float32, i int) []float32 { return rows[i*b.stride:][:b.samples] }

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
}

func (t *bandTile) downThenAcross(s *scratch, dst *view) {
	row, weighed := s.table(1), t.weighAll(s)
	for b := range ceilDiv(dst.y.Len(), simd.Lanes) {
		ys := part(dst.y, b, simd.Lanes)
		for i := range ys.Len() {
			first, weights := t.y.Row(ys.Lo + i)
			if line := t.in.line(t.in.rows, i); weighed != nil {
				t.Load(line, weighed[first-t.from.y.Lo:], weights, 0, raster.Float32, simd.Alpha{})
			} else {
				t.loadLine(line, t.rows[first-t.from.y.Lo:], weights)
			}
		}
		t.across(t.out.rows, ys.Len())
		for i := range ys.Len() {
			row[0] = raster.Cast[byte](t.out.line(t.out.rows, i))
			t.store(dst.row(ys.Lo+i, dst.x), row, identity)
		}
	}
}

func (t *bandTile) acrossThenDown(s *scratch, dst *view) {
	lines := s.table(len(t.rows))
	results := take[float32](s, roundUp(len(lines), simd.Lanes)*t.out.stride)
	for b := range ceilDiv(len(lines), simd.Lanes) {
		ys := part(upTo(len(lines)), b, simd.Lanes)
		for i := range ys.Len() {
			t.loadLine(t.in.line(t.in.rows, i), t.rows[ys.Lo+i:], identity)
			lines[ys.Lo+i] = raster.Cast[byte](t.out.line(results, ys.Lo+i))
		}
		t.across(results[ys.Lo*t.out.stride:], ys.Len())
	}
	for y := dst.y.Lo; y < dst.y.Hi; y++ {
		first, weights := t.y.Row(y)
		t.store(dst.row(y, dst.x), lines[first-t.from.y.Lo:], weights)
	}
}

// weighAll returns the tile's source rows with colour times alpha, or nil if it does not keep them.
func (t *bandTile) weighAll(s *scratch) [][]byte {
	if !t.keepsWeighed(t.in.samples) {
		return nil
	}
	lines, all := s.table(len(t.rows)), take[float32](s, len(t.rows)*t.in.padded)
	for i := range lines {
		line := all[i*t.in.padded:][:t.in.samples]
		t.loadLine(line, t.rows[i:], identity)
		lines[i] = raster.Cast[byte](line)
	}
	return lines
}

// loadLine makes a line of the input block a weighted sum of source rows.
func (t *bandTile) loadLine(line []float32, rows [][]byte, weights []float32) {
	for rest := t.from.x; rest.Len() > 0; {
		x := unwrapped(rest, t.x.Cols)
		t.load(line[:x.Len()*t.channels], rows, weights, (x.Lo-t.left)*t.channels)
		line, rest.Lo = line[x.Len()*t.channels:], rest.Lo+x.Len()
	}
}

// across multiplies the first lines of the input block by the horizontal matrix.
func (t *bandTile) across(dst []float32, lines int) {
	// What was left in the other lanes could be denormal, which is slow.
	clear(t.in.rows[lines*t.in.stride:])
	m := t.x
	t.Transpose(t.in.transposed, t.in.rows, simd.Lanes, t.in.stride, simd.Lanes, t.in.padded)
	t.Product(t.out.transposed, t.in.transposed, m.Rows[t.columns.Lo:t.columns.Hi], m.Weights, t.from.x.Lo, t.channels)
	t.Transpose(dst, t.out.transposed, t.out.stride, simd.Lanes, t.out.padded, roundUp(lines, simd.Square))
}
