package cpu

import (
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu/simd"
	"github.com/gpuimg/gpuimg/raster"
)

// stencilTile is a tile of a [separable] in the making. Its row i is made from
// rows i to i+len(y)-1.
type stencilTile struct {
	*separable
	scratch *scratch
	dst     view
	line    line
	rows    [][]byte

	fixed []int16
	// Of rows, those from opaqueFrom to checked-1 are opaque.
	opaqueFrom, checked int

	// floats holds the lines of the rows before floatsEnd, and shifted is each
	// of them as each horizontal tap sees it.
	floats    [][]byte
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
	if t.fixed == nil {
		t.fixed = samplesFor[int16](t.scratch, &t.line, simd.FixedZero)
	}
	for _, p := range t.line.parts() {
		t.SmoothColumns(t.fixed[p.to:][:p.n], t.rows[i:], t.fixedY, p.from)
	}
	extend(&t.line, t.fixed)
	t.SmoothRow(out, t.fixed[t.firstTap():], t.fixedX, t.format.Channels)
}

func (t *stencilTile) floatRow(out []byte, i int) {
	if t.floats == nil {
		t.prepareFloats()
	}
	if i >= t.floatsEnd {
		t.slide(i)
		t.floatsEnd = i + len(t.floats)
	}
	t.store(out, t.shifted[i+len(t.floats)-t.floatsEnd], t.x)
}

func (t *stencilTile) prepareFloats() {
	t.floats = t.scratch.table(simd.SlideRows)
	for r := range t.floats {
		t.floats[r], t.shifted[r] = t.floatLine(), t.scratch.table(len(t.x))
		for k := range t.x {
			t.shifted[r][k] = t.floats[r][4*(t.firstTap()+k*t.format.Channels):]
		}
	}
	if t.op.Weigh {
		slots := t.window()
		t.ring = t.scratch.table(3 * slots)
		for k := range slots {
			slot := t.floatLine()
			t.ring[k], t.ring[slots+k], t.ring[2*slots+k] = slot, slot, slot
		}
	}
}

func (t *stencilTile) floatLine() []byte {
	return raster.Cast[byte](samplesFor[float32](t.scratch, &t.line, 0))
}

// window returns the number of rows that one slide reads.
func (t *stencilTile) window() int { return len(t.y) + simd.SlideRows - 1 }

// slide makes the float32 lines of row i and those just below it.
func (t *stencilTile) slide(i int) {
	for _, p := range t.line.parts() {
		if t.op.Weigh {
			t.Slide(t.floats, t.weighedRows(i), t.y, p.to, p.to, p.n, raster.Float32)
		} else {
			t.Slide(t.floats, t.rows[i:], t.y, p.to, p.from, p.n, t.in)
		}
	}
	for _, line := range t.floats {
		extend(&t.line, raster.Cast[float32](line))
	}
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
