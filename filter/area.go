package filter

import (
	"fmt"
	"image"
	"slices"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sparse"
)

// area is what a [Within] selects, as a grid of cells that each stand for a rectangle of pixels.
type area struct {
	// cells has one channel of uint8 or uint16, from 0 to full.
	cells *raster.Image
	full  float64
	// soft says that some cell lies between.
	soft bool
	// x and y give the cell of each column and row of the image.
	x, y []int
}

func (w Within) area(in Stage) (area, error) {
	whole := image.Rect(0, 0, in.format.Width, in.format.Height)
	regions := make([]image.Rectangle, len(w.Regions))
	for i, r := range w.Regions {
		if regions[i] = r.Intersect(whole); regions[i].Empty() {
			return area{}, fmt.Errorf("%w: the region %d,%d,%d,%d holds no pixel of the %dx%d image; give x,y,width,height from its top left corner",
				fault.ErrParameter, r.Min.X, r.Min.Y, r.Dx(), r.Dy(), whole.Dx(), whole.Dy())
		}
	}
	a, err := w.grid(in, regions)
	if err != nil {
		return a, err
	}
	full := slices.Repeat([]float64{a.full}, a.cells.Width)
	for _, r := range regions {
		for y := a.y[r.Min.Y]; y <= a.y[r.Max.Y-1]; y++ {
			a.cells.Store(full[a.x[r.Min.X]:a.x[r.Max.X-1]+1], a.x[r.Min.X], y)
		}
	}
	return a, nil
}

// grid returns the area of the mask, or without one the fewest cells that can hold the regions.
func (w Within) grid(in Stage, regions []image.Rectangle) (area, error) {
	if w.Mask != nil {
		m, err := companion("mask", w.Mask, in.format)
		if err != nil {
			return area{}, err
		}
		return maskArea(m, in.shared.budget)
	}
	if len(regions) == 0 {
		return area{}, fmt.Errorf("%w: nothing is selected; give a region or a mask", fault.ErrParameter)
	}
	var xs, ys []int
	for _, r := range regions {
		xs, ys = append(xs, r.Min.X, r.Max.X), append(ys, r.Min.Y, r.Max.Y)
	}
	a := area{full: 1, x: cellsBetween(xs, in.format.Width), y: cellsBetween(ys, in.format.Height)}
	f := raster.Format{Width: slices.Max(a.x) + 1, Height: slices.Max(a.y) + 1, Channels: 1, Sample: raster.Uint8}
	if err := in.shared.budget.check(f.Bytes()); err != nil {
		return a, err
	}
	a.cells = raster.New(f)
	return a, nil
}

// cellsBetween returns the cell of each of n places, where a new cell starts at every edge.
func cellsBetween(edges []int, n int) []int {
	cells := make([]int, n+1)
	for _, edge := range edges {
		cells[edge] = min(edge, 1)
	}
	for i := range n {
		cells[i+1] += cells[i]
	}
	return cells[:n]
}

// selectedLines reports for each column and row of the image whether any of it is selected.
func (a area) selectedLines() (columns, rows []bool) {
	inColumn, inRow := make([]byte, a.cells.RowBytes()), make([]byte, a.cells.Height)
	for y := range inRow {
		for i, b := range a.cells.Row(y) {
			inColumn[i] |= b
		}
		inRow[y] = slices.Max(a.cells.Row(y))
	}
	spread := func(used []byte, size int, cells []int) []bool {
		selected := make([]bool, len(cells))
		for i, cell := range cells {
			selected[i] = slices.Max(used[cell*size:][:size]) > 0
		}
		return selected
	}
	return spread(inColumn, a.cells.Sample.Size(), a.x), spread(inRow, 1, a.y)
}

// weight returns how far each pixel of an excerpt is selected, from 0 to 1.
func (a area) weight(in Stage, e excerpt, feather int) (Stage, error) {
	level := in.constantImage(a.cells)
	if a.cells.Width != len(a.x) || a.cells.Height != len(a.y) || !e.isWhole() {
		level = level.picked(e.x.of(a.x), e.y.of(a.y))
	}
	level, err := feathered(level, feather)
	if err != nil || a.full == 1 {
		return level, err
	}
	return level.data(kernels.Sample(0).With(kernels.Over, kernels.Number(a.full))), nil
}

// feathered grows a selection by half the distance, and smooths it by the other half.
func feathered(level Stage, distance int) (Stage, error) {
	if distance == 0 {
		return level, nil
	}
	grown, smoothed := distance/2, distance-distance/2
	fade, err := Dilate{Radius: grown}.Plan(level)
	if err != nil {
		return level, err
	}
	limit, err := Dilate{Radius: smoothed}.Plan(fade)
	for _, radius := range []int{smoothed / 2, smoothed - smoothed/2} {
		fade = fade.Multiply(sparse.Box{RadiusX: radius, RadiusY: radius}, sparse.Auto)
	}
	// Sliding sums are not exact, but the selection and what lies past the fade must be.
	return fade.data(kernels.Sample(0).With(kernels.Min, kernels.Sample(1)).With(kernels.Max, kernels.Sample(2)), limit, level), err
}
