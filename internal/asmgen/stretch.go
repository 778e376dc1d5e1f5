package main

import (
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These are simd.StretchLines and simd.placeBits.
const (
	stretchLines = 4
	placeBits    = 4
)

func stretches() []routine {
	return []routine{{"stretch", "stretch", "func(dst, src []float32, dstStride, srcStride int, terms []int32, taps, first int)", stretch}}
}

func stretch(v isa) {
	dst, src, term, end := base("dst"), base("src"), base("terms"), length("terms")
	asm.LEAQ(at(term, 0).Idx(end, 4), end)
	asm.SUBQ(times(integer("first"), 4), src)
	to, from, taps := fourLines("dstStride"), fourLines("srcStride"), integer("taps")
	// eachLine gives use the weights of the next term, and what they multiply in each line.
	eachLine := func(use func(line int, weights, samples vector)) {
		weights, pick := v.load(at(term, v.bytes)), v.windows(term, src)
		for line := range stretchLines {
			use(line, weights, pick(func(window reg.Register) operand.Mem { return from(window, line) }))
		}
		advance(term, 2*v.bytes)
	}
	asm.Label("vector")
	totals, left := make([]vector, stretchLines), clone(taps)
	eachLine(func(line int, weights, samples vector) { totals[line] = v.apply(asm.VMULPS, weights, samples) })
	asm.DECQ(left)
	asm.JZ(operand.LabelRef("summed"))
	repeat("tap", left, func() {
		eachLine(func(line int, weights, samples vector) { asm.VFMADD231PS(samples, weights, totals[line]) })
	})
	asm.Label("summed")
	for line, total := range totals {
		asm.VMOVUPS(total, to(dst, line))
	}
	advance(dst, v.bytes)
	asm.CMPQ(term, end)
	asm.JB(operand.LabelRef("vector"))
}

// windows returns a function that picks the samples of a term from a line. AVX2 has a window
// for each 16-byte lane, since a permute across lanes is slower on AMD's cores.
func (v isa) windows(term, src reg.Register) func(inLine func(window reg.Register) operand.Mem) vector {
	start := func(place int) reg.Register {
		window := field(term, place)
		asm.SARQ(operand.U8(placeBits), window)
		return address(at(src, 0).Idx(window, 4))
	}
	places, starts := v.load(at(term, 0)), []reg.Register{start(0)}
	if !v.wide() {
		starts = append(starts, start(4))
	}
	return func(inLine func(reg.Register) operand.Mem) vector {
		if v.wide() {
			return v.apply(asm.VPERMPS, inLine(starts[0]), places)
		}
		return v.apply(asm.VPERMILPS, places, v.loadLanes(func(k int) operand.Mem { return inLine(starts[k]) }))
	}
}

// fourLines returns a function that addresses lines which lie as many float32 apart as a parameter says.
func fourLines(param string) func(first reg.Register, line int) operand.Mem {
	stride := integer(param)
	thrice := times(stride, 3)
	return func(first reg.Register, line int) operand.Mem {
		m := at(first, 0)
		return [...]operand.Mem{m, m.Idx(stride, 4), m.Idx(stride, 8), m.Idx(thrice, 4)}[line]
	}
}
