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
)

// fold is simd.Fold.
type fold struct {
	op      joiner
	in, out number
}

func scans() []routine {
	var all []routine
	accumulate := func(in, out number, ops ...joiner) {
		const signature = "func(total, dst, src []byte, to, from, dstStride, srcStride, rows, store int)"
		for _, op := range ops {
			field := fmt.Sprintf("scans.accumulate[%d][%d][%d]", op, in.index, out.index)
			all = append(all, routine{fmt.Sprintf("accumulate%v%sTo%s", op, in.name, out.name), field, signature, fold{op, in, out}.accumulate})
		}
	}
	scan := func(t number, ops ...joiner) {
		const signature = "func(dst, src, carry []byte, vectors, step, store int)"
		accumulate(t, t, ops...)
		for _, op := range ops {
			for i := range 4 {
				field := fmt.Sprintf("scans.lagged[%d][%d][%d]", op, t.index, i)
				all = append(all, routine{fmt.Sprintf("lagged%v%sBy%d", op, t.name, i+1), field, signature, func(v isa) { fold{op, t, t}.lagged(v, i+1) }})
			}
		}
	}
	for _, in := range []number{uint8s, uint16s} {
		accumulate(in, uint32s, adding, lowest, highest, squaring)
		accumulate(in, uint64s, adding, squaring)
	}
	accumulate(float32s, float64s, adding, squaring)
	accumulate(uint64s, uint64s, squaring)
	accumulate(float64s, float64s, squaring)
	for _, t := range []number{uint32s, uint64s, float32s, float64s} {
		scan(t, adding, lowest, highest)
	}
	scan(int32s, lowest, highest)
	scan(int64s, lowest, highest)
	return all
}

// term returns the samples at from as what is joined to a vector of totals.
func (f fold) term(v isa, from operand.Mem) vector {
	widen := asm.VMOVUPS
	switch {
	case f.in == f.out:
	case f.in == uint8s:
		widen = f.out.either(asm.VPMOVZXBD, asm.VPMOVZXBQ)
	case f.in == uint16s:
		widen = f.out.either(asm.VPMOVZXWD, asm.VPMOVZXWQ)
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

// eachStore emits body for each way to store, and runs the one that the parameter store names.
func eachStore(ways []int, body func(way int, label func(string) string)) {
	store := integer("store")
	for _, way := range ways {
		label := func(name string) string { return fmt.Sprint(name, way) }
		asm.CMPQ(store, operand.U8(way))
		asm.JNE(operand.LabelRef(label("other")))
		body(way, label)
		if way == streamed {
			asm.SFENCE()
		}
		asm.JMP(operand.LabelRef("stored"))
		asm.Label(label("other"))
	}
	asm.Label("stored")
}

func put(way int, x vector, to operand.Mem) {
	switch way {
	case cached:
		asm.VMOVUPS(x, to)
	case streamed:
		asm.VMOVNTPS(x, to)
	}
}

// accumulate has vectors at the ends of a row overlap those between, which are
// aligned if they are streamed. The ends are loaded first and stored last, so no sample is joined twice.
func (f fold) accumulate(v isa) {
	total, dst, src, last := base("total"), base("dst"), base("src"), length("total")
	asm.ADDQ(integer("to"), dst)
	asm.ADDQ(integer("from"), src)
	lanes, shift, srcStride := v.bytes/f.out.size, operand.U8(f.out.size/4+1), integer("srcStride")
	asm.SHRQ(shift, last)
	asm.SUBQ(operand.U8(lanes), last)
	join := f.join(v)
	in := func(row, i reg.Register) operand.Mem {
		return operand.Mem{Base: row, Index: i, Scale: uint8(f.in.size)}
	}
	out := func(row, i reg.Register) operand.Mem {
		return operand.Mem{Base: row, Index: i, Scale: uint8(f.out.size)}
	}
	eachStore([]int{nowhere, cached, streamed}, func(way int, label func(string) string) {
		head, tail := v.load(at(total, 0)), v.load(out(total, last))
		repeat(label("row"), integer("rows"), func() {
			asm.VMOVUPS(join(head, f.term(v, at(src, 0))), head)
			asm.VMOVUPS(join(tail, f.term(v, in(src, last))), tail)
			i, next := clone(operand.U32(lanes)), address(operand.Mem{Base: src, Index: srcStride, Scale: 1})
			if way == streamed {
				asm.MOVQ(dst, i)
				asm.NEGQ(i)
				asm.ANDQ(operand.U8(v.bytes-1), i)
				asm.SHRQ(shift, i)
			}
			asm.JMP(operand.LabelRef(label("test")))
			asm.Label(label("vector"))
			asm.PREFETCHT1(in(next, i))
			x := join(v.load(out(total, i)), f.term(v, in(src, i)))
			asm.VMOVUPS(x, out(total, i))
			put(way, x, out(dst, i))
			advance(i, lanes)
			asm.Label(label("test"))
			asm.CMPQ(i, last)
			asm.JLT(operand.LabelRef(label("vector")))
			if way == streamed {
				asm.VMOVUPS(head, at(total, 0))
				asm.VMOVUPS(tail, out(total, last))
			}
			put(min(way, cached), head, at(dst, 0))
			put(min(way, cached), tail, out(dst, last))
			asm.MOVQ(next, src)
			asm.ADDQ(integer("dstStride"), dst)
		})
		asm.VMOVUPS(head, at(total, 0))
		asm.VMOVUPS(tail, out(total, last))
	})
}

// lagged is described at simd.Set.Prefix. Src is where the first window starts in memory.
func (f fold) lagged(v isa, channels int) {
	dst, src, carry, step := base("dst"), base("src"), base("carry"), integer("step")
	pixel, join := channels*f.out.size, f.join(v)
	earlier := each(1+channels%2*(channels-1), func(k int) vector { return v.load(at(carry, k*v.bytes)) })
	var window func(first, pixels int) vector
	window = func(first, pixels int) vector {
		if pixels == 1 {
			return v.load(at(src, first*pixel))
		}
		return join(window(first, pixels/2), window(first+pixels/2, pixels/2))
	}
	ahead := clone(step)
	asm.SHLQ(operand.U8(6), ahead)
	eachStore([]int{cached, streamed}, func(way int, label func(string) string) {
		repeat(label("vector"), integer("vectors"), func() {
			asm.PREFETCHT0(operand.Mem{Base: src, Index: ahead, Scale: 1})
			x := join(earlier[0], window(0, len(earlier)*v.bytes/pixel))
			put(way, x, at(dst, 0))
			for k, later := range append(earlier[1:len(earlier):len(earlier)], x) {
				asm.VMOVUPS(later, earlier[k])
			}
			asm.ADDQ(step, src)
			asm.ADDQ(step, dst)
		})
	})
	v.store(earlier, at(carry, 0))
}
