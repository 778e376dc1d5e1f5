package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	// faintestWeight is that of package simd.
	faintestWeight = -80
	// neighbourBlock is how many terms are summed apart before they join the total, which bounds rounding errors.
	neighbourBlock = 256
	neighbourBytes = 12
	// rounder, added to a small number, leaves the nearest whole one in the low bits.
	rounder = 3 << 22
	// likenessVectors go through each step together, since one alone would wait on a long chain.
	likenessVectors = 4
)

// likeness describes a bilateral mean.
type likeness struct {
	colours int
	alpha   bool
	// powers is 2^x from -1/2 to 1/2, highest power first.
	powers []float32
}

func bilateralRoutines() []routine {
	const signature = "func(dst, lines [][]byte, neighbours [][3]int32, n int, gain, floor float32)"
	// Their relative errors are 2.6e-6 and 1.8e-3.
	powers := [][]float32{{0.009570104, 0.055917904, 0.24024745, 0.6931218, 0.99999926}, {0.23842693, 0.70344794, 1.0004433}}
	var all []routine
	for i, precision := range []string{"Fine", "Coarse"} {
		for colours := 1; colours <= 4; colours++ {
			for j, kind := range []string{"", "Alpha"}[:min(5-colours, 2)] {
				l := likeness{colours, j == 1, powers[i]}
				all = append(all, routine{fmt.Sprint("bilateral", precision, colours, kind), fmt.Sprintf("bilateral[%d][%d][%d]", i, colours-1, j), signature, l.emit})
			}
		}
	}
	return all
}

// likenessBlock is a block of a bilateral mean in the making. Its weights need
// all the registers, so the rest is on the stack, in planes of likenessVectors.
type likenessBlock struct {
	likeness
	isa
	block
	// own is the pixels' colours. The others have a plane of weighted differences for each colour, and one of weights.
	own, recent, sums operand.Mem
}

func (l likeness) emit(v isa) {
	size := (l.colours + 1) * likenessVectors * v.bytes
	stack := address(asm.AllocLocal(3*size + cacheLine).Offset(cacheLine - 1))
	asm.ANDQ(operand.I8(-cacheLine), stack)
	overRow(integer("n"), v.floats(), []int{likenessVectors, 1}, func(b block) {
		w := likenessBlock{l, v, b, at(stack, 0), at(stack, size), at(stack, 2*size)}
		neighbour, left := base("neighbours"), length("neighbours")
		for c := range l.colours {
			v.store(w.samples(neighbour, c), w.plane(w.own, c, 0))
		}
		w.eachSum(func(c, k int) { asm.VMOVUPS(v.zero(), w.plane(w.sums, c, k)) })
		asm.Label(b.label("neighbours"))
		w.eachSum(func(c, k int) { asm.VMOVUPS(v.zero(), w.plane(w.recent, c, k)) })
		count := clone(operand.U32(neighbourBlock))
		asm.CMPQ(left, count)
		asm.CMOVQLT(left, count)
		repeat(b.label("neighbour"), count, func() {
			w.add(neighbour, w.weights(neighbour))
			advance(neighbour, neighbourBytes)
		})
		w.eachSum(func(c, k int) { w.addTo(w.plane(w.sums, c, k), v.load(w.plane(w.recent, c, k))) })
		asm.SUBQ(operand.U32(neighbourBlock), left)
		asm.JG(operand.LabelRef(b.label("neighbours")))
		w.finish()
	})
}

func (w likenessBlock) plane(of operand.Mem, c, k int) operand.Mem {
	return of.Offset((c*likenessVectors + k) * w.bytes)
}

func (w likenessBlock) eachSum(f func(c, k int)) {
	for i := range (w.colours + 1) * w.vectors {
		f(i/w.vectors, i%w.vectors)
	}
}

func (w likenessBlock) addTo(sum operand.Mem, x vector) {
	asm.VMOVUPS(w.apply(asm.VADDPS, sum, x), sum)
}

