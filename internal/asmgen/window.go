package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// counter is the size in bytes of an exact sum.
type counter int

func (c counter) String() string { return fmt.Sprint(8 * int(c)) }

func (c counter) add() func(...operand.Op) {
	return [...]func(...operand.Op){asm.VPADDD, asm.VPADDQ}[c/8]
}

func (c counter) subtract() func(...operand.Op) {
	return [...]func(...operand.Op){asm.VPSUBD, asm.VPSUBQ}[c/8]
}

func windows() []routine {
	const along = "func(dst, enter, leave []byte, ahead [][]byte, size int)"
	all := []routine{
		{"comb", "windows.comb", "func(dst, src []float32, stride, teeth, blocks int)", comb},
		{"rollWeighed", "windows.rollWeighed", "func(dst, enter, leave []byte)", roller{counter: 4, in: u8, weighed: true}.emit},
		{"meanColours", "windows.meanColours", "func(dst []byte, sums []float32, share, floor float32) bool", func(v isa) { meanColours(v, givenSums) }},
		{"meanOfColumns", "windows.meanOfColumns", "func(dst []byte, sums []uint32, side int, share, floor float32) bool", func(v isa) { meanColours(v, addedColumns) }},
		{"shares", "windows.shares", "func(dst []float32, src []uint32, share float32)", shares},
	}
	for i, name := range []string{"One", "Two", "Three", "Four"} {
		all = append(all,
			routine{"glide" + name, fmt.Sprintf("windows.glideFloats[%d]", i), along, glider{4, i + 1, true}.emit},
			routine{"reverse" + name, fmt.Sprintf("windows.reverse[%d]", i), "func(dst, src []float32)", func(v isa) { reversePixels(v, i+1) }})
	}
	for i, c := range []counter{4, 8} {
		all = append(all,
			routine{"glide" + c.String(), fmt.Sprintf("windows.glide[%d]", i), along, glider{c, int(c) / 4, false}.emit},
			routine{"deviate" + c.String(), fmt.Sprintf("windows.deviate[%d]", i), "func(dst []float32, sums, squares []byte, count float64, share float32)", c.deviate})
		for j, in := range []sample{u8, u16} {
			for k, power := range []string{"", "Squared"} {
				all = append(all, routine{fmt.Sprint("roll", power, in, "In", c), fmt.Sprintf("windows.roll[%d][%d][%d]", i, j, k), "func(dst, enter, leave []byte)", roller{counter: c, in: in, squared: k == 1}.emit})
			}
		}
	}
	return all
}

// inSteps covers n samples with blocks that never overlap, so a body may read
// what it writes. The last block may pass n by less than lanes.
func inSteps(n reg.Register, lanes int, body func(b block)) {
	index := asm.GP64()
	asm.XORQ(index, index)
	for _, vectors := range []int{4, 1} {
		b, limit := block{index, vectors, lanes}, address(at(n, (1-vectors)*lanes))
		asm.JMP(operand.LabelRef(b.label("test")))
		asm.Label(b.label("step"))
		body(b)
		advance(index, vectors*lanes)
		asm.Label(b.label("test"))
		asm.CMPQ(index, limit)
		asm.JL(operand.LabelRef(b.label("step")))
	}
}

// roller moves sums down the columns by a row.
type roller struct {
	counter
	in               sample
	squared, weighed bool
}

func (r roller) term(v isa, from operand.Mem) vector {
	x := v.apply([2][2]func(...operand.Op){{asm.VPMOVZXBD, asm.VPMOVZXWD}, {asm.VPMOVZXBQ, asm.VPMOVZXWQ}}[r.counter/8][r.in/2], from)
	switch {
	case r.weighed:
		alpha := v.apply(asm.VPSHUFB, v.shuffle("alphaOfColours", func(i int) int {
			if i%4 == 0 && i%16 < 12 {
				return 12
			}
			return 0x80
		}), x)
		return v.apply(asm.VPMULLW, v.apply(asm.VORPS, v.tabulate("oneForAlpha", v.floats(), func(i int) int { return i % 4 / 3 }), alpha), x)
	case !r.squared:
		return x
	case r.counter == 8:
		return v.apply(asm.VPMULUDQ, x, x)
	case r.in == u8:
		return v.apply(asm.VPMULLW, x, x)
	}
	return v.apply(asm.VPMULLD, x, x)
}

