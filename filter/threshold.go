package filter

import (
	"fmt"
	"slices"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Threshold makes white every pixel whose [Gray] is above Value, and the others
// black. Like the other thresholds, it gives one channel at the input's depth, and copies alpha.
//
//	filter.Threshold{Value: 127}
type Threshold struct {
	// Value is a sample value.
	Value float64
}

// Otsu is a [Threshold] at the level that best separates the image's histogram into
// two classes, as in scikit-image. A flat image is white, unless it is black.
//
//	filter.Chain{filter.Gaussian{Sigma: 1}, filter.Otsu{}}
type Otsu struct{}

// Sauvola is a [Threshold] at m * (1 + K*(s/R - 1)), where m and s are the mean and
// deviation of the window round each pixel, and R is half of white.
//
//	filter.Sauvola{Radius: 25, K: 0.2}
type Sauvola struct {
	// Radius is from 0 to 10,000. It sets the size of a [Box].
	Radius int
	// K is from -10 to 10.
	K      float64
	Border kernels.Border
}

// Niblack is as [Sauvola], with the threshold m - K*s. A flat area is white, unless it is black.
type Niblack Sauvola

// Bradley is as [Sauvola], with the threshold m * (1 - K).
type Bradley Sauvola

// Plan implements [Filter].
func (t Threshold) Plan(in Stage) (Stage, error) {
	if err := validate([]Param{valueParam(&t.Value)}); err != nil {
		return in, err
	}
	gray, err := brightnessOf(in)
	return binary(in, gray, kernels.Sample(0).With(kernels.Above, kernels.Number(t.Value))), err
}

// Plan implements [Filter].
func (Otsu) Plan(in Stage) (Stage, error) {
	gray, err := levelsOf(in)
	level := gray.reduce(kernels.Histogram{Choose: otsuLevel}, 1)
	return binary(in, gray, kernels.Sample(0).With(kernels.Above, kernels.Sample(1)), level), err
}

// otsuLevel returns the first level that maximises the variance between those up to it and those above.
func otsuLevel(counts []uint32) float32 {
	var pixels, total, below, belowTotal int64
	for level, n := range counts {
		pixels, total = pixels+int64(n), total+int64(level)*int64(n)
	}
	best, most := 0, 0.0
	for level, n := range counts {
		if below, belowTotal = below+int64(n), belowTotal+int64(level)*int64(n); n == 0 || below == pixels {
			continue
		}
		gap := float64(belowTotal)/float64(below) - float64(total-belowTotal)/float64(pixels-below)
		if between := float64(below) * float64(pixels-below) * gap * gap; between > most {
			best, most = level, between
		}
	}
	return float32(best)
}

// Plan implements [Filter].
func (s Sauvola) Plan(in Stage) (Stage, error) {
	return s.local(in, func(mean, deviation kernels.Expr, white float64) kernels.Expr {
		return deviation.With(kernels.Times, kernels.Number(2*s.K/white)).With(kernels.Plus, kernels.Number(1-s.K)).With(kernels.Times, mean)
	})
}

// Plan implements [Filter].
func (n Niblack) Plan(in Stage) (Stage, error) {
	return Sauvola(n).local(in, func(mean, deviation kernels.Expr, _ float64) kernels.Expr {
		return mean.With(kernels.Minus, deviation.With(kernels.Times, kernels.Number(n.K)))
	})
}

// Plan implements [Filter].
func (b Bradley) Plan(in Stage) (Stage, error) {
	return Sauvola(b).local(in, func(mean, _ kernels.Expr, _ float64) kernels.Expr {
		return mean.With(kernels.Times, kernels.Number(1-b.K))
	})
}

func (s *Sauvola) params() []Param {
	return []Param{
		number("radius", &s.Radius, radii, "pixels on each side of the centre, for sauvola, niblack and bradley"),
		number("k", &s.K, interval{-10, 10}, "how far those three set the threshold below the window's mean"),
		borderParam(&s.Border),
	}
}

func (s Sauvola) local(in Stage, threshold func(mean, deviation kernels.Expr, white float64) kernels.Expr) (Stage, error) {
	if err := validate(s.params()); err != nil {
		return in, err
	}
	gray, err := levelsOf(in)
	moments := gray.fixed(kernels.Moments{Radius: s.Radius, Border: s.Border}, raster.Float32)
	// A pixel that equals its threshold but for rounding is white, as all of a blank page is.
	pixel := kernels.Sample(0).With(kernels.Times, kernels.Number(1+1e-6))
	return binary(in, gray, pixel.With(kernels.Above, threshold(kernels.Channel(1, 0), kernels.Channel(1, 1), gray.exact.White())), moments), err
}

// brightnessOf returns the image's gray in one channel, rounded to its depth.
func brightnessOf(in Stage) (Stage, error) {
	if in.format.Colors() == 3 {
		// Going through Gray would write its alpha too, in float32.
		return in.straight().formula(kernels.Formula{Color: lumaSum(), Channels: 1}).Rounded(), nil
	}
	gray, err := Gray{}.Plan(in.straight())
	return gray.channel(0).Rounded(), err
}

// levelsOf returns the image's gray in one channel of uint8 or uint16.
func levelsOf(in Stage) (Stage, error) {
	gray, err := brightnessOf(in)
	switch {
	case err != nil || gray.exact != raster.Float32:
		return gray, err
	case gray.scale.Assumed:
		return gray, fmt.Errorf("%w: this threshold needs 8 or 16 bits, not %v; put normalize before it, or use method fixed", fault.ErrUnsupported, in.format.Sample)
	}
	return Depth{Sample: raster.Uint16}.Plan(gray)
}

// binary returns white where an expression of gray and others is 1, with the depth and alpha of in.
func binary(in, gray Stage, isWhite kernels.Expr, others ...Stage) Stage {
	white := in.format.Sample.White()
	out := gray.Map(isWhite.With(kernels.Times, kernels.Number(white)), others...)
	if out.format.Sample, out.scale = in.format.Sample, in.scale; in.format.Alpha != raster.NoAlpha {
		colour := kernels.Channel(1, 0)
		if in.format.Alpha == raster.Premultiplied {
			colour = colour.With(kernels.Times, in.opacity())
		}
		out = in.formula(kernels.Formula{Color: colour, Alpha: in.alpha(), Channels: 2}, out.Rounded())
	}
	out.scale, out.inexact = out.scale.upTo(white), false
	return out.Rounded()
}

func valueParam(v *float64) Param {
	return number("value", v, interval{-largestLevel, largestLevel}, "sample value above which method fixed gives white")
}

// thresholdChoice is the five thresholds as one command.
type thresholdChoice struct {
	method uint8
	window Sauvola
	value  *float64
}

var thresholdEntry = declare(thresholdChoice{window: Sauvola{Radius: 25, K: 0.2}}, Entry{
	Name:    "threshold",
	Summary: "Make every pixel black or white",
	Example: "--method sauvola --radius 15",
})

const fixedMethod = 4

func (t *thresholdChoice) params() []Param {
	method := choice("method", &t.method, []string{"otsu", "sauvola", "niblack", "bradley", fixedMethod: "fixed"}, "where the threshold comes from")
	return slices.Concat([]Param{method}, t.window.params(), []Param{optional(&t.value, "half", valueParam)})
}

func (t thresholdChoice) Plan(in Stage) (Stage, error) {
	if t.value != nil && t.method != fixedMethod {
		return in, fmt.Errorf("%w: value applies only to method fixed", fault.ErrParameter)
	}
	fixed := Threshold{(in.scale.Low + in.scale.High) / 2}
	switch {
	case t.value != nil:
		fixed.Value = *t.value
	case t.method != fixedMethod:
	case in.scale.Assumed && !in.format.Sample.IsFloat():
		return in, fmt.Errorf("%w: %v has no agreed white to take half of; give a value", fault.ErrParameter, in.format.Sample)
	default:
		in = in.bounded()
	}
	return [...]Filter{Otsu{}, t.window, Niblack(t.window), Bradley(t.window), fixedMethod: fixed}[t.method].Plan(in)
}
