package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func sheets() []routine {
	const down = "func(dst []uint32, src []byte, n, rows, side int)"
	all := []routine{
		{"copyRows", "sheets.copyRows", "func(dst, src []byte, to, from, dstStride, srcStride, rows, n int)", copyRows},
		{"rearrange", "sheets.rearrange", "func(pix []byte, to, from, stride, rows int, picks *[16]byte)", rearrange},
		{"rollDownWeighed", "sheets.rollDownWeighed", down, roller{counter: 4, in: u8, weighed: true}.rollDown},
	}
	for i, in := range []sample{u8, u16} {
		all = append(all, routine{"rollDown" + in.String(), fmt.Sprintf("sheets.rollDown[%d]", i), down, roller{counter: 4, in: in}.rollDown})
	}
	return all
}

// copyRows has a loop for rows of at most two vectors, and one that takes longer rows by pairs of vectors.
func copyRows(v isa) {
	dst, src, n, dstStride, srcStride := base("dst"), base("src"), integer("n"), integer("dstStride"), integer("srcStride")
	asm.ADDQ(integer("to"), dst)
	asm.ADDQ(integer("from"), src)
	move := func(i reg.Register, vectors int) {
		b := block{i, vectors, v.bytes}
		v.store(each(vectors, func(k int) vector { return v.load(b.at(src, 1, k)) }), b.at(dst, 1, 0))
	}
	eachRow := func(label string, vectors int, body func(i, last reg.Register)) {
		last := address(at(n, -vectors*v.bytes))
		repeat(label, integer("rows"), func() {
			body(clone(operand.U32(0)), last)
			move(last, vectors)
			asm.ADDQ(dstStride, dst)
			asm.ADDQ(srcStride, src)
		})
	}
	asm.CMPQ(n, operand.U32(2*v.bytes))
	asm.JGT(operand.LabelRef("long"))
	eachRow("shortRow", 1, func(i, _ reg.Register) { move(i, 1) })
	asm.JMP(operand.LabelRef("done"))
	asm.Label("long")
	eachRow("longRow", 2, func(i, last reg.Register) {
		asm.Label("pair")
		move(i, 2)
		advance(i, 2*v.bytes)
		asm.CMPQ(i, last)
		asm.JLT(operand.LabelRef("pair"))
	})
	asm.Label("done")
}

func rearrange(isa) {
	row, to, from, stride := base("pix"), integer("to"), integer("from"), integer("stride")
	picks, x := asm.XMM(), asm.XMM()
	asm.VMOVDQU(at(integer("picks"), 0), picks)
	repeat("row", integer("rows"), func() {
		target := operand.Mem{Base: row, Index: to, Scale: 1}
		asm.VMOVDQU(operand.Mem{Base: row, Index: from, Scale: 1}, x)
		asm.VPSHUFB(picks, x, x)
		asm.VPBLENDVB(picks, target, x, x)
		asm.VMOVDQU(x, target)
		asm.ADDQ(stride, row)
	})
}

// rollDown goes down a few columns at a time, whose sums stay in registers.
func (r roller) rollDown(v isa) {
	n, size := integer("n"), int(r.in)
	overRow(n, v.floats(), []int{4, 2, 1}, func(b block) {
		enter, to := address(b.at(base("src"), size, 0)), address(b.at(base("dst"), 4, 0))
		leave, sums := clone(enter), each(b.vectors, func(int) vector { return v.zero() })
		join := func(instruction func(...operand.Op), row operand.Mem) {
			for k, sum := range sums {
				instruction(r.term(v, row.Offset(k*b.lanes*size)), sum, sum)
			}
			asm.LEAQ(operand.Mem{Base: row.Base, Index: n, Scale: uint8(size)}, row.Base)
		}
		repeat(b.label("first"), integer("side"), func() { join(asm.VPADDD, at(enter, 0)) })
		left := integer("rows")
		asm.JMP(operand.LabelRef(b.label("whole")))
		asm.Label(b.label("row"))
		join(asm.VPADDD, at(enter, 0))
		join(asm.VPSUBD, at(leave, 0))
		asm.Label(b.label("whole"))
		v.store(sums, at(to, 0))
		asm.LEAQ(operand.Mem{Base: to, Index: n, Scale: 4}, to)
		asm.DECQ(left)
		asm.JNZ(operand.LabelRef(b.label("row")))
	})
}
