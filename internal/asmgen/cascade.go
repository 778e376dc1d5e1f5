package main

import (
	"fmt"
	"slices"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// cascadeRows is that of package simd.
const cascadeRows = 4

func cascades() []routine {
	const signature = "func(dst []float32, stride int, runs [][]byte, weights []float32, ends [7]int, origins [4]int, at, n, channels int, floor float32)"
	var all []routine
	for i, t := range []sample{u8, u16, f32} {
		for weighs, name := range []string{"cascade", "cascadeWeighing"} {
			all = append(all, routine{name + t.String(), fmt.Sprintf("cascade[%d][%d]", i, weighs), signature, sum{in: t, weigh: weighs == 1}.cascade})
		}
	}
	return all
}

// cascade makes sums whose runs overlap, and widens each run once for all of them. They join one
// by one and then leave one by one, rather than take weights of zero, which would spread NaN.
func (s sum) cascade(v isa) {
	// As many vectors of each sum as the registers hold.
	widest := 3 * v.bytes / 32
	var a alpha
	if s.weigh {
		a, widest = newAlpha(v), v.bytes/16
	}
	element := func(param string, i int) reg.Register { return asm.Load(asm.Param(param).Index(i), asm.GP64()) }
	var weights [cascadeRows]reg.Register
	for row := range weights {
		weights[row] = address(at(base("weights"), 0).Idx(element("origins", row), 4))
	}
	overRow(integer("n"), v.floats(), slices.Compact([]int{widest, 2, 1}), func(b block) {
		totals := v.emptySums(cascadeRows * b.vectors)
		tap, run, offset := clone(operand.U32(0)), base("runs"), address(b.at(integer("at"), int(s.in), 0))
		for phase := range 2*cascadeRows - 1 {
			countTo(b.label(fmt.Sprintf("phase%dOf", phase)), tap, element("ends", phase), func() {
				from := runAt(run, 0, offset)
				// The processor does not follow so many runs at once.
				for line := 0; line < b.vectors*b.lanes*int(s.in); line += cacheLine {
					asm.PREFETCHT0(at(from, 2*cacheLine*int(s.in)+line))
				}
				x := each(b.vectors, func(k int) vector {
					x := v.widen(s.in, at(from, k*b.lanes*int(s.in)))
					if s.weigh {
						return a.weigh(x)
					}
					return v.load(x)
				})
				for row := max(phase+1-cascadeRows, 0); row <= min(phase, cascadeRows-1); row++ {
					w := v.broadcast(at(weights[row], 0).Idx(tap, 4))
					for k := range x {
						asm.VFMADD231PS(x[k], w, totals[row*b.vectors+k])
					}
				}
				advance(run, sliceBytes)
			})
		}
		to, line := address(b.at(base("dst"), 4, 0)), fourLines("stride")
		for row := range cascadeRows {
			v.store(totals[row*b.vectors:][:b.vectors], line(to, row))
		}
	})
}

// countTo runs body and raises the counter for as long as that is below end.
func countTo(label string, counter, end reg.Register, body func()) {
	asm.CMPQ(counter, end)
	asm.JGE(operand.LabelRef(label + "Done"))
	asm.Label(label)
	body()
	asm.INCQ(counter)
	asm.CMPQ(counter, end)
	asm.JL(operand.LabelRef(label))
	asm.Label(label + "Done")
}
