package main

import (
	"fmt"
	"slices"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func stencils() []routine {
	all := []routine{{"mirrored", "mirrored", "func(first, second, line []byte, weights [][2]float32, n, stepBytes int)", mirrored}}
	for i, out := range []sample{u8, u16, f32} {
		const signature = "func(dst, lines [][]byte, strokes [][3]int32, weights []float32, n int, ahead [][]byte, size int)"
		all = append(all, routine{"stencil" + out.String(), fmt.Sprintf("stencil[%d]", i), signature, func(v isa) { stencil(v, out) }})
	}
	return all
}

func stencil(v isa, out sample) {
	// AVX2 has registers for 12 sums, the samples of one line and a weight.
	most := 2 + v.bytes/32
	spill := asm.AllocLocal(slideRows * most * v.bytes)
	overRow(integer("n"), v.floats(), []int{most, 1}, func(b block) {
		totals, carried := v.emptySums(slideRows*b.vectors), clone(operand.U32(0))
		for r := range slideRows {
			b.lookAhead(clone(at(base("ahead"), r*sliceBytes)))
		}
		stroke, weight, lines := base("strokes"), base("weights"), base("lines")
		repeat(b.label("stroke"), length("strokes"), func() {
			line, offset, count := field(stroke, 0), field(stroke, 1), field(stroke, 2)
			asm.LEAQ(operand.Mem{Base: line, Index: line, Scale: 2}, line)
			asm.LEAQ(operand.Mem{Base: lines, Index: line, Scale: sliceBytes / 3}, line)
			asm.LEAQ(b.at(offset, 4, 0), offset)
			s := slider{v, b, f32, totals, line, weight, offset}
			s.anyStroke(count, func() {
				asm.TESTQ(carried, carried)
				asm.JNZ(operand.LabelRef(b.label("carry")))
				v.store(slices.Repeat([]vector{v.zero()}, len(totals)), spill)
				asm.INCQ(carried)
				asm.Label(b.label("carry"))
				v.carry(totals, spill)
			})
			advance(stroke, 12)
		})
		asm.TESTQ(carried, carried)
		asm.JZ(operand.LabelRef(b.label("summed")))
		v.addFrom(totals, spill)
		asm.Label(b.label("summed"))
		for r := range slideRows {
			v.narrow(out, totals[r*b.vectors:][:b.vectors], b.at(clone(at(base("dst"), r*sliceBytes)), int(out), 0))
		}
	})
}

// anyStroke adds count taps, or runs empty if there are none.
func (s slider) anyStroke(count reg.Register, empty func()) {
	done := s.block.label("stroked")
	asm.CMPQ(count, operand.U8(slideRows-1))
	asm.JG(operand.LabelRef(s.block.label("long")))
	for taps := slideRows - 1; taps > 0; taps-- {
		fewer := s.block.label(fmt.Sprintf("below%dTaps", taps))
		asm.CMPQ(count, operand.U8(taps))
		asm.JNE(operand.LabelRef(fewer))
		s.short(taps)
		asm.JMP(operand.LabelRef(done))
		asm.Label(fewer)
	}
	empty()
	asm.JMP(operand.LabelRef(done))
	asm.Label(s.block.label("long"))
	s.long(count)
	asm.Label(done)
}

func mirrored(v isa) {
	results, centre, step, reach := []reg.Register{base("first"), base("second")}, length("weights"), integer("stepBytes"), length("weights")
	asm.DECQ(reach)
	asm.DECQ(centre)
	asm.IMULQ(step, centre)
	asm.ADDQ(base("line"), centre)
	overRow(integer("n"), v.floats(), []int{4, 1}, func(b block) {
		left, right, weights, totals := address(b.at(centre, 4, 0)), address(b.at(centre, 4, 0)), base("weights"), v.emptySums(2*b.vectors)
		add := func(term func(k int) vector) {
			both := each(2, func(i int) vector { return v.broadcast(at(weights, 4*i)) })
			for k := range b.vectors {
				x := term(k)
				for i, w := range both {
					asm.VFMADD231PS(x, w, totals[i*b.vectors+k])
				}
			}
		}
		add(func(k int) vector { return v.load(at(left, k*v.bytes)) })
		asm.TESTQ(reach, reach)
		asm.JZ(operand.LabelRef(b.label("summed")))
		repeat(b.label("pair"), reach, func() {
			asm.SUBQ(step, left)
			asm.ADDQ(step, right)
			advance(weights, 8)
			add(func(k int) vector { return v.apply(asm.VADDPS, at(right, k*v.bytes), v.load(at(left, k*v.bytes))) })
		})
		asm.Label(b.label("summed"))
		for i, result := range results {
			v.store(totals[i*b.vectors:][:b.vectors], b.at(result, 4, 0))
		}
	})
}
