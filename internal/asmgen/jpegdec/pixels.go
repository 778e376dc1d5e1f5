package main

import (
	"github.com/gpuimg/gpuimg/internal/asmgen/avx2"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// rows holds two blocks, one in each half of the vectors.
type rows [8]vector

func (c constants) inverse() {
	routine("inverseAVX2", "(dst []byte, stride int, blocks [][64]int16, quantiser *[64]int16)",
		"writes the samples of an even number of blocks, and clears them.")
	const blockBytes = 128
	dst, stride, blocks, quantiser := avx2.Start("dst"), avx2.Param("stride"), avx2.Start("blocks"), operand.Mem{Base: avx2.Param("quantiser")}
	repeat("blocks", 2, []advance{{dst, 16}, {blocks, 2 * blockBytes}}, func() {
		var x rows
		for i := range x {
			pair, q := build.YMM(), build.YMM()
			build.VBROADCASTI128(blocks.Offset(16*i), pair)
			build.VINSERTI128(operand.U8(1), blocks.Offset(blockBytes+16*i), pair, pair)
			build.VBROADCASTI128(quantiser.Offset(16*i), q)
			x[i] = avx2.Op(build.VPMULLW, pair, q)
		}
		x = transpose(c.pass(transpose(c.pass(x, 11, 0)), 18, 128))
		row := operand.Mem{Base: build.GP64()}
		build.MOVQ(dst.Base, row.Base)
		for i := 0; i < len(x); i += 2 {
			two := avx2.Op(build.VPACKUSWB, x[i], x[i+1])
			build.VPERMQ(operand.U8(0b11_01_10_00), two, two)
			build.VMOVDQU(two.AsX(), row)
			build.VEXTRACTI128(operand.U8(1), two, row.Idx(stride, 1))
			build.LEAQ(row.Idx(stride, 2), row.Base)
		}
		zero := load(c.of(1, 0))
		for at := 0; at < 2*blockBytes; at += avx2.Bytes {
			build.VMOVDQU(zero, blocks.Offset(at))
		}
	})
}

// interleave returns the pairs of 16-bit lanes of x and y, for the first four of each half and the last four.
func interleave(x, y vector) [2]vector {
	return [2]vector{avx2.Op(build.VPUNPCKLWD, x, y), avx2.Op(build.VPUNPCKHWD, x, y)}
}

// pass transforms columns, as jpegdec.inversePass does.
func (c constants) pass(x rows, shift, offset int) (y rows) {
	weigh := func(pairs vector, a, b int) vector { return avx2.Op(build.VPMADDWD, pairs, c.of(2, a, b)) }
	var even [2][4]vector
	x04, x26, x13, x57 := interleave(x[0], x[4]), interleave(x[2], x[6]), interleave(x[1], x[3]), interleave(x[5], x[7])
	for side := range even {
		for i, w := range [2][4]int{{8192, 8192, 10703, 4433}, {8192, -8192, 4433, -10704}} {
			a := avx2.Op(build.VPADDD, weigh(x04[side], w[0], w[1]), c.of(4, (2*offset+1)<<(shift-1)))
			b := weigh(x26[side], w[2], w[3])
			even[side][i], even[side][3-i] = avx2.Op(build.VPADDD, a, b), avx2.Op(build.VPSUBD, a, b)
		}
	}
	for k, w := range [4][4]int{{11363, 9633, 6437, 2260}, {9633, -2259, -11362, -6436}, {6437, -11362, 2261, 9633}, {2260, -6436, 9633, -11363}} {
		var sum, difference [2]vector
		for side := range even {
			odd := avx2.Op(build.VPADDD, weigh(x13[side], w[0], w[1]), weigh(x57[side], w[2], w[3]))
			sum[side] = avx2.Op(build.VPSRAD, avx2.Op(build.VPADDD, even[side][k], odd), operand.U8(shift))
			difference[side] = avx2.Op(build.VPSRAD, avx2.Op(build.VPSUBD, even[side][k], odd), operand.U8(shift))
		}
		y[k], y[7-k] = avx2.Op(build.VPACKSSDW, sum[0], sum[1]), avx2.Op(build.VPACKSSDW, difference[0], difference[1])
	}
	return y
}

// transpose is three perfect shuffles.
func transpose(x rows) rows {
	for range 3 {
		var y rows
		for i := range 4 {
			pairs := interleave(x[i], x[i+4])
			y[2*i], y[2*i+1] = pairs[0], pairs[1]
		}
		x = y
	}
	return x
}

func (c constants) double() {
	routine("doubleAVX2", "(dst, near, far []byte, leftBias, rightBias int)", "is doublePlain for a whole number of vectors.")
	dst, near, far := avx2.Start("dst"), avx2.Start("near"), avx2.Start("far")
	var bias [2]vector
	for i, name := range []string{"leftBias", "rightBias"} {
		bias[i] = build.YMM()
		build.VMOVQ(avx2.Param(name), bias[i].AsX())
		build.VPBROADCASTW(bias[i].AsX(), bias[i])
	}
	repeat("dst", 2*avx2.Bytes, []advance{{dst, 2 * avx2.Bytes}, {near, avx2.Bytes}, {far, avx2.Bytes}}, func() {
		// between weighs each even sample from at on, and the one after it.
		between := func(at, a, b int, bias vector) vector {
			sum := avx2.Op(build.VPADDW, avx2.Op(build.VPMADDUBSW, load(near.Offset(at)), c.of(1, 3*a, 3*b)), avx2.Op(build.VPMADDUBSW, load(far.Offset(at)), c.of(1, a, b)))
			return avx2.Op(build.VPSRLW, avx2.Op(build.VPADDW, sum, bias), operand.U8(4))
		}
		both := func(at int) vector {
			return or(between(at, 1, 3, bias[0]), avx2.Op(build.VPSLLW, between(at+1, 3, 1, bias[1]), operand.U8(8)))
		}
		for i, v := range interleave(both(0), both(1)) {
			storeHalves(v, dst.Offset(16*i), avx2.Bytes)
		}
	})
}

func (c constants) toRGB() {
	routine("toRGBAVX2", "(dst, luma, blue, red []byte)", "is toRGBPlain for a whole number of vectors.")
	dst, luma, blue, red := avx2.Start("dst"), avx2.Start("luma"), avx2.Start("blue"), avx2.Start("red")
	repeat("luma", avx2.Bytes, []advance{{dst, 3 * avx2.Bytes}, {luma, avx2.Bytes}, {blue, avx2.Bytes}, {red, avx2.Bytes}}, func() {
		y, cb, cr := load(luma), load(blue), load(red)
		var wide [2][3]vector
		for i, unpack := range []func(...operand.Op){build.VPUNPCKLBW, build.VPUNPCKHBW} {
			centred := func(v vector) vector { return avx2.Op(build.VPSUBW, avx2.Op(unpack, v, c.of(1, 0)), c.of(2, 128)) }
			wide[i] = c.colours(avx2.Op(unpack, y, c.of(1, 0)), centred(cb), centred(cr))
		}
		var planes [3]vector
		for i := range planes {
			planes[i] = avx2.Op(build.VPACKUSWB, wide[0][i], wide[1][i])
		}
		for at := 0; at < 48; at += 16 {
			storeHalves(or(or(c.spread(planes, 0, at), c.spread(planes, 1, at)), c.spread(planes, 2, at)), dst.Offset(at), 48)
		}
	})
}

// colours takes the whole parts out of the factors, so that the rest fit in 16 bits.
func (c constants) colours(y, cb, cr vector) [3]vector {
	green := interleave(cb, cr)
	for i, pairs := range green {
		green[i] = avx2.Op(build.VPSRAD, avx2.Op(build.VPADDD, avx2.Op(build.VPMADDWD, pairs, c.of(2, -22554, 1<<16-46802)), c.of(4, 1<<15)), operand.U8(16))
	}
	scaled := func(x vector, factor int) vector {
		return avx2.Op(build.VPADDW, avx2.Op(build.VPADDW, y, x), avx2.Op(build.VPMULHRSW, x, c.of(2, (factor-1<<16)/2)))
	}
	return [3]vector{scaled(cr, 91881), avx2.Op(build.VPADDW, avx2.Op(build.VPSUBW, y, cr), avx2.Op(build.VPACKSSDW, green[0], green[1])), scaled(cb, 116130)}
}

// spread returns one channel's share of the 16 interleaved bytes from at on.
func (c constants) spread(planes [3]vector, channel, at int) vector {
	order := make([]int, 16)
	for i := range order {
		if order[i] = -1; (at+i)%3 == channel {
			order[i] = (at + i) / 3
		}
	}
	return avx2.Op(build.VPSHUFB, planes[channel], c.of(1, order...))
}
