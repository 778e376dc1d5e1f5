package main

import (
	"fmt"
	"math"
)

// These say where a butterfly multiplies by twiddles, as the constants of package simd do.
const (
	bare = iota
	twiddleAfter
	twiddleBefore
)

func butterflies() (all []routine) {
	const signature = "func(re, im, twiddles []float32, radix, blocks, count, stride, lanes int)"
	for _, radix := range []int{2, 3, 4, 5, 7, 8} {
		for when, name := range []string{bare: "Bare", twiddleAfter: "Forward", twiddleBefore: "Inverse"} {
			all = append(all, routine{fmt.Sprint("radix", radix, name), fmt.Sprintf("fourier.butterflies[%d][%d]", radix, when), signature, butterfly{radix: radix, when: when}.pass})
		}
	}
	return all
}

// butterfly is a small transform of points that are a leg of bytes apart.
type butterfly struct {
	radix, when int
	// Imaginary parts lie gap bytes after real ones.
	leg, gap, twiddles scalar
}

func (t butterfly) pass() {
	re, stride, n := base("re"), compute("LSL", immediate(2), integer("stride")), integer("lanes")
	t.leg, t.gap = compute("MUL", stride, integer("count")), compute("SUB", re, base("im"))
	repeat(parameter("blocks"), func() {
		t.twiddles = base("twiddles")
		repeat(parameter("count"), func() {
			inSteps(n, []int{4}, func(b block) { t.emit(b.in(re, 4).scalar) })
			emit("ADD", stride, re)
			t.twiddles.advance(8 * (t.radix - 1))
		})
		emit("MADD", t.leg, re, clone(immediate(t.radix-1)), re)
	})
}

func (t butterfly) twiddled(x complexes, k, now int) complexes {
	if k == 0 || t.when != now {
		return x
	}
	return x.times(factor(t.twiddles.at(8 * (k - 1))))
}

func (t butterfly) emit(first scalar) {
	x, points := make([]complexes, t.radix), []scalar{first}
	for k := range x {
		if k > 0 {
			points = append(points, points[k-1].indexed(t.leg, 1))
		}
		x[k] = t.twiddled(complexes{fetch(points[k].at(0), vectorBytes), ldr.at(newVector(), points[k], t.gap)}, k, twiddleBefore)
	}
	transform(x, func(k int, y complexes) {
		y = t.twiddled(y, k, twiddleAfter)
		emit("FMOVQ", y.re, points[k].at(0))
		str.at(y.im, points[k], t.gap)
	})
}

func (x complexes) plus(y complexes) complexes {
	return complexes{fadd.of(x.re, y.re), fadd.of(x.im, y.im)}
}

// addScaled adds y times one lane of factors to x.
func (x complexes) addScaled(y complexes, factors vector, lane int) {
	fmlaLane(lane).into(x.re, y.re, factors)
	fmlaLane(lane).into(x.im, y.im, factors)
}

// cross returns x+y and x-y.
func (x complexes) cross(y complexes) (sum, difference complexes) {
	return x.plus(y), complexes{fsub.of(x.re, y.re), fsub.of(x.im, y.im)}
}

// crossTurned returns x-iy and x+iy.
func (x complexes) crossTurned(y complexes) (complexes, complexes) {
	sum, difference := x.cross(complexes{y.im, y.re})
	return complexes{sum.re, difference.im}, complexes{difference.re, sum.im}
}

// transform hands out each term of the transform of x.
func transform(x []complexes, out func(k int, y complexes)) {
	half := len(x) / 2
	if len(x)%2 == 1 {
		transformOdd(x, out)
		return
	}
	// The even and the odd points are transformed by themselves, and then joined.
	parts := [2][]complexes{make([]complexes, half), make([]complexes, half)}
	for i, part := range parts {
		for k := range part {
			part[k] = x[2*k+i]
		}
		transform(part, func(k int, y complexes) { part[k] = y })
	}
	for k, even := range parts[0] {
		odd, join, eighths := parts[1][k], even.cross, 8*k/len(x)
		if eighths%2 == 1 {
			root := splatFloat(math.Sqrt2 / 2)
			odd = complexes{fmul.of(fadd.of(odd.re, odd.im), root), fmul.of(fsub.of(odd.im, odd.re), root)}
		}
		if eighths >= 2 {
			join = even.crossTurned
		}
		first, second := join(odd)
		out(k, first)
		out(k+half, second)
	}
}

// transformOdd pairs each point with its mirror image, so that their sum meets only cosines and their difference only sines.
func transformOdd(x []complexes, out func(k int, y complexes)) {
	n, total := len(x), x[0]
	sums, differences := make([]complexes, n/2), make([]complexes, n/2)
	for j := range sums {
		sums[j], differences[j] = x[j+1].cross(x[n-1-j])
		total = total.plus(sums[j])
	}
	out(0, total)
	for k := 1; 2*k < n; k++ {
		cosines, sines := complexes{x[0].re.copy(), x[0].im.copy()}, complexes{zero().copy(), zero().copy()}
		for j := range sums {
			// A root and its conjugate share a register.
			turn := (j + 1) * k % n
			sin, cos := math.Sincos(2 * math.Pi * float64(min(turn, n-turn)) / float64(n))
			root := floats(float32(cos), float32(sin), float32(-sin))
			cosines.addScaled(sums[j], root, 0)
			sines.addScaled(differences[j], root, 1+2*turn/n)
		}
		first, second := cosines.crossTurned(sines)
		out(k, first)
		out(n-k, second)
	}
}
