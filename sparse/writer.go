package sparse

import (
	"cmp"
	"fmt"
	"image"
	"slices"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// writer fills strips of a matrix from its source. Devices trust the survey, so
// it lets nothing through that the survey did not allow for.
type writer struct {
	*source
	m *kernels.SparseMatrix
}

func errChanged(y int) error {
	return fmt.Errorf("%w: the taps in line %d have changed since the operator was compiled; they must stay the same", fault.ErrParameter, y)
}

// numberLine writes a line's pattern numbers.
func (w writer) numberLine(dst *kernels.Strip, y int) error {
	numbers, known := dst.Pattern[y-dst.Y.Lo], true
	err := w.read(func(r *reader) error {
		return r.eachRun(dst.X, y, func(run kernels.Span, found *row) {
			known = known && int(found.pattern) < len(w.m.Patterns)
			fill(numbers[run.Lo-dst.X.Lo:run.Hi-dst.X.Lo], found.pattern)
		})
	})
	if err == nil && (!known || w.patterns.full.Load()) {
		return errChanged(y)
	}
	return err
}

// writeLine writes a line's entries.
func (w writer) writeLine(dst *kernels.Strip, y int) error {
	return w.read(func(r *reader) error {
		if w.m.Storage == kernels.NarrowCSR {
			return writeRows(r, w.m, dst, dst.Narrow, y)
		}
		return writeRows(r, w.m, dst, dst.Wide, y)
	})
}

func writeRows[T uint16 | uint32](r *reader, m *kernels.SparseMatrix, dst *kernels.Strip, cols []T, y int) error {
	starts, line := dst.Starts(y), m.Lines[y]
	at := int(starts[0])
	weights := dst.Weight[:at+line.Entries]
	for x := dst.X.Lo; x < dst.X.Hi; x++ {
		corner, shift := m.Columns(x, y)
		own := (y-corner.Y)<<shift + x - corner.X
		allowed := image.Rectangle{image.Pt(max(-m.Reach.X, -x), line.Reads.Lo-y), image.Pt(min(m.Reach.X+1, m.Width-x), line.Reads.Hi-y)}
		taps := r.at(x, y)
		if !place(cols[at:], weights[at:], taps, allowed, own, shift) {
			if taps = r.fold(taps, x, y); !place(cols[at:], weights[at:], taps, allowed, own, shift) {
				return errChanged(y)
			}
		}
		at += len(taps)
		starts[x+1-dst.X.Lo] = int32(at)
	}
	return nil
}

// place writes taps as the entries of the row whose own pixel is that column. It
// fails unless they fit, lie at allowed offsets and are in reading order.
func place[T uint16 | uint32](cols []T, weights []float32, taps []kernels.Tap, allowed image.Rectangle, own, shift int) bool {
	if len(taps) > len(weights) {
		return false
	}
	cols, weights = cols[:len(taps)], weights[:len(taps)]
	width, height, line, before := uint(allowed.Dx()), uint(allowed.Dy()), 1<<shift, -1
	for k, t := range taps {
		dx, dy := int(t.DX), int(t.DY)
		col := own + dy*line + dx
		if uint(dx-allowed.Min.X) >= width || uint(dy-allowed.Min.Y) >= height || col <= before {
			return false
		}
		cols[k], weights[k], before = T(col), t.Weight, col
	}
	return true
}

// fold returns the taps of pixel (x, y) as the border sends them into the image,
// in reading order and with those that meet added up. They last until the next call.
func (r *reader) fold(taps []kernels.Tap, x, y int) []kernels.Tap {
	moved, box := r.folded[:0], image.Rectangle{}
	for _, t := range taps {
		if i, j := r.Border.Index(x+int(t.DX), r.size.X), r.Border.Index(y+int(t.DY), r.size.Y); i >= 0 && j >= 0 {
			moved = append(moved, kernels.Tap{DX: int32(i - x), DY: int32(j - y), Weight: t.Weight})
			box = box.Union(image.Rectangle{image.Pt(i-x, j-y), image.Pt(i-x+1, j-y+1)})
		}
	}
	if r.folded = moved[:0]; int64(box.Dx())*int64(box.Dy()) <= 4*int64(len(moved)) {
		return r.tally(moved, box)
	}
	order := func(a, b kernels.Tap) int {
		return cmp.Compare(int64(a.DY)<<32+int64(a.DX), int64(b.DY)<<32+int64(b.DX))
	}
	slices.SortFunc(moved, order)
	for len(moved) > 0 {
		t, total := moved[0], 0.0
		for ; len(moved) > 0 && order(moved[0], t) == 0; moved = moved[1:] {
			total += float64(moved[0].Weight)
		}
		t.Weight = float32(total)
		r.folded = append(r.folded, t)
	}
	return r.folded
}

// tally adds up taps that crowd a box, which is far quicker than sorting them.
func (r *reader) tally(taps []kernels.Tap, box image.Rectangle) []kernels.Tap {
	width := box.Dx()
	r.totals = append(r.totals[:0], make([]float64, width*box.Dy())...)
	for _, t := range taps {
		r.totals[(int(t.DY)-box.Min.Y)*width+int(t.DX)-box.Min.X] += float64(t.Weight)
	}
	for i, total := range r.totals {
		if total != 0 {
			r.folded = append(r.folded, kernels.Tap{DX: int32(box.Min.X + i%width), DY: int32(box.Min.Y + i/width), Weight: float32(total)})
		}
	}
	return r.folded
}

// compact turns a strip of all of m into a [Matrix] in the same memory, closing the gaps that folding left.
func compact(m *kernels.SparseMatrix, s *kernels.Strip) *Matrix {
	pixels, cols := m.Width*len(m.Lines), raster.Cast[int32](s.Wide)
	_, shift := m.Columns(0, 0)
	rows, n := 0, int32(0)
	for y := range m.Lines {
		starts := s.Starts(y)
		first, end := starts[0], starts[m.Width]
		for _, start := range starts[:m.Width] {
			s.Start[rows] = start - first + n
			rows++
		}
		copy(s.Weight[n:], s.Weight[first:end])
		for _, c := range s.Wide[first:end] {
			cols[n] = int32(c>>shift)*int32(m.Width) + int32(c&(1<<shift-1))
			n++
		}
	}
	s.Start[pixels] = n
	return &Matrix{Rows: pixels, Cols: pixels, RowStart: s.Start[:pixels+1], Col: cols[:n], Val: s.Weight[:n]}
}
