package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func tones() []routine {
	all := []routine{{"fillWords", "tones.fillWords", "func(dst []uint64, word uint64)", fillWords}}
	for i, in := range []sample{u8, u16, f32} {
		for j, out := range []sample{u8, u16, f32} {
			const signature = "func(dst, src, probe []byte, n, channels, divides int, from, over, times, plus, limit, gap float32)"
			all = append(all, routine{"linear" + in.String() + "To" + out.String(), fmt.Sprintf("tones.linear[%d][%d]", i, j), signature, func(v isa) { linear(v, in, out) }})
		}
		least, greatest := orders()[2*i], orders()[2*i+1]
		all = append(all, routine{"extremes" + in.String(), fmt.Sprintf("tones.extremes[%d]", i), "func(dst *[2][16]byte, src []byte)", func(v isa) { extremes(v, least, greatest) }})
		if in != f32 {
			all = append(all, routine{"unweighPixels" + in.String(), fmt.Sprintf("tones.unweigh[%d]", i), "func(dst []byte, src []float32)", func(v isa) { unweighPixels(v, in) }})
		}
	}
	return all
}

func linear(v isa, in, out sample) {
	dst, src, probe, divides := base("dst"), base("src"), base("probe"), integer("divides")
	from, times, plus := v.broadcast(scalar("from")), v.broadcast(scalar("times")), v.broadcast(scalar("plus"))
	_, isAlpha := v.alphaLanes()
	overRow(integer("n"), v.floats(), []int{4, 1}, func(b block) {
		b.prefetch(b.at(src, int(in), 0).Offset(lead), int(in))
		samples := each(b.vectors, func(k int) vector { return v.load(v.widen(in, b.at(src, int(in), k))) })
		values := each(b.vectors, func(k int) vector {
			difference := v.apply(asm.VSUBPS, from, samples[k])
			if in != f32 {
				return difference
			}
			present := v.compare(v.abs(b.at(probe, 4, k)), lessOrEqual, v.broadcast(scalar("limit")))
			return v.choose(present, difference, v.broadcast(scalar("gap")))
		})
		asm.TESTQ(divides, divides)
		asm.JZ(operand.LabelRef(b.label("divided")))
		over := v.broadcast(scalar("over"))
		for _, x := range values {
			asm.VDIVPS(over, x, x)
		}
		asm.Label(b.label("divided"))
		v.narrow(out, each(b.vectors, func(k int) vector { return v.choose(isAlpha, samples[k], mulAdd(values[k], times, plus)) }), b.at(dst, int(out), 0))
	})
}

func extremes(v isa, least, greatest order) {
	// Minima of floats take several cycles, so these many run side by side.
	const abreast = 4
	dst, src, sides := integer("dst"), base("src"), []order{least, greatest}
	var found [2][]vector
	for i := range found {
		start := v.loadLanes(func(int) operand.Mem { return at(dst, i*laneBytes) })
		found[i] = each(abreast, func(int) vector { return v.load(start) })
	}
	limit, nan := v.splatFloat("noData", noData), v.splat("allBits", 1<<32-1)
	overRow(length("src"), v.bytes, []int{abreast, 1}, func(b block) {
		b.prefetch(b.at(src, 1, 0).Offset(lead), 1)
		for k := range b.vectors {
			x := v.load(b.at(src, 1, k))
			if least.sample == f32 {
				x = v.choose(v.compare(v.abs(x), less, limit), x, nan)
			}
			for i, o := range sides {
				// Given NaN, the instruction returns its first operand.
				o.instruction(found[i][k], x, found[i][k])
			}
		}
	})
	for i, o := range sides {
		asm.VMOVUPS(o.ofLanes(v, found[i]).AsX(), at(dst, i*laneBytes))
	}
}

// ofLanes returns a vector whose first 16-byte lane is the extreme of all the lanes of some.
func (o order) ofLanes(v isa, vectors []vector) vector {
	x := vectors[0]
	for _, other := range vectors[1:] {
		o.instruction(other, x, x)
	}
	if !v.wide() {
		return v.apply(o.instruction, v.apply(asm.VPERMQ, operand.U8(0b01_00_11_10), x), x)
	}
	for _, swap := range []operand.U8{0b01_00_11_10, 0b10_11_00_01} {
		o.instruction(v.apply(asm.VSHUFF32X4, swap, x, x), x, x)
	}
	return x
}

// unweighPixels gathers the alphas of four vectors into one, since division is what takes the time.
func unweighPixels(v isa, out sample) {
	const everyLast, evens = 0b11_11_11_11, 0b10_00_10_00
	dst, src, one, zero := base("dst"), base("src"), v.splatFloat("one", 1), v.zero()
	overRow(length("src"), v.floats(), []int{4, 1}, func(b block) {
		pixels := each(b.vectors, func(k int) vector { return v.load(b.at(src, 4, k)) })
		pair := func(k int) vector {
			return v.apply(asm.VSHUFPS, operand.U8(everyLast), pixels[(k+1)%b.vectors], pixels[k%b.vectors])
		}
		alphas := v.apply(asm.VSHUFPS, operand.U8(evens), pair(2), pair(0))
		shares := v.choose(v.compare(alphas, equal, zero), zero, v.apply(asm.VDIVPS, alphas, one))
		// Each pair of these holds a pixel's share, and the 1 that leaves its alpha alone.
		halves := []vector{v.apply(asm.VUNPCKLPS, one, shares), v.apply(asm.VUNPCKHPS, one, shares)}
		v.narrow(out, each(b.vectors, func(k int) vector {
			return v.apply(asm.VMULPS, pixels[k], v.apply(asm.VPERMILPS, operand.U8([...]int{0b01_00_00_00, 0b11_10_10_10}[k%2]), halves[k/2]))
		}), b.at(dst, int(out), 0))
	})
}

// fillWords uses the string instruction, which writes cache lines without first reading them.
func fillWords(isa) {
	asm.MOVQ(base("dst"), reg.RDI)
	asm.MOVQ(length("dst"), reg.RCX)
	asm.MOVQ(integer("word"), reg.RAX)
	registers := []operand.Op{reg.RDI, reg.RCX, reg.RAX}
	asm.Instruction(&ir.Instruction{Opcode: "REP; STOSQ", Inputs: registers, Outputs: registers[:2]})
}
