package sparse

import (
	"fmt"
	"math"
	"slices"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/bandmatrix"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Under [kernels.Renormalize], a product is the one under a constant border, times
// a gain at each pixel: the sum of all its weights over the sum of those inside.

// gains is that factor, as a small table and the matrices that spread it over the image.
type gains struct {
	table *raster.Image
	x, y  *kernels.BandMatrix
	// spread is the largest gain over the least.
	spread float64
}

// sight is what the pixels of a line have inside it, of the weights along one axis.
type sight struct {
	// spans lists each run of weights once, and of is its index for each pixel.
	spans []kernels.Span
	of    []int
}

func newSight(weights, anchor, n int) sight {
	s := sight{of: make([]int, n)}
	for i := range n {
		if inside := (kernels.Span{Lo: max(anchor-i, 0), Hi: min(anchor+n-i, weights)}); i == 0 || inside != s.spans[len(s.spans)-1] {
			s.spans = append(s.spans, inside)
		}
		s.of[i] = len(s.spans) - 1
	}
	return s
}

// gainTable returns the gain of k for each of the spans of its rows and, within that, of its columns.
func gainTable(k Kernel, xs, ys []kernels.Span) ([]float64, error) {
	total := sum(k.Weights)
	if math.Abs(total) <= 1e-6*norm(k.Weights) {
		return nil, kernels.Renormalize.Validate()
	}
	// A gain magnifies what cancels among weights of both signs.
	leastShare := 1e-9
	if slices.Min(k.Weights) < 0 && slices.Max(k.Weights) > 0 {
		leastShare = 1.0 / 16
	}
	table, before := make([]float64, 0, len(xs)*len(ys)), summedAreas(k)
	for _, y := range ys {
		for _, x := range xs {
			share := (before(x.Hi, y.Hi) - before(x.Lo, y.Hi) - before(x.Hi, y.Lo) + before(x.Lo, y.Lo)) / total
			if share < leastShare {
				return nil, fmt.Errorf("%w: border is renormalize, but at some pixels too little of the kernel's sum lies inside the image; use nearest or reflect", fault.ErrParameter)
			}
			table = append(table, 1/share)
		}
	}
	return table, nil
}

// summedAreas returns the sum of the weights that are left of column x and above row y.
func summedAreas(k Kernel) func(x, y int) float64 {
	stride := k.Width + 1
	sums := make([]float64, stride*(k.Height+1))
	for y := range k.Height {
		row := 0.0
		for x, w := range k.Weights[y*k.Width:][:k.Width] {
			row += w
			sums[(y+1)*stride+x+1] = sums[y*stride+x+1] + row
		}
	}
	return func(x, y int) float64 { return sums[y*stride+x] }
}

func floatImage(width int, values []float64) *raster.Image {
	m := raster.New(raster.Format{Width: width, Height: len(values) / width, Channels: 1, Sample: raster.Float32})
	for y := range m.Height {
		m.Store(values[y*width:][:width], 0, y)
	}
	return m
}

func (s Stencil) gains(f raster.Format) (gains, error) {
	x, y := newSight(s.Kernel.Width, s.Anchor.X, f.Width), newSight(s.Kernel.Height, s.Anchor.Y, f.Height)
	table, err := gainTable(s.Kernel, x.spans, y.spans)
	if err != nil {
		return gains{}, err
	}
	picking := func(s sight) *kernels.BandMatrix {
		return bandmatrix.Selection(len(s.of), len(s.spans), func(i int) int { return s.of[i] })
	}
	return gains{floatImage(len(x.spans), table), picking(x), picking(y), slices.Max(table) / slices.Min(table)}, nil
}

// gains needs no table but a one, since each matrix can hold its own axis's share.
func (f Factored) gains(format raster.Format) (gains, error) {
	sides, spread := [...]int{format.Width, format.Height}, 1.0
	var matrices [2]*kernels.BandMatrix
	for axis, taps := range [...]kernels.Taps{f.X, f.Y} {
		s := newSight(len(taps), taps.Reach(), sides[axis])
		table, err := gainTable(NewKernel(taps), s.spans, []kernels.Span{{Hi: 1}})
		if err != nil {
			return gains{}, err
		}
		b := bandmatrix.New(len(s.of), 1)
		for _, i := range s.of {
			b.Add(0, table[i:i+1])
		}
		matrices[axis], spread = &b.BandMatrix, spread*slices.Max(table)/slices.Min(table)
	}
	return gains{floatImage(1, []float64{1}), matrices[0], matrices[1], spread}, nil
}

// renormalized is an operator with a constant border, and the gains that make up for it.
type renormalized struct {
	Operator
	gains func(raster.Format) (gains, error)
}

func (r renormalized) Lower(g *kernels.Graph, in kernels.Value, t Target) (kernels.Value, error) {
	gains, err := r.gains(g.Format(in))
	if err != nil {
		return 0, err
	}
	// The FFT's noise is as loud where little lies inside as anywhere, and the gain magnifies it.
	widestSpread := 24.0
	if t.Out == raster.Uint8 {
		widestSpread = 1000
	}
	if t.noFFT = gains.spread > widestSpread; t.noFFT && t.Algo == FFT {
		return 0, t.Algo.refuse("border renormalize would magnify its rounding at the edges")
	}
	table, err := g.AddImage(gains.table)
	if err != nil {
		return 0, err
	}
	gain, err := g.Add(kernels.Banded{X: gains.x, Y: gains.y, Ends: kernels.Ends{Out: raster.Float32}}, table)
	if err != nil {
		return 0, err
	}
	return lowerScaled(g, r.Operator, in, gain, kernels.Channel(1, 0), t)
}

// lowerScaled multiplies by op and then by a factor, an expression whose input 1 is other.
func lowerScaled(g *kernels.Graph, op Operator, in, other kernels.Value, factor kernels.Expr, t Target) (kernels.Value, error) {
	f, scaled := g.Format(in), kernels.Sample(0).With(kernels.Times, factor)
	formula := kernels.Formula{Color: scaled, Channels: f.Channels, Out: t.Out}
	if f.Alpha != raster.NoAlpha {
		formula.Alpha = scaled
	}
	if t.Unweigh {
		// Colour is a ratio of two sums, in which the factor cancels.
		formula.Color = kernels.Sample(0)
	}
	t.Out = raster.Float32
	product, err := op.Lower(g, in, t)
	if err != nil {
		return 0, err
	}
	_, noisy := g.Nodes[product].Op.(kernels.Tiled)
	if product, err = g.Add(formula, product, other); err != nil || !noisy || !op.Averages() {
		return product, err
	}
	return underAlpha(g, product)
}

// lowerRenormalized leaves to the device what one stencil can do with no pass for the gains.
func (f Factored) lowerRenormalized(g *kernels.Graph, in kernels.Value, t Target) (kernels.Value, error) {
	suits := func(taps kernels.Taps) bool {
		return taps.Reach() <= kernels.MaxReach && taps.Peaks() && !slices.Contains(taps, 0)
	}
	if (t.Algo == Auto || t.Algo == Separable) && suits(f.X) && suits(f.Y) {
		return g.Add(kernels.Separable{X: f.X, Y: f.Y, Border: f.Border, Ends: t.Ends}, in)
	}
	return renormalized{Factored{f.X, f.Y, kernels.Constant}, f.gains}.Lower(g, in, t)
}

// lowerRenormalized finds the weight inside at each pixel as the product with an image of ones.
func (p PerPixel) lowerRenormalized(g *kernels.Graph, in kernels.Value, t Target) (kernels.Value, error) {
	if !p.Averaging {
		return 0, p.Border.Validate()
	}
	p.Border, t.MaxBytes = kernels.Constant, (t.MaxBytes+1)/2
	ones, err := g.Add(kernels.Formula{Color: kernels.Number(1), Channels: 1, Out: raster.Uint8}, in)
	if err != nil {
		return 0, err
	}
	plain := t
	plain.Ends = kernels.Ends{Out: raster.Float32}
	inside, err := p.Lower(g, ones, plain)
	if err != nil {
		return 0, err
	}
	// Where nothing is inside the product is zero, and stays so.
	return lowerScaled(g, p, in, inside, kernels.Number(1).With(kernels.Over, kernels.Channel(1, 0).With(kernels.Max, kernels.Number(1e-30))), t)
}

// validateBorder is [kernels.Border.Validate] for an operator that can renormalize.
func validateBorder(b kernels.Border) error {
	if b == kernels.Renormalize {
		return nil
	}
	return b.Validate()
}