func (r roller) emit(v isa) {
	dst, enter, leave, n, size := base("dst"), base("enter"), base("leave"), length("enter"), int(r.in)
	asm.SHRQ(operand.U8(size/2), n)
	inSteps(n, v.bytes/int(r.counter), func(b block) {
		for k := range b.vectors {
			change := v.apply(r.subtract(), r.term(v, b.at(leave, size, k)), r.term(v, b.at(enter, size, k)))
			sums := b.at(dst, int(r.counter), k)
			asm.VMOVUPS(v.apply(r.add(), sums, change), sums)
		}
	})
}

// glider moves sums along a row of pixels of so many 32-bit words.
type glider struct {
	counter
	words   int
	asFloat bool
}

// wordsUsed returns the words of a vector that hold a power of two of such pixels.
func (v isa) wordsUsed(words int) int {
	if words == 3 {
		return v.floats() / 4 * 3
	}
	return v.floats()
}

// swapper returns a function that exchanges neighbouring runs of so many words.
func (v isa) swapper(words int) func(vector) vector {
	switch {
	case words <= 2:
		return func(x vector) vector { return v.apply(asm.VPSHUFD, operand.U8([...]uint8{1: 0xb1, 2: 0x4e}[words]), x) }
	case words == 4 && !v.wide():
		return func(x vector) vector {
			swapped := v.vector()
			asm.VPERM2F128(operand.U8(1), x, x, swapped)
			return swapped
		}
	}
	order := v.load(v.tabulate(fmt.Sprint("swap", words), v.floats(), func(i int) int { return (i/words^1)*words + i%words }))
	return func(x vector) vector { return v.apply(asm.VPERMD, x, order) }
}

// emit finds a vector's prefix sums and their total together, so that only one
// addition lies between one vector and the next.
func (g glider) emit(v isa) {
	dst, enter, leave, carry := base("dst"), base("enter"), base("leave"), v.zero()
	var swaps []func(vector) vector
	var seconds []vector
	for run := g.words; run < v.wordsUsed(g.words); run *= 2 {
		swaps = append(swaps, v.swapper(run))
		seconds = append(seconds, v.load(v.tabulate(fmt.Sprint("secondRun", run), v.floats(), func(i int) int { return -(i / run & 1) })))
	}
	ahead, size := base("ahead"), integer("size")
	rows := []reg.Register{clone(at(ahead, 0)), clone(at(ahead, sliceBytes)), clone(at(ahead, 2*sliceBytes))}
	inSteps(length("enter"), 4*v.wordsUsed(g.words), func(b block) {
		offset := clone(b.index)
		asm.IMULQ(size, offset)
		asm.SHRQ(operand.U8(g.counter/4+1), offset)
		for _, row := range rows {
			// These lines hold as many 16-bit samples as the block has 32-bit sums.
			block{nil, b.vectors, v.floats()}.prefetch(operand.Mem{Base: row, Index: offset, Scale: 1}, 2)
		}
		for k := range b.vectors {
			total := v.apply(g.subtract(), b.at(leave, 1, k), v.load(b.at(enter, 1, k)))
			x := v.apply(g.add(), total, carry)
			for i, swap := range swaps {
				other := swap(total)
				x, total = v.apply(g.add(), v.apply(asm.VANDPS, seconds[i], other), x), v.apply(g.add(), other, total)
			}
			g.add()(total, carry, carry)
			if g.asFloat {
				asm.VCVTDQ2PS(x, x)
			}
			asm.VMOVUPS(x, b.at(dst, 1, k))
		}
	})
}

