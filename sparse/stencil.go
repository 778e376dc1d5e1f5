package sparse

import (
	"fmt"
	"image"
	"slices"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Stencil is correlation with a fixed kernel, whose weight at Anchor lies on the output pixel:
//
//	out(x, y) = sum over i, j of Kernel(i, j) * in(x+i-Anchor.X, y+j-Anchor.Y)
//
// Before rounding, a result is within 1e-5 * sum|Kernel| * max|in| of this, or
// for an 8-bit average within 0.3. A kernel that is a column times a row is
// found out, and runs as those two.
type Stencil struct {
	Kernel Kernel
	Anchor image.Point
	Border kernels.Border
}

// Centred returns the stencil of k anchored at its centre.
func Centred(k Kernel, border kernels.Border) Stencil { return Stencil{k, k.Centre(), border} }

// Flipped returns the stencil turned half round its anchor, which makes correlation convolution.
func (s Stencil) Flipped() Stencil {
	s.Kernel.Weights = slices.Clone(s.Kernel.Weights)
	slices.Reverse(s.Kernel.Weights)
	s.Anchor = image.Pt(s.Kernel.Width-1, s.Kernel.Height-1).Sub(s.Anchor)
	return s
}

// Averages implements [Operator].
func (s Stencil) Averages() bool { return averages(s.Kernel.Weights) }

// Validate returns an error unless the kernel and the border are valid and the anchor is in the kernel.
func (s Stencil) Validate() error {
	if err := s.Kernel.Validate(); err != nil {
		return err
	}
	if k := s.Kernel; !s.Anchor.In(image.Rect(0, 0, k.Width, k.Height)) {
		return fmt.Errorf("%w: anchor is %d,%d; give a column and row of the %dx%d kernel, counted from 0", fault.ErrParameter, s.Anchor.X, s.Anchor.Y, k.Width, k.Height)
	}
	return s.Border.Validate()
}

// Lower implements [Operator].
func (s Stencil) Lower(g *kernels.Graph, in kernels.Value, t Target) (kernels.Value, error) {
	if err := s.Validate(); err != nil {
		return 0, err
	}
	taps := s.Kernel.Taps(s.Anchor)
	if len(taps) == 0 {
		return g.Add(kernels.Formula{Colour: kernels.Number(0), Alpha: zeroAlpha(g.Format(in)), Channels: g.Format(in).Channels, Out: t.Out}, in)
	}
	row, column, separable := s.Kernel.factor()
	if !separable && t.Algo == Separable {
		return 0, t.Algo.refuse("the kernel is not a column times a row")
	}
	if separable && t.Algo != Direct {
		f := Factored{centred(row, s.Anchor.X), centred(column, s.Anchor.Y), s.Border}
		if t.Algo != Auto || len(f.X)+len(f.Y) <= len(taps)+1 {
			return f.Lower(g, in, t)
		}
	}
	return lowerTaps(g, in, taps, s.Border, t)
}

func zeroAlpha(f raster.Format) kernels.Expr {
	if f.Alpha == raster.NoAlpha {
		return nil
	}
	return kernels.Number(0)
}

// lowerTaps multiplies by one list of taps, as a stencil or written out.
func lowerTaps(g *kernels.Graph, in kernels.Value, taps []kernels.Tap, border kernels.Border, t Target) (kernels.Value, error) {
	if t.Algo < CSR {
		return g.Add(kernels.NewStencil(taps, border, t.Ends), in)
	}
	return PerPixel{Taps: func(int, int) []kernels.Tap { return taps }, Reach: kernels.Reach(taps), Border: border}.Lower(g, in, t)
}

// centred pads weights with zeros, so that the one at anchor is in the middle.
func centred(weights []float64, anchor int) kernels.Taps {
	reach := max(anchor, len(weights)-1-anchor)
	taps := make(kernels.Taps, 2*reach+1)
	copy(taps[reach-anchor:], weights)
	return taps
}
