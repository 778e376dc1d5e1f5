package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func sparseRoutines() []routine {
	all := []routine{
		{"sumRows", "sparse.sumRows", "func(dst, products []float32, starts []int32, step int)", sumRows},
		{"sumPattern", "sparse.sumPattern", "func(dst, src []float32, taps [][2]uint32, at int)", sumPattern},
	}
	for i, t := range []sample{u8, u16, f32} {
		for j, name := range []string{"Narrow", "Wide"} {
			const signature = "func(dst []float32, src, columns []byte, weights []float32, shift, origin, stride, pixel int, floor float32)"
			all = append(all, routine{"gather" + name + t.String(), fmt.Sprintf("sparse.gather[%d][%d]", j, i), signature, func(v isa) { gatherProducts(v, t, 2<<j) }})
		}
	}
	return all
}

// spreadWord returns a vector with the low word of r in every lane.
func (v isa) spreadWord(r reg.Register) vector {
	low := asm.XMM()
	asm.VMOVQ(r, low)
	return v.broadcast(low)
}

// gatherWords returns the 32 bits at each offset from base.
func (v isa) gatherWords(base reg.Register, offsets vector) vector {
	words, from := v.zero(), operand.Mem{Base: base, Index: offsets, Scale: 1}
	if v.wide() {
		all := asm.K()
		asm.KXNORW(reg.K0, reg.K0, all)
		asm.VPGATHERDD(from, all, words)
		return words
	}
	all := v.apply(asm.VPCMPEQD, offsets, offsets)
	asm.VPGATHERDD(all, from, words)
	// The three registers must differ, which the allocator knows only while all are live.
	asm.VANDNPS(offsets, all, all)
	return words
}

func gatherProducts(v isa, t sample, columnBytes int) {
	// ahead is how many entries before their use the matrix is asked for.
	const ahead = 1024
	dst, src, columns, weights := base("dst"), base("src"), base("columns"), base("weights")
	shift, floor := v.spreadWord(integer("shift")), v.broadcast(scalar("floor"))
	origin, stride, pixel := v.spreadWord(integer("origin")), v.spreadWord(integer("stride")), v.spreadWord(integer("pixel"))
	lastWord, high := v.spreadWord(address(at(length("src"), -4))), v.apply(asm.VPSLLVD, shift, v.splat("allBits", 1<<32-1))
	overRow(length("dst"), v.floats(), []int{1}, func(b block) {
		asm.PREFETCHT0(b.at(columns, columnBytes, 0).Offset(ahead * columnBytes))
		asm.PREFETCHT0(b.at(weights, 4, 0).Offset(ahead * 4))
		column := v.apply(map[int]func(...operand.Op){2: asm.VPMOVZXWD, 4: asm.VMOVUPS}[columnBytes], b.at(columns, columnBytes, 0))
		down, across := v.apply(asm.VPSRLVD, shift, column), v.apply(asm.VANDNPS, column, high)
		offset := v.apply(asm.VPADDD, v.apply(asm.VPMULLD, stride, down), v.apply(asm.VPADDD, origin, v.apply(asm.VPMULLD, pixel, across)))
		// A sample in the last three bytes is read as part of the last word.
		word := v.apply(asm.VPMINUD, lastWord, offset)
		x := v.gatherWords(src, word)
		if t != f32 {
			x = v.apply(asm.VPSRLVD, v.apply(asm.VPSLLD, operand.U8(3), v.apply(asm.VPSUBD, word, offset)), x)
			x = v.apply(asm.VCVTDQ2PS, v.apply(asm.VANDPS, v.splat("bitsOf"+t.String(), 1<<(8*t)-1), x))
		}
		asm.VMOVUPS(v.apply(asm.VMULPS, b.at(weights, 4, 0), v.apply(asm.VMAXPS, x, floor)), b.at(dst, 4, 0))
	})
}

