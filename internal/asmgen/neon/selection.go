package main

import (
	"fmt"
	"image"
	"maps"
	"slices"

	"github.com/gpuimg/gpuimg/internal/network"
)

func selections() []routine {
	all := []routine{
		{"toKeys", "selections.toKeys", "func(dst, src []byte)", func() { rekey(canonical) }},
		{"fromKeys", "selections.fromKeys", "func(dst, src []byte)", func() { rekey(func(x vector) vector { return x }) }},
	}
	for i, t := range samples {
		all = append(all, routine{"exchange" + t.String(), fmt.Sprintf("selections.exchange[%d]", i), "func(slots []byte, gates []uint32, size int)", t.exchange})
		for j, side := range []int{3, 5, 7} {
			name, field := fmt.Sprintf("median%d%v", side, t), fmt.Sprintf("selections.median[%d][%d]", i, j)
			all = append(all, routine{name, field, "func(dst, src, ahead [][]byte, n, step int)", func() { t.unroll(network.Column(image.Pt(side, side), side*side/2)) }})
		}
	}
	return all
}

// keyOrder returns the instructions for the lesser and the greater of two keys.
func (s sample) keyOrder() [2]instruction {
	if s == f32 {
		return [...]instruction{smin.on(4), smax.on(4)}
	}
	return [...]instruction{umin.on(int(s)), umax.on(int(s))}
}

// flipNegatives turns floats into keys and back, by inverting all but the sign of those that have one.
func flipNegatives(x vector) vector { return eor.of(x, ushr(4, 1).of(sshr(4, 31).of(x))) }

// canonical leaves one zero and one NaN.
func canonical(x vector) vector {
	return bif.into(fadd.of(x, zero()), splat(4, 0x7fc00000), fcmeq.of(x, x))
}

func rekey(tidy func(vector) vector) {
	apply(compute("LSR", immediate(2), length("dst")), func(x vector) vector { return flipNegatives(tidy(x)) })
}

func (s sample) exchange() {
	const slotBytes = 128
	slots, gate := base("slots"), base("gates")
	repeat(compute("LSR", immediate(2), length("gates")), func() {
		slot := func(i int) memory { return slots.indexed(gate.field(i), 1).at(0) }
		a, b := load(slot(0), slotBytes), load(slot(1), slotBytes)
		for i, keep := range s.keyOrder() {
			store(each(len(a), func(k int) vector { return keep.of(a[k], b[k]) }), slot(2+i))
		}
		gate.advance(16)
	})
}

// heldWires leaves registers for a gate's results, and for turning keys into floats.
const heldWires = 27

// wiring has the values of a network. When registers run short, the one whose next use is farthest goes to the stack.
type wiring struct {
	// uses has the gates that have yet to read each wire.
	uses [][]int
	held map[network.Wire]vector
	// loads fetch the inputs and the spilled wires. Next is the first free place on the stack.
	loads map[network.Wire]func() vector
	next  memory
}

func (s sample) unroll(n *network.Network) {
	w := wiring{uses: make([][]int, n.Wires), held: map[network.Wire]vector{}, loads: map[network.Wire]func() vector{}}
	for i, g := range n.Gates {
		w.uses[g.A], w.uses[g.B] = append(w.uses[g.A], i), append(w.uses[g.B], i)
	}
	dst, src, ahead, step := base("dst"), base("src"), base("ahead"), integer("step")
	w.next = reserve(0).at(0)
	overRow(integer("n"), []int{vectorBytes}, func(b block) {
		columns, rows := []scalar{b.index}, make([]scalar, n.Inputs.Y)
		for x := 1; x < n.Inputs.X; x++ {
			columns = append(columns, columns[x-1].indexed(step, 1))
		}
		for i := range n.Inputs.X * n.Inputs.Y {
			w.loads[network.Wire(i)] = func() vector {
				y := i / n.Inputs.X
				if rows[y].group == nil {
					rows[y] = src.row(y)
				}
				return ldr.at(newVector(), rows[y], columns[i%n.Inputs.X])
			}
		}
		for _, g := range n.Gates {
			w.gate(g, s.keyOrder(), func(wire network.Wire, x vector) {
				if y := slices.Index(n.Outputs, wire); y >= 0 {
					if s == f32 {
						x = flipNegatives(x)
					}
					store([]vector{x}, b.in(dst.row(y), 1))
					prefetch(b.in(ahead.row(y), 1), b.n)
				}
			})
		}
	})
	growFrame(w.next.offset)
}

// gate tells made of each result.
func (w *wiring) gate(g network.Gate, order [2]instruction, made func(network.Wire, vector)) {
	a, b := w.fetch(g.A), w.fetch(g.B)
	w.finish(g.A)
	w.finish(g.B)
	for k, wire := range [...]network.Wire{g.Low, g.High} {
		if wire == network.Unused {
			continue
		}
		x := order[k].of(a, b)
		if made(wire, x); len(w.uses[wire]) > 0 {
			w.hold(wire, x)
		}
	}
}

func (w *wiring) fetch(wire network.Wire) vector {
	x, ok := w.held[wire]
	if !ok {
		x = w.loads[wire]()
		w.hold(wire, x)
	}
	return x
}

func (w *wiring) finish(wire network.Wire) {
	if w.uses[wire] = w.uses[wire][1:]; len(w.uses[wire]) == 0 {
		delete(w.held, wire)
	}
}

func (w *wiring) hold(wire network.Wire, x vector) {
	if w.held[wire] = x; len(w.held) <= heldWires {
		return
	}
	farthest := slices.MaxFunc(slices.Sorted(maps.Keys(w.held)), func(a, b network.Wire) int { return w.uses[a][0] - w.uses[b][0] })
	if w.loads[farthest] == nil {
		place := w.next
		store([]vector{w.held[farthest]}, place)
		w.loads[farthest], w.next = func() vector { return fetch(place, vectorBytes) }, place.plus(vectorBytes)
	}
	delete(w.held, farthest)
}
