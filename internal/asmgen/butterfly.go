package main

import (
	"fmt"
	"math"
	"slices"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// complexes is a vector of complex numbers.
type complexes struct{ re, im vector }

func (v isa) loadComplexes(re, im operand.Mem) complexes { return complexes{v.load(re), v.load(im)} }

func (x complexes) store(re, im operand.Mem) {
	asm.VMOVUPS(x.re, re)
	asm.VMOVUPS(x.im, im)
}

// factor returns the complex number at from, in every lane.
func (v isa) factor(from operand.Mem) complexes {
	return complexes{v.broadcast(from), v.broadcast(from.Offset(4))}
}

func (v isa) added(a, b vector) vector { return v.apply(asm.VADDPS, b, a) }

func (v isa) subtracted(a, b vector) vector { return v.apply(asm.VSUBPS, b, a) }

// cross returns a+b and a-b.
func (v isa) cross(a, b complexes) (sum, difference complexes) {
	sum.re, difference.re = v.added(a.re, b.re), v.subtracted(a.re, b.re)
	sum.im, difference.im = v.added(a.im, b.im), v.subtracted(a.im, b.im)
	return sum, difference
}

// crossTurned returns a-ib and a+ib.
func (v isa) crossTurned(a, b complexes) (complexes, complexes) {
	sum, difference := v.cross(a, complexes{b.im, b.re})
	return complexes{sum.re, difference.im}, complexes{difference.re, sum.im}
}

func (v isa) rotated(x, by complexes) complexes {
	y := complexes{v.apply(asm.VMULPS, by.re, x.re), v.apply(asm.VMULPS, by.re, x.im)}
	asm.VFNMADD231PS(by.im, x.im, y.re)
	asm.VFMADD231PS(by.im, x.re, y.im)
	return y
}

// everywhere returns memory that holds f in each lane, which spares a register.
func (v isa) everywhere(f float64) operand.Mem {
	bits := math.Float32bits(float32(f))
	return v.table(fmt.Sprintf("all%08x", bits), slices.Repeat([]uint32{bits}, lanes)...)
}

// twiddling says where a butterfly multiplies by twiddles, as the constants of package simd do.
type twiddling int

const (
	bare twiddling = iota
	twiddleAfter
	twiddleBefore
)

func butterflies() (all []routine) {
	const signature = "func(re, im, twiddles []float32, radix, blocks, count, stride, lanes int)"
	for _, radix := range []int{2, 3, 4, 5, 7, 8} {
		for when, name := range []string{"Bare", "Forward", "Inverse"} {
			body := func(v isa) { (&butterfly{isa: v, radix: radix, when: twiddling(when)}).emit() }
			all = append(all, routine{fmt.Sprint("radix", radix, name), fmt.Sprintf("fourier.butterflies[%d][%d]", radix, when), signature, body})
		}
	}
	return all
}

// butterfly is a small transform of points that are a leg apart.
type butterfly struct {
	isa
	radix            int
	when             twiddling
	re, im, twiddles reg.Register
	// legs holds the odd multiples of the bytes in a leg.
	legs map[int]reg.Register
	// spill is the next free place on the stack, if registers are short.
	spill operand.Mem
}

func (b *butterfly) emit() {
	b.re, b.im = base("re"), base("im")
	b.measureLegs()
	if !b.wide() && b.radix > 5 {
		aligned := address(asm.AllocLocal((2*b.radix + 1) * b.bytes).Offset(b.bytes))
		asm.ANDQ(operand.I8(-b.bytes), aligned)
		b.spill = at(aligned, 0)
	}
	gap, rest, vectors := asm.AllocLocal(8), asm.AllocLocal(8), asm.AllocLocal(8)
	n := integer("stride")
	asm.SUBQ(integer("lanes"), n)
	asm.SHLQ(operand.U8(2), n)
	asm.MOVQ(n, gap)
	asm.IMUL3Q(operand.U8(b.radix-1), b.legs[1], n)
	asm.MOVQ(n, rest)
	asm.MOVQ(b.vectorsIn("lanes"), vectors)
	point := func() {
		repeat("vector", vectors, func() {
			b.transform()
			b.step(operand.U8(b.bytes))
		})
		b.step(gap)
	}
	repeat("block", integer("blocks"), func() {
		if b.when == bare {
			point()
		} else {
			b.twiddles = base("twiddles")
			repeat("point", integer("count"), func() {
				point()
				advance(b.twiddles, 8*(b.radix-1))
			})
		}
		b.step(rest)
	})
}

// vectorsIn returns the vectors that hold as many floats as a parameter says.
func (v isa) vectorsIn(param string) reg.Register {
	n := integer(param)
	asm.SHRQ(operand.U8(math.Ilogb(float64(v.floats()))), n)
	return n
}

// floatBytes returns the bytes in as many floats as a parameter says.
func floatBytes(param string) reg.Register {
	n := integer(param)
	asm.SHLQ(operand.U8(2), n)
	return n
}

func (b *butterfly) measureLegs() {
	leg := floatBytes("stride")
	asm.IMULQ(integer("count"), leg)
	b.legs = map[int]reg.Register{1: leg}
	for k := 3; k < b.radix; k += 2 {
		b.legs[k] = address(operand.Mem{Base: b.legs[k-2], Index: leg, Scale: 2})
	}
}

func (b *butterfly) step(bytes operand.Op) {
	asm.ADDQ(bytes, b.re)
	asm.ADDQ(bytes, b.im)
}

func (b *butterfly) leg(k int) (re, im operand.Mem) {
	if k == 0 {
		return at(b.re, 0), at(b.im, 0)
	}
	scale := k & -k
	index := b.legs[k/scale]
	return operand.Mem{Base: b.re, Index: index, Scale: uint8(scale)}, operand.Mem{Base: b.im, Index: index, Scale: uint8(scale)}
}

func (b *butterfly) twiddled(x complexes, k int, when twiddling) complexes {
	if k == 0 || b.when != when {
		return x
	}
	return b.rotated(x, b.factor(at(b.twiddles, 8*(k-1))))
}

func (b *butterfly) in(k int) complexes {
	return b.twiddled(b.loadComplexes(b.leg(k)), k, twiddleBefore)
}

func (b *butterfly) out(k int, x complexes) { b.twiddled(x, k, twiddleAfter).store(b.leg(k)) }

// later gives back a value that was put aside.
type later func() complexes

func (b *butterfly) putAside(x complexes) later {
	if b.spill.Base == nil {
		return func() complexes { return x }
	}
	re, im := b.spill, b.spill.Offset(b.bytes)
	b.spill = im.Offset(b.bytes)
	x.store(re, im)
	return func() complexes { return b.loadComplexes(re, im) }
}

func (b *butterfly) transform() {
	switch b.radix {
	case 2:
		sum, difference := b.cross(b.in(0), b.in(1))
		b.out(0, sum)
		b.out(1, difference)
	case 4:
		b.four(b.in, 0, 1)
	case 8:
		b.eight()
	default:
		b.odd()
	}
}

// four transforms four values, into every step'th leg from the first.
func (b *butterfly) four(in func(k int) complexes, first, step int) {
	evenSum, evenDifference := b.cross(in(0), in(2))
	oddSum, oddDifference := b.cross(in(1), in(3))
	x, y := b.cross(evenSum, oddSum)
	b.out(first, x)
	b.out(first+2*step, y)
	x, y = b.crossTurned(evenDifference, oddDifference)
	b.out(first+step, x)
	b.out(first+3*step, y)
}

func (b *butterfly) eight() {
	var sums [4]complexes
	var differences [4]later
	for k := range sums {
		x, y := b.in(k), b.in(k+4)
		if k == 2 {
			differences[k] = b.putAside(complexes{b.subtracted(x.im, y.im), b.subtracted(y.re, x.re)})
			sums[k] = complexes{b.added(x.re, y.re), b.added(x.im, y.im)}
			continue
		}
		if sums[k], x = b.cross(x, y); k != 0 {
			x = b.eighths(x, k)
		}
		if differences[k] = func() complexes { return x }; k < 3 {
			differences[k] = b.putAside(x)
		}
	}
	b.four(func(k int) complexes { return sums[k] }, 0, 2)
	b.four(func(k int) complexes { return differences[k]() }, 1, 2)
}

// eighths turns x clockwise by one or three eighths of a circle.
func (b *butterfly) eighths(x complexes, k int) complexes {
	sum, difference := b.added(x.re, x.im), b.apply(asm.VMULPS, b.everywhere(math.Sqrt2/2), b.subtracted(x.im, x.re))
	if k == 1 {
		return complexes{b.apply(asm.VMULPS, b.everywhere(math.Sqrt2/2), sum), difference}
	}
	return complexes{difference, b.apply(asm.VMULPS, b.everywhere(-math.Sqrt2/2), sum)}
}

// odd pairs each leg with its mirror image, so that their sum meets only cosines and their difference only sines.
func (b *butterfly) odd() {
	var sums, differences []later
	for k := 1; 2*k < b.radix; k++ {
		sum, difference := b.cross(b.in(k), b.in(b.radix-k))
		sums, differences = append(sums, b.putAside(sum)), append(differences, b.putAside(difference))
	}
	for k := 1; 2*k < b.radix; k++ {
		cosines, sines := b.in(0), complexes{b.zero(), b.zero()}
		for j := range sums {
			sin, cos := math.Sincos(2 * math.Pi * float64((j+1)*k) / float64(b.radix))
			b.addScaled(cosines, sums[j](), cos)
			b.addScaled(sines, differences[j](), sin)
		}
		x, y := b.crossTurned(cosines, sines)
		b.out(k, x)
		b.out(b.radix-k, y)
	}
	total := b.in(0)
	for _, sum := range sums {
		b.addScaled(total, sum(), 1)
	}
	b.out(0, total)
}

func (v isa) addScaled(total, x complexes, by float64) {
	asm.VFMADD231PS(v.everywhere(by), x.re, total.re)
	asm.VFMADD231PS(v.everywhere(by), x.im, total.im)
}
