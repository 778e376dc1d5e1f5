package cpu

import (
	"cmp"
	"image"
	"maps"
	"slices"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
)

const (
	// layerCost is what storing a layer's line and keeping it costs, in loads.
	layerCost = 4
	// widestFan is the most copies of a layer that one step along the row joins.
	widestFan = 6
	// columnFan is the copies of one shared column that make the next.
	columnFan = 5
	// fewestTeeth is where a comb beats such steps.
	fewestTeeth = 5
	// pairingRounds and pairingWork bound the search for repeats: its rounds, and the cells that they visit.
	pairingRounds, pairingWork = 32, 1 << 20
)

// layer is the extreme of the image under a part of a shape: the union of its
// cells. One with no cells is the image itself.
type layer struct {
	cells []cell
	// teeth, if not 0, repeats the one cell so many times, pitch pixels apart along the row.
	teeth, pitch int
}

// cell is an earlier layer, by its index, at an offset.
type cell struct {
	layer int
	at    image.Point
}

// layersOf returns the image, and then layers of which the last is the whole shape.
//
// Runs of one length make a group. The extreme over the starts of a group's runs is
// found first, and is stretched along the row only afterwards. Going from the longest
// group to the shortest, all share that stretching, as terms share products in
// Horner's rule. So a run costs one load, and no table of Urbach and Wilkinson's is kept.
func layersOf(runs []kernels.Run, pixelBytes int) []layer {
	starts := map[int][]cell{}
	for _, r := range runs {
		starts[int(r.Hi-r.Lo)] = append(starts[int(r.Hi-r.Lo)], cell{at: image.Pt(int(r.Lo), int(r.DY))})
	}
	lengths := slices.Sorted(maps.Keys(starts))
	b := layering{layers: []layer{{}}, columns: map[int]int{1: 0}, pitch: simd.CombBytes / (pixelBytes & -pixelBytes)}
	groups := make([][]cell, len(lengths))
	for i, n := range lengths {
		groups[i] = b.stacked(starts[n])
	}
	b.pairUp(groups, min(pairingRounds, pairingWork/len(runs)))
	var cells []cell
	for i, n := range slices.Backward(lengths) {
		shorter := 1
		if i > 0 {
			shorter = lengths[i-1]
		}
		cells = b.stretched(append(cells, groups[i]...), n, shorter)
	}
	b.add(layer{cells: cells})
	return simplified(b.layers)
}

type layering struct {
	layers []layer
	// columns holds the layers that are a column, by its height.
	columns map[int]int
	// pitch is the fewest pixels that a comb's teeth can be apart.
	pitch int
}

func (b *layering) add(l layer) int {
	b.layers = append(b.layers, l)
	return len(b.layers) - 1
}

// stacked covers each column of consecutive cells with a few shorter columns, which all share.
func (b *layering) stacked(cells []cell) (stacks []cell) {
	for len(cells) > 0 {
		height, unit := 1, 1
		for height < len(cells) && cells[height].at == cells[0].at.Add(image.Pt(0, height)) {
			height++
		}
		for unit*columnFan <= height {
			unit *= columnFan
		}
		stacks, cells = append(stacks, b.covering(cells[0].at, height, unit)...), cells[height:]
	}
	return stacks
}

// covering returns columns of height unit, a power of columnFan, that together make a taller one.
func (b *layering) covering(top image.Point, height, unit int) (cells []cell) {
	if _, ok := b.columns[unit]; !ok {
		b.columns[unit] = b.add(layer{cells: b.covering(image.Point{}, unit, unit/columnFan)})
	}
	for k := range ceil.Div(height, unit) {
		cells = append(cells, cell{b.columns[unit], top.Add(image.Pt(0, min(k*unit, height-unit)))})
	}
	return cells
}

// stretched returns cells whose runs of length to cover what runs of length from do, from the given ones.
func (b *layering) stretched(cells []cell, from, to int) []cell {
	if teeth := (from-max(to, b.pitch))/b.pitch + 1; teeth >= fewestTeeth && from > widestFan*widestFan*to {
		cells = []cell{{layer: b.add(layer{[]cell{{layer: b.add(layer{cells: cells})}}, teeth, b.pitch})}}
		from -= (teeth - 1) * b.pitch
	}
	for from > to {
		next, whole := max(to, ceil.Div(from, widestFan)), b.add(layer{cells: cells})
		cells = nil
		for k := range ceil.Div(from, next) {
			cells = append(cells, cell{whole, image.Pt(min(k*next, from-next), 0)})
		}
		from = next
	}
	return cells
}

// pair is two layers, and the offset of the second from the first.
type pair struct {
	first  int
	second cell
}

func pairOf(a, b cell) pair { return pair{a.layer, cell{b.layer, b.at.Sub(a.at)}} }

// pairUp makes a layer of the commonest two neighbouring cells, again and again. Of
// a line at any angle, that leaves about the logarithm of its length.
func (b *layering) pairUp(groups [][]cell, rounds int) {
	for range rounds {
		best, count := commonestPair(groups)
		if count < 2 {
			return
		}
		both := b.add(layer{cells: []cell{{layer: best.first}, best.second}})
		for g, cells := range groups {
			kept := cells[:0]
			for i := 0; i < len(cells); i++ {
				c := cells[i]
				if i+1 < len(cells) && pairOf(c, cells[i+1]) == best {
					c.layer = both
					i++
				}
				kept = append(kept, c)
			}
			groups[g] = kept
		}
	}
}

func commonestPair(groups [][]cell) (best pair, most int) {
	counts := map[pair]int{}
	for _, cells := range groups {
		for i := 1; i < len(cells); i++ {
			p := pairOf(cells[i-1], cells[i])
			if counts[p]++; counts[p] > most {
				best, most = p, counts[p]
			}
			if i+1 < len(cells) && pairOf(cells[i], cells[i+1]) == p {
				// The next pair overlaps this one, so it cannot be replaced too.
				i++
			}
		}
	}
	return best, most
}

// simplified writes out, in its users, each layer that saves fewer loads than it costs.
func simplified(layers []layer) []layer {
	uses := make([]int, len(layers))
	for _, l := range layers {
		for _, c := range l.cells {
			uses[c.layer] += cmp.Or(l.teeth*layerCost, 1)
		}
	}
	kept, meaning := layers[:1:1], make([][]cell, len(layers))
	meaning[0] = []cell{{}}
	for i := 1; i < len(layers); i++ {
		l := layers[i]
		l.cells = nil
		for _, outer := range layers[i].cells {
			for _, inner := range meaning[outer.layer] {
				l.cells = append(l.cells, cell{inner.layer, inner.at.Add(outer.at)})
			}
		}
		slices.SortFunc(l.cells, func(a, b cell) int { return cmp.Or(a.layer-b.layer, a.at.Y-b.at.Y, a.at.X-b.at.X) })
		l.cells = slices.Compact(l.cells)
		if n := len(l.cells); l.teeth == 0 && i < len(layers)-1 && n*uses[i] <= n+uses[i]+layerCost {
			meaning[i] = l.cells
		} else {
			meaning[i], kept = []cell{{layer: len(kept)}}, append(kept, l)
		}
	}
	return kept
}
