package main

import (
	"fmt"
	"math"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// unordered is the predicate of VCMPPS that is true for NaN alone.
const unordered = 3

// order is the least or the greatest of samples of one type.
type order struct {
	sample
	name        string
	instruction func(...operand.Op)
	// nothing is a word of samples that any other would replace.
	nothing uint32
}

// orders has the least and then the greatest of each type.
func orders() []order {
	return []order{
		{u8, "Least", asm.VPMINUB, math.MaxUint32}, {u8, "Greatest", asm.VPMAXUB, 0},
		{u16, "Least", asm.VPMINUW, math.MaxUint32}, {u16, "Greatest", asm.VPMAXUW, 0},
		{f32, "Least", asm.VMINPS, 0x7f800000}, {f32, "Greatest", asm.VMAXPS, 0xff800000},
	}
}

func flatRoutines() []routine {
	var all []routine
	for i, o := range orders() {
		name, field := o.name+o.String(), fmt.Sprintf("orders[%d][%d]", i/2, i%2)
		all = append(all,
			routine{"rows" + name, field + ".rows", "func(dst []byte, rows [][]byte, ahead, own []byte, kept *[2][16]byte)", o.rows},
			routine{"block" + name, field + ".block", "func(dst []byte, rows [][]byte, own []byte, kept *[2][16]byte, n, count, dstStride, srcStride, ownStride int)", o.block},
			routine{"slide" + name, field + ".slide", "func(dst []byte, rows [][]byte, n, height, groups, stride int)", o.slide},
			routine{"comb" + name, field + ".comb", "func(dst, src []byte, stride, teeth, blocks int)", o.comb})
	}
	return all
}

func (o order) start(v isa, n int) []vector {
	nothing := v.splat("nothing"+o.name+o.String(), o.nothing)
	return each(n, func(int) vector { return v.load(nothing) })
}

// take joins the vectors at from to extremes.
func (o order) take(v isa, extremes []vector, from reg.Register) {
	for k, extreme := range extremes {
		o.joined(v, extreme, at(from, k*v.bytes), extreme)
	}
}

// joined sets result to the extreme of one that is not NaN and a vector in memory.
func (o order) joined(v isa, extreme vector, from operand.Mem, result vector) vector {
	if o.sample == f32 {
		// Given NaN, the instruction returns its first operand.
		o.instruction(extreme, v.load(from), result)
	} else {
		o.instruction(from, extreme, result)
	}
	return result
}

// finish stores the extremes of the parameter rows, offset bytes in.
func (o order) finish(v isa, b block, offset, own, dst reg.Register) {
	extremes, row := o.start(v, b.vectors), base("rows")
	repeat(b.label("row"), length("rows"), func() {
		o.take(v, extremes, runAt(row, 0, offset))
		advance(row, sliceBytes)
	})
	if o.sample == f32 {
		zero := v.zero()
		for _, extreme := range extremes {
			asm.VADDPS(zero, extreme, extreme)
		}
	}
	o.keepOwn(v, b, own, extremes)
	v.store(extremes, b.at(dst, 1, 0))
}

func (o order) rows(v isa) {
	dst, own, ahead := base("dst"), base("own"), base("ahead")
	overRow(length("dst"), v.bytes, []int{8, 2, 1}, func(b block) {
		b.prefetch(b.at(ahead, 1, 0), 1)
		o.finish(v, b, b.index, own, dst)
	})
}

func (o order) block(v isa) {
	dst, own, skip := base("dst"), base("own"), clone(operand.U32(0))
	repeat("line", integer("count"), func() {
		ahead := address(operand.Mem{Base: dst, Index: integer("dstStride"), Scale: slideRows})
		overRow(integer("n"), v.bytes, []int{8, 4, 2, 1}, func(b block) {
			b.prefetch(b.at(ahead, 1, 0), 1)
			o.finish(v, b, address(b.at(skip, 1, 0)), own, dst)
		})
		asm.ADDQ(scalar("dstStride"), dst)
		asm.ADDQ(scalar("srcStride"), skip)
		asm.ADDQ(scalar("ownStride"), own)
	})
}

// slide starts from the rows that all four windows hold, and adds the three on either side that only some do.
func (o order) slide(v isa) {
	dst, rows, stride := base("dst"), base("rows"), integer("stride")
	repeat("group", integer("groups"), func() {
		overRow(integer("n"), v.bytes, []int{4, 2, 1}, func(b block) {
			shared, below := o.shared(v, b, rows)
			with := func(extremes []vector, table reg.Register, i int) []vector {
				from := runAt(table, i, b.index)
				return each(b.vectors, func(k int) vector { return o.joined(v, extremes[k], at(from, k*v.bytes), v.vector()) })
			}
			to := address(b.at(dst, 1, 0))
			put := func(above, rest []vector) {
				for k, x := range above {
					asm.VMOVUPS(v.apply(o.instruction, x, rest[k]), at(to, k*v.bytes))
				}
				asm.ADDQ(stride, to)
			}
			one := with(shared, rows, 2)
			two, top := with(one, rows, 1), runAt(rows, 0, b.index)
			for k, x := range two {
				asm.VMOVUPS(o.joined(v, x, at(top, k*v.bytes), v.vector()), at(to, k*v.bytes))
			}
			asm.ADDQ(stride, to)
			o.take(v, shared, runAt(below, 0, b.index))
			put(two, shared)
			o.take(v, shared, runAt(below, 1, b.index))
			put(one, shared)
			v.store(with(shared, below, 2), at(to, 0))
			for i := range slideRows {
				b.prefetch(at(runAt(below, slideRows-1+i, b.index), 0), 1)
			}
		})
		advance(rows, slideRows*sliceBytes)
		asm.LEAQ(operand.Mem{Base: dst, Index: stride, Scale: slideRows}, dst)
	})
}

// shared returns the extremes of the rows that all windows of a group hold, which may be none, and the table of those below.
func (o order) shared(v isa, b block, rows reg.Register) (extremes []vector, below reg.Register) {
	extremes, below = o.start(v, b.vectors), address(at(rows, (slideRows-1)*sliceBytes))
	count := integer("height")
	asm.SUBQ(operand.U8(slideRows-1), count)
	asm.JZ(operand.LabelRef(b.label("none")))
	repeat(b.label("row"), count, func() {
		o.take(v, extremes, runAt(below, 0, b.index))
		advance(below, sliceBytes)
	})
	asm.Label(b.label("none"))
	return extremes, below
}

// keepOwn puts back the bits of own that are to be kept, if there are any.
func (o order) keepOwn(v isa, b block, own reg.Register, extremes []vector) {
	kept := integer("kept")
	asm.TESTQ(kept, kept)
	asm.JZ(operand.LabelRef(b.label("kept")))
	mask := func(i int) vector { return v.loadLanes(func(int) operand.Mem { return at(kept, 16*i) }) }
	always, ifNaN := mask(0), mask(1)
	for k, extreme := range extremes {
		x, bits := v.load(b.at(own, 1, k)), always
		if o.sample == f32 {
			bits = v.apply(asm.VORPS, always, v.keep(v.compare(x, unordered, x), ifNaN))
		}
		asm.VXORPS(v.apply(asm.VANDPS, bits, v.apply(asm.VXORPS, x, extreme)), extreme, extreme)
	}
	asm.Label(b.label("kept"))
}

func (o order) comb(v isa) { combWith(v, o.start, o.instruction) }
