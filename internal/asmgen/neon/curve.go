package main

import "math"

func curves() []routine {
	return []routine{{"curve", "curve", "func(dst, src []float32, channels int, shape *[7]float32, log *[8]float32, exp *[6]float32)", curve}}
}

const fractionBits = 23

// coefficient returns a new register with value i in each lane, which fmla may overwrite.
type coefficient func(i int) vector

// loaded returns the n float32 values that a parameter points to. They lie four to a register.
func loaded(param string, n int) coefficient {
	from, vectors := integer(param), []vector(nil)
	for i := 0; i < n; i += 4 {
		vectors = append(vectors, fetch(from.at(4*min(i, n-4)), vectorBytes))
	}
	return func(i int) vector { return dup(4, i-min(i&^3, n-4)).of(vectors[i/4]) }
}

// fixed returns constants in the same way.
func fixed(values ...float32) coefficient {
	return func(i int) vector { return dup(4, i%4).of(floats(values[i&^3:]...)) }
}

// horner evaluates the polynomial of n terms, highest power first.
func (term coefficient) horner(n int, x vector) vector {
	sum := term(0)
	for i := 1; i < n; i++ {
		sum = fmla.into(term(i), sum, x)
	}
	return sum
}

// splitExponent writes a positive number as (1+x) * 2^exponent, with 1+x within a factor of sqrt(2) of 1.
func splitExponent(bits vector) (x, exponent vector) {
	e := sshr(4, fractionBits).of(sub.on(4).of(bits, splatFloat(math.Sqrt2/2)))
	return fsub.of(sub.on(4).of(bits, shl(4, fractionBits).of(e)), splatFloat(1)), scvtf.of(e)
}

// log2 takes the polynomial for log2(1+x)/x.
func (term coefficient) log2(n int, of vector) vector {
	x, exponent := splitExponent(of)
	return fmla.into(exponent, term.horner(n, x), x)
}

// exp2 adds the nearest whole number to the exponent of a polynomial of the rest.
func (term coefficient) exp2(n int, y vector) vector {
	whole := fcvtns.of(y)
	return add.on(4).of(term.horner(n, fsub.of(y, scvtf.of(whole))), shl(4, fractionBits).of(whole))
}

// The fields of a simd.Curve.
const (
	knee = iota
	slope
	scale
	offset
	power
	gain
	lift
	curveFields
)

func curve() {
	const logTerms, expTerms = 8, 6
	shape, log, exp := loaded("shape", curveFields), loaded("log", logTerms), loaded("exp", expTerms)
	_, isAlpha := alphaLanes()
	apply(length("dst"), func(t vector) vector {
		x := fmla.into(shape(offset), t, shape(scale))
		y := fminnm.of(fmul.of(log.log2(logTerms, x), shape(power)), splatFloat(127))
		raised := fmul.of(x, exp.exp2(expTerms, y))
		colour := bit.into(fmla.into(shape(lift), raised, shape(gain)), fmul.of(t, shape(slope)), fcmge.of(shape(knee), t))
		return bit.into(colour, t, isAlpha)
	})
}

// logarithm sums the series of ln(1+x) = 2*atanh(x/(2+x)), whose fifth term is below 3e-8.
func logarithm(a, b vector) vector {
	sum := fadd.of(a, b)
	x, exponent := splitExponent(fabs.of(sum))
	z := fdiv.of(x, fadd.of(x, splatFloat(2)))
	ln := fmla.into(fmul.of(z, fixed(2.0/7, 2.0/5, 2.0/3, 2).horner(4, fmul.of(z, z))), exponent, splatFloat(math.Ln2))
	// All ones is a NaN.
	return orr.of(bif.into(ln, sum, fcmgt.of(splatFloat(float32(math.Inf(1))), sum)), fcmgt.of(zero(), sum))
}

// atan2 finds the angle in the first eighth of the circle, to within 2e-6, and reflects it.
func atan2(y, x vector) vector {
	ratio := fixed(-0.01171912, 0.05264731, -0.11642644, 0.19354036, -0.33262283, 0.99997722)
	ax, ay := fabs.of(x), fabs.of(y)
	// Two zeros or two infinities have no quotient.
	t := bit.into(fdiv.of(fmin.of(ax, ay), fmax.of(ax, ay)), and.of(splatFloat(1), fcmgt.of(ax, zero())), fcmeq.of(ax, ay))
	angle := fmul.of(t, ratio.horner(6, fmul.of(t, t)))
	bit.into(angle, fsub.of(splatFloat(math.Pi/2), angle), fcmgt.of(ay, ax))
	bit.into(angle, fsub.of(splatFloat(math.Pi), angle), fcmgt.of(zero(), x))
	return bit.into(angle, fsub.of(zero(), angle), fcmgt.of(zero(), y))
}
