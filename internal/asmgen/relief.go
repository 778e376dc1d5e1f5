package main

import (
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A block has four patches in any tier, so that an AVX2 vector holds a value for each.
const patches, patchVectors = 4, sweepVectors / patches

func reliefRoutines() []routine {
	return []routine{
		{"lesser", "sweeps.lesser", "func(dst, a, b []float64)", lesserRow},
		{"face", "sweeps.face", "func(floors, line []float64, sign float64)", faceRow},
		{"graze", "sweeps.graze", "func(totals, worst, src, floors, weights, lows []float64, lead int) float64", grazeRow},
	}
}

func lesserRow(v isa) {
	dst, x, y := base("dst"), base("a"), base("b")
	overRow(length("dst"), v.bytes/8, []int{4, 1}, func(b block) {
		v.store(each(b.vectors, func(k int) vector { return v.apply(asm.VMINPD, b.at(x, 8, k), v.load(b.at(y, 8, k))) }), b.at(dst, 8, 0))
	})
}

func faceRow(v isa) {
	floor, line, sign := base("floors"), base("line"), v.apply(asm.VBROADCASTSD, scalar("sign"))
	infinity := v.apply(asm.VBROADCASTSD, v.table("infinityOfFloat64", 0, 0x7ff00000))
	repeat("patch", length("floors"), func() {
		patch := each(patchVectors, func(k int) vector {
			return v.apply(asm.VMINPD, infinity, v.apply(asm.VMULPD, at(line, k*v.bytes), sign))
		})
		v.store(patch, at(line, 0))
		asm.VMOVSD(v.acrossLanes(asm.VMINPD, 8, patch).AsX(), at(floor, 0))
		advance(line, len(patch)*v.bytes)
		advance(floor, 8)
	})
}

func grazeRow(v isa) {
	dst, worst, src, floors, blocks := base("totals"), base("worst"), base("src"), base("floors"), length("worst")
	narrow := isa{"AVX2", 8 * patches, v.pool}
	asm.SHRQ(operand.U8(2), blocks)
	repeat("block", blocks, func() {
		first, count := usefulWeights(narrow, narrow.load(at(worst, 0)), floors, 2*patchVectors*v.bytes/8)
		asm.JLE(operand.LabelRef("next"))
		weight, after := base("weights"), length("weights")
		asm.SUBQ(first, after)
		asm.LEAQ(operand.Mem{Base: weight, Index: after, Scale: 8, Disp: -8}, weight)
		totals := floatSemiring.lower(v, dst, address(operand.Mem{Base: src, Index: first, Scale: 8}), weight, count)
		for k := range patches {
			asm.VMOVSD(v.acrossLanes(asm.VMAXPD, 8, totals[k*patchVectors:][:patchVectors]).AsX(), at(worst, 8*k))
		}
		asm.Label("next")
		advance(dst, sweepVectors*v.bytes)
		advance(src, sweepVectors*v.bytes)
		advance(worst, 8*patches)
		advance(floors, 8*patches)
	})
	start := base("worst")
	greatest := narrow.load(at(start, 0))
	asm.Label("greatest")
	asm.VMAXPD(at(start, 0), greatest, greatest)
	advance(start, 8*patches)
	asm.CMPQ(start, worst)
	asm.JNE(operand.LabelRef("greatest"))
	floatSemiring.give(narrow, []vector{greatest})
}

// usefulWeights returns the span from the first to the last cell that may lower a patch, and
// leaves the flags of its count. It has no branch that depends on the data.
func usefulWeights(v isa, worst vector, floors reg.Register, cell int) (first, count reg.Register) {
	floor, low, n, next := clone(floors), base("lows"), length("weights"), integer("lead")
	first, end := clone(n), clone(operand.U32(0))
	asm.NEGQ(next)
	repeat("cell", length("lows"), func() {
		start, mask := clone(next), v.vector()
		advance(next, cell)
		asm.VCMPPD(operand.U8(less), worst, v.apply(asm.VADDPD, at(floor, 0), v.apply(asm.VBROADCASTSD, at(low, 0))), mask)
		asm.VTESTPD(mask, mask)
		asm.CMOVQNE(next, end)
		asm.CMOVQEQ(n, start)
		asm.CMPQ(start, first)
		asm.CMOVQLT(start, first)
		advance(floor, 2*8)
		advance(low, 8)
	})
	asm.TESTQ(first, first)
	asm.CMOVQLT(clone(operand.U32(0)), first)
	asm.CMPQ(end, n)
	asm.CMOVQGT(n, end)
	asm.SUBQ(first, end)
	return first, end
}
