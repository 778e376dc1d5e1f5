package filter

import (
	"fmt"
	"image"
	"math"
	"slices"
	"strings"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Pass says which frequencies [Frequency] keeps.
type Pass uint8

const (
	// LowPass keeps those below Cutoff.
	LowPass Pass = iota
	// HighPass keeps what LowPass removes.
	HighPass
	// BandPass keeps a ring, Width wide, round Cutoff.
	BandPass
	// Notch removes that ring, or else a spot, Width across, at each of At.
	Notch
)

// Falloff is the gain at d, the distance from the middle of what is kept over the distance to its edge.
type Falloff uint8

const (
	// Butterworth is 1 / (1 + d^(2*Order)).
	Butterworth Falloff = iota
	// Bell is the Gaussian exp(-d²/2).
	Bell
	// Ideal is 1 up to a d of 1, and then 0. It rings.
	Ideal
)

// Wave is a frequency in cycles per pixel, along rows and down columns, each from -0.5 to 0.5.
type Wave struct{ X, Y float64 }

// Frequency scales each frequency of each colour channel, as a blur does for
// [LowPass], which weights colour by alpha. The others copy alpha. [HighPass]
// and [BandPass] give signed float32 numbers, whose picture has zero at mid-gray.
// Missing samples count as their channel's mean, and stay missing.
//
//	filter.Frequency{Pass: filter.LowPass, Cutoff: 0.05, Order: 2}
//	filter.Frequency{Pass: filter.Notch, Falloff: filter.Bell, At: []filter.Wave{{0.125, 0}}, Width: 0.01}
type Frequency struct {
	Pass    Pass
	Falloff Falloff
	// Cutoff and Width are in cycles per pixel. 0.5 is the finest detail along an axis.
	Cutoff, Width float64
	// Order is Butterworth's, from 1 to 32. 0 means 2.
	Order int
	// At lists a Notch's frequencies. Each stands for its negative too.
	At     []Wave
	Border kernels.Border
}

const maxNotches, narrowest = 64, 1e-9

var frequencyEntry = declare(Frequency{Cutoff: 0.1, Width: 0.02, Order: 2}, Entry{
	Name:    "frequency",
	Summary: "Keep or remove a range of frequencies",
	Example: "--pass high --cutoff 0.02",
})

func (f *Frequency) params() []Param {
	isRing := func() bool { return f.Pass >= BandPass && f.At == nil }
	return []Param{
		choice("pass", &f.Pass, []string{"low", "high", "band", "notch"}, "what to keep; notch removes a band"),
		choice("shape", &f.Falloff, []string{"butterworth", "gaussian", "ideal"}, "how the gain falls"),
		number("cutoff", &f.Cutoff, interval{0, 1}, "edge, or middle of a band, in cycles per pixel").
			where(func() bool { return f.Cutoff >= narrowest || f.At != nil }, "and at least 1e-9"),
		number("width", &f.Width, interval{0, 1}, "width of a band or notch, in cycles per pixel").
			where(func() bool { return f.Width >= narrowest || !isRing() && f.At == nil }, "and at least 1e-9"),
		number("order", &f.Order, interval{0, 32}, "steepness of butterworth"),
		wavesParam("at", &f.At, "frequencies for notch to remove instead of a band, as 'x,y; x,y' in cycles per pixel"),
		borderParam(&f.Border),
	}
}

func wavesParam(name string, v *[]Wave, help string) Param {
	return Param{
		Name: name, Help: help,
		kind: "list", accepts: fmt.Sprintf("up to %d pairs such as '0.1,0; 0,-0.25', each number from -0.5 to 0.5", maxNotches),
		show: func() string {
			var pairs []string
			for _, w := range *v {
				pairs = append(pairs, showNumber(w.X)+","+showNumber(w.Y))
			}
			return strings.Join(pairs, ";")
		},
		parse: func(text string) bool {
			*v = nil
			for pair := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ';' }) {
				var w Wave
				if x, y, _ := strings.Cut(pair, ","); !parseNumber(x, &w.X) || !parseNumber(y, &w.Y) {
					return false
				}
				*v = append(*v, w)
			}
			return true
		},
		valid: func() bool {
			return len(*v) <= maxNotches && !slices.ContainsFunc(*v, func(w Wave) bool { return !(math.Abs(w.X) <= 0.5 && math.Abs(w.Y) <= 0.5) })
		},
	}
}

