package main

import "fmt"

// sum describes a weighted sum of runs.
type sum struct {
	in, out        sample
	weigh, unweigh bool
}

func sums() (all []routine) {
	const signature = "func(dst []byte, runs [][]byte, weights []float32, at, n, channels int, floor float32)"
	for i, t := range samples {
		for k, s := range []sum{{t, f32, false, false}, {t, f32, true, false}, {f32, t, false, false}, {f32, t, false, true}} {
			kind := [...]string{"load", "weigh", "store", "unweigh"}[k]
			all = append(all, routine{kind + t.String(), fmt.Sprintf("%s[%d]", kind, i), signature, s.emit})
		}
	}
	return all
}

func (s sum) emit() {
	dst, runs, weights, taps, start := base("dst"), base("runs"), base("weights"), length("weights"), integer("at")
	sizes, a := []int{64, 16, 8}, alpha{}
	if s.weigh || s.unweigh {
		sizes[0], a = 32, newAlpha()
	}
	spill := reserve(sizes[0] / 4)
	overRow(integer("n"), sizes, func(b block) {
		totals := emptySums(b.n / 4)
		run, weight, offset := clone(runs), clone(weights), start.indexed(b.index, int(s.in))
		inBlocks(taps, spill, totals, func() {
			from, w := run.row(0).indexed(offset, 1), fetch(weight.at(0), 4)
			s.in.eachFloat(from.at(0), b.n, func(k int, x vector) {
				if s.weigh {
					x = a.weigh(x)
				}
				fmlaLane(0).into(totals[k], x, w)
			})
			run.advance(sliceBytes)
			weight.advance(4)
		})
		if s.unweigh {
			totals = each(len(totals), func(k int) vector { return a.unweigh(totals[k]) })
		}
		s.out.narrow(totals, b.in(dst, int(s.out)))
	})
}

// emptySums returns n vectors of negative zero, the only start that changes no value.
func emptySums(n int) []vector { return splat(4, 1<<31).copies(n) }

// shortSum is that of package simd.
const shortSum = 129

// inBlocks runs body, which adds a term to totals, count times. Past shortSum
// terms it carries them into spill, which has room for as many vectors.
func inBlocks(count, spill scalar, totals []vector, body func()) {
	left, done := clone(count), newLabel("summed")
	unless(count, "LE", immediate(shortSum), func() { store(totals, spill.at(0)) })
	loop(func(again literal) {
		repeat(either(left, "LT", clone(immediate(shortSum))), body)
		jumpIf(count, "LE", immediate(shortSum), done)
		carry(totals, spill)
		emit("SUBS", immediate(shortSum), left)
		emit("BGT", again)
	})
	addFrom(totals, spill)
	mark(done)
}

// carry adds totals to the vectors at spill, and leaves in totals what rounding lost. That of a sum that is not finite is zero.
func carry(totals []vector, spill scalar) {
	for k, total := range totals {
		old := fetch(spill.at(k*vectorBytes), vectorBytes)
		sum := fadd.of(old, total)
		fsub.into(total, total, fsub.into(old, sum, old))
		store([]vector{sum}, spill.at(k*vectorBytes))
		and.into(total, total, fcmeq.of(total, total))
	}
}

func addFrom(totals []vector, spill scalar) {
	inPairs(totals, spill.at(0), func(total, x vector) { fadd.into(total, total, x) })
}

// alpha holds what weighting by opacity needs in registers.
type alpha struct{ spread, mask, floor vector }

func newAlpha() (a alpha) {
	a.spread, a.mask = alphaLanes()
	a.floor = broadcast(parameter("floor"), 4)
	return a
}

func (a alpha) weigh(x vector) vector {
	opacity := fmax.of(tbl.of(x, a.spread), a.floor)
	return bit.into(fmul.of(x, opacity), opacity, a.mask)
}

func (a alpha) unweigh(x vector) vector {
	opacity := tbl.of(x, a.spread)
	colour := bic.of(fdiv.of(x, opacity), fcmeq.of(opacity, zero()))
	return bit.into(colour, bic.of(x, fcmgt.of(a.floor, x)), a.mask)
}
