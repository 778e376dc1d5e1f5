package sparse

import (
	"fmt"
	"image"
	"slices"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/bandmatrix"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Factored is the [Stencil] whose kernel is the column Y times the row X, anchored at its centre.
type Factored struct {
	X, Y   kernels.Taps
	Border kernels.Border
}

// Averages implements [Operator].
func (f Factored) Averages() bool { return averages(f.X) && averages(f.Y) }

// Lower implements [Operator].
func (f Factored) Lower(g *kernels.Graph, in kernels.Value, t Target) (kernels.Value, error) {
	if len(f.X)%2 == 0 || len(f.Y)%2 == 0 || !(0 < norm(f.X)*norm(f.Y) && norm(f.X)*norm(f.Y) < kernels.NoData) {
		return 0, fmt.Errorf("%w: each factor needs an odd number of finite taps, not all zero", fault.ErrParameter)
	}
	if err := validateBorder(f.Border); err != nil {
		return 0, err
	}
	if f.Border == kernels.Renormalize {
		return f.lowerRenormalized(g, in, t)
	}
	reach, format := image.Pt(f.X.Reach(), f.Y.Reach()), g.Format(in)
	area := int64(len(f.X)) * int64(len(f.Y))
	fits := t.MaxBytes == 0 || area*directBytes <= t.MaxBytes
	if t.Algo == Auto {
		candidates := []candidate{{Separable, f.Lower}}
		if fits && max(reach.X, reach.Y) <= kernels.MaxOffset {
			candidates = append(candidates, fftOf(image.Pt(len(f.X), len(f.Y)), f.Border)...)
		}
		if area <= smallKernel || min(len(f.X), len(f.Y)) == 1 {
			candidates = append(candidates, candidate{Direct, f.Lower})
		}
		t.Algo = fastest(format, t, candidates)
	}
	// A zero tap would spread NaN, which the other storages skip.
	skipsZeros := format.Sample.IsFloat() && (slices.Contains(f.X, 0) || slices.Contains(f.Y, 0))
	switch multipliedOut := t.Algo == Direct || t.Algo == FFT; {
	case t.Algo != Separable && max(reach.X, reach.Y) > kernels.MaxOffset:
		return 0, t.Algo.refuse(fmt.Sprintf("the kernel reaches farther than %d pixels", kernels.MaxOffset))
	case multipliedOut && !fits:
		return 0, fmt.Errorf("%w: a kernel of %dx%d weights passes the memory limit", fault.ErrMemoryLimit, len(f.X), len(f.Y))
	case multipliedOut:
		k := DrawKernel(reach, func(dx, dy int) float64 { return f.X[reach.X+dx] * f.Y[reach.Y+dy] })
		return byTaps(k.Taps(reach), f.Border)(g, in, t)
	case t.Algo.writesOut() || skipsZeros:
		return f.inTurn(g, in, t)
	case max(reach.X, reach.Y) <= kernels.MaxReach:
		return g.Add(kernels.Separable{X: f.X, Y: f.Y, Border: f.Border, Ends: t.Ends}, in)
	case int64(len(f.X))*int64(min(len(f.X), format.Width))+int64(len(f.Y))*int64(min(len(f.Y), format.Height)) > maxFolded:
		return 0, t.Algo.refuse("the kernel is too wide")
	}
	x, y := bandmatrix.Slide(f.X, format.Width, format.Width, 0, 1, f.Border), bandmatrix.Slide(f.Y, format.Height, format.Height, 0, 1, f.Border)
	return g.Add(kernels.Banded{X: x, Y: y, Ends: t.Ends}, in)
}

const (
	// maxFolded bounds the weights in rows that meet a border. Any [Kernel] is within it.
	maxFolded = 1 << 26
	// directBytes is the memory for each weight of a kernel that is multiplied out.
	directBytes = 16
	// Past smallKernel weights, one direct stencil never beats two.
	smallKernel = 49
)

// inTurn multiplies by the row's taps and then by the column's, as stencils or written out.
func (f Factored) inTurn(g *kernels.Graph, in kernels.Value, t Target) (kernels.Value, error) {
	row, column := NewKernel(f.X), Kernel{Width: 1, Height: len(f.Y), Weights: f.Y}
	first, second := t, t
	first.Ends, second.Weigh = kernels.Ends{Weigh: t.Weigh, Out: raster.Float32}, false
	first.MaxBytes, second.MaxBytes = (t.MaxBytes+1)/2, (t.MaxBytes+1)/2
	between, err := byTaps(row.Taps(row.Center()), f.Border)(g, in, first)
	if err != nil {
		return 0, err
	}
	return byTaps(column.Taps(column.Center()), f.Border)(g, between, second)
}
