package main

import (
	"fmt"
	"math"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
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
			routine{"comb" + name, field + ".comb", "func(dst, src []byte, stride, teeth, blocks int)", o.comb})
	}
	return all
}

func (o order) start(v isa, n int) []vector {
	nothing := v.splat("nothing"+o.name+o.String(), o.nothing)
	return each(n, func(int) vector { return v.load(nothing) })
}

func (o order) rows(v isa) {
	dst, rows, count, ahead, zero := base("dst"), base("rows"), length("rows"), base("ahead"), v.zero()
	overRow(length("dst"), v.bytes, []int{8, 2, 1}, func(b block) {
		b.prefetch(b.at(ahead, 1, 0), 1)
		extremes, row := o.start(v, b.vectors), clone(rows)
		repeat(b.label("row"), count, func() {
			from := runAt(row, 0, b.index)
			for k, extreme := range extremes {
				if o.sample == f32 {
					// Given NaN, the instruction returns its first operand.
					o.instruction(extreme, v.load(at(from, k*v.bytes)), extreme)
				} else {
					o.instruction(at(from, k*v.bytes), extreme, extreme)
				}
			}
			advance(row, sliceBytes)
		})
		if o.sample == f32 {
			for _, extreme := range extremes {
				asm.VADDPS(zero, extreme, extreme)
			}
		}
		o.keepOwn(v, b, extremes)
		v.store(extremes, b.at(dst, 1, 0))
	})
}

// keepOwn puts back the bits of the parameter own that are to be kept, if there are any.
func (o order) keepOwn(v isa, b block, extremes []vector) {
	kept := integer("kept")
	asm.TESTQ(kept, kept)
	asm.JZ(operand.LabelRef(b.label("kept")))
	mask := func(i int) vector { return v.loadLanes(func(int) operand.Mem { return at(kept, 16*i) }) }
	own, always, ifNaN := base("own"), mask(0), mask(1)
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
