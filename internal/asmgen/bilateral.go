package main

import (
	"fmt"
	"math"
	"slices"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	// faintestWeight is that of package simd.
	faintestWeight = -80
	// neighbourBlock is how many terms are summed apart before they join the total, which bounds rounding errors.
	neighbourBlock = 128
	neighbourBytes = 12
	// rounder, added to a small number, leaves the nearest whole one in the low bits.
	rounder = 3 << 22
	// wholeRounder does so for one that is not negative. Just below it, floats still have halves.
	wholeRounder = 1 << 23
	// From 1 to 2, u² + coarseConstant is within 2e-3 of a multiple of 2^u.
	coarseConstant = 2.0145
	// likenessVectors share the work of finding a neighbour.
	likenessVectors = 4
)

// likeness describes a bilateral mean.
type likeness struct {
	// A channel after the colours is alpha.
	colours, channels int
	// coarse sums the colours themselves rather than their differences from the pixel's, under rough weights.
	coarse bool
}

func bilateralRoutines() []routine {
	const signature = "func(dst, lines [][]byte, neighbours [][3]int32, n int, gain, floor float32)"
	var all []routine
	for i, precision := range []string{"Fine", "Coarse"} {
		for colours := 1; colours <= 4; colours++ {
			for j, kind := range []string{"", "Alpha"}[:min(5-colours, 2)] {
				l := likeness{colours, colours + j, i == 1}
				all = append(all, routine{fmt.Sprint("bilateral", precision, colours, kind), fmt.Sprintf("bilateral[%d][%d][%d]", i, colours-1, j), signature, l.emit})
			}
		}
	}
	return all
}

// likenessBlock is a block of a bilateral mean in the making. Its stack holds planes of likenessVectors.
type likenessBlock struct {
	likeness
	isa
	block
	// own has a plane for each colour of the pixels. So has sums, and then one of
	// weights. There is a plane of exponents for each of neighbourBlock.
	own, sums, exponents operand.Mem
	// terms has a vector of the squared gain, and one of -1 over that.
	terms operand.Mem
	// held has the constants that the loop being written finds in registers.
	held map[float32]vector
	// steepness holds the squared gain.
	steepness vector
}

func (l likeness) emit(v isa) {
	plane := likenessVectors * v.bytes
	stack := address(asm.AllocLocal((2*l.colours+2+neighbourBlock)*plane + cacheLine).Offset(cacheLine - 1))
	asm.ANDQ(operand.I8(-cacheLine), stack)
	gain, terms := v.broadcast(scalar("gain")), at(stack, (2*l.colours+1+neighbourBlock)*plane)
	steepness := v.apply(asm.VMULPS, gain, gain)
	v.store([]vector{steepness, v.apply(asm.VDIVPS, steepness, v.splatFloat("negativeOne", -1))}, terms)
	overRow(integer("n"), v.floats(), []int{likenessVectors, 1}, func(b block) {
		w := likenessBlock{l, v, b, at(stack, 0), at(stack, l.colours*plane), at(stack, (2*l.colours+1)*plane), terms, nil, nil}
		neighbours, left := base("neighbours"), length("neighbours")
		for c, row := range w.rows(neighbours)[:l.colours] {
			v.store(each(b.vectors, func(k int) vector { return v.load(row.Offset(k * v.bytes)) }), w.plane(w.own, c, 0))
		}
		v.store(slices.Repeat([]vector{v.zero()}, (l.colours+1)*likenessVectors), w.sums)
		asm.Label(b.label("neighbours"))
		count := clone(operand.U32(neighbourBlock))
		asm.CMPQ(left, count)
		asm.CMOVQLT(left, count)
		w.sum(neighbours, count)
		advance(neighbours, neighbourBlock*neighbourBytes)
		asm.SUBQ(operand.U32(neighbourBlock), left)
		asm.JG(operand.LabelRef(b.label("neighbours")))
		w.finish()
	})
}

// sum adds count neighbours to the sums. Two loops have shorter chains than one, so more turns overlap.
func (w likenessBlock) sum(neighbours, count reg.Register) {
	pass := func(label string, body func(neighbour reg.Register, exponents operand.Mem)) {
		neighbour, exponents := clone(neighbours), address(w.exponents)
		repeat(w.label(label), count, func() {
			body(neighbour, at(exponents, 0))
			advance(neighbour, neighbourBytes)
			advance(exponents, w.vectors*w.bytes)
		})
	}
	// Loads, many of which cross a cache line, limit both loops, so what they can keep in registers they do.
	pass("compare", w.comparison())
	if w.coarse {
		w.held, w.steepness = w.hold(wholeRounder-1.5, coarseConstant), w.load(w.terms)
	} else {
		w.held = w.hold(rounder)
	}
	// So many vectors' recent sums fit in registers.
	abreast := min(w.vectors, [...]int{1: 4, 2: 2, 3: 2, 4: 2}[w.colours])
	for first := 0; first < w.vectors; first += abreast {
		recent := each((w.colours+1)*abreast, func(int) vector { return w.zero() })
		pass(fmt.Sprint("weigh", first, "Of"), func(neighbour reg.Register, exponents operand.Mem) {
			rows := w.rows(neighbour)
			for k := range abreast {
				w.add(recent[k*(w.colours+1):], rows, exponents, first+k)
			}
		})
		for i, x := range recent {
			sum := w.plane(w.sums, i%(w.colours+1), first+i/(w.colours+1))
			asm.VMOVUPS(w.apply(asm.VADDPS, sum, x), sum)
		}
	}
}

func (w likenessBlock) plane(of operand.Mem, c, k int) operand.Mem {
	return of.Offset((c*likenessVectors + k) * w.bytes)
}

