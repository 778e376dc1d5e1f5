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

// Centered returns the stencil of k anchored at its centre.
func Centered(k Kernel, border kernels.Border) Stencil { return Stencil{k, k.Center(), border} }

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
	return validateBorder(s.Border)
}

// Lower implements [Operator].
func (s Stencil) Lower(g *kernels.Graph, in kernels.Value, t Target) (kernels.Value, error) {
	if err := s.Validate(); err != nil {
		return 0, err
	}
	return s.Prepared().Lower(g, in, t)
}

// Prepared returns the same operator, for a valid stencil that one graph multiplies
// by many times. Its products then share their weights, and a device their spectrum.
func (s Stencil) Prepared() Operator {
	if s.Border == kernels.Renormalize {
		s.Border = kernels.Constant
		return renormalized{s.Prepared(), s.gains}
	}
	p := prepared{taps: s.Kernel.Taps(s.Anchor), border: s.Border, averages: s.Averages()}
	if row, column, ok := s.Kernel.factor(); ok {
		p.factors = &Factored{centred(row, s.Anchor.X), centred(column, s.Anchor.Y), s.Border}
	}
	return &memo{Operator: p, made: map[use][]kernels.Node{}}
}

type prepared struct {
	taps     []kernels.Tap
	border   kernels.Border
	averages bool
	// factors is nil unless the kernel is a column times a row.
	factors *Factored
}

func (p prepared) Averages() bool { return p.averages }

func (p prepared) Lower(g *kernels.Graph, in kernels.Value, t Target) (kernels.Value, error) {
	f, whole := g.Format(in), byTaps(p.taps, p.border)
	if len(p.taps) == 0 {
		return g.Add(kernels.Formula{Color: kernels.Number(0), Alpha: zeroAlpha(f), Channels: f.Channels, Out: t.Out}, in)
	}
	if t.Algo == Auto {
		candidates := append([]candidate{{Direct, whole}}, fftOf(kernels.Bounds(p.taps).Size(), p.border)...)
		if p.factors != nil {
			candidates = append(candidates, candidate{Separable, p.factors.Lower})
		}
		t.Algo = fastest(f, t, candidates)
	}
	switch {
	case p.factors == nil && t.Algo == Separable:
		return 0, t.Algo.refuse("the kernel is not a column times a row")
	case p.factors == nil || t.Algo == Direct || t.Algo == FFT:
		return whole(g, in, t)
	}
	return p.factors.Lower(g, in, t)
}

func zeroAlpha(f raster.Format) kernels.Expr {
	if f.Alpha == raster.NoAlpha {
		return nil
	}
	return kernels.Number(0)
}

// centred pads weights with zeros, so that the one at anchor is in the middle.
func centred(weights []float64, anchor int) kernels.Taps {
	reach := max(anchor, len(weights)-1-anchor)
	taps := make(kernels.Taps, 2*reach+1)
	copy(taps[reach-anchor:], weights)
	return taps
}
