package filter

import (
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sparse"
)

// Gaussian blurs with the kernel exp(-d²/2σ²), where d and σ are in pixels,
// weighting colour by alpha. Its cost stops growing past a sigma of about 10.
//
//	filter.Gaussian{Sigma: 2}
//	filter.Gaussian{SigmaX: 20, Border: kernels.Wrap} // along rows only
type Gaussian struct {
	// Sigma is the standard deviation on both axes, from 0 to 10,000.
	Sigma float64
	// SigmaX and SigmaY give one for each axis instead. 0 leaves an axis alone.
	SigmaX, SigmaY float64
	Border         kernels.Border
	// Linear averages light rather than sRGB values, so that bright detail keeps
	// its brightness. Input other than uint8 and uint16 is taken to have white at 1.
	Linear bool
	Algo   sparse.Algo
}

var blurEntry = declare(Gaussian{Sigma: 2}, Entry{
	Name:    "blur",
	Summary: "Blur with a Gaussian kernel",
	Example: "--sigma 4",
})

func (g *Gaussian) params() []Param {
	return []Param{
		perAxis("sigma", &g.Sigma, &g.SigmaX, &g.SigmaY, interval{0, sparse.MaxSigma}, "standard deviation in pixels"),
		borderParam(&g.Border), linearParam(&g.Linear), algoParam(&g.Algo),
	}
}

// Plan implements [Filter].
func (g Gaussian) Plan(in Stage) (Stage, error) {
	if err := validate(g.params()); err != nil {
		return in, err
	}
	op := sparse.Gaussian{SigmaX: g.Sigma + g.SigmaX, SigmaY: g.Sigma + g.SigmaY, Border: g.Border}
	// Near black, the way back to sRGB magnifies an error 13 times.
	op.Precise = g.Linear && in.format.Sample != raster.Uint8
	return average(in, op, g.Algo, g.Linear), nil
}

// average multiplies by op either the samples, or the light that they stand for in sRGB.
func average(in Stage, op sparse.Operator, algo sparse.Algo, linear bool) Stage {
	if !linear {
		return in.Multiply(op, algo)
	}
	encoded, light := kernels.Range{High: in.scale.High}, kernels.FullRange(raster.Float32)
	premultiplied := in.format.Alpha == raster.Premultiplied
	return in.
		Convert(kernels.Convert{From: encoded, To: light, Curve: kernels.ToLinear, Unpremultiply: premultiplied, Out: raster.Float32}).
		Multiply(op, algo).
		Convert(kernels.Convert{From: light, To: encoded, Curve: kernels.ToSRGB, Premultiply: premultiplied, Out: in.format.Sample})
}

// Sharpen is an unsharp mask: it adds Amount times the difference between the
// image and its Gaussian blur. It copies alpha.
//
//	filter.Sharpen{Sigma: 1, Amount: 1.5, Threshold: 3}
type Sharpen struct {
	// Sigma is the blur's standard deviation in pixels, from 0 to 10,000.
	Sigma float64
	// Amount is from 0, which changes nothing, to 10.
	Amount float64
	// Threshold, in sample values, leaves alone a sample whose difference is smaller.
	Threshold float64
	Border    kernels.Border
	Algo      sparse.Algo
}

var sharpenEntry = declare(Sharpen{Sigma: 1, Amount: 1}, Entry{
	Name:    "sharpen",
	Summary: "Sharpen with an unsharp mask",
	Example: "--sigma 1.5 --amount 0.8",
})

func (s *Sharpen) params() []Param {
	return []Param{
		number("sigma", &s.Sigma, interval{0, sparse.MaxSigma}, "standard deviation of the blur, in pixels"),
		number("amount", &s.Amount, interval{0, 10}, "how much of the difference from the blur to add"),
		number("threshold", &s.Threshold, interval{0, largestLevel}, "least difference to sharpen, in sample values"),
		borderParam(&s.Border), algoParam(&s.Algo),
	}
}

// Plan implements [Filter].
func (s Sharpen) Plan(in Stage) (Stage, error) {
	if err := validate(s.params()); err != nil {
		return in, err
	}
	// Amount magnifies the blur's error.
	op := sparse.Gaussian{SigmaX: s.Sigma, SigmaY: s.Sigma, Border: s.Border, Precise: s.Amount > 1 && in.format.Sample != raster.Uint8}
	detail := kernels.Sample(0).With(kernels.Minus, kernels.Sample(1))
	if s.Threshold > 0 {
		detail = detail.With(kernels.Gate, kernels.Number(s.Threshold))
	}
	sharp := detail.With(kernels.Times, kernels.Number(s.Amount)).With(kernels.Plus, kernels.Sample(0))
	return in.onStraight(func(colour Stage) Stage { return colour.Map(sharp, colour.Multiply(op, s.Algo)) }), nil
}
