package main

import (
	"math"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These are simd.TallyLanes, simd.WordBits and kernels.NoData.
const (
	tallyLanes = 16
	wordBits   = 64
	noData     = 1e20
)

func reductions() []routine {
	return []routine{
		{"tally", "tally", "func(dst, src []float32)", tally},
		{"pack", "pack", "func(weak, strong []uint64, src []byte)", pack},
		{"unpack", "unpack", "func(dst []byte, src []uint64)", unpack},
	}
}

func tally(v isa) {
	n := tallyLanes / v.floats()
	start := func(name string, value float64) []vector {
		return each(n, func(int) vector { return v.splatFloat(name, float32(value)) })
	}
	least, greatest, sum, count := start("infinity", math.Inf(1)), start("minusInfinity", math.Inf(-1)), start("nought", 0), start("nought", 0)
	src, limit, one, nan := base("src"), v.splatFloat("noData", noData), v.splatFloat("one", 1), v.splat("allBits", 1<<32-1)
	overRow(length("src"), tallyLanes, []int{1}, func(b block) {
		for k := range n {
			x := v.load(b.at(src, 4, 0).Offset(k * v.bytes))
			counts := v.compare(v.abs(x), less, limit)
			// Given NaN, a minimum or maximum keeps what it had.
			orNaN := v.choose(counts, x, nan)
			asm.VMINPS(least[k], orNaN, least[k])
			asm.VMAXPS(greatest[k], orNaN, greatest[k])
			asm.VADDPS(v.keep(counts, x), sum[k], sum[k])
			asm.VADDPS(v.keep(counts, one), count[k], count[k])
		}
	})
	for i, row := range [][]vector{least, greatest, sum, count} {
		v.store(row, at(base("dst"), 4*tallyLanes*i))
	}
}

func pack(v isa) {
	weak, strong, src := base("weak"), base("strong"), base("src")
	zero, full := v.zero(), v.splat("allBits", 1<<32-1)
	move := asm.MOVQ
	if !v.wide() {
		move = func(bits, to operand.Op) { asm.MOVL(bits.(reg.GP).As32(), to) }
	}
	overRow(length("weak"), 1, []int{1}, func(b block) {
		for k := range wordBits / v.bytes {
			x := v.load(at(src, k*v.bytes))
			isStrong, isWeak := v.equalBytes(x, full), v.equalBytes(x, zero)
			asm.ORQ(isStrong, isWeak)
			asm.NOTQ(isWeak)
			move(isStrong, b.at(strong, 8, 0).Offset(4*k))
			move(isWeak, b.at(weak, 8, 0).Offset(4*k))
		}
		advance(src, wordBits)
	})
}

func unpack(v isa) {
	dst, src := base("dst"), base("src")
	repeat("word", length("src"), func() {
		v.store(each(wordBits/v.bytes, func(k int) vector { return v.bytesOf(at(src, 4*k)) }), at(dst, 0))
		advance(src, 8)
		advance(dst, wordBits)
	})
}
