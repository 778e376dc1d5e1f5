package sparse

import (
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
)

// Limits on a [Kernel].
const (
	MaxKernelSide = kernels.MaxOffset + 1
	// MaxWeight keeps sums of weights times 16-bit samples far from float32's end.
	MaxWeight = 1e12
)

// Kernel is a rectangle of weights, in reading order. Its methods leave it unchanged.
type Kernel struct {
	Width, Height int
	Weights       []float64
}

// NewKernel returns the kernel with the given rows. Validate refuses one whose rows differ in length.
func NewKernel(rows ...[]float64) Kernel {
	k := Kernel{Height: len(rows), Weights: slices.Concat(rows...)}
	if len(rows) > 0 && !slices.ContainsFunc(rows, func(row []float64) bool { return len(row) != len(rows[0]) }) {
		k.Width = len(rows[0])
	}
	return k
}

// DrawKernel returns the kernel that reaches that far from its centre and has weight(dx, dy) at each offset.
func DrawKernel(reach image.Point, weight func(dx, dy int) float64) Kernel {
	k := Kernel{Width: 2*reach.X + 1, Height: 2*reach.Y + 1}
	k.Weights = make([]float64, k.Width*k.Height)
	for i := range k.Weights {
		k.Weights[i] = weight(i%k.Width-reach.X, i/k.Width-reach.Y)
	}
	return k
}

// Validate returns an error unless k is a full rectangle of finite weights, within the limits.
func (k Kernel) Validate() error {
	switch {
	case max(k.Width, k.Height) > MaxKernelSide:
		return fmt.Errorf("%w: the kernel is %dx%d; a side may be at most %d", fault.ErrTooLarge, k.Width, k.Height, MaxKernelSide)
	case k.Width < 1 || k.Height < 1 || len(k.Weights) != k.Width*k.Height:
		return fmt.Errorf("%w: the kernel needs at least one row, and all rows of one length", fault.ErrParameter)
	}
	for i, w := range k.Weights {
		if !(math.Abs(w) <= MaxWeight) {
			return fmt.Errorf("%w: the kernel has %g in row %d, column %d; give numbers no larger than %g", fault.ErrParameter, w, i/k.Width+1, i%k.Width+1, MaxWeight)
		}
	}
	return nil
}

// Center returns the middle weight's position, or that just right of and below the middle.
func (k Kernel) Center() image.Point { return image.Pt(k.Width/2, k.Height/2) }

// Normalized returns k scaled so that its weights sum to one. If they cancel, to
// within 1e-6 of their magnitudes, the positive ones sum to one instead.
func (k Kernel) Normalized() Kernel {
	total, magnitude := sum(k.Weights), norm(k.Weights)
	if math.Abs(total) <= 1e-6*magnitude {
		total = (total + magnitude) / 2
	}
	if total != 0 {
		k.Weights = scaled(slices.Clone(k.Weights), 1/total)
	}
	return k
}

// Taps returns the non-zero weights, at their offsets from the anchor.
func (k Kernel) Taps(anchor image.Point) []kernels.Tap {
	taps := make([]kernels.Tap, 0, len(k.Weights))
	for i, w := range k.Weights {
		if float32(w) != 0 {
			taps = append(taps, kernels.Tap{DX: int32(i%k.Width - anchor.X), DY: int32(i/k.Width - anchor.Y), Weight: float32(w)})
		}
	}
	return taps
}

// factor returns the row and column whose product is k, if one is within a fifth
// of what the accuracy contract allows. Where k sums to one, so does each.
func (k Kernel) factor() (row, column []float64, ok bool) {
	pivot := 0
	for i, w := range k.Weights {
		if math.Abs(w) > math.Abs(k.Weights[pivot]) {
			pivot = i
		}
	}
	if k.Weights[pivot] == 0 {
		return nil, nil, false
	}
	row = slices.Clone(k.Weights[pivot/k.Width*k.Width:][:k.Width])
	for y := range k.Height {
		column = append(column, k.Weights[y*k.Width+pivot%k.Width]/k.Weights[pivot])
	}
	residual := 0.0
	for i, w := range k.Weights {
		residual += math.Abs(w - column[i/k.Width]*row[i%k.Width])
	}
	if averages(k.Weights) {
		scale := sum(column)
		row, column = scaled(row, scale), scaled(column, 1/scale)
	}
	return row, column, residual <= 2e-6*norm(k.Weights)
}

func averages(weights []float64) bool {
	return len(weights) > 0 && slices.Min(weights) >= 0 && math.Abs(sum(weights)-1) <= sumSlack
}

func sum(weights []float64) float64 {
	total := 0.0
	for _, w := range weights {
		total += w
	}
	return total
}

// norm returns the sum of magnitudes.
func norm(weights []float64) float64 {
	total := 0.0
	for _, w := range weights {
		total += math.Abs(w)
	}
	return total
}

// scaled multiplies weights by factor, in place.
func scaled(weights []float64, factor float64) []float64 {
	for k := range weights {
		weights[k] *= factor
	}
	return weights
}
