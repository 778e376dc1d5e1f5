// Package avx2 holds what the generators of the codecs share.
package avx2

import (
	"slices"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Bytes is the width of a vector.
const Bytes = 32

// Param returns a register that holds a parameter.
func Param(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

// Base returns a register that holds the address of a slice parameter.
func Base(slice string) reg.Register { return build.Load(build.Param(slice).Base(), build.GP64()) }

// Length returns a register that holds the length of a slice parameter.
func Length(slice string) reg.Register { return build.Load(build.Param(slice).Len(), build.GP64()) }

// Start returns the first element of a slice parameter.
func Start(slice string) operand.Mem { return operand.Mem{Base: Base(slice)} }

// Op returns an instruction's result in a new vector. Operands are in Intel's order: x-y, x>y.
func Op(instruction func(...operand.Op), operands ...operand.Op) reg.VecVirtual {
	result := build.YMM()
	all := append([]operand.Op{result}, operands...)
	slices.Reverse(all)
	instruction(all...)
	return result
}

// Three adapts an instruction that has only a three-operand form to [Op].
func Three(instruction func(a, b, c operand.Op)) func(...operand.Op) {
	return func(o ...operand.Op) { instruction(o[0], o[1], o[2]) }
}

// Leave ends a routine that has used vectors.
func Leave() {
	build.VZEROUPPER()
	build.RET()
}
