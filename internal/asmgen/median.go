package main

import (
	"fmt"
	"image"
	"slices"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gpuimg/gpuimg/internal/network"
)

func selections() []routine {
	all := []routine{
		{"toKeys", "selections.toKeys", "func(dst, src []byte)", func(v isa) { rekey(v, true) }},
		{"fromKeys", "selections.fromKeys", "func(dst, src []byte)", func(v isa) { rekey(v, false) }},
	}
	for i, t := range []sample{u8, u16, f32} {
		all = append(all, routine{"exchange" + t.String(), fmt.Sprintf("selections.exchange[%d]", i), "func(slots []byte, gates []uint32, size int)", func(v isa) { exchangeSlots(v, t) }})
		for j, side := range []int{3, 5, 7} {
			all = append(all, routine{
				fmt.Sprintf("median%d%v", side, t), fmt.Sprintf("selections.median[%d][%d]", i, j), "func(dst, src, ahead [][]byte, n, step int)",
				func(v isa) { unrollNetwork(v, t, network.Column(image.Pt(side, side), side*side/2), false) },
			})
		}
		if t != f32 {
			all = append(all, routine{
				"colourMedian" + t.String(), fmt.Sprintf("selections.colourMedian[%d]", i), "func(dst, src, ahead [][]byte, n, step int, isAlpha *[16]byte)",
				func(v isa) { unrollNetwork(v, t, network.Column(image.Pt(3, 3), 4), true) },
			})
		}
	}
	return all
}

// keyOrder returns the instructions for the lesser and the greater of two keys.
func keyOrder(t sample) [2]func(...operand.Op) {
	return [...][2]func(...operand.Op){u8: {asm.VPMINUB, asm.VPMAXUB}, u16: {asm.VPMINUW, asm.VPMAXUW}, f32: {asm.VPMINSD, asm.VPMAXSD}}[t]
}

// flipNegatives turns floats into keys and back, by inverting all but the sign of those that have one.
func flipNegatives(x, result vector) {
	asm.VPSRAD(operand.U8(31), x, result)
	asm.VPSRLD(operand.U8(1), result, result)
	asm.VXORPS(x, result, result)
}

func rekey(v isa, canonical bool) {
	dst, src := base("dst"), base("src")
	tidy := func(x vector) vector { return x }
	if canonical {
		zero, nan := v.zero(), v.splat("rankedNaN", 0x7fc00000)
		tidy = func(x vector) vector { return v.choose(v.compare(x, equal, x), v.apply(asm.VADDPS, zero, x), nan) }
	}
	overRow(length("dst"), v.bytes, []int{4, 1}, func(b block) {
		for k := range b.vectors {
			key := v.vector()
			flipNegatives(tidy(v.load(b.at(src, 1, k))), key)
			asm.VMOVUPS(key, b.at(dst, 1, k))
		}
	})
}

func exchangeSlots(v isa, t sample) {
	const slotBytes = 128
	slots, gates, count := base("slots"), base("gates"), length("gates")
	asm.SHRQ(operand.U8(2), count)
	repeat("gate", count, func() {
		places := []reg.Register{field(gates, 0), field(gates, 1), field(gates, 2), field(gates, 3)}
		slot := func(i, k int) operand.Mem { return block{places[i], 1, v.bytes}.at(slots, 1, k) }
		for k := range slotBytes / v.bytes {
			a, b := v.load(slot(0, k)), v.load(slot(1, k))
			for i, instruction := range keyOrder(t) {
				asm.VMOVUPS(v.apply(instruction, a, b), slot(2+i, k))
			}
		}
		advance(gates, 16)
	})
}

// unroller writes out a network. When registers run short, the value whose next use is farthest goes to the stack.
type unroller struct {
	isa
	*network.Network
	// uses has the gates that have yet to read each wire.
	uses      [][]int
	registers []vector
	held      []network.Wire
	// spilled has the place on the stack of the wires that have one.
	spilled map[network.Wire]operand.Mem
	free    []operand.Mem
	// columns has the offset of each column of inputs, and row points to row rowIndex of src.
	columns  []reg.Register
	src, row reg.Register
	rowIndex int
}

