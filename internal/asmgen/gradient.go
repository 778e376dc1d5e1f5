package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These are the values of kernels.Component, and kernels.TanEighth.
const (
	magnitude = iota
	alongX
	alongY

	tanEighth = 13573.0 / 32768
)

func gradients() []routine {
	const slopeSignature = "func(gx, gy, m []float32, lines [][]byte, ahead []byte, size int)"
	all := []routine{
		{"slopes", "slopes", slopeSignature, func(v isa) { slopes(v, false) }},
		{"steeper", "steeper", slopeSignature, func(v isa) { slopes(v, true) }},
		{"peaks", "peaks", "func(dst []byte, gx, gy, above, m, below []float32, low, high float32)", peaks},
	}
	for component, name := range []string{magnitude: "magnitude", alongX: "alongX", alongY: "alongY"} {
		const signature = "func(dst []float32, lines [][]byte, step int, side, middle float32, channels int, ahead []byte, size int)"
		all = append(all, routine{name, fmt.Sprintf("gradient[%d]", component), signature, func(v isa) { gradient(v, component) }})
	}
	return all
}

// neighbourhood returns where the vector lies that is dx and dy, from -1 to 1, away from a result.
type neighbourhood func(dx, dy int) operand.Mem

func threeLines() (lines [3]reg.Register) {
	table := base("lines")
	for k := range lines {
		lines[k] = clone(at(table, k*sliceBytes))
	}
	return lines
}

// derivatives returns gx and gy, or one of them and nil. The differences along the
// two diagonals would serve both, but would turn infinities into NaN.
func (v isa) derivatives(near neighbourhood, component int, weigh func(sides, middle vector) vector) (gx, gy vector) {
	var corner [3][3]vector
	for _, dy := range []int{-1, 1} {
		corner[dy+1] = [3]vector{0: v.load(near(-1, dy)), 2: v.load(near(1, dy))}
	}
	along := func(dx, dy int) vector {
		first := v.apply(asm.VSUBPS, corner[0][0], corner[2*dy][2*dx])
		last := v.apply(asm.VSUBPS, corner[2*dx][2*dy], corner[2][2])
		return weigh(v.apply(asm.VADDPS, first, last), v.apply(asm.VSUBPS, near(-dx, -dy), v.load(near(dx, dy))))
	}
	if component != alongY {
		gx = along(1, 0)
	}
	if component != alongX {
		gy = along(0, 1)
	}
	return gx, gy
}

func (v isa) squaredLength(x, y vector) vector {
	sum := v.apply(asm.VMULPS, x, x)
	asm.VFMADD231PS(y, y, sum)
	return sum
}

func gradient(v isa, component int) {
	dst, step, lines := base("dst"), integer("step"), threeLines()
	side, middle := v.broadcast(scalar("side")), v.broadcast(scalar("middle"))
	_, isAlpha := v.alphaLanes()
	overRow(length("dst"), v.floats(), []int{4, 1}, func(b block) {
		b.lookAhead(base("ahead"))
		b.prefetch(b.at(dst, 4, 0).Offset(lead), 4)
		columns := []reg.Register{b.index, address(operand.Mem{Base: b.index, Index: step, Scale: 1}), address(operand.Mem{Base: b.index, Index: step, Scale: 2})}
		for k := range b.vectors {
			near := func(dx, dy int) operand.Mem { return block{columns[dx+1], b.vectors, b.lanes}.at(lines[dy+1], 4, k) }
			result, gy := v.derivatives(near, component, func(sides, centre vector) vector {
				return mulAdd(sides, side, v.apply(asm.VMULPS, middle, centre))
			})
			switch component {
			case magnitude:
				result = v.apply(asm.VSQRTPS, v.squaredLength(result, gy))
			case alongY:
				result = gy
			}
			asm.VMOVUPS(v.choose(isAlpha, v.load(near(0, 0)), result), b.at(dst, 4, k))
		}
	})
}

