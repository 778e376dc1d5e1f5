// Command jpegenc generates the assembly of codec/internal/jpegenc. Each routine
// takes at least one block, and has a twin there that says what it does.
package main

//go:generate go run . -out ../../../codec/internal/jpegenc/routines_amd64.s

import (
	"fmt"
	"math"
	"strings"

	"github.com/gpuimg/gpuimg/internal/asmgen/avx2"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const rowBytes, blockBytes = 32, 256

func main() {
	build.ConstraintExpr("!noasm")
	widen()
	separate()
	subsample()
	transform()
	code()
	build.Generate()
}

// begin starts a function. The package declares it, since avo cannot see its types; a byte stands in for each.
func begin(name, parameters string) {
	plain := strings.NewReplacer("block", "byte", "levels", "byte", "component", "byte", "cursor", "byte", "lookups", "byte")
	build.TEXT(name, build.NOSPLIT, "func("+plain.Replace(parameters)+")")
}

// each repeats body until it has taken all the blocks of a parameter, step at a time.
func each(blocks string, step int, body func()) {
	left := avx2.Length(blocks)
	build.Label("loop")
	body()
	build.SUBQ(operand.U8(step), left)
	build.JG(operand.LabelRef("loop"))
	build.VZEROUPPER()
}

// routine emits a function that is one loop, whose body setup returns.
func routine(name, parameters, blocks string, step int, setup func() (body func())) {
	begin(name, parameters)
	each(blocks, step, setup())
	build.RET()
}

func advance(m operand.Mem, bytes int) { build.ADDQ(operand.U32(bytes), m.Base) }

func add(x, y operand.Op) reg.VecVirtual { return avx2.Op(build.VADDPS, x, y) }
func sub(x, y operand.Op) reg.VecVirtual { return avx2.Op(build.VSUBPS, x, y) }
func mul(x, y operand.Op) reg.VecVirtual { return avx2.Op(build.VMULPS, x, y) }
func load(m operand.Mem) reg.VecVirtual  { return avx2.Op(build.VMOVUPS, m) }

// inOrder undoes the interleaving of halves by an instruction that narrows two vectors to one.
func inOrder(v operand.Op) reg.VecVirtual { return avx2.Op(build.VPERMQ, v, operand.U8(0xd8)) }

// table returns a vector in memory whose byte i is value(i).
func table(name string, value func(i int) byte) operand.Mem {
	data := build.GLOBL(name, build.RODATA|build.NOPTR)
	for i := 0; i < rowBytes; i += 4 {
		build.DATA(i, operand.U32(value(i))|operand.U32(value(i+1))<<8|operand.U32(value(i+2))<<16|operand.U32(value(i+3))<<24)
	}
	return data
}

// number returns a vector in memory that is v in every lane.
func number(name string, v float32) operand.Mem {
	return table(name, func(i int) byte { return byte(math.Float32bits(v) >> (i % 4 * 8)) })
}

// picker returns the control for a shuffle that takes byte source(i), or zero where that is negative.
func picker(name string, n int, source func(i int) int) operand.Mem {
	return table(fmt.Sprint(name, n), func(i int) byte { return byte(max(source(i), -1)) })
}
