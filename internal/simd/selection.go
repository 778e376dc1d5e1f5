package simd

import (
	"image"
	"math"
	"sync"

	"github.com/gpuimg/gpuimg/internal/network"
	"github.com/gpuimg/gpuimg/raster"
)

// slotBytes is how much of a row an interpreted network works on at once.
const slotBytes = 128

// selectionRoutines are indexed by raster.Sample - 1, and then by radius - 1.
type selectionRoutines struct {
	// colourMedian is indexed by raster.Sample - 1. Like median, it has no plain Go version.
	colourMedian     [2]func(dst, src, ahead [][]byte, n, step int, isAlpha *Mask)
	toKeys, fromKeys func(dst, src []byte)
	exchange         [3]func(slots []byte, gates []uint32, size int)
	// median is written out from the networks that exchange follows, so plain Go has none.
	median [3][3]func(dst, src, ahead [][]byte, n, step int)
}

func portableSelections() selectionRoutines {
	return selectionRoutines{
		toKeys: toKeysGo, fromKeys: fromKeysGo,
		exchange: [...]func([]byte, []uint32, int){exchangeGo[uint8], exchangeGo[uint16], exchangeGo[int32]},
	}
}

// ToKeys turns float32 samples into int32 keys that sort alike. NaN becomes the key of
// 0x7fc00000, above that of +Inf, and both zeros become 0.
func (s *Set) ToKeys(dst, src []byte) { s.fit(len(dst)).selections.toKeys(dst, src[:len(dst)]) }

// FromKey returns the bits of the float32 that has the given key.
func FromKey(key uint32) uint32 { return key ^ uint32(int32(key)>>31)>>1 }

func toKeysGo(dst, src []byte) {
	keys := raster.Cast[uint32](dst)
	for i, v := range raster.Cast[float32](src) {
		switch {
		case v == 0:
			keys[i] = 0
		case math.IsNaN(float64(v)):
			keys[i] = 0x7fc00000
		default:
			// The mapping is its own inverse.
			keys[i] = FromKey(math.Float32bits(v))
		}
	}
}

func fromKeysGo(dst, src []byte) {
	bits := raster.Cast[uint32](dst)
	for i, key := range raster.Cast[uint32](src) {
		bits[i] = FromKey(key)
	}
}

// Selector finds one rank in each of a few windows that lie one below the other.
type Selector struct {
	sample raster.Sample
	inputs image.Point
	// radius is that of a median that has a routine of its own, or else 0.
	radius int
	// gates has the offsets of four slots for each gate, in the order of a [network.Gate]. The inputs have the first slots.
	gates, outputs []uint32
	size           int
}

// medians holds a *Selector for each window, since building one takes longer than filtering
// a thumbnail. Networks suit few windows, but those have too many other ranks to keep.
var medians sync.Map

// NewSelector returns the selector of the sample at index, counted from the least.
func NewSelector(window image.Point, index int, sample raster.Sample) *Selector {
	kept, ok := medians.Load(window)
	if isMedian := index == window.X*window.Y/2; !isMedian || !ok {
		if kept = buildSelector(window, index); isMedian {
			medians.Store(window, kept)
		}
	}
	p := *kept.(*Selector)
	p.sample = sample
	return &p
}

func buildSelector(window image.Point, index int) *Selector {
	n := network.Column(window, index)
	p := &Selector{inputs: n.Inputs}
	if r := window.X / 2; window == image.Pt(2*r+1, 2*r+1) && index == window.X*window.Y/2 && r <= len(selectionRoutines{}.median[0]) {
		p.radius = r
	}
	p.assign(n)
	return p
}

