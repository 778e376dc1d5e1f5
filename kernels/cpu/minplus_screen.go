package cpu

import (
	"context"
	"image"
	"math"
	"slices"

	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	// fewestScreened is the stretches below which too many of them hold some term's least sum.
	fewestScreened = 96
	// coarseLevels keeps the sum of two finite values below infinity.
	coarseLevels = kernels.Infinity32/2 - 1
	// coarseSlack is how far the least sum may lie above another, once all four values are rounded down to levels.
	coarseSlack = 2
)

func worthScreening(op kernels.MinPlus, in raster.Format) bool {
	return min(op.Split, in.Width-op.Split) >= fewestScreened*stretchLength && op.Terms.Len() >= 2*batchTerms
}

func greatestBelow[T simd.Term](values []T, infinity T) T {
	greatest := -infinity
	for _, v := range values {
		if v > greatest && v < infinity {
			greatest = v
		}
	}
	return greatest
}

// coarsening makes a row of int32. It starts with the bytes of the floors that [stretchLimits]
// found, and goes on with the input, rounded down to levels that span its finite values.
type coarsening[T simd.Term] struct {
	sequences
	infinity T
}

func (coarsening[T]) shape() shape { return shape{cost: 32, alone: true, cell: image.Pt(1<<16, 1)} }

func (coarsening[T]) scratchBytes(rect) int64 { return 0 }

func (p coarsening[T]) run(_ *scratch, dst view, src []view) error {
	n, limits := p.stretches(), raster.Cast[T](src[1].row(0, src[1].x))
	out := raster.Cast[int32](dst.row(0, dst.x))
	out = out[copy(out, raster.Cast[int32](limits[:n])[min(dst.x.Lo, 2*n):]):]
	low := floorOf(limits[:n])
	scale := coarseLevels / float64(greatestBelow(limits[n:], p.infinity)-low)
	// A range too wide or too narrow for float64 gets one level.
	divides := scale > 0 && !math.IsInf(scale, 0)
	for i, v := range raster.Cast[T](src[0].row(0, src[0].x))[max(dst.x.Lo-2*n, 0):][:len(out)] {
		switch {
		case v >= p.infinity:
			out[i] = kernels.Infinity32
		case divides:
			out[i] = int32(float64(v-low) * scale)
		default:
			out[i] = 0
		}
	}
	return nil
}

// screen sweeps the coarse values, at over twice the speed, to find the stretches where a term's least
// sum can be. Only those are swept in 64 bits, so the result is that of sweeping them all.
type screen[T simd.Term] struct {
	termBatch[int32]
	// least is each term's least coarse sum. Its true least sum is in the exact totals, or else in stretch leader.
	least, leader []int32
}

// sift applies stretches to exact, and returns the first that it leaves. It gives up if it cannot tell many apart.
func (c *screen[T]) sift(ctx context.Context, exact *boundedBatch[T], stretches span) int {
	c.first = exact.first
	simd.Fill(c.least, c.infinity)
	simd.Fill(c.leader, -1)
	next := stretches.Lo
	for credit := 4 * len(exact.worst); next < stretches.Hi && credit > 0 && ctx.Err() == nil; next++ {
		if exact.matters(next) {
			credit += len(exact.worst)/2 - c.try(exact, next)
		}
	}
	for k := range exact.worst {
		leaders := c.leader[k*exact.Block:][:exact.Block]
		slices.Sort(leaders)
		for _, stretch := range slices.Compact(leaders) {
			if stretch >= 0 {
				exact.sweep(int(stretch), span{Lo: k, Hi: k + 1})
			}
		}
	}
	return next
}

// try makes a stretch the leader where it clearly wins. It returns the number of blocks that it had to sweep exactly, for a tie.
func (c *screen[T]) try(exact *boundedBatch[T], stretch int) (swept int) {
	simd.Fill(c.totals, c.infinity)
	weights, met := c.operands(stretch)
	for i := 0; i < batchTerms; i += c.Block {
		c.Sweep(c.totals[i:], met[i:], weights)
	}
	for k := range exact.worst {
		if c.ties(part(upTo(batchTerms), k, exact.Block), int32(stretch)) {
			exact.sweep(stretch, span{Lo: k, Hi: k + 1})
			swept++
		}
	}
	return swept
}

// ties takes in some of the totals, and reports whether any is too close to call.
func (c *screen[T]) ties(terms span, stretch int32) (tied bool) {
	least := c.least[terms.Lo:terms.Hi]
	for i, sum := range c.totals[terms.Lo:][:len(least)] {
		if sum > least[i]+coarseSlack || sum == kernels.Infinity32 {
			continue
		}
		if sum < least[i]-coarseSlack {
			c.leader[terms.Lo+i] = stretch
		} else {
			tied = true
		}
		least[i] = min(least[i], sum)
	}
	return tied
}
