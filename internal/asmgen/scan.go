package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// number is a sample type of a scan. Its index is that of raster.Sample.
type number struct {
	name          string
	index, size   int
	signed, float bool
}

var (
	uint8s   = number{"Uint8", 1, 1, false, false}
	uint16s  = number{"Uint16", 2, 2, false, false}
	float32s = number{"Float32", 3, 4, false, true}
	int32s   = number{"Int32", 6, 4, true, false}
	int64s   = number{"Int64", 7, 8, true, false}
	uint32s  = number{"Uint32", 8, 4, false, false}
	uint64s  = number{"Uint64", 9, 8, false, false}
	float64s = number{"Float64", 10, 8, false, true}
)

// either returns the instruction for the size of t.
func (t number) either(for32, for64 func(...operand.Op)) func(...operand.Op) {
	if t.size == 4 {
		return for32
	}
	return for64
}

// joiner is kernels.Combine, or simd.SumOfSquares.
type joiner int

const (
	adding joiner = iota
	lowest
	highest
	squaring
)

func (j joiner) String() string { return [...]string{"Sum", "Lowest", "Highest", "Squares"}[j] }

// These are the values of simd.Store.
const (
	nowhere = iota
	cached
	streamed
	wholeLines
)

// fold is simd.Fold.
type fold struct {
	op      joiner
	in, out number
}

func scans() []routine {
	var all []routine
	add := func(in, out number, ops ...joiner) {
		for _, op := range ops {
			f, name, index := fold{op, in, out}, fmt.Sprintf("%v%sTo%s", op, in.name, out.name), fmt.Sprintf("[%d][%d][%d]", op, in.index, out.index)
			const ofColumns = "func(total, dst, src []byte, to, from, dstStride, srcStride, rows, store int)"
			const ofRow = "func(total, dst, src, carry []byte, n, step, slip, store int)"
			all = append(all, routine{"accumulate" + name, "scans.accumulate" + index, ofColumns, f.accumulate})
			for i := range 4 {
				all = append(all, routine{fmt.Sprint("lagged", name, "By", i+1), fmt.Sprintf("scans.lagged%s[%d]", index, i), ofRow, func(v isa) { f.lagged(v, i+1) }})
				if (op == adding || op == squaring) && in != out && in != uint32s {
					const ofRows = "func(above, dst, src []byte, to, from, dstStride, srcStride, rows, n int)"
					all = append(all, routine{fmt.Sprint("short", name, "By", i+1), fmt.Sprintf("scans.short%s[%d]", index, i), ofRows, func(v isa) { f.shortRows(v, i+1) }})
				}
			}
		}
	}
	for _, in := range []number{uint8s, uint16s} {
		add(in, uint32s, adding, lowest, highest, squaring)
		add(in, uint64s, adding, squaring)
	}
	add(uint32s, uint64s, adding)
	add(float32s, float64s, adding, squaring)
	add(uint32s, uint32s, adding, lowest, highest)
	add(float32s, float32s, adding, lowest, highest)
	add(uint64s, uint64s, adding, lowest, highest, squaring)
	add(float64s, float64s, adding, lowest, highest, squaring)
	add(int32s, int32s, lowest, highest)
	add(int64s, int64s, lowest, highest)
	return all
}

// term returns the samples at from as what is joined to a vector of totals.
func (f fold) term(v isa, from operand.Mem) vector {
	widen := asm.VMOVUPS
	switch f.in {
	case f.out:
	case uint8s:
		widen = f.out.either(asm.VPMOVZXBD, asm.VPMOVZXBQ)
	case uint16s:
		widen = f.out.either(asm.VPMOVZXWD, asm.VPMOVZXWQ)
	case uint32s:
		widen = asm.VPMOVZXDQ
	default:
		widen = asm.VCVTPS2PD
	}
	x := v.apply(widen, from)
	switch {
	case f.op != squaring:
		return x
	case f.out.float:
		return v.apply(asm.VMULPD, x, x)
	case f.in.size < 8:
		return v.apply(f.out.either(asm.VPMULLD, asm.VPMULUDQ), x, x)
	}
	cross := v.apply(asm.VPMULUDQ, v.apply(asm.VPSRLQ, operand.U8(32), x), x)
	return v.apply(asm.VPADDQ, v.apply(asm.VPSLLQ, operand.U8(33), cross), v.apply(asm.VPMULUDQ, x, x))
}

