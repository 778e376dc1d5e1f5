package kernels

import (
	"fmt"
	"math"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// MaxLength is the longest line that [Fourier] transforms.
const MaxLength = 1 << 24

// Fourier is the discrete Fourier transform of each row, of any length n, with NumPy's conventions:
//
//	out(k) = sum over j of in(j) * exp(-2πi*j*k/n)
//
// A complex image has two channels of float32, real and imaginary. The root mean
// square of the error is within 1e-6 of the result's. Without Columns, no row affects another.
type Fourier struct {
	// Inverse uses the opposite sign and divides by the number of terms.
	Inverse bool
	// Columns transforms down the columns too, which makes it two-dimensional.
	Columns bool
	// Real pairs a real image, w wide, with the first w/2+1 columns of each channel's
	// spectrum, side by side. The forward transform takes any sample type. The inverse
	// makes float32, and ignores what no real image could have put in the spectrum, as
	// numpy.fft.irfft and irfft2 do.
	//
	// With Columns, the inverse takes an optional second input, by which it first
	// multiplies each channel's spectrum: w/2+1 columns of float32, real or complex.
	Real bool
	// Width is w for the real inverse, and otherwise 0.
	Width int
}

// String describes the primitive in a few words.
func (f Fourier) String() string {
	s := "complex fft"
	if f.Real {
		s = "real fft"
	}
	if f.Inverse {
		s = "inverse " + s
	}
	if f.Columns {
		return s + ", 2-D"
	}
	return s + " of rows"
}

// Reads returns out, or every row if the columns are transformed.
func (f Fourier) Reads(out Span, height int) Span {
	if f.Columns {
		return Span{0, height}
	}
	return out
}

func (Fourier) maxInputs() int { return 2 }

// Complex returns the format of a complex image.
func Complex(width, height int) raster.Format {
	return raster.Format{Width: width, Height: height, Channels: 2, Sample: raster.Float32}
}

func (f Fourier) output(in raster.Format, gain ...raster.Format) (raster.Format, error) {
	out, half := Complex(in.Width, in.Height), f.Width/2+1
	ok := in == out && f.Width == 0 && len(gain) == 0
	switch {
	case f.Real && !f.Inverse:
		ok, out.Width = f.Width == 0 && len(gain) == 0, (in.Width/2+1)*in.Channels
	case f.Real:
		if ok = in == out && f.Width > 0 && in.Width%half == 0; ok {
			out.Width, out.Channels = f.Width, in.Width/half
		}
		for _, g := range gain {
			ok = ok && f.Columns && g == raster.Format{Width: half, Height: in.Height, Channels: min(g.Channels, 2), Sample: raster.Float32}
		}
	}
	if !ok {
		return in, fmt.Errorf("%w: the %v does not suit %v", fault.ErrParameter, f, append([]raster.Format{in}, gain...))
	}
	if f.length(in) > MaxLength || f.Columns && in.Height > MaxLength {
		return in, fmt.Errorf("%w: a transform may be at most %d long", fault.ErrTooLarge, MaxLength)
	}
	return out, nil
}

// length returns the number of terms in the transform of a row.
func (f Fourier) length(in raster.Format) int {
	if f.Width > 0 {
		return f.Width
	}
	return in.Width
}

func (f Fourier) work(in raster.Format) float64 {
	terms := float64(f.length(in))
	if f.Columns {
		terms *= float64(in.Height)
	}
	return 6 * samples(in) * math.Log2(2*terms)
}
