package filter

import (
	"math"

	"github.com/gpuimg/gpuimg/kernels"
)

// columns is those of an image that a [Within] filters, side by side. Rows are never
// dropped, since a band far from the selection would then need rows far from itself.
type columns struct {
	// source gives the image's column for each of these.
	source []int
	width  int
}

// columnsFor returns the columns that the selected pixels depend on, or all if that saves little.
func (w Within) columnsFor(in Stage, a area) columns {
	width := in.format.Width
	all := columns{counting(width), width}
	reach, block, known := footprint(w.Filter)
	// The extra column leaves one of no weight, for those that are dropped to copy.
	if reach += w.Feather + 1; !known || in.selection != nil || reach > width/4 {
		return all
	}
	needed, next := make([]bool, (width+block-1)/block), -reach
	for x, selected := range a.columns() {
		// Going round the edge serves a border that wraps.
		for next = max(next, x-reach); selected && next <= x+reach; next++ {
			needed[kernels.Wrap.Index(next, width)/block] = true
		}
	}
	kept := columns{width: width}
	for x := range width {
		if needed[x/block] {
			kept.source = append(kept.source, x)
		}
	}
	if len(kept.source) > width*3/4 {
		return all
	}
	return kept
}

// footprint returns how far along a row the result of f depends on its input, if that is
// known and f works alike at every place that is a multiple of block.
func footprint(f Filter) (reach, block int, known bool) {
	// Past 6 sigma lies 2e-9 of a Gaussian's weight.
	tails := func(sigma float64) int { return int(math.Ceil(6 * sigma)) }
	switch f := f.(type) {
	case Chain:
		block = 1
		for _, step := range f {
			r, b, known := footprint(step)
			if !known || min(b, block) > 1 {
				return 0, 0, false
			}
			reach, block = reach+r, max(b, block)
		}
		return reach, block, true
	case Gaussian:
		return tails(f.Sigma + f.SigmaX), 1, validate(f.params()) == nil
	case Sharpen:
		return tails(f.Sigma), 1, validate(f.params()) == nil
	case Box:
		return f.Radius + f.RadiusX, 1, validate(f.params()) == nil
	case Median:
		return f.Radius + f.RadiusX, 1, validate(f.params()) == nil
	case Pixelate:
		return f.side(), f.side(), validate(f.params()) == nil
	}
	return 0, 0, false
}

func (c columns) dropsAny() bool { return len(c.source) < c.width }

// gather returns these columns of an image.
func (c columns) gather(s Stage) Stage {
	if !c.dropsAny() {
		return s
	}
	return s.pickColumns(c.source)
}

// scatter puts the columns back. Each that was dropped copies the last before it, or the first.
func (c columns) scatter(s Stage) Stage {
	if !c.dropsAny() {
		return s
	}
	return s.pickColumns(cellsBetween(c.source[1:], c.width))
}

func (s Stage) pickColumns(x []int) Stage {
	return s.banded(picking(x, s.format.Width), picking(counting(s.format.Height), s.format.Height)).storedAs(s.exact)
}

// picking returns the matrix that copies, for each place, that one of n.
func picking(places []int, n int) *kernels.BandMatrix {
	m := &kernels.BandMatrix{Cols: n, Rows: make([]kernels.BandRow, len(places)), Weights: []float32{1}}
	for i, place := range places {
		m.Rows[i] = kernels.BandRow{First: int32(place), Count: 1}
	}
	return m
}

// counting returns 0 to n-1.
func counting(n int) []int {
	places := make([]int, n)
	for i := range places {
		places[i] = i
	}
	return places
}
