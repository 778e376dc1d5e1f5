package cpu

import (
	"image"
	"slices"

	"github.com/gpuimg/gpuimg/kernels"
)

// slottedReach is the radius past which margins take longer than a [flatLayers] does.
const slottedReach = 64

// slotted is the layers of a shape within [slottedReach], each computed whole in one of a few slots of memory.
type slotted struct {
	layers []slottedLayer
	// loads counts the cells of all layers.
	slots, loads int
}

type slottedLayer struct {
	// needed is the offsets in bytes from a sample of the result at which the layer is computed.
	needed span
	slot   int
	cells  []slottedCell
}

// slottedCell is where in a slot the bytes start that the first of a layer is made from.
type slottedCell struct{ slot, at int }

// newSlotted takes the bytes of a step along and of a step down. The image has slot 0 to itself, with room for the whole reach.
func newSlotted(op kernels.Flat, step image.Point) slotted {
	offset := func(at image.Point) int { return at.X*step.X + at.Y*step.Y }
	// No shape this small is so wide that pixels of one byte would get a comb.
	layers := layersOf(op.Runs, 1)
	p, lastUse := slotted{layers: make([]slottedLayer, len(layers))}, make([]int, len(layers))
	p.layers[0].needed, lastUse[0] = widen(upTo(1), offset(reachOf(op.Bounds()))), len(layers)
	p.layers[len(layers)-1].needed = upTo(1)
	for i, l := range slices.Backward(layers) {
		for _, c := range l.cells {
			from := &p.layers[c.layer]
			from.needed, lastUse[c.layer] = from.needed.Union(shifted(p.layers[i].needed, offset(c.at))), max(lastUse[c.layer], i)
		}
	}
	busyUntil := slices.Repeat([]int{-1}, len(layers))
	for i := range p.layers {
		l := &p.layers[i]
		l.slot = slices.IndexFunc(busyUntil, func(user int) bool { return user < i })
		busyUntil[l.slot], p.slots, p.loads = lastUse[i], max(p.slots, l.slot+1), p.loads+len(layers[i].cells)
		for _, c := range layers[i].cells {
			from := &p.layers[c.layer]
			l.cells = append(l.cells, slottedCell{from.slot, l.needed.Lo + offset(c.at) - from.needed.Lo})
		}
	}
	return p
}

// margin returns the bytes of the image before the first sample of the result, and after the last.
func (p *slotted) margin() int { return -p.layers[0].needed.Lo }

// terms returns the runs whose extreme is the layer, at the start of a table.
func (l *slottedLayer) terms(table, slots [][]byte) [][]byte {
	for k, c := range l.cells {
		table[k] = slots[c.slot][c.at:]
	}
	return table[:len(l.cells)]
}
