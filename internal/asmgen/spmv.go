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
	for i, name := range []string{"Narrow", "Wide"} {
		const signature = "func(offsets []int64, columns []byte, shift, origin, stride, pixel int)"
		all = append(all, routine{"locate" + name, fmt.Sprintf("sparse.locate[%d]", i), signature, func(v isa) { locate(v, 2<<i) }})
	}
	for i, t := range []sample{u8, u16, f32} {
		const signature = "func(dst []float32, src []byte, offsets []int64, weights []float32, floor float32)"
		all = append(all, routine{"gather" + t.String(), fmt.Sprintf("sparse.gather[%d]", i), signature, func(v isa) { gatherProducts(v, t) }})
		for j, name := range []string{"abreast", "weighAbreast"} {
			const signature = "func(dst []float32, src []byte, offsets []int64, weights []float32, owners *[32]int32, channels int, floor float32)"
			all = append(all, routine{name + t.String(), fmt.Sprintf("sparse.%s[%d]", name, i), signature, func(v isa) { sumAbreast(v, t, j == 1) }})
		}
	}
	return all
}

// entriesAhead is how long before their use a matrix's entries are asked for.
const entriesAhead = 1024

// spreadInteger returns a vector with r in every 64-bit lane.
func (v isa) spreadInteger(r reg.Register) vector {
	low := asm.XMM()
	asm.VMOVQ(r, low)
	return v.apply(asm.VPBROADCASTQ, low)
}

func locate(v isa, columnBytes int) {
	offsets, columns := base("offsets"), base("columns")
	shift, origin := v.spreadInteger(integer("shift")), v.spreadInteger(integer("origin"))
	stride, pixel := v.spreadInteger(integer("stride")), v.spreadInteger(integer("pixel"))
	high, widen := v.apply(asm.VPSLLVQ, shift, v.splat("allBits", 1<<32-1)), asm.VPMOVZXDQ
	if columnBytes == 2 {
		widen = asm.VPMOVZXWQ
	}
	overRow(length("offsets"), v.bytes/8, []int{4, 1}, func(b block) {
		asm.PREFETCHT0(b.at(columns, columnBytes, 0).Offset(entriesAhead * columnBytes))
		for k := range b.vectors {
			column := v.apply(widen, b.at(columns, columnBytes, k))
			down := v.apply(asm.VPMULUDQ, stride, v.apply(asm.VPSRLVQ, shift, column))
			across := v.apply(asm.VPMULUDQ, pixel, v.apply(asm.VANDNPS, column, high))
			asm.VMOVUPS(v.apply(asm.VPADDQ, down, v.apply(asm.VPADDQ, origin, across)), b.at(offsets, 8, k))
		}
	})
}

// gatherProducts loads samples one by one, into vectors of 8 in every tier. The gather
// instruction is slower on many processors, and would read past a small sample.
func gatherProducts(tier isa, t sample) {
	v := isa{bytes: 32, pool: tier.pool}
	dst, src, offsets, weights, floor := base("dst"), base("src"), base("offsets"), base("weights"), v.broadcast(scalar("floor"))
	overRow(length("dst"), v.floats(), []int{2, 1}, func(b block) {
		asm.PREFETCHT0(b.at(weights, 4, 0).Offset(entriesAhead * 4))
		for k := range b.vectors {
			x := v.collect(t, func(lane int) operand.Mem {
				return operand.Mem{Base: src, Index: clone(b.at(offsets, 8, k).Offset(8 * lane)), Scale: 1}
			})
			asm.VMOVUPS(v.apply(asm.VMULPS, b.at(weights, 4, k), v.apply(asm.VMAXPS, x, floor)), b.at(dst, 4, k))
		}
	})
}

// collect returns 8 samples from anywhere, as float32.
func (v isa) collect(t sample, from func(lane int) operand.Mem) vector {
	broadcast := map[sample]func(...operand.Op){u8: asm.VPBROADCASTB, u16: asm.VPBROADCASTW, f32: asm.VBROADCASTSS}[t]
	x := v.apply(broadcast, from(0))
	for lane := 1; lane < v.floats(); lane++ {
		asm.VBLENDPS(operand.U8(1<<lane), v.apply(broadcast, from(lane)), x, x)
	}
	if t == f32 {
		return x
	}
	return v.apply(asm.VCVTDQ2PS, v.apply(asm.VPSRLD, operand.U8(32-8*t), x))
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

// sumAbreast makes one vector of 8 at a time in every tier: it waits for memory, not for arithmetic.
func sumAbreast(tier isa, t sample, weigh bool) {
	const part = 64
	v := isa{bytes: 32, pool: tier.pool}
	dst, src, group, count := base("dst"), base("src"), base("weights"), length("offsets")
	end := address(operand.Mem{Base: dst, Index: length("dst"), Scale: 4})
	var a alpha
	if weigh {
		a = newAlpha(v)
	}
	weight := asm.GP64()
	asm.Label("group")
	owners := integer("owners")
	repeat("vector", integer("channels"), func() {
		owner, offset, left, total := v.load(at(owners, 0)), base("offsets"), clone(count), v.zero()
		asm.MOVQ(group, weight)
		asm.Label("part")
		sum, taps := v.zero(), clone(operand.U32(part))
		asm.CMPQ(left, taps)
		asm.CMOVQLT(left, taps)
		asm.SUBQ(taps, left)
		repeat("tap", taps, func() {
			x := v.widen(t, operand.Mem{Base: src, Index: clone(at(offset, 0)), Scale: 1})
			if weigh {
				x = a.weigh(x)
			}
			asm.PREFETCHT0(at(weight, 4*entriesAhead))
			asm.VFMADD231PS(x, v.apply(asm.VPERMPS, at(weight, 0), owner), sum)
			advance(weight, v.bytes)
			advance(offset, 8)
		})
		asm.VADDPS(sum, total, total)
		asm.TESTQ(left, left)
		asm.JNZ(operand.LabelRef("part"))
		asm.VMOVUPS(total, at(dst, 0))
		advance(dst, v.bytes)
		advance(src, v.floats()*int(t))
		advance(owners, v.bytes)
	})
	asm.MOVQ(weight, group)
	asm.CMPQ(dst, end)
	asm.JCS(operand.LabelRef("group"))
}
