package sparse

import (
	"fmt"
	"image"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// PerPixel is an operator whose kernel differs from pixel to pixel:
//
//	out(x, y) = sum over Taps(x, y) of Weight * in(x+DX, y+DY)
//
// It runs as adaptive CSR, or as CSR if asked.
type PerPixel struct {
	// Taps returns a pixel's taps, best in reading order. It is called from several
	// goroutines and more than once, and what it returns must never change.
	// Pixels that return the same slice are cheapest to build.
	Taps func(x, y int) []kernels.Tap
	// Reach bounds the magnitudes of DX and DY.
	Reach image.Point
	// Border may be [kernels.Renormalize] only with Averaging. A pixel with no tap inside is then zero.
	Border kernels.Border
	// Averaging promises that each pixel's weights are not negative and sum to one.
	Averaging bool
	// NoSharing makes adaptive CSR write out every row, even one that repeats. It is for comparisons.
	NoSharing bool
}

// Averages implements [Operator].
func (p PerPixel) Averages() bool { return p.Averaging }

// Lower implements [Operator].
func (p PerPixel) Lower(g *kernels.Graph, in kernels.Value, t Target) (kernels.Value, error) {
	if p.Border == kernels.Renormalize {
		return p.lowerRenormalized(g, in, t)
	}
	s, err := p.source(g.Format(in).Width, g.Format(in).Height)
	if err != nil {
		return 0, err
	}
	return s.lower(g, in, t)
}

// Matrix writes p out for an image of that size. The border is folded in, the
// weights that meet in a column are added, and each row's columns are sorted.
// It refuses [kernels.Renormalize].
func (p PerPixel) Matrix(width, height int) (*Matrix, error) {
	s, err := p.source(width, height)
	if err != nil {
		return nil, err
	}
	return s.matrix()
}

func (p PerPixel) source(width, height int) (*source, error) {
	if p.Taps == nil || min(p.Reach.X, p.Reach.Y) < 0 || max(p.Reach.X, p.Reach.Y) > raster.MaxSide {
		return nil, fmt.Errorf("%w: a per-pixel kernel needs a Taps function, and a Reach of 0 to %d", fault.ErrParameter, raster.MaxSide)
	}
	if err := (raster.Format{Width: width, Height: height, Channels: 1, Sample: raster.Float32}).Validate(); err != nil {
		return nil, err
	}
	return &source{PerPixel: p, size: image.Pt(width, height)}, p.Border.Validate()
}

// PerPixel returns s as an operator that has the same taps at every pixel.
func (s Stencil) PerPixel() (PerPixel, error) {
	if err := s.Validate(); err != nil {
		return PerPixel{}, err
	}
	taps := s.Kernel.Taps(s.Anchor)
	return PerPixel{Taps: func(int, int) []kernels.Tap { return taps }, Reach: kernels.Reach(taps), Border: s.Border, Averaging: s.Averages()}, nil
}

// Matrix writes s out for an image of that size, as [PerPixel.Matrix] does.
func (s Stencil) Matrix(width, height int) (*Matrix, error) {
	p, err := s.PerPixel()
	if err != nil {
		return nil, err
	}
	return p.Matrix(width, height)
}

// Adjoint returns the exact adjoint of s on an image of that size. It differs from
// [Stencil.Flipped] near the edges, unless the border wraps or is constant.
func (s Stencil) Adjoint(width, height int) (*Matrix, error) {
	m, err := s.Matrix(width, height)
	if err != nil {
		return nil, err
	}
	return m.Adjoint()
}
