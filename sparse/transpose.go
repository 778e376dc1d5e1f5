package sparse

import (
	"image"
	"slices"

	"github.com/gpuimg/gpuimg/internal/bandmatrix"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Transposed returns the exact adjoint of a valid stencil on an image of that size,
// borders included, without writing the matrix out as [Stencil.Adjoint] does.
// It is prepared, as by [Stencil.Prepared], and never weights colour by alpha.
// Its products refuse [kernels.Renormalize].
func (s Stencil) Transposed(width, height int) Operator {
	flipped := s.Flipped()
	if err := s.Border.Validate(); err != nil {
		return transposed{err: err}
	}
	if s.Border == kernels.Wrap || s.Border == kernels.Constant || s.Border == kernels.Reflect && s.isEven() {
		return transposed{flipped: flipped.Prepared()}
	}
	// The stencil continues the image and then correlates. So its adjoint spreads
	// each pixel past the edges, and then adds what lies there to the pixels that it stood for.
	flipped.Border = kernels.Constant
	margin := kernels.Reach(s.Kernel.Taps(s.Anchor))
	return transposed{
		flipped: flipped.Prepared(),
		pad:     &kernels.Banded{X: padding(width, margin.X), Y: padding(height, margin.Y)},
		fold:    &kernels.Banded{X: folding(width, margin.X, s.Border), Y: folding(height, margin.Y, s.Border)},
	}
}

// isEven reports whether the kernel is its own mirror image about the anchor, on each axis.
func (s Stencil) isEven() bool {
	k := s.Kernel
	if s.Anchor.Mul(2).Add(image.Pt(1, 1)) != image.Pt(k.Width, k.Height) {
		return false
	}
	for i, w := range k.Weights {
		if x, y := i%k.Width, i/k.Width; w != k.Weights[y*k.Width+k.Width-1-x] || w != k.Weights[(k.Height-1-y)*k.Width+x] {
			return false
		}
	}
	return true
}

type transposed struct {
	flipped Operator
	// pad and fold are nil where the flipped stencil is the adjoint by itself.
	pad, fold *kernels.Banded
	err       error
}

func (transposed) Averages() bool { return false }

func (o transposed) Lower(g *kernels.Graph, in kernels.Value, t Target) (kernels.Value, error) {
	if o.err != nil {
		return 0, o.err
	}
	if o.pad == nil {
		return o.flipped.Lower(g, in, t)
	}
	pad, fold := *o.pad, *o.fold
	pad.Out, fold.Out, t.Out = raster.Float32, t.Out, raster.Float32
	in, err := g.Add(pad, in)
	if err != nil {
		return 0, err
	}
	if in, err = o.flipped.Lower(g, in, t); err != nil {
		return 0, err
	}
	return g.Add(fold, in)
}

// padding returns the matrix that puts so many zeros at each end of a line of n.
func padding(n, margin int) *kernels.BandMatrix {
	return bandmatrix.Selection(n+2*margin, n, func(i int) int { return kernels.Constant.Index(i-margin, n) })
}

// folding returns the transpose of the matrix that continues a line of n by margin at each end.
func folding(n, margin int, border kernels.Border) *kernels.BandMatrix {
	sources := make([][]int, n)
	for p := range n + 2*margin {
		i := border.Index(p-margin, n)
		sources[i] = append(sources[i], p)
	}
	b := bandmatrix.New(n, n+2*margin)
	for _, from := range sources {
		weights := make([]float64, slices.Max(from)-from[0]+1)
		for _, p := range from {
			weights[p-from[0]] = 1
		}
		b.Add(from[0], weights)
	}
	return &b.BandMatrix
}
