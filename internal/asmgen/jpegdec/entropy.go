package main

import (
	"fmt"

	"github.com/gpuimg/gpuimg/internal/asmgen/avx2"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These mirror jpegdec's table.
const (
	lookupBits  = 11
	longSpan    = 256 << (16 - lookupBits - 1)
	shortAt     = 4 << lookupBits
	firstLongAt = shortAt + 2<<lookupBits
	longAt      = firstLongAt + 8
	lastIndex   = 63
	endStep     = 128
	// A window has 57 bits: four lookups, and the index of a fifth, which need not wait for the next window.
	lookupsInWindow = 4
)

// blockReader holds the registers of the routine that decodes a block.
type blockReader struct {
	dst, data, order, table                 reg.Register
	position, window, index, entry, k, temp reg.GPVirtual
}

func sequential() {
	routine("sequentialBMI2", "(dst *[64]int16, data *byte, position uint, dc, ac *int32, order *[64]uint8) (after uint, k int)",
		"decodes a block. k is from 64 to 127 if it is invalid.")
	r := blockReader{avx2.Param("dst"), avx2.Param("data"), avx2.Param("order"), avx2.Param("dc"),
		build.GP64(), build.GP64(), build.GP64(), build.GP64(), build.GP64(), build.GP64()}
	ac := avx2.Param("ac")
	build.Load(build.Param("position"), r.position)
	build.MOVQ(operand.I32(-1), r.k)
	r.refill()
	r.takeIndex()
	r.lookUp("slowDC")
	build.Label("afterDC")
	build.MOVQ(ac, r.table)
	r.store()

	build.Label("group")
	for i := range lookupsInWindow {
		r.takeIndex()
		if i == 0 {
			r.refill()
		}
		r.lookUp("slowAC")
		if i == lookupsInWindow-1 {
			build.Label("afterAC")
		}
		r.store()
	}
	build.JMP(operand.LabelRef("group"))
	r.slow("DC")
	r.slow("AC")

	build.Label("invalid")
	build.MOVQ(operand.U32(lastIndex+1), r.k)
	build.Label("done")
	build.Store(r.position, build.Return("after"))
	build.Store(r.k, build.Return("k"))
	build.RET()
}

func (r blockReader) refill() {
	build.MOVQ(r.position, r.temp)
	build.SHRQ(operand.U8(3), r.temp)
	build.MOVQ(operand.Mem{Base: r.data, Index: r.temp, Scale: 1}, r.window)
	build.BSWAPQ(r.window)
	build.MOVQ(r.position, r.temp)
	build.ANDL(operand.U8(7), r.temp.As32())
	build.SHLXQ(r.temp, r.window, r.window)
}

func (r blockReader) takeIndex() {
	build.MOVQ(r.window, r.index)
	build.SHRQ(operand.U8(64-lookupBits), r.index)
}

// lookUp leaves the value in the upper half of entry.
func (r blockReader) lookUp(otherwise string) {
	build.MOVL(operand.Mem{Base: r.table, Index: r.index, Scale: 4}, r.entry.As32())
	build.TESTL(r.entry.As32(), r.entry.As32())
	build.JZ(operand.LabelRef(otherwise))
	build.SHLXQ(r.entry, r.window, r.window)
	build.MOVBLZX(r.entry.As8(), r.temp.As32())
	build.ADDQ(r.temp, r.position)
	build.MOVBLZX(operand.Mem{Base: r.table, Index: r.index, Scale: 4, Disp: 1}, r.temp.As32())
	build.ADDQ(r.temp, r.k)
}

func (r blockReader) store() {
	build.SHRL(operand.U8(16), r.entry.As32())
	build.CMPQ(r.k, operand.U8(lastIndex))
	build.JA(operand.LabelRef("done"))
	build.MOVBLZX(operand.Mem{Base: r.order, Index: r.k, Scale: 1}, r.temp.As32())
	build.MOVW(r.entry.As16(), operand.Mem{Base: r.dst, Index: r.temp, Scale: 2})
	build.JE(operand.LabelRef("done"))
}

// slow does lookUp's work for a code and value that are too long for it. At least 26 bits of the window remain.
func (r blockReader) slow(class string) {
	label := func(name string) string { return fmt.Sprint(name, class) }
	build.Label(label("slow"))
	r.refill()
	build.MOVWLZX(operand.Mem{Base: r.table, Index: r.index, Scale: 2, Disp: shortAt}, r.entry.As32())
	build.TESTL(r.entry.As32(), r.entry.As32())
	build.JNZ(operand.LabelRef(label("found")))
	build.MOVQ(r.window, r.index)
	build.SHRQ(operand.U8(48), r.index)
	build.SUBQ(operand.Mem{Base: r.table, Disp: firstLongAt}, r.index)
	build.CMPQ(r.index, operand.U32(longSpan))
	build.JAE(operand.LabelRef("invalid"))
	build.MOVWLZX(operand.Mem{Base: r.table, Index: r.index, Scale: 2, Disp: longAt}, r.entry.As32())
	build.TESTL(r.entry.As32(), r.entry.As32())
	build.JZ(operand.LabelRef("invalid"))

	build.Label(label("found"))
	size, negative := r.index, r.temp
	build.MOVL(r.entry.As32(), r.temp.As32())
	build.SHRL(operand.U8(8), r.temp.As32())
	build.SHLXQ(r.temp, r.window, r.window)
	build.ADDQ(r.temp, r.position)
	build.MOVBLZX(r.entry.As8(), r.temp.As32())
	build.SHRL(operand.U8(4), r.temp.As32())
	build.LEAQ(operand.Mem{Base: r.k, Index: r.temp, Scale: 1, Disp: 1}, r.k)
	build.MOVL(r.entry.As32(), size.As32())
	build.ANDL(operand.U8(15), size.As32())
	if class == "AC" {
		build.JNZ(operand.LabelRef("valued"))
		build.CMPL(r.temp.As32(), operand.U8(15))
		build.JE(operand.LabelRef("valued"))
		build.MOVQ(operand.U32(endStep), r.k)
		build.JMP(operand.LabelRef("done"))
		build.Label("valued")
	}
	build.ADDQ(size, r.position)
	build.MOVQ(r.window, negative)
	build.NOTQ(negative)
	build.SARQ(operand.U8(63), negative)
	build.MOVQ(r.window, r.entry)
	build.SHLXQ(size, r.window, r.window)
	build.XORQ(negative, r.entry)
	build.SHRQ(operand.U8(1), r.entry)
	build.NOTQ(size)
	build.SHRXQ(size, r.entry, r.entry)
	build.XORQ(negative, r.entry)
	build.SUBQ(negative, r.entry)
	build.SHLL(operand.U8(16), r.entry.As32())
	build.JMP(operand.LabelRef(label("after")))
}
