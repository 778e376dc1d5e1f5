package kernels

import (
	"fmt"
	"math"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// Range is the sample values that stand for 0 and 1: black and white, or
// transparent and opaque.
type Range struct{ Low, High float64 }

// FullRange returns 0 to the type's [raster.Sample.White].
func FullRange(s raster.Sample) Range { return Range{0, s.White()} }

// Validate returns an error unless Low is below High and float32 can tell them apart.
func (r Range) Validate() error {
	width := float64(float32(r.High) - float32(r.Low))
	if !(width >= 0x1p-100) || math.IsInf(width, 0) {
		return fmt.Errorf("%w: range is %g,%g; give numbers that float32 can hold and tell apart, the lower first", fault.ErrParameter, r.Low, r.High)
	}
	return nil
}

// Curve is a transfer function on colour scaled to 0..1. The sRGB curves
// continue as their straight segment below 0 and as their power above 1.
type Curve uint8

const (
	// NoCurve leaves colour as it is.
	NoCurve Curve = iota
	// ToLinear is t/12.92 up to 0.04045, then ((t+0.055)/1.055)^2.4.
	ToLinear
	// ToSRGB is 12.92*t up to 0.0031308, then 1.055*t^(1/2.4) - 0.055.
	ToSRGB
)

// Convert changes how pixels are encoded. In order, it
//
//  1. maps every channel linearly so that From becomes 0..1;
//  2. divides colour by alpha, if Unpremultiply is set (0 where alpha is 0);
//  3. applies Curve to every channel but alpha;
//  4. multiplies colour by alpha, if Premultiply is set;
//  5. maps every channel linearly so that 0..1 becomes To.
//
// Before rounding, a result is within 1e-5 of the larger of its magnitude and
// To's width. A [Convert.Plain] conversion is exact.
type Convert struct {
	From, To Range
	Curve    Curve
	// Unpremultiply needs premultiplied input, and Premultiply straight colour at its step.
	Unpremultiply, Premultiply bool
	// Out is the sample type of the result.
	Out raster.Sample
}

// Cast returns the conversion to out that keeps values.
func Cast(out raster.Sample) Convert { return Convert{From: Range{0, 1}, To: Range{0, 1}, Out: out} }

// Plain reports whether c keeps values and changes at most their type.
func (c Convert) Plain() bool {
	return c.From == c.To && c.Curve == NoCurve && !c.Unpremultiply && !c.Premultiply
}

// String describes the primitive in a few words.
func (c Convert) String() string {
	s := "convert"
	if c.From != c.To {
		s += fmt.Sprintf(", %g..%g to %g..%g", c.From.Low, c.From.High, c.To.Low, c.To.High)
	}
	return s + [...]string{NoCurve: "", ToLinear: ", sRGB to linear", ToSRGB: ", linear to sRGB"}[c.Curve]
}

// Reads returns out: a conversion reads only the pixel that it writes.
func (c Convert) Reads(out Span, _ int) Span { return out }

func (c Convert) output(in raster.Format, _ ...raster.Format) (raster.Format, error) {
	for _, r := range []Range{c.From, c.To} {
		if err := r.Validate(); err != nil {
			return in, err
		}
	}
	out, ok := in.WithSample(c.Out), c.Curve <= ToSRGB
	if c.Unpremultiply {
		ok, out.Alpha = ok && out.Alpha == raster.Premultiplied, raster.Straight
	}
	if c.Premultiply {
		ok, out.Alpha = ok && out.Alpha == raster.Straight, raster.Premultiplied
	}
	if !ok {
		return in, fmt.Errorf("%w: the conversion does not suit %v", fault.ErrParameter, in)
	}
	return out, nil
}

func (c Convert) work(in raster.Format) float64 {
	perSample := 2.0
	if c.Curve != NoCurve {
		perSample = 20
	}
	return samples(in) * perSample
}
