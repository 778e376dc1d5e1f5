package cpu

import (
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu/simd"
	"github.com/gpuimg/gpuimg/raster"
)

// windowBytes is how much of the second-level cache the rows under a stencil may fill.
const windowBytes = 192 << 10

// separable runs [kernels.Separable] a row at a time: down the columns, straight
// from the source into a line, then along that line into the result.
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
	if in.Sample == raster.Uint8 && op.Out == raster.Uint8 && op.X.Smooths() && op.Y.Smooths() &&
		max(op.X.Reach(), op.Y.Reach()) <= simd.MaxFixedReach {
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
	if p.op.Weigh {
		// Each tile weighs, or checks the opacity of, the rows above and below it.
		size, s.rows, s.fewestRows = 4, max(s.rows, 4*len(p.y)), max(s.fewestRows, len(p.y)/2)
	}
	s.samples = min(max(windowBytes/(len(p.y)*size), 1024), 4096)
	if p.fixedX != nil {
		s.cost /= 2
	}
	if p.op.Border == kernels.Wrap {
		s.halo = raster.MaxSide
	}
	return s
}

func (p *separable) run(s *scratch, dst, src view) {
	t := stencilTile{separable: p, scratch: s, dst: dst}
	t.line = newLine(s, widen(dst.x, p.op.X.Reach()), &src, p.format.Width, p.format.Channels, p.op.Border)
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

// sourceRows returns the rows that stand at ys, some of which may be outside the image.
func (p *separable) sourceRows(s *scratch, ys span, src *view) [][]byte {
	var zeros []byte
	if p.op.Border == kernels.Constant && !upTo(p.format.Height).Contains(ys) {
		zeros = take[byte](s, src.x.Len()*src.pixel)
		clear(zeros)
	}
	rows := s.table(ys.Len())
	for i := range rows {
		rows[i] = zeros
		if y := p.op.Border.Index(ys.Lo+i, p.format.Height); y >= 0 {
			rows[i] = src.row(y, src.x)
		}
	}
	return rows
}

// stencilTile is a tile in the making. Its row i is made from rows i to i+len(y)-1.
type stencilTile struct {
	*separable
	scratch *scratch
	dst     view
	line    line
	rows    [][]byte

	fixed []int16
	// Of rows, those from opaqueFrom to checked-1 are opaque.
	opaqueFrom, checked int

	floats []float32
	// shifted is floats as each horizontal tap sees it.
	shifted [][]byte
	// ring holds weighed lines, twice over so that any window is a slice of it.
	ring    [][]byte
	weighed int
}

// opaque reports whether all the pixels that row i is made from are.
func (t *stencilTile) opaque(i int) bool {
	if t.op.Border == kernels.Constant && !upTo(t.format.Width).Contains(t.line.columns) {
		return false
	}
	for ; t.checked < i+len(t.y); t.checked++ {
		for _, p := range t.line.pieces[:t.line.count] {
			if !t.Opaque(t.rows[t.checked][p.from:][:p.n], t.format.Channels) {
				t.opaqueFrom = t.checked + 1
			}
		}
	}
	return t.opaqueFrom <= i
}

func (t *stencilTile) fixedRow(out []byte, i int) {
	if t.fixed == nil {
		t.fixed = samplesFor[int16](t.scratch, &t.line, simd.FixedZero)
	}
	ahead := t.rows[min(i+len(t.y), len(t.rows)-1)]
	for _, p := range t.line.pieces[:t.line.count] {
		t.SmoothColumns(t.fixed[p.to:][:p.n], t.rows[i:], t.fixedY, p.from, ahead)
	}
	extend(&t.line, t.fixed)
	t.SmoothRow(out, t.fixed[t.line.at(t.dst.x.Lo-t.op.X.Reach()):], t.fixedX, t.format.Channels)
}

func (t *stencilTile) floatRow(out []byte, i int) {
	if t.floats == nil {
		t.prepareFloats()
	}
	if t.op.Weigh {
		t.Load(t.floats, t.weighedRows(i), t.y, 0, raster.Float32, simd.Alpha{})
	} else {
		t.loadLine(t.floats, t.rows[i:], t.y)
	}
	t.store(out, t.shifted, t.x)
}

func (t *stencilTile) prepareFloats() {
	t.floats, t.shifted = samplesFor[float32](t.scratch, &t.line, 0), t.scratch.table(len(t.x))
	for k := range t.shifted {
		t.shifted[k] = raster.Cast[byte](t.floats[t.line.at(t.dst.x.Lo-t.op.X.Reach()+k):])
	}
	if t.op.Weigh {
		t.ring = t.scratch.table(2 * len(t.y))
		for k := range t.y {
			t.ring[k] = raster.Cast[byte](samplesFor[float32](t.scratch, &t.line, 0))
		}
		copy(t.ring[len(t.y):], t.ring)
	}
}

// weighedRows returns the lines that row i is made from, weighing each only once.
func (t *stencilTile) weighedRows(i int) [][]byte {
	for t.weighed = max(t.weighed, i); t.weighed < i+len(t.y); t.weighed++ {
		slot := t.ring[t.weighed%len(t.y)]
		if y := t.dst.y.Lo - t.op.Y.Reach() + t.weighed; t.op.Border.Index(y, t.format.Height) < 0 {
			// Unlike a transparent pixel, what lies outside has no weight at all.
			clear(slot)
			continue
		}
		t.loadLine(raster.Cast[float32](slot), t.rows[t.weighed:], identity)
	}
	return t.ring[i%len(t.y):]
}

func (t *stencilTile) loadLine(dst []float32, rows [][]byte, weights []float32) {
	for _, p := range t.line.pieces[:t.line.count] {
		t.load(dst[p.to:][:p.n], rows, weights, p.from)
	}
	extend(&t.line, dst)
}