// samples loads a channel of a neighbour.
func (w likenessBlock) samples(neighbour reg.Register, c int) []vector {
	line, offset := field(neighbour, 0), field(neighbour, 1)
	asm.LEAQ(operand.Mem{Base: line, Index: line, Scale: 2}, line)
	from := clone(operand.Mem{Base: base("lines"), Index: line, Scale: sliceBytes / 3, Disp: c * sliceBytes})
	asm.ADDQ(w.index, offset)
	asm.LEAQ(operand.Mem{Base: from, Index: offset, Scale: 4}, from)
	return each(w.vectors, func(k int) vector { return w.load(at(from, k*w.bytes)) })
}

func (w likenessBlock) differences(neighbour reg.Register, c int) []vector {
	x := w.samples(neighbour, c)
	return each(w.vectors, func(k int) vector { return w.apply(asm.VSUBPS, w.plane(w.own, c, k), x[k]) })
}

// with applies an instruction to a constant and each of x.
func (w likenessBlock) with(instruction func(...operand.Op), constant vector, x []vector) []vector {
	return each(len(x), func(k int) vector { return w.apply(instruction, constant, x[k]) })
}

// distances returns the summed magnitudes of the differences, but for the sign of a lone one.
func (w likenessBlock) distances(neighbour reg.Register) []vector {
	if w.colours == 1 {
		return w.differences(neighbour, 0)
	}
	magnitude := w.splat("allButSign", 1<<31-1)
	sums := w.with(asm.VANDPS, magnitude, w.differences(neighbour, 0))
	for c := 1; c < w.colours; c++ {
		for k, x := range w.with(asm.VANDPS, magnitude, w.differences(neighbour, c)) {
			asm.VADDPS(x, sums[k], sums[k])
		}
	}
	return sums
}

func (w likenessBlock) weights(neighbour reg.Register) []vector {
	y, nearness := w.with(asm.VMULPS, w.broadcast(scalar("gain")), w.distances(neighbour)), w.broadcast(at(neighbour, 8))
	for _, y := range y {
		asm.VFNMADD213PS(nearness, y, y)
	}
	weights := w.faded(y)
	if w.alpha {
		for k, opacity := range w.with(asm.VMAXPS, w.broadcast(scalar("floor")), w.samples(neighbour, w.colours)) {
			asm.VMULPS(opacity, weights[k], weights[k])
		}
	}
	return weights
}

// faded returns 2^y, or 0 where that is too faint.
func (w likenessBlock) faded(y []vector) []vector {
	offset := w.splatFloat("rounder", rounder)
	wholes := w.with(asm.VADDPS, offset, y)
	rests := each(len(y), func(k int) vector { return w.apply(asm.VSUBPS, w.apply(asm.VSUBPS, offset, wholes[k]), y[k]) })
	term := func(i int) vector { return w.splatFloat(fmt.Sprintf("power%dOf%d", i, len(w.powers)), w.powers[i]) }
	powers := each(len(y), func(int) vector { return term(0) })
	for i := 1; i < len(w.powers); i++ {
		next := term(i)
		for k, power := range powers {
			mulAdd(power, rests[k], next)
		}
	}
	faintest := w.splatFloat("roundedFaintest", rounder+faintestWeight)
	return each(len(y), func(k int) vector {
		return w.keep(w.compare(faintest, less, wholes[k]), w.apply(asm.VPADDD, w.apply(asm.VPSLLD, fractionBits, wholes[k]), powers[k]))
	})
}

func (w likenessBlock) add(neighbour reg.Register, weights []vector) {
	for c := range w.colours {
		for k, x := range w.differences(neighbour, c) {
			asm.VFMADD213PS(w.plane(w.recent, c, k), weights[k], x)
			asm.VMOVUPS(x, w.plane(w.recent, c, k))
		}
	}
	for k, weight := range weights {
		w.addTo(w.plane(w.recent, w.colours, k), weight)
	}
}

func (w likenessBlock) finish() {
	for c := range w.colours {
		w.store(each(w.vectors, func(k int) vector {
			change := w.apply(asm.VDIVPS, w.plane(w.sums, w.colours, k), w.load(w.plane(w.sums, c, k)))
			return w.apply(asm.VADDPS, w.plane(w.own, c, k), change)
		}), w.at(clone(at(base("dst"), c*sliceBytes)), 4, 0))
	}
}
