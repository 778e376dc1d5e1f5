package main

func smooths() []routine {
	return []routine{
		{"smoothColumns", "smoothColumns", "func(dst []int16, rows [][]byte, weights []uint32, ahead []byte)", smoothColumns},
		{"smoothRow", "smoothRow", "func(dst []byte, src []int16, weights []uint32, step int, ahead []byte)", smoothRow},
		{"andWords", "andWords", "func(row []byte) uint64", andWords},
		{"dropAlpha", "dropAlpha", "func(dst, src []byte, n int)", func() { repackBytes(4, 3) }},
		{"addAlpha", "addAlpha", "func(dst, src []byte, n int)", func() { repackBytes(3, 4) }},
	}
}

// overPairs runs body for each weight of a simd.Fixed but the last, which is the centre's and is returned.
func overPairs(body func(w vector)) vector {
	weight, pairs := base("weights"), length("weights").plus(-1)
	unless(pairs, "EQ", immediate(0), func() {
		repeat(pairs, func() {
			body(broadcast(weight.at(0), 4))
			weight.advance(4)
		})
	})
	return broadcast(weight.at(0), 4)
}

// subtractScaled spoils x. Its product saturates only for black under a weight that is
// the whole kernel, where being off by 1/256 of a level rounds away.
func subtractScaled(total, x, weight vector) {
	sub.on(2).into(total, total, sqrdmulh.on(2).into(x, x, weight))
}

func smoothColumns() {
	dst, rows := base("dst"), base("rows")
	last := rows.slice(length("rows").plus(-1))
	overRow(length("dst"), []int{128, 64, 32}, func(b block) {
		totals, top, bottom := splat(2, 0xc000).copies(b.n/8), clone(rows), clone(last)
		prefetch(b.in(base("ahead"), 1), b.n)
		centre := sub.on(2).of(zero(), overPairs(func(w vector) {
			above, below := b.in(top.row(0), 1), b.in(bottom.row(0), 1)
			for i := 0; i < b.n; i += pairBytes {
				sums := loadRun(above.plus(i), 1, pairBytes).long(uaddl, loadRun(below.plus(i), 1, pairBytes))
				for k, x := range shl(2, 6).inPlace(sums.vectors) {
					subtractScaled(totals[i/8+k], x, w)
				}
			}
			top.advance(sliceBytes)
			bottom.advance(-sliceBytes)
		}))
		// The centre's weight may be 2^15, so it multiplies a byte at a time.
		low, high, middle := dup(1, 0).of(centre), dup(1, 1).of(centre), b.in(top.row(0), 1)
		for i := 0; i < b.n; i += pairBytes {
			loadRun(middle.plus(i), 1, pairBytes).doubled(func(k int, x vector) vector {
				return umlal.half(k%2).into(usra(2, 8).into(totals[i/8+k], umull.half(k%2).of(x, low)), x, high)
			})
		}
		store(totals, b.in(dst, 2))
	})
}

func smoothRow() {
	dst, src, step := base("dst"), base("src"), compute("LSL", immediate(1), integer("step"))
	last := src.indexed(compute("MUL", step, length("weights").plus(-1)), 2)
	overRow(length("dst"), []int{128, 64, 32}, func(b block) {
		// Sums are in 1/256 of a level. This start moves black back to zero, and rounds.
		totals, left, right := splat(2, 0x8080).copies(b.n/8), b.in(src, 2), b.in(last, 2)
		prefetch(b.in(base("ahead"), 1), b.n)
		centre := overPairs(func(w vector) {
			for i := 0; i < 2*b.n; i += pairBytes {
				for k, x := range add.on(2).update(load(left.plus(i), pairBytes), load(right.plus(i), pairBytes)) {
					subtractScaled(totals[i/vectorBytes+k], x, w)
				}
			}
			emit("ADD", step, left.scalar)
			emit("SUB", step, right.scalar)
		})
		inPairs(totals, left, func(total, x vector) { subtractScaled(total, add.on(2).into(x, x, x), centre) })
		store(each(b.n/vectorBytes, func(k int) vector { return uzp2.of(totals[2*k], totals[2*k+1]) }), b.in(dst, 1))
	})
}

// andWords returns the AND of the row's 64-bit words. Where the row is not a whole number of them, some are counted from its end.
func andWords() {
	row, all := base("row"), splat(1, 0xff).copy()
	overRow(length("row"), []int{128, 32}, func(b block) { and.into(all, all, and.reduce(load(b.in(row, 1), b.n))) })
	emit("FMOVD", and.of(all, ext(8).of(all, all)), result(0))
}

// repackBytes changes the number of channels. A new one is white.
func repackBytes(from, to int) {
	dst, src := base("dst"), base("src")
	overRow(integer("n"), []int{32, 8}, func(b block) {
		in, out, n := b.in(src, from), b.in(dst, to), min(b.n, vectorBytes)
		for i := 0; i < b.n; i += n {
			planes := newVectors(4)
			emit([...]string{3: "VLD3", 4: "VLD4"}[from], in.plus(i*from).address(), list(planes[:from], 1, n))
			if to > from {
				splat(1, 0xff).copyInto(planes[from])
			}
			storePlanes(planes[:to], 1, n, out.plus(i*to))
		}
	})
}