// assign gives each wire a slot, which another takes after its last use.
func (p *Selector) assign(n *network.Network) {
	uses, slot, free := make([]int, n.Wires), make([]uint32, n.Wires), []uint32(nil)
	for _, g := range n.Gates {
		uses[g.A]++
		uses[g.B]++
	}
	for w := range n.Inputs.X * n.Inputs.Y {
		slot[w], p.size = uint32(p.size), p.size+slotBytes
	}
	waste := uint32(p.size)
	p.size += slotBytes
	for _, g := range n.Gates {
		for _, w := range [...]network.Wire{g.A, g.B} {
			p.gates = append(p.gates, slot[w])
			if uses[w]--; uses[w] == 0 {
				free = append(free, slot[w])
			}
		}
		for _, w := range [...]network.Wire{g.Low, g.High} {
			switch last := len(free) - 1; {
			case w == network.Unused:
				p.gates = append(p.gates, waste)
				continue
			case last < 0:
				slot[w], p.size = uint32(p.size), p.size+slotBytes
			default:
				slot[w], free = free[last], free[:last]
			}
			p.gates = append(p.gates, slot[w])
		}
	}
	for _, w := range n.Outputs {
		p.outputs = append(p.outputs, slot[w])
	}
}

// Rows returns the number of rows that [Set.Select] writes, and the number that it reads.
func (p *Selector) Rows() (dst, src int) { return len(p.outputs), p.inputs.Y }

// Scratch returns the bytes that [Set.Select] works in.
func (p *Selector) Scratch() int { return p.size }

// SelectCost returns the rough number of cycles that [Set.Select] takes for each sample.
func (s *Set) SelectCost(p *Selector) int {
	perGate, lanes := 2, max(s.vector/p.sample.Size(), 1)
	if p.radius > 0 && s.tier > Go {
		perGate = 1
	}
	return 1 + perGate*len(p.gates)/4/len(p.outputs)/lanes
}

// Select fills n bytes of each row of dst. The window of byte i of row y starts at byte i of row y of src, and
// its columns are step bytes apart. Float32 samples are read as [Set.ToKeys] gives them. The cache
// may be asked for a row of ahead for each of dst.
func (s *Set) Select(dst, src, ahead [][]byte, n, step int, p *Selector, scratch []byte) {
	p.needRows(dst, src, ahead, n, step)
	need(len(scratch) >= p.size)
	if fit := s.fit(n); p.radius > 0 && fit.tier > Go {
		fit.selections.median[p.sample-1][p.radius-1](dst, src, ahead, n, step)
		return
	}
	for start := 0; start < n; start += slotBytes {
		size, slots := min(slotBytes, n-start), scratch
		for _, row := range src {
			for x := range p.inputs.X {
				copy(slots[:size], row[start+x*step:])
				slots = slots[slotBytes:]
			}
		}
		if len(p.gates) > 0 {
			s.selections.exchange[p.sample-1](scratch, p.gates, size)
		}
		for y, slot := range p.outputs {
			if to, from := dst[y][start:][:size], scratch[slot:][:size]; p.sample.IsFloat() {
				s.fit(size).selections.fromKeys(to, from)
			} else {
				copy(to, from)
			}
		}
	}
}

func (p *Selector) needRows(dst, src, ahead [][]byte, n, step int) {
	need(len(dst) == len(p.outputs) && len(src) == p.inputs.Y && len(ahead) >= len(dst) && step >= 0)
	needAll(dst, 0, n)
	needAll(src, 0, n+(p.inputs.X-1)*step)
}

// SelectColours is [Set.Select], but takes the bits that isAlpha has set from the middle of each window. It does nothing, and
// returns false, but for vectors of the 3x3 median of integers. That alone is so quick that a second pass would show.
func (s *Set) SelectColours(dst, src, ahead [][]byte, n, step int, p *Selector, isAlpha *Mask) bool {
	fit := s.fit(n)
	if p.radius != 1 || p.sample.IsFloat() || !fit.Fuses() {
		return false
	}
	p.needRows(dst, src, ahead, n, step)
	fit.selections.colourMedian[p.sample-1](dst, src, ahead, n, step, isAlpha)
	return true
}

// exchangeGo runs gates on the first size bytes of their slots. The vector routines do all of each slot.
func exchangeGo[T uint8 | uint16 | int32](slots []byte, gates []uint32, size int) {
	slot := func(offset uint32) []T { return raster.Cast[T](slots[offset:][:size]) }
	for ; len(gates) >= 4; gates = gates[4:] {
		a := slot(gates[0])
		b, low, high := slot(gates[1])[:len(a)], slot(gates[2])[:len(a)], slot(gates[3])[:len(a)]
		for i := range a {
			x, y := int(a[i]), int(b[i])
			low[i], high[i] = T(min(x, y)), T(max(x, y))
		}
	}
}
