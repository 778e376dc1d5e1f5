package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// shareBits is kernels.ShareBits.
const shareBits = 24

func bilinears() []routine {
	const signature = "func(dst []float32, src []byte, stride, width, height int, x, y [3]int64, columns, rows int, floor float32)"
	var all []routine
	for i, t := range []sample{u8, u16, f32} {
		for channels := 1; channels <= 4; channels++ {
			for weighs, name := range []string{"bilinear", "bilinearWeighing"}[:2-channels%2] {
				all = append(all, routine{fmt.Sprintf("%s%vBy%d", name, t, channels), fmt.Sprintf("bilinear[%d][%d][%d]", i, channels-1, weighs), signature, func(v isa) {
					(&gatherer{isa: v, in: t, channels: channels, weighs: weighs == 1}).emit()
				}})
			}
		}
	}
	return all
}

// gatherer interpolates a vector of pixels at a time, with each channel in a vector of its own.
type gatherer struct {
	isa
	in       sample
	channels int
	weighs   bool
	// These are vectors on the stack, since AVX2 has no registers to spare.
	stride, height, lastPair, lastWord, spill operand.Mem
	// below holds the address of the source, moved on as far as several rows of the result move.
	below operand.Mem
}

func (g *gatherer) pixel() int { return g.channels * int(g.in) }

// planes returns the channels, rounded up to a power of two.
func (g *gatherer) planes() int { return [...]int{1: 1, 2: 2, 3: 4, 4: 4}[g.channels] }

// pixelAt returns the pixel that element i of a vector works on: the one that interleaving within lanes puts in order.
func (g *gatherer) pixelAt(i int) int {
	together, lane, place := 4/g.planes(), i/4, i%4
	return (place/together*g.bytes/laneBytes+lane)*together + place%together
}

// all returns a table with the same word in every element.
func (v isa) all(word int) operand.Mem {
	return v.tabulate(fmt.Sprintf("all%08x", uint32(word)), v.floats(), func(int) int { return word })
}

func lowLane(r reg.Register) vector {
	low := asm.XMM()
	asm.VMOVQ(r, low)
	return low
}

// onStack returns a vector in memory, of an integer parameter less a constant.
func (v isa) onStack(param string, less int) operand.Mem {
	m := asm.AllocLocal(v.bytes)
	asm.VMOVUPS(v.apply(asm.VPSUBD, v.all(less), v.apply(asm.VPBROADCASTD, lowLane(integer(param)))), m)
	return m
}

// walk follows a kernels.Coordinate over the result.
type walk struct {
	// row and now are the positions of the first pixel of the row and of the vector.
	row, now, perRow, perVector reg.Register
	// ahead has two vectors of each pixel's distance from now.
	ahead operand.Mem
}

func (g *gatherer) newWalk(param string) walk {
	part := func(i int) reg.Register { return asm.Load(asm.Param(param).Index(i), asm.GP64()) }
	perColumn := part(1)
	w := walk{row: part(0), now: asm.GP64(), perRow: part(2), perVector: times(perColumn, g.floats()), ahead: asm.AllocLocal(2 * g.bytes)}
	for i := range g.floats() {
		asm.MOVQ(times(perColumn, g.pixelAt(i)), w.ahead.Offset(i%4/2*g.bytes+i/4*laneBytes+i%2*8))
	}
	return w
}

// step returns the whole parts of a vector's positions and their shares, and moves on.
func (g *gatherer) step(w walk) (whole, share vector) {
	now := g.apply(asm.VPBROADCASTQ, lowLane(w.now))
	asm.ADDQ(w.perVector, w.now)
	a, b := g.apply(asm.VPADDQ, w.ahead, now), g.apply(asm.VPADDQ, w.ahead.Offset(g.bytes), now)
	return g.apply(asm.VSHUFPS, operand.U8(0xdd), b, a), g.apply(asm.VPSRLD, operand.U8(32-shareBits), g.apply(asm.VSHUFPS, operand.U8(0x88), b, a))
}