// rows returns where the block starts in each channel of a neighbour.
func (w likenessBlock) rows(neighbour reg.Register) (rows []operand.Mem) {
	line, offset := field(neighbour, 0), field(neighbour, 1)
	asm.LEAQ(operand.Mem{Base: line, Index: line, Scale: 2}, line)
	asm.ADDQ(w.index, offset)
	asm.SHLQ(operand.U8(3), line)
	asm.ADDQ(base("lines"), line)
	for c := range w.channels {
		rows = append(rows, operand.Mem{Base: clone(at(line, c*sliceBytes)), Index: offset, Scale: 4})
	}
	return rows
}

func (w likenessBlock) difference(rows []operand.Mem, c, k int) vector {
	return w.apply(asm.VSUBPS, w.plane(w.own, c, k), w.load(rows[c].Offset(k*w.bytes)))
}

// comparison returns the body of a loop that stores the powers of two that a neighbour
// weighs. Coarse ones are negated and divided by the squared gain, which saves a product.
func (w likenessBlock) comparison() func(neighbour reg.Register, exponents operand.Mem) {
	const roomForOwn = 9
	gain, magnitude, unit := w.broadcast(scalar("gain")), w.splat("allButSign", 1<<31-1), w.terms.Offset(w.bytes)
	faintest := w.apply(asm.VMULPS, unit, w.load(w.constant(faintestWeight)))
	own := each(min(w.vectors*w.colours, roomForOwn), func(i int) vector { return w.load(w.plane(w.own, i%w.colours, i/w.colours)) })
	distance := func(rows []operand.Mem, c, k int) (d vector) {
		if i := k*w.colours + c; i < len(own) {
			d = w.apply(asm.VSUBPS, rows[c].Offset(k*w.bytes), own[i])
		} else {
			d = w.difference(rows, c, k)
		}
		if w.colours > 1 {
			asm.VANDPS(magnitude, d, d)
		}
		return d
	}
	return func(neighbour reg.Register, exponents operand.Mem) {
		rows, nearness := w.rows(neighbour), w.broadcast(at(neighbour, 8))
		if w.coarse {
			asm.VMULPS(unit, nearness, nearness)
		}
		for k := range w.vectors {
			y := distance(rows, 0, k)
			for c := 1; c < w.colours; c++ {
				asm.VADDPS(distance(rows, c, k), y, y)
			}
			if w.coarse {
				asm.VMINPS(faintest, mulAdd(y, y, nearness), y)
			} else {
				asm.VMULPS(gain, y, y)
				asm.VFNMADD213PS(nearness, y, y)
			}
			asm.VMOVUPS(y, exponents.Offset(k*w.bytes))
		}
	}
}

// hold loads constants into registers.
func (w likenessBlock) hold(constants ...float32) map[float32]vector {
	held := map[float32]vector{}
	for _, f := range constants {
		held[f] = w.load(w.constant(f))
	}
	return held
}

func (w likenessBlock) constant(f float32) operand.Op {
	if x, ok := w.held[f]; ok {
		return x
	}
	bits := math.Float32bits(f)
	return w.tabulate(fmt.Sprintf("every%x", bits), w.floats(), func(int) int { return int(bits) })
}

// coarseWeight is within 2e-3 of a multiple of the weight, which cancels in a mean.
func (w likenessBlock) coarseWeight(y vector) vector {
	whole := w.load(w.constant(wholeRounder))
	asm.VFMADD231PS(y, w.steepness, whole)
	asm.VFNMADD213PS(w.apply(asm.VSUBPS, w.constant(wholeRounder-1.5), whole), w.steepness, y)
	asm.VFMADD213PS(w.constant(coarseConstant), y, y)
	return w.apply(asm.VPSUBD, w.apply(asm.VPSLLD, fractionBits, whole), y)
}

// weight returns 2^y to within 2.6e-6 of itself, or 0 where that is too faint.
func (w likenessBlock) weight(y vector) vector {
	if w.coarse {
		return w.coarseWeight(y)
	}
	offset := w.held[rounder]
	whole := w.apply(asm.VADDPS, offset, y)
	rest := w.apply(asm.VSUBPS, w.apply(asm.VSUBPS, offset, whole), y)
	power := w.load(w.constant(0.009570104))
	for _, term := range []float32{0.055917904, 0.24024745, 0.6931218, 0.99999926} {
		asm.VFMADD213PS(w.constant(term), rest, power)
	}
	return w.keep(w.compare(w.load(w.constant(rounder+faintestWeight)), less, whole), w.apply(asm.VPADDD, w.apply(asm.VPSLLD, fractionBits, whole), power))
}

// add adds vector k of a neighbour to its sums.
func (w likenessBlock) add(sums []vector, rows []operand.Mem, exponents operand.Mem, k int) {
	weight := w.weight(w.load(exponents.Offset(k * w.bytes)))
	if w.channels > w.colours {
		asm.VMULPS(w.apply(asm.VMAXPS, rows[w.colours].Offset(k*w.bytes), w.broadcast(scalar("floor"))), weight, weight)
	}
	for c := range w.colours {
		var term operand.Op = rows[c].Offset(k * w.bytes)
		if !w.coarse {
			term = w.difference(rows, c, k)
		}
		asm.VFMADD231PS(term, weight, sums[c])
	}
	asm.VADDPS(weight, sums[w.colours], sums[w.colours])
}

func (w likenessBlock) finish() {
	for c := range w.colours {
		w.store(each(w.vectors, func(k int) vector {
			mean := w.apply(asm.VDIVPS, w.plane(w.sums, w.colours, k), w.load(w.plane(w.sums, c, k)))
			if !w.coarse {
				asm.VADDPS(w.plane(w.own, c, k), mean, mean)
			}
			return mean
		}), w.at(clone(at(base("dst"), c*sliceBytes)), 4, 0))
	}
}
