package main

//go:generate go run . -pixels -out ../pixels/routines_amd64.s -stubs ../pixels/routines_amd64.go -pkg pixels

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	laneBytes = 16
	// colourPixels is the pixels in a block of a colour conversion: eight for each lane.
	colourPixels = 16
	// noByte makes VPSHUFB write zero.
	noByte = 0x80
)

// emitPixels writes the routines of internal/pixels. Memory bounds them, so they have only AVX2.
func emitPixels() {
	v := isa{name: "AVX2", bytes: 32, pool: constants{}}
	for _, r := range []routine{
		{name: "shuffle", signature: "func(dst, src []byte, control, fill *[32]byte, step int)", body: shuffleBytes},
		{name: "common", signature: "func(row []byte) uint64", body: commonBits},
		{name: "cmyk", signature: "func(dst, src []byte, n int)", body: fromCMYK},
	} {
		emit(r, v)
	}
	for channels := 3; channels <= 4; channels++ {
		for shift := range 3 {
			emit(routine{
				name:      fmt.Sprintf("yCbCr%dBy%d", channels, 1<<shift),
				signature: "func(dst, luma, blue, red, alpha *byte, n, alphaMask int)",
				body:      func(v isa) { fromYCbCr(v, channels, shift) },
			}, v)
		}
	}
}

// shuffleBytes makes each lane of dst from step bytes of src, at least half a lane. The
// upper lane's load ends where its bytes do, so nothing past src is read.
func shuffleBytes(v isa) {
	dst, src, step := base("dst"), base("src"), integer("step")
	control, fill := v.load(at(integer("control"), 0)), v.load(at(integer("fill"), 0))
	overRow(length("dst"), v.bytes, []int{4, 1}, func(b block) {
		from := clone(b.index)
		asm.IMULQ(step, from)
		asm.SHRQ(operand.U8(4), from)
		asm.ADDQ(src, from)
		for k := range b.vectors {
			next := address(at(from, 0).Idx(step, 2))
			x := v.loadLanes(func(lane int) operand.Mem { return [...]operand.Mem{at(from, 0), at(next, -laneBytes)}[lane] })
			asm.VMOVUPS(v.apply(asm.VORPS, fill, v.apply(asm.VPSHUFB, control, x)), b.at(dst, 1, k))
			from = next
		}
	})
}

// commonBits returns the bits that are set in every 8 bytes of a row.
func commonBits(v isa) {
	row, all := base("row"), v.splat("ones", 1<<32-1)
	overRow(length("row"), v.bytes, []int{4, 1}, func(b block) {
		x := v.load(b.at(row, 1, 0))
		for k := 1; k < b.vectors; k++ {
			asm.VANDPS(b.at(row, 1, k), x, x)
		}
		asm.VANDPS(x, all, all)
	})
	for _, order := range []operand.U8{0b01_00_11_10, 0b10_11_00_01} {
		asm.VANDPS(v.apply(asm.VPERMQ, order, all), all, all)
	}
	bits := asm.GP64()
	asm.VMOVQ(all.AsX(), bits)
	asm.Store(bits, asm.ReturnIndex(0))
}

// wordPair returns a table that repeats two 16-bit words.
func (v isa) wordPair(a, b int16) operand.Mem {
	return v.tabulate(fmt.Sprintf("words%04x%04x", uint16(a), uint16(b)), v.floats(), func(int) int { return int(uint16(a)) | int(b)<<16 })
}

// storePixels writes a block of pixels whose samples lie in the lanes of a pair of vectors.
// place says where among a lane's 32 bytes of that pair each is.
func (v isa) storePixels(name string, dst reg.Register, b block, channels int, pair [2]vector, place func(pixel, channel int) int) {
	to := asm.GP64()
	asm.IMUL3Q(operand.U8(channels), b.index, to)
	perLane := colourPixels / 2 * channels
	for _, first := range []int{0, perLane - laneBytes} {
		var shares [2]vector
		for k, x := range pair {
			shares[k] = v.apply(asm.VPSHUFB, v.shuffle(fmt.Sprintf("%s%dAt%dFrom%d", name, channels, first, k), func(i int) int {
				sample := first + i%laneBytes
				if from := place(sample/channels, sample%channels); from/laneBytes == k {
					return from % laneBytes
				}
				return noByte
			}), x)
		}
		bytes := v.apply(asm.VORPS, shares[0], shares[1])
		asm.VMOVUPS(bytes.AsX(), at(dst, first).Idx(to, 1))
		asm.VEXTRACTI128(operand.U8(1), bytes, at(dst, first+perLane).Idx(to, 1))
	}
}

