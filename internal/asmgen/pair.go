package main

import (
	"fmt"
	"slices"
	"strings"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func pairRoutines() []routine {
	const signature = "func(dst []byte, stride int, rows [][3]int32, weights []float32, runs [][]byte, first, at, n, channels int, floor float32)"
	var all []routine
	for i, t := range []sample{u8, u16, f32} {
		add := func(kind, field string, s sum) {
			all = append(all, routine{kind + "Pairs" + t.String(), fmt.Sprintf(field, i), signature, func(v isa) { s.pairs(v, strings.HasPrefix(field, "store")) }})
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
// It asks the cache for more of the image, which is the result if it stores, and else the source.
func (s sum) pairs(v isa, stores bool) {
	var a alpha
	if s.weigh {
		a = newAlpha(v)
	}
	unrolls := []int{4, 1}
	var withAlpha func(alpha, colours vector) vector
	if s.unweigh {
		// Two divisions under way hide some of their latency.
		withAlpha, unrolls = v.alphaChooser(), []int{8, 2, 1}
	}
	dst, row := base("dst"), base("rows")
	repeat("row", length("rows"), func() {
		first, isPair := field(row, 0), address(at(field(row, 1), -1))
		asm.SUBQ(integer("first"), first)
		run, weight := address(at(base("runs"), 0).Idx(times(first, sliceBytes), 1)), address(at(base("weights"), 0).Idx(field(row, 2), 4))
		other := address(at(run, 0).Idx(times(isPair, sliceBytes), 1))
		from := [...]reg.Register{runAt(run, 0, integer("at")), runAt(other, 0, integer("at"))}
		weights := [...]vector{v.broadcast(at(weight, 0)), v.broadcast(at(weight, 0).Idx(isPair, 4))}
		below := address(at(dst, 0).Idx(integer("stride"), 2))
		overRow(integer("n"), v.floats(), unrolls, func(b block) {
			if stores {
				b.prefetch(b.at(below, int(s.out), 0), int(s.out))
			} else {
				b.prefetch(b.at(from[1], int(s.in), 0).Offset(lead), int(s.in))
			}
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
				totals = v.unweighTogether(totals, withAlpha)
			}
			v.narrow(s.out, totals, b.at(dst, int(s.out), 0))
		})
		asm.ADDQ(integer("stride"), dst)
		advance(row, 12)
	})
}

// unweighTogether takes vectors of pixels with four channels, and divides once for every four.
func (v isa) unweighTogether(pixels []vector, withAlpha func(alpha, colours vector) vector) []vector {
	var inverses []vector
	for four := range slices.Chunk(pixels, 4) {
		opacities := v.alphasOf(four)
		inverses = append(inverses, v.keep(v.compare(opacities, unequal, v.zero()), v.inverse(opacities)))
	}
	return each(len(pixels), func(k int) vector {
		return withAlpha(pixels[k], v.apply(asm.VMULPS, pixels[k], v.spread(inverses[k/4], k%4)))
	})
}
