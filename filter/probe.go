package filter

import (
	"cmp"
	"image"
	"math"
	"slices"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// probe is an [Element] as a primitive takes it.
type probe interface {
	// op returns the primitive that erodes by the element, or dilates by its reflection.
	// Only a flat one ignores out, and keeps the input's type.
	op(dilate bool, out raster.Sample) kernels.Op
}

type flat []kernels.Run

// rowsOf returns the shape that reaches half(dy) to each side in each row within reach.
func rowsOf(reach image.Point, half func(dy int) int) flat {
	runs := make(flat, 0, 2*reach.Y+1)
	for dy := -reach.Y; dy <= reach.Y; dy++ {
		h := int32(half(dy))
		runs = append(runs, kernels.Run{DY: int32(dy), Lo: -h, Hi: h + 1})
	}
	return runs
}

// lineOf has one pixel for each step along the axis that the line is nearer to.
func lineOf(radius int, degrees float64) flat {
	sin, cos := sincos(degrees)
	major := max(math.Abs(sin), math.Abs(cos))
	steps := int(math.Round(float64(radius) * major))
	var points []image.Point
	for i := -steps; i <= steps; i++ {
		points = append(points, image.Pt(int(math.Round(float64(i)*cos/major)), int(math.Round(-float64(i)*sin/major))))
	}
	slices.SortFunc(points, func(a, b image.Point) int { return (a.Y-b.Y)*4*kernels.MaxRadius + a.X - b.X })
	var line flat
	for _, p := range points {
		line = line.with(p.X, p.Y)
	}
	return line
}

// with adds an offset that follows the others in reading order.
func (f flat) with(dx, dy int) flat {
	if last := len(f) - 1; last >= 0 && f[last].DY == int32(dy) && f[last].Hi == int32(dx) {
		f[last].Hi++
		return f
	}
	return append(f, kernels.Run{DY: int32(dy), Lo: int32(dx), Hi: int32(dx) + 1})
}

func (f flat) op(dilate bool, _ raster.Sample) kernels.Op {
	if !dilate {
		return kernels.Flat{Runs: f}
	}
	turned := make(flat, 0, len(f))
	for _, r := range slices.Backward(f) {
		turned = append(turned, kernels.Run{DY: -r.DY, Lo: 1 - r.Hi, Hi: 1 - r.Lo})
	}
	return kernels.Flat{Runs: turned, Max: true}
}

// relief holds the steps of an erosion, which subtract the heights.
type relief []kernels.Step

// raised gives each offset of the shape a height.
func (f flat) raised(height func(dx, dy int) float64) (steps relief) {
	for _, r := range f {
		for dx := r.Lo; dx < r.Hi; dx++ {
			steps = append(steps, kernels.Step{DX: dx, DY: r.DY, Add: 0 - height(int(dx), int(r.DY))})
		}
	}
	return steps
}

func (r relief) peaksAtOrigin() bool {
	top := slices.MinFunc(r, func(a, b kernels.Step) int { return cmp.Compare(a.Add, b.Add) })
	return slices.Contains(r, kernels.Step{Add: top.Add})
}

func (r relief) op(dilate bool, out raster.Sample) kernels.Op {
	if !dilate {
		return kernels.Relief{Steps: r, Out: out}
	}
	turned := make(relief, 0, len(r))
	for _, s := range slices.Backward(r) {
		turned = append(turned, kernels.Step{DX: -s.DX, DY: -s.DY, Add: 0 - s.Add})
	}
	return kernels.Relief{Steps: turned, Max: true, Out: out}
}

// paraboloid is the width of one.
type paraboloid float64

func (p paraboloid) op(dilate bool, out raster.Sample) kernels.Op {
	return kernels.Paraboloid{Width: float64(p), Max: dilate, Out: out}
}
