package filter

import (
	"cmp"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Median gives the middle sample of each colour channel's window, or another percentile,
// as scipy.ndimage.percentile_filter does. NaN sorts last. It copies alpha.
//
//	filter.Median{Radius: 1}
//	filter.Median{Radius: 20, Percentile: new(10.0)}
type Median struct {
	// Radius makes the window 2*Radius+1 on a side. It is at most 2,048.
	Radius int
	// RadiusX and RadiusY give one for each axis instead.
	RadiusX, RadiusY int
	// Percentile, from 0 to 100, picks sample floor(n * Percentile / 100) of n, or the last. Nil means 50.
	Percentile *float64
	Border     kernels.Border
}

var medianEntry = declare(Median{Radius: 1}, Entry{
	Name:    "median",
	Summary: "Remove speckles with a median, or take another percentile",
	Example: "--radius 2",
})

func (m *Median) params() []Param {
	return []Param{
		perAxis("radius", &m.Radius, &m.RadiusX, &m.RadiusY, interval{0, kernels.MaxOffset}, "radius of the window in pixels"),
		optional(&m.Percentile, "50", func(v *float64) Param {
			return number("percentile", v, interval{0, 100}, "which sample of the window to take")
		}),
		borderParam(&m.Border),
	}
}

// Plan implements [Filter].
func (m Median) Plan(in Stage) (Stage, error) {
	if err := validate(m.params()); err != nil {
		return in, err
	}
	op := kernels.Rank{RadiusX: m.Radius + m.RadiusX, RadiusY: m.Radius + m.RadiusY, Border: m.Border}
	op.Index = min(int(float64(op.Count())**cmp.Or(m.Percentile, new(50.0))/100), op.Count()-1)
	return in.onStraight(func(colour Stage) Stage {
		colour = colour.Rounded()
		return colour.fixed(op, colour.exact)
	}), nil
}

// Bilateral averages the pixels within a disk that are of nearly the same colour, so
// it smooths but keeps edges. See [kernels.Bilateral] for the weights, which are OpenCV's.
//
//	filter.Bilateral{Radius: 4, SigmaColor: 20}
type Bilateral struct {
	// Radius is the disk's, in pixels, up to 128.
	Radius int
	// SigmaSpace is in pixels. 0 means half the radius.
	SigmaSpace float64
	// SigmaColor is in sample values. 0 means a tenth of white, which is 1 for samples other than uint8 and uint16.
	SigmaColor float64
	Border     kernels.Border
}

var bilateralEntry = declare(Bilateral{Radius: 4}, Entry{
	Name:    "bilateral",
	Summary: "Smooth but keep edges, by averaging like colours",
	Example: "--radius 6 --sigma-color 20",
})

func (b *Bilateral) params() []Param {
	sigma := func(name string, v *float64, help string) Param { return number(name, v, interval{0, 1e15}, help) }
	return []Param{
		number("radius", &b.Radius, interval{0, kernels.MaxBilateralRadius}, "radius of the disk in pixels"),
		sigma("sigma-space", &b.SigmaSpace, "how far a pixel's weight reaches, in pixels, or 0 for half the radius"),
		sigma("sigma-color", &b.SigmaColor, "how unlike a colour may be, in sample values, or 0 for a tenth of white"),
		borderParam(&b.Border),
	}
}

// Plan implements [Filter].
func (b Bilateral) Plan(in Stage) (Stage, error) {
	if err := validate(b.params()); err != nil || b.Radius == 0 {
		return in, err
	}
	const narrowest = 1e-15
	op := kernels.Bilateral{
		Radius: b.Radius, Border: b.Border,
		SigmaSpace:  max(cmp.Or(b.SigmaSpace, float64(b.Radius)/2), narrowest),
		SigmaColour: max(cmp.Or(b.SigmaColor, (in.scale.High-in.scale.Low)/10), narrowest),
	}
	return in.onStraight(func(colour Stage) Stage {
		colour.inexact = true
		return colour.apply(func(out raster.Sample) kernels.Op {
			op.Out = out
			return op
		})
	}), nil
}
