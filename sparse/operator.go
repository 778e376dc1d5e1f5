// Package sparse treats convolution as a sparse matrix times the image.
//
// Row y*width+x of the matrix holds the weights that make output pixel (x, y),
// and one matrix serves every channel. An [Operator] has three storages. A fixed
// kernel's rows are all one row, shifted, so a stencil stores that row once. CSR
// writes every row out. Adaptive CSR groups the rows into blocks by their length,
// stores a repeated row once, and narrows its indices.
package sparse

import (
	"context"
	"fmt"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
)

// Operator is a linear map from an image to an image of the same size, applied to each channel.
type Operator interface {
	// Averages reports whether every output is a weighted mean: no weight is
	// negative, and before borders they sum to one. Such an operator weights colour by alpha.
	Averages() bool
	// Lower adds to g the primitives that multiply in by the operator, and returns the product.
	Lower(g *kernels.Graph, in kernels.Value, t Target) (kernels.Value, error)
}

// Target says where and how a product runs, and how its pixels are loaded and stored.
type Target struct {
	Device kernels.Device
	Algo   Algo
	// MaxBytes bounds the host memory of a written-out matrix. A larger one is
	// built and applied in bands. Zero means no bound.
	MaxBytes int64
	// Context, if not nil, can cancel the building of a matrix.
	Context context.Context
	kernels.Ends
	// noFFT keeps [Auto] from choosing [FFT].
	noFFT bool
}

// Algo is a way to multiply by an operator. All give the same result, within the accuracy contract.
type Algo uint8

const (
	// Auto picks the fastest, by the device's [kernels.Device.Cost].
	Auto Algo = iota
	// Direct is a stencil of the kernel's non-zero taps.
	Direct
	// Separable is one stencil along each axis, for a kernel that is a column times a row.
	Separable
	// CSR is the matrix written out, or two of them for a separable kernel.
	CSR
	// ACSR is the same matrices in adaptive CSR.
	ACSR
	// FFT transforms overlapping tiles, at a cost that hardly grows with the kernel.
	FFT
)

// AlgoNames returns the name of each algorithm, in order.
func AlgoNames() []string { return []string{"auto", "direct", "separable", "csr", "acsr", "fft"} }

// String returns the algorithm's name.
func (a Algo) String() string {
	if a > FFT {
		return fmt.Sprintf("Algo(%d)", uint8(a))
	}
	return AlgoNames()[a]
}

func (a Algo) writesOut() bool { return a == CSR || a == ACSR }

// refuse returns the error for an algorithm that cannot run an operator.
func (a Algo) refuse(reason string) error {
	return fmt.Errorf("%w: algo is %v, but %s; use auto", fault.ErrParameter, a, reason)
}

// sumSlack is how far from one the weights of an average may sum.
const sumSlack = 1e-5
