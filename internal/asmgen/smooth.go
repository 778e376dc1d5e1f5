package main

import (
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

func smooths() []routine {
	return []routine{
		{"smoothColumns", "smoothColumns", "func(dst []int16, rows [][]byte, weights []uint32, ahead []byte)", smoothColumns},
		{"smoothRow", "smoothRow", "func(dst []byte, src []int16, weights []uint32, step int, ahead []byte)", smoothRow},
		{"andWords", "andWords", "func(row []byte) uint64", andWords},
		{"dropAlpha", "dropAlpha", "func(dst, src []byte, n int)", dropAlpha},
		{"addAlpha", "addAlpha", "func(dst, src []byte, n int)", addAlpha},
	}
}

// overPairs runs body for each weight of a simd.Fixed but the last, which is
// the centre's and is returned.
func (v isa) overPairs(b block, body func(w vector)) vector {
	weight, pairs := base("weights"), length("weights")
	asm.DECQ(pairs)
	asm.JZ(operand.LabelRef(b.label("centre")))
	repeat(b.label("pair"), pairs, func() {
		body(v.broadcast(at(weight, 0)))
		advance(weight, 4)
	})
	asm.Label(b.label("centre"))
	return v.broadcast(at(weight, 0))
}

// smoothColumns interleaves the bytes of two mirrored rows, so that one
// instruction widens, adds and scales them.
func smoothColumns(v isa) {
	dst, rows, last := base("dst"), base("rows"), length("rows")
	asm.IMUL3Q(operand.U8(sliceBytes), last, last)
	asm.LEAQ(operand.Mem{Base: rows, Index: last, Scale: 1, Disp: -sliceBytes}, last)
	times64, black, zero := v.splat("bytes64", 0x40404040), v.splat("black", 0xc000c000), v.zero()
	unpacks := []func(...operand.Op){asm.VPUNPCKLBW, asm.VPUNPCKHBW}
	overRow(length("dst"), v.bytes, []int{4, 2, 1}, func(b block) {
		totals, top, bottom := each(2*b.vectors, func(int) vector { return v.load(black) }), clone(rows), clone(last)
		b.prefetch(b.at(base("ahead"), 1, 0), 1)
		centre := v.apply(asm.VPSUBW, v.overPairs(b, func(w vector) {
			above, below := runAt(top, 0, b.index), runAt(bottom, 0, b.index)
			for k := range b.vectors {
				x, y := v.load(at(above, k*v.bytes)), v.load(at(below, k*v.bytes))
				for half, unpack := range unpacks {
					v.subtractScaled(totals[2*k+half], v.apply(asm.VPMADDUBSW, times64, v.apply(unpack, y, x)), w)
				}
			}
			advance(top, sliceBytes)
			advance(bottom, -sliceBytes)
		}), zero)
		middle := runAt(top, 0, b.index)
		for k := range b.vectors {
			x := v.load(at(middle, k*v.bytes))
			for half, unpack := range unpacks {
				total := totals[2*k+half]
				asm.VPADDW(v.apply(asm.VPMULHUW, centre, v.apply(unpack, x, zero)), total, total)
			}
			v.store(v.inOrder(totals[2*k], totals[2*k+1]), b.at(dst, 2, k))
		}
	})
}

func (v isa) subtractScaled(total, x, weight vector) {
	asm.VPSUBW(v.apply(asm.VPMULHRSW, weight, x), total, total)
}

func smoothRow(v isa) {
	// This moves black back to zero, and rounds.
	smoothRowTo(v, v.splat("rounding", 0x80808080), func(_ block, _ int, sum vector) vector { return v.apply(asm.VPSRLW, operand.U8(8), sum) })
}

// smoothRowTo adds sums, in 1/256 of a level, to start, and stores the levels that finish makes of vector k of them.
func smoothRowTo(v isa, start vector, finish func(b block, k int, sum vector) vector) {
	dst, src, step := base("dst"), base("src"), integer("step")
	asm.ADDQ(step, step)
	last := address(at(length("weights"), -1))
	asm.IMULQ(step, last)
	asm.LEAQ(operand.Mem{Base: src, Index: last, Scale: 2}, last)
	overRow(length("dst"), v.bytes, []int{4, 2, 1}, func(b block) {
		totals := each(2*b.vectors, func(int) vector { return v.load(start) })
		left, right := address(b.at(src, 2, 0)), address(b.at(last, 2, 0))
		b.prefetch(b.at(base("ahead"), 1, 0), 1)
		centre := v.overPairs(b, func(w vector) {
			for k, total := range totals {
				v.subtractScaled(total, v.apply(asm.VPADDW, at(right, k*v.bytes), v.load(at(left, k*v.bytes))), w)
			}
			asm.ADDQ(step, left)
			asm.SUBQ(step, right)
		})
		for k, total := range totals {
			x := v.load(at(left, k*v.bytes))
			v.subtractScaled(total, v.apply(asm.VPADDW, x, x), centre)
			totals[k] = finish(b, k, total)
		}
		v.store(v.packAll(asm.VPACKUSWB, totals), b.at(dst, 1, 0))
	})
}

// andWords returns the AND of the row's 64-bit words. Where the row is not a
// whole number of them, some are counted from its end.
func andWords(v isa) {
	row, all := base("row"), v.splat("allBits", 1<<32-1)
	overRow(length("row"), v.bytes, []int{4, 1}, func(b block) {
		x := v.load(b.at(row, 1, 0))
		for k := 1; k < b.vectors; k++ {
			asm.VANDPS(b.at(row, 1, k), x, x)
		}
		asm.VANDPS(x, all, all)
	})
	spill, word := asm.AllocLocal(v.bytes), asm.GP64()
	asm.VMOVUPS(all, spill)
	asm.MOVQ(spill, word)
	for i := 8; i < v.bytes; i += 8 {
		asm.ANDQ(spill.Offset(i), word)
	}
	asm.Store(word, asm.ReturnIndex(0))
}

func dropAlpha(v isa) {
	src := base("src")
	colours := v.load(v.shuffle("colours", func(i int) int { return i%16 + i%16/3 }))
	together := v.load(v.tabulate("threeOfFour", v.floats(), func(i int) int { return i + i/3 }))
	overRow(integer("n"), v.floats(), []int{4, 1}, func(b block) {
		dst := b.pixels("dst", 3)
		b.prefetch(b.at(src, 4, 0).Offset(lead), 4)
		for k := range b.vectors {
			x := v.apply(asm.VPERMD, v.apply(asm.VPSHUFB, colours, v.load(b.at(src, 4, k))), together)
			if to := dst.Offset(3 * k * b.lanes); k < b.vectors-1 {
				// The next store covers the last quarter.
				asm.VMOVUPS(x, to)
			} else {
				v.storeLow(x, 3*b.lanes, to)
			}
		}
	})
}

func addAlpha(v isa) {
	dst, rgb, opaque := base("dst"), picker{u8, 3}, v.splat("opaque", 0xff000000)
	spread := v.load(v.shuffle("spreadColours", func(i int) int { return i - i/4 - rgb.start(v, i/16, 0) }))
	overRow(integer("n"), v.floats(), []int{4, 1}, func(b block) {
		src := b.pixels("src", 3)
		b.prefetch(b.at(dst, 4, 0).Offset(lead), 4)
		for k := range b.vectors {
			x := v.loadLanes(func(lane int) operand.Mem { return src.Offset(3*k*b.lanes + rgb.start(v, lane, 0)) })
			asm.VMOVUPS(v.apply(asm.VORPS, opaque, v.apply(asm.VPSHUFB, spread, x)), b.at(dst, 4, k))
		}
	})
}
