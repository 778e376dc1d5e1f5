package main

import (
	"fmt"
	"math"

	"github.com/gpuimg/gpuimg/kernels"
)

func formulas() []routine {
	all := []routine{
		{"affine", "affine", "func(dst, src []float32, from, scale, to float32)", affine},
		{"withAlpha", "withAlpha", "func(dst, colour, alpha []float32, channels int)", withAlpha},
		{"splice", "splice", "func(dst, a, b []byte, second, flip *[16]byte)", splice},
		{"tally", "tally", "func(dst, src []float32)", tally},
	}
	for _, c := range []struct {
		name string
		code kernels.Code
		of   func(a, b vector) vector
	}{
		{"plus", kernels.Plus, func(a, b vector) vector { return fadd.of(a, b) }},
		{"minus", kernels.Minus, func(a, b vector) vector { return fsub.of(a, b) }},
		{"times", kernels.Times, func(a, b vector) vector { return fmul.of(a, b) }},
		{"over", kernels.Over, func(a, b vector) vector { return fdiv.of(a, b) }},
		{"min", kernels.Min, func(a, b vector) vector { return bit.into(a, b, fcmgt.of(a, b)) }},
		{"max", kernels.Max, func(a, b vector) vector { return bit.into(a, b, fcmgt.of(b, a)) }},
		{"gate", kernels.Gate, func(a, b vector) vector { return bic.of(a, fcmgt.of(b, fabs.of(a))) }},
		{"above", kernels.Above, func(a, b vector) vector { return and.of(splatFloat(1), fcmgt.of(a, b)) }},
		{"weight", kernels.Weight, func(a, b vector) vector { return bic.of(fmul.of(a, b), fcmeq.of(b, zero())) }},
		{"hypot", kernels.Hypot, func(a, b vector) vector { return fsqrt.of(squaredLength(a, b)) }},
		{"log", kernels.Log, logarithm},
		{"atan2", kernels.Atan2, atan2},
	} {
		all = append(all, routine{c.name, fmt.Sprintf("combine[%d]", c.code-kernels.Plus), "func(dst, a, b []float32)", func() { zip(4, "a", "b", c.of) }})
	}
	return all
}

// apply sets n samples of the parameter dst to what f makes of those of src. They have 4 bytes.
func apply(n scalar, f func(x vector) vector) {
	dst, src := base("dst"), base("src")
	overRow(n, []int{32, 8}, func(b block) {
		x := b.floats(src)
		store(each(len(x), func(k int) vector { return f(x[k]) }), b.in(dst, 4))
	})
}

// zip is as apply for two parameters, whose samples have that size.
func zip(size int, first, second string, f func(a, b vector) vector) {
	dst, left, right := base("dst"), base(first), base(second)
	overRow(length("dst"), []int{4 * pairBytes / size, pairBytes / size}, func(b block) {
		from, with, to := b.in(left, size), b.in(right, size), b.in(dst, size)
		for i := 0; i < b.n*size; i += pairBytes {
			x, y := load(from.plus(i), pairBytes), load(with.plus(i), pairBytes)
			store([]vector{f(x[0], y[0]), f(x[1], y[1])}, to.plus(i))
		}
	})
}

func affine() {
	from, scale, to := broadcast(parameter("from"), 4), broadcast(parameter("scale"), 4), broadcast(parameter("to"), 4)
	apply(length("dst"), func(x vector) vector { return fmla.into(to.copy(), fsub.of(x, from), scale) })
}

func withAlpha() {
	_, isAlpha := alphaLanes()
	zip(4, "colour", "alpha", func(colour, alpha vector) vector { return bit.into(colour, alpha, isAlpha) })
}

func splice() {
	second, flip := fetch(integer("second").at(0), vectorBytes), fetch(integer("flip").at(0), vectorBytes)
	zip(1, "a", "b", func(a, b vector) vector { return eor.of(bit.into(a, b, second), flip) })
}

func tally() {
	const vectors = lanes / 4
	infinity := float32(math.Inf(1))
	least, greatest, sum, count := splatFloat(infinity).copies(vectors), splatFloat(-infinity).copies(vectors), zero().copies(vectors), zero().copies(vectors)
	src := base("src")
	inSteps(length("src"), []int{lanes}, func(b block) {
		for k, x := range b.floats(src) {
			valid := fcmgt.of(splatFloat(kernels.NoData), fabs.of(x))
			bit.into(least[k], x, and.of(valid, fcmgt.of(least[k], x)))
			bit.into(greatest[k], x, and.of(valid, fcmgt.of(x, greatest[k])))
			fadd.into(sum[k], sum[k], and.of(valid, x))
			sub.on(4).into(count[k], count[k], valid)
		}
	})
	dst := base("dst")
	for i, row := range [][]vector{least, greatest, sum, ucvtf.inPlace(count)} {
		store(row, dst.at(4*lanes*i))
	}
}
