package network

import (
	"image"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
)

// evaluate fills the wires after the inputs.
func evaluate(n *Network, wires []uint64, gate func(a, b uint64) (low, high uint64)) {
	for _, g := range n.Gates {
		low, high := gate(wires[g.A], wires[g.B])
		if g.Low != Unused {
			wires[g.Low] = low
		}
		if g.High != Unused {
			wires[g.High] = high
		}
	}
}

// inputsOf returns the inputs in the window of an output.
func inputsOf(n *Network, window image.Point, output int) (inputs []int) {
	across := n.Inputs.X - window.X + 1
	for i := range window.X * window.Y {
		inputs = append(inputs, (output/across+i/window.X)*n.Inputs.X+output%across+i%window.X)
	}
	return inputs
}

func TestSelectEqualsSorting(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 1500 {
		window := image.Pt(1+rng.IntN(11), 1+rng.IntN(11))
		tile, index := image.Pt(1+rng.IntN(window.X), 1+rng.IntN(window.Y+3)), rng.IntN(window.X*window.Y)
		n := Select(window, tile, index)
		wires := make([]uint64, n.Wires)
		for i := range wires {
			wires[i] = rng.Uint64N(300)
		}
		evaluate(n, wires, func(a, b uint64) (uint64, uint64) { return min(a, b), max(a, b) })
		for k, out := range n.Outputs {
			var samples []uint64
			for _, i := range inputsOf(n, window, k) {
				samples = append(samples, wires[i])
			}
			if slices.Sort(samples); wires[out] != samples[index] {
				t.Fatalf("rank %d of %v, tile %v: output %d is %d, want %d", index, window, tile, k, wires[out], samples[index])
			}
		}
	}
}

// prove tries each output on every window of zeros and ones, 64 at a time. A network that
// passes is right on all values, since minima and maxima commute with every threshold.
func prove(t *testing.T, window, tile image.Point, index int) {
	t.Helper()
	count := window.X * window.Y
	var patterns [6]uint64
	results := make([]uint64, count)
	for lane := range uint64(64) {
		for i := range patterns {
			patterns[i] |= lane >> i & 1 << lane
		}
		for ones := range results {
			if count-ones-bits.OnesCount64(lane) <= index {
				results[ones] |= 1 << lane
			}
		}
	}
	for k := range tile.X * tile.Y {
		n := Select(window, tile, index)
		inputs := inputsOf(n, window, k)
		n.Outputs = n.Outputs[k : k+1]
		n.Gates = cone(t, n, inputs)
		wires := make([]uint64, n.Wires)
		for rest := range uint64(1) << (count - len(patterns)) {
			for i, w := range inputs {
				if i < len(patterns) {
					wires[w] = patterns[i]
				} else {
					wires[w] = -(rest >> (i - len(patterns)) & 1)
				}
			}
			evaluate(n, wires, func(a, b uint64) (uint64, uint64) { return a & b, a | b })
			if wires[n.Outputs[0]] != results[bits.OnesCount64(rest)] {
				t.Fatalf("rank %d of %v, tile %v: output %d is wrong on inputs %b", index, window, tile, k, rest)
			}
		}
	}
}

// cone returns the gates that the first output depends on, and checks that they read no other inputs than those given.
func cone(t *testing.T, n *Network, inputs []int) (gates []Gate) {
	t.Helper()
	read := map[Wire]bool{n.Outputs[0]: true}
	for _, g := range slices.Backward(n.Gates) {
		if read[g.Low] || read[g.High] {
			gates, read[g.A], read[g.B] = append(gates, g), true, true
		}
	}
	for i := range n.Inputs.X * n.Inputs.Y {
		if read[Wire(i)] && !slices.Contains(inputs, i) {
			t.Fatalf("input %d is outside the window", i)
		}
	}
	slices.Reverse(gates)
	return gates
}

func TestOnAllZerosAndOnes(t *testing.T) {
	for index := range 9 {
		prove(t, image.Pt(3, 3), image.Pt(1, 4), index)
		prove(t, image.Pt(3, 3), image.Pt(2, 2), index)
	}
	prove(t, image.Pt(5, 5), image.Pt(1, 4), 12)
}

// TestMergeOnAllZerosAndOnes proves the step that networks too large to try whole are made of.
func TestMergeOnAllZerosAndOnes(t *testing.T) {
	const longest = 40
	for lengths := range longest * longest {
		p, q := 1+lengths/longest, 1+lengths%longest
		b, inputs := builder{Network: &Network{Wires: p + q}}, make([]Wire, p+q)
		for i := range inputs {
			inputs[i] = Wire(i)
		}
		merged := b.merge(inputs[:p], inputs[p:])
		wires := make([]uint64, b.Wires)
		// Lane j has j zeros in the second list, or all that it holds.
		for zeros := range p + 1 {
			for i := range p {
				wires[i] = -uint64(min(max(i+1-zeros, 0), 1))
			}
			for i := range q {
				wires[p+i] = 2<<i - 1
			}
			evaluate(b.Network, wires, func(a, b uint64) (uint64, uint64) { return a & b, a | b })
			for i, w := range merged {
				if want := uint64(1)<<max(i+1-zeros, 0) - 1; (wires[w]^want)<<(63-q) != 0 {
					t.Fatalf("lists of %d and %d: result %d is wrong with %d zeros in the first", p, q, i, zeros)
				}
			}
		}
	}
}
