package main

import (
	"slices"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// lagger makes the windows that simd.Set.Prefix describes.
type lagger struct {
	isa
	fold
	combine  func(a, b vector) vector
	channels int
	// Sample i of src is where the current window starts in memory.
	src, i, step reg.Register
}

// over combines that many pixels, from the given one on, for each lane.
func (l lagger) over(row reg.Register, first, pixels int) vector {
	if pixels == 1 {
		return l.term(l.isa, l.in.at(row, l.i).Offset(first*l.channels*l.in.size))
	}
	return l.combine(l.over(row, first, pixels/2), l.over(row, first+pixels/2, pixels/2))
}

// windows returns a function that emits the current one. If that is a vector of
// many pixels it loads only the leading half. The trailing half is the same moved
// by half a vector, so it is half of that and half of the last turn's.
func (l lagger) windows(pixels int) func() vector {
	if l.channels == 3 || pixels < 4 {
		return func() vector { return l.over(l.src, 0, pixels) }
	}
	later := address(at(l.src, pixels/2*l.channels*l.in.size))
	leading, trailing, direction := clone(later), clone(l.src), asm.XMM()
	asm.TESTQ(l.step, l.step)
	asm.CMOVQLT(l.src, leading)
	asm.CMOVQLT(later, trailing)
	asm.VMOVQ(l.step, direction)
	lowerHalf := l.tabulate("lowerHalf", l.floats(), func(i int) int { return 2*i/l.floats() - 1 })
	fresh := l.negative(l.apply(asm.VXORPS, lowerHalf, l.broadcast(direction)))
	last := l.swapHalves(l.over(trailing, 0, pixels/2))
	return func() vector {
		half := l.over(leading, 0, pixels/2)
		other := l.swapHalves(l.choose(fresh, half, last))
		asm.VMOVUPS(half, last)
		return l.combine(other, half)
	}
}

func (v isa) swapHalves(x vector) vector {
	if v.wide() {
		return v.apply(asm.VSHUFF32X4, operand.U8(0x4e), x, x)
	}
	swapped := v.vector()
	asm.VPERM2F128(operand.U8(1), x, x, swapped)
	return swapped
}

func (f fold) lagged(v isa, channels int) {
	l := lagger{v, f, f.join(v), channels, base("src"), asm.GP64(), integer("step")}
	total, dst, carry, n, store, lanes := base("total"), base("dst"), base("carry"), integer("n"), integer("store"), v.bytes/f.out.size
	earlier := each(1+channels%2*(channels-1), func(k int) vector { return v.load(at(carry, k*v.bytes)) })
	asm.XORQ(l.i, l.i)
	window, ahead, unslipped := l.windows(len(earlier)*lanes/channels), clone(l.step), integer("slip")
	asm.IMUL3Q(operand.U32(2*lead/lanes/f.in.size), ahead, ahead)
	asm.LEAQ(f.in.at(l.src, ahead), ahead)
	asm.ADDQ(total, unslipped)
	// The ragged end of this row and the start of the next are written through the cache.
	for line := range 2 {
		asm.PREFETCHT0(f.out.at(dst, n).Offset(line * cacheLine))
	}
	// A result is stored after the next window is loaded. That reaches back over it, and
	// a load waits for any earlier store to the same offset in another page.
	x, behind := v.zero(), clone(l.step)
	asm.NEGQ(behind)
	asm.LEAQ(f.out.at(dst, behind), behind)
	asm.Label("vector")
	asm.PREFETCHT0(f.in.at(ahead, l.i))
	next := l.combine(earlier[0], window())
	asm.TESTQ(l.i, l.i)
	asm.JZ(operand.LabelRef("stored"))
	putAsTold(store, x, f.out.at(behind, l.i), "stored")
	for k, later := range append(slices.Clone(earlier[1:]), next) {
		asm.VMOVUPS(later, earlier[k])
	}
	asm.VMOVUPS(next, x)
	if f.op == adding || f.op == squaring {
		asm.TESTQ(total, total)
		asm.JZ(operand.LabelRef("alone"))
		asm.VMOVUPS(l.combine(v.load(f.out.at(unslipped, l.i)), x), x)
		asm.VMOVUPS(x, f.out.at(total, l.i))
		asm.Label("alone")
	}
	asm.ADDQ(l.step, l.i)
	asm.SUBQ(operand.U8(lanes), n)
	asm.JNZ(operand.LabelRef("vector"))
	putAsTold(store, x, f.out.at(behind, l.i), "done")
	v.store(earlier, at(carry, 0))
}

// putAsTold stores x in the way that a register names, and ends with the given label.
func putAsTold(way reg.Register, x vector, to operand.Mem, end string) {
	asm.CMPQ(way, operand.U8(streamed))
	asm.JEQ(operand.LabelRef(end + "Streamed"))
	asm.PREFETCHT1(to.Offset(lead))
	put(cached, x, to)
	asm.JMP(operand.LabelRef(end))
	asm.Label(end + "Streamed")
	put(streamed, x, to)
	asm.Label(end)
}
