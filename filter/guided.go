package filter

import (
	"image"
	"math"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/sparse"
)

// Guided smooths an image but keeps the edges of a guide. In each window it fits
// the image as a*guide + b, with a = covariance / (the guide's variance + Eps);
// the result is mean(a)*guide + mean(b). Means weight by alpha, which is copied.
//
//	filter.Guided{Radius: 8, Eps: 0.01}
//	filter.Guided{Radius: 16, Eps: 1e-4, Guide: photo} // fits a rough mask to a photograph
type Guided struct {
	// Radius is from 0 to 10,000. It sets the size of a [Box].
	Radius int
	// Eps is a variance, on a scale where white is 1, from 1e-6 to 1e18. Detail
	// whose contrast is well below its square root is smoothed away.
	Eps float64
	// Guide has the image's size. Nil means the image itself. If both have colour,
	// each channel follows its own; otherwise all follow the guide's [Gray].
	Guide  image.Image
	Border kernels.Border
}

const leastEps = 1e-6

var guidedEntry = declare(Guided{Radius: 4, Eps: 0.01}, Entry{
	Name:    "guided",
	Summary: "Smooth an image but keep its edges, or those of a guide",
	Example: "--radius 8 --eps 0.005",
})

func (g *Guided) params() []Param {
	return []Param{
		number("radius", &g.Radius, radii, "pixels on each side of a window's centre"),
		number("eps", &g.Eps, interval{leastEps, largestLevel}, "variance below which detail is smoothed away, with white at 1"),
		imageParam("guide", &g.Guide, mayBeAbsent, "image of the same size whose edges to keep (default the input)"),
		borderParam(&g.Border),
	}
}

// Plan implements [Filter].
func (g Guided) Plan(in Stage) (Stage, error) {
	if err := validate(g.params()); err != nil {
		return in, err
	}
	if g.Guide == nil && !in.scale.Assumed {
		return in.onStraight(g.byItself), nil
	}
	var guide Stage
	if g.Guide != nil {
		var err error
		if guide, err = g.guideFor(in); err != nil {
			return in, err
		}
	}
	return in.onStraight(func(colour Stage) Stage {
		if g.Guide == nil {
			guide = colour
		}
		if !colour.scale.Assumed {
			return g.by(g.conditioned(guide), colour)
		}
		summary, mean := colour.summary(), kernels.Channel(1, kernels.Mean)
		centred := colour.Map(kernels.Sample(0).With(kernels.Minus, mean), summary)
		return g.by(g.conditioned(guide), centred).Map(kernels.Sample(0).With(kernels.Plus, mean), summary)
	}), nil
}

// conditioned returns a guide of unknown range as differences from its mean, shrunk
// until Eps is at least leastEps of its range squared. Otherwise float32's rounding
// of the squares would outweigh Eps.
func (g Guided) conditioned(guide Stage) Stage {
	if !guide.scale.Assumed {
		return guide
	}
	extent := kernels.Channel(1, kernels.Greatest).With(kernels.Minus, kernels.Channel(1, kernels.Least))
	shrink := kernels.Number(math.Sqrt(g.Eps/leastEps)).With(kernels.Over, extent).With(kernels.Min, kernels.Number(1))
	return guide.Map(shrink.With(kernels.Times, kernels.Sample(0).With(kernels.Minus, kernels.Channel(1, kernels.Mean))), guide.summary())
}

func (g Guided) mean(s Stage) Stage {
	return s.Multiply(sparse.Box{RadiusX: g.Radius, RadiusY: g.Radius, Border: g.Border}, sparse.Auto)
}

// variance returns the expression for it, given means of the square and of the value as inputs.
func variance(meanSquare, mean int) kernels.Expr {
	return kernels.Sample(meanSquare).With(kernels.Minus, product(mean, mean)).With(kernels.Max, kernels.Number(0))
}

func product(a, b int) kernels.Expr { return kernels.Sample(a).With(kernels.Times, kernels.Sample(b)) }

// eps returns Eps on the scale of s.
func (g Guided) eps(s Stage) kernels.Expr {
	width := s.scale.High - s.scale.Low
	return kernels.Number(g.Eps * width * width)
}

func (g Guided) byItself(in Stage) Stage {
	mean, v := g.mean(in), variance(1, 2)
	a := in.Map(v.With(kernels.Over, v.With(kernels.Plus, g.eps(in))), g.mean(in.Map(product(0, 0))), mean)
	b := in.Map(kernels.Sample(2).With(kernels.Minus, product(1, 2)), a, mean)
	return in.Map(product(0, 1).With(kernels.Plus, kernels.Sample(2)), g.mean(a), g.mean(b))
}

func (g Guided) by(guide, in Stage) Stage {
	eps := g.eps(guide)
	// In the image's channels and with its alpha, the guide's means are weighted as the image's are.
	pick := kernels.Channel(1, 0)
	if guide.format.Channels > 1 {
		pick = kernels.Sample(1)
	}
	guide = in.Map(pick, guide)
	meanGuide, mean := g.mean(guide), g.mean(in)
	covariance := g.mean(in.Map(product(0, 1), guide)).Map(kernels.Sample(0).With(kernels.Minus, product(1, 2)), meanGuide, mean)
	damped := in.Map(variance(1, 2).With(kernels.Plus, eps), g.mean(guide.Map(product(0, 0))), meanGuide)
	a := in.Map(kernels.Sample(1).With(kernels.Over, kernels.Sample(2)), covariance, damped)
	b := in.Map(kernels.Sample(1), mean.Map(kernels.Sample(0).With(kernels.Minus, product(1, 2)), a, meanGuide))
	return guide.Map(product(0, 1).With(kernels.Plus, kernels.Sample(2)), g.mean(a), g.mean(b))
}

// guideFor returns the guide in as many channels as the image has, or in one.
func (g Guided) guideFor(in Stage) (Stage, error) {
	m, err := companion("guide", g.Guide, in.format)
	if err != nil {
		return in, err
	}
	if m.Colors() > 1 && m.Colors() == in.format.Colors() {
		return in.given(m, in.format.Channels)
	}
	return in.given(m, 1)
}
