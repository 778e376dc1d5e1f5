package kernels

import (
	"fmt"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// BandRow is one row of a [BandMatrix]: Count weights, at least one, for the
// consecutive columns from First on. Columns are taken modulo the matrix's
// width, so a row may run off either end, but by no more than that width.
type BandRow struct {
	First, Count int32
	// Offset is where the row's weights start. Rows may share weights.
	Offset int32
}

// BandMatrix is a sparse matrix whose rows are each one run of weights. It maps
// a line of Cols samples to a line of len(Rows).
type BandMatrix struct {
	Cols    int
	Rows    []BandRow
	Weights []float32
}

// Row returns the first column of row i, and its weights.
func (m *BandMatrix) Row(i int) (first int, weights []float32) {
	r := m.Rows[i]
	return int(r.First), m.Weights[r.Offset:][:r.Count]
}

// Reads returns the columns that the given rows use: all of them if one wraps round.
func (m *BandMatrix) Reads(rows Span) Span {
	var cols Span
	for _, r := range m.Rows[rows.Lo:rows.Hi] {
		cols = cols.Union(Span{int(r.First), int(r.First + r.Count)})
	}
	if all := (Span{0, m.Cols}); !all.Contains(cols) {
		return all
	}
	return cols
}

// NonZeros returns the number of weights in all rows, shared ones counted each time.
func (m *BandMatrix) NonZeros() int64 {
	var n int64
	for _, r := range m.Rows {
		n += int64(r.Count)
	}
	return n
}

func (m *BandMatrix) check(cols int) error {
	if m == nil || m.Cols != cols {
		return fmt.Errorf("%w: a band matrix does not fit a line of %d samples", fault.ErrParameter, cols)
	}
	for i, r := range m.Rows {
		first, count, offset := int(r.First), int(r.Count), int(r.Offset)
		if count < 1 || count > cols || first < -cols || first+count > 2*cols || offset < 0 || offset+count > len(m.Weights) {
			return fmt.Errorf("%w: row %d of a band matrix is out of range", fault.ErrParameter, i)
		}
	}
	return nil
}

// Banded multiplies each channel by X along rows and Y along columns, giving
// len(X.Rows) by len(Y.Rows) pixels:
//
//	out(x, y) = sum over i, j of X[x][i] * Y[y][j] * in(i, j)
//
// Borders are part of the matrices. It shrinks an image to a coarser grid, works
// there, and grows it back. Accuracy is that of [Separable] in float32, however
// long the runs are, and NaN and infinities reach only the outputs whose runs
// hold them.
type Banded struct {
	X, Y *BandMatrix
	Ends
}

// String describes the primitive in a few words.
func (b Banded) String() string {
	return fmt.Sprintf("banded product, %d and %d non-zeros", b.X.NonZeros(), b.Y.NonZeros())
}

// Reads returns the input rows that rows out of the result depend on.
func (b Banded) Reads(out Span, _ int) Span { return b.Y.Reads(out) }

func (b Banded) output(in raster.Format, _ ...raster.Format) (raster.Format, error) {
	if err := b.X.check(in.Width); err != nil {
		return in, err
	}
	if err := b.Y.check(in.Height); err != nil {
		return in, err
	}
	in.Width, in.Height = len(b.X.Rows), len(b.Y.Rows)
	return b.Ends.output(in)
}

func (b Banded) work(in raster.Format) float64 {
	x, y := float64(b.X.NonZeros()), float64(b.Y.NonZeros())
	columnsFirst := y*float64(in.Width) + x*float64(len(b.Y.Rows))
	rowsFirst := x*float64(in.Height) + y*float64(len(b.X.Rows))
	return float64(in.Channels) * min(columnsFirst, rowsFirst)
}
