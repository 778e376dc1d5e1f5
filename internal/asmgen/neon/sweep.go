package main

import "math"

// A simd.Sweeper's block is eight pairs of vectors, and four patches.
const (
	sweepBytes = 8 * pairBytes
	patchBytes = sweepBytes / 4
	patch      = patchBytes / 8
)

// term is a type that has min-plus arithmetic.
type term struct {
	size int
	plus instruction
	// lower and raise replace their first operand with the lesser and the greater.
	lower, raise func(total, x vector)
}

func keeping(i instruction) func(total, x vector) {
	return func(total, x vector) { i.into(total, total, x) }
}

var (
	int32s   = term{4, add.on(4), keeping(smin.on(4)), keeping(smax.on(4))}
	float64s = term{8, fadd.double(), keeping(fminnm.double()), keeping(fmax.double())}
	int64s   = term{
		8, add.on(8),
		func(total, x vector) { bit.into(total, x, cmgt.on(8).of(total, x)) },
		func(total, x vector) { bit.into(total, x, cmgt.on(8).of(x, total)) },
	}
)

func sweeps() []routine {
	return []routine{
		{"sweepInt32", "sweeps.int32s", "func(totals, src, weights []int32) int32", int32s.sweep},
		{"sweepInt64", "sweeps.int64s", "func(totals, src, weights []int64) int64", int64s.sweep},
		{"sweepFloat64", "sweeps.float64s", "func(totals, src, weights []float64) float64", float64s.sweep},
		{"lesser", "sweeps.lesser", "func(dst, a, b []float64)", func() { zip(8, "a", "b", func(a, b vector) vector { return fmin.double().of(a, b) }) }},
		{"face", "sweeps.face", "func(floors, line []float64, sign float64)", face},
		{"graze", "sweeps.graze", "func(totals, worst, src, floors, weights, lows []float64, lead int) float64", graze},
	}
}

// across joins all the lanes of values, which it spoils.
func (t term) across(values []vector, join func(total, x vector)) vector {
	for ; len(values) > 1; values = values[:len(values)/2] {
		for k, x := range values[len(values)/2:] {
			join(values[k], x)
		}
	}
	for bytes := vectorBytes / 2; bytes >= t.size; bytes /= 2 {
		join(values[0], ext(bytes).of(values[0], values[0]))
	}
	return values[0]
}

// lowerBlock sweeps so many bytes of totals, and returns the greatest. It moves src up and end down by count weights.
func (t term) lowerBlock(to memory, bytes int, src, end, count scalar) vector {
	totals := load(to, bytes)
	unless(count, "LE", immediate(0), func() {
		repeat(count, func() {
			end.advance(-t.size)
			w := broadcast(end.at(0), t.size)
			inPairs(totals, src.at(0), func(total, x vector) { t.lower(total, t.plus.into(x, x, w)) })
			src.advance(t.size)
		})
	})
	store(totals, to)
	return t.across(totals, t.raise)
}

func (t term) sweep() {
	count := length("weights")
	greatest := t.lowerBlock(base("totals").at(0), sweepBytes, base("src"), base("weights").indexed(count, t.size), count)
	emit(moves[t.size], greatest, result(0))
}

func face() {
	floors, line, sign := base("floors"), base("line"), broadcast(parameter("sign"), 8)
	inSteps(length("floors"), []int{1}, func(b block) {
		place := b.in(line, patchBytes)
		values := fminnm.double().inPlace(fmul.double().inPlace(load(place, patchBytes), sign), splat(8, math.Float64bits(math.Inf(1))))
		store(values, place)
		emit("FMOVD", float64s.across(values, float64s.lower), b.in(floors, 8))
	})
}

func graze() {
	totals, worst, src, floors, lows, n := base("totals"), base("worst"), base("src"), base("floors"), base("lows"), length("weights")
	end, greatest := base("weights").indexed(n, 8), splat(8, math.Float64bits(math.Inf(-1))).copy()
	inSteps(length("worst"), []int{1}, func(b block) {
		bound, floor, low, start := fetch(b.in(worst, 8), 8), b.in(floors, 8), clone(lows), compute("NEG", integer("lead"))
		repeat(length("lows"), func() {
			skip := newLabel("skip")
			emit("FCMPD", bound, fadd.double().of(fetch(floor, 8), fetch(low.at(0), 8)))
			emit("BPL", skip)
			lo, hi := either(start, "GT", clone(immediate(0))), either(start.plus(2*patch), "LT", n)
			from := b.in(src, patchBytes).indexed(lo, 8)
			float64s.lowerBlock(b.in(totals, patchBytes), patchBytes, from, compute("SUB", scaled{lo, 8}, end), compute("SUB", lo, hi)).copyInto(bound)
			mark(skip)
			floor.advance(2 * 8)
			low.advance(8)
			start.advance(2 * patch)
		})
		emit("FMOVD", bound, b.in(worst, 8))
		float64s.raise(greatest, bound)
	})
	emit("FMOVD", greatest, result(0))
}
