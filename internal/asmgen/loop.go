package main

import (
	"fmt"
	"log"
	"slices"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// block is the part of a row that one turn of a loop works on.
type block struct {
	// index is the first sample, and each vector has lanes samples.
	index          reg.Register
	vectors, lanes int
}

// at returns vector k of the block, in a row of samples of the given size.
func (b block) at(row reg.Register, size, k int) operand.Mem {
	return operand.Mem{Base: row, Index: b.index, Scale: uint8(size), Disp: k * b.lanes * size}
}

// label returns a name that no other block of the routine has.
func (b block) label(name string) string { return fmt.Sprintf("%s%d", name, b.vectors) }

// overRow covers n samples, at least one vector's worth, with blocks of the
// largest of the given numbers of vectors that fits; the last number is 1. The
// final block steps back to end with the row, so no byte outside is touched and
// no sample needs other code. A body must therefore not read what it writes.
func overRow(n reg.Register, lanes int, unrolls []int, body func(b block)) {
	index, last := asm.GP64(), asm.GP64()
	asm.XORQ(index, index)
	for i, vectors := range unrolls {
		b := block{index, vectors, lanes}
		// What the next smaller block can finish is left to it.
		smaller := append(slices.Clone(unrolls), 0)[i+1]
		asm.MOVQ(n, last)
		asm.SUBQ(operand.U32(vectors*lanes), last)
		asm.JL(operand.LabelRef(b.label("shorter")))
		asm.CMPQ(address(at(index, smaller*lanes)), n)
		asm.JGE(operand.LabelRef(b.label("shorter")))
		asm.Label(b.label("block"))
		asm.CMPQ(index, last)
		asm.CMOVQGT(last, index)
		body(b)
		asm.ADDQ(operand.U32(vectors*lanes), index)
		asm.CMPQ(address(at(index, smaller*lanes)), n)
		asm.JL(operand.LabelRef(b.label("block")))
		asm.CMPQ(index, n)
		asm.JGE(operand.LabelRef("done"))
		asm.Label(b.label("shorter"))
	}
	asm.Label("done")
}

// repeat runs body count times, at least once.
func repeat(label string, count operand.Op, body func()) {
	left := clone(count)
	asm.Label(label)
	body()
	asm.DECQ(left)
	asm.JNZ(operand.LabelRef(label))
}

func clone(from operand.Op) reg.Register {
	r := asm.GP64()
	asm.MOVQ(from, r)
	return r
}

func address(m operand.Mem) reg.Register {
	r := asm.GP64()
	asm.LEAQ(m, r)
	return r
}

func advance(pointer reg.Register, bytes int) { asm.ADDQ(operand.I32(bytes), pointer) }

func at(pointer reg.Register, bytes int) operand.Mem { return operand.Mem{Base: pointer, Disp: bytes} }

// field returns int32 number i of a record.
func field(record reg.Register, i int) reg.Register {
	r := asm.GP64()
	asm.MOVLQSX(at(record, 4*i), r)
	return r
}

// sliceBytes is the size of a slice header, which starts with the pointer.
const sliceBytes = 24

func integer(param string) reg.Register { return asm.Load(asm.Param(param), asm.GP64()) }

func base(param string) reg.Register { return asm.Load(asm.Param(param).Base(), asm.GP64()) }

func length(param string) reg.Register { return asm.Load(asm.Param(param).Len(), asm.GP64()) }

// scalar returns where a float32 parameter lies. Loading it as avo does, with
// an SSE instruction, would stall once wider registers are in use.
func scalar(param string) operand.Mem {
	b, err := asm.Param(param).Resolve()
	if err != nil {
		log.Fatal(err)
	}
	return b.Addr
}

// runAt returns a pointer that is offset bytes into slice i of a table.
func runAt(table reg.Register, i int, offset reg.Register) reg.Register {
	run := clone(at(table, i*sliceBytes))
	asm.ADDQ(offset, run)
	return run
}

const cacheLine = 64

// lead is how many bytes further along its own row a routine asks the cache for.
const lead = 2048

// prefetch asks the second-level cache for a block of samples of the given size.
func (b block) prefetch(start operand.Mem, size int) {
	for line := 0; line < b.vectors*b.lanes*size; line += cacheLine {
		asm.PREFETCHT1(start.Offset(line))
	}
}

// lookAhead asks the cache for a block of a row whose samples are as large as the parameter size says.
func (b block) lookAhead(row reg.Register) {
	offset := integer("size")
	asm.IMULQ(b.index, offset)
	b.prefetch(operand.Mem{Base: row, Index: offset, Scale: 1}, 4)
}
