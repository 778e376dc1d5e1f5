package main

import (
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func scores() []routine {
	return []routine{
		{"rollPowers", "rollPowers", "func(sums, squares []float64, enter, leave []float32)", rollPowers},
		{"score", "score", "func(dst, correlation []float32, ends [][]byte, count, floor, noise float64)", score},
	}
}

func rollPowers(v isa) {
	sums, squares, enter, leave := base("sums"), base("squares"), base("enter"), base("leave")
	inSteps(length("enter"), v.floats()/2, func(b block) {
		for k := range b.vectors {
			in, out := v.apply(asm.VCVTPS2PD, b.at(enter, 4, k)), v.apply(asm.VCVTPS2PD, b.at(leave, 4, k))
			change, square := v.apply(asm.VSUBPD, out, in), v.load(b.at(squares, 8, k))
			asm.VFMADD231PD(v.apply(asm.VADDPD, out, in), change, square)
			asm.VMOVUPS(square, b.at(squares, 8, k))
			asm.VMOVUPS(v.apply(asm.VADDPD, b.at(sums, 8, k), change), b.at(sums, 8, k))
		}
	})
}

// score finds the square of each first, since float64 is slow to divide and slower to take roots of.
func score(v isa) {
	dst, correlation, table := base("dst"), base("correlation"), base("ends")
	var ends [6]reg.Register
	for i := range ends {
		ends[i] = clone(at(table, i*sliceBytes))
	}
	number := func(param string) vector { return v.apply(asm.VBROADCASTSD, scalar(param)) }
	count := number("count")
	floor, noise := v.apply(asm.VMULPD, count, number("floor")), v.apply(asm.VMULPD, count, number("noise"))
	one, sign := v.splatFloat("one", 1), v.splat("negativeZero", 1<<31)
	overRow(length("dst"), v.floats(), []int{1}, func(b block) {
		b.prefetch(b.at(correlation, 4, 0).Offset(lead), 4)
		halves := block{b.index, 2, b.lanes / 2}
		squared := v.singles(each(2, func(k int) vector {
			window := func(i int) vector {
				return v.apply(asm.VSUBPD, halves.at(ends[2*i], 8, k), v.load(halves.at(ends[2*i+1], 8, k)))
			}
			sum, least := window(0), window(2)
			spread := v.apply(asm.VMULPD, sum, sum)
			asm.VFMSUB231PD(window(1), count, spread)
			asm.VFMADD213PD(floor, noise, least)
			product := v.apply(asm.VCVTPS2PD, halves.at(correlation, 4, k))
			return v.keepWhereLess(least, spread, v.apply(asm.VDIVPD, spread, v.apply(asm.VMULPD, count, v.apply(asm.VMULPD, product, product))))
		}))
		r := v.apply(asm.VORPS, v.apply(asm.VANDPS, b.at(correlation, 4, 0), sign), v.apply(asm.VSQRTPS, v.apply(asm.VMINPS, one, squared)))
		asm.VMOVUPS(v.keep(v.compare(v.zero(), less, squared), r), b.at(dst, 4, 0))
	})
}

// keepWhereLess returns x in the float64 lanes where a is below b, and zero in the others.
func (v isa) keepWhereLess(a, b, x vector) vector {
	if !v.wide() {
		return v.apply(asm.VANDPS, v.apply(asm.VCMPPD, operand.U8(less), b, a), x)
	}
	mask, result := asm.K(), v.vector()
	asm.VCMPPD(operand.U8(less), b, a, mask)
	asm.VMOVUPD_Z(x, mask, result)
	return result
}
