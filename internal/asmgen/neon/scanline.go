package main

// predictor is one of PNG's filters.
type predictor func(left, up, corner func() vector) vector

func scanlines() []routine {
	const signature = "func(dst, src, above []byte, step int)"
	all := []routine{
		{name: "undoUp", signature: signature, body: func() { zip(1, "src", "above", func(a, b vector) vector { return add.of(a, b) }) }},
		{name: "sums", signature: "func(p []byte) (sum, weighted uint32)", body: adlerSums},
	}
	for i, p := range []predictor{
		func(left, _, _ func() vector) vector { return left() },
		func(_, up, _ func() vector) vector { return up() },
		func(left, up, _ func() vector) vector { return uhadd.of(left(), up()) },
		func(left, up, corner func() vector) vector { return paeth(left(), up(), corner()) },
	} {
		name := [...]string{"Sub", "Up", "Average", "Paeth"}[i]
		all = append(all, routine{name: "apply" + name, signature: signature, body: p.apply})
		if name != "Up" {
			all = append(all, routine{name: "undo" + name, signature: signature, body: p.undo})
		}
	}
	return all
}

// paeth stays in bytes. The corner's distance is the sum of the other two if left
// and up lie on one side of it, where saturating changes no choice, and else their difference.
func paeth(left, up, corner vector) vector {
	toLeft, toUp := uabd.of(up, corner), uabd.of(left, corner)
	apart := eor.of(cmhs.of(up, corner), cmhs.of(left, corner))
	toCorner := bsl.into(apart, uabd.of(toLeft, toUp), uqadd.of(toLeft, toUp))
	return bsl.into(cmhs.of(toCorner, umin.of(toLeft, toUp)), bsl.into(cmhs.of(toUp, toLeft), left, up), corner)
}

// apply sets dst[step:], a whole number of pairs of vectors, to src less its prediction.
func (p predictor) apply() {
	step := integer("step")
	dst, lefts, corners := base("dst").indexed(step, 1), base("src"), base("above")
	overRow(compute("SUB", step, length("dst")), []int{2 * pairBytes, pairBytes}, func(b block) {
		left, corner := b.in(lefts, 1), b.in(corners, 1)
		up, own := corner.indexed(step, 1).at(0), load(left.indexed(step, 1).at(0), b.n)
		store(each(len(own), func(k int) vector {
			from := func(m memory) func() vector {
				return func() vector { return fetch(m.plus(k*vectorBytes), vectorBytes) }
			}
			return sub.of(own[k], p(from(left), from(up), from(corner)))
		}), b.in(dst, 1))
	})
}

// undo sets dst to src plus its prediction, a pixel at a time. It touches up to 7 bytes past len(dst) in each row.
func (p predictor) undo() {
	dst, src, above, left, corner := base("dst"), base("src"), base("above"), zero().copy(), zero().copy()
	b, known := block{index: clone(immediate(0))}, func(x vector) func() vector { return func() vector { return x } }
	whileBelow(b.index, length("dst"), integer("step"), func() {
		up := fetch(b.in(above, 1), 8)
		add.into(left, fetch(b.in(src, 1), 8), p(known(left), known(up), known(corner)))
		emit("FMOVD", left, b.in(dst, 1))
		up.copyInto(corner)
	})
}

// adlerSums returns the sum of p, a whole number of pairs of vectors, and the sum of its running sums.
func adlerSums() {
	p, sum, earlier, weighted := base("p"), zero().copy(), zero().copy(), zero().copies(2)
	inSteps(length("p"), []int{pairBytes}, func(b block) {
		x := load(b.in(p, 1), b.n)
		add.on(4).into(earlier, earlier, sum)
		uadalp.on(2).into(sum, uadalp.into(uaddlp.of(x[0]), x[1]))
		for k := range x {
			counts := table(func(i int) int { return b.n - k*vectorBytes - i })
			uadalp.on(2).into(weighted[k], umlal.half(1).into(umull.of(x[k], counts), x[k], counts))
		}
	})
	emit("FMOVS", addv.on(4).of(sum), result(0))
	emit("FMOVS", addv.on(4).of(add.on(4).reduce(append(weighted, shl(4, int(log2(pairBytes))).of(earlier)))), result(1))
}
