package cpu

import (
	"slices"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
)

// termBatch is neighbouring terms of a [minPlus] in the making.
type termBatch[T simd.Term] struct {
	arithmetic[T]
	sequences
	// first is the term of the first total.
	first          int
	values, totals []T
	// padded is room for values of the longer sequence, with infinity past its ends.
	padded []T
}

func newTermBatch[T simd.Term](s *scratch, a arithmetic[T], q sequences, values []T) termBatch[T] {
	return termBatch[T]{a, q, 0, values, take[T](s, batchTerms), take[T](s, stretchLength+batchTerms)}
}

// used returns the part of the shorter sequence that is in any of the terms.
func (b *termBatch[T]) used() span {
	return clip(span{Lo: b.short.Lo + b.first - b.long.Len() + 1, Hi: b.short.Lo + b.first + batchTerms}, b.short)
}

// meeting returns the weights in a stretch, and where the values that they meet would lie if the longer sequence had no ends.
func (b *termBatch[T]) meeting(stretch int) (weights, met span) {
	weights = clip(part(upTo(b.width()), stretch, stretchLength), b.used())
	origin := b.long.Lo + b.short.Lo + b.first
	return weights, span{Lo: origin - weights.Hi + 1, Hi: origin - weights.Lo + batchTerms}
}

// operands returns the values of a [termBatch.meeting].
func (b *termBatch[T]) operands(stretch int) (weights, met []T) {
	w, m := b.meeting(stretch)
	inside := clip(m, b.long)
	if met = b.values[inside.Lo:inside.Hi]; inside != m {
		simd.Fill(b.padded[:m.Len()], b.infinity)
		copy(b.padded[inside.Lo-m.Lo:], met)
		met = b.padded
	}
	return b.values[w.Lo:w.Hi], met
}

func stretchesOver(s span) span {
	return span{Lo: s.Lo / stretchLength, Hi: ceil.Div(s.Hi, stretchLength)}
}

// boundedBatch knows the floor of each stretch, and the greatest total of each block.
type boundedBatch[T simd.Term] struct {
	termBatch[T]
	floors, worst []T
}

// start sweeps the most promising stretch, so that more of the others can be skipped.
// It returns that one, and the span of those that may still matter.
func (b *boundedBatch[T]) start() (left span, best int) {
	simd.Fill(b.totals, b.infinity)
	simd.Fill(b.worst, b.infinity)
	left = stretchesOver(b.used())
	best, least := left.Lo, b.infinity
	for i := left.Lo; i < left.Hi; i++ {
		if bound := b.bound(i); bound < least {
			best, least = i, bound
		}
	}
	b.sweep(best, upTo(len(b.worst)))
	for left.Len() > 0 && !b.matters(left.Lo) {
		left.Lo++
	}
	for left.Len() > 0 && !b.matters(left.Hi-1) {
		left.Hi--
	}
	return left, best
}

// bound returns a value that no sum of a stretch is below.
func (b *boundedBatch[T]) bound(stretch int) T {
	_, met := b.meeting(stretch)
	met = stretchesOver(clip(met, b.long))
	return b.floors[stretch] + floorOf(b.floors[met.Lo:met.Hi])
}

func (b *boundedBatch[T]) matters(stretch int) bool { return b.bound(stretch) < slices.Max(b.worst) }

// sweep lowers some blocks of the totals by the sums of a stretch.
func (b *boundedBatch[T]) sweep(stretch int, blocks span) {
	bound := b.bound(stretch)
	weights, met := b.operands(stretch)
	for k := blocks.Lo; k < blocks.Hi; k++ {
		if bound < b.worst[k] {
			b.worst[k] = b.Sweep(b.totals[k*b.Block:], met[k*b.Block:], weights)
		}
	}
}