// slopes may read what it writes, since doing a sample twice changes nothing.
func slopes(v isa, onlySteeper bool) {
	results, lines := []reg.Register{base("gx"), base("gy"), base("m")}, threeLines()
	two, zero := v.splatFloat("two", 2), v.zero()
	overRow(length("m"), v.floats(), []int{4, 1}, func(b block) {
		b.lookAhead(base("ahead"))
		for k := range b.vectors {
			near := func(dx, dy int) operand.Mem { return b.at(lines[dy+1], 4, k).Offset(4 * (dx + 1)) }
			gx, gy := v.derivatives(near, magnitude, func(sides, centre vector) vector { return mulAdd(centre, two, sides) })
			m, old := v.squaredLength(gx, gy), zero
			if onlySteeper {
				old = v.load(b.at(results[2], 4, k))
				steeper := v.compare(old, less, m)
				gx, gy = v.choose(steeper, gx, v.load(b.at(results[0], 4, k))), v.choose(steeper, gy, v.load(b.at(results[1], 4, k)))
			}
			for i, x := range []vector{gx, gy, v.apply(asm.VMAXPS, old, m)} {
				asm.VMOVUPS(x, b.at(results[i], 4, k))
			}
		}
	})
}

// peaks skips blocks that are all below the low threshold, as most of a photograph is.
func peaks(v isa) {
	dst, gx, gy, rows := base("dst"), base("gx"), base("gy"), []reg.Register{base("above"), base("m"), base("below")}
	low, high := v.broadcast(scalar("low")), v.broadcast(scalar("high"))
	overRow(length("dst"), v.floats(), []int{4, 1}, func(b block) {
		middle := func(row reg.Register, k int) operand.Mem { return b.at(row, 4, k).Offset(4) }
		most := v.load(middle(rows[1], 0))
		for k := 1; k < b.vectors; k++ {
			asm.VMAXPS(middle(rows[1], k), most, most)
		}
		v.testAny(v.compare(low, less, most))
		asm.JNZ(operand.LabelRef(b.label("steep")))
		v.storeLow(v.zero(), b.vectors*b.lanes, b.at(dst, 1, 0))
		asm.JMP(operand.LabelRef(b.label("marked")))
		asm.Label(b.label("steep"))
		v.storeIntegers(u8, each(b.vectors, func(k int) vector {
			near := func(dx, dy int) operand.Mem { return middle(rows[dy+1], k).Offset(4 * dx) }
			m, rival := v.load(near(0, 0)), v.rival(near, v.load(middle(gx, k)), v.load(middle(gy, k)))
			mark := v.apply(asm.VORPS, v.splat("weak", 1), v.keep(v.compare(high, less, m), v.splat("strong", 255)))
			return v.keep(v.compare(v.apply(asm.VPMAXSD, low, rival), less, m), mark)
		}), b.at(dst, 1, 0))
		asm.Label(b.label("marked"))
	})
}

// rival returns what the m of a peak must be above. Floats that are not negative
// are in the order of their bits, so taking one from those allows a tie.
func (v isa) rival(near neighbourhood, gx, gy vector) vector {
	larger := func(dx, dy int, tie bool) vector {
		after := v.load(near(dx, dy))
		if tie {
			after = v.apply(asm.VPADDD, v.splat("allBits", 1<<32-1), after)
		}
		return v.apply(asm.VPMAXSD, near(-dx, -dy), after)
	}
	ax, ay := v.abs(gx), v.abs(gy)
	edge := v.apply(asm.VMULPS, v.splatFloat("tanEighth", tanEighth), ax)
	rival := v.choose(v.negative(v.apply(asm.VXORPS, gx, gy)), larger(1, -1, false), larger(1, 1, false))
	rival = v.choose(v.compare(edge, less, v.apply(asm.VSUBPS, v.apply(asm.VADDPS, ax, ax), ay)), larger(0, 1, true), rival)
	return v.choose(v.compare(ay, less, edge), larger(1, 0, true), rival)
}
