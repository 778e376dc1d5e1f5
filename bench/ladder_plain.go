package main

import (
	"context"
	"fmt"
	"math"
	"math/bits"
	"math/cmplx"

	"github.com/gpuimg/gpuimg/fft"
	"github.com/gpuimg/gpuimg/raster"
)

// plainFourier is the textbook transform: radix 2, scalar, on one thread, with a table of twiddle factors.
func plainFourier() entrant {
	return entrant{name: "plain FFT", prepare: func(_ context.Context, s *session, in picture) (*runner, error) {
		if bits.OnesCount64(uint64(in.Pixels())) != 1 {
			return nil, fmt.Errorf("%dx%d is not a power of two each way; give another -size", in.Width, in.Height)
		}
		src, dst := s.pixels(in), raster.New(in.Format)
		values := fft.Values(dst)
		across, down, column := newRadix2(in.Width), newRadix2(in.Height), make([]complex64, in.Height)
		return goRunner(func() error {
			dst.CopyFrom(src)
			for y := range in.Height {
				across.transform(values[y*in.Width:][:in.Width])
			}
			if in.Height > 1 {
				down.transformColumns(values, column)
			}
			return nil
		}, held(dst)), nil
	}}
}

// radix2 is exp(-2πi*k/n) for the first n/2 values of k.
type radix2 []complex64

func newRadix2(n int) radix2 {
	twiddles := make(radix2, n/2)
	for k := range twiddles {
		twiddles[k] = complex64(cmplx.Rect(1, -2*math.Pi*float64(k)/float64(n)))
	}
	return twiddles
}

func (twiddles radix2) transform(x []complex64) {
	shift := bits.LeadingZeros(uint(len(x))) + 1
	for i := range x {
		if j := int(bits.Reverse(uint(i)) >> shift); i < j {
			x[i], x[j] = x[j], x[i]
		}
	}
	for half := 1; half < len(x); half *= 2 {
		stride := len(twiddles) / half
		for start := 0; start < len(x); start += 2 * half {
			low, high := x[start:][:half], x[start+half:][:half]
			for k, b := range high {
				// Go's own product of complex64 goes through float64, which would slow the baseline.
				w := twiddles[k*stride]
				t := complex(real(w)*real(b)-imag(w)*imag(b), real(w)*imag(b)+imag(w)*real(b))
				low[k], high[k] = low[k]+t, low[k]-t
			}
		}
	}
}

// transformColumns transforms down an image that is as tall as column, through that.
func (twiddles radix2) transformColumns(image, column []complex64) {
	width := len(image) / len(column)
	for x := range width {
		for y := range column {
			column[y] = image[y*width+x]
		}
		twiddles.transform(column)
		for y, v := range column {
			image[y*width+x] = v
		}
	}
}
