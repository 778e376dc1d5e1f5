package minplus

import (
	"context"
	"fmt"

	"github.com/gpuimg/gpuimg/kernels"
)

// output is the terms that a shortcut lowers, from +Inf.
type output[T Number] struct {
	values []T
	kernels.Span
}

func (o output[T]) lower(t int, v T) {
	if i := t - o.Lo; uint(i) < uint(len(o.values)) && v < o.values[i] {
		o.values[i] = v + 0
	}
}

// from returns the output as a sequence that starts at that index sees it.
func (o output[T]) from(start int) output[T] {
	return output[T]{o.values, kernels.Span{Lo: o.Lo - start, Hi: o.Hi - start}}
}

const (
	// fewPieces cost no more than one search of a convex or concave operand.
	fewPieces = 4
	// An operand of up to mostPieces beats all pairs if they average pieceLength samples.
	mostPieces, pieceLength = 32, 256
)

// shape is what the differences of a sequence show.
type shape[T Number] struct {
	values          []T // without +Inf at either end
	start           int
	convex, concave bool
	// pieces are the runs of finite samples with one slope. Counting stops after mostPieces.
	pieces []kernels.Span
}

func shapeOf[T Number](values []T) shape[T] {
	_, above := infinities[T]()
	s := shape[T]{convex: true, concave: true}
	s.values, s.start = trimInf(values)
	v := s.values
	for lo, hi := 0, 0; lo < len(v) && (s.convex || s.concave || len(s.pieces) <= mostPieces); lo = hi {
		if hi = lo + 1; v[lo] == above {
			s.convex, s.concave = false, false
			continue
		}
		for hi < len(v) && v[hi] != above && v[hi]-v[hi-1] == v[lo+1]-v[lo] {
			hi++
		}
		if len(s.pieces) <= mostPieces {
			s.pieces = append(s.pieces, kernels.Span{Lo: lo, Hi: hi})
		}
		// Inside a piece nothing bends, so only the samples on each side of a joint can.
		for i := max(lo-1, 1); i <= lo && i+1 < len(v); i++ {
			before, after := v[i]-v[i-1], v[i+1]-v[i]
			s.convex, s.concave = s.convex && before <= after, s.concave && before >= after
		}
	}
	return s
}

// method lowers out to the convolution of f and g.
type method[T Number] func(ctx context.Context, out output[T], f, g shape[T]) error

// shortcut returns a way to convolve f and g without trying all pairs, and its name, or nil.
// Their sums and differences must be exact.
func shortcut[T Number](f, g []T) (func(context.Context, output[T]) error, string) {
	a, b := shapeOf(f), shapeOf(g)
	use := func(m method[T], other, shaped shape[T]) func(context.Context, output[T]) error {
		return func(ctx context.Context, out output[T]) error {
			return m(ctx, out.from(a.start+b.start), other, shaped)
		}
	}
	if len(a.pieces) < len(b.pieces) {
		a, b = b, a
	}
	byPieces := fmt.Sprintf("linear pieces (%d)", len(b.pieces))
	switch {
	case a.concave && b.concave:
		return use(bothConcave, a, b), "both concave"
	case len(b.pieces) <= fewPieces:
		return use(linearPieces, a, b), byPieces
	case b.convex:
		return use(oneConvex, a, b), "one convex"
	case a.convex:
		return use(oneConvex, b, a), "one convex"
	case b.concave:
		return use(oneConcave, a, b), "one concave"
	case a.concave:
		return use(oneConcave, b, a), "one concave"
	case len(b.pieces) <= min(mostPieces, len(b.values)/pieceLength):
		return use(linearPieces, a, b), byPieces
	}
	return nil, ""
}