// unrollNetwork can take the bytes of alpha from the middle of each window.
func unrollNetwork(v isa, t sample, n *network.Network, keepsAlpha bool) {
	u := unroller{isa: v, Network: n, uses: make([][]int, n.Wires), spilled: map[network.Wire]operand.Mem{}, src: base("src"), row: asm.GP64(), rowIndex: -1}
	// One register is left for converting results.
	u.registers = each(v.bytes/2-1, func(int) vector { return v.vector() })
	u.held = slices.Repeat([]network.Wire{network.Unused}, len(u.registers))
	for i, g := range n.Gates {
		u.uses[g.A], u.uses[g.B] = append(u.uses[g.A], i), append(u.uses[g.B], i)
	}
	u.reserve(2 * n.Inputs.X * n.Inputs.Y)
	dst, ahead := base("dst"), base("ahead")
	isAlpha := u.free[0]
	if keepsAlpha {
		u.free = u.free[1:]
		asm.VMOVUPS(v.fourWords("isAlpha"), isAlpha)
	}
	overRow(integer("n"), v.bytes, []int{1}, func(b block) {
		u.columns = []reg.Register{b.index}
		for x := 1; x < n.Inputs.X; x++ {
			u.columns = append(u.columns, clone(u.columns[x-1]))
			asm.ADDQ(scalar("step"), u.columns[x])
		}
		rowOf := func(table reg.Register, y int) operand.Mem {
			asm.MOVQ(at(table, y*sliceBytes), u.row)
			u.rowIndex = -1
			return b.at(u.row, 1, 0)
		}
		for _, g := range n.Gates {
			for k, result := range u.gate(g, keyOrder(t)) {
				y := slices.Index(n.Outputs, [...]network.Wire{g.Low, g.High}[k])
				if y < 0 {
					continue
				}
				if key := result; t == f32 {
					result = v.vector()
					flipNegatives(key, result)
				} else if keepsAlpha {
					middle := rowOf(u.src, y+n.Inputs.X/2)
					middle.Index = u.columns[n.Inputs.X/2]
					result = v.apply(asm.VXORPS, middle, key)
					asm.VANDPS(isAlpha, result, result)
					asm.VXORPS(key, result, result)
				}
				asm.VMOVUPS(result, rowOf(dst, y))
				asm.PREFETCHT1(rowOf(ahead, y))
			}
		}
	})
}

// reserve makes aligned room on the stack for so many vectors.
func (u *unroller) reserve(vectors int) {
	start := address(asm.AllocLocal((vectors + 1) * u.bytes).Offset(u.bytes - 1))
	asm.ANDQ(operand.I32(-u.bytes), start)
	for k := vectors - 1; k >= 0; k-- {
		u.free = append(u.free, at(start, k*u.bytes))
	}
}

// gate returns the registers of the lesser and the greater value.
func (u *unroller) gate(g network.Gate, instructions [2]func(...operand.Op)) (results [2]vector) {
	a, b := u.fetch(g.A, g.B), u.fetch(g.B, g.A)
	wires, busy := [...]network.Wire{g.Low, g.High}, []network.Wire{g.A, g.B, g.Low}
	for k, w := range wires {
		if w == network.Unused {
			continue
		}
		if k == 1 || g.High == network.Unused {
			// The last instruction may overwrite its operands.
			u.finish(g.A)
			u.finish(g.B)
		}
		results[k] = u.claim(w, busy...)
		instructions[k](a, b, results[k])
	}
	return results
}

// finish counts a use of a wire, and after the last frees its register and its place on the stack.
func (u *unroller) finish(w network.Wire) {
	if u.uses[w] = u.uses[w][1:]; len(u.uses[w]) > 0 {
		return
	}
	u.held[slices.Index(u.held, w)] = network.Unused
	if place, ok := u.spilled[w]; ok {
		u.free = append(u.free, place)
	}
}

func (u *unroller) isInput(w network.Wire) bool { return int(w) < u.Inputs.X*u.Inputs.Y }

// fetch returns a register that holds w, and leaves the other wire where it is.
func (u *unroller) fetch(w, other network.Wire) vector {
	if i := slices.Index(u.held, w); i >= 0 {
		return u.registers[i]
	}
	register, from := u.claim(w, other), u.spilled[w]
	if u.isInput(w) {
		if y := int(w) / u.Inputs.X; y != u.rowIndex {
			asm.MOVQ(at(u.src, y*sliceBytes), u.row)
			u.rowIndex = y
		}
		from = operand.Mem{Base: u.row, Index: u.columns[int(w)%u.Inputs.X], Scale: 1}
	}
	asm.VMOVUPS(from, register)
	return register
}

// claim gives w a register that none of the busy wires has.
func (u *unroller) claim(w network.Wire, busy ...network.Wire) vector {
	best, farthest := 0, -1
	for i, old := range u.held {
		switch {
		case old == network.Unused || len(u.uses[old]) == 0 && !slices.Contains(busy, old):
			u.held[i] = w
			return u.registers[i]
		case !slices.Contains(busy, old) && u.uses[old][0] > farthest:
			best, farthest = i, u.uses[old][0]
		}
	}
	old := u.held[best]
	if _, saved := u.spilled[old]; !saved && !u.isInput(old) {
		u.spilled[old], u.free = u.free[len(u.free)-1], u.free[:len(u.free)-1]
		asm.VMOVUPS(u.registers[best], u.spilled[old])
	}
	u.held[best] = w
	return u.registers[best]
}
