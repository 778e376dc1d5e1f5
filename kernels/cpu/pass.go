package cpu

import (
	"slices"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	// fusedBytes is the width of a tile's intermediate values, which must stay in cache.
	fusedBytes = 6 << 10
	// maxHalo is the overlap past which neighbouring tiles share a value rather
	// than each compute it.
	maxHalo = 2 * kernels.MaxReach
	// tileSamples is the size below which a tile's fixed costs show.
	tileSamples = 32 << 10
	// threadCost is the work, in a shape's units, that pays for waking a thread.
	threadCost = 2 << 20
	// tilesPerThread evens out threads that run at different speeds.
	tilesPerThread = 4
)

// pass is neighbouring stages that run tile by tile.
type pass struct {
	stages []*stage
	// slot names the memory that holds the result, which passes use in turn.
	slot int
	// columns is the width of a tile. It depends on the graph alone, which is why
	// bytes depend on neither bands nor threads.
	columns          int
	rows, fewestRows int
	// rowCost is the work in one row of the result.
	rowCost float64
	// anchored counts the rows of tiles from the top of the image, not of the band.
	anchored bool
	// whole is the grid of a Run that makes all of the program's result.
	whole grid
}

// plan cuts stages, which follow a source, into passes. A stage joins the pass
// of its users if they are all in one, so no tile computes a value twice.
func plan(source *stage, stages []*stage) []pass {
	places := make([]struct {
		// end is the last of the stage's pass, and halo that of all its users there together.
		end  *stage
		halo int
		// members is the stages of the pass that ends here.
		members []*stage
	}, len(stages)+1)
	for _, s := range slices.Backward(stages) {
		own, at := s.shape(), &places[s.index]
		if at.end == nil || at.end == s || own.alone {
			at.end, at.halo = s, 0
		}
		places[at.end.index].members = slices.Insert(places[at.end.index].members, 0, s)
		for _, in := range s.inputs {
			from := &places[in.index]
			from.halo = max(from.halo, at.halo+own.halo)
			coarse, shared := in.out.Pixels() < source.out.Pixels(), from.end != nil && from.end != at.end
			if from.end = at.end; shared || own.alone || in.out.Pixels() == 1 || own.halo > 0 && (coarse || from.halo > maxHalo) {
				from.end = in
			}
		}
	}
	var passes []pass
	for _, s := range stages {
		if at := &places[s.index]; at.end == s {
			passes = append(passes, newPass(at.members))
		}
	}
	assignSlots(passes)
	return passes
}

// assignSlots gives each pass the first slot whose value neither it nor a later one reads.
func assignSlots(passes []pass) {
	lastReader := make([]int, passes[len(passes)-1].last().index+1)
	for i, p := range passes {
		for _, s := range p.stages {
			for _, in := range s.inputs {
				lastReader[in.index] = i
			}
		}
	}
	busyUntil := slices.Repeat([]int{-1}, len(passes))
	for i := range passes {
		p := &passes[i]
		p.slot = slices.IndexFunc(busyUntil, func(reader int) bool { return reader < i })
		busyUntil[p.slot] = lastReader[p.last().index]
	}
}

func newPass(stages []*stage) pass {
	p := pass{stages: stages}
	out := p.out()
	columns := out.Width
	for i, s := range stages {
		shape := s.shape()
		if s != p.last() {
			columns = min(columns, max(int(fusedBytes*int64(out.Width)/int64(s.out.RowBytes())), 1))
		}
		if i > 0 {
			// The stages before this one compute its halo once for each tile.
			halo := min(shape.halo, maxHalo)
			shape.rows, shape.fewestRows = max(shape.rows, 4*halo), max(shape.fewestRows, halo)
		}
		widest := max(s.in.RowSamples(), s.out.RowSamples())
		columns = min(columns, max(int(int64(shape.samples)*int64(out.Width)/int64(widest)), 1))
		p.rows, p.fewestRows = max(p.rows, shape.rows), max(p.fewestRows, shape.fewestRows)
		p.rowCost += float64(shape.cost) * float64(s.out.Channels) * float64(max(s.in.Pixels(), s.out.Pixels())) / float64(out.Height)
	}
	if cell := p.last().shape().cell; cell.X > 0 {
		p.columns, p.rows, p.fewestRows, p.anchored = cell.X, cell.Y, cell.Y, true
		return p
	}
	p.columns = evenColumns(out.Width, columns)
	p.rows *= ceil.Div(tileSamples, p.rows*p.widestTileRow())
	return p
}

// evenColumns returns a tile width near the wanted one that leaves no sliver at
// the right edge, and keeps wide tiles on whole cache lines.
func evenColumns(width, wanted int) int {
	columns := ceil.Div(width, max((width+wanted/2)/wanted, 1))
	if columns > 4*cacheLine {
		columns = ceil.To(columns, cacheLine)
	}
	return min(columns, width)
}

func (p *pass) last() *stage { return p.stages[len(p.stages)-1] }

func (p *pass) out() raster.Format { return p.last().out }

// widestTileRow returns the samples in a tile's row, at the wider end of the pass.
func (p *pass) widestTileRow() int {
	return ceil.Div(max(p.stages[0].in.RowSamples(), p.out().RowSamples()), ceil.Div(p.out().Width, p.columns))
}

// grid is the tiles that cover some rows of a pass's result.
type grid struct {
	area          rect
	columns, rows int
	across, tiles int
	threads       int
	// above is the rows of the first tiles that lie above the area.
	above int
}

func (p *pass) grid(rows span, threads int) grid {
	g := grid{area: rect{upTo(p.out().Width), rows}, columns: p.columns, rows: p.rows}
	g.across = ceil.Div(p.out().Width, p.columns)
	if p.anchored {
		g.above = rows.Lo % p.rows
	}
	threads = int(max(min(float64(threads), p.rowCost*float64(rows.Len())/threadCost), 1))
	for {
		g.tiles = g.across * ceil.Div(g.above+rows.Len(), g.rows)
		// Near the fewest rows, a tile's start costs more than evening out would save.
		even := g.tiles%threads == 0 && g.rows/4 < p.fewestRows
		if threads == 1 || even || g.tiles >= tilesPerThread*threads || g.rows/2 < p.fewestRows {
			g.threads = min(threads, g.tiles)
			return g
		}
		g.rows /= 2
	}
}

func (g *grid) tile(i int) rect {
	rows := part(span{Lo: g.area.y.Lo - g.above, Hi: g.area.y.Hi}, i/g.across, g.rows)
	return rect{part(g.area.x, i%g.across, g.columns), clip(rows, g.area.y)}
}

// middle returns a tile that has neighbours on all sides, if any has.
func (g *grid) middle() rect { return g.tile(g.tiles/g.across/2*g.across + g.across/2) }

// threadBytes estimates the scratch of a thread that computes the given tile. It overwrites parts.
func (p *pass) threadBytes(parts []rect, tile rect) int64 {
	trace(parts, p.stages, tile)
	var values, most int64
	for _, s := range p.stages {
		if s != p.last() {
			values += viewBytes(parts[s.index], s.out.PixelBytes())
		}
		most = max(most, values+s.scratchBytes(parts[s.index]))
	}
	return most
}
