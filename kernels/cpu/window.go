package cpu

import (
	"unsafe"

	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// source is the input of a primitive that reads a pixel's neighbours.
type source struct {
	ends
	format raster.Format
	border kernels.Border
}

func newSource(routines *simd.Set, e kernels.Ends, in raster.Format, border kernels.Border) source {
	return source{newEnds(routines, e, in), in, border}
}

// around returns the pixels within reach of out.
func (f *source) around(out rect, reachX, reachY int) rect {
	within := func(s span, reach, n int) span {
		if s = widen(s, reach); f.border == kernels.Wrap && !upTo(n).Contains(s) {
			return upTo(n)
		}
		return clip(s, upTo(n))
	}
	return rect{within(out.x, reachX, f.format.Width), within(out.y, reachY, f.format.Height)}
}

// halo returns that of a [shape], for a stencil of the given reach.
func (f *source) halo(reach int) int {
	if f.border == kernels.Wrap {
		return raster.MaxSide
	}
	return 2 * reach
}

// piece returns the bytes of a source row that make a piece of a line.
func (f *source) piece(row []byte, p piece) []byte {
	size := f.in.Size()
	return row[p.from*size:][:p.n*size]
}

// spareRows is how far routines that work on several rows at once, and look ahead, may go past a tile.
const spareRows = 2 * max(simd.SlideRows, simd.StencilRows)

// sourceRows returns the rows that stand at ys, with outside for those that the
// border leaves empty. The last is repeated [spareRows] times.
func (f *source) sourceRows(s *scratch, ys span, src *view, outside []byte) [][]byte {
	rows := s.table(ys.Len() + spareRows)
	for i := range ys.Len() {
		rows[i] = outside
		if y := f.border.Index(ys.Lo+i, f.format.Height); y >= 0 {
			rows[i] = src.row(y, src.x)
		}
	}
	for i := ys.Len(); i < len(rows); i++ {
		rows[i] = rows[i-1]
	}
	return rows
}

// opacity follows down a tile which of its integer source rows are opaque: those from from to checked-1 are.
type opacity struct{ from, checked int }

// covers reports whether all of a line is opaque in the given rows, which must not move up between calls.
func (o *opacity) covers(f *source, l *line, rows [][]byte, wanted span) bool {
	if f.border == kernels.Constant && !upTo(f.format.Width).Contains(l.columns) {
		return false
	}
	for ; o.checked < wanted.Hi; o.checked++ {
		for _, p := range l.parts() {
			if row := rows[o.checked]; row == nil || !f.Opaque(f.piece(row, p), l.channels, f.in) {
				o.from = o.checked + 1
			}
		}
	}
	return o.from <= wanted.Lo
}

// window is float32 copies of the source lines under a stencil, as it slides down a tile.
type window struct {
	line
	ring
	// rows is the source of each line, or nil where that is empty.
	rows [][]byte
	// channel is the one that the lines hold, if they have fewer than the source.
	channel int
}

// newWindow returns a window of size lines over area, which may lie outside the
// image. Its lines hold all the source's channels, or one.
func (f *source) newWindow(s *scratch, src *view, area rect, size, channels int) window {
	l := newLine(s, area.x, src.x.Lo, f.format.Width, channels, f.border)
	return window{line: l, rows: f.sourceRows(s, area.y, src, nil), ring: newRing(s, size, func() []byte { return floatLine(s, &l) })}
}

// windowBytes estimates the scratch that newWindow takes.
func (f *source) windowBytes(area rect, size, channels int) int64 {
	// A column outside the image may need room for the one that it repeats, and two indices.
	outside := area.x.Len() - max(clip(area.x, upTo(f.format.Width)).Len(), 0)
	lines := floatBytes(size, (area.x.Len()+min(outside, f.format.Width))*channels) + floatBytes(2, outside*channels)
	return lines + int64(area.y.Len()+spareRows+3*size)*sliceBytes + int64(unsafe.Sizeof(window{}))
}

func floatLine(s *scratch, l *line) []byte {
	return raster.Cast[byte](samplesFor[float32](s, l, l.pieces[0].to))
}

// slide moves w down to start at line i, and returns its lines.
func (f *source) slide(w *window, i int) [][]byte {
	for k := w.advance(i); k < w.end; k++ {
		slot := raster.Cast[float32](w.from(k)[0])
		if w.rows[k] == nil {
			clear(slot)
			continue
		}
		for _, p := range w.parts() {
			if to := slot[p.to:][:p.n]; w.channels == f.format.Channels {
				f.load(to, w.rows[k:], identity, p.from)
			} else {
				f.Pick(to, w.rows[k][p.from*f.format.PixelBytes():], w.channel, f.format.Channels, f.in)
			}
		}
		extend(&w.line, slot)
	}
	return w.from(i)[:w.ring.size]
}

// ahead fills a table with the source of the lines that w takes next.
func (f *source) ahead(w *window, table [][]byte) simd.Ahead {
	skip := w.pieces[0].from * f.format.PixelBytes() / w.channels
	for k := range table {
		row := w.rows[w.end+k]
		table[k] = row[min(skip, len(row)):]
	}
	return simd.Ahead{Rows: table, Sample: f.in}
}
