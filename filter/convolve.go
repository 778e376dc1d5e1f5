package filter

import (
	"fmt"
	"image"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/sparse"
)

// Convolve applies a kernel of any shape, as scipy.ndimage.convolve does:
//
//	out(x, y) = sum over i, j of Kernel(i, j) * in(x-i+Anchor.X, y-j+Anchor.Y)
//
// A kernel whose weights are not negative and sum to one weights colour by alpha;
// any other copies alpha. Integer results are clamped, unless [Depth] makes them floats.
//
//	filter.Convolve{Kernel: sparse.NewKernel([]float64{1, 2, 1}), Normalize: true}
type Convolve struct {
	Kernel sparse.Kernel
	// Correlate lays the kernel on the image as it is written, instead of turned half round.
	Correlate bool
	// Normalize scales the kernel first, by [sparse.Kernel.Normalized].
	Normalize bool
	// Anchor is the column and row of the weight on the output pixel. Nil means [sparse.Kernel.Center].
	Anchor *image.Point
	Border kernels.Border
	Algo   sparse.Algo
}

var convolveEntry = declare(Convolve{}, Entry{
	Name:    "convolve",
	Summary: "Convolve with a kernel of your own",
	Example: "--kernel '1 2 1; 2 4 2; 1 2 1' --normalize",
})

func (c *Convolve) params() []Param {
	return []Param{
		kernelParam("kernel", &c.Kernel, required, sparse.Kernel.Normalized, kernelHelp),
		toggle("correlate", &c.Correlate, "apply the kernel as written, without turning it half round"),
		toggle("normalize", &c.Normalize, "scale the kernel to sum to one"),
		position("anchor", &c.Anchor, "center", "column and row of the weight on the output pixel, counted from 0"),
		borderParam(&c.Border), algoParam(&c.Algo),
	}
}

// Plan implements [Filter].
func (c Convolve) Plan(in Stage) (Stage, error) {
	if err := validate(c.params()); err != nil {
		return in, err
	}
	op := sparse.Centered(c.Kernel, c.Border)
	if c.Anchor != nil {
		op.Anchor = *c.Anchor
	}
	if err := op.Validate(); err != nil {
		return in, err
	}
	if err := in.shared.budget.checkKernel(len(op.Kernel.Weights)); err != nil {
		return in, err
	}
	if c.Normalize {
		op.Kernel = op.Kernel.Normalized()
	}
	if !c.Correlate {
		op = op.Flipped()
	}
	return in.Multiply(op, c.Algo), nil
}

// Multiply applies any operator, as [Stage.Multiply] does.
//
//	filter.Multiply{Operator: sparse.PerPixel{Taps: taps, Reach: image.Pt(3, 3)}}
type Multiply struct {
	Operator sparse.Operator
	Algo     sparse.Algo
}

// Plan implements [Filter].
func (m Multiply) Plan(in Stage) (Stage, error) { return in.Multiply(m.Operator, m.Algo), nil }

// SpMV multiplies each channel by a sparse matrix with a row and a column for each
// pixel. Pixel (x, y) has index y*width + x. Alpha is treated as by [Convolve].
//
//	filter.SpMV{Matrix: a, Adjoint: true}
type SpMV struct {
	Matrix *sparse.Matrix
	// Adjoint multiplies by the transpose instead.
	Adjoint bool
	// Algo is Auto, CSR or ACSR.
	Algo sparse.Algo
}

var spmvEntry = declare(SpMV{}, Entry{
	Name:    "spmv",
	Summary: "Multiply the pixels by a sparse matrix",
	Example: "--matrix A.mtx",
})

func (s *SpMV) params() []Param {
	return []Param{matrixParam(&s.Matrix), toggle("adjoint", &s.Adjoint, "multiply by the transpose"), algoParam(&s.Algo)}
}

// Plan implements [Filter].
func (s SpMV) Plan(in Stage) (Stage, error) {
	if err := validate(s.params()); err != nil {
		return in, err
	}
	// A matrix of the wrong size is refused, as it stands, when it is multiplied by.
	if pixels := in.format.Pixels(); !s.Adjoint || int64(s.Matrix.Rows) != pixels || int64(s.Matrix.Cols) != pixels {
		return in.Multiply(s.Matrix, s.Algo), nil
	}
	if err := in.shared.budget.check(2 * (8*int64(len(s.Matrix.Val)) + 4*int64(s.Matrix.Rows))); err != nil {
		return in, err
	}
	adjoint, err := s.Matrix.Adjoint()
	if err != nil {
		return in, fmt.Errorf("adjoint: %w", err)
	}
	return in.Multiply(adjoint, s.Algo), nil
}