// join returns a function that combines vectors, having loaded any constant that it needs.
func (f fold) join(v isa) func(a, b vector) vector {
	t, instruction := f.out, f.out.either(asm.VPADDD, asm.VPADDQ)
	switch ordered := f.op == lowest || f.op == highest; {
	case ordered && t.float:
		return func(a, b vector) vector { return f.extremeFloat(v, a, b) }
	case ordered && t.size == 8 && !v.wide():
		return f.extremeByComparing(v)
	case t.float:
		instruction = t.either(asm.VADDPS, asm.VADDPD)
	case f.op == lowest && t.signed:
		instruction = t.either(asm.VPMINSD, asm.VPMINSQ)
	case f.op == lowest:
		instruction = t.either(asm.VPMINUD, asm.VPMINUQ)
	case f.op == highest && t.signed:
		instruction = t.either(asm.VPMAXSD, asm.VPMAXSQ)
	case f.op == highest:
		instruction = t.either(asm.VPMAXUD, asm.VPMAXUQ)
	}
	return func(a, b vector) vector { return v.apply(instruction, b, a) }
}

// extremeFloat is Go's min or max. The instructions give their second operand for
// a NaN or for two zeros, so one of the two orders has the NaN, and an OR keeps it.
func (f fold) extremeFloat(v isa, a, b vector) vector {
	pick := f.out.either(asm.VMINPS, asm.VMINPD)
	if f.op == highest {
		pick = f.out.either(asm.VMAXPS, asm.VMAXPD)
	}
	x, y := v.apply(pick, a, b), v.apply(pick, b, a)
	both := v.apply(asm.VORPS, x, y)
	if f.op == lowest {
		return both
	}
	// Of zeros that differ this leaves -0 - -0, which is +0.
	return v.apply(f.out.either(asm.VSUBPS, asm.VSUBPD), v.apply(asm.VXORPS, x, y), both)
}

// extremeByComparing stands in for the 64-bit minimum and maximum that AVX2 lacks.
func (f fold) extremeByComparing(v isa) func(a, b vector) vector {
	signed := func(x vector) vector { return x }
	if !f.out.signed {
		sign := v.apply(asm.VBROADCASTSD, v.table("signOf64", 0, 1<<31))
		signed = func(x vector) vector { return v.apply(asm.VXORPS, sign, x) }
	}
	return func(a, b vector) vector {
		greater := v.vector()
		asm.VPCMPGTQ(signed(b), signed(a), greater)
		if f.op == lowest {
			return v.choose(greater, b, a)
		}
		return v.choose(greater, a, b)
	}
}

// accumulator joins rows to totals. Vectors at the ends of a row overlap those between,
// and stay in registers until those are stored, so that no sample is joined twice.
type accumulator struct {
	isa
	fold
	combine func(a, b vector) vector
	// last is where the tail vector starts.
	total, dst, src, srcStride, last, rows reg.Register
	head, tail                             vector
}

func (f fold) accumulate(v isa) {
	a := accumulator{isa: v, fold: f, combine: f.join(v), total: base("total"), dst: base("dst"), src: base("src")}
	a.srcStride, a.last, a.rows = integer("srcStride"), length("total"), integer("rows")
	asm.ADDQ(integer("to"), a.dst)
	asm.ADDQ(integer("from"), a.src)
	a.toSamples(a.last)
	advance(a.last, -a.lanes())
	a.head, a.tail = v.load(at(a.total, 0)), v.load(f.out.at(a.total, a.last))
	// Without results to store, several rows share a load and a store of the totals.
	a.loop(nowhere, 4)
	a.loop(nowhere, 1)
	a.loop(cached, 1)
	a.loop(streamed, 1)
	a.loop(wholeLines, 1)
	a.storeEnds(a.total)
}

