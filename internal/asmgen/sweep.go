package main

import (
	"fmt"
	"log"
	"slices"
	"strings"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	// sweepVectors is that of package simd.
	sweepVectors = 8
	// sweepShare is how many weights, a vector apart, share the samples that are loaded.
	sweepShare = 4
)

// semiring is the instructions of min-plus arithmetic on one type.
type semiring struct {
	number
	least, most func(...operand.Op)
}

var floatSemiring = semiring{float64s, asm.VMINPD, asm.VMAXPD}

func sweeps() []routine {
	var all []routine
	for _, r := range []semiring{
		{int32s, asm.VPMINSD, asm.VPMAXSD},
		// AVX2 has no minimum of int64, but those that are not negative are ordered as
		// the float64 with their bits. A sum that reads as NaN is above infinity anyway.
		{int64s, asm.VMINPD, asm.VMAXPD},
		floatSemiring,
	} {
		t := strings.ToLower(r.name)
		all = append(all, routine{"sweep" + r.name, "sweeps." + t + "s", fmt.Sprintf("func(totals, src, weights []%s) %[1]s", t), r.sweep})
	}
	return append(all, reliefRoutines()...)
}

func (r semiring) sweep(v isa) {
	weight, count := base("weights"), length("weights")
	asm.LEAQ(operand.Mem{Base: weight, Index: count, Scale: uint8(r.size), Disp: -r.size}, weight)
	r.give(v, r.lower(v, base("totals"), base("src"), weight, count))
}

// give returns the greatest of all the lanes from the routine.
func (r semiring) give(v isa, all []vector) {
	result, err := asm.ReturnIndex(0).Resolve()
	if err != nil {
		log.Fatal(err)
	}
	r.either(asm.VMOVSS, asm.VMOVSD)(v.acrossLanes(r.most, r.size, all).AsX(), result.Addr)
}

// lower walks up the samples and down the weights that are left. It returns the totals, which it has stored.
func (r semiring) lower(v isa, dst, src, weight, left reg.Register) []vector {
	totals, lanes := each(sweepVectors, func(k int) vector { return v.load(at(dst, k*v.bytes)) }), v.bytes/r.size
	add := r.adder(v)
	move := func(bytes int) {
		advance(src, bytes)
		advance(weight, -bytes)
	}
	for _, share := range []int{sweepShare, 2} {
		whileLeft(fmt.Sprint("shared", share), left, share*lanes, func() {
			repeat(fmt.Sprint("lane", share), operand.U32(uint32(lanes)), func() {
				r.meet(v, add, totals, src, weight, share)
				move(r.size)
			})
			move((share - 1) * v.bytes)
		})
	}
	whileLeft("single", left, 1, func() {
		r.meet(v, add, totals, src, weight, 1)
		move(r.size)
	})
	v.store(totals, at(dst, 0))
	return totals
}

// whileLeft runs body for as long as it can take count from left.
func whileLeft(label string, left reg.Register, count int, body func()) {
	asm.JMP(operand.LabelRef(label + "Test"))
	asm.Label(label)
	body()
	asm.SUBQ(operand.U32(count), left)
	asm.Label(label + "Test")
	asm.CMPQ(left, operand.U32(count))
	asm.JGE(operand.LabelRef(label))
}

// adder returns x + w. It may overwrite an x that is spent.
type adder func(x, w vector, spent bool) vector

func (r semiring) adder(v isa) adder {
	if !r.float {
		return func(x, w vector, _ bool) vector { return v.apply(r.either(asm.VPADDD, asm.VPADDQ), x, w) }
	}
	// Zen takes minima in the units that add, and x*1 + w is the same sum from those that multiply.
	one := v.apply(asm.VBROADCASTSD, v.table("oneOfFloat64", 0, 0x3ff00000))
	return func(x, w vector, spent bool) vector {
		if !spent {
			x = v.load(x)
		}
		asm.VFMADD213PD(w, one, x)
		return x
	}
}

// meet lowers the totals by the sums of some weights that lie a vector apart.
func (r semiring) meet(v isa, add adder, totals []vector, src, weight reg.Register, share int) {
	weights := each(share, func(u int) vector {
		return v.apply(r.either(asm.VBROADCASTSS, asm.VBROADCASTSD), at(weight, -u*v.bytes))
	})
	for k := range len(totals) + share - 1 {
		x := v.load(at(src, k*v.bytes))
		for u, w := range weights {
			if i := k - u; 0 <= i && i < len(totals) {
				// In this order, a sum that is NaN leaves the total as it is.
				r.least(totals[i], add(x, w, i == 0 || u == share-1), totals[i])
			}
		}
	}
}

// acrossLanes returns a vector whose first lane joins all the lanes, of the given size, of some vectors.
func (v isa) acrossLanes(join func(...operand.Op), size int, all []vector) vector {
	for all = slices.Clone(all); len(all) > 1; all = all[2:] {
		all = append(all, v.apply(join, all[0], all[1]))
	}
	x := all[0]
	if v.wide() {
		x = v.apply(join, x, v.apply(asm.VSHUFF64X2, operand.U8(0x4e), x, x))
	}
	x = v.apply(join, x, v.apply(asm.VPERMPD, operand.U8(0x4e), x))
	x = v.apply(join, x, v.apply(asm.VPSHUFD, operand.U8(0x4e), x))
	if size == 4 {
		x = v.apply(join, x, v.apply(asm.VPSHUFD, operand.U8(0xb1), x))
	}
	return x
}