// fromYCbCr converts pixels of which each 2^shift share their chroma.
func fromYCbCr(v isa, channels, shift int) {
	dst, luma, blue, red := integer("dst"), integer("luma"), integer("blue"), integer("red")
	alpha, alphaMask := integer("alpha"), integer("alphaMask")
	overRow(integer("n"), colourPixels, []int{1}, func(b block) {
		y, shared := v.apply(asm.VPMOVZXBW, b.at(luma, 1, 0)), clone(b.index)
		asm.SHRQ(operand.U8(shift), shared)
		rgb := v.colourOf(y, v.chroma(at(blue, 0).Idx(shared, 1), shift), v.chroma(at(red, 0).Idx(shared, 1), shift))
		last := rgb[2]
		if channels == 4 {
			x := clone(b.index)
			asm.ANDQ(alphaMask, x)
			last = v.apply(asm.VPMOVZXBW, at(alpha, 0).Idx(x, 1))
		}
		pair := [2]vector{v.apply(asm.VPACKUSWB, rgb[1], rgb[0]), v.apply(asm.VPACKUSWB, last, rgb[2])}
		v.storePixels("planes", dst, b, channels, pair, func(pixel, channel int) int { return 8*channel + pixel })
	})
}

// chroma returns, in 16-bit lanes, each pixel's chroma less 128.
func (v isa) chroma(from operand.Mem, shift int) vector {
	x := v.apply([]func(...operand.Op){asm.VPMOVZXBW, asm.VPBROADCASTQ, asm.VPBROADCASTD}[shift], from)
	if shift > 0 {
		asm.VPSHUFB(v.shuffle(fmt.Sprint("repeat", 1<<shift), func(i int) int { return i/2>>shift | i%2*noByte }), x, x)
	}
	return v.apply(asm.VPSUBW, v.wordPair(128, 128), x)
}

// colourOf is color.YCbCrToRGB before clamping. Its factors have 16 bits of fraction; their
// nearest whole parts are added separately, so that the rest fit in a word.
func (v isa) colourOf(y, cb, cr vector) [3]vector {
	const whole, lumaRest = 1 << 16, 0x101
	var r, g, b [2]vector
	for i, unpack := range []func(...operand.Op){asm.VPUNPCKLWD, asm.VPUNPCKHWD} {
		withBlue, withRed := v.apply(unpack, cb, y), v.apply(unpack, cr, y)
		r[i] = v.apply(asm.VPMADDWD, v.wordPair(lumaRest, 91881-whole), withRed)
		g[i] = v.apply(asm.VPADDD, v.apply(asm.VPMADDWD, v.wordPair(lumaRest, -22554), withBlue), v.apply(asm.VPMADDWD, v.wordPair(0, whole-46802), withRed))
		b[i] = v.apply(asm.VPMADDWD, v.wordPair(lumaRest, 116130-2*whole), withBlue)
	}
	sum := func(wholes vector, rests [2]vector) vector {
		low, high := v.apply(asm.VPSRAD, operand.U8(16), rests[0]), v.apply(asm.VPSRAD, operand.U8(16), rests[1])
		return v.apply(asm.VPADDW, wholes, v.apply(asm.VPACKSSDW, high, low))
	}
	return [3]vector{sum(v.apply(asm.VPADDW, cr, y), r), sum(v.apply(asm.VPSUBW, cr, y), g), sum(v.apply(asm.VPADDW, cb, v.apply(asm.VPADDW, cb, y)), b)}
}

// fromCMYK is color.CMYKToRGB, which comes to (255-ink)(255-black) * 257/65280, rounded down.
func fromCMYK(v isa) {
	const factor, shift = 33025, 23 - 16
	dst, src := base("dst"), base("src")
	overRow(integer("n"), colourPixels, []int{1}, func(b block) {
		var pair [2]vector
		for k := range pair {
			inks := v.loadLanes(func(lane int) operand.Mem { return b.at(src, 4, 0).Offset((2*lane + k) * laneBytes) })
			light := v.apply(asm.VXORPS, v.wordPair(-1, -1), inks)
			var halves [2]vector
			for h := range halves {
				word := func(name string, from func(sample int) int) vector {
					return v.apply(asm.VPSHUFB, v.shuffle(fmt.Sprint(name, h), func(i int) int { return from(8*h+i%laneBytes/2) | i%2*noByte }), light)
				}
				product := v.apply(asm.VPMULLW, word("inks", func(s int) int { return s }), word("blacks", func(s int) int { return s | 3 }))
				halves[h] = v.apply(asm.VPSRLW, operand.U8(shift), v.apply(asm.VPMULHUW, v.wordPair(factor-1<<16, factor-1<<16), product))
			}
			pair[k] = v.apply(asm.VPACKUSWB, halves[1], halves[0])
		}
		v.storePixels("quads", dst, b, 3, pair, func(pixel, channel int) int { return 4*pixel + channel })
	})
}
