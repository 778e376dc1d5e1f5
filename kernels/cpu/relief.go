package cpu

import (
	"math"
	"unsafe"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// reliefCache is the bytes of lines that the second-level cache should keep for a tile.
const reliefCache = 320 << 10

// relief runs [kernels.Relief] in float64, one channel at a time, by sweeping each rib along
// a row. Where the least of some adds, plus the least of the samples that they
// meet, lowers no total, they are skipped. Rounding is monotone, so that is exact.
type relief struct {
	*simd.Set
	in, out raster.Format
	sign    float64
	ribs    []rib
	// bounds holds the offsets of all the ribs, and the pixel itself.
	bounds rect
	steps  int
}

func newRelief(routines *simd.Set, op kernels.Relief, in raster.Format) *relief {
	p := &relief{Set: routines, in: in, out: in.WithSample(op.Out), sign: facing(op.Max)}
	p.ribs, p.bounds = ribsOf(op.Steps, p.sign, in), rect{upTo(1), upTo(1)}
	for _, r := range p.ribs {
		p.bounds = p.bounds.union(rect{r.dx, span{Lo: r.dy[0], Hi: r.dy[1] + 1}})
		p.steps += len(r.Weights)
	}
	for i := range p.ribs {
		p.ribs[i].divide(p.bounds.x.Lo, p.cell())
	}
	return p
}

func (p *relief) cell() int { return 2 * p.Patch() }

func (p *relief) reads(out rect) rect {
	all := swept(p.bounds, out)
	return rect{clip(all.x, upTo(p.in.Width)), clip(all.y, upTo(p.in.Height))}
}

func (p *relief) shape() shape {
	columns := min(max(reliefCache/(8*p.depth())-p.bounds.x.Len(), 256), 1024)
	return shape{samples: columns * p.in.Channels, rows: max(64, 4*p.depth()), fewestRows: 16, cost: 100 + p.steps, alone: true}
}

// depth returns how many lines a row of the result reads.
func (p *relief) depth() int { return min(p.bounds.y.Len(), p.in.Height) }

// sizes returns the totals that hold so many columns, the samples in a line under them, and its length with its floors.
func (p *relief) sizes(columns int) (totals, samples, length int) {
	totals = ceil.To(columns, simd.Patches*p.Patch())
	samples = totals + ceil.To(p.bounds.x.Len(), p.cell())
	return totals, samples, samples + samples/p.Patch()
}

func (p *relief) scratchBytes(out rect) int64 {
	_, _, length := p.sizes(out.x.Len())
	return floatBytes(p.depth()+3, 2*length) + floatBytes(1, 2*p.depth()) + planesBytes(length) + int64(p.depth())*sliceBytes
}

// reliefTile is a tile of a [relief] in the making.
type reliefTile struct {
	*relief
	planes
	// columns is those that a line holds. After their samples comes, for each
	// patch, the least sample in it and the next two: all that a cell of a rib meets there.
	columns span
	// lines and lineFloors are indexed by the image's row, modulo their length.
	lines      [][]byte
	lineFloors []float64
	// lesser is room for a line, and worst is the greatest total of each patch.
	lesser, totals, worst []float64
}

func (p *relief) run(s *scratch, dst view, src []view) error {
	totals, samples, length := p.sizes(dst.x.Len())
	left := dst.x.Lo + p.bounds.x.Lo
	t := reliefTile{
		relief: p, planes: newPlanes(s, length), columns: span{Lo: left, Hi: left + samples},
		lines: s.table(p.depth()), lineFloors: take[float64](s, p.depth()),
		lesser: take[float64](s, length), totals: take[float64](s, totals), worst: take[float64](s, totals/p.Patch()),
	}
	for i := range t.lines {
		t.lines[i] = take[byte](s, 8*length)
	}
	read := p.reads(dst.rect)
	for c := range p.in.Colors() {
		for y, next := dst.y.Lo, read.y.Lo; y < dst.y.Hi; y++ {
			for ; next < min(y+p.bounds.y.Hi, read.y.Hi); next++ {
				t.loadLine(next, src[0].row(next, read.x), read.x, c)
			}
			if err := t.computeRow(s, y, dst.x.Len()); err != nil {
				return err
			}
			t.store(dst.row(y, dst.x), t.totals[:dst.x.Len()], p.out, c)
		}
	}
	t.copyAlpha(&dst, &src[0], p.out, p.in, t.totals)
	return nil
}

// loadLine takes channel c from some columns of row y. What is left out becomes infinity.
func (t *reliefTile) loadLine(y int, row []byte, columns span, c int) {
	slot := y % len(t.lines)
	line := raster.Cast[float64](t.lines[slot])
	samples, floors := line[:t.columns.Len()], line[t.columns.Len():]
	simd.Fill(samples, math.NaN())
	t.load(samples[columns.Lo-t.columns.Lo:][:columns.Len()], row, t.in, c)
	t.Face(floors, samples, t.sign)
	t.lineFloors[slot] = floorOf(floors)
	t.Lesser(t.lesser[:len(floors)-1], floors, floors[1:])
	t.Lesser(floors[:len(floors)-2], t.lesser, t.lesser[1:])
}

// computeRow leaves row y of the result in the first totals.
func (t *reliefTile) computeRow(s *scratch, y, width int) error {
	// Totals past the row's end start at the bottom, so that they are never the worst.
	simd.Fill(t.totals, math.Inf(-1))
	simd.Fill(t.totals[:width], math.Inf(1))
	simd.Fill(t.worst, math.Inf(-1))
	simd.Fill(t.worst[:ceil.Div(width, t.Patch())], math.Inf(1))
	worst := math.Inf(1)
	for i := range t.ribs {
		r := &t.ribs[i]
		if a, b, ok := t.slotsUnder(r, y); ok && min(t.lineFloors[a], t.lineFloors[b])+r.least < worst {
			line, start := t.lesserOf(a, b), r.dx.Lo-t.bounds.x.Lo
			worst = t.Graze(t.totals, t.worst, line[start:], line[t.columns.Len()+(start-r.Lead)/t.Patch():], &r.Rib)
			if err := s.ctx.Err(); err != nil {
				return err
			}
		}
	}
	for i, v := range t.totals[:width] {
		t.totals[i] = v*t.sign + 0
	}
	return nil
}

// slotsUnder returns where a rib's two lines are. One stands in for the other outside the image.
func (t *reliefTile) slotsUnder(r *rib, y int) (a, b int, ok bool) {
	a, b = y+r.dy[0], y+r.dy[1]
	if a < 0 {
		a = b
	}
	if b >= t.in.Height {
		b = a
	}
	n := uint32(len(t.lines))
	return int(uint32(a) % n), int(uint32(b) % n), 0 <= a && a < t.in.Height
}

func (t *reliefTile) lesserOf(a, b int) []float64 {
	if a == b {
		return raster.Cast[float64](t.lines[a])
	}
	t.Lesser(t.lesser, raster.Cast[float64](t.lines[a]), raster.Cast[float64](t.lines[b]))
	return t.lesser
}

func (p *relief) heldBytes() int64 {
	return int64(len(p.ribs))*int64(unsafe.Sizeof(rib{})) + withSlack(8*int64(p.steps+p.steps/p.cell()))
}
