package cpu

import (
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// separableTile is a tile of a [separable] in the making. Its row i is made from
// rows i to i+len(y)-1.
type separableTile struct {
	*separable
	scratch *scratch
	dst     view
	src     *view
	line    line
	rows    [][]byte
	// ahead is room for the rows that a routine asks the cache for.
	ahead [][]byte

	// bytes holds copies of source lines, laid out as copied says, and fixed their sums down the columns for
	// the rows before fixedEnd. If they lack alpha, colours is a row of the result that does too.
	copied   line
	colours  []byte
	bytes    ring
	fixed    [][]byte
	fixedEnd int
	opacity  opacity

	// floats holds the lines of the rows before floatsEnd, and shifted is each
	// of them as each horizontal tap sees it.
	floats    [][]byte
	shifted   [simd.SlideRows][][]byte
	floatsEnd int
	weighed   ring
	// blurred is the float32 row that a mask reads.
	blurred []byte

	// stacks takes the place of floats, laid out as stacked says. Rows past the tile go to waste.
	stacked      line
	stacks, sums []float32
	results      [][]byte
	originals    [][]byte
	waste        []byte
}

// firstTap returns the sample of a line at which the tile's first window starts.
func (t *separableTile) firstTap(l *line) int { return l.at(t.dst.x.Lo - t.op.X.Reach()) }

// result returns row i of the tile, or its last.
func (t *separableTile) result(i int) []byte {
	return t.dst.row(min(t.dst.y.Lo+i, t.dst.y.Hi-1), t.dst.x)
}

// sourceAhead returns the source of [simd.SlideRows] lines, from line k on.
func (t *separableTile) sourceAhead(k int) [][]byte {
	if t.ahead == nil {
		t.ahead = t.scratch.table(simd.SlideRows)
	}
	for r := range t.ahead {
		t.ahead[r] = t.rows[k+r][t.line.pieces[0].from*t.in.Size():]
	}
	return t.ahead
}

func (t *separableTile) prepareFixed() {
	t.copied = t.line
	if t.skipsAlpha() {
		t.copied = newLine(t.scratch, t.line.columns, t.src.x.Lo, t.format.Width, 3, t.border)
		t.colours = take[byte](t.scratch, 3*t.dst.x.Len())
	}
	rows := 1
	if t.pairsY != nil {
		rows = simd.SlideRows
	}
	t.fixed = t.scratch.lines(rows, 2*t.copied.at(t.copied.columns.Hi))
	t.bytes = newRing(t.scratch, len(t.y)+rows-1, func() []byte { return samplesFor[byte](t.scratch, &t.copied, 0) })
}

func (t *separableTile) fixedRow(out []byte, i int) {
	if t.fixed == nil {
		t.prepareFixed()
	}
	if i >= t.fixedEnd {
		t.smoothColumns(i)
		t.fixedEnd = i + len(t.fixed)
	}
	sums, to := raster.Cast[int16](t.fixed[i+len(t.fixed)-t.fixedEnd])[t.firstTap(&t.copied):], out
	if t.colours != nil {
		to = t.colours
	}
	if t.mask != nil {
		original := t.bytes.from(i + t.op.Y.Reach())[0][t.copied.at(t.dst.x.Lo):]
		t.SharpenRow(to, sums, t.fixedX, t.copied.channels, t.result(i+1), original, t.mask.Unsharp)
	} else {
		t.SmoothRow(to, sums, t.fixedX, t.copied.channels, t.result(i+1))
	}
	if t.colours != nil {
		t.AddAlpha(out, t.colours)
	}
}

// smoothColumns makes the 16-bit lines from row i on. It works on copies of the source lines, which
// stay in cache where rows a power of two apart would evict each other.
func (t *separableTile) smoothColumns(i int) {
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
	if first := raster.Cast[int16](t.fixed[0]); t.pairsY != nil {
		t.FoldBytes(t.fixed, t.bytes.from(i), t.pairsY, len(first), t.sourceAhead(t.bytes.end))
	} else {
		t.SmoothColumns(first, t.bytes.from(i), t.fixedY, t.rows[t.bytes.end][t.line.pieces[0].from:])
	}
}

func (t *separableTile) floatRow(out []byte, i int) {
	if t.floats == nil {
		t.prepareFloats()
	}
	if i >= t.floatsEnd {
		t.slide(i)
		t.floatsEnd = i + len(t.floats)
	}
	taps := t.shifted[i+len(t.floats)-t.floatsEnd]
	if t.mask == nil {
		t.store(out, taps, t.x)
		return
	}
	t.store(t.blurred, taps, t.x)
	t.Unsharp(out, t.src.row(t.dst.y.Lo+i, t.dst.x), raster.Cast[float32](t.blurred), t.in, t.mask.alphaEvery, t.mask.Unsharp)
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
		t.prepareWeighed()
	}
	if t.mask != nil {
		t.blurred = take[byte](t.scratch, 4*t.dst.x.Len()*t.format.Channels)
	}
}

func (t *separableTile) prepareWeighed() {
	t.weighed = newRing(t.scratch, len(t.y)+simd.SlideRows-1, t.floatLine)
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
			if to := slot[p.to:][:p.n]; t.Fuses() {
				t.Weigh(to, t.piece(t.rows[k], p), t.in, t.weigh)
			} else {
				t.load(to, t.rows[k:], identity, p.from)
			}
		}
	}
	return t.weighed.from(i)
}
