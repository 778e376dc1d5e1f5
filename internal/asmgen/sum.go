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
	overRow(integer("n"), v.floats(), []int{8, 2, 1}, func(b block) {
		totals := v.emptySums(b.vectors)
		run, weight, offset := clone(runs), clone(weights), address(b.at(start, int(s.in), 0))
		repeat(b.label("tap"), taps, func() {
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

// narrow stores a power of two of float32 vectors as consecutive samples.
func (v isa) narrow(t sample, values []vector, to operand.Mem) {
	bytes := len(values) * v.floats() * int(t)
	if t != f32 {
		// Packing clamps the low end, where conversion also puts NaN.
		white := v.splatFloat("white"+t.String(), float32(int(1)<<(8*t)-1))
		values = each(len(values), func(k int) vector { return v.apply(asm.VCVTPS2DQ, v.apply(asm.VMINPS, values[k], white)) })
		values = v.packAll(asm.VPACKUSDW, values)
	}
	if t == u8 {
		values = v.packAll(asm.VPACKUSWB, values)
	}
	if bytes < v.bytes {
		storeLow(values[0], bytes, to)
		return
	}
	v.store(values, to)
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
	a.spread, a.mask = v.alphaLanes("channels")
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
