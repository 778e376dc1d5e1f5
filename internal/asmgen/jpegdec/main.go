// Command jpegdec generates the AVX2 and BMI2 routines of codec/internal/jpegdec.
package main

//go:generate go run . -out ../../../codec/internal/jpegdec/routines_amd64.s -stubs ../../../codec/internal/jpegdec/routines_amd64.go -pkg jpegdec

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const vectorBytes = 32

type vector = reg.VecVirtual

func main() {
	build.ConstraintExpr("!noasm")
	sequential()
	c := constants{}
	c.inverse()
	c.double()
	c.toRGB()
	build.Generate()
}

func routine(name, signature, doc string) {
	build.TEXT(name, build.NOSPLIT, "func"+signature)
	build.Doc(name + " " + doc)
	build.Pragma("noescape")
}

func param(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

func address(slice string) operand.Mem {
	return operand.Mem{Base: build.Load(build.Param(slice).Base(), build.GP64())}
}

// advance gives the bytes by which a pointer moves in each turn of a loop.
type advance struct {
	pointer operand.Mem
	bytes   int
}

// repeat emits the rest of a routine: a loop that takes so many of a slice's elements in each turn.
func repeat(slice string, elements int, moves []advance, body func()) {
	left := build.Load(build.Param(slice).Len(), build.GP64())
	build.Label("turn")
	body()
	for _, m := range moves {
		build.ADDQ(operand.U32(m.bytes), m.pointer.Base)
	}
	build.SUBQ(operand.U32(elements), left)
	build.JG(operand.LabelRef("turn"))
	build.VZEROUPPER()
	build.RET()
}

// op returns instruction(x, y) in a new register, with operands in Intel's order.
func op(instruction func(...operand.Op), x, y operand.Op) vector {
	result := build.YMM()
	instruction(y, x, result)
	return result
}

func or(x, y operand.Op) vector {
	return op(func(o ...operand.Op) { build.VPOR(o[0], o[1], o[2]) }, x, y)
}

func load(m operand.Mem) vector {
	v := build.YMM()
	build.VMOVDQU(m, v)
	return v
}

// storeHalves stores v's lower half at m, and its upper half that many bytes on.
func storeHalves(v vector, m operand.Mem, apart int) {
	build.VMOVDQU(v.AsX(), m)
	build.VEXTRACTI128(operand.U8(1), v, m.Offset(apart))
}

// constants holds the vectors in memory, by what each of their halves holds.
type constants map[[2]operand.U64]operand.Mem

// of returns a vector that repeats those values, each of so many bytes.
func (c constants) of(size int, values ...int) operand.Mem {
	var half [2]operand.U64
	for i := range vectorBytes / 2 {
		half[i/8] |= operand.U64(byte(values[i/size%len(values)]>>(i%size*8))) << (i % 8 * 8)
	}
	if _, known := c[half]; !known {
		c[half] = build.GLOBL(fmt.Sprint("constant", len(c)), build.RODATA|build.NOPTR)
		for i := range vectorBytes / 8 {
			build.DATA(8*i, half[i%2])
		}
	}
	return c[half]
}
