package cuda

import (
	"slices"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// area is the twin of Area in src/sums.cuh.
type area struct {
	pixels uint32
	share  float32
}

func areaOf(pixels int) area { return area{uint32(pixels), float32(1 / float64(pixels))} }

func side(radius int) int { return 2*radius + 1 }

// meanPass picks the fastest of three ways to average a window.
func meanPass(l *lane, op kernels.Window, in, out raster.Format) pass {
	stencil := kernels.Separable{X: equalTaps(op.RadiusX), Y: equalTaps(op.RadiusY), Border: op.Border, Ends: op.Ends}
	if max(op.RadiusX, op.RadiusY) <= boxReach(stencil, in) {
		return separablePass(stencil, in, out, joins{})
	}
	summed := plainTerms
	if op.Weigh {
		summed = weighedTerms
	}
	return sumsPass(l, op, summed, in, out)
}

// boxReach returns the radius up to which op beats sums on an H100.
func boxReach(op kernels.Separable, in raster.Format) int {
	if suitsTensorCores(op, in) || in.Sample.IsFloat() {
		return 24
	}
	return 4
}

func equalTaps(radius int) kernels.Taps {
	return slices.Repeat(kernels.Taps{1 / float64(side(radius))}, side(radius))
}

func momentsPass(l *lane, op kernels.Moments, in, out raster.Format) pass {
	return sumsPass(l, kernels.Window{RadiusX: op.Radius, RadiusY: op.Radius, Border: op.Border}, squaredTerms, in, out)
}

// terms is what a window sums, as Terms in src/running.cu names it.
type terms string

const (
	plainTerms   terms = "plain"
	weighedTerms terms = "weighed"
	squaredTerms terms = "squared"
)

func sumsPass(l *lane, op kernels.Window, summed terms, in, out raster.Format) pass {
	if p, ok := runningPass(l.device, op, summed, in, out); ok {
		return p
	}
	return slidingPass(l, op, summed, in, out)
}
