package cpu

import (
	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	// narrowestLayers is the width in bytes below which a tile's rows are mostly overhead.
	narrowestLayers = 4 << 10
	// rowLoads is the most bytes that a tile loads between two looks at the context.
	rowLoads = 1 << 30
)

// flatLayers runs any [kernels.Flat] as layers that slide down a tile together,
// each keeping only the lines that later ones still need.
type flatLayers struct {
	flatBase
	layers []placedLayer
	// depth is the rows of the source, going down, whose extreme is a line of the first layer.
	depth int
	// lines counts those that all layers keep, loads their cells, and widest the cells of one.
	lines, loads, widest int
}

type placedLayer struct {
	layer
	// needed is the offsets from a pixel of the result at which the layer is computed.
	needed rect
	// live is the rows at which it holds any of the image.
	live span
	// The layer keeps size lines, which start at first in a tile's table.
	first, size int
	// slack is the pixels past a line's end that a comb may touch.
	slack int
}

// newest returns how far below a row of the result the line lies that is computed with it.
func (l *placedLayer) newest() int { return l.needed.y.Hi - 1 }

func (l *placedLayer) pixels(out span) int { return out.Len() + l.needed.x.Len() - 1 }

func newFlatLayers(routines *simd.Set, op kernels.Flat, in raster.Format, kept *simd.Kept) *flatLayers {
	p := &flatLayers{flatBase: newFlatBase(routines, op, in, kept), depth: 1}
	if slant, repeats := op.Slant(); repeats && slant == 0 {
		p.depth, op.Runs = len(op.Runs), op.Runs[:1]
	}
	p.loads, p.widest = p.depth, p.depth
	for _, l := range layersOf(op.Runs, in.PixelBytes()) {
		placed := placedLayer{layer: l}
		if l.cells == nil {
			placed.live = span{Lo: 1 - p.depth, Hi: in.Height}
		}
		for _, c := range l.cells {
			placed.live = placed.live.Union(shifted(p.layers[c.layer].live, -c.at.Y))
		}
		p.layers, p.loads, p.widest = append(p.layers, placed), p.loads+len(l.cells), max(p.widest, len(l.cells))
	}
	p.place()
	return p
}

// place works back from the result to what each layer must compute and keep.
func (p *flatLayers) place() {
	last := len(p.layers) - 1
	p.layers[last].needed = rect{upTo(1), upTo(1)}
	// read is the rows of each layer that its users read for one row of the result.
	read := make([]span, len(p.layers))
	for i := last; i >= 0; i-- {
		l := &p.layers[i]
		l.first, l.size = p.lines, max(min(read[i].Len(), l.live.Len()), 1)
		p.lines += l.size
		l.slack = max(l.slack, l.teeth*l.pitch)
		for _, c := range l.cells {
			from, x := &p.layers[c.layer], shifted(l.needed.x, c.at.X)
			x.Hi += max(l.teeth-1, 0) * l.pitch
			from.needed = from.needed.union(rect{x, shifted(l.needed.y, c.at.Y)})
			from.slack = max(from.slack, l.teeth*l.pitch+l.pitch)
			read[c.layer] = read[c.layer].Union(shifted(upTo(1), l.newest()+c.at.Y))
		}
	}
}

func (p *flatLayers) shape() shape {
	size, reach, pixel := p.bounds.Size(), p.reach(), p.format.PixelBytes()
	bytes := min(max(min(2*cachedBytes/p.lines, widestTile), narrowestLayers, 4*size.X*pixel), max(rowLoads/p.loads, cacheLine))
	return shape{
		samples: bytes / p.in.Size(), rows: max(64, 8*size.Y), fewestRows: size.Y, halo: p.halo(max(reach.X, reach.Y)),
		cost: 2 + p.loads*p.in.Size()/4,
		// Tiles that a pass narrows would be mostly margin.
		alone: size.X*pixel > fusedBytes,
	}
}

func (p *flatLayers) scratchBytes(out rect) int64 {
	total := int64(p.lines+p.widest) * sliceBytes
	for i := range p.layers {
		total += int64(p.layers[i].size) * int64(p.lineBytes(&p.layers[i], out.x))
	}
	return total
}

func (p *flatLayers) lineBytes(l *placedLayer, out span) int {
	return (ceil.Div((l.pixels(out)+l.slack)*p.format.PixelBytes(), cacheLine) | 1) * cacheLine
}

