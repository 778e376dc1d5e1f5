// Command png generates the AVX2 routines of codec/internal/scanline.
package main

//go:generate go run . -out ../../../codec/internal/scanline/routines_amd64.s -stubs ../../../codec/internal/scanline/routines_amd64.go -pkg scanline

import (
	"github.com/gpuimg/gpuimg/internal/asmgen/avx2"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	build.ConstraintExpr("!noasm")
	filters()
	sums()
	build.Generate()
}

// loop emits body, then i += step, while i < end. It runs at least once.
func loop(i, end reg.Register, step operand.Op, body func()) {
	build.Label("loop")
	body()
	build.ADDQ(step, i)
	build.CMPQ(i, end)
	build.JL(operand.LabelRef("loop"))
}

func at(base, i reg.Register) operand.Mem { return operand.Mem{Base: base, Index: i, Scale: 1} }

func zeroIndex() reg.Register {
	i := build.GP64()
	build.XORQ(i, i)
	return i
}

// vectors makes registers of one width, and instructions that return their result in a new one.
type vectors func() reg.VecVirtual

var (
	xmm vectors = build.XMM
	ymm vectors = build.YMM
)

func (v vectors) zero() reg.VecVirtual {
	r := v()
	build.VPXOR(r, r, r)
	return r
}

func (v vectors) load(m operand.Mem) reg.VecVirtual {
	r := v()
	build.VMOVDQU(m, r)
	return r
}

// op returns instruction(x, y), with operands in Intel's order: x-y, x>y.
func (v vectors) op(instruction func(...operand.Op), x, y operand.Op) reg.VecVirtual {
	r := v()
	instruction(y, x, r)
	return r
}

// choose returns yes where mask is set, and no elsewhere.
func (v vectors) choose(mask, yes, no reg.VecVirtual) reg.VecVirtual {
	r := v()
	build.VPBLENDVB(mask, yes, no, r)
	return r
}

// constant loads a vector whose byte i is value(i).
func constant(name string, value func(i int) int) reg.VecVirtual {
	data := build.GLOBL(name, build.RODATA|build.NOPTR)
	for i := 0; i < avx2.Bytes; i += 8 {
		var word operand.U64
		for j := range 8 {
			word |= operand.U64(value(i+j)) << (8 * j)
		}
		build.DATA(i, word)
	}
	return ymm.load(data)
}
