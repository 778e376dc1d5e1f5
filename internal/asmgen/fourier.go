package main

import (
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func fourierRoutines() []routine {
	const blend = "func(dst, src []float32, terms [][3]int32, width int)"
	const move = "func(re, im, rows []float32, terms [][3]int32, n, stride, rowStride, lanes int)"
	const pixels = "func(row []float32, reference *[4]float32, channels int, floor, gain float32)"
	return append(butterflies(),
		routine{"multiplyLines", "fourier.multiply", "func(re, im, by []float32, n, stride, lanes, width int)", multiplyLines},
		routine{"scaleLines", "fourier.scale", move, scaleLines},
		routine{"reorder", "fourier.reorder", blend, func(v isa) { gatherTerms(v, false) }},
		routine{"untangle", "fourier.untangle", blend, func(v isa) { gatherTerms(v, true) }},
		routine{"splitLines", "fourier.split", move, splitLines},
		routine{"joinLines", "fourier.join", move, joinLines},
		routine{"highestBits", "fourier.highest", "func(lanes *[16]int32, row []float32, mask *[4]int32)", highestBits},
		routine{"centre", "fourier.centre", pixels, centre},
		routine{"uncentre", "fourier.uncentre", pixels, uncentre},
	)
}

// termBytes is the size of a simd.Term.
const termBytes = 12

// rowsAhead is how far down a column of rows the cache is asked to look.
const rowsAhead = 8

func multiplyLines(v isa) {
	re, im, by, stride, width := base("re"), base("im"), base("by"), floatBytes("stride"), floatBytes("lanes")
	repeat("point", integer("n"), func() {
		factor, offset := v.loadComplexes(at(by, 0), at(by, v.bytes)), clone(width)
		asm.PREFETCHT0(at(by, lead/2))
		asm.Label("vector")
		asm.SUBQ(operand.U8(v.bytes), offset)
		toRe, toIm := operand.Mem{Base: re, Index: offset, Scale: 1}, operand.Mem{Base: im, Index: offset, Scale: 1}
		v.rotated(v.loadComplexes(toRe, toIm), factor).store(toRe, toIm)
		asm.JNZ(operand.LabelRef("vector"))
		asm.ADDQ(stride, re)
		asm.ADDQ(stride, im)
		advance(by, 2*v.bytes)
	})
}

// nextTerm returns the point that a term names, and its factor, and steps past it.
func (v isa) nextTerm(term, re, im reg.Register, stride operand.Op) (x, factor complexes) {
	offset := field(term, 0)
	asm.IMULQ(stride, offset)
	x, factor = v.loadComplexes(operand.Mem{Base: re, Index: offset, Scale: 1}, operand.Mem{Base: im, Index: offset, Scale: 1}), v.factor(at(term, 4))
	advance(term, termBytes)
	return x, factor
}

func gatherTerms(v isa, paired bool) {
	dst, re, term, n, stride := base("dst"), base("src"), base("terms"), length("terms"), clone(operand.U32(2*v.bytes))
	im := address(at(re, v.bytes))
	if paired {
		asm.SHRQ(operand.U8(1), n)
	}
	repeat("point", n, func() {
		total := v.rotated(v.nextTerm(term, re, im, stride))
		if paired {
			x, factor := v.nextTerm(term, re, im, stride)
			asm.VFMADD231PS(x.re, factor.re, total.re)
			asm.VFMADD231PS(x.im, factor.im, total.re)
			asm.VFMADD231PS(x.re, factor.im, total.im)
			asm.VFNMADD231PS(x.im, factor.re, total.im)
		}
		total.store(at(dst, 0), at(dst, v.bytes))
		advance(dst, 2*v.bytes)
	})
}

// downRows runs body on n rows, each of which has at most two vectors.
func (v isa) downRows(body func(row operand.Mem)) {
	row, stride := base("rows"), floatBytes("rowStride")
	repeat("row", integer("n"), func() {
		for line := cacheLine; line <= 2*v.bytes; line += cacheLine {
			asm.PREFETCHT1(operand.Mem{Base: row, Index: stride, Scale: rowsAhead, Disp: line - 1})
		}
		body(at(row, 0))
		asm.ADDQ(stride, row)
	})
}

func splitLines(v isa) {
	re, im, stride := base("re"), base("im"), floatBytes("stride")
	// A shuffle leaves two samples of each source in every 16 bytes.
	order := v.load(v.tabulate("pairsInOrder", v.floats(), func(i int) int {
		half := v.floats() / 2
		return i%half/2*4 + i/half*2 + i%2
	}))
	v.downRows(func(row operand.Mem) {
		a, b := v.load(row), v.load(row.Offset(v.bytes))
		for part, to := range []reg.Register{re, im} {
			asm.VMOVUPS(v.apply(asm.VPERMPS, v.apply(asm.VSHUFPS, operand.U8(0x88+0x55*part), b, a), order), at(to, 0))
			asm.ADDQ(stride, to)
		}
	})
}

func scaleLines(v isa) {
	re, im, stride := base("re"), base("im"), floatBytes("stride")
	v.downRows(func(row operand.Mem) {
		factors := v.load(row)
		for _, part := range []reg.Register{re, im} {
			asm.VMOVUPS(v.apply(asm.VMULPS, at(part, 0), factors), at(part, 0))
			asm.ADDQ(stride, part)
		}
	})
}

func joinLines(v isa) {
	re, im, term, stride := base("re"), base("im"), base("terms"), floatBytes("stride")
	v.downRows(func(row operand.Mem) {
		x := v.rotated(v.nextTerm(term, re, im, stride))
		v.store(v.inOrder(v.apply(asm.VUNPCKLPS, x.im, x.re), v.apply(asm.VUNPCKHPS, x.im, x.re)), row)
	})
}

// fourWords returns the 16 bytes that a parameter points to, all along a vector.
func (v isa) fourWords(param string) vector {
	from := integer(param)
	return v.loadLanes(func(int) operand.Mem { return at(from, 0) })
}

// inPlace replaces each of the whole vectors of the parameter row.
func (v isa) inPlace(change func(x vector) vector) {
	row := base("row")
	end := address(operand.Mem{Base: row, Index: length("row"), Scale: 4})
	asm.Label("vector")
	asm.VMOVUPS(change(v.load(at(row, 0))), at(row, 0))
	advance(row, v.bytes)
	asm.CMPQ(row, end)
	asm.JB(operand.LabelRef("vector"))
}

func highestBits(v isa) {
	row, mask, most := base("row"), v.fourWords("mask"), v.zero()
	overRow(length("row"), v.floats(), []int{4, 1}, func(b block) {
		for k := range b.vectors {
			asm.VPMAXSD(v.apply(asm.VANDPS, b.at(row, 4, k), mask), most, most)
		}
	})
	asm.VMOVUPS(most, at(integer("lanes"), 0))
}

func centre(v isa) {
	a, reference := newAlpha(v), v.fourWords("reference")
	v.inPlace(func(x vector) vector { return a.weigh(v.subtracted(x, reference)) })
}

func uncentre(v isa) {
	a, reference, gain, zero := newAlpha(v), v.fourWords("reference"), v.broadcast(scalar("gain")), v.zero()
	v.inPlace(func(x vector) vector {
		opacity := v.apply(asm.VPERMILPS, a.spread, x)
		x = v.choose(a.mask, v.apply(asm.VMULPS, gain, x), v.apply(asm.VDIVPS, opacity, x))
		return v.added(v.choose(v.compare(opacity, less, a.floor), zero, x), reference)
	})
}