// layersTile is a tile of a [flatLayers] in the making.
type layersTile struct {
	*flatLayers
	dst           view
	original, src *view
	held, table   [][]byte
}

func (p *flatLayers) run(s *scratch, dst view, src []view) error {
	t := layersTile{p, dst, &src[0], &src[len(src)-1], s.table(p.lines), s.table(p.widest)}
	start := dst.y.Lo
	for i := range p.layers {
		l := &p.layers[i]
		for k := range l.size {
			t.held[l.first+k] = take[byte](s, p.lineBytes(l, dst.x))
		}
		start = min(start, dst.y.Lo+l.needed.y.Lo-l.newest())
	}
	t.emptyMargins()
	for y := start; y < dst.y.Hi; y++ {
		if err := s.ctx.Err(); err != nil {
			return err
		}
		t.step(y)
	}
	return nil
}

// columns returns those that the lines of the image hold, and those of them that are inside it.
func (t *layersTile) columns() (all, inside span) {
	all = swept(t.layers[0].needed, t.dst.rect).x
	return all, clip(all, upTo(t.format.Width))
}

func (t *layersTile) emptyMargins() {
	all, inside := t.columns()
	for _, line := range t.held[t.layers[0].first:] {
		line = line[:all.Len()*t.dst.pixel]
		t.empty(line[:min((inside.Lo-all.Lo)*t.dst.pixel, len(line))])
		t.empty(line[max(inside.Hi-all.Lo, 0)*t.dst.pixel:])
	}
}

func (t *layersTile) line(l *placedLayer, y int) []byte {
	if l.size == 1 {
		return t.held[l.first]
	}
	return t.held[l.first+int(uint32(y-l.live.Lo)%uint32(l.size))]
}

// step computes the newest line of each layer for row y of the result, which may lie above the tile.
func (t *layersTile) step(y int) {
	all, inside := t.columns()
	last, ahead := len(t.layers)-1, t.src.rowIfHeld(y+t.layers[0].newest()+t.depth, inside)
	for i := range t.layers[:last] {
		l := &t.layers[i]
		row := y + l.newest()
		if row < max(l.live.Lo, t.dst.y.Lo+l.needed.y.Lo) || row >= l.live.Hi {
			continue
		}
		line, n := t.line(l, row), l.pixels(t.dst.x)*t.dst.pixel
		switch {
		case i == 0 && inside.Len() > 0:
			t.order.Rows(line[(inside.Lo-all.Lo)*t.dst.pixel:][:inside.Len()*t.dst.pixel], t.sourceOf(row, inside), t.dst.rowIfHeld(y, t.dst.x))
		case l.teeth > 0:
			stride := l.pitch * t.dst.pixel
			t.order.Comb(line[:ceil.To(n, stride*l.teeth)], t.cellsOf(l, row)[0], stride, l.teeth)
		case i > 0:
			t.order.Rows(line[:n], t.cellsOf(l, row), ahead)
			ahead = nil
		}
	}
	if l := &t.layers[last]; y >= t.dst.y.Lo {
		t.finish(&t.dst, t.original, y, t.cellsOf(l, y), ahead)
	}
}

// sourceOf returns the rows whose extreme is some columns of a row of the first layer.
func (t *layersTile) sourceOf(y int, x span) [][]byte {
	top, pix, stride := max(y, 0), t.src.pix, t.src.stride
	rows, at := t.table[:min(y+t.depth, t.format.Height)-top], t.src.downFrom(x.Lo, top).First
	for k := range rows {
		rows[k] = pix[at+k*stride:]
	}
	return rows
}

// cellsOf returns the lines whose extreme is a row of a layer.
func (t *layersTile) cellsOf(l *placedLayer, y int) [][]byte {
	rows, pixel := t.table[:0], t.dst.pixel
	// The cells of one line of a layer are neighbours.
	for cells := l.cells; len(cells) > 0; {
		first, from, n := cells[0], &t.layers[cells[0].layer], 1
		for n < len(cells) && cells[n].layer == first.layer && cells[n].at.Y == first.at.Y {
			n++
		}
		if row := y + first.at.Y; from.live.Lo <= row && row < from.live.Hi {
			line, left := t.line(from, row), l.needed.x.Lo-from.needed.x.Lo
			for _, c := range cells[:n] {
				rows = append(rows, line[(left+c.at.X)*pixel:])
			}
		}
		cells = cells[n:]
	}
	if len(rows) == 0 {
		rows = append(rows, t.line(l, y))
		t.empty(rows[0])
	}
	return rows
}
