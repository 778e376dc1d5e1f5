package effects

import (
	"context"
	"errors"
	"image"
	"runtime"

	"github.com/disintegration/imaging"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/parallel"
	"github.com/gpuimg/gpuimg/internal/pixels"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sparse"
)

// effect adds to g the primitives that filter in, which is uint8 with straight
// alpha or none. The ends of t weight colour by that alpha.
type effect func(g *kernels.Graph, in kernels.Value, t sparse.Target) (kernels.Value, error)

// Averages implements [sparse.Operator]. It makes the pipeline leave alpha to the effect.
func (effect) Averages() bool { return true }

// Lower implements [sparse.Operator].
func (e effect) Lower(g *kernels.Graph, in kernels.Value, t sparse.Target) (kernels.Value, error) {
	return e(g, in, t)
}

// Plan implements [filter.Filter].
func (e effect) Plan(in filter.Stage) (filter.Stage, error) { return in.Multiply(e, sparse.Auto), nil }

// then returns e followed by a formula, whose input 0 is e's result and input 1 its source.
func (e effect) then(colour, alpha kernels.Expr) effect {
	return func(g *kernels.Graph, in kernels.Value, t sparse.Target) (kernels.Value, error) {
		out, err := e(g, in, t)
		if err != nil {
			return 0, err
		}
		formula := kernels.Formula{Colour: colour, Channels: g.Format(in).Channels, Out: t.Out}
		if g.Format(in).Alpha != raster.NoAlpha {
			formula.Alpha = alpha
		}
		return g.Add(formula, out, in)
	}
}

// ofPremultiplied returns e for colour that it must first divide by alpha. Like imaging, it rounds that down.
func (e effect) ofPremultiplied() effect {
	return func(g *kernels.Graph, in kernels.Value, t sparse.Target) (kernels.Value, error) {
		// A quotient's fraction is at most 254/255.
		const underHalf = 0.499
		alpha := kernels.Channel(0, 3)
		// Where alpha is 0, any colour that it allows gives NaN, which is stored as 0.
		colour := kernels.Sample(0).With(kernels.Times, kernels.Number(255)).With(kernels.Over, alpha).With(kernels.Minus, kernels.Number(underHalf))
		straight, err := g.Add(kernels.Formula{Colour: colour, Alpha: alpha, Channels: 4, Out: raster.Uint8}, in)
		if err != nil {
			return 0, err
		}
		return e(g, straight, t)
	}
}

// apply returns img with e applied, or nil if the pipeline does not take it: it is empty, or past a limit.
func apply(img image.Image, e effect) *image.NRGBA {
	switch m := img.(type) {
	case *image.NRGBA, *image.YCbCr, *image.Gray, *image.Paletted:
		// The pipeline reads these to the same values as imaging does.
	case *image.RGBA:
		if img = (*image.NRGBA)(m); !isOpaque(m) {
			e = e.ofPremultiplied()
		}
	default:
		img = imaging.Clone(img)
	}
	out, err := filter.Apply(context.Background(), img, e)
	if err != nil {
		return nil
	}
	var result *image.NRGBA
	switch out := out.(type) {
	case *image.NRGBA:
		result = out
	case *image.RGBA:
		// It comes from a source with no alpha.
		result = (*image.NRGBA)(out)
	default:
		result = imaging.Clone(out)
	}
	result.Rect = result.Rect.Sub(result.Rect.Min)
	return result
}

var errTransparent = errors.New("a pixel is not opaque")

// isOpaque is [image.RGBA.Opaque] with vectors, on all cores.
func isOpaque(img *image.RGBA) bool {
	m, err := raster.From(img)
	if err != nil {
		return false
	}
	const bytesPerTask = 1 << 20
	step := bytesPerTask/m.RowBytes() + 1
	return parallel.For(context.Background(), (m.Height+step-1)/step, runtime.GOMAXPROCS(0), func(task int) error {
		for y := task * step; y < min((task+1)*step, m.Height); y++ {
			if !pixels.Opaque(m.Row(y), 1) {
				return errTransparent
			}
		}
		return nil
	}) == nil
}
