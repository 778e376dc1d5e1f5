package main

import (
	"github.com/gpuimg/gpuimg/internal/asmgen/avx2"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const filterSignature = "func(dst, src, above []byte, step int)"

// neighbours yields a byte's neighbours, so that a filter loads only those it uses.
type neighbours struct{ left, up, corner func() reg.VecVirtual }

type predictor func(vectors, neighbours) reg.VecVirtual

func filters() {
	apply("applySub", left)
	apply("applyUp", up)
	apply("applyAverage", average)
	apply("applyPaeth", paeth)
	undo("undoSub", left)
	undoUp()
	undo("undoAverage", average)
	undoPaeth()
}

func left(_ vectors, n neighbours) reg.VecVirtual { return n.left() }

func up(_ vectors, n neighbours) reg.VecVirtual { return n.up() }

// average rounds down, by complementing both sides of an instruction that rounds up.
func average(v vectors, n neighbours) reg.VecVirtual {
	ones := v.zero()
	build.VPCMPEQB(ones, ones, ones)
	not := func(x reg.VecVirtual) reg.VecVirtual { return v.op(avx2.Three(build.VPXOR), x, ones) }
	return not(v.op(build.VPAVGB, not(n.left()), not(n.up())))
}

// paeth stays in 8-bit lanes. Where left and up lie on one side of the corner,
// the corner is never nearest; elsewhere its distance is the difference of theirs.
func paeth(v vectors, n neighbours) reg.VecVirtual {
	distance := func(x, y reg.VecVirtual) reg.VecVirtual {
		return v.op(build.VPSUBB, v.op(build.VPMAXUB, x, y), v.op(build.VPMINUB, x, y))
	}
	atMost := func(x, y reg.VecVirtual) reg.VecVirtual { return v.op(build.VPCMPEQB, v.op(build.VPMINUB, x, y), x) }
	a, b, c := n.left(), n.up(), n.corner()
	toLeft, toUp := distance(b, c), distance(a, c)
	oneSide := v.op(build.VPCMPEQB, atMost(c, a), atMost(c, b))
	toCorner := v.op(build.VPMAXUB, distance(toLeft, toUp), oneSide)
	other := v.choose(atMost(toUp, toCorner), b, c)
	return v.choose(atMost(toLeft, v.op(build.VPMINUB, toUp, toCorner)), a, other)
}

// rows holds a filter routine's parameters.
type rows struct{ dst, src, above, end, step reg.Register }

func filterRoutine(name, doc string) rows {
	build.TEXT(name, build.NOSPLIT, filterSignature)
	build.Doc(name + " " + doc)
	build.Pragma("noescape")
	return rows{avx2.Base("dst"), avx2.Base("src"), avx2.Base("above"), avx2.Length("dst"), avx2.Param("step")}
}

func apply(name string, predict predictor) {
	r := filterRoutine(name, "sets dst[step:], a whole number of vectors, to src less its prediction.")
	i, before := build.GP64(), zeroIndex()
	build.MOVQ(r.step, i)
	loader := func(row, i reg.Register) func() reg.VecVirtual {
		return func() reg.VecVirtual { return ymm.load(at(row, i)) }
	}
	loop(i, r.end, operand.U8(avx2.Bytes), func() {
		prediction := predict(ymm, neighbours{loader(r.src, before), loader(r.above, i), loader(r.above, before)})
		build.VMOVDQU(ymm.op(build.VPSUBB, ymm.load(at(r.src, i)), prediction), at(r.dst, i))
		build.ADDQ(operand.U8(avx2.Bytes), before)
	})
	avx2.Leave()
}

func undoUp() {
	r, i := filterRoutine("undoUp", "sets dst, a whole number of vectors, to src plus above."), zeroIndex()
	loop(i, r.end, operand.U8(avx2.Bytes), func() {
		build.VMOVDQU(ymm.op(build.VPADDB, ymm.load(at(r.src, i)), at(r.above, i)), at(r.dst, i))
	})
	avx2.Leave()
}

// A pixel needs the one before it, so the other filters are undone a pixel at
// a time. Moving 8 bytes serves every pixel size: the next pixel overwrites the excess.
const undoDoc = "sets dst to src plus its prediction. It touches up to 7 bytes past len(dst) in each row."

func undo(name string, predict predictor) {
	r, i, pixel := filterRoutine(name, undoDoc), zeroIndex(), xmm.zero()
	load := func(row reg.Register) reg.VecVirtual {
		x := xmm()
		build.VMOVQ(at(row, i), x)
		return x
	}
	n := neighbours{left: func() reg.VecVirtual { return pixel }, up: func() reg.VecVirtual { return load(r.above) }}
	loop(i, r.end, r.step, func() {
		build.VPADDB(load(r.src), predict(xmm, n), pixel)
		build.VMOVQ(pixel, at(r.dst, i))
	})
	avx2.Leave()
}

// undoPaeth uses the form of scanline.paeth in 16-bit lanes: only five
// instructions stand between one pixel and the next.
func undoPaeth() {
	r, i, a, c := filterRoutine("undoPaeth", undoDoc), zeroIndex(), xmm.zero(), xmm.zero()
	widen := func(row reg.Register) reg.VecVirtual {
		x := xmm()
		build.VPMOVZXBW(at(row, i), x)
		return x
	}
	loop(i, r.end, r.step, func() {
		b := widen(r.above)
		known := xmm.op(build.VPADDW, xmm.op(build.VPADDW, c, c), xmm.op(build.VPSUBW, c, b))
		pivot := xmm.op(build.VPSUBW, known, a)
		low, high := xmm.op(build.VPMINSW, a, b), xmm.op(build.VPMAXSW, a, b)
		other := xmm.choose(xmm.op(build.VPCMPGTW, high, pivot), c, low)
		nearest := xmm.choose(xmm.op(build.VPCMPGTW, pivot, low), other, high)
		// Adding bytes wraps at 256 and leaves the upper halves zero.
		build.VPADDB(widen(r.src), nearest, a)
		build.VMOVDQA(b, c)
		build.VMOVQ(xmm.op(build.VPACKUSWB, a, a), at(r.dst, i))
	})
	avx2.Leave()
}
