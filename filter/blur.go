package filter

import (
	"fmt"

	"github.com/gpuimg/gpuimg/fault"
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
	// its brightness. Float samples are taken to have white at 1.
	Linear bool
}

var blurEntry = declare(Gaussian{Sigma: 2}, Entry{
	Name:    "blur",
	Summary: "Blur with a Gaussian kernel",
	Example: "--sigma 4",
})

func (g *Gaussian) params() []Param {
	return []Param{
		perAxis("sigma", &g.Sigma, &g.SigmaX, &g.SigmaY, interval{0, sparse.MaxSigma}, "standard deviation in pixels"),
		borderParam(&g.Border),
		toggle("linear", &g.Linear, "blur in linear light instead of sRGB values"),
	}
}

// Plan implements [Filter].
func (g Gaussian) Plan(in Stage) (Stage, error) {
	if err := validate(g.params()); err != nil {
		return in, err
	}
	if g.Sigma != 0 && (g.SigmaX != 0 || g.SigmaY != 0) {
		return in, fmt.Errorf("%w: set Sigma, or SigmaX and SigmaY, but not both", fault.ErrParameter)
	}
	op := sparse.Gaussian{SigmaX: g.Sigma + g.SigmaX, SigmaY: g.Sigma + g.SigmaY, Border: g.Border}
	if !g.Linear {
		return in.Multiply(op), nil
	}
	// Near black, the way back to sRGB magnifies an error 13 times.
	op.Precise = in.Format().Sample != raster.Uint8
	return inLinearLight(in, op), nil
}

// inLinearLight multiplies the light that sRGB samples stand for by op.
func inLinearLight(in Stage, op sparse.Operator) Stage {
	f := in.Format()
	encoded, light := kernels.FullRange(f.Sample), kernels.FullRange(raster.Float32)
	premultiplied := f.Alpha == raster.Premultiplied
	return in.
		Convert(kernels.Convert{From: encoded, To: light, Curve: kernels.ToLinear, Unpremultiply: premultiplied, Out: raster.Float32}).
		Multiply(op).
		Convert(kernels.Convert{From: light, To: encoded, Curve: kernels.ToSRGB, Premultiply: premultiplied, Out: f.Sample})
}
