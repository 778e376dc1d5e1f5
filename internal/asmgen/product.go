package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These are simd.Lanes and simd.Square.
const (
	lanes  = 16
	square = 8
)

func products() []routine {
	all := []routine{{"transpose", "transpose", "func(dst, src []float32, dstStride, srcStride, rows, cols int)", transpose}}
	for i, name := range []string{"One", "Two", "Three", "Four"} {
		const signature = "func(dst, src []float32, rows [][3]int32, weights []float32, first int)"
		all = append(all, routine{"product" + name, fmt.Sprintf("product[%d]", i), signature, func(v isa) { product(v, i+1) }})
	}
	return all
}

func product(v isa, channels int) {
	pixel := 4 * lanes * channels
	dst, src, row, weights, first := base("dst"), base("src"), base("rows"), base("weights"), integer("first")
	spill := asm.AllocLocal(pixel)
	repeat("row", length("rows"), func() {
		from, count, weight := field(row, 0), field(row, 1), address(operand.Mem{Base: weights, Index: field(row, 2), Scale: 4})
		asm.SUBQ(first, from)
		asm.IMUL3Q(operand.U32(pixel), from, from)
		asm.ADDQ(src, from)
		totals := each(pixel/v.bytes, func(int) vector { return v.zero() })
		v.inBlocks("tap", count, spill, totals, func() {
			w := v.broadcast(at(weight, 0))
			for k, total := range totals {
				asm.VFMADD231PS(at(from, k*v.bytes), w, total)
			}
			advance(from, pixel)
			advance(weight, 4)
		})
		v.store(totals, at(dst, 0))
		advance(dst, pixel)
		advance(row, 12)
	})
}

// transpose moves squares of 8 by 8 in every tier.
func transpose(isa) {
	dst, src := base("dst"), base("src")
	dstStride, srcStride, down, across := integer("dstStride"), integer("srcStride"), integer("rows"), integer("cols")
	for _, stride := range []reg.Register{dstStride, srcStride} {
		asm.SHLQ(operand.U8(2), stride)
	}
	for _, count := range []reg.Register{down, across} {
		asm.SHRQ(operand.U8(3), count)
	}
	repeat("rows", down, func() {
		from, to := clone(src), clone(dst)
		repeat("square", across, func() {
			for _, column := range transposed(from, srcStride) {
				asm.VMOVUPS(column, at(to, 0))
				asm.ADDQ(dstStride, to)
			}
			advance(from, 4*square)
		})
		asm.LEAQ(operand.Mem{Base: src, Index: srcStride, Scale: square}, src)
		advance(dst, 4*square)
	})
}

// transposed returns the columns of a square. Loading rows i and i+4 into one
// vector leaves only the cheap shuffles within each of its halves to do.
func transposed(corner, stride reg.Register) []vector {
	v := isa{bytes: 4 * square}
	var halves [2][4]vector
	row := clone(corner)
	for i := range 4 {
		for half := range halves {
			x := v.vector()
			asm.VBROADCASTF128(at(row, 16*half), x)
			asm.VINSERTF128(operand.U8(1), operand.Mem{Base: row, Index: stride, Scale: 4, Disp: 16 * half}, x, x)
			halves[half][i] = x
		}
		asm.ADDQ(stride, row)
	}
	var columns []vector
	for _, r := range halves {
		for _, unpack := range []func(...operand.Op){asm.VUNPCKLPS, asm.VUNPCKHPS} {
			top, bottom := v.apply(unpack, r[1], r[0]), v.apply(unpack, r[3], r[2])
			columns = append(columns, v.apply(asm.VUNPCKLPD, bottom, top), v.apply(asm.VUNPCKHPD, bottom, top))
		}
	}
	return columns
}
