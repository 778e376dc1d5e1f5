package sparse

import (
	"fmt"
	"image"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
)

// PerPixel is an operator whose kernel differs from pixel to pixel:
//
//	out(x, y) = sum over Taps(x, y) of Weight * in(x+DX, y+DY)
//
// It runs as adaptive CSR, or as CSR if asked.
type PerPixel struct {
	// Taps returns a pixel's taps in reading order. It is called from several
	// goroutines and more than once, and what it returns must never change.
	// Pixels that return the same slice are cheapest to build.
	Taps func(x, y int) []kernels.Tap
	// Reach bounds the magnitudes of DX and DY.
	Reach  image.Point
	Border kernels.Border
	// Averaging promises that each pixel's weights are not negative and sum to one.
	Averaging bool
}

// Averages implements [Operator].
func (p PerPixel) Averages() bool { return p.Averaging }

// Lower implements [Operator].
func (p PerPixel) Lower(*kernels.Graph, kernels.Value, Target) (kernels.Value, error) {
	return 0, fmt.Errorf("%w: written-out matrices", fault.ErrUnsupported)
}
