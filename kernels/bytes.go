package kernels

import "unsafe"

// Bytes estimates the host memory that the graph itself holds: its images, taps and
// band matrices, each once however many nodes share it, and what a device keeps for each node.
func (g *Graph) Bytes() int64 {
	const perNode = 4 << 10
	t := tally{total: perNode * int64(len(g.Nodes)-1), seen: map[unsafe.Pointer]bool{}}
	for _, node := range g.Nodes[1:] {
		switch op := node.Op.(type) {
		case Given:
			count(&t, op.Image.Pix)
		case Stencil:
			count(&t, op.Taps)
		case Tiled:
			count(&t, op.Taps)
		case Banded:
			for _, m := range []*BandMatrix{op.X, op.Y} {
				count(&t, m.Rows)
				count(&t, m.Weights)
			}
		}
	}
	return t.total
}

type tally struct {
	total int64
	seen  map[unsafe.Pointer]bool
}

func count[T byte | float32 | Tap | BandRow](t *tally, items []T) {
	if first := unsafe.Pointer(unsafe.SliceData(items)); !t.seen[first] {
		var item T
		t.seen[first], t.total = true, t.total+int64(len(items))*int64(unsafe.Sizeof(item))
	}
}
