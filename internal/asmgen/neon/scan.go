package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// squares is simd.SumOfSquares.
const squares = kernels.Highest + 1

// fold is simd.Fold.
type fold struct {
	op      kernels.Combine
	in, out raster.Sample
}

// scans covers sums, and so tables. Running minima and maxima are left to plain Go.
func scans() (all []routine) {
	const (
		ofColumns = "func(total, dst, src []byte, to, from, dstStride, srcStride, rows, store int)"
		ofRow     = "func(total, dst, src, carry []byte, n, step, slip, store int)"
	)
	folds := []fold{{kernels.Sum, raster.Uint32, raster.Uint32}, {kernels.Sum, raster.Uint32, raster.Uint64}, {kernels.Sum, raster.Float32, raster.Float32}}
	for _, types := range [][2]raster.Sample{
		{raster.Uint8, raster.Uint32}, {raster.Uint8, raster.Uint64}, {raster.Uint16, raster.Uint32}, {raster.Uint16, raster.Uint64},
		{raster.Uint64, raster.Uint64}, {raster.Float32, raster.Float64}, {raster.Float64, raster.Float64},
	} {
		folds = append(folds, fold{kernels.Sum, types[0], types[1]}, fold{squares, types[0], types[1]})
	}
	for _, f := range folds {
		name := strings.NewReplacer("uint", "Uint", "float", "Float").Replace(fmt.Sprintf("%s%vTo%v", [...]string{kernels.Sum: "Sum", squares: "Squares"}[f.op], f.in, f.out))
		index := fmt.Sprintf("[%d][%d][%d]", f.op, f.in, f.out)
		all = append(all, routine{"accumulate" + name, "scans.accumulate" + index, ofColumns, f.accumulate})
		for i := range raster.MaxChannels {
			all = append(all, routine{fmt.Sprint("lagged", name, "By", i+1), fmt.Sprintf("scans.lagged%s[%d]", index, i), ofRow, func() { f.lagged(i + 1) }})
		}
	}
	return all
}

// plus returns the addition of totals.
func (f fold) plus() instruction {
	switch f.out {
	case raster.Float32:
		return fadd
	case raster.Float64:
		return fadd.double()
	}
	return add.on(f.out.Size())
}

// terms returns what n samples add to their totals. Integers are left as narrow as they can be.
func (f fold) terms(from memory, n int) run {
	r := loadRun(from, f.in.Size(), n)
	if f.in.IsFloat() && f.in != f.out {
		r = r.doubled(func(k int, x vector) vector { return fcvtl.half(k % 2).of(x) })
	}
	switch {
	case f.op != squares:
	case f.in.IsFloat():
		fmul.double().update(r.vectors, r.vectors)
	case r.size < 8:
		r = r.long(umull, r)
	default:
		for _, x := range r.vectors {
			low, high := uzp1.on(4).of(x, x), uzp2.on(4).of(x, x)
			umlal.on(4).into(shl(8, 33).into(x, umull.on(4).of(low, high)), low, low)
		}
	}
	return r
}

// join adds r to totals of that size, which is no smaller.
func (f fold) join(totals []vector, size int, r run) []vector {
	if r.size == size {
		return f.plus().update(totals, r.vectors)
	}
	r.widened(size/2).addTo(totals, uaddw)
	return totals
}

// accumulate sums a row's last pair of vectors first and stores it last, so that where it overlaps the others no sample is added twice.
func (f fold) accumulate() {
	in, out := f.in.Size(), f.out.Size()
	total, dst, src := base("total"), base("dst").indexed(integer("to"), 1), base("src").indexed(integer("from"), 1)
	tail := block{compute("LSR", immediate(int(log2(out))), length("total").plus(-pairBytes)), pairBytes / out}
	sums := func(b block) []vector {
		return f.join(load(b.in(total, out), b.n*out), out, f.terms(b.in(src, in), b.n))
	}
	// A simd.Store of zero drops the results.
	for condition, rows := range [][]scalar{{total}, {total, dst}} {
		put := func(b block, values []vector) {
			for _, row := range rows {
				store(values, b.in(row, out))
			}
		}
		unless(integer("store"), [...]string{"NE", "EQ"}[condition], immediate(0), func() {
			repeat(parameter("rows"), func() {
				last := sums(tail)
				inSteps(tail.index, []int{4 * tail.n, tail.n}, func(b block) { put(b, sums(b)) })
				put(tail, last)
				emit("ADD", integer("dstStride"), dst)
				emit("ADD", integer("srcStride"), src)
			})
		})
	}
}

// window adds up a power of two of pixels for each of n lanes, in lanes no wider than their sum needs.
func (f fold) window(from memory, pixel, pixels, n int) run {
	if pixels == 1 {
		return f.terms(from, n)
	}
	a, b := f.window(from, pixel, pixels/2, n), f.window(from.plus(pixels/2*pixel), pixel, pixels/2, n)
	switch {
	case a.size == f.out.Size():
		f.plus().update(a.vectors, b.vectors)
	case pixels == 2:
		return a.long(uaddl, b)
	default:
		add.on(a.size).update(a.vectors, b.vectors)
	}
	return a
}

// lagged follows simd.Set.Prefix.
func (f fold) lagged(channels int) {
	in, out := f.in.Size(), f.out.Size()
	pairs := 1 + channels%2*(channels-1)
	total, dst, src, carry, step := base("total"), base("dst"), base("src"), base("carry"), integer("step")
	b, earlier, unslipped := block{clone(immediate(0)), pairBytes / out}, load(carry.at(0), pairs*pairBytes), total.indexed(integer("slip"), 1)
	repeat(compute("LSR", immediate(int(log2(b.n))), integer("n")), func() {
		sums := f.join(earlier[:2], out, f.window(b.in(src, in), channels*in, pairs*b.n/channels, b.n))
		results := []vector{sums[0].copy(), sums[1].copy()}
		if pairs > 1 {
			for k, later := range slices.Concat(earlier[2:], results) {
				later.copyInto(earlier[k])
			}
		}
		unless(total, "EQ", immediate(0), func() {
			store(f.plus().update(results, load(b.in(unslipped, out), pairBytes)), b.in(total, out))
		})
		store(results, b.in(dst, out))
		emit("ADD", step, b.index)
	})
	store(earlier, carry.at(0))
}
