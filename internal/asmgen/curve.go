package main

import (
	"math"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func curves() []routine {
	return []routine{
		{"affine", "affine", "func(dst, src []float32, from, scale, to float32)", affine},
		{"curve", "curve", "func(dst, src []float32, channels int, shape *[7]float32, log *[8]float32, exp *[6]float32)", curve},
	}
}

func affine(v isa) {
	dst, src := base("dst"), base("src")
	from, scale, to := v.broadcast(scalar("from")), v.broadcast(scalar("scale")), v.broadcast(scalar("to"))
	overRow(length("dst"), v.floats(), []int{4, 1}, func(b block) {
		for k := range b.vectors {
			x := v.apply(asm.VSUBPS, from, v.load(b.at(src, 4, k)))
			asm.VFMADD213PS(to, scale, x)
			asm.VMOVUPS(x, b.at(dst, 4, k))
		}
	})
}

// The fields of a simd.Curve.
const (
	knee = iota
	slope
	scale
	offset
	power
	gain
	lift
)

const fractionBits = operand.U8(23)

// curve takes several vectors through each step together, since one alone would
// wait on a long chain of multiply-adds.
func curve(v isa) {
	dst, src, shape, log, exp := base("dst"), base("src"), integer("shape"), integer("log"), integer("exp")
	field := func(i int) vector { return v.broadcast(at(shape, 4*i)) }
	_, isAlpha := v.alphaLanes()
	overRow(length("dst"), v.floats(), []int{v.bytes / 8, 1}, func(b block) {
		baseOf := func(k int) vector { return mulAdd(v.load(b.at(src, 4, k)), field(scale), field(offset)) }
		y := v.log2(b.vectors, baseOf, log)
		for _, y := range y {
			asm.VMULPS(field(power), y, y)
			asm.VMINPS(v.splatFloat("largestExponent", 127), y, y)
		}
		for k, raised := range v.exp2(y, exp) {
			t := v.load(b.at(src, 4, k))
			curved := mulAdd(v.apply(asm.VMULPS, baseOf(k), raised), field(gain), field(lift))
			colour := v.choose(v.compare(t, lessOrEqual, field(knee)), v.apply(asm.VMULPS, field(slope), t), curved)
			asm.VMOVUPS(v.choose(isAlpha, t, colour), b.at(dst, 4, k))
		}
	})
}

// mulAdd makes x equal x*factor + term, and returns it.
func mulAdd(x, factor, term vector) vector {
	asm.VFMADD213PS(term, factor, x)
	return x
}

// split writes a positive number as (1+x) * 2^exponent, with 1+x within a factor of sqrt(2) of 1.
func (v isa) split(bits vector) (x, exponent vector) {
	e := v.apply(asm.VPSRAD, fractionBits, v.apply(asm.VPSUBD, v.splatFloat("rootHalf", math.Sqrt2/2), bits))
	exponent = v.apply(asm.VCVTDQ2PS, e)
	return v.apply(asm.VSUBPS, v.splatFloat("one", 1), v.apply(asm.VPSUBD, v.apply(asm.VPSLLD, fractionBits, e), bits)), exponent
}

// log2 splits each of n inputs, and evaluates a polynomial of what is left.
func (v isa) log2(n int, input func(k int) vector, terms reg.Register) []vector {
	exponents := make([]vector, n)
	x := each(n, func(k int) (x vector) {
		x, exponents[k] = v.split(input(k))
		return x
	})
	ratios := v.horner(x, terms, 8)
	return each(n, func(k int) vector { return mulAdd(ratios[k], x[k], exponents[k]) })
}

// exp2 adds the whole part of each y to the exponent of 2 raised to the rest.
func (v isa) exp2(y []vector, terms reg.Register) []vector {
	wholes := each(len(y), func(k int) vector { return v.apply(asm.VCVTPS2DQ, y[k]) })
	rests := v.horner(each(len(y), func(k int) vector {
		return v.apply(asm.VSUBPS, v.apply(asm.VCVTDQ2PS, wholes[k]), y[k])
	}), terms, 6)
	return each(len(y), func(k int) vector {
		return v.apply(asm.VPADDD, v.apply(asm.VPSLLD, fractionBits, wholes[k]), rests[k])
	})
}

// horner evaluates the polynomial of n terms, highest power first, at each x.
func (v isa) horner(x []vector, terms reg.Register, n int) []vector {
	results := each(len(x), func(int) vector { return v.broadcast(at(terms, 0)) })
	for i := 1; i < n; i++ {
		term := v.broadcast(at(terms, 4*i))
		for k, result := range results {
			mulAdd(result, x[k], term)
		}
	}
	return results
}
