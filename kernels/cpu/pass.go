package cpu

import (
	"slices"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	// fusedSamples is the width of a tile whose intermediate values must stay in cache.
	fusedSamples = 1536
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
	stages []stage
	// columns is the width of a tile. It depends on the graph alone, which is why
	// bytes depend on neither bands nor threads.
	columns          int
	rows, fewestRows int
	// rowCost is the work in one row of the result.
	rowCost float64
}

// plan cuts a chain of stages into passes.
func plan(stages []stage) []pass {
	var passes []pass
	start, halo := 0, 0
	for i := 1; i < len(stages); i++ {
		own := stages[i].shape().halo
		coarse := stages[i].in.Pixels() < stages[0].in.Pixels()
		if halo += own; own > 0 && (coarse || halo > maxHalo) {
			passes = append(passes, newPass(stages[start:i]))
			start, halo = i, 0
		}
	}
	return append(passes, newPass(stages[start:]))
}

func newPass(stages []stage) pass {
	p := pass{stages: stages}
	out := p.out()
	columns := out.Width
	for i, s := range stages {
		shape := s.shape()
		if len(stages) > 1 {
			shape.samples = min(shape.samples, fusedSamples)
		}
		if i > 0 {
			// The stages before this one compute its halo once for each tile.
			shape.rows, shape.fewestRows = max(shape.rows, 4*shape.halo), max(shape.fewestRows, shape.halo)
		}
		widest := max(s.in.RowSamples(), s.out.RowSamples())
		columns = min(columns, max(int(int64(shape.samples)*int64(out.Width)/int64(widest)), 1))
		p.rows, p.fewestRows = max(p.rows, shape.rows), max(p.fewestRows, shape.fewestRows)
		p.rowCost += float64(shape.cost) * float64(out.Channels) * float64(max(s.in.Pixels(), s.out.Pixels())) / float64(out.Height)
	}
	p.columns = evenColumns(out.Width, columns)
	p.rows *= ceilDiv(tileSamples, p.rows*p.widestTileRow())
	return p
}

// evenColumns returns a tile width near the wanted one that leaves no sliver at
// the right edge, and keeps wide tiles on whole cache lines.
func evenColumns(width, wanted int) int {
	columns := ceilDiv(width, max((width+wanted/2)/wanted, 1))
	if columns > 4*cacheLine {
		columns = roundUp(columns, cacheLine)
	}
	return min(columns, width)
}

func (p *pass) out() raster.Format { return p.stages[len(p.stages)-1].out }

// widestTileRow returns the samples in a tile's row, at the wider end of the pass.
func (p *pass) widestTileRow() int {
	return ceilDiv(max(p.stages[0].in.RowSamples(), p.out().RowSamples()), ceilDiv(p.out().Width, p.columns))
}

// reads returns the rows of the pass's input that rows of its result depend on.
func (p *pass) reads(rows span) span {
	r := rect{upTo(1), rows}
	for _, s := range slices.Backward(p.stages) {
		r = s.reads(r)
	}
	return r.y
}

// grid is the tiles that cover some rows of a pass's result.
type grid struct {
	area          rect
	columns, rows int
	across, tiles int
	threads       int
}

func (p *pass) grid(rows span, threads int) grid {
	g := grid{area: rect{upTo(p.out().Width), rows}, columns: p.columns, rows: p.rows}
	g.across = ceilDiv(p.out().Width, p.columns)
	threads = int(max(min(float64(threads), p.rowCost*float64(rows.Len())/threadCost), 1))
	for {
		g.tiles = g.across * ceilDiv(rows.Len(), g.rows)
		if threads == 1 || g.tiles >= tilesPerThread*threads || g.rows/2 < p.fewestRows {
			g.threads = min(threads, g.tiles)
			return g
		}
		g.rows /= 2
	}
}

func (g *grid) tile(i int) rect {
	return rect{part(g.area.x, i%g.across, g.columns), part(g.area.y, i/g.across, g.rows)}
}

// middle returns a tile that has neighbours on all sides, if any has.
func (g *grid) middle() rect { return g.tile(g.tiles/g.across/2*g.across + g.across/2) }

// compute fills dst with the last stage's result, given the first one's input.
func compute(s *scratch, stages []stage, dst, src view) {
	defer s.release(s.mark())
	last := &stages[len(stages)-1]
	if len(stages) > 1 {
		input := s.view(last.reads(dst.rect), last.in.PixelBytes())
		compute(s, stages[:len(stages)-1], input, src)
		src = input
	}
	last.run(s, dst, src)
}

// threadBytes estimates the scratch of a thread that computes the given tile.
func (p *pass) threadBytes(tile rect) int64 {
	var total int64
	for i, s := range slices.Backward(p.stages) {
		total += s.scratchBytes(tile)
		if tile = s.reads(tile); i > 0 {
			total += viewBytes(tile, s.in.PixelBytes())
		}
	}
	return total
}