func (t number) at(row, i reg.Register) operand.Mem {
	return operand.Mem{Base: row, Index: i, Scale: uint8(t.size)}
}

func (a accumulator) lanes() int { return a.bytes / a.out.size }

func (a accumulator) toSamples(bytes reg.Register) { asm.SHRQ(operand.U8(a.out.size/4+1), bytes) }

func (a accumulator) storeEnds(row reg.Register) {
	asm.VMOVUPS(a.head, at(row, 0))
	asm.VMOVUPS(a.tail, a.out.at(row, a.last))
}

// loop takes that many rows at a time, if the parameter store names this way.
func (a accumulator) loop(way, rows int) {
	name := fmt.Sprint("way", way, "By", rows)
	asm.CMPQ(integer("store"), operand.U8(way))
	asm.JNE(operand.LabelRef(name + "Done"))
	asm.Label(name)
	asm.CMPQ(a.rows, operand.U8(rows))
	asm.JLT(operand.LabelRef(name + "Done"))
	var from []reg.Register
	for range rows {
		from = append(from, clone(a.src))
		asm.VMOVUPS(a.combine(a.head, a.term(a.isa, at(a.src, 0))), a.head)
		asm.VMOVUPS(a.combine(a.tail, a.term(a.isa, a.in.at(a.src, a.last))), a.tail)
		asm.ADDQ(a.srcStride, a.src)
	}
	if way == streamed {
		a.stream(from)
	} else {
		put(way, a.head, at(a.dst, 0))
		a.vectors(name+"Vector", way, from, clone(operand.U32(a.lanes())), a.last)
		put(way, a.tail, a.out.at(a.dst, a.last))
	}
	if way != nowhere {
		asm.ADDQ(integer("dstStride"), a.dst)
	}
	advance(a.rows, -rows)
	asm.JMP(operand.LabelRef(name))
	asm.Label(name + "Done")
}

// stream does a row in aligned vectors. It streams only the cache lines that the ends
// do not touch, since a line that is written both ways is slow.
func (a accumulator) stream(from []reg.Register) {
	next := integer("dstStride")
	asm.LEAQ(operand.Mem{Base: a.dst, Index: next, Scale: 2}, next)
	for _, offset := range []int{0, a.bytes - 1} {
		asm.PREFETCHT0(at(next, offset))
		asm.PREFETCHT0(a.out.at(next, a.last).Offset(offset))
	}
	roundedDown := func(m operand.Mem, multiple int) reg.Register {
		i := address(m)
		asm.ANDQ(operand.I8(-multiple), i)
		asm.SUBQ(a.dst, i)
		a.toSamples(i)
		return i
	}
	i := roundedDown(at(a.dst, a.bytes), a.bytes)
	a.vectors("before", cached, from, i, roundedDown(at(a.dst, a.bytes+cacheLine-1), cacheLine))
	a.vectors("lines", streamed, from, i, roundedDown(a.out.at(a.dst, a.last), cacheLine))
	a.vectors("after", cached, from, i, a.last)
	a.storeEnds(a.dst)
	// The next row's vectors may start elsewhere.
	a.storeEnds(a.total)
}

// vectors moves sample i on until it is at or past end.
func (a accumulator) vectors(label string, way int, from []reg.Register, i, end reg.Register) {
	asm.JMP(operand.LabelRef(label + "Test"))
	asm.Label(label)
	x := a.load(a.out.at(a.total, i))
	for _, row := range from {
		x = a.combine(x, a.term(a.isa, a.in.at(row, i)))
	}
	asm.VMOVUPS(x, a.out.at(a.total, i))
	if way != nowhere {
		asm.PREFETCHT0(a.in.at(a.src, i))
		put(way, x, a.out.at(a.dst, i))
	}
	advance(i, a.lanes())
	asm.Label(label + "Test")
	asm.CMPQ(i, end)
	asm.JLT(operand.LabelRef(label))
}

func put(way int, x vector, to operand.Mem) {
	switch way {
	case cached:
		asm.VMOVUPS(x, to)
	case streamed, wholeLines:
		asm.VMOVNTPS(x, to)
	}
}
