package cpu

import (
	"image"
	"slices"

	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// box runs [kernels.Window]. Integers that need no weighting by alpha, and RGBA bytes that do, have
// exact running sums. Everything else has float32 sums that never subtract.
type box struct {
	frame
	// exact allows exact sums down the columns, and narrow along the rows too, where they fit in 32 bits.
	exact, narrow bool
	// weighsExactly allows them for colour times alpha.
	weighsExactly bool
	blocking      blocking
	combs         []comb
	// weights are 1 and a pixel's share of the window.
	weights []float32
	// direct is set for small windows. Beside exact weighed sums, it makes only the rows whose windows are opaque.
	direct *separable
}

func newBox(routines *simd.Set, op kernels.Window, in raster.Format) primitive {
	p := &box{frame: newFrame(newSource(routines, op.Ends, in, op.Border), op.RadiusX, op.RadiusY)}
	p.exact, p.narrow = !in.Sample.IsFloat() && (!op.Weigh || op.Unweigh), p.fits(1)
	// Under a constant border, a window with nothing visible would need a count of its pixels.
	p.weighsExactly = routines.Fuses() && op.Weigh && op.Unweigh && in.Channels == 4 && in.Sample == raster.Uint8 && op.Out == raster.Uint8 &&
		op.Border != kernels.Constant && p.fits(2)
	p.weights = []float32{1, float32(1 / float64(p.area))}
	var byRows primitive = p
	if op.RadiusX+op.RadiusY <= p.directReach() {
		p.direct = newSeparable(routines, kernels.Separable{X: equalTaps(op.RadiusX), Y: equalTaps(op.RadiusY), Border: op.Border, Ends: op.Ends}, in)
		if !p.weighsExactly || p.direct.fixedX == nil {
			byRows = p.direct
		}
	} else {
		p.blocking, p.combs = newBlocking(p.y.side()), combsFor(p.x.side())
	}
	if reach := image.Pt(op.RadiusX, op.RadiusY); suitsSheet(in, reach, op.Border) {
		return newBoxSheets(p, reach, byRows)
	}
	return byRows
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
	if p.direct != nil {
		return p.tileBytes(out, 2*exactLines+1+len(p.direct.y))
	}
	if p.weighsExactly {
		return p.tileBytes(out, 2*exactLines+1)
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
	exact := t.exactRow
	if p.direct != nil {
		t.smoothed, exact = p.direct.newTile(s, dst, &src[0]), t.fixedRow
	}
	for i := range dst.y.Len() {
		compute := t.floatRow
		if p.weighsExactly {
			compute = t.weighedRow
		}
		if p.exact && (p.weigh.Channels == 0 || t.opacity.covers(&p.source, &t.line, t.rows, span{Lo: i, Hi: i + p.y.side()})) {
			compute = exact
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
	box      *box
	top      int
	row      [][]byte
	opacity  opacity
	rolled   rolling[uint32]
	weighed  rolling[uint32]
	down     blockSums
	along    rowSums
	smoothed separableTile
}

// rollTo moves the plain or the weighed sums to row i.
func (t *boxTile) rollTo(r *rolling[uint32], i int) error {
	if r.sums == nil {
		*r = newRolling[uint32](&t.frameTile, 1)
		r.kind.Weighed = r == &t.weighed
	}
	return r.moveTo(&t.frameTile, i)
}

func (t *boxTile) glide(r *rolling[uint32], out []byte) []byte {
	return r.glide(&t.frameTile, (*simd.Set).GlideFloats, t.format.Channels, out)
}

func (t *boxTile) weighedRow(out []byte, i int) error {
	if err := t.rollTo(&t.weighed, i); err != nil {
		return err
	}
	if t.addsColumns(out) {
		return nil
	}
	sums := t.glide(&t.weighed, out)
	if !t.box.meanColours(out, sums) {
		return nil
	}
	if err := t.rollTo(&t.rolled, i); err != nil {
		return err
	}
	t.box.meanUnseen(t.scratch, out, sums, t.glide(&t.rolled, out))
	return nil
}

// addsColumns makes a row of narrow windows without a running sum. It fails if any has nothing visible.
func (t *boxTile) addsColumns(out []byte) bool {
	if t.x.side() > addedColumns || t.x.repeats != nil {
		return false
	}
	t.extend(raster.Cast[float32](t.weighed.columns), t.format.Channels)
	return !t.MeanOfColumns(out, t.weighed.columns, t.x.side(), t.box.weights[1], t.box.unseenAlpha())
}

// unseenWeights add plain sums to weighed ones. They change no bit of one that is not zero.
var unseenWeights = []float32{1, 0x1p-60}

// meanColours makes pixels from float32 sums of colour times alpha, and reports whether any window has nothing visible.
func (p *box) meanColours(out, sums []byte) bool {
	return p.MeanColours(out, raster.Cast[float32](sums), p.weights[1], p.unseenAlpha())
}

func (p *box) unseenAlpha() float32 { return unseenWeights[1] * float32(p.area) }

// meanUnseen makes them again, and gives those windows their plain mean colour.
func (p *box) meanUnseen(s *scratch, out, weighed, plain []byte) {
	defer s.release(s.mark())
	both, runs := take[float32](s, len(out)), s.table(2)
	runs[0], runs[1] = weighed, plain
	p.Load(both, runs, unseenWeights, 0, raster.Float32, simd.Alpha{})
	p.meanColours(out, raster.Cast[byte](both))
}

func (t *boxTile) exactRow(out []byte, i int) error {
	if err := t.rollTo(&t.rolled, i); err != nil {
		return err
	}
	share := t.box.weights[1:]
	if t.box.narrow {
		t.row[0] = t.glide(&t.rolled, out)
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

func (t *boxTile) fixedRow(out []byte, i int) error {
	t.smoothed.fixedRow(out, i)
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
