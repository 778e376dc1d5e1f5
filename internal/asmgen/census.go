package main

import (
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These are the sizes of a simd.Column, of one of its levels, and of a simd.Census, and the length of a simd.Stretch.
const (
	censusBins  = 16
	levelBytes  = 2 * censusBins
	columnBytes = (censusBins + 1) * levelBytes
	censusBytes = 4 * censusBins
	stretchLog  = 5
)

func censuses() []routine {
	return []routine{
		{"recount", "censuses.recount", "func(columns [][17][16]uint16, enter, leave []byte)", onLevels(recount)},
		{"poll", "censuses.poll", "func(sum *[16]int32, columns [][17][16]uint16, level int)", onLevels(poll)},
		{"canvass", "censuses.canvass", "func(dst [][16]int32, sum *[16]int32, enter, leave [][17][16]uint16, level int)", onLevels(canvass)},
		{"descend", "censuses.descend", "func(bins []byte, goals []int32, levels [][32][16]int32) int", onLevels(descend)},
		{"identify", "censuses.identify", "func(goals []int32, bins []byte, places []uint32, size int, corner, extent uint32)", identify},
	}
}

// onLevels gives a routine the vectors that a level fills, in either tier.
func onLevels(body func(v isa)) func(v isa) {
	return func(v isa) { body(isa{"AVX2", levelBytes, v.pool}) }
}

func byteAt(m operand.Mem) reg.GPVirtual {
	r := asm.GP64()
	asm.MOVBQZX(m, r)
	return r
}

func recount(v isa) {
	words := make([]uint32, censusBins*censusBins/2)
	for i := range 2 * len(words) {
		if i%censusBins > i/censusBins {
			words[i/2] |= 1 << (i % 2 * 16)
		}
	}
	steps := address(v.table("binsAbove", words...))
	columns, enter, leave, none := base("columns"), base("enter"), base("leave"), clone(operand.U32((censusBins-1)*levelBytes))
	halves := func(row reg.Register) (high, low reg.Register) {
		high = byteAt(at(row, 0))
		low = clone(high)
		asm.ANDQ(operand.U32(0xf0), high)
		asm.XORQ(high, low)
		asm.SHLQ(operand.U8(5), low)
		advance(row, 1)
		return high, low
	}
	level := func(table, high reg.Register) operand.Mem { return operand.Mem{Base: table, Index: high, Scale: 2} }
	step := func(low reg.Register) operand.Mem { return operand.Mem{Base: steps, Index: low, Scale: 1} }
	repeat("column", length("columns"), func() {
		inHigh, inLow := halves(enter)
		outHigh, outLow := halves(leave)
		coarse := at(columns, censusBins*levelBytes)
		asm.VMOVUPS(v.apply(asm.VPSUBW, level(steps, outHigh), v.apply(asm.VPADDW, level(steps, inHigh), v.load(coarse))), coarse)
		more := v.apply(asm.VPADDW, step(inLow), v.load(level(columns, inHigh)))
		fewer := v.apply(asm.VPSUBW, step(outLow), v.load(level(columns, outHigh)))
		// If the levels are one, the second store has both changes. A load after the first would be mispredicted.
		asm.CMPQ(inHigh, outHigh)
		asm.CMOVQNE(none, inLow)
		asm.VMOVUPS(more, level(columns, inHigh))
		asm.VMOVUPS(v.apply(asm.VPADDW, step(inLow), fewer), level(columns, outHigh))
		advance(columns, columnBytes)
	})
}

// levelOf returns a pointer to the level that the parameter names, in the first of some columns.
func levelOf(columns string) reg.Register {
	pointer := integer("level")
	asm.SHLQ(operand.U8(5), pointer)
	asm.ADDQ(base(columns), pointer)
	return pointer
}

// censusAdder returns a function that adds 16 times a level's even counts to one sum, and its odd ones to the other.
func (v isa) censusAdder(sums []vector) func(counts operand.Op) {
	weights := []vector{v.splat("evenCounts", censusBins), v.splat("oddCounts", censusBins<<16)}
	return func(counts operand.Op) {
		for k, sum := range sums {
			asm.VPADDD(v.apply(asm.VPMADDWD, counts, weights[k]), sum, sum)
		}
	}
}

func (v isa) loadCensus(from operand.Mem) []vector {
	return each(2, func(k int) vector { return v.load(from.Offset(k * v.bytes)) })
}

func poll(v isa) {
	sums, columns := v.loadCensus(v.table("emptyCensus", 0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15)), levelOf("columns")
	add := v.censusAdder(sums)
	repeat("column", length("columns"), func() {
		add(v.load(at(columns, 0)))
		advance(columns, columnBytes)
	})
	v.store(sums, at(integer("sum"), 0))
}

func canvass(v isa) {
	dst, total, enter, leave := base("dst"), integer("sum"), levelOf("enter"), levelOf("leave")
	sums := v.loadCensus(at(total, 0))
	add := v.censusAdder(sums)
	repeat("column", length("dst"), func() {
		add(v.apply(asm.VPSUBW, at(leave, 0), v.load(at(enter, 0))))
		v.store(sums, at(dst, 0))
		advance(dst, censusBytes)
		advance(enter, columnBytes)
		advance(leave, columnBytes)
	})
	v.store(sums, at(total, 0))
}

// leastOfEach returns a vector whose lane k is the least unsigned lane of vector k of eight.
func (v isa) leastOfEach(of func(k int) vector) vector {
	fold := func(low, high func(...operand.Op), a, b vector) vector {
		return v.apply(asm.VPMINUD, v.apply(low, b, a), v.apply(high, b, a))
	}
	pair := func(k int) vector { return fold(asm.VPUNPCKLDQ, asm.VPUNPCKHDQ, of(k), of(k+1)) }
	fours := each(2, func(k int) vector { return fold(asm.VPUNPCKLQDQ, asm.VPUNPCKHQDQ, pair(4*k), pair(4*k+2)) })
	halves := v.inOrder(fours[0], fours[1])
	return v.apply(asm.VPMINUD, halves[0], halves[1])
}

// descend takes each entry of a census from the goal. The least that is left, unsigned,
// is the next goal, but for its low bits, which name the half.
func descend(v isa) {
	bins, goals, levels, groups := base("bins"), base("goals"), base("levels"), length("bins")
	fifteen, one, seen := v.splat("lowFourBits", censusBins-1), v.splat("integerOne", 1), v.zero()
	asm.SHRQ(operand.U8(3), groups)
	repeat("group", groups, func() {
		least := v.leastOfEach(func(k int) vector {
			offset, goal := byteAt(at(bins, k)), v.broadcast(at(goals, 4*k))
			asm.SHLQ(operand.U8(stretchLog+6), offset)
			census := operand.Mem{Base: levels, Index: offset, Scale: 1, Disp: k * censusBytes}
			return v.apply(asm.VPMINUD, v.apply(asm.VPSUBD, census, goal), v.apply(asm.VPSUBD, census.Offset(v.bytes), goal))
		})
		asm.VMOVUPS(v.apply(asm.VORPS, fifteen, least), at(goals, 0))
		halves := v.apply(asm.VANDNPS, fifteen, least)
		asm.VORPS(v.apply(asm.VPSLLVD, halves, one), seen, seen)
		found := v.apply(asm.VORPS, halves, v.apply(asm.VPSLLD, operand.U8(4), v.apply(asm.VPMOVZXBD, at(bins, 0))))
		words := v.pack(asm.VPACKUSDW, found, found)
		v.storeLow(v.apply(asm.VPACKUSWB, words, words), 8, at(bins, 0))
		advance(bins, 8)
		advance(goals, 4*8)
		advance(levels, 8*censusBytes)
	})
	for words := 4; words > 0; words /= 2 {
		asm.VORPS(v.swapper(words)(seen), seen, seen)
	}
	bits := asm.GP64()
	asm.VMOVD(seen.AsX(), bits.As32())
	asm.Store(bits, asm.ReturnIndex(0))
}

// inWindow returns a bit for each of 64 places that lies in the window.
func (v isa) inWindow(places reg.Register, corner, extent, zero vector) reg.Register {
	var bits reg.Register
	for first := 0; first < 64; first += v.bytes {
		// A place's excess is zero inside the window, and saturation keeps the others from becoming so.
		excess := each(4, func(k int) vector {
			return v.apply(asm.VPSUBUSW, extent, v.apply(asm.VPSUBW, corner, v.load(at(places, 4*first+k*v.bytes))))
		})
		low, high := v.apply(asm.VPACKSSDW, excess[1], excess[0]), v.apply(asm.VPACKSSDW, excess[3], excess[2])
		order := v.load(v.tabulate("afterTwoPacks", v.floats(), func(i int) int { return i%(v.bytes/16)*4 + i/(v.bytes/16) }))
		part := v.equalBytes(zero, v.apply(asm.VPERMD, v.apply(asm.VPACKSSWB, high, low), order))
		if first > 0 {
			asm.SHLQ(operand.U8(first), part)
			asm.ORQ(bits, part)
		}
		bits = part
	}
	return bits
}

func identify(v isa) {
	goals, bins, places, size := base("goals"), base("bins"), base("places"), integer("size")
	corner, extent, one, zero := v.broadcast(scalar("corner")), v.broadcast(scalar("extent")), v.splat("integerOne", 1), v.zero()
	repeat("pixel", length("goals"), func() {
		rank, first, count, bit := field(goals, 0), byteAt(at(bins, 0)), asm.GP64(), asm.GP64()
		asm.SHRQ(operand.U8(4), rank)
		asm.IMULQ(size, first)
		last := address(operand.Mem{Base: first, Index: size, Scale: 1})
		asm.Label("group")
		bits := v.inWindow(address(operand.Mem{Base: places, Index: first, Scale: 4}), corner, extent, zero)
		advance(first, 64)
		asm.POPCNTQ(bits, count)
		asm.SUBQ(count, rank)
		asm.JL(operand.LabelRef("found"))
		asm.CMPQ(first, last)
		asm.JL(operand.LabelRef("group"))
		asm.Label("found")
		asm.ADDQ(count, rank)
		asm.XORQ(bit, bit)
		asm.BTSQ(rank, bit)
		asm.PDEPQ(bits, bit, bit)
		asm.TZCNTQ(bit, bit)
		asm.LEAQ(operand.Mem{Base: first, Index: bit, Scale: 1, Disp: -64}, bit)
		asm.MOVL(bit.As32(), at(goals, 0))
		asm.VPADDD(one, corner, corner)
		advance(goals, 4)
		advance(bins, 1)
	})
}
