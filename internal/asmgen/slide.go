package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
)

// slideRows is simd.SlideRows and simd.StencilRows.
const slideRows = 4

func slideRoutine(i int, in sample) routine {
	const signature = "func(dst, runs [][]byte, weights []float32, to, at, n int)"
	return routine{"slide" + in.String(), fmt.Sprintf("slide[%d]", i), signature, func(v isa) { slide(v, in) }}
}

// slider adds a vertical run of taps to the sums of slideRows results. It loads
// and widens each run of samples once, for all the results whose window holds it.
// The first and last are peeled off rather than given zero weights, which would spread NaN.
type slider struct {
	isa
	block  block
	in     sample
	totals []vector
	// run points into a table of runs, which are read offset bytes in. weight ends up past the taps.
	run, weight, offset reg.Register
}

// add gives run i, and so tap i, i-1 and so on, to the results from first to last.
func (s slider) add(i, first, last int) {
	b, from := s.block, runAt(s.run, i, s.offset)
	x := each(b.vectors, func(k int) vector { return s.load(s.widen(s.in, at(from, k*b.lanes*int(s.in)))) })
	for result := first; result <= last; result++ {
		w := s.broadcast(at(s.weight, 4*(i-result)))
		for k := range x {
			asm.VFMADD231PS(x[k], w, s.totals[result*b.vectors+k])
		}
	}
}

// short adds a number of taps that is known now.
func (s slider) short(taps int) {
	for i := range taps + slideRows - 1 {
		s.add(i, max(i+1-taps, 0), min(i, slideRows-1))
	}
	advance(s.weight, 4*taps)
}

// long adds at least slideRows taps, and moves run on by taps+1-slideRows.
func (s slider) long(taps reg.Register) {
	const peeled = slideRows - 1
	for i := range peeled {
		s.add(i, 0, i)
	}
	repeat(s.block.label("tap"), address(at(taps, -peeled)), func() {
		s.add(peeled, 0, peeled)
		advance(s.run, sliceBytes)
		advance(s.weight, 4)
	})
	for i := range peeled {
		s.add(peeled+i, i+1, peeled)
	}
	advance(s.weight, 4*peeled)
}

func slide(v isa, in sample) {
	overRow(integer("n"), v.floats(), []int{v.bytes / 16, 1}, func(b block) {
		totals := v.emptySums(slideRows * b.vectors)
		s := slider{v, b, in, totals, base("runs"), base("weights"), address(b.at(integer("at"), int(in), 0))}
		s.long(length("weights"))
		for ahead := range slideRows {
			b.prefetch(at(runAt(s.run, 2*(slideRows-1)+ahead, s.offset), 0), int(in))
		}
		dst, to := base("dst"), address(b.at(integer("to"), 4, 0))
		for result := range slideRows {
			v.store(totals[result*b.vectors:][:b.vectors], at(runAt(dst, result, to), 0))
		}
	})
}
