package filter

import (
	"math"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
)

// excerpt is the columns and rows of an image that a [Within] filters, closed up.
type excerpt struct{ x, y lines }

// lines is some of an image's n columns or rows.
type lines struct {
	kept []int
	n    int
}

// excerptFor returns what the selected pixels depend on, or more.
func (w Within) excerptFor(in Stage, a area) excerpt {
	reach, block, known := footprint(w.Filter)
	if !known || in.selection != nil {
		return excerpt{allLines(len(a.x)), allLines(len(a.y))}
	}
	// The extra line leaves one of no weight, for those that are dropped to copy.
	reach += w.Feather + 1
	// Some rows stay all the way down, or a band far from the selection would need rows far from itself.
	// Between them, the filter's reach grows by their spacing, up to this many rows.
	const longestReach, widestSpacing = 512, 32
	columns, rows := a.selectedLines()
	return excerpt{linesNear(columns, reach, block, math.MaxInt), linesNear(rows, reach, block, min(max(longestReach/reach, 1), widestSpacing))}
}

func allLines(n int) lines { return lines{counting(n), n} }

// linesNear returns the blocks within reach of a selected line and one in every spacing of the rest, or all if that saves little.
func linesNear(selected []bool, reach, block, spacing int) lines {
	n := len(selected)
	if reach > n/4 {
		return allLines(n)
	}
	needed, next := make([]bool, ceil.Div(n, block)), -reach
	for i := range selected {
		// Going round the edge serves a border that wraps.
		for next = max(next, i-reach); selected[i] && next <= i+reach; next++ {
			needed[kernels.Wrap.Index(next, n)/block] = true
		}
	}
	near := lines{n: n}
	for i := range n {
		if needed[i/block] || i/block%spacing == spacing-1 {
			near.kept = append(near.kept, i)
		}
	}
	if len(near.kept) > n*3/4 {
		return allLines(n)
	}
	return near
}

// footprint returns how far along either axis the result of f depends on its input, if that is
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
		return tails(f.Sigma + max(f.SigmaX, f.SigmaY)), 1, validate(f.params()) == nil
	case Sharpen:
		return tails(f.Sigma), 1, validate(f.params()) == nil
	case Box:
		return f.Radius + max(f.RadiusX, f.RadiusY), 1, validate(f.params()) == nil
	case Median:
		return f.Radius + max(f.RadiusX, f.RadiusY), 1, validate(f.params()) == nil
	case Fill:
		return 0, 1, true
	case Pixelate:
		return f.side(), f.side(), validate(f.params()) == nil
	}
	return 0, 0, false
}

func (e excerpt) isWhole() bool { return len(e.x.kept) == e.x.n && len(e.y.kept) == e.y.n }

// gather returns the excerpt of an image.
func (e excerpt) gather(s Stage) Stage {
	if e.isWhole() {
		return s
	}
	return s.picked(e.x.kept, e.y.kept)
}

// scatter puts the lines back. Each that was dropped copies the last before it, or the first.
func (e excerpt) scatter(s Stage) Stage {
	if e.isWhole() {
		return s
	}
	return s.picked(cellsBetween(e.x.kept[1:], e.x.n), cellsBetween(e.y.kept[1:], e.y.n))
}

// of returns the entries for the kept lines, from a list with one for every line.
func (l lines) of(all []int) []int {
	some := make([]int, len(l.kept))
	for i, line := range l.kept {
		some[i] = all[line]
	}
	return some
}

// picked returns the image made of those columns and rows.
func (s Stage) picked(x, y []int) Stage {
	return s.banded(picking(x, s.format.Width), picking(y, s.format.Height)).storedAs(s.exact)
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
