package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func pairRoutines() []routine {
	const signature = "func(dst []byte, stride int, rows [][3]int32, weights []float32, runs [][]byte, first, at, n, channels int, floor float32)"
	var all []routine
	for i, t := range []sample{u8, u16, f32} {
		add := func(kind, field string, s sum) {
			all = append(all, routine{kind + "Pairs" + t.String(), fmt.Sprintf(field, i), signature, s.pairs})
		}
		add("load", "loadPairs[%d][0]", sum{in: t, out: f32})
		add("weigh", "loadPairs[%d][1]", sum{in: t, out: f32, weigh: true})
		add("store", "storePairs[%d][0]", sum{in: f32, out: t})
		if t != f32 {
			add("unweigh", "storePairs[%d][1]", sum{in: f32, out: t, unweigh: true})
		}
	}
	return all
}

// pairs makes many sums of one or two runs each, which need no loop over taps.
func (s sum) pairs(v isa) {
	var a alpha
	if s.weigh || s.unweigh {
		a = newAlpha(v)
	}
	dst, row := base("dst"), base("rows")
	repeat("row", length("rows"), func() {
		first, isPair := field(row, 0), address(at(field(row, 1), -1))
		asm.SUBQ(integer("first"), first)
		run, weight := address(at(base("runs"), 0).Idx(times(first, sliceBytes), 1)), address(at(base("weights"), 0).Idx(field(row, 2), 4))
		other := address(at(run, 0).Idx(times(isPair, sliceBytes), 1))
		from := [...]reg.Register{runAt(run, 0, integer("at")), runAt(other, 0, integer("at"))}
		weights := [...]vector{v.broadcast(at(weight, 0)), v.broadcast(at(weight, 0).Idx(isPair, 4))}
		overRow(integer("n"), v.floats(), []int{4, 1}, func(b block) {
			term := func(tap, k int) operand.Op {
				x := v.widen(s.in, b.at(from[tap], int(s.in), k))
				if s.weigh {
					return a.weigh(x)
				}
				return x
			}
			totals := each(b.vectors, func(k int) vector { return v.apply(asm.VMULPS, term(0, k), weights[0]) })
			asm.TESTQ(isPair, isPair)
			asm.JZ(operand.LabelRef(b.label("summed")))
			for k, total := range totals {
				asm.VFMADD231PS(term(1, k), weights[1], total)
			}
			asm.Label(b.label("summed"))
			if s.unweigh {
				totals = a.unweighTogether(totals)
			}
			v.narrow(s.out, totals, b.at(dst, int(s.out), 0))
		})
		asm.ADDQ(integer("stride"), dst)
		advance(row, 12)
	})
}

// unweighTogether takes up to four vectors of pixels with four channels, and divides once for them all.
func (a alpha) unweighTogether(pixels []vector) []vector {
	x := func(k int) vector { return pixels[min(k, len(pixels)-1)] }
	opacities := a.apply(asm.VUNPCKHPD, a.apply(asm.VUNPCKHPS, x(3), x(2)), a.apply(asm.VUNPCKHPS, x(1), x(0)))
	zero := a.zero()
	inverses := a.choose(a.compare(opacities, equal, zero), zero, a.apply(asm.VDIVPS, opacities, a.splatFloat("unit", 1)))
	return each(len(pixels), func(k int) vector {
		return a.choose(a.mask, x(k), a.apply(asm.VMULPS, x(k), a.apply(asm.VPERMILPS, operand.U8(0x55*k), inverses)))
	})
}
