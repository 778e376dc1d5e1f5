package main

import (
	"fmt"
	"math/bits"
	"slices"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func folds() []routine {
	all := []routine{
		{"foldBytes", "folds.bytes", "func(dst, rows [][]byte, weights []uint32, last, n int, start uint32, ahead [][]byte)", foldBytes},
		{"foldColumns", "folds.columns", "func(dst []float32, rows [][]byte, weights []float32, last, at, n int, ahead [][]byte, size int)", foldColumns},
		{"foldRows", "folds.rows", "func(dst, src, weights []float32, last, n int)", foldRows},
	}
	for i, t := range []sample{u8, u16} {
		const signature = "func(dst [][]byte, src []float32, at, n int, ahead [][]byte"
		all = append(all,
			routine{"unstack" + t.String(), fmt.Sprintf("folds.unstack[%d]", i), signature + ")", func(v isa) { unstack(v, t) }},
			routine{"sharpenStacks" + t.String(), fmt.Sprintf("folds.sharpen[%d]", i), signature + ", originals [][]byte, amount, threshold float32)", func(v isa) { sharpenStacks(v, t) }})
	}
	return all
}

// folder adds mirrored pairs of terms to slideRows neighbouring sums, from the outside in. It keeps
// both ends of their windows in registers, so each pair costs two loads for all the sums.
type folder struct {
	isa
	// near points to the first sum's first term, and terms are stride bytes apart.
	near   reg.Register
	stride int
	// fetch loads the term at a place, and add gives a total so many pairs at once: near[i] and far[pairs-1-i].
	fetch func(place operand.Mem, to vector)
	pairs int
	add   func(total vector, near, far, weights []vector)
}

// sum is unrolled until the registers have taken every role once, so that none is ever moved.
// The parameter last is how many bytes the last term lies past the first.
func (f folder) sum(label string, totals []vector) {
	const kept = slideRows - 1
	roles, fresh := kept+f.pairs, func(int) vector { return f.vector() }
	near, far, weight, left := each(roles, fresh), each(roles, fresh), base("weights"), length("weights")
	farthest := address(operand.Mem{Base: f.near, Index: integer("last"), Scale: 1})
	for r := range kept {
		f.fetch(at(f.near, r*f.stride), near[r])
		f.fetch(at(farthest, (r+1)*f.stride), far[f.pairs+r])
	}
	asm.Label(label)
	for k := 0; k < roles*f.pairs; k += f.pairs {
		for i := range f.pairs {
			f.fetch(at(farthest, (i+1-f.pairs-k)*f.stride), far[i])
		}
		weights := each(f.pairs, func(i int) vector { return f.broadcast(at(weight, 4*(k+i))) })
		for r, total := range totals {
			// Loading no sooner leaves registers for add.
			if i := r + f.pairs - 1; i >= kept {
				f.fetch(at(f.near, (k+i)*f.stride), near[i])
			}
			f.add(total, near[r:], far[r:], weights)
		}
		near, far = slices.Concat(near[f.pairs:], near[:f.pairs]), slices.Concat(far[kept:], far[:kept])
		asm.SUBQ(operand.U8(f.pairs), left)
		asm.JLE(operand.LabelRef(label + "Done"))
	}
	advance(f.near, roles*f.pairs*f.stride)
	advance(farthest, -roles*f.pairs*f.stride)
	advance(weight, 4*roles*f.pairs)
	asm.JMP(operand.LabelRef(label))
	asm.Label(label + "Done")
}

// inRow returns the place so many bytes into the slice whose header is at entry.
func inRow(entry operand.Mem, offset reg.Register) operand.Mem {
	return operand.Mem{Base: clone(entry), Index: offset, Scale: 1}
}

// prefetchInTurn asks the cache for one of the slideRows rows of the parameter ahead, each
// block for the next, at the given offset. A sample there has at least size bytes.
func (b block) prefetchInTurn(offset reg.Register, size int) {
	turn := clone(b.index)
	asm.SHRQ(operand.U8(bits.TrailingZeros(uint(b.vectors*b.lanes))), turn)
	asm.ANDQ(operand.U8(slideRows-1), turn)
	asm.IMUL3Q(operand.U8(sliceBytes), turn, turn)
	b.prefetch(inRow(operand.Mem{Base: base("ahead"), Index: turn, Scale: 1}, offset), slideRows*size)
}

// highBytes loads bytes as the upper halves of words.
func (v isa) highBytes() func(from operand.Mem, to vector) {
	if v.wide() {
		return func(from operand.Mem, to vector) { asm.VPSLLW(operand.U8(8), v.apply(asm.VPMOVZXBW, from), to) }
	}
	spread := v.load(v.shuffle("highBytes", func(i int) int { return i/2 | (1-i%2)<<7 }))
	return func(from operand.Mem, to vector) {
		asm.VBROADCASTI128(from, to)
		asm.VPSHUFB(spread, to, to)
	}
}

func foldBytes(v isa) {
	dst, rows, high := base("dst"), base("rows"), v.highBytes()
	overRow(integer("n"), v.bytes/2, []int{1}, func(b block) {
		b.prefetchInTurn(b.index, 1)
		totals := each(slideRows, func(int) vector { return v.broadcast(scalar("start")) })
		fetch := func(entry operand.Mem, to vector) { high(inRow(entry, b.index), to) }
		folder{v, clone(rows), sliceBytes, fetch, 1, func(total vector, near, far, weights []vector) {
			asm.VPADDW(v.apply(asm.VPMULHUW, weights[0], v.apply(asm.VPAVGW, near[0], far[0])), total, total)
		}}.sum("pair", totals)
		for r, total := range totals {
			asm.VMOVUPS(total, b.at(clone(at(dst, r*sliceBytes)), 2, 0))
		}
	})
}

// addTwoPairs takes the weights of a simd.Halves. A total waits for only one of the two multiply-adds.
func (v isa) addTwoPairs(total vector, near, far, weights []vector) {
	outer := v.apply(asm.VADDPS, near[0], far[1])
	asm.VFMADD231PS(v.apply(asm.VADDPS, near[1], far[0]), weights[1], outer)
	asm.VFMADD231PS(outer, weights[0], total)
}

// storeLane writes the 16-byte lane k of x.
func (v isa) storeLane(x vector, k int, to operand.Mem) {
	switch {
	case k == 0:
		asm.VMOVUPS(x.AsX(), to)
	case v.wide():
		asm.VEXTRACTF32X4(operand.U8(k), x, to)
	default:
		asm.VEXTRACTF128(operand.U8(k), x, to)
	}
}

// stackBytes is the size of a pixel of four float32 channels in each of slideRows rows.
const stackBytes = 16 * slideRows

func foldColumns(v isa) {
	rows := base("rows")
	overRow(integer("n"), v.floats(), []int{2, 1}, func(b block) {
		ahead := integer("size")
		asm.IMULQ(b.index, ahead)
		b.prefetchInTurn(ahead, 1)
		offset, dst := address(b.at(integer("at"), 4, 0)), b.pixels("dst", stackBytes/4)
		for k := range b.vectors {
			totals := each(slideRows, func(int) vector { return v.zero() })
			fetch := func(entry operand.Mem, to vector) { asm.VMOVUPS(inRow(entry, offset).Offset(k*v.bytes), to) }
			folder{v, clone(rows), sliceBytes, fetch, 2, v.addTwoPairs}.sum(b.label(fmt.Sprint("vector", k, "Of")), totals)
			v.store(v.stack(totals), dst.Offset(k*slideRows*v.bytes))
		}
	})
}

// stack transposes the 16-byte lanes of four rows.
func (v isa) stack(rows []vector) []vector {
	if !v.wide() {
		top, bottom := v.inOrder(rows[0], rows[1]), v.inOrder(rows[2], rows[3])
		return []vector{top[0], bottom[0], top[1], bottom[1]}
	}
	for range 2 {
		rows = each(slideRows, func(k int) vector {
			return v.apply(asm.VSHUFF32X4, operand.U8(0x88+0x55*(k/2)), rows[k%2*2+1], rows[k%2*2])
		})
	}
	return rows
}

// foldRows finds its terms a stack apart, so every load is aligned.
func foldRows(v isa) {
	overRow(integer("n"), slideRows, []int{1}, func(b block) {
		src, dst := b.pixels("src", stackBytes), b.pixels("dst", stackBytes)
		for part := 0; part < stackBytes; part += v.bytes {
			totals := each(slideRows, func(int) vector { return v.zero() })
			fetch := func(from operand.Mem, to vector) { asm.VMOVUPS(from, to) }
			folder{v, address(src.Offset(part)), stackBytes, fetch, 2, v.addTwoPairs}.sum(fmt.Sprint("pair", part), totals)
			for k, total := range totals {
				asm.VMOVUPS(total, dst.Offset(part+k*stackBytes))
			}
		}
	})
}

// overStacks has a row in each lane of a vector, so packing leaves pixels in order. For four
// vectors of sums, finish returns int32 samples; place says where they lie in a lane's row of a table.
func overStacks(v isa, out sample, finish func(x []vector, place func(table string, lane int) operand.Mem) []vector) {
	lanes := v.bytes / 16
	overRow(integer("n"), slideRows, []int{1}, func(b block) {
		src, offset := b.pixels("src", stackBytes), address(b.at(integer("at"), 1, 0))
		asm.IMUL3Q(operand.U8(4*out), offset, offset)
		b.prefetchInTurn(offset, 4*int(out))
		for row := 0; row < slideRows; row += lanes {
			place := func(table string, lane int) operand.Mem { return inRow(at(base(table), (row+lane)*sliceBytes), offset) }
			results := v.packFour(out, finish(each(slideRows, func(k int) vector { return v.load(src.Offset(k*stackBytes + 16*row)) }), place))
			for lane := range lanes {
				to := place("dst", lane)
				for k, x := range results {
					v.storeLane(x, lane, to.Offset(16*k))
				}
			}
		}
	})
}

// packFour narrows four vectors of int32 within each lane.
func (v isa) packFour(out sample, whole []vector) []vector {
	if out == u16 {
		return each(2, func(k int) vector { return v.apply(asm.VPACKUSDW, whole[2*k+1], whole[2*k]) })
	}
	return []vector{v.apply(asm.VPACKUSWB, v.apply(asm.VPACKSSDW, whole[3], whole[2]), v.apply(asm.VPACKSSDW, whole[1], whole[0]))}
}

// alphasOf gathers the alphas of up to four vectors of RGBA pixels into one, so that they can share a division.
func (v isa) alphasOf(pixels []vector) vector {
	x := func(k int) vector { return pixels[min(k, len(pixels)-1)] }
	return v.apply(asm.VSHUFPS, operand.U8(0xee), v.apply(asm.VUNPCKHPS, x(3), x(2)), v.apply(asm.VUNPCKHPS, x(1), x(0)))
}

// spread fills each 16-byte lane with its word k.
func (v isa) spread(x vector, k int) vector { return v.apply(asm.VPERMILPS, operand.U8(0x55*k), x) }

func (v isa) inverse(x vector) vector { return v.apply(asm.VDIVPS, x, v.splatFloat("one", 1)) }

// alphaChooser returns a function that joins RGBA pixels from the alpha of one vector and the colours of another.
func (v isa) alphaChooser() func(alpha, colours vector) vector {
	if !v.wide() {
		return func(alpha, colours vector) vector {
			joined := v.vector()
			asm.VBLENDPS(operand.U8(0x88), alpha, colours, joined)
			return joined
		}
	}
	isAlpha := v.negative(v.load(v.tabulate("fourthSign", v.floats(), func(i int) int { return i % 4 / 3 << 31 })))
	return func(alpha, colours vector) vector { return v.choose(isAlpha, alpha, colours) }
}

func unstack(v isa, out sample) {
	withAlpha := v.alphaChooser()
	overStacks(v, out, func(x []vector, _ func(string, int) operand.Mem) []vector {
		// No opacity gives NaN, which packing makes 0.
		inverses := v.inverse(v.alphasOf(x))
		return each(len(x), func(k int) vector {
			return v.apply(asm.VCVTPS2DQ, withAlpha(x[k], v.apply(asm.VMULPS, x[k], v.spread(inverses, k))))
		})
	})
}

// sharpenStacks keeps alpha by giving it an amount of zero.
func sharpenStacks(v isa, out sample) {
	colours := v.tabulate("firstThree", v.floats(), func(i int) int { return i%4/3 - 1 })
	amount, white := v.apply(asm.VANDPS, colours, v.broadcast(scalar("amount"))), v.white(out)
	size, gates := int(out), 0
	overStacks(v, out, func(x []vector, place func(string, int) operand.Mem) []vector {
		inverses := v.inverse(v.alphasOf(x))
		originals := each(size, func(k int) vector {
			return v.loadLanes(func(lane int) operand.Mem { return place("originals", lane).Offset(16 * k) })
		})
		owns := each(len(x), func(k int) vector {
			pixel := v.shuffle(fmt.Sprint("pixel", k, "Of", out), func(i int) int {
				if i%4 >= size {
					return noByte
				}
				return (4*k+i%16/4)*size%16 + i%4
			})
			own := v.apply(asm.VCVTDQ2PS, v.apply(asm.VPSHUFB, pixel, originals[k*size/4]))
			asm.VFNMADD213PS(own, v.spread(inverses, k), x[k])
			return own
		})
		gates++
		gated := fmt.Sprint("gated", gates)
		asm.CMPL(scalar("threshold"), operand.U8(0))
		asm.JLE(operand.LabelRef(gated))
		for _, detail := range x {
			asm.VMOVUPS(v.gate(detail, v.broadcast(scalar("threshold"))), detail)
		}
		asm.Label(gated)
		return each(len(x), func(k int) vector {
			asm.VFMADD231PS(x[k], amount, owns[k])
			return v.apply(asm.VCVTPS2DQ, v.apply(asm.VMINPS, owns[k], white))
		})
	})
}
