package cpu

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// longestGap is the most missing steps that cost less to sweep over than a new rib would.
const longestGap = 12

// rib is neighbouring steps in one row of a relief.
type rib struct {
	dx span
	// dy holds the row twice, or two rows with the same adds. Rounding is
	// monotone, so the lesser of their samples can stand for both.
	dy [2]int
	// adds runs from right to left, and is infinite in gaps. least is the least of them.
	adds  []float64
	least float64
	// floors is the least add in each of the cells that the rib crosses, from cell firstCell on.
	floors    []float64
	firstCell int
}

// ribsOf returns the steps that can land in the image, with their adds multiplied by sign.
func ribsOf(steps []kernels.Step, sign float64, in raster.Format) (ribs []rib) {
	for _, s := range steps {
		dx, dy := int(s.DX), int(s.DY)
		if max(dx, -dx) >= in.Width || max(dy, -dy) >= in.Height {
			continue
		}
		if n := len(ribs); n == 0 || ribs[n-1].dy[0] != dy || dx-ribs[n-1].dx.Hi > longestGap {
			ribs = append(ribs, rib{dx: span{Lo: dx, Hi: dx}, dy: [2]int{dy, dy}})
		}
		r := &ribs[len(ribs)-1]
		for ; r.dx.Hi < dx; r.dx.Hi++ {
			r.adds = append(r.adds, math.Inf(1))
		}
		r.adds, r.dx.Hi = append(r.adds, sign*s.Add), dx+1
	}
	for i := range ribs {
		slices.Reverse(ribs[i].adds)
		ribs[i].least = floorOf(ribs[i].adds)
	}
	return coarseToFine(paired(ribs))
}

// paired joins each rib below the centre to its mirror image, if that is there.
func paired(ribs []rib) (pairs []rib) {
	places := map[[2]int]int{}
	for _, r := range ribs {
		if i, ok := places[[2]int{-r.dy[0], r.dx.Lo}]; ok && slices.Equal(pairs[i].adds, r.adds) {
			pairs[i].dy[1] = r.dy[0]
			continue
		}
		places[[2]int{r.dy[0], r.dx.Lo}], pairs = len(pairs), append(pairs, r)
	}
	return pairs
}

// coarseToFine puts the lowest rib first, and then ever finer samples of the others.
// Wherever the image's slope puts the best step, an early rib then comes close to it.
func coarseToFine(ribs []rib) []rib {
	slices.SortStableFunc(ribs, func(a, b rib) int { return cmp.Compare(a.least, b.least) })
	ordered, depth := make([]rib, 0, len(ribs)), bits.Len(uint(len(ribs)))
	for i := range uint(1) << depth {
		if k := int(bits.Reverse(i) >> (bits.UintSize - depth)); k < len(ribs) {
			ordered = append(ordered, ribs[k])
		}
	}
	return ordered
}

// divide finds the floors of cells of the given width, which start at offset left.
func (r *rib) divide(left, cell int) {
	r.firstCell = (r.dx.Lo - left) / cell
	for lo := left + r.firstCell*cell; lo < r.dx.Hi; lo += cell {
		r.floors = append(r.floors, floorOf(r.addsAt(clip(span{Lo: lo, Hi: lo + cell}, r.dx))))
	}
}

func (r *rib) addsAt(dx span) []float64 { return r.adds[r.dx.Hi-dx.Hi : r.dx.Hi-dx.Lo] }