// reversePixels works on whole pixels. If they do not fill a vector, what is left over is at the
// start of the one that it loads and the end of the one that it stores.
func reversePixels(v isa, words int) {
	dst, n, used := base("dst"), length("dst"), v.wordsUsed(words)
	order := v.load(v.tabulate(fmt.Sprint("reversed", words), v.floats(), func(i int) int { return v.floats() - (i/words+1)*words + i%words }))
	end := address(operand.Mem{Base: base("src"), Index: length("src"), Scale: 4})
	inSteps(n, used, func(b block) {
		for k := range b.vectors {
			asm.VMOVUPS(v.apply(asm.VPERMPS, at(end, -v.bytes-4*used*k), order), b.at(dst, 4, k))
		}
		advance(end, -4*used*b.vectors)
	})
}

// doubles returns half a vector's worth of float32 lanes of sums, as float64.
func (c counter) doubles(v isa, from operand.Mem) vector {
	if c == 4 {
		return v.apply(asm.VCVTDQ2PD, from)
	}
	// Each half of a sum becomes the mantissa of a power of two, and those are then taken away.
	constant := func(name string, high, low int) operand.Mem {
		return v.tabulate(name, v.floats(), func(i int) int { return [...]int{low, high}[i%2] })
	}
	x := v.load(from)
	low := v.apply(asm.VORPS, constant("twoTo52", 0x43300000, 0), v.apply(asm.VANDPS, constant("lowHalf", 0, -1), x))
	high := v.apply(asm.VORPS, constant("twoTo84", 0x45300000, 0), v.apply(asm.VPSRLQ, operand.U8(32), x))
	return v.apply(asm.VADDPD, low, v.apply(asm.VSUBPD, constant("twoTo84And52", 0x45300000, 0x00100000), high))
}

// singles narrows two vectors of float64 into one of float32.
func (v isa) singles(halves []vector) vector {
	low, high := v.vector(), v.vector()
	if v.wide() {
		asm.VCVTPD2PS(halves[0], low.AsY())
		asm.VCVTPD2PS(halves[1], high.AsY())
		return v.apply(asm.VINSERTF32X8, operand.U8(1), high.AsY(), low)
	}
	asm.VCVTPD2PSY(halves[0], low.AsX())
	asm.VCVTPD2PSY(halves[1], high.AsX())
	asm.VINSERTF128(operand.U8(1), high.AsX(), low, low)
	return low
}

func (c counter) deviate(v isa) {
	dst, sums, squares, n := base("dst"), base("sums"), base("squares"), length("dst")
	count, share, zero := v.apply(asm.VBROADCASTSD, scalar("count")), v.broadcast(scalar("share")), v.zero()
	asm.SHRQ(operand.U8(1), n)
	overRow(n, v.floats(), []int{1}, func(b block) {
		load := func(row reg.Register) []vector {
			return each(2, func(half int) vector { return c.doubles(v, b.at(row, int(c), 0).Offset(half*b.lanes/2*int(c))) })
		}
		sum, spread := load(sums), load(squares)
		for half := range spread {
			asm.VMULPD(count, spread[half], spread[half])
			asm.VFNMADD231PD(sum[half], sum[half], spread[half])
		}
		mean := v.apply(asm.VMULPS, share, v.singles(sum))
		deviation := v.apply(asm.VMULPS, share, v.apply(asm.VSQRTPS, v.apply(asm.VMAXPS, zero, v.singles(spread))))
		v.store(v.inOrder(v.apply(asm.VUNPCKLPS, deviation, mean), v.apply(asm.VUNPCKHPS, deviation, mean)), b.at(dst, 8, 0))
	})
}

func comb(v isa) { combWith(v, isa.emptySums, asm.VADDPS) }

