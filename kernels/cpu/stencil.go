package cpu

import (
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu/simd"
	"github.com/gpuimg/gpuimg/raster"
)

// stencilTile is a tile of a [separable] in the making. Its row i is made from
// rows i to i+len(y)-1. Vertical passes make lines for a few rows at a time.
type stencilTile struct {
	*separable
	scratch *scratch
	dst     view
	line    line
	rows    [][]byte

	// fixed holds the lines of the rows before fixedEnd.
	fixed    [2][]int16
	fixedEnd int
	// Of rows, those from opaqueFrom to checked-1 are opaque.
	opaqueFrom, checked int

	// floats holds the lines of the rows before floatsEnd, and shifted is each
	// of them as each horizontal tap sees it.
	floats    [simd.SlideRows][]float32
	shifted   [simd.SlideRows][][]byte
	floatsEnd int
	// ring holds the weighed lines of the rows before weighed. It is laid out
	// three times over, so that any window and the rows ahead are a slice of it.
	ring    [][]byte
	weighed int
}

// opaque reports whether all the pixels that row i is made from are.
func (t *stencilTile) opaque(i int) bool {
	if t.op.Border == kernels.Constant && !upTo(t.format.Width).Contains(t.line.columns) {
		return false
	}
	for ; t.checked < i+len(t.y); t.checked++ {
		for _, p := range t.line.parts() {
			if !t.Opaque(t.rows[t.checked][p.from:][:p.n], t.format.Channels) {
				t.opaqueFrom = t.checked + 1
			}
		}
	}
	return t.opaqueFrom <= i
}

// firstTap returns the sample of a line at which the tile's first window starts.
func (t *stencilTile) firstTap() int { return t.line.at(t.dst.x.Lo - t.op.X.Reach()) }

func (t *stencilTile) fixedRow(out []byte, i int) {
	if t.fixedEnd == 0 {
		for r := range t.fixed {
			t.fixed[r] = samplesFor[int16](t.scratch, &t.line, simd.FixedZero)
		}
	}
	if i >= t.fixedEnd {
		for _, p := range t.line.parts() {
			t.SmoothColumns(t.fixed[0][p.to:][:p.n], t.fixed[1][p.to:], t.rows[i:], t.fixedY, p.from)
		}
		t.fixedEnd = i + len(t.fixed)
		extend(&t.line, t.fixed[:])
	}
	t.SmoothRow(out, t.fixed[i+len(t.fixed)-t.fixedEnd][t.firstTap():], t.fixedX, t.format.Channels)
}

func (t *stencilTile) floatRow(out []byte, i int) {
	if t.floatsEnd == 0 {
		t.prepareFloats()
	}
	if i >= t.floatsEnd {
		t.slide(i)
		t.floatsEnd = i + len(t.floats)
	}
	t.store(out, t.shifted[i+len(t.floats)-t.floatsEnd], t.x)
}

func (t *stencilTile) prepareFloats() {
	for r := range t.floats {
		t.floats[r], t.shifted[r] = samplesFor[float32](t.scratch, &t.line, 0), t.scratch.table(len(t.x))
		for k := range t.x {
			t.shifted[r][k] = raster.Cast[byte](t.floats[r][t.firstTap()+k*t.format.Channels:])
		}
	}
	if t.op.Weigh {
		slots := t.window()
		t.ring = t.scratch.table(3 * slots)
		for k := range slots {
			slot := raster.Cast[byte](samplesFor[float32](t.scratch, &t.line, 0))
			t.ring[k], t.ring[slots+k], t.ring[2*slots+k] = slot, slot, slot
		}
	}
}

// window returns the number of rows that one slide reads.
func (t *stencilTile) window() int { return len(t.y) + simd.SlideRows - 1 }

// slide makes the float32 lines of row i and those just below it.
func (t *stencilTile) slide(i int) {
	rows, in := t.rows[i:], t.in
	if t.op.Weigh {
		rows, in = t.weighedRows(i), raster.Float32
	}
	for _, p := range t.line.parts() {
		var results [simd.SlideRows][]float32
		for r, line := range t.floats {
			results[r] = line[p.to:][:p.n]
		}
		if t.op.Weigh {
			p.from = p.to
		}
		t.Slide(results, rows, t.y, p.from, in)
	}
	extend(&t.line, t.floats[:])
}

// weighedRows returns the lines of the window at row i, weighing each only once.
func (t *stencilTile) weighedRows(i int) [][]byte {
	for t.weighed = max(t.weighed, i); t.weighed < i+t.window(); t.weighed++ {
		slot := raster.Cast[float32](t.ring[t.weighed%t.window()])
		if y := t.dst.y.Lo - t.op.Y.Reach() + t.weighed; t.op.Border == kernels.Constant && (y < 0 || y >= t.format.Height) {
			// Unlike a transparent pixel, what lies outside has no weight at all.
			clear(slot)
			continue
		}
		for _, p := range t.line.parts() {
			t.load(slot[p.to:][:p.n], t.rows[t.weighed:], identity, p.from)
		}
	}
	return t.ring[i%t.window():]
}
