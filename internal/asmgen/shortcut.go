package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func shortcuts() []routine {
	all := []routine{{"sharpenRow", "shortcuts.sharpenRow", "func(dst []byte, src []int16, weights []uint32, step int, ahead, original []byte, amount uint32)", sharpenRow}}
	all = append(all, routine{"binarize", "shortcuts.binarize", "func(dst, src []byte, n int, level, high float32)", binarize})
	for i, t := range []sample{u8, u16, f32} {
		add := func(name, field, parameters string, body func(isa, sample)) {
			all = append(all, routine{name + t.String(), fmt.Sprintf("shortcuts.%s[%d]", field, i), "func(dst, src []byte, n int, " + parameters + ")", func(v isa) { body(v, t) }})
		}
		add("unsharp", "unsharp", "blur []float32, channels int, amount, threshold float32", unsharp)
		add("weighPixels", "weigh", "channels int, floor float32", weighPixels)
		add("gray", "gray", "weights *[3]float32", gray)
		if t != f32 {
			add("reach", "reach", "least, high uint32", reach)
			add("grayAlpha", "grayAlpha", "weights *[3]float32", grayAlpha)
		}
	}
	for i, instruction := range []func(...operand.Op){asm.VPSUBUSB, asm.VPSUBUSW} {
		all = append(all, routine{
			"subtract" + sample(i+1).String(), fmt.Sprintf("shortcuts.subtract[%d]", i), "func(dst, a, b []byte, which *[16]byte)",
			func(v isa) { subtract(v, instruction) },
		})
	}
	return all
}

// sharpenRow takes the difference in 1/128 of a level. Its product with the amount is
// rounded down to 1/16, which does not change the level that it then rounds to.
func sharpenRow(v isa) {
	original := base("original")
	smoothRowTo(v, v.splat("midGray", 0x80008000), func(b block, k int, blur vector) vector {
		x := v.apply(asm.VPMOVZXBW, b.at(original, 1, 0).Offset(k*v.bytes/2))
		detail := v.apply(asm.VPSUBW, v.apply(asm.VPSRLW, operand.U8(1), blur), v.apply(asm.VPSLLW, operand.U8(7), x))
		asm.VPMULHW(v.broadcast(scalar("amount")), detail, detail)
		return v.apply(asm.VPADDW, x, v.apply(asm.VPMULHRSW, v.splat("sixteenth", 0x08000800), detail))
	})
}

// mapSamples sets each vector of dst to what compute makes of the same samples of src.
func mapSamples(v isa, t, out sample, compute func(b block, k int, x vector) vector) {
	dst, src := base("dst"), base("src")
	overRow(integer("n"), v.floats(), []int{4, 1}, func(b block) {
		b.prefetch(b.at(src, int(t), 0).Offset(lead), int(t))
		v.narrow(out, each(b.vectors, func(k int) vector { return compute(b, k, v.load(v.widen(t, b.at(src, int(t), k)))) }), b.at(dst, int(out), 0))
	})
}

func unsharp(v isa, t sample) {
	blur, amount, threshold := base("blur"), v.broadcast(scalar("amount")), v.broadcast(scalar("threshold"))
	_, isAlpha := v.alphaLanes()
	mapSamples(v, t, t, func(b block, k int, x vector) vector {
		detail := v.gate(v.apply(asm.VSUBPS, b.at(blur, 4, k), x), threshold)
		return v.choose(isAlpha, x, v.apply(asm.VADDPS, x, v.apply(asm.VMULPS, amount, detail)))
	})
}

func binarize(v isa) {
	level, high := v.broadcast(scalar("level")), v.broadcast(scalar("high"))
	mapSamples(v, f32, f32, func(_ block, _ int, x vector) vector { return v.keep(v.compare(level, less, x), high) })
}

// reach needs no mask: what a sample lacks, kept to 1 and less 1, has all its bits set if it lacks nothing.
func reach(v isa, t sample) {
	lack, atMost, subtract, ones := asm.VPSUBUSB, asm.VPMINUB, asm.VPSUBB, uint32(0x01010101)
	if t == u16 {
		lack, atMost, subtract, ones = asm.VPSUBUSW, asm.VPMINUW, asm.VPSUBW, 0x00010001
	}
	dst, src, least, high, one := base("dst"), base("src"), v.broadcast(scalar("least")), v.broadcast(scalar("high")), v.splat("everyOne"+t.String(), ones)
	overRow(integer("n"), v.bytes/int(t), []int{4, 1}, func(b block) {
		b.prefetch(b.at(src, int(t), 0).Offset(lead), int(t))
		v.store(each(b.vectors, func(k int) vector {
			return v.apply(asm.VANDPS, high, v.apply(subtract, one, v.apply(atMost, one, v.apply(lack, b.at(src, int(t), k), least))))
		}), b.at(dst, int(t), 0))
	})
}

func weighPixels(v isa, t sample) {
	a := newAlpha(v)
	mapSamples(v, t, f32, func(_ block, _ int, x vector) vector { return a.weigh(x) })
}

func gray(v isa, t sample) {
	p := picker{t, 3}
	p.overPixels(v, integer("n"), v.narrowTo(t), p.mixer(v))
}

// grayAlpha stores each pair of samples as one of twice the size.
func grayAlpha(v isa, t sample) {
	p := picker{t, 4}
	mix, alphas := p.mixer(v), p.shuffles(v).Offset(3*p.loads()*v.bytes)
	p.overPixels(v, integer("n"), func(pairs []vector, b block, dst reg.Register) {
		if t == u8 {
			v.storeIntegers(u16, pairs, b.at(dst, 2, 0))
		} else {
			v.store(pairs, b.at(dst, 4, 0))
		}
	}, func(loaded []vector) vector {
		level := v.apply(asm.VMINPS, v.white(t), v.apply(asm.VMAXPS, v.zero(), mix(loaded)))
		return v.apply(asm.VORPS, v.apply(asm.VCVTPS2DQ, level), v.apply(asm.VPSLLD, operand.U8(8*t), p.bits(v, loaded, alphas)))
	})
}

func subtract(v isa, saturating func(...operand.Op)) {
	dst, first, second, which := base("dst"), base("a"), base("b"), v.fourWords("which")
	overRow(length("dst"), v.bytes, []int{4, 1}, func(b block) {
		v.store(each(b.vectors, func(k int) vector {
			return v.apply(saturating, v.apply(asm.VANDPS, b.at(second, 1, k), which), v.load(b.at(first, 1, k)))
		}), b.at(dst, 1, 0))
	})
}
