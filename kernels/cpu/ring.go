package cpu

// ring holds a window of lines that slides down a tile.
type ring struct {
	// slots is laid out three times over, so that any window and the lines
	// that a routine looks ahead to are a slice of it.
	slots [][]byte
	// The window is size lines, and ends before line end.
	size, end int
}

func newRing(s *scratch, size int, newSlot func() []byte) ring {
	r := ring{slots: s.table(3 * size), size: size}
	for k := range size {
		slot := newSlot()
		r.slots[k], r.slots[size+k], r.slots[2*size+k] = slot, slot, slot
	}
	return r
}

// advance moves the window to start at line i, and returns the first of its
// lines that the caller must fill.
func (r *ring) advance(i int) int {
	first := max(r.end, i)
	r.end = i + r.size
	return first
}

// from returns the slots of line i and those after it.
func (r *ring) from(i int) [][]byte { return r.slots[uint32(i)%uint32(r.size):] }
