package filter

import (
	"fmt"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Sites says which pixels a [Distance] is measured to.
type Sites uint8

const (
	// ToZero measures to pixels that are black or fully transparent.
	ToZero Sites = iota
	// ToNonZero measures to all others.
	ToNonZero
)

// Distance gives each pixel's exact distance to the nearest site, in one float32
// channel; with no site it is +Inf. [Depth] makes the result a picture in which
// the greatest distance is white.
//
//	filter.Chain{filter.Edges{Method: filter.Canny}, filter.Distance{To: filter.ToNonZero}}
type Distance struct {
	To     Sites
	Metric kernels.Metric
	// Spacing is the distance between neighbouring pixels; 0 means 1. SpacingX
	// and SpacingY give one for each axis instead.
	Spacing, SpacingX, SpacingY float64
	// Squared gives the square of the Euclidean distance, as [kernels.Square] does.
	Squared bool
	// Nearest gives the nearest site's y*width + x instead, as [kernels.Index] does.
	Nearest bool
	// Signed gives the sites too a distance, to the nearest other pixel, and makes
	// it negative. Both shrink by half the lesser spacing, so zero lies between pixels.
	Signed bool
}

var distanceEntry = declare(Distance{Spacing: 1}, Entry{
	Name:    "distance",
	Summary: "Measure each pixel's distance to the nearest black one",
	Example: "--to nonzero --signed",
})

func (d *Distance) params() []Param {
	return []Param{
		choice("to", &d.To, []string{"zero", "nonzero"}, "the pixels to measure to"),
		choice("metric", &d.Metric, kernels.MetricNames(), "how to measure"),
		perAxis("spacing", &d.Spacing, &d.SpacingX, &d.SpacingY, interval{0, kernels.MaxSpacing}, "distance between neighbouring pixels"),
		toggle("squared", &d.Squared, "give the square of the distance, exactly"),
		toggle("nearest", &d.Nearest, "give the nearest site's y*width+x instead"),
		toggle("signed", &d.Signed, "give the sites a negative distance to the other pixels"),
	}
}

// Plan implements [Filter].
func (d Distance) Plan(in Stage) (Stage, error) {
	if err := validate(d.params()); err != nil {
		return in, err
	}
	op := kernels.Distance{ToNonZero: d.To == ToNonZero, Metric: d.Metric, SpacingX: d.Spacing + d.SpacingX, SpacingY: d.Spacing + d.SpacingY}
	switch {
	case d.Squared && d.Nearest || d.Signed && (d.Squared || d.Nearest):
		return in, fmt.Errorf("%w: choose one of squared, nearest and signed", fault.ErrParameter)
	case d.Squared:
		op.Measure = kernels.Square
	case d.Nearest:
		op.Measure = kernels.Index
	}
	out, scale := measure(maskOf(in), op), Scale{Range: kernels.Range{High: 1}, Depth: raster.Uint8, Relative: true}
	if d.Signed {
		out, scale.Low = signedDistance(maskOf(in), op), -1
	}
	if in.scale.Depth == raster.Uint16 {
		scale.Depth = raster.Uint16
	}
	out.scale = scale
	return out, nil
}

// maskOf returns one uint8 channel that is zero where the image, rounded to its depth, is black or transparent.
func maskOf(in Stage) Stage {
	if in = in.Rounded(); in.format.Channels == 1 && in.exact == raster.Uint8 {
		return in
	}
	zero := kernels.Number(0)
	if in.exact == raster.Float32 {
		v := kernels.Sample(0)
		in = in.formula(kernels.Formula{Color: v.With(kernels.Max, zero.With(kernels.Minus, v)), Alpha: in.alpha(), Channels: in.format.Channels})
	}
	// Starting from zero makes NaN count as zero.
	brightest := zero
	for c := range in.format.Colors() {
		brightest = brightest.With(kernels.Max, kernels.Channel(0, c))
	}
	if in.format.Alpha != raster.NoAlpha {
		brightest = brightest.With(kernels.Min, in.alpha())
	}
	return in.formula(kernels.Formula{Color: brightest.With(kernels.Above, zero), Channels: 1}).storedAs(raster.Uint8)
}

// measure applies op to a mask. Only a pipeline that ends here gets a 64-bit result.
func measure(mask Stage, op kernels.Distance) Stage {
	exact, rounded := mask.fixed(op, op.Sample()), op
	rounded.Float32 = true
	approximate := mask.fixed(rounded, raster.Float32)
	out := mask.then(func(p *plan, out raster.Sample) (kernels.Value, error) {
		if out == op.Sample() {
			return p.value(exact, out)
		}
		return p.value(approximate, out)
	})
	out.format.Sample, out.final = raster.Float32, op.Sample()
	return out
}

// signedDistance is positive away from op's sites and negative among them.
func signedDistance(mask Stage, op kernels.Distance) Stage {
	opposite := op
	opposite.ToNonZero = !op.ToNonZero
	x, y, _ := op.Spacing()
	half := kernels.Sample(0).With(kernels.Above, kernels.Number(0)).With(kernels.Minus, kernels.Number(0.5)).With(kernels.Times, kernels.Number(min(x, y)))
	return measure(mask, op).Map(kernels.Sample(0).With(kernels.Minus, kernels.Sample(1)).With(kernels.Minus, half), measure(mask, opposite))
}
