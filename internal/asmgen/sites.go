package main

import (
	"fmt"
	"math"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// These are simd.NearReach and simd.NearBlock.
const nearReach, nearBlock = 64, 32

// These are the values of kernels.Metric.
const (
	euclidean = iota
	manhattan
	chessboard
)

func siteRoutines() []routine {
	all := []routine{
		{"latest", "sites.latest", "func(dst, before []int32, src []byte, y, flip int)", latest},
		{"gaps", "sites.gaps", "func(dst []float32, above, below []int32, y int)", gaps},
		{"roots", "sites.roots", "func(row []float32)", roots},
	}
	for m, name := range []string{euclidean: "Euclidean", manhattan: "Manhattan", chessboard: "Chessboard"} {
		all = append(all, routine{"near" + name, fmt.Sprintf("sites.near[%d]", m), "func(dst, gaps []float32) int", func(v isa) { near(v, m) }})
	}
	return all
}

// latest may read what it wrote, because doing a step twice changes nothing.
func latest(v isa) {
	dst, before, src := base("dst"), base("before"), base("src")
	y, flip, ones := v.broadcast(scalar("y")), v.broadcast(scalar("flip")), v.splat("allBits", 1<<32-1)
	overRow(length("dst"), v.floats(), []int{4, 1}, func(b block) {
		v.store(each(b.vectors, func(k int) vector {
			isZero := v.apply(asm.VPADDD, ones, v.apply(asm.VPMOVZXBD, b.at(src, 1, k)))
			return v.choose(v.negative(v.apply(asm.VXORPS, flip, isZero)), y, v.load(b.at(before, 4, k)))
		}), b.at(dst, 4, 0))
	})
}

func gaps(v isa) {
	dst, above, below, y := base("dst"), base("above"), base("below"), v.broadcast(scalar("y"))
	minusY := v.apply(asm.VPSUBD, y, v.zero())
	overRow(length("dst"), v.floats(), []int{4, 1}, func(b block) {
		v.store(each(b.vectors, func(k int) vector {
			up, down := v.apply(asm.VPSUBD, b.at(above, 4, k), y), v.apply(asm.VPSUBD, b.at(below, 4, k), minusY)
			return v.apply(asm.VCVTDQ2PS, v.apply(asm.VPMINSD, up, down))
		}), b.at(dst, 4, 0))
	})
}

func roots(v isa) {
	row := base("row")
	overRow(length("row"), v.floats(), []int{1}, func(b block) {
		asm.VMOVUPS(v.apply(asm.VSQRTPS, b.at(row, 4, 0)), b.at(row, 4, 0))
	})
}

// near tries a few offsets between tests of whether any further one could be nearer.
// Floats that are not negative order as integers do, whose minimum has more ports.
func near(v isa, metric int) {
	const perTest = 4
	dst, gaps, done := base("dst"), base("gaps"), asm.GP64()
	measures := v.tabulate(fmt.Sprint("offsets", metric), nearReach+1, func(k int) int {
		if metric == euclidean {
			k *= k
		}
		return int(math.Float32bits(float32(k)))
	})
	measured := func(offset, gap vector) vector {
		if metric == euclidean {
			asm.VFMADD213PS(offset, gap, gap)
			return gap
		}
		return v.apply([...]func(...operand.Op){manhattan: asm.VADDPS, chessboard: asm.VMAXPS}[metric], offset, gap)
	}
	asm.XORQ(done, done)
	asm.Label("block")
	left := address(operand.Mem{Base: gaps, Index: done, Scale: 4, Disp: 4 * nearReach})
	right, offset := clone(left), address(measures)
	end := address(at(offset, 4*nearReach))
	best := each(nearBlock/v.floats(), func(k int) vector { return measured(v.zero(), v.load(at(left, k*v.bytes))) })
	asm.Label("test")
	worst := best[0]
	for _, b := range best[1:] {
		worst = v.apply(asm.VMAXPS, b, worst)
	}
	v.testAny(v.compare(v.broadcast(at(offset, 0)), less, worst))
	asm.JZ(operand.LabelRef("found"))
	asm.CMPQ(offset, end)
	asm.JEQ(operand.LabelRef("done"))
	for i := 1; i <= perTest; i++ {
		dx := v.broadcast(at(offset, 4*i))
		for k, b := range best {
			gap := v.apply(asm.VPMINSD, at(left, k*v.bytes-4*i), v.load(at(right, k*v.bytes+4*i)))
			asm.VPMINSD(measured(dx, gap), b, b)
		}
	}
	advance(left, -4*perTest)
	advance(right, 4*perTest)
	advance(offset, 4*perTest)
	asm.JMP(operand.LabelRef("test"))
	asm.Label("found")
	v.store(best, operand.Mem{Base: dst, Index: done, Scale: 4})
	advance(done, nearBlock)
	asm.CMPQ(done, length("dst"))
	asm.JLT(operand.LabelRef("block"))
	asm.Label("done")
	asm.Store(done, asm.ReturnIndex(0))
}
