package cpu

import (
	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	// combSplit is the combs with wider gaps that make one.
	combSplit = 4
	// directTeeth is the most that are quicker added one by one.
	directTeeth = 9
	// combRuns is the most terms in a level, that for repeated columns too.
	combRuns = directTeeth + 1
	// combLines is about the lines that a [rowSums] takes.
	combLines = 3
)

var combOnes = [combRuns]float32{1, 1, 1, 1, 1, 1, 1, 1, 1, 1}

// comb is a sum of so many pixels a gap apart.
type comb struct{ teeth, gap int }

// combsFor returns a window of a row, then the combs that it is made from. Each is four shifts of the
// next and up to three pixels more. The last has few teeth, or gaps so wide that whole vectors can make
// prefix and suffix sums. None subtracts.
func combsFor(side int) []comb {
	combs := []comb{{side, 1}}
	for c := combs[0]; c.teeth > directTeeth && (c.gap < simd.Lanes || c.teeth > longestSum); {
		c = comb{c.teeth / combSplit, c.gap * combSplit}
		combs = append(combs, c)
	}
	return combs
}

// rowSums is float32 sums along a line of a tile.
type rowSums struct {
	combs []comb
	// Comb k is written to results[k%2], and is the sum of the runs from k*combRuns on.
	line, repeats []float32
	results       [2][]float32
	runs          [][]byte
}

// samples returns the length of the result of comb k.
func (r *rowSums) samples(t *frameTile, k int) int {
	c := r.combs[k]
	n := (t.columns.Len() + c.gap - 1) * t.format.Channels
	if k == len(r.combs)-1 && c.teeth > directTeeth {
		return ceil.To(n, c.teeth*c.gap*t.format.Channels)
	}
	return n
}

func newRowSums(t *frameTile, combs []comb) rowSums {
	r := rowSums{combs: combs, runs: t.scratch.table(len(combs) * combRuns)}
	channels, last := t.format.Channels, len(combs)-1
	most := r.samples(t, last)
	r.line = raster.Cast[float32](zeroed(t.scratch, 4*max(t.line.size, most+t.x.side()*channels)))
	r.results = [...][]float32{take[float32](t.scratch, most), take[float32](t.scratch, most)}
	for k, c := range combs {
		runs, tooth := r.runs[k*combRuns:][:0], 0
		if k < last {
			for shift := range combSplit {
				runs = append(runs, raster.Cast[byte](r.results[(k+1)%2][shift*c.gap*channels:]))
			}
			tooth = c.teeth - c.teeth%combSplit
		}
		for ; tooth < c.teeth && len(runs) < directTeeth; tooth++ {
			runs = append(runs, raster.Cast[byte](r.line[tooth*c.gap*channels:]))
		}
	}
	if t.x.repeats != nil {
		r.repeats = take[float32](t.scratch, t.columns.Len()*channels)
		r.runs[r.terms(0)] = raster.Cast[byte](r.repeats)
	}
	return r
}

func (r *rowSums) terms(k int) int {
	if k == len(r.combs)-1 {
		return r.combs[k].teeth
	}
	return combSplit + r.combs[k].teeth%combSplit
}

// store makes a row of the result from the pieces of the line.
func (r *rowSums) store(t *frameTile, dst []byte, alpha simd.Alpha) {
	t.extend(r.line, t.format.Channels)
	for k := len(r.combs) - 1; k > 0; k-- {
		if sums := r.results[k%2][:r.samples(t, k)]; r.terms(k) > directTeeth {
			t.Comb(sums, r.line, r.combs[k].gap*t.format.Channels, r.combs[k].teeth)
		} else {
			t.Load(sums, r.runs[k*combRuns:], combOnes[:r.terms(k)], 0, raster.Float32, simd.Alpha{})
		}
	}
	terms := r.terms(0)
	if r.repeats != nil {
		r.sumRepeats(t)
		terms++
	}
	t.Store(dst, r.runs, combOnes[:terms], t.out, alpha)
}

func (r *rowSums) sumRepeats(t *frameTile) {
	for c := range t.format.Channels {
		sum := 0.0
		for _, column := range t.x.repeats {
			sum += float64(column.times) * float64(r.line[t.line.at(column.index)+c])
		}
		r.repeats[c] = float32(sum)
	}
	tileWith(r.repeats, r.repeats[:t.format.Channels])
}
