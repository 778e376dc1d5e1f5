package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// turns move whole pixels. Memory bounds them, so they use AVX2 in every tier.
func turns() []routine {
	var all []routine
	for _, bytes := range []int{1, 2, 3, 4, 6, 8, 12, 16} {
		add := func(name, signature string, body func(mover)) {
			all = append(all, routine{fmt.Sprint(name, bytes), fmt.Sprintf("movers[%d].%s", bytes, name), signature, func(v isa) {
				body(mover{isa{"AVX2", 32, v.pool}, bytes})
			}})
		}
		add("turn", "func(dst, src []byte, to, from, dstStride, srcStride, n int)", mover.turn)
		add("reverse", "func(dst, src []byte, n int)", mover.reverse)
	}
	return all
}

// mover moves pixels of one size.
type mover struct {
	isa
	pixel int
}

// used returns the bytes of a lane that hold pixels, when these are side by side.
func (m mover) used() int {
	if m.pixel%3 == 0 {
		return laneBytes / 4 * 3
	}
	return laneBytes
}

func (m mover) perLane() int { return m.used() / m.pixel }

// put stores the used bytes of both lanes.
func (m mover) put(x vector, to operand.Mem) {
	if m.used() == laneBytes {
		asm.VMOVUPS(x, to)
		return
	}
	m.storeLow(m.threeOfFour(x), 2*m.used(), to)
}

// threeOfFour gathers the first three words of each lane at the start of a vector.
func (v isa) threeOfFour(x vector) vector {
	return v.apply(asm.VPERMD, x, v.load(v.tabulate("threeOfFour", v.floats(), func(i int) int { return i/3*4 + i%3 })))
}

func times(r reg.Register, factor int) reg.Register {
	product := asm.GP64()
	asm.IMUL3Q(operand.I32(factor), r, product)
	return product
}

func (m mover) reverse() {
	dst, end, n := base("dst"), base("src"), integer("n")
	asm.ADDQ(times(n, m.pixel), end)
	control := m.load(m.shuffle(fmt.Sprint("reverse", m.pixel), func(i int) int {
		// The first lane's load ends where its pixels do.
		skipped, byteOf := (1-i/laneBytes)*(laneBytes-m.used()), min(i%laneBytes, m.used()-1)
		return skipped + (m.perLane()-1-byteOf/m.pixel)*m.pixel + byteOf%m.pixel
	}))
	overRow(n, 2*m.perLane(), []int{4, 1}, func(b block) {
		to, from := times(b.index, m.pixel), clone(end)
		asm.SUBQ(to, from)
		for k := range b.vectors {
			done := 2 * k * m.used()
			x := m.loadLanes(func(lane int) operand.Mem { return at(from, -done-[...]int{laneBytes, 2 * m.used()}[lane]) })
			m.put(m.apply(asm.VPSHUFB, control, x), at(dst, done).Idx(to, 1))
		}
	})
}

// turn transposes a strip of the source, in two halves so that each fits the registers.
func (m mover) turn() {
	dst, src, dstStride, srcStride := base("dst"), base("src"), integer("dstStride"), integer("srcStride")
	asm.ADDQ(integer("to"), dst)
	asm.ADDQ(integer("from"), src)
	below, nextStrip := times(srcStride, m.perLane()), times(dstStride, 2*min(m.perLane(), square))
	overRow(integer("n"), 2*m.perLane(), []int{1}, func(b block) {
		to, corner := times(b.index, m.pixel), clone(b.index)
		asm.ADDQ(dst, to)
		asm.IMULQ(srcStride, corner)
		asm.ADDQ(src, corner)
		for half := range 2 {
			row := clone(corner)
			rows := m.halfOfStrip(half, func(offset int) vector {
				lanes := [...]operand.Mem{at(row, offset), at(row, offset).Idx(below, 1)}
				// The processor foresees neither so many rows nor such short ones.
				asm.PREFETCHT0(lanes[half].Offset(2 * cacheLine))
				x := m.loadLanes(func(lane int) operand.Mem { return lanes[lane] })
				asm.ADDQ(srcStride, row)
				return x
			})
			for _, column := range m.interleaved(rows, laneBytes/len(rows)) {
				asm.PREFETCHT0(at(to, 0).Idx(nextStrip, 1))
				m.put(m.unpadded(column), at(to, 0))
				asm.ADDQ(dstStride, to)
			}
		}
	})
}

// halfOfStrip returns a square in each lane, of cells whose size is a power of two.
// Single bytes would take too many registers, so their cells hold two rows.
func (m mover) halfOfStrip(half int, nextRow func(offset int) vector) []vector {
	return each(min(m.perLane(), square), func(int) vector {
		switch {
		case m.pixel == 1:
			upper, lower := nextRow(0), nextRow(0)
			return m.apply(unpackings[1][half], lower, upper)
		case m.used() == laneBytes:
			return nextRow(half * laneBytes)
		}
		cell, skipped := laneBytes/m.perLane(), half*(laneBytes-m.used())
		return m.apply(asm.VPSHUFB, m.shuffle(fmt.Sprintf("pad%dHalf%d", m.pixel, half), func(i int) int {
			return skipped + i%laneBytes/cell*m.pixel + min(i%cell, m.pixel-1)
		}), nextRow(half*m.used()-skipped))
	})
}

// unpadded brings the pixels of each lane's cells side by side.
func (m mover) unpadded(x vector) vector {
	if m.used() == laneBytes || m.perLane() == 1 {
		return x
	}
	return m.apply(asm.VPSHUFB, m.shuffle(fmt.Sprint("unpad", m.pixel), func(i int) int {
		return (i%laneBytes/m.pixel*laneBytes/m.perLane() + i%laneBytes%m.pixel) % laneBytes
	}), x)
}

// unpackings has the instructions that interleave the low and the high cells of lanes, by a cell's bytes.
var unpackings = [...][2]func(...operand.Op){
	1: {asm.VPUNPCKLBW, asm.VPUNPCKHBW},
	2: {asm.VPUNPCKLWD, asm.VPUNPCKHWD},
	4: {asm.VPUNPCKLDQ, asm.VPUNPCKHDQ},
	8: {asm.VPUNPCKLQDQ, asm.VPUNPCKHQDQ},
}

// interleaved takes, lane by lane, a cell of that many bytes from each row in turn. The rows are a power of two.
func (v isa) interleaved(rows []vector, cell int) []vector {
	n := len(rows)
	for step := 1; step < n; step *= 2 {
		before := rows
		rows = each(n, func(k int) vector { return v.apply(unpackings[cell][k%2], before[k/2+n/2], before[k/2]) })
	}
	return rows
}
