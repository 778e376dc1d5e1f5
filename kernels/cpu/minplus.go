package cpu

import (
	"image"
	"math"
	"slices"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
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

// minPlusStages runs [kernels.MinPlus], after finding the limits of each stretch of the input.
func minPlusStages(routines *simd.Set, op kernels.MinPlus, in, out raster.Format) []stage {
	switch in.Sample {
	case raster.Int32:
		return sweepStages(routines, routines.Int32Sweeper(), kernels.Infinity32, op, in, out)
	case raster.Int64:
		return sweepStages(routines, routines.Int64Sweeper(), kernels.Infinity64, op, in, out)
	}
	return sweepStages(routines, routines.Float64Sweeper(), math.Inf(1), op, in, out)
}

func sweepStages[T simd.Term](routines *simd.Set, w simd.Sweeper[T], infinity T, op kernels.MinPlus, in, out raster.Format) []stage {
	pair := sequences{upTo(op.Split), span{Lo: op.Split, Hi: in.Width}}
	if pair.short.Len() > pair.long.Len() {
		pair.short, pair.long = pair.long, pair.short
	}
	p, limits := &minPlus[T]{arithmetic: arithmetic[T]{w, infinity}, sequences: pair, op: op}, in
	limits.Width = pair.stretches()
	var coarsened []stage
	if in.Sample.Size() == 8 && routines.Tier() != Go && worthScreening(op, in) {
		p.coarse = &arithmetic[int32]{routines.Int32Sweeper(), kernels.Infinity32}
		row := raster.Format{Width: 2*pair.stretches() + in.Width, Height: 1, Channels: 1, Sample: raster.Int32}
		limits.Width, coarsened = 2*limits.Width, []stage{{primitive: coarsening[T]{pair, infinity}, out: row, rereads: true, readWhole: true}}
	}
	first, last := stage{primitive: stretchLimits[T]{pair, infinity}, out: limits}, stage{primitive: p, out: out, rereads: true}
	return slices.Concat([]stage{first}, coarsened, []stage{last})
}

// sequences is where the two lie in the input.
type sequences struct{ short, long span }

func (q sequences) width() int { return q.short.Len() + q.long.Len() }

func (q sequences) stretches() int { return ceil.Div(q.width(), stretchLength) }

func (q sequences) reads(rect) rect { return rect{upTo(q.width()), upTo(1)} }

// arithmetic is min-plus on one type.
type arithmetic[T simd.Term] struct {
	simd.Sweeper[T]
	infinity T
}

// stretchLimits finds the floor of each stretch, which is its least value. If the result
// is twice as wide, it goes on with the greatest that is finite, or failing any, -infinity.
type stretchLimits[T simd.Term] struct {
	sequences
	infinity T
}

func (stretchLimits[T]) shape() shape { return shape{cost: 16, alone: true, cell: image.Pt(64, 1)} }

func (stretchLimits[T]) scratchBytes(rect) int64 { return 0 }

func (p stretchLimits[T]) run(_ *scratch, dst view, src []view) error {
	limits := raster.Cast[T](dst.row(0, dst.x))
	for i := range limits {
		k := dst.x.Lo + i
		if values := raster.Cast[T](src[0].row(0, part(upTo(p.width()), k%p.stretches(), stretchLength))); k < p.stretches() {
			limits[i] = floorOf(values)
		} else {
			limits[i] = greatestBelow(values, p.infinity)
		}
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
	arithmetic[T]
	sequences
	op kernels.MinPlus
	// coarse is set if there is a [screen].
	coarse *arithmetic[int32]
}

func (p *minPlus[T]) shape() shape {
	terms := batchTerms * ceil.Div(tilePairs/batchTerms, p.short.Len()+32)
	return shape{cost: 1 + int(4*p.op.Pairs(p.width())/float64(p.width())), alone: true, cell: image.Pt(terms, 1)}
}

func (*minPlus[T]) scratchBytes(rect) int64 { return floatBytes(4, 2*(stretchLength+batchTerms)) }

func (p *minPlus[T]) run(s *scratch, dst view, src []view) error {
	before := src[1].row(0, src[1].x)
	b := boundedBatch[T]{
		newTermBatch(s, p.arithmetic, p.sequences, raster.Cast[T](src[0].row(0, src[0].x))),
		raster.Cast[T](before)[:p.stretches()], take[T](s, batchTerms/p.Block),
	}
	var sieve screen[T]
	if p.coarse != nil {
		sieve = screen[T]{newTermBatch(s, *p.coarse, p.sequences, raster.Cast[int32](before)[2*p.stretches():]), take[int32](s, batchTerms), take[int32](s, batchTerms)}
	}
	for i := range ceil.Div(dst.x.Len(), batchTerms) {
		terms := part(dst.x, i, batchTerms)
		b.first = p.op.Terms.Lo + terms.Lo
		left, done := b.start()
		if p.coarse != nil && left.Len() >= fewestScreened {
			left.Lo = sieve.sift(s.ctx, &b, left)
		}
		for k := left.Lo; k < left.Hi && s.ctx.Err() == nil; k++ {
			if k != done {
				b.sweep(k, upTo(len(b.worst)))
			}
		}
		if err := s.ctx.Err(); err != nil {
			return err
		}
		copy(raster.Cast[T](dst.row(0, terms)), b.totals)
	}
	return nil
}

// minPlusCost is for data of which nothing can be skipped.
func minPlusCost(op kernels.MinPlus, in raster.Format) float64 {
	// Seconds for a sum of 32 bits, and for each value read or written.
	const pair, value = 0.0113e-9, 0.6e-9
	slower := 1.0
	if in.Sample.Size() == 8 {
		if slower = 2.4; worthScreening(op, in) {
			slower = 1.3
		}
	}
	return slower*pair*op.Pairs(in.Width) + value*float64(in.Width+op.Terms.Len())
}