func (g *gatherer) ahead(x, y walk) reg.Register {
	const rowsAhead, positionBits = 12, 32
	right, down := times(x.perRow, rowsAhead), times(y.perRow, rowsAhead)
	asm.SARQ(operand.U8(positionBits), right)
	asm.SARQ(operand.U8(positionBits), down)
	asm.IMULQ(integer("stride"), down)
	asm.ADDQ(times(right, g.pixel()), down)
	asm.ADDQ(base("src"), down)
	return down
}

func (g *gatherer) emit() {
	g.stride, g.height, g.lastPair = g.onStack("stride", 0), g.onStack("height", 0), g.onStack("width", 2)
	if g.pixel() == 1 {
		g.lastWord = g.onStack("width", 4)
	}
	x, y := g.newWalk("x"), g.newWalk("y")
	g.spill, g.below = asm.AllocLocal(g.bytes), asm.AllocLocal(8)
	asm.MOVQ(g.ahead(x, y), g.below)
	dst, src := base("dst"), base("src")
	repeat("row", integer("rows"), func() {
		for _, w := range []walk{x, y} {
			asm.MOVQ(w.row, w.now)
			asm.ADDQ(w.perRow, w.row)
		}
		left := integer("columns")
		asm.Label("vector")
		g.put(g.interpolate(src, x, y), dst)
		advance(dst, g.channels*g.bytes)
		asm.SUBQ(operand.U8(g.floats()), left)
		asm.JG(operand.LabelRef("vector"))
	})
}

// across returns the left one of a pair of columns inside the image, and the
// weights of both, times 2^shareBits. Beyond an edge they fall to zero.
func (g *gatherer) across(x walk) (left vector, weights [2]vector) {
	const one = 1 << shareBits
	whole, share := g.step(x)
	left = g.apply(asm.VPMINSD, g.lastPair, g.apply(asm.VPMAXSD, g.all(0), whole))
	beyond := g.apply(asm.VPMINSD, g.all(2), g.apply(asm.VPMAXSD, g.all(-2), g.apply(asm.VPSUBD, left, whole)))
	fromLeft := g.apply(asm.VPADDD, share, g.apply(asm.VPSLLD, operand.U8(shareBits), beyond))
	for i, distance := range []vector{fromLeft, g.apply(asm.VPSUBD, g.all(one), fromLeft)} {
		tent := g.apply(asm.VPSUBD, g.apply(asm.VPABSD, distance), g.load(g.all(one)))
		weights[i] = g.apply(asm.VCVTDQ2PS, g.apply(asm.VPMAXSD, g.all(0), tent))
	}
	return left, weights
}

// down returns the upper one of a pair of rows, and the weights of both, over 2^shareBits. Rows outside have none.
func (g *gatherer) down(y walk) (upper vector, weights [2]vector) {
	upper, share := g.step(y)
	lower := g.apply(asm.VMULPS, g.apply(asm.VCVTDQ2PS, share), g.splatFloat("shareSquared", 1.0/(1<<(2*shareBits))))
	weights = [2]vector{g.apply(asm.VSUBPS, lower, g.splatFloat("share", 1.0/(1<<shareBits))), lower}
	for i, row := range []vector{upper, g.apply(asm.VPADDD, g.all(1), upper)} {
		inside := g.apply(asm.VANDNPS, g.apply(asm.VPSUBD, g.height, row), row)
		weights[i] = g.apply(asm.VANDPS, weights[i], g.apply(asm.VPSRAD, operand.U8(31), inside))
	}
	return upper, weights
}

