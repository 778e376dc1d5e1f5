package filter

import (
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/sparse"
)

// Box is the mean over a window 2*Radius+1 pixels wide, weighting colour by
// alpha. The sums slide, so its cost grows only with the margins that they cross.
//
//	filter.Box{Radius: 25}
type Box struct {
	// Radius is from 0 to 10,000.
	Radius int
	// RadiusX and RadiusY give one for each axis instead.
	RadiusX, RadiusY int
	Border           kernels.Border
	// Linear is as in [Gaussian].
	Linear bool
	Algo   sparse.Algo
}

var boxEntry = declare(Box{Radius: 2}, Entry{
	Name:    "box",
	Summary: "Blur with the mean of a square window",
	Example: "--radius 10",
})

var radii = interval{0, kernels.MaxRadius}

func (b *Box) params() []Param {
	return []Param{
		perAxis("radius", &b.Radius, &b.RadiusX, &b.RadiusY, radii, "pixels on each side of the centre"),
		borderParam(&b.Border), linearParam(&b.Linear), algoParam(&b.Algo),
	}
}

// Plan implements [Filter].
func (b Box) Plan(in Stage) (Stage, error) {
	if err := validate(b.params()); err != nil {
		return in, err
	}
	return average(in, sparse.Box{RadiusX: b.Radius + b.RadiusX, RadiusY: b.Radius + b.RadiusY, Border: b.Border}, b.Algo, b.Linear), nil
}
