package cpu

import (
	"image"
	"math"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu/simd"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	// stretchLength is how many values of a sequence share a lower bound.
	stretchLength = 512
	// batchTerms is how many terms pass over the sequences together. It is a multiple
	// of any sweeper's block, and small so that a few thousand terms occupy many threads.
	batchTerms = 128
	// tilePairs is the number of sums below which a tile's fixed costs show.
	tilePairs = 1 << 20
)

// minPlusStages runs [kernels.MinPlus], after finding the least value of each stretch of the input.
func minPlusStages(routines *simd.Set, op kernels.MinPlus, in, out raster.Format) []stage {
	switch in.Sample {
	case raster.Int32:
		return sweepStages(routines.Int32Sweeper(), kernels.Infinity32, op, in, out)
	case raster.Int64:
		return sweepStages(routines.Int64Sweeper(), kernels.Infinity64, op, in, out)
	}
	return sweepStages(routines.Float64Sweeper(), math.Inf(1), op, in, out)
}

func sweepStages[T simd.Term](w simd.Sweeper[T], infinity T, op kernels.MinPlus, in, out raster.Format) []stage {
	p := &minPlus[T]{w, op, infinity, upTo(op.Split), span{Lo: op.Split, Hi: in.Width}}
	if p.short.Len() > p.long.Len() {
		p.short, p.long = p.long, p.short
	}
	floors := in
	floors.Width = ceilDiv(in.Width, stretchLength)
	return []stage{{primitive: stretchFloors[T]{in.Width}, out: floors}, {primitive: p, out: out, rereads: true}}
}

// stretchFloors finds the least value of each stretch of a row.
type stretchFloors[T simd.Term] struct{ width int }

func (p stretchFloors[T]) reads(out rect) rect {
	return rect{scaled(out.x, stretchLength, p.width), out.y}
}

func (stretchFloors[T]) shape() shape { return shape{cost: 16, alone: true, cell: image.Pt(64, 1)} }

func (stretchFloors[T]) scratchBytes(rect) int64 { return 0 }

func (p stretchFloors[T]) run(_ *scratch, dst view, src []view) error {
	floors := raster.Cast[T](dst.row(0, dst.x))
	for i := range floors {
		floors[i] = floorOf(raster.Cast[T](src[0].row(0, part(upTo(p.width), dst.x.Lo+i, stretchLength))))
	}
	return nil
}

// floorOf is slices.Min for values that are not NaN, which makes it several times faster on floats.
func floorOf[T simd.Term](values []T) T {
	least := values[0]
	for _, v := range values[1:] {
		if v < least {
			least = v
		}
	}
	return least
}

// minPlus takes the shorter sequence, a stretch at a time, as weights for the longer.
// It skips a stretch whose floor, added to that of the values it meets, lowers no term.
type minPlus[T simd.Term] struct {
	simd.Sweeper[T]
	op       kernels.MinPlus
	infinity T
	// short and long are where the sequences lie in the input.
	short, long span
}

func (p *minPlus[T]) width() int { return p.short.Len() + p.long.Len() }

func (p *minPlus[T]) reads(rect) rect { return rect{upTo(p.width()), upTo(1)} }

func (p *minPlus[T]) shape() shape {
	terms := batchTerms * ceilDiv(tilePairs/batchTerms, p.short.Len()+32)
	return shape{cost: 1 + int(4*p.op.Pairs(p.width())/float64(p.width())), alone: true, cell: image.Pt(terms, 1)}
}

func (*minPlus[T]) scratchBytes(rect) int64 { return floatBytes(3, 2*(stretchLength+batchTerms)) }

// termBatch is neighbouring terms in the making.
type termBatch[T simd.Term] struct {
	*minPlus[T]
	values, floors []T
	// first is the index of the first total's term, and worst the greatest total of each block.
	first         int
	totals, worst []T
	// padded is room for values of the longer sequence, with infinity past its ends.
	padded []T
}

func (p *minPlus[T]) run(s *scratch, dst view, src []view) error {
	b := termBatch[T]{
		minPlus: p, values: raster.Cast[T](src[0].row(0, src[0].x)), floors: raster.Cast[T](src[1].row(0, src[1].x)),
		totals: take[T](s, batchTerms), worst: take[T](s, batchTerms/p.Block), padded: take[T](s, stretchLength+batchTerms),
	}
	for i := range ceilDiv(dst.x.Len(), batchTerms) {
		terms := part(dst.x, i, batchTerms)
		b.first = p.op.Terms.Lo + terms.Lo
		if err := b.compute(s); err != nil {
			return err
		}
		copy(raster.Cast[T](dst.row(0, terms)), b.totals)
	}
	return nil
}

func (b *termBatch[T]) compute(s *scratch) error {
	simd.Fill(b.totals, b.infinity)
	simd.Fill(b.worst, b.infinity)
	used := clip(span{Lo: b.short.Lo + b.first - b.long.Len() + 1, Hi: b.short.Lo + b.first + batchTerms}, b.short)
	stretches := stretchesOver(used)
	weights := func(i int) span { return clip(part(upTo(used.Hi), i, stretchLength), used) }
	// The most promising stretch goes first, so that more of the others can be skipped.
	best, least := stretches.Lo, b.infinity
	for i := stretches.Lo; i < stretches.Hi; i++ {
		if bound := b.bound(weights(i)); bound < least {
			best, least = i, bound
		}
	}
	b.sweep(weights(best))
	for i := stretches.Lo; i < stretches.Hi && s.ctx.Err() == nil; i++ {
		if i != best {
			b.sweep(weights(i))
		}
	}
	return s.ctx.Err()
}

func stretchesOver(s span) span {
	return span{Lo: s.Lo / stretchLength, Hi: ceilDiv(s.Hi, stretchLength)}
}

// met returns where the values that some weights meet would lie in the input, if the longer sequence had no ends.
func (b *termBatch[T]) met(weights span) span {
	origin := b.long.Lo + b.short.Lo + b.first
	return span{Lo: origin - weights.Hi + 1, Hi: origin - weights.Lo + batchTerms}
}

// bound returns a value that no sum of the weights, which lie in one stretch, is below.
func (b *termBatch[T]) bound(weights span) T {
	met := stretchesOver(clip(b.met(weights), b.long))
	return b.floors[weights.Lo/stretchLength] + floorOf(b.floors[met.Lo:met.Hi])
}

func (b *termBatch[T]) sweep(weights span) {
	bound, src := b.bound(weights), b.longAt(b.met(weights))
	for k, worst := range b.worst {
		if bound < worst {
			b.worst[k] = b.Sweep(b.totals[k*b.Block:], src[k*b.Block:], b.values[weights.Lo:weights.Hi])
		}
	}
}

func (b *termBatch[T]) longAt(s span) []T {
	inside := clip(s, b.long)
	if inside == s {
		return b.values[s.Lo:s.Hi]
	}
	simd.Fill(b.padded[:s.Len()], b.infinity)
	copy(b.padded[inside.Lo-s.Lo:], b.values[inside.Lo:inside.Hi])
	return b.padded
}

// minPlusCost is for data of which nothing can be skipped.
func minPlusCost(op kernels.MinPlus, in raster.Format) float64 {
	// Seconds for each byte of a sum, and for each value read or written.
	const pairByte, value = 0.0027e-9, 0.7e-9
	return pairByte*float64(in.Sample.Size())*op.Pairs(in.Width) + value*float64(in.Width+op.Terms.Len())
}
