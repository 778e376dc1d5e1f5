package main

import (
	"fmt"
	"log"
	"math"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// These are simd.NearestStep and simd.SiteBlock.
const nearestStep, siteBlock = 16, 32

// metric is kernels.Metric.
type metric int

const (
	euclidean metric = iota
	manhattan
	chessboard
)

func siteRoutines() []routine {
	all := []routine{
		{"latest", "sites.latest", "func(dst, before []int32, src []byte, y, flip int32)", latest},
		{"roots", "sites.roots", "func(row []float32)", roots},
	}
	for i, name := range []string{euclidean: "Euclidean", manhattan: "Manhattan", chessboard: "Chessboard"} {
		add := func(kind, signature string, body func(isa)) {
			all = append(all, routine{kind + name, fmt.Sprintf("sites.%s[%d]", kind, i), signature, body})
		}
		add("heights", "func(dst []float32, above, below []int32, y int32)", metric(i).heights)
		add("nearest", "func(heights []float32, x float32) (column int32, least float32)", metric(i).nearest)
		add("distances", "func(dst, heights []float32, x float32)", metric(i).distances)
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

func (m metric) heights(v isa) {
	dst, above, below, y := base("dst"), base("above"), base("below"), v.broadcast(scalar("y"))
	minusY := v.apply(asm.VPSUBD, y, v.zero())
	overRow(length("dst"), v.floats(), []int{4, 1}, func(b block) {
		v.store(each(b.vectors, func(k int) vector {
			up, down := v.apply(asm.VPSUBD, b.at(above, 4, k), y), v.apply(asm.VPSUBD, b.at(below, 4, k), minusY)
			gap := v.apply(asm.VCVTDQ2PS, v.apply(asm.VPMINSD, up, down))
			if m == euclidean {
				return v.apply(asm.VMULPS, gap, gap)
			}
			return gap
		}), b.at(dst, 4, 0))
	})
}

func roots(v isa) {
	row := base("row")
	overRow(length("row"), v.floats(), []int{1}, func(b block) {
		asm.VMOVUPS(v.apply(asm.VSQRTPS, b.at(row, 4, 0)), b.at(row, 4, 0))
	})
}

// measure returns the distances of sites at offsets dx. They are not negative, so
// they order as integers do, whose minimum is quicker.
func (m metric) measure(v isa, dx, height vector) vector {
	switch m {
	case manhattan:
		return v.apply(asm.VADDPS, height, v.abs(dx))
	case chessboard:
		return v.apply(asm.VMAXPS, height, v.abs(dx))
	}
	sum := v.load(height)
	asm.VFMADD231PS(dx, dx, sum)
	return sum
}

// counting returns the floats that count up from vector k of a block.
func (v isa) counting(k int) operand.Mem {
	return v.tabulate("counting", siteBlock, func(i int) int { return int(math.Float32bits(float32(i))) }).Offset(k * v.bytes)
}

// leastOfLanes returns the least of x's lanes, none of which is negative, in all of them.
func (v isa) leastOfLanes(x vector) vector {
	with := func(other vector) { x = v.apply(asm.VPMINSD, other, x) }
	with(v.swapHalves(x))
	if v.wide() {
		with(v.apply(asm.VSHUFF32X4, operand.U8(0xb1), x, x))
	}
	with(v.apply(asm.VPSHUFD, operand.U8(0x4e), x))
	with(v.apply(asm.VPSHUFD, operand.U8(0xb1), x))
	return x
}

func (m metric) nearest(v isa) {
	heights, end := base("heights"), length("heights")
	asm.LEAQ(operand.Mem{Base: heights, Index: end, Scale: 4}, end)
	x, none, step := v.broadcast(scalar("x")), v.splatFloat("largestFloat", math.MaxFloat32), v.splatFloat("nearestStep", nearestStep)
	n := nearestStep / v.floats()
	dx := each(n, func(k int) vector { return v.apply(asm.VSUBPS, x, v.load(v.counting(k))) })
	least, offset := each(n, func(int) vector { return v.load(none) }), each(n, func(k int) vector { return v.load(dx[k]) })
	asm.Label("step")
	for k := range n {
		d := m.measure(v, dx[k], v.load(at(heights, k*v.bytes)))
		asm.VMOVUPS(v.choose(v.compare(d, less, least[k]), dx[k], offset[k]), offset[k])
		asm.VPMINSD(d, least[k], least[k])
		asm.VADDPS(step, dx[k], dx[k])
	}
	advance(heights, 4*nearestStep)
	asm.CMPQ(heights, end)
	asm.JNE(operand.LabelRef("step"))

	best, first := v.leastOfLanes(v.apply(asm.VPMINSD, least[0], least[n-1])), none
	for k := range n {
		column := v.apply(asm.VCVTPS2DQ, v.apply(asm.VADDPS, x, offset[k]))
		first = v.apply(asm.VPMINSD, first, v.choose(v.compare(least[k], equal, best), column, none))
	}
	for i, result := range []vector{v.leastOfLanes(first), best} {
		to, err := asm.ReturnIndex(i).Resolve()
		if err != nil {
			log.Fatal(err)
		}
		asm.VMOVSS(result.AsX(), to.Addr)
	}
}

func (m metric) distances(v isa) {
	heights, x, one := base("heights"), v.broadcast(scalar("x")), v.splatFloat("one", 1)
	dx := each(siteBlock/v.floats(), func(k int) vector { return v.apply(asm.VADDPS, v.counting(k), x) })
	least := each(len(dx), func(int) vector { return v.splatFloat("largestFloat", math.MaxFloat32) })
	repeat("column", length("heights"), func() {
		height := v.broadcast(at(heights, 0))
		for k := range dx {
			asm.VPMINSD(m.measure(v, dx[k], height), least[k], least[k])
			asm.VSUBPS(one, dx[k], dx[k])
		}
		advance(heights, 4)
	})
	v.store(least, at(base("dst"), 0))
}
