package main

import (
	"fmt"
	"math"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func formulas() []routine {
	all := []routine{
		{"withAlpha", "withAlpha", "func(dst, colour, alpha []float32, channels int)", withAlpha},
		{"interleave", "interleave", "func(dst, a, b []float32)", interleave},
		{"splice", "splice", "func(dst, a, b []byte, second, flip *[16]byte)", splice},
	}
	for i, c := range codes() {
		all = append(all, routine{c.name, fmt.Sprintf("combine[%d]", i), "func(dst, a, b []float32)", c.emit})
	}
	for i, name := range []string{"Two", "Three", "Four"} {
		all = append(all, routine{"repeat" + name, fmt.Sprintf("repeat[%d]", i), "func(dst, src []float32)", func(v isa) { repeatChannels(v, i+2) }})
		for j, in := range []sample{u8, u16, f32} {
			const signature = "func(dst []float32, src []byte, channel int)"
			all = append(all, routine{"pick" + name + in.String(), fmt.Sprintf("pick[%d][%d]", j, i), signature, picker{in, i + 2}.pick})
			if i > 0 {
				const signature = "func(dst []float32, src []byte, weights *[3]float32)"
				all = append(all, routine{"mix" + name + in.String(), fmt.Sprintf("mix[%d][%d]", j, i-1), signature, picker{in, i + 2}.mix})
			}
		}
	}
	return all
}

// code is a kernels.Code that takes two values.
type code struct {
	name    string
	combine func(v isa, a, b vector) vector
}

func codes() []code {
	plain := func(instruction func(...operand.Op)) func(isa, vector, vector) vector {
		return func(v isa, a, b vector) vector { return v.apply(instruction, b, a) }
	}
	return []code{
		{"plus", plain(asm.VADDPS)},
		{"minus", plain(asm.VSUBPS)},
		{"times", plain(asm.VMULPS)},
		{"over", plain(asm.VDIVPS)},
		{"min", func(v isa, a, b vector) vector { return v.apply(asm.VMINPS, a, b) }},
		{"max", func(v isa, a, b vector) vector { return v.apply(asm.VMAXPS, a, b) }},
		{"gate", isa.gate},
		{"above", func(v isa, a, b vector) vector { return v.keep(v.compare(b, less, a), v.splatFloat("one", 1)) }},
		{"weight", func(v isa, a, b vector) vector {
			return v.choose(v.compare(b, equal, v.zero()), v.zero(), v.apply(asm.VMULPS, b, a))
		}},
		{"hypot", func(v isa, a, b vector) vector { return v.apply(asm.VSQRTPS, v.squaredLength(a, b)) }},
		{"log", func(v isa, a, b vector) vector { return v.log(v.apply(asm.VADDPS, b, a)) }},
		{"atan2", isa.atan2},
	}
}

func (v isa) gate(a, b vector) vector { return v.choose(v.compare(v.abs(a), less, b), v.zero(), a) }

func (c code) emit(v isa) {
	dst, first, second := base("dst"), base("a"), base("b")
	overRow(length("dst"), v.floats(), []int{4, 1}, func(b block) {
		for k := range b.vectors {
			asm.VMOVUPS(c.combine(v, v.load(b.at(first, 4, k)), v.load(b.at(second, 4, k))), b.at(dst, 4, k))
		}
	})
}

// log sums the series of ln(1+x) = 2*atanh(x/(2+x)), whose fifth term is below 3e-8.
func (v isa) log(sum vector) vector {
	x, exponent := v.split(v.abs(sum))
	two := v.splatFloat("two", 2)
	z := v.apply(asm.VDIVPS, v.apply(asm.VADDPS, two, x), x)
	square, series := v.apply(asm.VMULPS, z, z), v.splatFloat("atanh7", 2.0/7)
	for _, power := range []float32{5, 3, 1} {
		mulAdd(series, square, v.splatFloat(fmt.Sprint("atanh", power), 2/power))
	}
	result := mulAdd(exponent, v.splatFloat("ln2", math.Ln2), v.apply(asm.VMULPS, z, series))
	result = v.choose(v.compare(sum, less, v.splatFloat("logOfInfinity", float32(math.Inf(1)))), result, sum)
	return v.choose(v.compare(sum, less, v.zero()), v.splatFloat("logOfNegative", float32(math.NaN())), result)
}

// atan2 finds the angle in the first eighth of the circle, and reflects it.
func (v isa) atan2(y, x vector) vector {
	// This is atan(t)/t in t², highest power first, and gives the angle to within 2e-6.
	terms := []float32{-0.01171912, 0.05264731, -0.11642644, 0.19354036, -0.33262283, 0.99997722}
	ax, ay, zero := v.abs(x), v.abs(y), v.zero()
	steep := v.compare(ax, less, ay)
	t := v.apply(asm.VDIVPS, v.choose(steep, ay, ax), v.choose(steep, ax, ay))
	// Two zeros or two infinities have no ratio.
	t = v.choose(v.compare(ax, equal, ay), v.keep(v.compare(zero, less, ax), v.splatFloat("one", 1)), t)
	square, angle := v.apply(asm.VMULPS, t, t), v.splatFloat("atan0", terms[0])
	for i := 1; i < len(terms); i++ {
		mulAdd(angle, square, v.splatFloat(fmt.Sprint("atan", i), terms[i]))
	}
	asm.VMULPS(t, angle, angle)
	angle = v.choose(steep, v.apply(asm.VSUBPS, angle, v.splatFloat("halfPi", math.Pi/2)), angle)
	angle = v.choose(v.compare(x, less, zero), v.apply(asm.VSUBPS, angle, v.splatFloat("pi", math.Pi)), angle)
	return v.choose(v.compare(y, less, zero), v.apply(asm.VSUBPS, angle, zero), angle)
}

func withAlpha(v isa) {
	dst, colour, alpha := base("dst"), base("colour"), base("alpha")
	_, isAlpha := v.alphaLanes()
	overRow(length("dst"), v.floats(), []int{4, 1}, func(b block) {
		for k := range b.vectors {
			asm.VMOVUPS(v.choose(isAlpha, v.load(b.at(alpha, 4, k)), v.load(b.at(colour, 4, k))), b.at(dst, 4, k))
		}
	})
}

func interleave(v isa) {
	first, second := base("a"), base("b")
	overRow(length("a"), v.floats(), []int{1}, func(b block) {
		x, y := v.load(b.at(first, 4, 0)), v.load(b.at(second, 4, 0))
		v.store(v.inOrder(v.apply(asm.VUNPCKLPS, y, x), v.apply(asm.VUNPCKHPS, y, x)), b.pixels("dst", 8))
	})
}

func splice(v isa) {
	dst, first, second := base("dst"), base("a"), base("b")
	taken, flip := v.fourWords("second"), v.fourWords("flip")
	overRow(length("dst"), v.bytes, []int{4, 1}, func(b block) {
		for k := range b.vectors {
			x := v.load(b.at(first, 1, k))
			change := v.apply(asm.VANDPS, taken, v.apply(asm.VXORPS, b.at(second, 1, k), x))
			asm.VMOVUPS(v.apply(asm.VXORPS, change, v.apply(asm.VXORPS, flip, x)), b.at(dst, 1, k))
		}
	})
}

// pixels returns where a block starts in the row that a parameter names.
func (b block) pixels(param string, pixelBytes int) operand.Mem {
	offset := asm.GP64()
	asm.IMUL3Q(operand.U8(pixelBytes), b.index, offset)
	asm.ADDQ(base(param), offset)
	return at(offset, 0)
}

func repeatChannels(v isa, channels int) {
	src, order := base("src"), v.tabulate(fmt.Sprint("repeat", channels), channels*v.floats(), func(i int) int { return i / channels })
	orders := each(channels, func(c int) vector { return v.load(order.Offset(c * v.bytes)) })
	overRow(length("src"), v.floats(), []int{1}, func(b block) {
		x := v.load(b.at(src, 4, 0))
		v.store(each(channels, func(c int) vector { return v.apply(asm.VPERMPS, x, orders[c]) }), b.pixels("dst", 4*channels))
	})
}

// picker takes one channel from pixels. Each 16-byte lane of a vector shuffles
// its four samples out of as many loads as its four pixels fill.
type picker struct {
	in       sample
	channels int
}

func (p picker) pixel() int { return int(p.in) * p.channels }

func (p picker) loads() int { return (p.pixel() + 3) / 4 }

// start returns the byte at which a lane's load starts. None passes the vector's pixels.
func (p picker) start(v isa, lane, load int) int {
	return min(4*p.pixel()*lane+16*load, v.floats()*p.pixel()-16)
}

// shuffles returns the table of the controls of each load, for one channel after another.
func (p picker) shuffles(v isa) operand.Mem {
	return v.tabulate(fmt.Sprintf("shuffles%d%v", p.channels, p.in), p.channels*p.loads()*v.floats(), func(i int) (word int) {
		channel, load, pixel := i/v.floats()/p.loads(), i/v.floats()%p.loads(), i%v.floats()
		from := pixel*p.pixel() + channel*int(p.in) - p.start(v, pixel/4, load)
		for k := range 4 {
			control := 0x80
			if k < int(p.in) && 0 <= from && from < 16 {
				control = from + k
			}
			word |= control << (8 * k)
		}
		return word
	})
}

// blockStore writes the vectors of a block to a row.
type blockStore func(values []vector, b block, row reg.Register)

func (v isa) narrowTo(t sample) blockStore {
	return func(values []vector, b block, row reg.Register) { v.narrow(t, values, b.at(row, int(t), 0)) }
}

// overPixels sets each vector of the n samples of dst to what compute makes of its pixels' loads.
func (p picker) overPixels(v isa, n reg.Register, store blockStore, compute func(loaded []vector) vector) {
	dst := base("dst")
	overRow(n, v.floats(), []int{4, 1}, func(b block) {
		src := b.pixels("src", p.pixel())
		b.prefetch(src.Offset(lead), p.pixel())
		store(each(b.vectors, func(k int) vector {
			from := src.Offset(k * b.lanes * p.pixel())
			return compute(each(p.loads(), func(load int) vector {
				if p.pixel() == 4 {
					return v.load(from)
				}
				return v.loadLanes(func(lane int) operand.Mem { return from.Offset(p.start(v, lane, load)) })
			}))
		}), b, dst)
	})
}

// bits returns the samples that the controls of one channel pick, each in 32 bits.
func (p picker) bits(v isa, loaded []vector, controls operand.Mem) vector {
	x := v.apply(asm.VPSHUFB, controls, loaded[0])
	for load := 1; load < len(loaded); load++ {
		asm.VORPS(v.apply(asm.VPSHUFB, controls.Offset(load*v.bytes), loaded[load]), x, x)
	}
	return x
}

// channel is bits as float32.
func (p picker) channel(v isa, loaded []vector, controls operand.Mem) vector {
	x := p.bits(v, loaded, controls)
	if p.in != f32 {
		asm.VCVTDQ2PS(x, x)
	}
	return x
}

func (p picker) pick(v isa) {
	controls := integer("channel")
	asm.IMUL3Q(operand.U32(p.loads()*v.bytes), controls, controls)
	asm.ADDQ(address(p.shuffles(v)), controls)
	p.overPixels(v, length("dst"), v.narrowTo(f32), func(loaded []vector) vector { return p.channel(v, loaded, at(controls, 0)) })
}

func (p picker) mix(v isa) { p.overPixels(v, length("dst"), v.narrowTo(f32), p.mixer(v)) }

// mixer returns what makes the weighted sum of three channels from pixels' loads.
func (p picker) mixer(v isa) func(loaded []vector) vector {
	from := integer("weights")
	weights, controls := each(3, func(c int) vector { return v.broadcast(at(from, 4*c)) }), address(p.shuffles(v))
	return func(loaded []vector) vector {
		sum := v.apply(asm.VMULPS, weights[0], p.channel(v, loaded, at(controls, 0)))
		for c := 1; c < len(weights); c++ {
			asm.VFMADD231PS(p.channel(v, loaded, at(controls, c*p.loads()*v.bytes)), weights[c], sum)
		}
		return sum
	}
}
