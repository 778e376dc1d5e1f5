package main

import (
	"math"
	"slices"

	"github.com/gpuimg/gpuimg/internal/asmgen/avx2"
	"github.com/gpuimg/gpuimg/internal/zigzag"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The layout of levels.
const nonzeroOffset, levelsBytes = 128, 136

type rows [8]reg.VecVirtual

// A block's chain of dependent instructions is longer than the processor looks
// ahead, so each pass over the blocks does half of it.
func transform() {
	routine("columnsAVX2", "src []block", "src", 1, func() func() {
		src, c := avx2.Start("src"), newCosines("column")
		return func() {
			for y, v := range transpose(c.butterflies(src)) {
				build.VMOVUPS(v, src.Offset(y*rowBytes))
			}
			advance(src, blockBytes)
		}
	})
	routine("rowsAVX2", "dst []levels, src []block, of []*component", "dst", 1, func() func() {
		dst, src, of, c := avx2.Start("dst"), avx2.Start("src"), avx2.Start("of"), newCosines("row")
		sign, rounding := number("sign", float32(math.Copysign(0, -1))), number("rounding", 0.5-1.0/128)
		return func() {
			scale := operand.Mem{Base: build.GP64()}
			build.MOVQ(of, scale.Base)
			r := c.butterflies(src)
			level := func(y int) reg.VecVirtual {
				v := mul(r[y], scale.Offset(y*rowBytes))
				return avx2.Op(build.VCVTTPS2DQ, add(v, avx2.Op(build.VORPS, avx2.Op(build.VANDPS, v, sign), rounding)))
			}
			flat := flatDC(r[0], scale)
			var words [4]reg.VecVirtual
			for i := range words {
				words[i] = inOrder(avx2.Op(build.VPACKSSDW, level(2*i), level(2*i+1)))
				build.VMOVUPS(words[i], dst.Offset(i*rowBytes))
			}
			build.CMPQ(markNonzero(dst.Offset(nonzeroOffset), words), operand.U8(1))
			build.CMOVLHI(dst, flat)
			build.MOVW(flat.As16(), dst)
			advance(dst, levelsBytes)
			advance(src, blockBytes)
			advance(of, 8)
		}
	})
}

// flatDC returns the DC level for a block that has no other.
func flatDC(first reg.VecVirtual, component operand.Mem) reg.GPVirtual {
	const toEven = operand.U8(8)
	v, level := build.XMM(), build.GP32()
	build.VMULSS(component.Offset(flatOffset), first.AsX(), v)
	build.VROUNDPS(toEven, v, v)
	build.VMULSS(component.Offset(flatOffset+4), v, v)
	build.VCVTSS2SI(v, level)
	return level
}

type cosines struct{ four, six, difference, sum operand.Mem }

func newCosines(pass string) cosines {
	return cosines{
		number(pass+"Cos4", 0.707106781), number(pass+"Cos6", 0.382683433),
		number(pass+"CosDifference", 0.541196100), number(pass+"CosSum", 1.306562965),
	}
}

func (c cosines) butterflies(src operand.Mem) (out rows) {
	both := func(x, y operand.Op) (sum, difference reg.VecVirtual) { return add(x, y), sub(x, y) }
	var s, d [4]reg.VecVirtual
	for y := range s {
		s[y], d[y] = both(load(src.Offset(y*rowBytes)), load(src.Offset((7-y)*rowBytes)))
	}
	outer, slope := both(s[0], s[3])
	inner, bend := both(s[1], s[2])
	out[0], out[4] = both(outer, inner)
	out[2], out[6] = both(slope, mul(add(bend, slope), c.four))

	low, high := add(d[3], d[2]), add(d[1], d[0])
	plus, minus := both(d[0], mul(add(d[2], d[1]), c.four))
	common := mul(sub(low, high), c.six)
	out[1], out[7] = both(plus, add(mul(high, c.sum), common))
	out[5], out[3] = both(minus, add(mul(low, c.difference), common))
	return out
}

func transpose(r rows) (out rows) {
	var pairs, fours rows
	for y := 0; y < 8; y += 2 {
		pairs[y], pairs[y+1] = avx2.Op(build.VUNPCKLPS, r[y], r[y+1]), avx2.Op(build.VUNPCKHPS, r[y], r[y+1])
	}
	for y := 0; y < 8; y += 2 {
		a, b := pairs[y/4*4+y%4/2], pairs[y/4*4+y%4/2+2]
		fours[y], fours[y+1] = avx2.Op(build.VUNPCKLPD, a, b), avx2.Op(build.VUNPCKHPD, a, b)
	}
	for y := range 4 {
		out[y], out[y+4] = build.YMM(), build.YMM()
		build.VINSERTF128(operand.U8(1), fours[y+4].AsX(), fours[y], out[y])
		build.VPERM2F128(operand.U8(0x31), fours[y+4], fours[y], out[y+4])
	}
	return out
}

// markNonzero stores and returns a bit for each of 64 words, in zigzag order.
func markNonzero(dst operand.Mem, words [4]reg.VecVirtual) reg.Register {
	// A shuffle stays within a half, so each vector of bytes is needed both ways round.
	var sources [4]reg.VecVirtual
	for i := 0; i < 4; i += 2 {
		sources[i] = avx2.Op(build.VPACKSSWB, words[i], words[i+1])
		sources[i+1] = avx2.Op(build.VPERMQ, sources[i], operand.U8(0x4e))
	}
	zero, mask := build.YMM(), [2]reg.GPVirtual{build.GP64(), build.GP64()}
	build.VPXOR(zero, zero, zero)
	order := zigzag.Transposed()
	for half, places := range slices.Collect(slices.Chunk(order[:], 32)) {
		var gathered reg.VecVirtual
		for s, source := range sources {
			part := avx2.Op(build.VPSHUFB, source, picker("zigzag", 4*half+s, func(i int) int {
				y, x := int(places[i]/8), int(places[i]%8)
				if y/4*2+(y%2^(i/16)) != s {
					return -1
				}
				return y%4/2*8 + x
			}))
			if s > 0 {
				part = avx2.Op(build.VORPS, gathered, part)
			}
			gathered = part
		}
		build.VPMOVMSKB(avx2.Op(build.VPCMPEQB, gathered, zero), mask[half].As32())
	}
	build.SHLQ(operand.U8(32), mask[1])
	build.ORQ(mask[1], mask[0])
	build.NOTQ(mask[0])
	build.MOVQ(mask[0], dst)
	return mask[0]
}
