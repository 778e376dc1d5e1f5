package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// fromPixels emits a routine that makes a block for each channel of every 8x8 pixels, a row at a time.
func fromPixels(name string, channels int, setup func() (row func(pix operand.Mem) []reg.VecVirtual)) {
	routine(name, "dst []block, pix []byte, stride int", "dst", channels, func() func() {
		dst, pix, stride := start("dst"), start("pix"), build.Load(build.Param("stride"), build.GP64())
		row := setup()
		return func() {
			at := operand.Mem{Base: build.GP64()}
			build.MOVQ(pix.Base, at.Base)
			for y := range 8 {
				// The processor's own prefetching loses track of so many rows.
				build.PREFETCHT0(at.Offset(256))
				for c, v := range row(at) {
					build.VMOVUPS(v, dst.Offset(c*blockBytes+y*rowBytes))
				}
				build.ADDQ(stride, at.Base)
			}
			advance(pix, 8*channels)
			advance(dst, channels*blockBytes)
		}
	})
}

func widen() {
	fromPixels("widenAVX2", 1, func() func(operand.Mem) []reg.VecVirtual {
		middle := load(number("middleGray", 128))
		return func(pix operand.Mem) []reg.VecVirtual {
			return []reg.VecVirtual{sub(op(build.VCVTDQ2PS, op(build.VPMOVZXBD, pix)), middle)}
		}
	})
}

func separate() {
	fromPixels("separateAVX2", 3, func() func(operand.Mem) []reg.VecVirtual {
		middle := load(number("middleLuma", 128))
		red, green, blue := load(number("red", 0.299)), load(number("green", 0.587)), load(number("blue", 0.114))
		var pick [3]reg.VecVirtual
		for c := range pick {
			// The upper half is loaded from 8 bytes on, so that no load passes the pixels.
			pick[c] = load(picker("channel", c, func(i int) int {
				if i%4 != 0 {
					return -1
				}
				return i/4*3 + c - i/16*8
			}))
		}
		return func(pix operand.Mem) []reg.VecVirtual {
			p := build.YMM()
			build.VBROADCASTI128(pix, p)
			build.VINSERTI128(operand.U8(1), pix.Offset(8), p, p)
			channel := func(c int) reg.VecVirtual { return op(build.VCVTDQ2PS, op(build.VPSHUFB, p, pick[c])) }
			r, g, b := channel(0), channel(1), channel(2)
			y := add(add(mul(r, red), mul(g, green)), mul(b, blue))
			return []reg.VecVirtual{sub(y, middle), sub(b, y), sub(r, y)}
		}
	})
}

func subsample() {
	routine("subsampleAVX2", "dst, top, bottom []block", "dst", 6, func() func() {
		dst, halves := start("dst"), []operand.Mem{start("top"), start("bottom")}
		return func() {
			for half, src := range halves {
				for row := range 16 {
					build.VMOVUPS(load(src.Offset(row/8*3*blockBytes+row%8*rowBytes)), dst.Offset((16*half+row)*rowBytes))
				}
				for row := range 8 {
					c, y := 1+row/4, row%4
					pair := func(block int) reg.VecVirtual {
						at := src.Offset(block*blockBytes + 2*y*rowBytes)
						return add(load(at), at.Offset(rowBytes))
					}
					left, right := pair(c), pair(3+c)
					sums := add(op(build.VSHUFPS, left, right, operand.U8(0x88)), op(build.VSHUFPS, left, right, operand.U8(0xdd)))
					build.VMOVUPS(inOrder(sums), dst.Offset((3+c)*blockBytes+(4*half+y)*rowBytes))
				}
				advance(src, 6*blockBytes)
			}
			advance(dst, 6*blockBytes)
		}
	})
}
