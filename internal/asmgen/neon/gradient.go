package main

import (
	"fmt"

	"github.com/gpuimg/gpuimg/kernels"
)

func gradients() []routine {
	const (
		slopeSignature = "func(gx, gy, m []float32, lines [][]byte, ahead []byte, size int)"
		signature      = "func(dst []float32, lines [][]byte, step int, side, middle float32, channels int, ahead []byte, size int)"
	)
	all := []routine{
		{"slopes", "slopes", slopeSignature, func() { slopes(false) }},
		{"steeper", "steeper", slopeSignature, func() { slopes(true) }},
		{"peaks", "peaks", "func(dst []byte, gx, gy, above, m, below []float32, low, high float32)", peaks},
		{"pack", "pack", "func(weak, strong []uint64, src []byte)", pack},
		{"unpack", "unpack", "func(dst []byte, src []uint64)", unpack},
	}
	for c, name := range []string{kernels.Magnitude: "magnitude", kernels.AlongX: "alongX", kernels.AlongY: "alongY"} {
		all = append(all, routine{name, fmt.Sprintf("gradient[%d]", c), signature, func() { gradient(kernels.Component(c)) }})
	}
	return all
}

// neighbourhood returns the vector that is dx and dy, from -1 to 1, away from a result.
type neighbourhood func(dx, dy int) vector

// around returns a neighbourhood that loads each vector once.
func around(place func(dx, dy int) memory) neighbourhood {
	var loaded [3][3]vector
	return func(dx, dy int) vector {
		if loaded[dy+1][dx+1].group == nil {
			loaded[dy+1][dx+1] = fetch(place(dx, dy), vectorBytes)
		}
		return loaded[dy+1][dx+1]
	}
}

// along returns the differences along an axis: the sum of those at the sides, and that in the middle.
func (near neighbourhood) along(dx, dy int) (sides, middle vector) {
	first, last := fsub.of(near(dx-dy, dy-dx), near(-1, -1)), fsub.of(near(1, 1), near(dy-dx, dx-dy))
	return fadd.of(first, last), fsub.of(near(dx, dy), near(-dx, -dy))
}

func squaredLength(x, y vector) vector { return fmla.into(fmul.of(x, x), y, y) }

func gradient(c kernels.Component) {
	dst, step, table := base("dst"), integer("step"), base("lines")
	lines := [...]scalar{table.row(0), table.row(1), table.row(2)}
	side, middle := broadcast(parameter("side"), 4), broadcast(parameter("middle"), 4)
	_, isAlpha := alphaLanes()
	overRow(length("dst"), []int{32, 8}, func(b block) {
		b.lookAhead(base("ahead"))
		var starts [3][3]memory
		for y, line := range lines {
			left := b.in(line, 4)
			starts[y] = [3]memory{left, left.indexed(step, 4).at(0), left.indexed(step, 8).at(0)}
		}
		store(each(b.n/4, func(k int) vector {
			near := around(func(dx, dy int) memory { return starts[dy+1][dx+1].plus(k * vectorBytes) })
			derivative := func(dx, dy int) vector {
				sides, centre := near.along(dx, dy)
				return fmla.into(fmul.of(centre, middle), sides, side)
			}
			var x vector
			switch c {
			case kernels.AlongX:
				x = derivative(1, 0)
			case kernels.AlongY:
				x = derivative(0, 1)
			default:
				x = fsqrt.of(squaredLength(derivative(1, 0), derivative(0, 1)))
			}
			return bit.into(x, near(0, 0), isAlpha)
		}), b.in(dst, 4))
	})
}

// within returns the neighbourhood of vector k of three lines of one channel.
func within(lines [3]memory, k int) neighbourhood {
	return around(func(dx, dy int) memory { return lines[dy+1].plus(k*vectorBytes + 4*(dx+1)) })
}

func (b block) inThree(rows [3]scalar) [3]memory {
	return [3]memory{b.in(rows[0], 4), b.in(rows[1], 4), b.in(rows[2], 4)}
}

