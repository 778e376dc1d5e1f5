package sparse

import (
	"fmt"
	"image"
	"math"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
)

// MaxNonZeros is the most entries in a matrix that is written out, whole or in bands, counted
// before borders are folded in. Past it the error is [fault.ErrTooLarge].
// Rows that adaptive CSR shares do not count.
const MaxNonZeros = kernels.MaxEntries

// Matrix is a matrix in CSR. Row y*width+x makes pixel (x, y), and column
// y*width+x reads it. [Auto] and [ACSR] run it as adaptive CSR, and [CSR] as it is.
// It must not change while a program that was made from it is in use.
type Matrix struct {
	Rows, Cols int
	// RowStart has Rows+1 values. Row r is entries RowStart[r] to RowStart[r+1]-1.
	RowStart []int32
	// Col and Val hold each entry's column and weight. A row's columns may come in
	// any order, and the weights of one that comes twice add up.
	Col []int32
	Val []float32
	// Origin, if set, is where the size was stated, as in "A.mtx: line 3". The error
	// for a matrix that does not fit the image starts with it.
	Origin string
	// NoSharing makes adaptive CSR write out every row, even one that repeats. It is for comparisons.
	NoSharing bool
}

// Validate returns an error unless m is well formed and its weights are finite.
func (m *Matrix) Validate() error {
	if m == nil || m.Rows < 1 || m.Cols < 1 || m.Cols > math.MaxInt32 || len(m.RowStart) != m.Rows+1 {
		return fmt.Errorf("%w: a matrix needs at least one row and column, and Rows+1 values in RowStart", fault.ErrParameter)
	}
	if n := int(m.RowStart[m.Rows]); m.RowStart[0] != 0 || n != len(m.Col) || n != len(m.Val) {
		return fmt.Errorf("%w: the matrix's RowStart must run from 0 to the length of both Col and Val", fault.ErrParameter)
	}
	for r := range m.Rows {
		if m.RowStart[r] > m.RowStart[r+1] {
			return fmt.Errorf("%w: the matrix's RowStart falls after row %d; it must never fall", fault.ErrParameter, r)
		}
	}
	for r := range m.Rows {
		cols, vals := m.row(r)
		for k, c := range cols {
			if w := vals[k]; c < 0 || int(c) >= m.Cols || w-w != 0 {
				return fmt.Errorf("%w: row %d of the matrix has %g in column %d; give finite weights in columns 0 to %d", fault.ErrParameter, r, w, c, m.Cols-1)
			}
		}
	}
	return nil
}

func (m *Matrix) row(r int) (cols []int32, vals []float32) {
	lo, hi := m.RowStart[r], m.RowStart[r+1]
	return m.Col[lo:hi], m.Val[lo:hi]
}

// Averages implements [Operator].
func (m *Matrix) Averages() bool {
	if m.Validate() != nil {
		return false
	}
	for r := range m.Rows {
		_, vals := m.row(r)
		total := 0.0
		for _, w := range vals {
			if w < 0 {
				return false
			}
			total += float64(w)
		}
		if math.Abs(total-1) > sumSlack {
			return false
		}
	}
	return true
}

// Adjoint returns the transpose of m, for which <Ax, y> = <x, A'y>. Its columns are sorted.
func (m *Matrix) Adjoint() (*Matrix, error) {
	if err := m.Validate(); err != nil {
		return nil, err
	}
	t := &Matrix{
		Rows: m.Cols, Cols: m.Rows, Origin: m.Origin, NoSharing: m.NoSharing,
		RowStart: make([]int32, m.Cols+1), Col: make([]int32, len(m.Col)), Val: make([]float32, len(m.Val)),
	}
	for _, c := range m.Col {
		t.RowStart[c+1]++
	}
	// Until the entries are placed, RowStart[c+1] is where row c's next one goes.
	next, total := t.RowStart[1:], int32(0)
	for c, count := range next {
		next[c], total = total, total+count
	}
	for r := range m.Rows {
		cols, vals := m.row(r)
		for k, c := range cols {
			t.Col[next[c]], t.Val[next[c]] = int32(r), vals[k]
			next[c]++
		}
	}
	return t, nil
}

// Lower implements [Operator].
func (m *Matrix) Lower(g *kernels.Graph, in kernels.Value, t Target) (kernels.Value, error) {
	f := g.Format(in)
	if m != nil && (int64(m.Rows) != f.Pixels() || int64(m.Cols) != f.Pixels()) {
		err := fmt.Errorf("%w: the matrix is %dx%d, but a %dx%d image needs one of %[6]dx%[6]d", fault.ErrParameter, m.Rows, m.Cols, f.Width, f.Height, f.Pixels())
		if m.Origin != "" {
			err = fmt.Errorf("%s: %w", m.Origin, err)
		}
		return 0, err
	}
	if err := m.Validate(); err != nil {
		return 0, err
	}
	size := image.Pt(f.Width, f.Height)
	s := &source{PerPixel: PerPixel{Reach: size, Border: kernels.Constant, NoSharing: m.NoSharing}, csr: m, size: size}
	return s.lower(g, in, t)
}
