package filter

import (
	"fmt"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Depth changes the sample type. After a linear filter it takes the unrounded values.
//
// To float32, values are kept: 255 stays 255. Between uint8 and uint16, white
// stays white. Other types have no agreed white, so turning them into uint8 or
// uint16 takes a Range.
//
//	filter.Chain{filter.Gaussian{Sigma: 2}, filter.Depth{Sample: raster.Uint16}}
type Depth struct {
	// Sample is Uint8, Uint16 or Float32.
	Sample raster.Sample
	// Range, if set, is the values that become black and white: 0 and 255, 0 and
	// 65535, or 0 and 1. Integer results are clamped.
	Range kernels.Range
}

// NeedsRange reports whether converting from samples of the given type takes a Range.
func (d Depth) NeedsRange(from raster.Sample) bool {
	return !d.Sample.IsFloat() && from != raster.Uint8 && from != raster.Uint16
}

// Plan implements [Filter].
func (d Depth) Plan(in Stage) (Stage, error) {
	if !d.Sample.IsNative() {
		return in, fmt.Errorf("%w: depth is %v; choose uint8, uint16 or float32", fault.ErrParameter, d.Sample)
	}
	c := kernels.Convert{From: d.Range, To: kernels.FullRange(d.Sample), Out: d.Sample}
	switch from := in.Format().Sample; {
	case d.Range != kernels.Range{}:
	case d.NeedsRange(from):
		return in, fmt.Errorf("%w: converting %v to %v takes a range that says what is black and white", fault.ErrParameter, from, d.Sample)
	case d.Sample.IsFloat():
		c = kernels.Cast(d.Sample)
	default:
		c.From = kernels.FullRange(from)
	}
	return in.Convert(c).Rounded(), c.From.Validate()
}
