package cpu

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/gpuimg/gpuimg/internal/simd"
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
	// Rib has the adds from right to left, with infinity in gaps. least is the least of them.
	simd.Rib
	least float64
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
			r.Weights = append(r.Weights, math.Inf(1))
		}
		r.Weights, r.dx.Hi = append(r.Weights, sign*s.Add), dx+1
	}
	for i := range ribs {
		slices.Reverse(ribs[i].Weights)
		ribs[i].least = floorOf(ribs[i].Weights)
	}
	return coarseToFine(paired(ribs))
}

// paired joins each rib below the centre to its mirror image, if that is there.
func paired(ribs []rib) (pairs []rib) {
	places := map[[2]int]int{}
	for _, r := range ribs {
		if i, ok := places[[2]int{-r.dy[0], r.dx.Lo}]; ok && slices.Equal(pairs[i].Weights, r.Weights) {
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

// divide cuts the rib into cells of the given width, on a grid that starts at offset left.
func (r *rib) divide(left, cell int) {
	r.Lead = (r.dx.Lo - left) % cell
	for lo := r.dx.Lo - r.Lead; lo < r.dx.Hi; lo += cell {
		dx := clip(span{Lo: lo, Hi: lo + cell}, r.dx)
		r.Lows = append(r.Lows, floorOf(r.Weights[r.dx.Hi-dx.Hi:r.dx.Hi-dx.Lo]))
	}
}
