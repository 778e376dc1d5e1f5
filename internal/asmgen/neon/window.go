package main

import "fmt"

// counter is the size in bytes of an exact sum.
type counter int

func windows() []routine {
	const along = "func(dst, enter, leave []byte, ahead [][]byte, size int)"
	all := []routine{
		{"comb", "windows.comb", "func(dst, src []float32, stride, teeth, blocks int)", func() { comb(fadd) }},
		{"shares", "windows.shares", "func(dst []float32, src []uint32, share float32)", shares},
	}
	for i := range 4 {
		all = append(all, routine{fmt.Sprint("glideFloats", i+1), fmt.Sprintf("windows.glideFloats[%d]", i), along, func() { counter(4).glide(i+1, true) }})
	}
	for i, c := range []counter{4, 8} {
		all = append(all,
			routine{fmt.Sprint("glide", 8*c), fmt.Sprintf("windows.glide[%d]", i), along, func() { c.glide(1, false) }},
			routine{fmt.Sprint("deviate", 8*c), fmt.Sprintf("windows.deviate[%d]", i), "func(dst []float32, sums, squares []byte, count float64, share float32)", c.deviate})
		for j, in := range samples[:2] {
			for k, power := range []string{"", "Squared"} {
				name, field := fmt.Sprint("roll", power, in, "In", 8*c), fmt.Sprintf("windows.roll[%d][%d][%d]", i, j, k)
				all = append(all, routine{name, field, "func(dst, enter, leave []byte)", func() { c.roll(int(in), k == 1) }})
			}
		}
	}
	return all
}

// roll takes samples of that size. A difference of squares is a difference times a sum.
func (c counter) roll(size int, squared bool) {
	dst, enter, leave, least := base("dst"), base("enter"), base("leave"), pairBytes/int(c)
	inSteps(compute("LSR", immediate(size/2), length("enter")), []int{4 * least, least}, func(b block) {
		in, out := loadRun(b.in(enter, size), size, b.n), loadRun(b.in(leave, size), size, b.n)
		change := in.long(usubl, out)
		if squared && change.size == int(c) {
			mul.on(change.size).update(change.vectors, in.long(uaddl, out).vectors)
		} else if squared {
			change = change.long(smull, in.long(uaddl, out))
		}
		if 4*change.size == int(c) {
			change = change.doubled(func(k int, x vector) vector { return saddl.on(change.size).half(k%2).of(x, zero()) })
		}
		to := b.in(dst, int(c))
		sums := load(to, b.n*int(c))
		if change.size == int(c) {
			add.on(change.size).update(sums, change.vectors)
		} else {
			change.addTo(sums, saddw)
		}
		store(sums, to)
	})
}

// glide finds each vector's prefix sums and total on their own, so that only one addition lies between one vector and the next.
func (c counter) glide(channels int, asFloat bool) {
	const glideAhead = 3
	dst, enter, leave, ahead, carry := base("dst"), base("enter"), base("leave"), base("ahead"), zero().copy()
	size, pixel := int(c), channels*int(c)
	// A vector holds one pixel of three channels, and the next store covers its last quarter.
	step := vectorBytes / pixel * pixel
	inSteps(length("enter"), []int{8 * step, step}, func(b block) {
		offset := compute("LSR", immediate(int(log2(size))), compute("MUL", integer("size"), b.index))
		for r := range glideAhead {
			prefetch(ahead.row(r).indexed(offset, 1).at(0), b.n/2)
		}
		in, out, to := b.in(enter, 1), b.in(leave, 1), b.in(dst, 1)
		for i := 0; i < b.n; i += step {
			x := sub.on(size).of(fetch(in.plus(i), vectorBytes), fetch(out.plus(i), vectorBytes))
			for shift := pixel; shift < step; shift *= 2 {
				add.on(size).into(x, x, ext(vectorBytes-shift).of(zero(), x))
			}
			sums := add.on(size).of(x, carry)
			if pixel < step {
				x = dup(pixel, step/pixel-1).of(x)
			}
			add.on(size).into(carry, carry, x)
			if asFloat {
				sums = ucvtf.of(sums)
			}
			store([]vector{sums}, to.plus(i))
		}
	})
}

func shares() {
	share := broadcast(parameter("share"), 4)
	apply(length("dst"), func(x vector) vector { return fmul.of(ucvtf.of(x), share) })
}

func (c counter) deviate() {
	dst, sums, squares := base("dst"), base("sums"), base("squares")
	count, share := broadcast(parameter("count"), 8), broadcast(parameter("share"), 4)
	overRow(compute("LSR", immediate(1), length("dst")), []int{8}, func(b block) {
		doubles := func(row scalar) []vector {
			return ucvtf.double().inPlace(loadRun(b.in(row, int(c)), int(c), b.n).widened(8).vectors)
		}
		singles := func(x []vector) []vector {
			return each(len(x)/2, func(k int) vector { return fcvtn.half(1).into(fcvtn.of(x[2*k]), x[2*k+1]) })
		}
		sum, spread := doubles(sums), fmul.double().inPlace(doubles(squares), count)
		for k, x := range sum {
			fmls.double().into(spread[k], x, x)
		}
		deviations := fsqrt.inPlace(fmax.inPlace(singles(spread), zero()))
		store(interleaved(fmul.inPlace(singles(sum), share), fmul.inPlace(deviations, share)), b.in(dst, 8))
	})
}

// comb goes up each block's column for the suffixes, and down that of the next for the prefixes.
func comb(join instruction) {
	const bytes = 4 * lanes
	dst, src, stride, rest := base("dst"), base("src"), compute("LSL", immediate(2), integer("stride")), integer("teeth").plus(-1)
	lastTooth := compute("MUL", stride, rest)
	repeat(integer("blocks"), func() {
		emit("ADD", lastTooth, dst)
		emit("ADD", lastTooth, src)
		inSteps(stride, []int{bytes}, func(b block) {
			from, to := b.in(src, 1), b.in(dst, 1)
			running := load(from, bytes)
			store(running, to)
			unless(rest, "EQ", immediate(0), func() {
				next := from.indexed(stride, 1).at(0)
				repeat(rest, func() {
					emit("SUB", stride, from.scalar)
					emit("SUB", stride, to.scalar)
					store(join.update(running, load(from, bytes)), to)
				})
				running = load(next, bytes)
				repeat(rest, func() {
					emit("ADD", stride, next.scalar)
					emit("ADD", stride, to.scalar)
					store(join.update(load(to, bytes), running), to)
					join.update(running, load(next, bytes))
				})
			})
		})
		emit("ADD", stride, dst)
		emit("ADD", stride, src)
	})
}
