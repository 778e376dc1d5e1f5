package filter

import (
	"math"

	"github.com/gpuimg/gpuimg/internal/bandmatrix"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Part says what [Spectrum] gives of each complex term F.
type Part uint8

const (
	// LogMagnitude is ln(1 + |F|).
	LogMagnitude Part = iota
	// Magnitude is |F|.
	Magnitude
	// Phase is the angle of F in radians, from -π to π.
	Phase
)

// Spectrum is the Fourier transform of the image's gray, unscaled, as one channel
// of float32 numbers. Pixel (x, y) holds the frequency of (x - width/2) / width
// cycles per pixel along rows, and likewise down columns, as numpy.fft.fftshift
// leaves it. Missing samples count as the image's mean.
//
//	filter.Chain{filter.Spectrum{}, filter.Depth{Sample: raster.Uint8}}
type Spectrum struct{ Output Part }

var spectrumEntry = declare(Spectrum{}, Entry{Name: "spectrum", Summary: "Show the image's frequencies, with zero in the middle"})

func (s *Spectrum) params() []Param {
	return []Param{choice("output", &s.Output, []string{"log", "magnitude", "phase"}, "what to give of each frequency")}
}

// Plan implements [Filter].
func (s Spectrum) Plan(in Stage) (Stage, error) {
	if err := validate(s.params()); err != nil {
		return in, err
	}
	gray, err := Gray{}.Plan(in.straight())
	if err != nil {
		return in, err
	}
	// Gray in both parts is the image times 1+i, which the expressions below divide out.
	terms := gray.channel(0).filled().formula(kernels.Formula{Color: kernels.Channel(0, 0), Channels: 2}).fixed(kernels.Fourier{Columns: true}, raster.Float32)
	re, im := kernels.Channel(0, 0), kernels.Channel(0, 1)
	magnitude := re.With(kernels.Hypot, im).With(kernels.Times, kernels.Number(1/math.Sqrt2))
	part := [...]kernels.Expr{
		LogMagnitude: magnitude.With(kernels.Log, kernels.Number(1)),
		Magnitude:    magnitude,
		Phase:        im.With(kernels.Minus, re).With(kernels.Atan2, re.With(kernels.Plus, im)),
	}[s.Output]
	centring := func(n int) *kernels.BandMatrix {
		return bandmatrix.Selection(n, n, func(i int) int { return (i + (n+1)/2) % n })
	}
	out := terms.formula(kernels.Formula{Color: part, Channels: 1}).banded(centring(in.format.Width), centring(in.format.Height)).Convert(kernels.Cast(raster.Float32))
	if out.scale, out.inexact = out.scale.upTo(math.Pi), true; s.Output == Phase {
		out.scale.Low = -math.Pi
	} else {
		out.scale.High, out.scale.Relative = 1, true
	}
	return out, nil
}
