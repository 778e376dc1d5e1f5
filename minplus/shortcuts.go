package minplus

import (
	"context"
	"sort"

	"github.com/gpuimg/gpuimg/kernels"
)

// cancelled looks at ctx once in many steps.
func cancelled(ctx context.Context, step int) bool { return step%chunk == 0 && ctx.Err() != nil }

// bothConcave tries the two ends of each term's range, since its sums are concave too.
func bothConcave[T Number](ctx context.Context, out output[T], a, b shape[T]) error {
	f, g := a.values, b.values
	for t := max(out.Lo, 0); t < min(out.Hi, len(f)+len(g)-1) && min(len(f), len(g)) > 0; t++ {
		first, last := max(0, t-len(g)+1), min(t, len(f)-1)
		out.lower(t, min(f[first]+g[t-first], f[last]+g[t-last]))
	}
	return ctx.Err()
}

// linearPieces takes a sliding minimum for each piece of b. Along one piece, two samples of f never change their order.
func linearPieces[T Number](ctx context.Context, whole output[T], a, b shape[T]) error {
	_, above := infinities[T]()
	f, room := a.values, make([]int32, len(a.values))
	for _, piece := range b.pieces {
		g, out, queue := b.values[piece.Lo:piece.Hi], whole.from(piece.Lo), room[:0]
		for t := 0; t < min(out.Hi, len(f)+len(g)-1) && !cancelled(ctx, t); t++ {
			if len(queue) > 0 && t-int(queue[0]) == len(g) {
				queue = queue[1:]
			}
			if t < len(f) && f[t] != above {
				n, newest := len(queue), f[t]+g[0]
				for n > 0 && f[queue[n-1]]+g[t-int(queue[n-1])] >= newest {
					n--
				}
				queue = append(queue[:n], int32(t))
			}
			if len(queue) > 0 {
				out.lower(t, f[queue[0]]+g[t-int(queue[0])])
			}
		}
	}
	return ctx.Err()
}

// oneConvex solves the middle term and then each half, since with a convex b the first best s never falls as t rises.
func oneConvex[T Number](ctx context.Context, out output[T], a, b shape[T]) error {
	_, above := infinities[T]()
	f, g := a.values, b.values
	var solve func(terms kernels.Span, first, last int)
	solve = func(terms kernels.Span, first, last int) {
		if terms.Lo >= terms.Hi || terms.Len() > chunk && ctx.Err() != nil {
			return
		}
		t := (terms.Lo + terms.Hi) / 2
		from := max(first, t-len(g)+1)
		best, least := min(from, last), above
		for s := from; s <= min(last, t); s++ {
			if f[s] != above && f[s]+g[t-s] < least {
				best, least = s, f[s]+g[t-s]
			}
		}
		out.lower(t, least)
		solve(kernels.Span{Lo: terms.Lo, Hi: t}, first, best)
		solve(kernels.Span{Lo: t + 1, Hi: terms.Hi}, best, last)
	}
	solve(kernels.Span{Lo: max(out.Lo, 0), Hi: out.Hi}, 0, len(f)-1)
	return ctx.Err()
}

// oneConcave cuts a into blocks as long as b. A block's pairs make two triangles, and in each
// a sample that has entered stays: one as t rises from its start, one as t falls from its end.
func oneConcave[T Number](ctx context.Context, out output[T], a, b shape[T]) error {
	n := len(b.values)
	tr := triangle[T]{f: a.values, g: b.values}
	for s := 0; s < len(a.values) && ctx.Err() == nil; s += n {
		tr.s, tr.t, tr.way = s, s, 1
		tr.sweep(ctx, out)
		if s+n < out.Hi {
			tr.s, tr.t, tr.way = s+n-1, s+2*n-2, -1
			tr.sweep(ctx, out)
		}
	}
	return ctx.Err()
}

// triangle is the pairs in which f(s + way*i) enters at step i, and step k is the term t + way*k.
type triangle[T Number] struct {
	f, g      []T
	s, t, way int
	// leaders has the newest last. With a concave g, an older sample that overtakes a newer one stays ahead.
	leaders []leader
}

// leader is the sample that entered at one step and is the best until another.
type leader struct{ entered, until int }

func (tr *triangle[T]) sum(entered, step int) T {
	return tr.f[tr.s+tr.way*entered] + tr.g[tr.t-tr.s+tr.way*(step-entered)]
}

func (tr *triangle[T]) sweep(ctx context.Context, out output[T]) {
	_, above := infinities[T]()
	tr.leaders = tr.leaders[:0]
	for step := 0; step < len(tr.g) && !cancelled(ctx, step); step++ {
		if n := len(tr.leaders); n > 0 && tr.leaders[n-1].until == step {
			tr.leaders = tr.leaders[:n-1]
		}
		if s := tr.s + tr.way*step; s < len(tr.f) && tr.f[s] != above {
			tr.enter(step)
		}
		if n := len(tr.leaders); n > 0 {
			out.lower(tr.t+tr.way*step, tr.sum(tr.leaders[n-1].entered, step))
		}
	}
}

func (tr *triangle[T]) enter(step int) {
	until := len(tr.g)
	for n := len(tr.leaders); n > 0; n-- {
		rival := tr.leaders[n-1]
		behind := func(later int) bool { return tr.sum(step, step+later) >= tr.sum(rival.entered, step+later) }
		if behind(0) {
			return
		}
		if left := rival.until - 1 - step; behind(left) {
			until = step + sort.Search(left, behind)
			break
		}
		tr.leaders = tr.leaders[:n-1]
	}
	tr.leaders = append(tr.leaders, leader{step, until})
}
