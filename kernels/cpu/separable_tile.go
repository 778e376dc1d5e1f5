package cpu

import (
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu/simd"
	"github.com/gpuimg/gpuimg/raster"
)

// separableTile is a tile of a [separable] in the making. Its row i is made from
// rows i to i+len(y)-1.
type separableTile struct {
	*separable
	scratch *scratch
	dst     view
	line    line
	rows    [][]byte
	// left is the column at which rows start.
	left int

	// bytes holds copies of source lines, laid out as copied says, and fixed their
	// sum down the columns. If they lack alpha, colours is a row of the result that does too.
	copied  line
	colours []byte
	bytes   ring
	fixed   []int16
	opacity opacity

	// floats holds the lines of the rows before floatsEnd, and shifted is each
	// of them as each horizontal tap sees it.
	floats    [][]byte
	shifted   [simd.SlideRows][][]byte
	floatsEnd int
	weighed   ring
}

// firstTap returns the sample of a line at which the tile's first window starts.
func (t *separableTile) firstTap(l *line) int { return l.at(t.dst.x.Lo - t.op.X.Reach()) }

func (t *separableTile) prepareFixed() {
	t.copied = t.line
	if t.skipsAlpha() {
		t.copied = newLine(t.scratch, t.line.columns, t.left, t.format.Width, 3, t.border)
		t.colours = take[byte](t.scratch, 3*t.dst.x.Len())
	}
	t.fixed = take[int16](t.scratch, t.copied.at(t.copied.columns.Hi))
	t.bytes = newRing(t.scratch, len(t.y), func() []byte { return samplesFor[byte](t.scratch, &t.copied, 0) })
}

// fixedRow works on copies of the source lines. They stay in the nearest cache,
// where rows a power of two apart would evict each other.
func (t *separableTile) fixedRow(out []byte, i int) {
	if t.fixed == nil {
		t.prepareFixed()
	}
	for k := t.bytes.advance(i); k < t.bytes.end; k++ {
		slot := t.bytes.from(k)[0]
		for j, p := range t.copied.parts() {
			if to, from := slot[p.to:][:p.n], t.rows[k][t.line.pieces[j].from:]; t.colours == nil {
				copy(to, from)
			} else {
				t.DropAlpha(to, from)
			}
		}
		extend(&t.copied, slot)
	}
	t.SmoothColumns(t.fixed, t.bytes.from(i), t.fixedY, t.rows[i+len(t.y)][t.line.pieces[0].from:])
	sums, next := t.fixed[t.firstTap(&t.copied):], t.dst.row(min(t.dst.y.Lo+i+1, t.dst.y.Hi-1), t.dst.x)
	if t.colours == nil {
		t.SmoothRow(out, sums, t.fixedX, t.copied.channels, next)
		return
	}
	t.SmoothRow(t.colours, sums, t.fixedX, t.copied.channels, next)
	t.AddAlpha(out, t.colours)
}

func (t *separableTile) floatRow(out []byte, i int) {
	if t.floats == nil {
		t.prepareFloats()
	}
	if i >= t.floatsEnd {
		t.slide(i)
		t.floatsEnd = i + len(t.floats)
	}
	t.store(out, t.shifted[i+len(t.floats)-t.floatsEnd], t.x)
}

func (t *separableTile) prepareFloats() {
	t.floats = t.scratch.table(simd.SlideRows)
	for r := range t.floats {
		t.floats[r], t.shifted[r] = t.floatLine(), t.scratch.table(len(t.x))
		for k := range t.x {
			t.shifted[r][k] = t.floats[r][4*(t.firstTap(&t.line)+k*t.format.Channels):]
		}
	}
	if t.op.Weigh {
		t.weighed = newRing(t.scratch, len(t.y)+simd.SlideRows-1, t.floatLine)
	}
}

func (t *separableTile) floatLine() []byte {
	return floatLine(t.scratch, &t.line)
}

// slide makes the float32 lines of row i and those just below it.
func (t *separableTile) slide(i int) {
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

// weighedRows returns the lines from row i on, weighing each only once.
func (t *separableTile) weighedRows(i int) [][]byte {
	for k := t.weighed.advance(i); k < t.weighed.end; k++ {
		slot := raster.Cast[float32](t.weighed.from(k)[0])
		if y := t.dst.y.Lo - t.op.Y.Reach() + k; t.op.Border == kernels.Constant && (y < 0 || y >= t.format.Height) {
			// Unlike a transparent pixel, what lies outside has no weight at all.
			clear(slot)
			continue
		}
		for _, p := range t.line.parts() {
			t.load(slot[p.to:][:p.n], t.rows[k:], identity, p.from)
		}
	}
	return t.weighed.from(i)
}
