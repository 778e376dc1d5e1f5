// Package bandmatrix builds the matrices that [kernels.Banded] applies along each axis.
package bandmatrix

import (
	"math"
	"slices"

	"github.com/gpuimg/gpuimg/kernels"
)

// Builder makes a band matrix from the top row down.
type Builder struct{ kernels.BandMatrix }

// New returns a matrix of so many columns, with room for so many rows.
func New(rows, cols int) *Builder {
	return &Builder{kernels.BandMatrix{Cols: cols, Rows: make([]kernels.BandRow, 0, rows)}}
}

// Add appends a row that starts at column first, less the zeros at its ends.
func (b *Builder) Add(first int, weights []float64) {
	for len(weights) > 1 && weights[0] == 0 {
		first, weights = first+1, weights[1:]
	}
	for len(weights) > 1 && weights[len(weights)-1] == 0 {
		weights = weights[:len(weights)-1]
	}
	b.Rows = append(b.Rows, kernels.BandRow{First: int32(first), Count: int32(len(weights)), Offset: int32(len(b.Weights))})
	b.Weights = slices.Grow(b.Weights, len(weights))
	for _, w := range weights {
		b.Weights = append(b.Weights, float32(w))
	}
}

// Repeat appends the row that stands back rows earlier, moved right by shift
// columns. The two share their weights.
func (b *Builder) Repeat(back, shift int) {
	row := b.Rows[len(b.Rows)-back]
	row.First += int32(shift)
	b.Rows = append(b.Rows, row)
}

// Slide returns the matrix whose row i holds taps centred on column
// start+i*step, with what falls outside the columns folded in by border.
func Slide(taps kernels.Taps, rows, cols, start, step int, border kernels.Border) *kernels.BandMatrix {
	b := New(rows, cols)
	intact := func(first int) bool {
		return first >= 0 && first+len(taps) <= cols || border == kernels.Wrap && len(taps) <= cols
	}
	for i := range rows {
		switch first := start + i*step - taps.Reach(); {
		case !intact(first):
			b.Add(fold(taps, first, cols, border))
		case i > 0 && intact(first-step):
			b.Repeat(1, step)
		default:
			b.Add(first, taps)
		}
	}
	return &b.BandMatrix
}

// fold adds up the taps, placed from column first on, that border sends to the same column.
func fold(taps kernels.Taps, first, cols int, border kernels.Border) (lo int, weights []float64) {
	lo = max(min(first, cols-len(taps)), 0)
	weights = make([]float64, min(len(taps), cols))
	for k, w := range taps {
		if col := border.Index(first+k, cols); col >= 0 {
			weights[col-lo] += w
		}
	}
	return lo, weights
}

// Identity returns the matrix that leaves a line of n as it is.
func Identity(n int) *kernels.BandMatrix { return Slide(kernels.Taps{1}, n, n, 0, 1, kernels.Constant) }

// Interpolation returns the matrix that samples a line of n, linearly, at the
// positions at(0, n) to at(rows-1, n). Sample i covers i-0.5 to i+0.5, and outside the line all is zero.
func Interpolation(rows, n int, at func(row, n int) float64) *kernels.BandMatrix {
	b := New(rows, n)
	for i := range rows {
		position := at(i, n)
		inside := min(max(position, 0), float64(n-1))
		left := int(inside)
		if position < -0.5 || position > float64(n)-0.5 {
			b.Add(left, []float64{0})
		} else {
			b.Add(left, []float64{1 - (inside - float64(left)), inside - float64(left)})
		}
	}
	return &b.BandMatrix
}

// Selection returns the matrix whose row i is sample pick(i) of a line of n, or zero where that is -1.
func Selection(rows, n int, pick func(row int) int) *kernels.BandMatrix {
	b := New(rows, n)
	for i := range rows {
		if sample := pick(i); sample >= 0 {
			b.Add(sample, []float64{1})
		} else {
			// The nearer end keeps the matrix within a band.
			b.Add((n-1)*(2*i/rows), []float64{0})
		}
	}
	return &b.BandMatrix
}

// Loop returns the matrix that lengthens a line of n into one period of a smooth
// periodic line. After the line comes what the border puts past its end. Halfway
// through what is added, that fades, over so many samples, into what the border puts
// before its start.
func Loop(length, n, fade int, border kernels.Border) *kernels.BandMatrix {
	if length == border.Period(n) || border == kernels.Constant {
		return Selection(length, n, func(i int) int { return border.Index(i, n) })
	}
	b := New(length, n)
	for i := range length {
		after, before := border.Index(i, n), border.Index(i-length, n)
		switch share := (float64(i)-float64(n+length-1)/2)/float64(fade+1) + 0.5; {
		case i < n || share <= 0 || after == before:
			b.Add(after, []float64{1})
		case share >= 1:
			b.Add(before, []float64{1})
		default:
			// The two lie near opposite ends, so the run between them goes round.
			weights := make([]float64, (before-after+n)%n+1)
			weights[0] = (1 + math.Cos(math.Pi*share)) / 2
			weights[len(weights)-1] = 1 - weights[0]
			b.Add(after, weights)
		}
	}
	return &b.BandMatrix
}
