package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
)

// slideRows is simd.SlideRows.
const slideRows = 4

func slideRoutine(i int, in sample) routine {
	const signature = "func(dst, runs [][]byte, weights []float32, to, at, n int)"
	return routine{"slide" + in.String(), fmt.Sprintf("slide[%d]", i), signature, func(v isa) { slide(v, in) }}
}

// slide loads and widens each run once, for all the results whose window holds
// it. The first and last runs are peeled off rather than given zero weights,
// which would spread NaN.
func slide(v isa, in sample) {
	overRow(integer("n"), v.floats(), []int{v.bytes / 16, 1}, func(b block) {
		totals := v.emptySums(slideRows * b.vectors)
		run, weight, offset := base("runs"), base("weights"), address(b.at(integer("at"), int(in), 0))
		add := func(firstResult, lastResult int) {
			from := runAt(run, 0, offset)
			x := each(b.vectors, func(k int) vector { return v.load(v.widen(in, at(from, k*b.lanes*int(in)))) })
			for result := firstResult; result <= lastResult; result++ {
				w := v.broadcast(at(weight, -4*result))
				for k := range x {
					asm.VFMADD231PS(x[k], w, totals[result*b.vectors+k])
				}
			}
			advance(run, sliceBytes)
			advance(weight, 4)
		}
		for last := range slideRows - 1 {
			add(0, last)
		}
		repeat(b.label("tap"), address(at(length("weights"), 1-slideRows)), func() { add(0, slideRows-1) })
		for first := 1; first < slideRows; first++ {
			add(first, slideRows-1)
		}
		for ahead := range slideRows {
			b.prefetch(at(runAt(run, ahead, offset), 0), int(in))
		}
		dst, to := base("dst"), address(b.at(integer("to"), 4, 0))
		for result := range slideRows {
			v.store(totals[result*b.vectors:][:b.vectors], at(runAt(dst, result, to), 0))
		}
	})
}
