package cpu

import (
	"slices"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu/simd"
	"github.com/gpuimg/gpuimg/raster"
)

// box runs [kernels.Window]. Integers that need no weighting by alpha have exact running
// sums. Everything else has float32 sums that never subtract.
type box struct {
	frame
	// exact allows exact sums down the columns, and narrow along the rows too, where they fit in 32 bits.
	exact, narrow bool
	blocking      blocking
	combs         []comb
	// weights are 1 and a pixel's share of the window.
	weights []float32
}

func newBox(routines *simd.Set, op kernels.Window, in raster.Format) primitive {
	p := &box{frame: newFrame(newSource(routines, op.Ends, in, op.Border), op.RadiusX, op.RadiusY)}
	p.exact, p.narrow = !in.Sample.IsFloat() && (!op.Weigh || op.Unweigh), p.fits(1)
	if op.RadiusX+op.RadiusY <= p.directReach() {
		return newSeparable(routines, kernels.Separable{X: equalTaps(op.RadiusX), Y: equalTaps(op.RadiusY), Border: op.Border, Ends: op.Ends}, in)
	}
	p.blocking, p.combs, p.weights = newBlocking(p.y.side()), combsFor(p.x.side()), []float32{1, float32(1 / float64(p.area))}
	return p
}

// directReach returns the sum of the radii up to which a [separable] is quicker.
func (p *box) directReach() int {
	switch {
	case !p.exact:
		return 10
	case p.in == raster.Uint8 && p.out == raster.Uint8 && p.FixedPays(p.format.RowSamples()):
		return 8
	}
	return 3
}

func equalTaps(radius int) kernels.Taps {
	return slices.Repeat(kernels.Taps{1 / float64(2*radius+1)}, 2*radius+1)
}

func (p *box) shape() shape {
	if p.exact {
		return p.shaped(16384, 10)
	}
	return p.shaped(4096, 24)
}

func (p *box) scratchBytes(out rect) int64 {
	lines := 0
	if p.exact {
		lines += exactLines
	}
	if p.exact && p.weigh.Channels == 0 {
		if !p.narrow {
			lines += combLines
		}
		return p.tileBytes(out, lines)
	}
	columns := min(out.x.Len()+2*p.x.radius, 2*p.format.Width)
	if p.border != kernels.Wrap {
		columns = min(columns, p.format.Width)
	}
	return p.tileBytes(out, lines+combLines) + floatBytes(p.blocking.lines()+1, columns*p.format.Channels)
}

func (p *box) run(s *scratch, dst view, src []view) error {
	t := boxTile{frameTile: p.newTile(s, &dst, &src[0]), box: p, top: dst.y.Lo, row: s.table(1)}
	for i := range dst.y.Len() {
		compute := t.floatRow
		if p.exact && (p.weigh.Channels == 0 || t.opacity.covers(&p.source, &t.line, t.rows, span{Lo: i, Hi: i + p.y.side()})) {
			compute = t.exactRow
		}
		if err := compute(dst.row(dst.y.Lo+i, dst.x), i); err != nil {
			return err
		}
	}
	return nil
}

// boxTile is a tile of a [box] in the making. It prepares each kind of sum when a row first needs it.
type boxTile struct {
	frameTile
	box     *box
	top     int
	row     [][]byte
	opacity opacity
	rolled  rolling[uint32]
	down    blockSums
	along   rowSums
}

func (t *boxTile) exactRow(out []byte, i int) error {
	if t.rolled.sums == nil {
		t.rolled = newRolling[uint32](&t.frameTile, 1)
	}
	if err := t.rolled.moveTo(&t.frameTile, i); err != nil {
		return err
	}
	share := t.box.weights[1:]
	if t.box.narrow {
		t.row[0] = t.rolled.glide(&t.frameTile, (*simd.Set).GlideFloats, t.format.Channels, out)
		t.Store(out, t.row, share, t.out, simd.Alpha{})
		return nil
	}
	line := t.floatLine()
	for _, p := range t.line.parts() {
		t.Shares(line[p.to:][:p.n], t.rolled.columns[p.to:], share[0])
	}
	t.along.store(&t.frameTile, out, simd.Alpha{})
	return nil
}

func (t *boxTile) floatLine() []float32 {
	if t.along.line == nil {
		t.along = newRowSums(&t.frameTile, t.box.combs)
	}
	return t.along.line
}

func (t *boxTile) floatRow(out []byte, i int) error {
	if t.down.blocking == nil {
		t.down = newBlockSums(&t.frameTile, &t.box.blocking, t.box.weights, t.top)
		if err := t.down.sumRepeats(&t.frameTile); err != nil {
			return err
		}
	}
	if err := t.down.sumInto(&t.frameTile, t.floatLine(), i); err != nil {
		return err
	}
	t.along.store(&t.frameTile, out, t.unweigh)
	return nil
}