func (g *gatherer) interpolate(src reg.Register, x, y walk) []vector {
	left, across := g.across(x)
	upper, down := g.down(y)
	totals := each(g.channels, func(int) vector { return g.zero() })
	g.testAny(g.positive(g.apply(asm.VMULPS, g.apply(asm.VMAXPS, across[0], across[1]), g.apply(asm.VMAXPS, down[0], down[1]))))
	asm.JZ(operand.LabelRef("outside"))

	var excess vector
	if g.pixel() == 1 {
		// A word that started at the last pair would end past the row.
		start := g.apply(asm.VPMINSD, g.lastWord, left)
		left, excess = start, g.apply(asm.VPSLLD, operand.U8(3), g.apply(asm.VPSUBD, start, left))
	} else {
		left = g.apply(asm.VPMULLD, g.all(g.pixel()), left)
	}
	offsets := g.apply(asm.VPADDD, left, g.apply(asm.VPMULLD, g.stride, upper))
	g.lookBelow(offsets)
	for i, rowWeight := range down {
		if i > 0 {
			asm.VPADDD(g.stride, offsets, offsets)
		}
		p := pairs{gatherer: g, from: at(src, 0).Idx(offsets, 1), excess: excess, words: map[int]vector{}}
		for side, columnWeight := range across {
			weight := g.apply(asm.VMULPS, columnWeight, rowWeight)
			// A float with no share may be NaN, and is not read. Integers share words with their neighbours.
			if p.wanted = rowWeight; g.in == f32 {
				p.wanted = weight
			}
			p.add(totals, side, weight)
		}
	}
	asm.Label("outside")
	return totals
}

// lookBelow asks the cache for what a later row will read, since the processor foresees no slanting path.
func (g *gatherer) lookBelow(offsets vector) {
	asm.VMOVUPS(offsets, g.spill)
	for i := range g.floats() {
		if g.pixelAt(i)%min(max(cacheLine/2/g.planes()/int(g.in), 1), square) == 0 {
			offset := asm.GP64()
			asm.MOVLQSX(g.spill.Offset(4*i), offset)
			asm.ADDQ(g.below, offset)
			asm.PREFETCHT0(at(offset, 0))
		}
	}
}

func (v isa) positive(x vector) reg.Register { return v.compare(v.zero(), less, x) }

// pairs reads the two pixels of one row that lie round each position.
type pairs struct {
	*gatherer
	from operand.Mem
	// wanted is positive where memory may be read, and excess is the bits by which a word starts early.
	wanted, excess vector
	// words holds those gathered so far, by their first byte.
	words map[int]vector
}

func (p *pairs) add(totals []vector, side int, weight vector) {
	first := side * p.channels
	if p.weighs {
		last := p.channels - 1
		weight = p.apply(asm.VMULPS, weight, p.apply(asm.VMAXPS, p.sample(first+last), p.broadcast(scalar("floor"))))
		asm.VADDPS(weight, totals[last], totals[last])
		totals = totals[:last]
	}
	for c, total := range totals {
		asm.VFMADD231PS(p.sample(first+c), weight, total)
	}
}

// sample returns sample i of each pair, as float32.
func (p *pairs) sample(i int) vector {
	size := int(p.in)
	start := min(i*size&^3, max(2*p.pixel()-4, 0))
	if p.words[start] == nil {
		p.words[start] = p.gather(p.from.Offset(start), p.positive(p.wanted))
		if p.excess != nil {
			asm.VPSRLVD(p.excess, p.words[start], p.words[start])
		}
	}
	if p.in == f32 {
		return p.words[start]
	}
	skipped := i*size - start
	return p.apply(asm.VCVTDQ2PS, p.apply(asm.VPSHUFB, p.shuffle(fmt.Sprintf("take%dAt%d", size, skipped), func(b int) int {
		if b%4 >= size {
			return noByte
		}
		return b%laneBytes + skipped
	}), p.words[start]))
}

// gather returns the words that a vector indexes, and zero outside the mask, which it uses up.
func (v isa) gather(from operand.Mem, mask reg.Register) vector {
	words := v.zero()
	if v.wide() {
		asm.VPGATHERDD(from, mask, words)
	} else {
		asm.VPGATHERDD(mask, from, words)
	}
	return words
}

// put stores a vector of each channel as pixels.
func (g *gatherer) put(channels []vector, dst reg.Register) {
	if g.channels != 3 {
		g.store(g.interleaved(channels, 4), at(dst, 0))
		return
	}
	bytes := g.bytes / 4 * 3
	for k, x := range g.interleaved(append(channels, channels[2]), 4) {
		g.storeLow(g.threeOfFour(x), bytes, at(dst, k*bytes))
	}
}
