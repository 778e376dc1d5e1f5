package main

import (
	"fmt"
	"slices"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// sample is a type of sample, named for its size in bytes.
type sample int

const (
	u8  sample = 1
	u16 sample = 2
	f32 sample = 4
)

func (s sample) String() string { return [...]string{u8: "Uint8", u16: "Uint16", f32: "Float32"}[s] }

// sum describes a weighted sum of runs.
type sum struct {
	in, out        sample
	weigh, unweigh bool
}

func sums() []routine {
	var all []routine
	add := func(kind string, i int, t sample, s sum) {
		const signature = "func(dst []byte, runs [][]byte, weights []float32, at, n, channels int, floor float32)"
		all = append(all, routine{kind + t.String(), fmt.Sprintf("%s[%d]", kind, i), signature, s.emit})
	}
	for i, t := range []sample{u8, u16, f32} {
		add("load", i, t, sum{in: t, out: f32})
		all = append(all, slideRoutine(i, t))
		add("weigh", i, t, sum{in: t, out: f32, weigh: true})
		add("store", i, t, sum{in: f32, out: t})
		add("unweigh", i, t, sum{in: f32, out: t, unweigh: true})
	}
	return all
}

func (s sum) emit(v isa) {
	dst, runs, weights, taps, start := base("dst"), base("runs"), base("weights"), length("weights"), integer("at")
	var a alpha
	if s.weigh || s.unweigh {
		a = newAlpha(v)
	}
	spill := asm.AllocLocal(8 * v.bytes)
	overRow(integer("n"), v.floats(), []int{8, 2, 1}, func(b block) {
		totals := v.emptySums(b.vectors)
		run, weight, offset := clone(runs), clone(weights), address(b.at(start, int(s.in), 0))
		v.inBlocks(b.label("tap"), taps, spill, totals, func() {
			from, w := runAt(run, 0, offset), v.broadcast(at(weight, 0))
			for k, total := range totals {
				x := v.widen(s.in, at(from, k*b.lanes*int(s.in)))
				if s.weigh {
					x = a.weigh(x)
				}
				asm.VFMADD231PS(x, w, total)
			}
			advance(run, sliceBytes)
			advance(weight, 4)
		})
		if s.unweigh {
			totals = each(b.vectors, func(k int) vector { return a.unweigh(totals[k]) })
		}
		v.narrow(s.out, totals, b.at(dst, int(s.out), 0))
	})
}

// shortSum is that of package simd.
const shortSum = 129

// inBlocks runs body, which adds a term to totals, count times. Past shortSum
// terms it carries them into spill, which has room for as many vectors.
func (v isa) inBlocks(label string, count reg.Register, spill operand.Mem, totals []vector, body func()) {
	left := clone(count)
	ifShort := func(to string) {
		asm.CMPQ(count, operand.U32(shortSum))
		asm.JLE(operand.LabelRef(to))
	}
	ifShort(label + "Block")
	v.store(totals, spill)
	asm.Label(label + "Block")
	terms := clone(operand.U32(shortSum))
	asm.CMPQ(left, terms)
	asm.CMOVQLT(left, terms)
	repeat(label, terms, body)
	ifShort(label + "Done")
	v.carry(totals, spill)
	asm.SUBQ(operand.U32(shortSum), left)
	asm.JG(operand.LabelRef(label + "Block"))
	v.addFrom(totals, spill)
	asm.Label(label + "Done")
}

// carry adds totals to the vectors at spill, and leaves in totals what rounding
// lost. That of a sum that is not finite is zero.
func (v isa) carry(totals []vector, spill operand.Mem) {
	for k, total := range totals {
		sum := v.apply(asm.VADDPS, spill.Offset(k*v.bytes), total)
		asm.VSUBPS(v.apply(asm.VSUBPS, spill.Offset(k*v.bytes), sum), total, total)
		asm.VMOVUPS(sum, spill.Offset(k*v.bytes))
		asm.VMOVUPS(v.keep(v.compare(total, equal, total), total), total)
	}
}

func (v isa) addFrom(totals []vector, from operand.Mem) {
	for k, total := range totals {
		asm.VADDPS(from.Offset(k*v.bytes), total, total)
	}
}

// emptySums returns n vectors of negative zero, the only start that changes no value.
func (v isa) emptySums(n int) []vector {
	nothing := v.splat("negativeZero", 1<<31)
	return each(n, func(int) vector { return v.load(nothing) })
}

// widen returns a vector of samples as float32.
func (v isa) widen(t sample, from operand.Mem) operand.Op {
	switch t {
	case u8:
		return v.apply(asm.VCVTDQ2PS, v.apply(asm.VPMOVZXBD, from))
	case u16:
		return v.apply(asm.VCVTDQ2PS, v.apply(asm.VPMOVZXWD, from))
	}
	return from
}

// narrow stores float32 vectors as consecutive samples.
func (v isa) narrow(t sample, values []vector, to operand.Mem) {
	if t == f32 {
		v.store(values, to)
		return
	}
	// Packing clamps the low end, where conversion also puts NaN.
	white := v.white(t)
	v.storeIntegers(t, each(len(values), func(k int) vector { return v.apply(asm.VCVTPS2DQ, v.apply(asm.VMINPS, values[k], white)) }), to)
}

func (v isa) white(t sample) vector {
	return v.splatFloat("white"+t.String(), float32(int(1)<<(8*t)-1))
}

// storeIntegers stores vectors of int32, none too large, as consecutive samples. Those below zero become zero.
func (v isa) storeIntegers(t sample, values []vector, to operand.Mem) {
	for group := range slices.Chunk(values, 4/int(t)) {
		bytes := len(group) * v.floats() * int(t)
		if t == u8 {
			v.storeLow(v.packBytes(group), bytes, to)
		} else {
			v.storeLow(v.packAll(asm.VPACKUSDW, group)[0], bytes, to)
		}
		to = to.Offset(bytes)
	}
}

// packBytes narrows up to four vectors of int32 into the start of one.
func (v isa) packBytes(values []vector) vector {
	value := func(k int) vector { return values[min(k, len(values)-1)] }
	low := v.apply(asm.VPACKSSDW, value(1), value(0))
	high := low
	if len(values) > 2 {
		high = v.apply(asm.VPACKSSDW, value(3), value(2))
	}
	order := v.tabulate("byteOrder", v.floats(), func(i int) int { return i%(v.bytes/16)*4 + i/(v.bytes/16) })
	return v.apply(asm.VPERMD, v.apply(asm.VPACKUSWB, high, low), v.load(order))
}

func (v isa) packAll(instruction func(...operand.Op), values []vector) []vector {
	var packed []vector
	for pair := range slices.Chunk(values, 2) {
		packed = append(packed, v.pack(instruction, pair[0], pair[len(pair)-1]))
	}
	return packed
}

// alpha holds what weighting by opacity needs in registers.
type alpha struct {
	isa
	spread, floor vector
	mask          reg.Register
}

func newAlpha(v isa) alpha {
	a := alpha{isa: v, floor: v.broadcast(scalar("floor"))}
	a.spread, a.mask = v.alphaLanes()
	return a
}

func (a alpha) weigh(pixels operand.Op) vector {
	x := a.load(pixels)
	opacity := a.apply(asm.VMAXPS, a.apply(asm.VPERMILPS, a.spread, x), a.floor)
	return a.choose(a.mask, opacity, a.apply(asm.VMULPS, opacity, x))
}

func (a alpha) unweigh(x vector) vector {
	opacity, zero := a.apply(asm.VPERMILPS, a.spread, x), a.zero()
	colour := a.choose(a.compare(opacity, equal, zero), zero, a.apply(asm.VDIVPS, opacity, x))
	return a.choose(a.mask, a.choose(a.compare(x, less, a.floor), zero, x), colour)
}
