package cpu

import (
	"image"
	"math/bits"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	// longestStrip is the length past which lines are transformed one by one, since a strip of them outgrows the caches.
	longestStrip = 1 << 14
	// Rows of at least longRow points are also, if there are at most fewRows to fill the vectors with.
	longRow, fewRows = 256, 3
)

// fourierStages runs [kernels.Fourier] as a pass along the rows and, if asked, one down the columns.
func fourierStages(routines *simd.Set, op kernels.Fourier, in, out raster.Format) []stage {
	shape := rowShape{ends: newEnds(routines, kernels.Ends{Out: raster.Float32}, in), op: op, n: in.Width, channels: 1, from: in, to: out}
	switch {
	case op.Real && op.Inverse:
		shape.n, shape.channels = out.Width, out.Channels
	case op.Real:
		shape.channels = in.Channels
	}
	var rows primitive
	if shape.n > longestStrip || shape.n >= longRow && in.Height <= fewRows {
		rows = newLongRows(shape)
	} else {
		rows = newStripRows(shape)
	}
	switch {
	case op.Columns && op.Real && op.Inverse:
		return []stage{{primitive: newColumnTransform(routines, in, true), out: in}, {primitive: rows, out: out}}
	case op.Columns && in.Height > 1:
		return []stage{{primitive: rows, out: out}, {primitive: newColumnTransform(routines, out, op.Inverse), out: out}}
	}
	return []stage{{primitive: rows, out: out}}
}

// scaleOf returns what a transform of n terms multiplies its sums by.
func scaleOf(n int, inverse bool) float64 {
	if inverse {
		return 1 / float64(n)
	}
	return 1
}

// transformCost is the cost, as a shape has it, of transforms of length n.
func transformCost(n int) int { return 16 + 4*bits.Len(uint(n)) }

// rowShape is what the ways to transform rows share.
type rowShape struct {
	ends
	op kernels.Fourier
	// A row holds channels lines, each of n terms.
	n, channels int
	from, to    raster.Format
}

func (p *rowShape) reads(out rect) rect { return rect{upTo(p.from.Width), out.y} }

// inRows returns the shape of tiles of at least that many whole rows.
func (p *rowShape) inRows(rows int) shape {
	return shape{cell: image.Pt(p.to.Width, ceil.To(ceil.Div(tileSamples, p.n), rows)), cost: transformCost(p.n), alone: true}
}

// floatsIn returns the floats in one line of the input, and floatsOut in one of the result.
func (p *rowShape) floatsIn() int  { return p.from.RowSamples() / p.channels }
func (p *rowShape) floatsOut() int { return p.to.RowSamples() / p.channels }

// read fills dst from line c of row y, from its float first on.
func (p *rowShape) read(dst []float32, src *view, y, c, first int, table [][]byte) {
	table[0] = src.row(y, src.x)
	if p.op.Inverse || p.channels == 1 {
		p.load(dst, table, identity, c*p.floatsIn()+first)
		return
	}
	p.Pick(dst, table[0][first*src.pixel:], c, p.channels, p.in)
}

// write stores src in line c of row y, from its float first on.
func (p *rowShape) write(dst *view, src []float32, y, c, first int) {
	row := raster.Cast[float32](dst.row(y, dst.x))
	if !p.op.Inverse || p.channels == 1 {
		copy(row[c*p.floatsOut()+first:], src)
		return
	}
	for i, v := range src {
		row[(first+i)*p.channels+c] = v
	}
}

// dropImaginary makes the terms of half a spectrum that are their own mirror images real.
func (p *rowShape) dropImaginary(l simd.Lines) {
	clear(l.Im[:l.Lanes])
	if p.n%2 == 0 {
		clear(l.From(p.n / 2).Im[:l.Lanes])
	}
}

// halveEnds prepares half a spectrum for a complex transform whose real part is half the real line.
func (p *rowShape) halveEnds(l simd.Lines) {
	p.dropImaginary(l)
	for k := range l.Lanes {
		if l.Re[k] /= 2; p.n%2 == 0 {
			l.Re[p.n/2*l.Stride+k] /= 2
		}
	}
}

// stripRows transforms a vector's worth of rows at a time, one in each lane.
type stripRows struct {
	rowShape
	line dft
	// paired is set if real samples go two to a point. A real line of odd length has zeros for its imaginary parts.
	paired        bool
	before, after simd.Terms
}

// turnFloats is the length of the pieces of rows that are transposed in the first-level cache.
const turnFloats = 256

func newStripRows(shape rowShape) *stripRows {
	n, half, op := shape.n, shape.n/2+1, shape.op
	p := &stripRows{rowShape: shape, paired: op.Real && n%2 == 0}
	switch scale := scaleOf(n, op.Inverse); {
	case !op.Real:
		p.line = newDFT(p.Set, n, n, n)
		p.after = p.line.terms(n, op.Inverse, scale)
	case p.paired && op.Inverse:
		p.line = newDFT(p.Set, n/2, n/2, n/2)
		p.before, p.after = p.line.tangled(), p.line.terms(n/2, true, scale)
	case p.paired:
		p.line = newDFT(p.Set, n/2, n/2, n/2)
		p.after = p.line.untangled()
	case op.Inverse:
		p.line = newDFT(p.Set, n, half, n)
		p.after = p.line.terms(n, true, 2*scale)
	default:
		p.line = newDFT(p.Set, n, n, half)
		p.after = p.line.terms(half, false, scale)
	}
	return p
}

