package main

import "fmt"

// lanes and square are simd.Lanes and simd.Square.
const lanes, square = 16, 8

func products() []routine {
	all := []routine{{"transpose", "transpose", "func(dst, src []float32, dstStride, srcStride, rows, cols int)", transpose}}
	for i := range 4 {
		const signature = "func(dst, src []float32, rows [][3]int32, weights []float32, first int)"
		all = append(all, routine{fmt.Sprint("product", i+1), fmt.Sprintf("product[%d]", i), signature, func() { product(4 * lanes * (i + 1)) }})
	}
	return all
}

func transpose() {
	dst, src, dstStride, srcStride, rows := base("dst"), base("src"), integer("dstStride"), integer("srcStride"), integer("rows")
	whileBelow(clone(immediate(0)), integer("cols"), immediate(square), func() {
		top, from := clone(immediate(0)), clone(src)
		whileBelow(top, rows, immediate(square), func() {
			// Quarter [i][j] has rows from 4*i and columns from 4*j.
			var quarters [2][2][4]vector
			for r := range square {
				for j, x := range load(from.at(0), pairBytes) {
					quarters[r/4][j][r%4] = x
				}
				emit("ADD", scaled{srcStride, 4}, from)
			}
			to := dst.indexed(top, 4)
			for j := range 2 {
				upper, lower := transposed(quarters[0][j]), transposed(quarters[1][j])
				for c := range 4 {
					store([]vector{upper[c], lower[c]}, to.at(0))
					emit("ADD", scaled{dstStride, 4}, to)
				}
			}
		})
		src.advance(4 * square)
		emit("ADD", scaled{dstStride, 4 * square}, dst)
	})
}

func transposed(rows [4]vector) []vector {
	trn := [...]instruction{trn1, trn2}
	pairs := each(4, func(k int) vector { return trn[k%2].on(4).of(rows[k&2], rows[k|1]) })
	return each(4, func(k int) vector { return trn[k/2].on(8).of(pairs[k%2], pairs[k%2+2]) })
}

// product works on pixels of so many bytes.
func product(pixel int) {
	dst, row, weights, size := base("dst"), base("rows"), base("weights"), clone(immediate(pixel))
	origin, spill := compute("MSUB", integer("first"), base("src"), size), reserve(pixel/vectorBytes)
	repeat(length("rows"), func() {
		totals, from, weight := emptySums(pixel/vectorBytes), compute("MADD", row.field(0), origin, size), weights.indexed(row.field(2), 4)
		inBlocks(row.field(1), spill, totals, func() {
			w := fetch(weight.at(0), 4)
			inPairs(totals, from.at(0), func(total, x vector) { fmlaLane(0).into(total, x, w) })
			from.advance(pixel)
			weight.advance(4)
		})
		store(totals, dst.at(0))
		dst.advance(pixel)
		row.advance(12)
	})
}
