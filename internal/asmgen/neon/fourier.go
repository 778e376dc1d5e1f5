package main

// width is simd.Set.Width: the lines in a pair of vectors.
const width = pairBytes / 4

func fouriers() []routine {
	const (
		ofTerms  = "func(dst, src []float32, terms [][3]int32, width int)"
		ofMoves  = "func(re, im, rows []float32, terms [][3]int32, n, stride, rowStride, lanes int)"
		ofPixels = "func(row []float32, reference *[4]float32, channels int, floor, gain float32)"
	)
	return append(butterflies(),
		routine{"multiply", "fourier.multiply", "func(re, im, by []float32, n, stride, lanes, width int)", multiply},
		routine{"reorder", "fourier.reorder", ofTerms, func() { gatherTerms(1) }},
		routine{"untangle", "fourier.untangle", ofTerms, func() { gatherTerms(2) }},
		routine{"split", "fourier.split", ofMoves, split},
		routine{"join", "fourier.join", ofMoves, join},
		routine{"highest", "fourier.highest", "func(lanes *[16]int32, row []float32, mask *[4]int32)", highest},
		routine{"centre", "fourier.centre", ofPixels, centre},
		routine{"uncentre", "fourier.uncentre", ofPixels, uncentre})
}

// complexes is a vector of complex numbers.
type complexes struct{ re, im vector }

// factor returns the complex number at from, in every lane.
func factor(from memory) complexes {
	parts := newVectors(2)
	emit("VLD2R", from.address(), list(parts, 4, 4))
	return complexes{parts[0], parts[1]}
}

func (x complexes) times(by complexes) complexes {
	return complexes{fmls.into(fmul.of(x.re, by.re), x.im, by.im), fmla.into(fmul.of(x.im, by.re), x.re, by.im)}
}

// point is one of each of a width of lines.
type point [2]complexes

func loadPoint(re, im memory) point {
	a, b := load(re, pairBytes), load(im, pairBytes)
	return point{{a[0], b[0]}, {a[1], b[1]}}
}

// stripPoint loads a point of a simd.Set.Strip.
func stripPoint(from memory) point { return loadPoint(from, from.plus(pairBytes)) }

func (p point) parts() (re, im []vector) {
	return []vector{p[0].re, p[1].re}, []vector{p[0].im, p[1].im}
}

func (p point) store(toRe, toIm memory) {
	re, im := p.parts()
	store(re, toRe)
	store(im, toIm)
}

func (p point) times(by complexes) point { return point{p[0].times(by), p[1].times(by)} }

func multiply() {
	re, im, by, stride, n := base("re"), base("im"), base("by"), integer("stride"), integer("lanes")
	repeat(parameter("n"), func() {
		factors := stripPoint(by.at(0))
		inSteps(n, []int{width}, func(b block) {
			toRe, toIm := b.in(re, 4), b.in(im, 4)
			p := loadPoint(toRe, toIm)
			point{p[0].times(factors[0]), p[1].times(factors[1])}.store(toRe, toIm)
		})
		by.advance(2 * pairBytes)
		emit("ADD", scaled{stride, 4}, re)
		emit("ADD", scaled{stride, 4}, im)
	})
}

// termBytes is the size of a point's number and its factor.
const termBytes = 12

// gatherTerms makes each point from one term, or from two of which the second is conjugated.
func gatherTerms(n int) {
	dst, src, term := base("dst"), base("src"), base("terms")
	next := func() (point, complexes) {
		p, by := stripPoint(src.indexed(term.field(0), 2*pairBytes).at(0)), factor(term.at(4))
		term.advance(termBytes)
		return p, by
	}
	repeat(compute("LSR", immediate(n/2), length("terms")), func() {
		p, by := next()
		sum := p.times(by)
		if n == 2 {
			p, by = next()
			for k, x := range p {
				fmla.into(fmla.into(sum[k].re, x.re, by.re), x.im, by.im)
				fmls.into(fmla.into(sum[k].im, x.re, by.im), x.im, by.re)
			}
		}
		sum.store(dst.at(0), dst.at(pairBytes))
		dst.advance(2 * pairBytes)
	})
}

func split() {
	re, im, row, stride, rowStride := base("re"), base("im"), base("rows"), integer("stride"), integer("rowStride")
	repeat(parameter("n"), func() {
		x := load(row.at(0), 2*pairBytes)
		for i, part := range []scalar{re, im} {
			store(each(2, func(k int) vector { return [...]instruction{uzp1, uzp2}[i].on(4).of(x[2*k], x[2*k+1]) }), part.at(0))
			emit("ADD", scaled{stride, 4}, part)
		}
		emit("ADD", scaled{rowStride, 4}, row)
	})
}

func join() {
	re, im, row, term, stride, rowStride := base("re"), base("im"), base("rows"), base("terms"), integer("stride"), integer("rowStride")
	repeat(length("terms"), func() {
		b := block{index: compute("MUL", stride, term.field(0))}
		store(interleaved(loadPoint(b.in(re, 4), b.in(im, 4)).times(factor(term.at(4))).parts()), row.at(0))
		term.advance(termBytes)
		emit("ADD", scaled{rowStride, 4}, row)
	})
}

func highest() {
	row, mask, most := base("row"), fetch(integer("mask").at(0), vectorBytes), zero().copies(2)
	inSteps(length("row"), []int{width}, func(b block) { smax.on(4).update(most, and.inPlace(b.floats(row), mask)) })
	store(most, integer("lanes").at(0))
}

// rewrite replaces each vector of the parameter row with what f makes of it.
func rewrite(f func(x vector) vector) {
	row := base("row")
	inSteps(length("row"), []int{2 * width, width}, func(b block) {
		x := b.floats(row)
		store(each(len(x), func(k int) vector { return f(x[k]) }), b.in(row, 4))
	})
}

func centre() {
	a, reference := newAlpha(), fetch(integer("reference").at(0), vectorBytes)
	rewrite(func(x vector) vector { return a.weigh(fsub.of(x, reference)) })
}

func uncentre() {
	a, reference, gain := newAlpha(), fetch(integer("reference").at(0), vectorBytes), broadcast(parameter("gain"), 4)
	rewrite(func(x vector) vector {
		opacity := tbl.of(x, a.spread)
		kept := bic.of(bit.into(fdiv.of(x, opacity), fmul.of(x, gain), a.mask), fcmgt.of(a.floor, opacity))
		return bit.into(fadd.of(kept, reference), kept, a.mask)
	})
}
