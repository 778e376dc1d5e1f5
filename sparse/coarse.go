package sparse

import (
	"math"

	"github.com/gpuimg/gpuimg/kernels"
)

// factors returns the matrices that shrink the line to its coarse grid, blur it
// there and grow it back, in the order that they apply.
//
// Shrinking and growing both use the cubic B-spline, which is itself nearly a
// Gaussian, so the blur between them supplies only the rest of the variance.
func (l line) factors() [3]*kernels.BandMatrix {
	if l.step == 1 {
		return [3]*kernels.BandMatrix{identity(l.n), slide(l.taps(), l.n, l.n, 0, 1, l.border), identity(l.n)}
	}
	g := newGrid(l)
	splineVariance := float64(l.step*l.step-1) / 3
	rest, reach := math.Sqrt(l.sigma*l.sigma-2*splineVariance), int(l.cut*l.sigma)
	if l.border.Period(l.n) == 0 {
		blur := slide(Bell(rest/float64(l.step), reach/l.step), g.cells, g.cells, 0, 1, l.border)
		return [3]*kernels.BandMatrix{g.shrink(l.border), blur, g.grow()}
	}
	shrink := g.shrink(kernels.Constant)
	if l.border == kernels.Mirror {
		halveEnds(shrink)
	}
	return [3]*kernels.BandMatrix{shrink, g.periodicBlur(Bell(rest, reach), shrink), g.grow()}
}

// grid is the cells, step samples apart, whose splines touch a line.
type grid struct {
	line
	spline       kernels.Taps
	start, cells int
}

func newGrid(l line) grid {
	g := grid{line: l, spline: spline(l.step), start: -l.step}
	g.cells = (l.n-1+g.spline.Reach()-g.start)/l.step + 1
	if l.border == kernels.Nearest {
		// A cell wholly outside equals the edge sample, and so do all beyond it.
		g.start, g.cells = g.start-l.step, g.cells+2
	}
	return g
}

func (g grid) position(cell int) int { return g.start + cell*g.step }

// spline returns a box of step samples convolved with itself four times.
func spline(step int) kernels.Taps {
	taps := kernels.Taps{1}
	for range 4 {
		next, window := make(kernels.Taps, len(taps)+step-1), 0.0
		for k := range next {
			if k < len(taps) {
				window += taps[k]
			}
			if k >= step {
				window -= taps[k-step]
			}
			next[k] = window
		}
		taps = next
	}
	return scaled(taps, 1/sum(taps))
}

func (g grid) shrink(border kernels.Border) *kernels.BandMatrix {
	return slide(g.spline, g.cells, g.n, g.start, g.step, border)
}

func (g grid) grow() *kernels.BandMatrix {
	b, reach := newBand(g.n, g.cells), g.spline.Reach()
	for x := range g.n {
		if x >= g.step {
			b.repeat(g.step, 1)
			continue
		}
		var weights []float64
		for cell := 0; g.position(cell) <= x+reach; cell++ {
			weights = append(weights, float64(g.step)*tapAt(g.spline, x-g.position(cell)))
		}
		b.add(0, weights)
	}
	return &b.BandMatrix
}

func tapAt(taps kernels.Taps, offset int) float64 {
	if k := offset + taps.Reach(); 0 <= k && k < len(taps) {
		return taps[k]
	}
	return 0
}

// halveEnds halves the weights of the first and last column: a mirrored line
// shares those samples with its mirror image, which counts them again.
func halveEnds(m *kernels.BandMatrix) {
	for i, row := range m.Rows {
		atFirst, atLast := row.First == 0, int(row.First+row.Count) == m.Cols
		if !atFirst && !atLast {
			continue
		}
		_, shared := m.Row(i)
		m.Rows[i].Offset = int32(len(m.Weights))
		m.Weights = append(m.Weights, shared...)
		_, own := m.Row(i)
		if atFirst {
			own[0] /= 2
		}
		if atLast {
			own[len(own)-1] /= 2
		}
	}
}

// periodicBlur returns the blur between cells under a border that repeats the line.
//
// The cells hold only the line itself, so that shrinking costs the same at any
// sigma. The copies that the border makes are cells with the same values at
// shifted or mirrored positions, and their weights are added here.
func (g grid) periodicBlur(taps kernels.Taps, shrink *kernels.BandMatrix) *kernels.BandMatrix {
	// The grid overhangs the line at each end, which moves copies by a few cells.
	radius := taps.Reach()/g.step + 5
	b, inside := newBand(g.cells, g.cells), func(i int) bool { return i > radius && i < g.cells-1-radius }
	coverage := rowSums(shrink)
	for i := range g.cells {
		if inside(i) && inside(i-1) {
			b.repeat(1, 1)
			continue
		}
		first, count := i-radius, 2*radius+1
		if g.border != kernels.Wrap || count > g.cells {
			first = max(min(first, g.cells-count), 0)
			count = min(count, g.cells)
		}
		weights, flat := make([]float64, count), 0.0
		for k := range weights {
			j := (first + k + g.cells) % g.cells
			weights[k] = g.coupling(taps, g.position(i), g.position(j))
			flat += weights[k] * coverage[j]
		}
		b.add(first, scaled(weights, 1/flat))
	}
	return &b.BandMatrix
}

// coupling sums taps over the offsets from position to every copy of source.
func (g grid) coupling(taps kernels.Taps, position, source int) float64 {
	period := g.border.Period(g.n)
	repeats := func(offset int) (total float64) {
		for k := ((offset+taps.Reach())%period + period) % period; k < len(taps); k += period {
			total += taps[k]
		}
		return total
	}
	total := repeats(position - source)
	switch g.border {
	case kernels.Reflect:
		total += repeats(position + source + 1)
	case kernels.Mirror:
		total += repeats(position + source)
	}
	return total
}

func rowSums(m *kernels.BandMatrix) []float64 {
	sums := make([]float64, len(m.Rows))
	for i := range sums {
		_, weights := m.Row(i)
		for _, w := range weights {
			sums[i] += float64(w)
		}
	}
	return sums
}
