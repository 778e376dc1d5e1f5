package sparse

import (
	"math"
	"slices"

	"github.com/gpuimg/gpuimg/internal/bandmatrix"
	"github.com/gpuimg/gpuimg/kernels"
)

// factors returns the matrices that shrink the line to its coarse grid, blur it
// there and grow it back, in the order that they apply.
//
// Shrinking and growing both use the cubic B-spline, which is itself nearly a
// Gaussian, so the blur between them supplies only the rest of the variance.
func (l line) factors() [3]*kernels.BandMatrix {
	if l.step == 1 && l.border == kernels.Renormalize {
		return [3]*kernels.BandMatrix{bandmatrix.Identity(l.n), l.taps().Renormalized(l.n), bandmatrix.Identity(l.n)}
	}
	if l.step == 1 {
		return [3]*kernels.BandMatrix{bandmatrix.Identity(l.n), bandmatrix.Slide(l.taps(), l.n, l.n, 0, 1, l.border), bandmatrix.Identity(l.n)}
	}
	g := newGrid(l)
	splineVariance := float64(l.step*l.step-1) / 3
	rest := math.Sqrt(l.sigma*l.sigma - 2*splineVariance)
	if l.border.Period(l.n) == 0 {
		shrink, blur, grow := g.shrink(l.border), bandmatrix.Slide(g.bell(rest), g.cells, g.cells, 0, 1, l.border), g.grow()
		if l.border == kernels.Renormalize {
			grow = keepingFlat(grow, times(blur, rowSums(shrink)))
		}
		return [3]*kernels.BandMatrix{shrink, blur, grow}
	}
	shrink := g.shrink(kernels.Constant)
	if l.border == kernels.Mirror {
		halveEnds(shrink)
	}
	return [3]*kernels.BandMatrix{shrink, g.periodicBlur(Bell(rest, int(l.cut*l.sigma)), shrink), g.grow()}
}

// bell returns the blur of deviation rest that goes between the splines, with a tap for each cell.
func (g grid) bell(rest float64) kernels.Taps {
	// The splines carry weight outwards, so the taps end sooner than the kernel. The power is fitted to the least error.
	end := (math.Ceil(g.cut*g.sigma) + 0.5) * math.Pow(rest/g.sigma, 0.7) / float64(g.step)
	reach := int(g.cut*g.sigma) / g.step
	if g.short {
		reach = int(end + 0.5)
	}
	if g.border == kernels.Renormalize {
		reach = min(reach, g.cells)
	}
	taps := Bell(rest/float64(g.step), reach)
	if !g.short {
		return taps
	}
	// Each outermost tap counts for as much of its cell as the kernel covers.
	taps[0] *= min(end+0.5-float64(reach), 1)
	taps[2*reach] = taps[0]
	return scaled(taps, 1/sum(taps))
}

// keepingFlat returns m with each row scaled so that it makes one of the given samples.
func keepingFlat(m *kernels.BandMatrix, samples []float64) *kernels.BandMatrix {
	for i, flat := range times(m, samples) {
		// Rows away from the ends are off by rounding alone, and go on sharing their weights.
		if math.Abs(flat-1) > 2e-7 {
			_, shared := m.Row(i)
			m.Rows[i].Offset = int32(len(m.Weights))
			for _, w := range shared {
				m.Weights = append(m.Weights, float32(float64(w)/flat))
			}
		}
	}
	return m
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
	return bandmatrix.Slide(g.spline, g.cells, g.n, g.start, g.step, border)
}

func (g grid) grow() *kernels.BandMatrix {
	b, reach := bandmatrix.New(g.n, g.cells), g.spline.Reach()
	for x := range g.n {
		if x >= g.step {
			b.Repeat(g.step, 1)
			continue
		}
		var weights []float64
		for cell := 0; g.position(cell) <= x+reach; cell++ {
			weights = append(weights, float64(g.step)*tapAt(g.spline, x-g.position(cell)))
		}
		b.Add(0, weights)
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
	b, inside := bandmatrix.New(g.cells, g.cells), func(i int) bool { return i > radius && i < g.cells-1-radius }
	coverage := rowSums(shrink)
	for i := range g.cells {
		if inside(i) && inside(i-1) {
			b.Repeat(1, 1)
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
		b.Add(first, scaled(weights, 1/flat))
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

func rowSums(m *kernels.BandMatrix) []float64 { return times(m, slices.Repeat([]float64{1}, m.Cols)) }

// times multiplies a line by a matrix whose rows do not wrap round.
func times(m *kernels.BandMatrix, samples []float64) []float64 {
	sums := make([]float64, len(m.Rows))
	for i := range sums {
		first, weights := m.Row(i)
		for k, w := range weights {
			sums[i] += float64(w) * samples[first+k]
		}
	}
	return sums
}