func slopes(onlySteeper bool) {
	results, table := [...]scalar{base("gx"), base("gy"), base("m")}, base("lines")
	lines := [...]scalar{table.row(0), table.row(1), table.row(2)}
	overRow(length("m"), []int{32, 8}, func(b block) {
		b.lookAhead(base("ahead"))
		from, to := b.inThree(lines), b.inThree(results)
		for k := range b.n / 4 {
			near := within(from, k)
			sobel := func(dx, dy int) vector {
				sides, centre := near.along(dx, dy)
				return fmla.into(sides, centre, splatFloat(2))
			}
			gx, gy := sobel(1, 0), sobel(0, 1)
			values := []vector{gx, gy, squaredLength(gx, gy)}
			if onlySteeper {
				old := each(3, func(i int) vector { return fetch(to[i].plus(k*vectorBytes), vectorBytes) })
				steeper := fcmgt.of(values[2], old[2])
				values = each(3, func(i int) vector { return bit.into(old[i], values[i], steeper) })
			} else {
				fmaxnm.inPlace(values[2:], zero())
			}
			for i := range values {
				store(values[i:i+1], to[i].plus(k*vectorBytes))
			}
		}
	})
}

func peaks() {
	dst, gx, gy, lines := base("dst"), base("gx"), base("gy"), [...]scalar{base("above"), base("m"), base("below")}
	low, high := broadcast(parameter("low"), 4), broadcast(parameter("high"), 4)
	overRow(length("dst"), []int{16, 8}, func(b block) {
		from, x, y := b.inThree(lines), b.in(gx, 4), b.in(gy, 4)
		marks := each(b.n/4, func(k int) vector {
			near, offset := within(from, k), k*vectorBytes+4
			peak := near.isPeak(fetch(x.plus(offset), vectorBytes), fetch(y.plus(offset), vectorBytes))
			return and.of(and.of(peak, fcmgt.of(near(0, 0), low)), orr.of(fcmgt.of(near(0, 0), high), splat(4, kernels.Weak)))
		})
		for size := 2; size > 0; size /= 2 {
			marks = each((len(marks)+1)/2, func(k int) vector { return uzp1.on(size).of(marks[2*k], marks[min(2*k+1, len(marks)-1)]) })
		}
		storeBytes(marks, b.n, b.in(dst, 1))
	})
}

// isPeak returns the mask of the lanes that top their two neighbours along the gradient.
func (near neighbourhood) isPeak(gx, gy vector) vector {
	tops := func(dx, dy int, second instruction) vector {
		return and.of(fcmgt.of(near(0, 0), near(-dx, -dy)), second.of(near(0, 0), near(dx, dy)))
	}
	ax, ay := fabs.of(gx), fabs.of(gy)
	slight := fmul.of(ax, splatFloat(kernels.TanEighth))
	peak := bsl.into(eor.of(fcmgt.of(zero(), gx), fcmgt.of(zero(), gy)), tops(-1, 1, fcmgt), tops(1, 1, fcmgt))
	bit.into(peak, tops(0, 1, fcmge), fcmgt.of(fsub.of(ay, fadd.of(ax, ax)), slight))
	return bit.into(peak, tops(1, 0, fcmge), fcmgt.of(slight, ay))
}

// wordBits is simd.WordBits.
const wordBits = 64

func bitOfByte() vector { return table(func(i int) int { return 1 << (i % 8) }) }

func pack() {
	weak, strong, src := base("weak"), base("strong"), base("src")
	inSteps(length("weak"), []int{1}, func(b block) {
		marks := load(b.in(src, wordBits), wordBits)
		// Sums of neighbours gather the bits of eight bytes in one.
		word := func(test func(k int) vector) vector {
			half := addp.reduce(and.inPlace(each(len(marks), test), bitOfByte()))
			return addp.of(half, half)
		}
		marked := word(func(k int) vector { return cmtst.of(marks[k], marks[k]) })
		full := word(func(k int) vector { return cmeq.of(marks[k], splat(1, kernels.Strong)) })
		emit("FMOVD", bic.of(marked, full), b.in(weak, 8))
		emit("FMOVD", full, b.in(strong, 8))
	})
}

func unpack() {
	dst, src := base("dst"), base("src")
	inSteps(length("src"), []int{1}, func(b block) {
		word := fetch(b.in(src, 8), 8)
		store(each(wordBits/vectorBytes, func(k int) vector {
			return cmtst.of(tbl.of(word, table(func(i int) int { return 2*k + i/8 })), bitOfByte())
		}), b.in(dst, wordBits))
	})
}
