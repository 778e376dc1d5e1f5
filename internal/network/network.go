// Package network builds networks of minima and maxima that find one rank in each of
// a tile of overlapping windows. What the windows have in common is sorted once, and
// a value is dropped as soon as it can be the result of none of them.
package network

import (
	"image"
	"math/bits"
	"slices"
)

// Wire names a value. The inputs come first, row by row.
type Wire int32

// Unused stands for a result of a [Gate] that nothing reads.
const Unused Wire = -1

// Gate gives the lesser of A and B as Low and the greater as High.
type Gate struct{ A, B, Low, High Wire }

// Network is gates in an order in which they can run. Each wire is written once.
type Network struct {
	// Inputs is the size of the block of samples that the tile's windows cover.
	Inputs image.Point
	Gates  []Gate
	// Outputs has the result of each window, row by row.
	Outputs []Wire
	// Wires is more than any wire's number.
	Wires int
}

// Select returns the network that finds the sample at index, counted from the least, in
// tile.X by tile.Y windows that lie one sample apart. The tile is no wider than the
// window, and does best if its sides are powers of two.
func Select(window, tile image.Point, index int) *Network {
	n := &Network{Inputs: window.Add(tile).Sub(image.Pt(1, 1)), Outputs: make([]Wire, tile.X*tile.Y)}
	n.Wires = n.Inputs.X * n.Inputs.Y
	b := builder{n, window, tile, index, map[image.Rectangle]run{}}
	b.start(image.Rectangle{Max: tile})
	n.prune()
	return n
}

// Column is [Select] for vectors that lie along rows. Its tile is one wide, and 4 or 8 tall.
func Column(window image.Point, index int) *Network {
	return Select(window, image.Pt(1, min(max(window.Y/4*4, 4), 8)), index)
}

// Operations returns the number of minima and maxima.
func (n *Network) Operations() int {
	count := 2 * len(n.Gates)
	for _, g := range n.Gates {
		if g.Low == Unused || g.High == Unused {
			count--
		}
	}
	return count
}

// prune removes what no output depends on.
func (n *Network) prune() {
	read := make([]bool, n.Wires)
	for _, w := range n.Outputs {
		read[w] = true
	}
	for i := range slices.Backward(n.Gates) {
		g := &n.Gates[i]
		if read[g.Low] || read[g.High] {
			read[g.A], read[g.B] = true, true
		}
		for _, w := range []*Wire{&g.Low, &g.High} {
			if !read[*w] {
				*w = Unused
			}
		}
	}
	n.Gates = slices.DeleteFunc(n.Gates, func(g Gate) bool { return g.Low == Unused && g.High == Unused })
}

// run is those of size sorted samples that may yet be a result. So many below them were dropped.
type run struct {
	wires       []Wire
	below, size int
}

type builder struct {
	*Network
	window, tile image.Point
	index        int
	sorted       map[image.Rectangle]run
}

// core returns the inputs that all the windows of some outputs hold.
func (b *builder) core(outputs image.Rectangle) image.Rectangle {
	return image.Rectangle{outputs.Max.Sub(image.Pt(1, 1)), outputs.Min.Add(b.window)}
}

// start finds some outputs. If they are too far apart to have a core, their halves share only sorted parts.
func (b *builder) start(outputs image.Rectangle) {
	if core := b.core(outputs); !core.Empty() {
		b.divide(outputs, b.sort(core))
		return
	}
	upper, lower := outputs, outputs
	upper.Max.Y, lower.Min.Y = outputs.Min.Y+outputs.Dy()/2, outputs.Min.Y+outputs.Dy()/2
	b.start(upper)
	b.start(lower)
}

// divide finds some outputs from their sorted core. Each half of them has a core that is larger by a strip.
func (b *builder) divide(outputs image.Rectangle, core run) {
	first, second, before, after := outputs, outputs, b.core(outputs), b.core(outputs)
	switch size := outputs.Size(); {
	case size.X*size.Y == 1:
		b.Outputs[outputs.Min.Y*b.tile.X+outputs.Min.X] = core.wires[0]
		return
	case size.X > size.Y:
		first.Max.X, second.Min.X = outputs.Min.X+size.X/2, outputs.Min.X+size.X/2
		before.Min.X, before.Max.X = b.core(first).Min.X, before.Min.X
		after.Min.X, after.Max.X = after.Max.X, b.core(second).Max.X
	default:
		first.Max.Y, second.Min.Y = outputs.Min.Y+size.Y/2, outputs.Min.Y+size.Y/2
		before.Min.Y, before.Max.Y = b.core(first).Min.Y, before.Min.Y
		after.Min.Y, after.Max.Y = after.Max.Y, b.core(second).Max.Y
	}
	b.divide(first, b.join(core, b.sort(before)))
	b.divide(second, b.join(core, b.sort(after)))
}

// sort cuts a block of inputs at the same places as the others that overlap it, so that they share parts.
func (b *builder) sort(r image.Rectangle) run {
	if known, ok := b.sorted[r]; ok {
		return known
	}
	first, second := r, r
	switch {
	case r.Dx()*r.Dy() == 1:
		return run{[]Wire{Wire(r.Min.Y*b.Inputs.X + r.Min.X)}, 0, 1}
	case r.Dx() == 1 || r.Dy() > 1 && (b.tile.X == 1 || r.Dy() <= r.Dx()):
		first.Max.Y = cut(r.Min.Y, r.Max.Y, b.tile.Y)
		second.Min.Y = first.Max.Y
	default:
		first.Max.X = cut(r.Min.X, r.Max.X, b.tile.X)
		second.Min.X = first.Max.X
	}
	b.sorted[r] = b.join(b.sort(first), b.sort(second))
	return b.sorted[r]
}

// cut returns a place near the middle of lo to hi, at a power of two from lo if the tile is that large.
func cut(lo, hi, tile int) int {
	return lo + min(max((hi-lo)/2, min(1<<(bits.Len(uint(hi-lo-1))-1), tile/2)), hi-lo-1)
}

// join merges two runs, and drops the samples that have too many others on one side.
func (b *builder) join(x, y run) run {
	wires, below, size := b.merge(x.wires, y.wires), x.below+y.below, x.size+y.size
	unseen := b.window.X*b.window.Y - size
	lo, hi := max(b.index-unseen-below, 0), min(b.index+1-below, len(wires))
	return run{wires[lo:hi], below + lo, size}
}

// merge is Batcher's odd-even merge, for any two lengths.
func (b *builder) merge(x, y []Wire) []Wire {
	switch {
	case len(x) == 0 || len(y) == 0:
		return slices.Concat(x, y)
	case len(x) == 1 && len(y) == 1:
		return b.exchange(nil, x[0], y[0])
	}
	evens, odds := b.merge(alternate(x), alternate(y)), b.merge(alternate(x[1:]), alternate(y[1:]))
	merged, pairs := []Wire{evens[0]}, min(len(evens)-1, len(odds))
	for i := range pairs {
		merged = b.exchange(merged, odds[i], evens[i+1])
	}
	return slices.Concat(merged, odds[pairs:], evens[pairs+1:])
}

// exchange adds a gate, and appends its results to a list.
func (b *builder) exchange(list []Wire, x, y Wire) []Wire {
	g := Gate{x, y, Wire(b.Wires), Wire(b.Wires + 1)}
	b.Gates, b.Wires = append(b.Gates, g), b.Wires+2
	return append(list, g.Low, g.High)
}

// alternate returns every second wire, from the first.
func alternate(wires []Wire) []Wire {
	half := make([]Wire, (len(wires)+1)/2)
	for i := range half {
		half[i] = wires[2*i]
	}
	return half
}