// Plan implements [Filter].
func (f Frequency) Plan(in Stage) (Stage, error) {
	if len(f.At) == 0 {
		f.At = nil
	}
	switch err := validate(f.params()); {
	case err != nil:
		return in, err
	case f.Border == kernels.Renormalize:
		return in, f.Border.Validate()
	case f.At != nil && f.Pass != Notch:
		return in, fmt.Errorf("%w: at applies only to pass notch", fault.ErrParameter)
	case f.Order == 0:
		f.Order = 2
	}
	r := response{reach: f.reach(), gains: f.gains}
	if f.Pass == LowPass && in.format.Alpha != raster.NoAlpha {
		return in.fromWeighted(in.onBlack().through(r, f.Border)), nil
	}
	if f.Pass == LowPass || f.Pass == Notch {
		return in.withColour(in.straight().through(r, f.Border)), nil
	}
	in = in.straight()
	out := in.withColour(in.through(r, f.Border)).Convert(kernels.Cast(raster.Float32))
	half := (in.scale.High - in.scale.Low) / 2
	out.scale.Range = kernels.Range{Low: -half, High: half}
	return out, nil
}

// fromWeighted returns premultiplied channels, whose alpha may have rung past its range, in the format of s.
func (s Stage) fromWeighted(channels Stage) Stage {
	alpha, opaque := kernels.Channel(1, s.format.Channels-1), kernels.Number(s.scale.Opaque)
	kept := alpha.With(kernels.Max, kernels.Number(0)).With(kernels.Min, opaque)
	colour := kernels.Sample(1).With(kernels.Over, alpha.With(kernels.Max, kernels.Number(1e-6*s.scale.Opaque)))
	switch {
	case s.format.Alpha == raster.Straight:
		colour = colour.With(kernels.Times, opaque)
	case s.format.Sample.IsFloat():
		colour = colour.With(kernels.Times, kept)
	default:
		colour = colour.With(kernels.Min, kernels.Number(1)).With(kernels.Times, kept)
	}
	return s.formula(kernels.Formula{Color: colour, Alpha: kept, Channels: s.format.Channels}, channels)
}

// reach returns the distance by which the response to an impulse has fallen by about 1e-5.
func (f Frequency) reach() float64 {
	edge := f.Cutoff
	switch {
	case f.At != nil:
		edge = f.Width / 2
	case f.Pass >= BandPass:
		edge = min(f.Width/2, f.Cutoff*f.Cutoff/f.Width)
	}
	return [...]float64{
		Butterworth: 11.5 / math.Sin(math.Pi/float64(2*f.Order)), Bell: 5, Ideal: math.Inf(1),
	}[f.Falloff] / (2 * math.Pi * edge)
}

func (f Frequency) gains(s Stage, _ kernels.Device, size image.Point) (*raster.Image, error) {
	m := raster.New(raster.Format{Width: size.X/2 + 1, Height: size.Y, Channels: 1, Sample: raster.Float32})
	rows := size.Y
	if f.At == nil {
		rows = size.Y/2 + 1 // the others mirror these
	}
	return m, s.eachRow(rows, func(y int) {
		row, v := raster.Samples[float32](m, y), frequencyOf(y, size.Y)
		for x := range row {
			row[x] = float32(f.gain(Wave{frequencyOf(x, size.X), v}))
		}
		if size.Y-y >= rows && y > 0 {
			copy(raster.Samples[float32](m, size.Y-y), row)
		}
	})
}

func (f *Frequency) gain(w Wave) float64 {
	if f.At != nil {
		return f.spots(w)
	}
	squared, kept := w.X*w.X+w.Y*w.Y, 0.0
	switch {
	case f.Pass <= HighPass:
		kept = f.falloff(squared / (f.Cutoff * f.Cutoff))
	case f.Falloff == Ideal:
		kept = f.falloff(square((math.Sqrt(squared) - f.Cutoff) / (f.Width / 2)))
	default:
		// This distance is infinite at the origin, so that a band holds none of the mean.
		kept = f.falloff(square(squared-f.Cutoff*f.Cutoff) / (squared * f.Width * f.Width))
	}
	if f.Pass == HighPass || f.Pass == Notch {
		return 1 - kept
	}
	return kept
}

func (f *Frequency) spots(w Wave) float64 {
	// Frequencies a whole cycle apart are the same.
	apart := func(d float64) float64 { return square(d - math.RoundToEven(d)) }
	gain, radius := 1.0, square(f.Width/2)
	for _, at := range f.At {
		gain *= (1 - f.falloff((apart(w.X-at.X)+apart(w.Y-at.Y))/radius)) * (1 - f.falloff((apart(w.X+at.X)+apart(w.Y+at.Y))/radius))
	}
	return gain
}

// falloff takes the square of d. It gives 0 for gains so small that float32 would be slow with them.
func (f *Frequency) falloff(squared float64) float64 {
	const negligible = 1e12
	switch {
	case f.Falloff == Butterworth:
		power := squared
		for i := 1; i < f.Order && power < negligible; i++ {
			power *= squared
		}
		if power < negligible {
			return 1 / (1 + power)
		}
	case f.Falloff == Bell && squared < 55:
		return math.Exp(-squared / 2)
	case f.Falloff == Ideal && squared <= 1+1e-12:
		return 1
	}
	return 0
}

func square(v float64) float64 { return v * v }
