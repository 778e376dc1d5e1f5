package main

import (
	"github.com/gpuimg/gpuimg/internal/asmgen/avx2"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	pixelParameters = "dst []block, pix []byte, stride int"
	// Rows are fetched so many bytes ahead, since the processor's own prefetching loses track of so many.
	ahead = 256
)

// fromPixels emits a routine that makes a block for each channel of every 8x8 pixels, a row at a time.
func fromPixels(name string, channels int, setup func() (row func(pix operand.Mem) []reg.VecVirtual)) {
	routine(name, pixelParameters, "dst", channels, func() func() {
		dst, pix, stride := avx2.Start("dst"), avx2.Start("pix"), avx2.Param("stride")
		row := setup()
		return func() {
			at := operand.Mem{Base: build.GP64()}
			build.MOVQ(pix.Base, at.Base)
			for y := range 8 {
				build.PREFETCHT0(at.Offset(ahead))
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
			return []reg.VecVirtual{sub(avx2.Op(build.VCVTDQ2PS, avx2.Op(build.VPMOVZXBD, pix)), middle)}
		}
	})
}

// splitter returns what emits Y-128, B-Y and R-Y of 8 pixels. Its constants take the routine's name.
func splitter(name string) func(pix operand.Mem) []reg.VecVirtual {
	middle := number(name+"Middle", 128)
	red, green, blue := load(number(name+"Red", 0.299)), load(number(name+"Green", 0.587)), load(number(name+"Blue", 0.114))
	var pick [3]reg.VecVirtual
	for c := range pick {
		// The upper half is loaded from 8 bytes on, so that no load passes the pixels.
		pick[c] = load(picker(name+"Channel", c, func(i int) int {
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
		channel := func(c int) reg.VecVirtual { return avx2.Op(build.VCVTDQ2PS, avx2.Op(build.VPSHUFB, p, pick[c])) }
		r, g, b := channel(0), channel(1), channel(2)
		y := add(add(mul(r, red), mul(g, green)), mul(b, blue))
		return []reg.VecVirtual{sub(y, middle), sub(b, y), sub(r, y)}
	}
}

func separate() {
	fromPixels("separateAVX2", 3, func() func(operand.Mem) []reg.VecVirtual { return splitter("separate") })
}

func subsample() {
	routine("subsampleAVX2", pixelParameters, "dst", 6, func() func() {
		dst, pix, stride := avx2.Start("dst"), avx2.Start("pix"), avx2.Param("stride")
		split := splitter("subsample")
		// pair stores the Y of 8 pixels in rows y and y+1, and returns the sums of their differences.
		pair := func(at operand.Mem, y, side int) [2]reg.VecVirtual {
			luma := dst.Offset((y/8*2+side)*blockBytes + y%8*rowBytes)
			upper := split(at)
			build.VMOVUPS(upper[0], luma)
			lower := split(at.Idx(stride, 1))
			build.VMOVUPS(lower[0], luma.Offset(rowBytes))
			return [2]reg.VecVirtual{add(upper[1], lower[1]), add(upper[2], lower[2])}
		}
		return func() {
			at := operand.Mem{Base: build.GP64()}
			build.MOVQ(pix.Base, at.Base)
			for y := 0; y < 16; y += 2 {
				build.PREFETCHT0(at.Offset(ahead))
				build.PREFETCHT0(at.Offset(ahead).Idx(stride, 1))
				left, right := pair(at, y, 0), pair(at.Offset(24), y, 1)
				for c := range left {
					even, odd := avx2.Op(build.VSHUFPS, left[c], right[c], operand.U8(0x88)), avx2.Op(build.VSHUFPS, left[c], right[c], operand.U8(0xdd))
					build.VMOVUPS(inOrder(add(even, odd)), dst.Offset((4+c)*blockBytes+y/2*rowBytes))
				}
				build.LEAQ(at.Idx(stride, 2), at.Base)
			}
			advance(pix, 48)
			advance(dst, 6*blockBytes)
		}
	})
}
