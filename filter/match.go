package filter

import (
	"cmp"
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sparse"
)

// Match scores each place where a template lies wholly inside the image, by their
// normalised cross-correlation, as scikit-image's match_template does. The result is
// one channel of float32 from -1 to 1, and its pixel (x, y) is for the template's top
// left corner there. [Best] finds the peaks.
//
// All colours are compared together; if only one of the two is gray, both are made
// so. Transparency shows as black, and missing samples count as the mean. A flat
// template, or a flat patch of the image, scores 0.
//
//	scores, err := filter.Apply(ctx, img, filter.Match{Template: icon})
type Match struct {
	// Template may be up to 2,049 pixels on a side.
	Template image.Image
	Algo     sparse.Algo
}

var matchEntry = declare(Match{}, Entry{
	Name:    "match",
	Summary: "Find a template in an image",
	Example: "--template icon.png",
})

func (m *Match) params() []Param {
	return []Param{imageParam("template", &m.Template, required, "the image to look for"), algoParam(&m.Algo)}
}

// Plan implements [Filter].
func (m Match) Plan(in Stage) (Stage, error) {
	if err := validate(m.params()); err != nil {
		return in, err
	}
	template, err := m.fitting(in)
	if err != nil {
		return in, err
	}
	if in = in.onBlack(); template.Colors() != in.format.Colors() {
		if in, err = (Gray{}).Plan(in); err != nil {
			return in, err
		}
	}
	op := kernels.Score{Width: template.Width, Height: template.Height, Channels: in.format.Colors()}
	summed, centred, floor := conditionedForMatching(in)
	op.Floor = floor
	var correlation Stage
	for c, k := range patterns(template, op.Channels) {
		term := centred.channelAtDepth(c).product(sparse.Centered(k, kernels.Constant), m.Algo, false)
		if c > 0 {
			term = term.Map(kernels.Sample(0).With(kernels.Plus, kernels.Sample(1)), correlation)
		}
		correlation = term
	}
	out := correlation.fixed(op, raster.Float32, summed.table(kernels.Table{}), summed.table(kernels.Table{Squared: true}))
	out.format = raster.Format{Width: in.format.Width - op.Width + 1, Height: in.format.Height - op.Height + 1, Channels: 1, Sample: raster.Float32}
	out.scale = out.scale.upTo(1)
	out.scale.Low = -1
	return out, nil
}

// fitting returns the template's pixels, if it suits the image.
func (m Match) fitting(in Stage) (*raster.Image, error) {
	t, err := raster.From(m.Template)
	if err != nil {
		return nil, fmt.Errorf("template: %w", err)
	}
	switch f := in.format; {
	case t.Width > f.Width || t.Height > f.Height:
		return nil, fmt.Errorf("%w: the template is %dx%d, which does not fit in the %dx%d image", fault.ErrParameter, t.Width, t.Height, f.Width, f.Height)
	case max(t.Width, t.Height) > sparse.MaxKernelSide:
		return nil, fmt.Errorf("%w: the template is %dx%d; a side may be at most %d", fault.ErrTooLarge, t.Width, t.Height, sparse.MaxKernelSide)
	case t.Colors() != f.Colors() && t.Colors()*f.Colors() != len(luma):
		return nil, fmt.Errorf("%w: the template has %d channels and the image %d", fault.ErrParameter, t.Colors(), f.Colors())
	}
	return t, in.shared.budget.checkKernel(int(t.Pixels()) * t.Colors())
}

// onBlack returns the image with colour times opacity.
func (s Stage) onBlack() Stage {
	if s.format.Alpha != raster.Straight {
		return s
	}
	return s.Map(kernels.Sample(0).With(kernels.Times, s.opacity()))
}

// conditionedForMatching returns the image as tables should sum it and as the
// template should multiply it, and the spread up to which a window of it is flat.
func conditionedForMatching(in Stage) (summed, centred Stage, floor float64) {
	// Two levels, one apart, have at least twice this spread.
	const halfOfLeast = 0.25
	switch levels := in.Rounded(); in.format.Sample {
	case raster.Uint8:
		return levels, levels, halfOfLeast
	case raster.Uint16:
		// The transform's noise grows with the mean, which the template ignores.
		return levels, levels.Map(fromMean(), levels.summary()), halfOfLeast
	}
	extent := kernels.Channel(1, kernels.Greatest).With(kernels.Minus, kernels.Channel(1, kernels.Least)).With(kernels.Max, kernels.Number(1e-35))
	unit := in.Map(fromMean().With(kernels.Over, extent), in.summary())
	// That noise follows the typical deviation within a tile, to which one outlier adds this share of itself.
	const outlierShare = 1.0 / 300
	deviation := unit.Map(magnitudeOf(kernels.Sample(0))).summary()
	scaled := unit.Map(kernels.Sample(0).With(kernels.Over, kernels.Channel(1, kernels.Mean).With(kernels.Max, kernels.Number(outlierShare))), deviation)
	return scaled, scaled, 1e-9
}

// channelAtDepth is [Stage.channel], in the narrowest type that holds it.
func (s Stage) channelAtDepth(c int) Stage { return s.channel(c).storedAs(s.exact) }

// table returns a summed-area table, which only a [kernels.Score] can read.
func (s Stage) table(op kernels.Table) Stage {
	return s.apply(func(raster.Sample) kernels.Op { return op })
}

// patterns returns a kernel for each of so many colours of a template. Together
// they have a mean of zero and squares that sum to one, or are all zero.
func patterns(t *raster.Image, colours int) []sparse.Kernel {
	pixels := int(t.Pixels())
	weights, row := make([]float64, colours*pixels), make([]float64, t.RowSamples())
	for y := range t.Height {
		t.Load(row, 0, y)
		for x := range t.Width {
			p, opacity := row[x*t.Channels:][:t.Channels], 1.0
			if t.Alpha == raster.Straight {
				opacity = p[t.Channels-1] / t.Sample.White()
			}
			if colours < t.Colors() {
				p[0] = lumaOf(p)
			}
			for c := range colours {
				weights[c*pixels+y*t.Width+x] = p[c] * opacity
			}
		}
	}
	standardise(weights)
	var all []sparse.Kernel
	for plane := range slices.Chunk(weights, pixels) {
		all = append(all, sparse.Kernel{Width: t.Width, Height: t.Height, Weights: plane})
	}
	return all
}

func standardise(values []float64) {
	// Differences from one of the values make a flat template exactly zero.
	first := values[max(slices.IndexFunc(values, func(v float64) bool { return !kernels.IsMissing(v) }), 0)]
	sum, count, squares := 0.0, 0.0, 0.0
	for _, v := range values {
		if !kernels.IsMissing(v) {
			sum, count = sum+(v-first), count+1
		}
	}
	for i, v := range values {
		if values[i] = 0; !kernels.IsMissing(v) {
			values[i] = v - first - sum/count
		}
		squares += square(values[i])
	}
	norm := cmp.Or(math.Sqrt(squares), 1)
	for i := range values {
		values[i] /= norm
	}
}
