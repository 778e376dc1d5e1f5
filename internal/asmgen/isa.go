package main

import (
	"math"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type vector = reg.VecVirtual

// isa is a tier. Its methods are all that differs between AVX2 and AVX-512.
type isa struct {
	name  string
	bytes int
	pool  constants
}

// constants holds the tables emitted so far, by name.
type constants map[string]operand.Mem

func (v isa) wide() bool { return v.bytes == 64 }

// floats returns the float32 lanes in a vector.
func (v isa) floats() int { return v.bytes / 4 }

func (v isa) vector() vector {
	if v.wide() {
		return asm.ZMM()
	}
	return asm.YMM()
}

// each returns n vectors, made by f.
func each(n int, f func(k int) vector) []vector {
	vectors := make([]vector, n)
	for k := range vectors {
		vectors[k] = f(k)
	}
	return vectors
}

// apply returns a new vector that an instruction makes from its sources.
func (v isa) apply(instruction func(...operand.Op), sources ...operand.Op) vector {
	result := v.vector()
	instruction(append(sources, result)...)
	return result
}

func (v isa) load(from operand.Op) vector { return v.apply(asm.VMOVUPS, from) }

// store writes vectors one after the other.
func (v isa) store(vectors []vector, to operand.Mem) {
	for k, x := range vectors {
		asm.VMOVUPS(x, to.Offset(k*v.bytes))
	}
}

func (v isa) broadcast(from operand.Op) vector { return v.apply(asm.VBROADCASTSS, from) }

func (v isa) zero() vector {
	z := v.vector()
	asm.VXORPS(z, z, z)
	return z
}

// table returns read-only memory that holds the given 32-bit words.
func (v isa) table(name string, words ...uint32) operand.Mem {
	if _, ok := v.pool[name]; !ok {
		v.pool[name] = asm.GLOBL(name, asm.RODATA|asm.NOPTR)
		for i, w := range words {
			asm.DATA(4*i, operand.U32(w))
		}
	}
	return v.pool[name]
}

// tabulate returns a table, for this tier alone, of n words.
func (v isa) tabulate(name string, n int, word func(i int) int) operand.Mem {
	words := make([]uint32, n)
	for i := range words {
		words[i] = uint32(word(i))
	}
	return v.table(name+v.name, words...)
}

// shuffle returns a VPSHUFB control, given where in its lane each byte comes from.
func (v isa) shuffle(name string, from func(i int) int) operand.Mem {
	return v.tabulate(name, v.floats(), func(i int) int { return from(4*i) | from(4*i+1)<<8 | from(4*i+2)<<16 | from(4*i+3)<<24 })
}

// splat returns a vector with the same word in every lane.
func (v isa) splat(name string, word uint32) vector { return v.broadcast(v.table(name, word)) }

func (v isa) splatFloat(name string, f float32) vector { return v.splat(name, math.Float32bits(f)) }

func (v isa) abs(x operand.Op) vector { return v.apply(asm.VANDPS, x, v.splat("allButSign", 1<<31-1)) }

// Predicates of VCMPPS. All are false for NaN.
const (
	equal       = 0
	less        = 1
	lessOrEqual = 2
	unequal     = 12
)

// compare returns the mask of the lanes where a relates to b as the predicate says.
func (v isa) compare(a vector, predicate uint8, b vector) reg.Register {
	var mask reg.Register = asm.YMM()
	if v.wide() {
		mask = asm.K()
	}
	asm.VCMPPS(operand.U8(predicate), b, a, mask)
	return mask
}

// choose returns a in the lanes of the mask, and b in the others.
func (v isa) choose(mask reg.Register, a, b vector) vector {
	if v.wide() {
		result := v.load(b)
		asm.VMOVUPS(a, mask, result)
		return result
	}
	result := v.vector()
	asm.VBLENDVPS(mask, a, b, result)
	return result
}

// negative returns a mask, good only for choose, of the lanes whose sign bit is set.
func (v isa) negative(x vector) reg.Register {
	if !v.wide() {
		return x
	}
	mask := asm.K()
	asm.VPMOVD2M(x, mask)
	return mask
}

// keep returns x in the lanes of the mask, and zero in the others.
func (v isa) keep(mask reg.Register, x vector) vector {
	if v.wide() {
		return v.apply(func(o ...operand.Op) { asm.VMOVUPS_Z(o[0], o[1], o[2]) }, x, mask)
	}
	return v.apply(asm.VANDPS, mask, x)
}

// alphaLanes returns, for pixels as long as the parameter channels says, the
// VPERMILPS control that spreads alpha over each, and the mask of alpha's own
// lanes. With 0 channels the mask is empty.
func (v isa) alphaLanes() (spread vector, mask reg.Register) {
	last, low := integer("channels"), asm.XMM()
	asm.DECQ(last)
	asm.VMOVQ(last, low)
	lane := v.load(v.table("laneInFour", 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3))
	spread = v.apply(asm.VORPS, lane, v.broadcast(low))
	return spread, v.compare(v.apply(asm.VCVTDQ2PS, spread), equal, v.apply(asm.VCVTDQ2PS, lane))
}

// inOrder returns the words of an unpacking's low and high results in the order
// of the bytes that they came from.
func (v isa) inOrder(low, high vector) []vector {
	if !v.wide() {
		first, second := v.vector(), v.vector()
		asm.VINSERTF128(operand.U8(1), high.AsX(), low, first)
		asm.VPERM2F128(operand.U8(0x31), high, low, second)
		return []vector{first, second}
	}
	first := v.load(v.table("firstHalves", 0, 1, 2, 3, 16, 17, 18, 19, 4, 5, 6, 7, 20, 21, 22, 23))
	second := v.load(v.table("secondHalves", 8, 9, 10, 11, 24, 25, 26, 27, 12, 13, 14, 15, 28, 29, 30, 31))
	asm.VPERMI2D(high, low, first)
	asm.VPERMI2D(high, low, second)
	return []vector{first, second}
}

// pack narrows a and then b with a packing instruction, keeping their order.
func (v isa) pack(instruction func(...operand.Op), a, b vector) vector {
	packed := v.apply(instruction, b, a)
	if v.wide() {
		return v.apply(asm.VPERMD, packed, v.load(v.table("evensThenOdds", 0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15)))
	}
	return v.apply(asm.VPERMQ, operand.U8(0xd8), packed)
}

// storeLow writes the first one, two, three or four quarters of x.
func (v isa) storeLow(x vector, bytes int, to operand.Mem) {
	switch bytes {
	case 8:
		asm.VMOVQ(x.AsX(), to)
	case 16:
		asm.VMOVUPS(x.AsX(), to)
	case 24:
		asm.VMOVUPS(x.AsX(), to)
		asm.VMOVQ(v.apply(asm.VPERMQ, operand.U8(2), x).AsX(), to.Offset(16))
	case 32:
		asm.VMOVUPS(x.AsY(), to)
	case 48:
		asm.VMOVUPS(x.AsY(), to)
		asm.VEXTRACTF32X4(operand.U8(2), x, to.Offset(32))
	case 64:
		asm.VMOVUPS(x, to)
	}
}

// loadLanes returns a vector whose 16-byte lane k comes from its own place.
func (v isa) loadLanes(from func(k int) operand.Mem) vector {
	x := v.vector()
	if !v.wide() {
		asm.VBROADCASTF128(from(0), x)
		asm.VINSERTF128(operand.U8(1), from(1), x, x)
		return x
	}
	asm.VBROADCASTF32X4(from(0), x)
	for k := 1; k < 4; k++ {
		asm.VINSERTF32X4(operand.U8(k), from(k), x, x)
	}
	return x
}

// testAny clears the zero flag if the mask has any lane.
func (v isa) testAny(mask reg.Register) {
	if v.wide() {
		asm.KORTESTW(mask, mask)
	} else {
		asm.VTESTPS(mask, mask)
	}
}

// equalBytes returns a bit for each byte that is the same in a and b.
func (v isa) equalBytes(a, b vector) reg.Register {
	bits := asm.GP64()
	if v.wide() {
		mask := asm.K()
		asm.VPCMPEQB(a, b, mask)
		asm.KMOVQ(mask, bits)
	} else {
		asm.VPMOVMSKB(v.apply(asm.VPCMPEQB, a, b), bits.As32())
	}
	return bits
}

// bytesOf returns a byte of ones or zeros for each of the bits at from.
func (v isa) bytesOf(from operand.Mem) vector {
	if v.wide() {
		mask, x := asm.K(), v.vector()
		asm.KMOVQ(from, mask)
		asm.VPMOVM2B(mask, x)
		return x
	}
	bit := v.load(v.tabulate("bitOfByte", v.floats(), func(i int) int { return 0x08040201 << (i % 2 * 4) }))
	spread := v.apply(asm.VPSHUFB, v.tabulate("byteOfBit", v.floats(), func(i int) int { return i / 2 * 0x01010101 }), v.broadcast(from))
	return v.apply(asm.VPCMPEQB, bit, v.apply(asm.VANDPS, bit, spread))
}
