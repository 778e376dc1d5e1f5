package main

import (
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

func smooths() []routine {
	return []routine{
		{"smoothColumns", "smoothColumns", "func(dst []int16, rows [][]byte, weights []uint32, at int)", smoothColumns},
		{"smoothRow", "smoothRow", "func(dst []byte, src []int16, weights []uint32, step int)", smoothRow},
		{"andWords", "andWords", "func(row []byte) uint32", andWords},
	}
}

// overPairs runs body for each weight of a simd.Fixed.
func (v isa) overPairs(b block, body func(w vector)) {
	weight := base("weights")
	repeat(b.label("pair"), length("weights"), func() {
		body(v.broadcast(at(weight, 0)))
		advance(weight, 4)
	})
}

// smoothColumns interleaves the bytes of two mirrored rows, so that one
// instruction widens, adds and scales them.
func smoothColumns(v isa) {
	dst, rows, last, start := base("dst"), base("rows"), length("rows"), integer("at")
	asm.IMUL3Q(operand.U8(sliceBytes), last, last)
	asm.LEAQ(operand.Mem{Base: rows, Index: last, Scale: 1, Disp: -2 * sliceBytes}, last)
	times64, zero := v.splat("bytes64", 0x40404040), v.splat("fixedZero", 0xc000c000)
	overRow(length("dst"), v.bytes, []int{4, 2, 1}, func(b block) {
		totals := each(2*b.vectors, func(int) vector { return v.load(zero) })
		top, bottom, offset := clone(rows), clone(last), address(b.at(start, 1, 0))
		b.prefetch(bottom, 1, 2, offset, 1)
		v.overPairs(b, func(w vector) {
			above, below := runAt(top, 0, offset), runAt(bottom, 0, offset)
			for k := range b.vectors {
				x, y := v.load(at(above, k*v.bytes)), v.load(at(below, k*v.bytes))
				for half, unpack := range []func(...operand.Op){asm.VPUNPCKLBW, asm.VPUNPCKHBW} {
					v.subtractScaled(totals[2*k+half], v.apply(asm.VPMADDUBSW, times64, v.apply(unpack, y, x)), w)
				}
			}
			advance(top, sliceBytes)
			advance(bottom, -sliceBytes)
		})
		for k := range b.vectors {
			v.store(v.inOrder(totals[2*k], totals[2*k+1]), b.at(dst, 2, k))
		}
	})
}

func (v isa) subtractScaled(total, x, weight vector) {
	asm.VPSUBW(v.apply(asm.VPMULHRSW, weight, x), total, total)
}

func smoothRow(v isa) {
	dst, src, step := base("dst"), base("src"), integer("step")
	asm.ADDQ(step, step)
	last := address(at(length("weights"), -1))
	asm.IMULQ(step, last)
	asm.LEAQ(operand.Mem{Base: src, Index: last, Scale: 2}, last)
	// Sums are in 1/256 of a level. This takes the zero back out, and rounds.
	start := v.splat("fixedRounding", 0x80808080)
	overRow(length("dst"), v.bytes, []int{4, 2, 1}, func(b block) {
		totals := each(2*b.vectors, func(int) vector { return v.load(start) })
		left, right := address(b.at(src, 2, 0)), address(b.at(last, 2, 0))
		v.overPairs(b, func(w vector) {
			for k, total := range totals {
				v.subtractScaled(total, v.apply(asm.VPADDW, at(right, k*v.bytes), v.load(at(left, k*v.bytes))), w)
			}
			asm.ADDQ(step, left)
			asm.SUBQ(step, right)
		})
		levels := each(len(totals), func(k int) vector { return v.apply(asm.VPSRLW, operand.U8(8), totals[k]) })
		v.store(v.packAll(asm.VPACKUSWB, levels), b.at(dst, 1, 0))
	})
}

// andWords returns the AND of the row's 32-bit words. Where the row is not a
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
	spill, word := asm.AllocLocal(v.bytes), asm.GP32()
	asm.VMOVUPS(all, spill)
	asm.MOVL(spill, word)
	for i := 4; i < v.bytes; i += 4 {
		asm.ANDL(spill.Offset(i), word)
	}
	asm.Store(word, asm.ReturnIndex(0))
}