// combWith goes up each block for its suffix sums, then down the next for its prefix sums. The instruction join adds.
func combWith(v isa, empty func(v isa, n int) []vector, join func(...operand.Op)) {
	addFrom := func(sums []vector, from operand.Mem) {
		for k, sum := range sums {
			join(from.Offset(k*v.bytes), sum, sum)
		}
	}
	dst, src, stride, teeth := base("dst"), base("src"), integer("stride"), integer("teeth")
	asm.SHLQ(operand.U8(2), stride)
	size, columns := clone(stride), clone(stride)
	asm.IMULQ(teeth, size)
	asm.SHRQ(operand.U8(6), columns)
	repeat("block", integer("blocks"), func() {
		repeat("column", columns, func() {
			offset, next := clone(size), address(operand.Mem{Base: src, Index: size, Scale: 1})
			from := func(row reg.Register) operand.Mem { return operand.Mem{Base: row, Index: offset, Scale: 1} }
			sums := empty(v, lanes/v.floats())
			repeat("suffix", teeth, func() {
				asm.SUBQ(stride, offset)
				addFrom(sums, from(src))
				v.store(sums, from(dst))
			})
			sums = empty(v, len(sums))
			repeat("prefix", teeth, func() {
				v.store(each(len(sums), func(k int) vector { return v.apply(join, from(dst).Offset(k*v.bytes), sums[k]) }), from(dst))
				addFrom(sums, from(next))
				asm.ADDQ(stride, offset)
			})
			advance(src, 4*lanes)
			advance(dst, 4*lanes)
		})
		for _, pointer := range []reg.Register{src, dst} {
			asm.SUBQ(stride, pointer)
			asm.ADDQ(size, pointer)
		}
	})
}

func shares(v isa) {
	dst, src, share := base("dst"), base("src"), v.broadcast(scalar("share"))
	overRow(length("dst"), v.floats(), []int{4, 1}, func(b block) {
		v.store(each(b.vectors, func(k int) vector { return v.apply(asm.VMULPS, share, v.apply(asm.VCVTDQ2PS, b.at(src, 4, k))) }), b.at(dst, 4, 0))
	})
}

func givenSums(v isa, from operand.Mem) []vector {
	return each(4, func(k int) vector { return v.load(from.Offset(k * v.bytes)) })
}

// addedColumns sums as many pixels as the parameter side says, which is odd.
func addedColumns(v isa, from operand.Mem) []vector {
	const pixel = 16
	x, next, left := givenSums(v, from), address(from), integer("side")
	asm.JMP(operand.LabelRef("test"))
	asm.Label("pair")
	for k, sum := range x {
		asm.VPADDD(at(next, k*v.bytes+pixel), sum, sum)
		asm.VPADDD(at(next, k*v.bytes+2*pixel), sum, sum)
	}
	advance(next, 2*pixel)
	asm.Label("test")
	asm.SUBQ(operand.U8(2), left)
	asm.JG(operand.LabelRef("pair"))
	return each(len(x), func(k int) vector { return v.apply(asm.VCVTDQ2PS, x[k]) })
}

func meanColours(v isa, sumsAt func(isa, operand.Mem) []vector) {
	dst, sums, share, floor := base("dst"), base("sums"), v.broadcast(scalar("share")), v.broadcast(scalar("floor"))
	one := v.splatFloat("one", 1)
	isAlpha, least := v.negative(v.load(v.tabulate("lastInFour", v.floats(), func(i int) int { return -(i % 4 / 3) }))), v.load(one)
	overRow(length("dst"), v.bytes, []int{1}, func(b block) {
		x := sumsAt(v, b.at(sums, 4, 0))
		alphas := v.alphasOf(x)
		asm.VMINPS(alphas, least, least)
		scales := v.apply(asm.VDIVPS, v.apply(asm.VMAXPS, floor, alphas), one)
		v.storeIntegers(u8, each(4, func(k int) vector {
			scale := v.choose(isAlpha, share, v.spread(scales, k))
			return v.apply(asm.VCVTPS2DQ, v.apply(asm.VMULPS, scale, x[k]))
		}), b.at(dst, 1, 0))
	})
	unseen := asm.GP8()
	v.testAny(v.compare(least, less, one))
	asm.SETNE(unseen)
	asm.Store(unseen, asm.ReturnIndex(0))
}
