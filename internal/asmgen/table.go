package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// raised returns x moved up by so many words, with zeros below.
func (v isa) raised(x, zero vector, words int) vector {
	if v.wide() {
		return v.apply(asm.VALIGND, operand.U8(v.floats()-words), zero, x)
	}
	half := v.vector()
	asm.VPERM2F128(operand.U8(0x08), x, x, half)
	switch {
	case words < 4:
		return v.apply(asm.VPALIGNR, operand.U8(16-4*words), half, x)
	case words > 4:
		asm.VPSLLDQ(operand.U8(4*words-16), half, half)
	}
	return half
}

// onto returns totals in memory, joined to a vector of their own type or of uint32.
func (f fold) onto(v isa, totals operand.Mem, x vector, of number) []vector {
	parts := []vector{x}
	if of != f.out {
		var low, high operand.Op = x.AsX(), asm.XMM()
		if v.wide() {
			low, high = x.AsY(), asm.YMM()
			asm.VEXTRACTI64X4(operand.U8(1), x, high)
		} else {
			asm.VEXTRACTI128(operand.U8(1), x, high)
		}
		parts = []vector{v.apply(asm.VPMOVZXDQ, low), v.apply(asm.VPMOVZXDQ, high)}
	}
	return each(len(parts), func(k int) vector { return f.join(v)(v.load(totals.Offset(k*v.bytes)), parts[k]) })
}

// shortRows scans within each vector, and so has no ends that need other code. The second
// vector of a row overlaps the first by as much as makes the last end with the row.
func (f fold) shortRows(v isa, channels int) {
	whole := f
	if f.op == adding && !f.out.float && channels == 3 {
		// No short row's sum needs more, and the shuffle that each vector waits for then serves twice the samples.
		f.out = uint32s
	}
	words, lanes, join, zero := f.out.size/4, v.bytes/f.out.size, f.join(v), v.zero()
	scanned := func(from operand.Mem) vector {
		x := f.term(v, from)
		for by := channels * words; by < v.floats(); by *= 2 {
			x = join(x, v.raised(x, zero, by))
		}
		return x
	}
	above, dst, src, n := base("above"), base("dst"), base("src"), integer("n")
	asm.ADDQ(integer("to"), dst)
	asm.ADDQ(integer("from"), src)
	second, overlap, low := address(at(n, -1)), asm.GP64(), asm.XMM()
	asm.ANDQ(operand.U8(lanes-1), second)
	asm.INCQ(second)
	asm.IMUL3Q(operand.U8(words), address(at(second, -lanes)), overlap)
	asm.VMOVQ(overlap, low)
	// These pick for each lane the last of its channel in the vector before. It may have none in the first.
	last := v.load(v.tabulate(fmt.Sprint("lastPixel", channels*words), v.floats(), func(i int) int { return v.floats() - channels*words + i%(channels*words) }))
	lastOfFirst := v.apply(asm.VPADDD, last, v.broadcast(low))
	none := v.negative(lastOfFirst)
	repeat("row", integer("rows"), func() {
		own, i := scanned(at(src, 0)), clone(second)
		carry, first := v.choose(none, zero, v.apply(asm.VPERMD, own, lastOfFirst)), whole.onto(v, at(above, 0), own, f.out)
		asm.JMP(operand.LabelRef("test"))
		asm.Label("vector")
		own = scanned(f.in.at(src, i))
		x := join(own, carry)
		switch {
		case channels == lanes:
			asm.VMOVUPS(x, carry)
		case lanes%channels == 0:
			// The carry is alike in every pixel, so the next need not wait for its shuffle.
			asm.VMOVUPS(join(v.apply(asm.VPERMD, own, last), carry), carry)
		default:
			asm.VPERMD(x, last, carry)
		}
		v.store(whole.onto(v, whole.out.at(above, i), x, f.out), whole.out.at(dst, i))
		advance(i, lanes)
		asm.Label("test")
		asm.CMPQ(i, n)
		asm.JLT(operand.LabelRef("vector"))
		// This comes last because the row above may be the same memory.
		v.store(first, at(dst, 0))
		asm.MOVQ(dst, above)
		asm.ADDQ(scalar("dstStride"), dst)
		asm.ADDQ(scalar("srcStride"), src)
	})
}