func (p *stripRows) shape() shape { return p.inRows(simd.Lanes) }

func (p *stripRows) heldBytes() int64 { return p.line.heldBytes() + p.before.Bytes() + p.after.Bytes() }

// stripFloats leaves room for a transpose to end on a whole square.
func (p *stripRows) stripFloats() int { return p.line.stripFloats() + 2*p.Width()*simd.Square }

func (p *stripRows) scratchBytes(rect) int64 {
	return floatBytes(2, p.stripFloats()) + floatBytes(p.Width(), turnFloats)
}

// step returns the floats in a strip from one float of a line to the next.
func (p *stripRows) step(isReal bool) int {
	if isReal && !p.paired {
		return 2 * p.Width()
	}
	return p.Width()
}

func (p *stripRows) run(s *scratch, dst view, src []view) error {
	strip, spare := take[float32](s, p.stripFloats()), take[float32](s, p.stripFloats())
	pieces, table := take[float32](s, p.Width()*turnFloats), s.table(1)
	// What was there could be denormal, which is slow.
	clear(pieces)
	for i := range ceil.Div(dst.y.Len(), p.Width()) {
		ys := part(dst.y, i, p.Width())
		for c := range p.channels {
			p.turnIn(strip, pieces, &src[0], ys, c, table)
			p.turnOut(&dst, pieces, p.transform(strip, spare), ys, c)
		}
	}
	return nil
}

func (p *stripRows) turnIn(strip, pieces []float32, src *view, ys span, c int, table [][]byte) {
	step := p.step(p.op.Real && !p.op.Inverse)
	if step > p.Width() {
		clear(strip[:p.n*step])
	}
	for first := 0; first < p.floatsIn(); first += turnFloats {
		n := min(turnFloats, p.floatsIn()-first)
		for r := range ys.Len() {
			p.read(pieces[r*turnFloats:][:n], src, ys.Lo+r, c, first, table)
		}
		p.Transpose(strip[first*step:], pieces, step, turnFloats, p.Width(), ceil.To(n, simd.Square))
	}
}

func (p *stripRows) turnOut(dst *view, pieces, strip []float32, ys span, c int) {
	step := p.step(p.op.Real && p.op.Inverse)
	for first := 0; first < p.floatsOut(); first += turnFloats {
		n := min(turnFloats, p.floatsOut()-first)
		p.Transpose(pieces, strip[first*step:], turnFloats, step, ceil.To(n, simd.Square), p.Width())
		for r := range ys.Len() {
			p.write(dst, pieces[r*turnFloats:][:n], ys.Lo+r, c, first)
		}
	}
}

// transform returns the result, which is in one of the two strips.
func (p *stripRows) transform(strip, spare []float32) []float32 {
	switch {
	case p.paired && p.op.Inverse:
		p.dropImaginary(p.Strip(strip))
		p.Untangle(spare, strip, p.before)
		strip, spare = spare, strip
	case p.op.Real && p.op.Inverse:
		p.halveEnds(p.Strip(strip))
	}
	if p.line.run(strip); p.paired && !p.op.Inverse {
		p.Untangle(spare, strip, p.after)
	} else {
		p.Reorder(spare, strip, p.after)
	}
	return spare
}

// longRows transforms rows one by one, all as complex lines.
type longRows struct {
	rowShape
	line *longLine
}

func newLongRows(shape rowShape) *longRows {
	scale := scaleOf(shape.n, shape.op.Inverse)
	if shape.op.Real && shape.op.Inverse {
		scale *= 2
	}
	return &longRows{shape, newLongLine(shape.Set, shape.n, scale)}
}

func (p *longRows) shape() shape { return p.inRows(1) }

func (p *longRows) heldBytes() int64 { return p.line.heldBytes() }

func (p *longRows) scratchBytes(rect) int64 {
	if p.op.Real {
		return p.line.scratchBytes() + floatBytes(4, p.n)
	}
	return p.line.scratchBytes()
}

func (p *longRows) run(s *scratch, dst view, src []view) error {
	for y := dst.y.Lo; y < dst.y.Hi; y++ {
		if !p.op.Real {
			p.line.run(s, raster.Cast[float32](dst.row(y, dst.x)), raster.Cast[float32](src[0].row(y, src[0].x)), p.op.Inverse)
			continue
		}
		for c := range p.channels {
			p.realLine(s, &dst, &src[0], y, c)
		}
	}
	return nil
}

func (p *longRows) realLine(s *scratch, dst, src *view, y, c int) {
	defer s.release(s.mark())
	pairs, reals := take[float32](s, 2*p.n), take[float32](s, 2*p.n)
	if !p.op.Inverse {
		p.read(reals[:p.n], src, y, c, 0, s.table(1))
		clear(reals[p.n:])
		p.Interleave(pairs, reals, reals[p.n:])
		p.line.run(s, pairs, pairs, false)
		p.write(dst, pairs[:p.floatsOut()], y, c, 0)
		return
	}
	p.read(pairs[:p.floatsIn()], src, y, c, 0, s.table(1))
	clear(pairs[p.floatsIn():])
	p.halveEnds(simd.Lines{Re: pairs, Im: pairs[1:], Stride: 2, Lanes: 1})
	p.line.run(s, pairs, pairs, true)
	p.Pick(reals[:p.n], raster.Cast[byte](pairs), 0, 2, raster.Float32)
	p.write(dst, reals[:p.n], y, c, 0)
}