// sumRows has vectors of 8 in every tier, since most rows are short.
func sumRows(tier isa) {
	v := isa{bytes: 32, pool: tier.pool}
	const on = 1<<32 - 1
	masks := address(v.table("firstLanes", on, on, on, on, on, on, on, on, 0, 0, 0, 0, 0, 0, 0, 0))
	dst, products, start, step := base("dst"), base("products"), base("starts"), integer("step")
	repeat("row", address(at(length("starts"), -1)), func() {
		// left is minus the number of products that are still to be added.
		left, total := asm.GP64(), v.zero()
		asm.MOVL(at(start, 0), left.As32())
		asm.SUBL(at(start, 4), left.As32())
		asm.MOVLQSX(left.As32(), left)
		back := clone(left)
		asm.SHLQ(operand.U8(2), back)
		asm.SUBQ(back, products)
		rest := operand.Mem{Base: products, Index: left, Scale: 4}
		asm.CMPQ(left, operand.I8(-8))
		asm.JGE(operand.LabelRef("tail"))
		asm.Label("whole")
		asm.VADDPS(rest, total, total)
		advance(left, 8)
		asm.CMPQ(left, operand.I8(-8))
		asm.JL(operand.LabelRef("whole"))
		asm.Label("tail")
		asm.VADDPS(v.apply(asm.VANDPS, rest, v.load(operand.Mem{Base: masks, Index: left, Scale: 4, Disp: v.bytes})), total, total)
		sum, other := asm.XMM(), asm.XMM()
		asm.VEXTRACTF128(operand.U8(1), total, sum)
		asm.VADDPS(total.AsX(), sum, sum)
		asm.VMOVHLPS(sum, sum, other)
		asm.VADDPS(other, sum, sum)
		asm.VMOVSHDUP(sum, other)
		asm.VADDSS(other, sum, sum)
		asm.VMOVSS(sum, at(dst, 0))
		asm.LEAQ(operand.Mem{Base: dst, Index: step, Scale: 4}, dst)
		advance(start, 4)
	})
}

// sumPattern covers dst with ever smaller blocks, of which the last may overhang.
func sumPattern(v isa) {
	dst, left := base("dst"), length("dst")
	src := address(operand.Mem{Base: base("src"), Index: integer("at"), Scale: 4})
	for _, vectors := range []int{8, 4, 2, 1} {
		b := block{vectors: vectors, lanes: v.floats()}
		asm.Label(b.label("block"))
		asm.CMPQ(left, operand.I32((vectors-1)*b.lanes))
		asm.JLE(operand.LabelRef(b.label("shorter")))
		patternBlock(v, b, dst, src)
		advance(dst, vectors*v.bytes)
		advance(src, vectors*v.bytes)
		advance(left, -vectors*b.lanes)
		asm.JMP(operand.LabelRef(b.label("block")))
		asm.Label(b.label("shorter"))
	}
}

// patternBlock adds up parts of 64 taps. A small block splits each among several sums, which hides their latency.
func patternBlock(v isa, b block, dst, src reg.Register) {
	const part, tapBytes = 64, 8
	ways := min(8/b.vectors, 4)
	tap := base("taps")
	end := address(operand.Mem{Base: tap, Index: length("taps"), Scale: tapBytes})
	v.store(each(b.vectors, func(int) vector { return v.zero() }), at(dst, 0))
	asm.Label(b.label("part"))
	stop, sums := address(at(tap, part*tapBytes)), each(ways*b.vectors, func(int) vector { return v.zero() })
	asm.CMPQ(stop, end)
	asm.CMOVQHI(end, stop)
	loop := func(name string, taps int) {
		last := address(at(stop, -taps*tapBytes))
		asm.JMP(operand.LabelRef(b.label(name + "Test")))
		asm.Label(b.label(name))
		for i := range taps {
			offset, w := asm.GP64(), v.broadcast(at(tap, i*tapBytes+4))
			asm.MOVLQSX(at(tap, i*tapBytes), offset)
			from := address(operand.Mem{Base: src, Index: offset, Scale: 4})
			for k := range b.vectors {
				asm.VFMADD231PS(at(from, k*v.bytes), w, sums[i*b.vectors+k])
			}
		}
		advance(tap, taps*tapBytes)
		asm.Label(b.label(name + "Test"))
		asm.CMPQ(tap, last)
		asm.JLS(operand.LabelRef(b.label(name)))
	}
	if ways > 1 {
		loop("taps", ways)
	}
	loop("tap", 1)
	for k, sum := range sums[:b.vectors] {
		for i := 1; i < ways; i++ {
			asm.VADDPS(sums[i*b.vectors+k], sum, sum)
		}
		asm.VMOVUPS(v.apply(asm.VADDPS, at(dst, k*v.bytes), sum), at(dst, k*v.bytes))
	}
	asm.CMPQ(tap, end)
	asm.JCS(operand.LabelRef(b.label("part")))
}
