// Command jpegdec generates the AVX2 and BMI2 routines of codec/internal/jpegdec.
package main

//go:generate go run . -out ../../../codec/internal/jpegdec/routines_amd64.s -stubs ../../../codec/internal/jpegdec/routines_amd64.go -pkg jpegdec

import (
	"fmt"

	"github.com/gpuimg/gpuimg/internal/asmgen/avx2"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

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

// advance gives the bytes by which a pointer moves in each turn of a loop.
type advance struct {
	pointer operand.Mem
	bytes   int
}

// repeat emits the rest of a routine: a loop that takes so many of a slice's elements in each turn.
func repeat(slice string, elements int, moves []advance, body func()) {
	left := avx2.Length(slice)
	build.Label("turn")
	body()
	for _, m := range moves {
		build.ADDQ(operand.U32(m.bytes), m.pointer.Base)
	}
	build.SUBQ(operand.U32(elements), left)
	build.JG(operand.LabelRef("turn"))
	avx2.Leave()
}

func or(x, y operand.Op) vector {
	return avx2.Op(avx2.Three(build.VPOR), x, y)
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
	for i := range avx2.Bytes / 2 {
		half[i/8] |= operand.U64(byte(values[i/size%len(values)]>>(i%size*8))) << (i % 8 * 8)
	}
	if _, known := c[half]; !known {
		c[half] = build.GLOBL(fmt.Sprint("constant", len(c)), build.RODATA|build.NOPTR)
		for i := range avx2.Bytes / 8 {
			build.DATA(8*i, half[i%2])
		}
	}
	return c[half]
}
