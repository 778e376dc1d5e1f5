package main

import (
	"github.com/gpuimg/gpuimg/internal/asmgen/avx2"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The layouts of component and lookups.
const (
	acOffset     = blockBytes
	dcOffset     = acOffset + 256*8
	lastOffset   = dcOffset + 16*8
	flatOffset   = lastOffset + 8
	zeroOffset   = 2048 * 4
	zigzagOffset = 2 * zeroOffset
)

// coder is the registers that last from one coefficient to the next.
type coder struct {
	out, src, tables, lookups operand.Mem
	pending, count            reg.Register
}

func code() {
	begin("codeBMI2", "dst []byte, at *cursor, src []levels, of []*component, l *lookups")
	pointer := func(name string) operand.Mem {
		return operand.Mem{Base: avx2.Param(name)}
	}
	c := coder{avx2.Start("dst"), avx2.Start("src"), operand.Mem{Base: build.GP64()}, pointer("l"), build.GP64(), build.GP64()}
	of, at := avx2.Start("of"), pointer("at")
	build.ADDQ(at, c.out.Base)
	build.MOVQ(at.Offset(8), c.pending)
	build.MOVQ(at.Offset(16), c.count)
	each("src", 1, func() {
		build.MOVQ(of, c.tables.Base)
		c.dc()
		c.ac()
		advance(c.src, levelsBytes)
		advance(of, 8)
	})
	at = pointer("at")
	build.SUBQ(avx2.Start("dst").Base, c.out.Base)
	for i, r := range []reg.Register{c.out.Base, c.pending, c.count} {
		build.MOVQ(r, at.Offset(8*i))
	}
	build.RET()
}

func (c coder) dc() {
	v, last := build.GP64(), build.GP64()
	build.MOVWQSX(c.src, v)
	build.MOVQ(c.tables.Offset(lastOffset), last)
	build.MOVQ(v, c.tables.Offset(lastOffset))
	build.SUBQ(last, v)
	c.putValue(c.tables.Offset(dcOffset), v, nil)
}

func (c coder) ac() {
	rest, previous, run, k := build.GP64(), build.GP64(), build.GP64(), build.GP64()
	build.XORL(previous.As32(), previous.As32())
	build.MOVQ(c.src.Offset(nonzeroOffset), rest)
	build.ANDQ(operand.I8(-2), rest)
	build.JZ(operand.LabelRef("end"))

	// run is one more than the zeros.
	build.Label("coefficient")
	build.TZCNTQ(rest, k)
	build.MOVQ(k, run)
	build.SUBQ(previous, run)
	build.MOVQ(k, previous)
	build.CMPQ(run, operand.U8(16))
	build.JA(operand.LabelRef("long"))
	build.Label("short")
	build.MOVBQZX(c.lookups.Offset(zigzagOffset).Idx(previous, 1), k)
	build.MOVWQSX(c.src.Idx(k, 2), k)
	build.SHLQ(operand.U8(4), run)
	c.putValue(c.tables.Offset(acOffset-16*8), k, run)
	build.BLSRQ(rest, rest)
	build.JNZ(operand.LabelRef("coefficient"))
	build.CMPQ(previous, operand.U8(63))
	build.JNE(operand.LabelRef("end"))
	build.JMP(operand.LabelRef("done"))

	build.Label("long")
	c.put(c.tables.Offset(acOffset+0xf0*8), nil)
	build.SUBQ(operand.U8(16), run)
	build.CMPQ(run, operand.U8(16))
	build.JA(operand.LabelRef("long"))
	build.JMP(operand.LabelRef("short"))

	build.Label("end")
	c.put(c.tables.Offset(acOffset), nil)
	build.Label("done")
}

// putValue writes the word at v's size, plus any index, and then v's bits. It overwrites v.
func (c coder) putValue(words operand.Mem, v, index reg.GPVirtual) {
	entry, symbol := c.lookups.Offset(zeroOffset).Idx(v, 4), build.GP64()
	build.MOVWQZX(entry.Offset(2), symbol)
	build.MOVWQZX(entry, v)
	if index != nil {
		build.ADDQ(index, symbol)
	}
	c.put(words.Idx(symbol, 8), v)
}

// put writes a word, and a value in its low bits if there is one.
func (c coder) put(word operand.Mem, value reg.GPVirtual) {
	t := build.GP64()
	if value != nil {
		build.ORL(word, value.As32())
	}
	build.MOVL(word.Offset(4), t.As32())
	build.SHLXQ(t, c.pending, c.pending)
	build.ADDQ(t, c.count)
	if value == nil {
		value = t
		build.MOVL(word, t.As32())
	}
	build.ORQ(value, c.pending)
	build.MOVQ(c.count, t)
	build.NEGQ(t)
	build.SHLXQ(t, c.pending, t)
	build.BSWAPQ(t)
	build.MOVQ(t, c.out)
	build.MOVQ(c.count, t)
	build.SHRQ(operand.U8(3), t)
	build.ADDQ(t, c.out.Base)
	build.ANDQ(operand.U8(7), c.count)
}
