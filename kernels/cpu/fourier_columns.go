package cpu

import (
	"image"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	// stripsBytes is the most memory for the strips that are gathered together.
	// The more there are, the longer the runs of each row that memory serves at once.
	stripsBytes = 2 << 20
	// mostColumns is the widest tile of columns.
	mostColumns = 64
	// gatherRows is how many rows of one strip are moved before those of the next.
	gatherRows = 8
)

// newColumnTransform returns the primitive that transforms the columns of a complex
// image. A second input is a gain, by which each run of as many columns is first multiplied.
func newColumnTransform(routines *simd.Set, f raster.Format, inverse bool) primitive {
	n, scale := f.Height, scaleOf(f.Height, inverse)
	if n > 4*longestStrip {
		return &longColumns{columnShape{n, 1}, newLongLine(routines, n, scale), inverse}
	}
	p := &stripColumns{line: newDFT(routines, n, n, n)}
	strips := min(max(stripsBytes/(4*p.line.stripFloats()), 1), mostColumns/routines.Width(), ceil.Div(f.Width, routines.Width()))
	p.columnShape, p.result = columnShape{n, strips * routines.Width()}, p.line.terms(n, inverse, scale)
	return p
}

// columnShape is the height of an image, and the columns in a tile of it.
type columnShape struct{ n, columns int }

func (p columnShape) reads(out rect) rect { return rect{out.x, upTo(p.n)} }

func (p columnShape) shape() shape {
	return shape{cell: image.Pt(p.columns, p.n), cost: transformCost(p.n), alone: true}
}

// columnsAt returns those of a view that start at column x of row y.
func columnsAt(v *view, x span, y int) simd.Columns {
	return simd.Columns{Rows: raster.Cast[float32](v.pix[(y-v.y.Lo)*v.stride+(x.Lo-v.x.Lo)*v.pixel:]), Stride: v.stride / 4, Count: x.Len()}
}

// gainAt returns the two parts of the gain for column x of row y.
func gainAt(gain *view, x, y int) (re, im float32) {
	x %= gain.x.Hi
	pixel := raster.Cast[float32](gain.row(y, span{Lo: x, Hi: x + 1}))
	if len(pixel) == 1 {
		return pixel[0], 0
	}
	return pixel[0], pixel[1]
}

// stripColumns transforms a vector's worth of columns at a time, one in each lane.
type stripColumns struct {
	columnShape
	line   dft
	result simd.Terms
}

func (p *stripColumns) heldBytes() int64 { return p.line.heldBytes() + p.result.Bytes() }

func (p *stripColumns) scratchBytes(rect) int64 {
	return floatBytes(p.columns/p.line.Width(), p.line.stripFloats()) + floatBytes(gatherRows, 2*p.line.Width())
}

func (p *stripColumns) run(s *scratch, dst view, src []view) error {
	r, size := p.line.Set, p.line.stripFloats()
	count := ceil.Div(dst.x.Len(), r.Width())
	strips, gains := take[float32](s, count*size), take[float32](s, 2*r.Width()*gatherRows)
	for y := 0; y < p.n; y += gatherRows {
		rows := min(gatherRows, p.n-y)
		for k := range count {
			x, l := part(dst.x, k, r.Width()), r.Strip(strips[k*size:]).From(y)
			if splitColumns(r, l, columnsAt(&src[0], x, y), rows); len(src) > 1 {
				p.amplify(l, gains[:2*r.Width()*rows], &src[1], rect{x, span{Lo: y, Hi: y + rows}})
			}
		}
	}
	for k := range count {
		p.line.run(strips[k*size:][:size])
	}
	for y := dst.y.Lo; y < dst.y.Hi; y += gatherRows {
		terms := p.result.Slice(y, min(y+gatherRows, dst.y.Hi))
		for k := range count {
			r.Unsplit(columnsAt(&dst, part(dst.x, k, r.Width()), y), r.Strip(strips[k*size:]), terms)
		}
	}
	return nil
}

// amplify multiplies a part of a strip by its gains. It overwrites spare, a strip of as many rows.
func (p *stripColumns) amplify(l simd.Lines, spare []float32, gain *view, r rect) {
	own, gains := unwrapped(r.x, gain.x.Hi), p.line.Strip(spare)
	switch from := columnsAt(gain, own, r.y.Lo); {
	case own.Len() < l.Lanes:
		gatherGains(gains, gain, r)
	case gain.pixel == 4:
		p.line.Scale(l, from.Rows, from.Stride, r.y.Len())
		return
	default:
		p.line.Split(gains, from, r.y.Len())
	}
	p.line.Multiply(l, spare)
}

// gatherGains takes those of columns that end a channel's spectrum.
func gatherGains(dst simd.Lines, gain *view, r rect) {
	clear(dst.Re)
	floats := gain.pixel / 4
	for i := range r.y.Len() {
		to, from, at := halves(&dst, i, r.x.Len()), raster.Cast[float32](gain.row(r.y.Lo+i, gain.x)), r.x.Lo%gain.x.Hi*floats
		for k := range to[0] {
			if to[0][k] = from[at]; floats == 2 {
				to[1][k] = from[at+1]
			}
			if at += floats; at == len(from) {
				at = 0
			}
		}
	}
}

// longColumns transforms columns one by one.
type longColumns struct {
	columnShape
	line    *longLine
	inverse bool
}

func (p *longColumns) heldBytes() int64 { return p.line.heldBytes() }

func (p *longColumns) scratchBytes(rect) int64 { return p.line.scratchBytes() + floatBytes(2, p.n) }

func (p *longColumns) run(s *scratch, dst view, src []view) error {
	pairs := take[float32](s, 2*p.n)
	for y := range p.n {
		pair := pairs[2*y:][:2]
		if copy(pair, raster.Cast[float32](src[0].row(y, dst.x))); len(src) > 1 {
			re, im := gainAt(&src[1], dst.x.Lo, y)
			multiplyPairs(pair, pair, []float32{re, im}, 1)
		}
	}
	p.line.run(s, pairs, pairs, p.inverse)
	for y := dst.y.Lo; y < dst.y.Hi; y++ {
		copy(raster.Cast[float32](dst.row(y, dst.x)), pairs[2*y:])
	}
	return nil
}
