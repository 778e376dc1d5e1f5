package main

import "fmt"

// order is the least or the greatest of samples of one type.
type order struct {
	sample
	name string
	join instruction
	// nothing is the bits of a sample that any other would replace.
	nothing uint64
}

func orders() (all []routine) {
	for i, o := range []order{
		{u8, "Least", umin, 0xff}, {u8, "Greatest", umax, 0},
		{u16, "Least", umin.on(2), 0xffff}, {u16, "Greatest", umax.on(2), 0},
		{f32, "Least", fminnm, 0x7f800000}, {f32, "Greatest", fmaxnm, 0xff800000},
	} {
		name, field := o.name+o.String(), fmt.Sprintf("orders[%d][%d]", i/2, i%2)
		all = append(all,
			routine{"rows" + name, field + ".rows", "func(dst []byte, rows [][]byte, ahead, own []byte, kept *[2][16]byte)", o.rows},
			routine{"comb" + name, field + ".comb", "func(dst, src []byte, stride, teeth, blocks int)", func() { comb(o.join) }})
	}
	return all
}

func (o order) rows() {
	dst, rows, count, kept := base("dst"), base("rows"), length("rows"), integer("kept")
	overRow(length("dst"), []int{256, 64, 32}, func(b block) {
		prefetch(b.in(base("ahead"), 1), b.n)
		extremes, row := splat(int(o.sample), o.nothing).copies(b.n/vectorBytes), clone(rows)
		repeat(count, func() {
			inPairs(extremes, b.in(row.row(0), 1), func(extreme, x vector) {
				if o.sample == f32 {
					// This clears the sign of zero, and quiets a signalling NaN, which would not be left out.
					fadd.into(x, x, zero())
				}
				o.join.into(extreme, extreme, x)
			})
			row.advance(sliceBytes)
		})
		unless(kept, "EQ", immediate(0), func() {
			masks := load(kept.at(0), pairBytes)
			inPairs(extremes, b.in(base("own"), 1), func(extreme, x vector) {
				mask := masks[0]
				if o.sample == f32 {
					mask = orr.of(mask, bic.of(masks[1], fcmeq.of(x, x)))
				}
				bit.into(extreme, x, mask)
			})
		})
		store(extremes, b.in(dst, 1))
	})
}
