package cpu

import (
	"math"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// paraboloidStages runs [kernels.Paraboloid] as lower envelopes of parabolas. The columns
// go first, so that only the rows of the band are held between the two.
func paraboloidStages(routines *simd.Set, op kernels.Paraboloid, in, out raster.Format) []stage {
	between := raster.Format{Width: in.Width, Height: in.Height, Channels: in.Colors(), Sample: raster.Float64}
	p := paraboloid{op, in, between, out, newParabola(routines)}
	return []stage{{primitive: &paraboloidColumns{p}, out: between}, {primitive: &paraboloidRows{p}, out: out, rereads: true}}
}

type paraboloid struct {
	op               kernels.Paraboloid
	in, between, out raster.Format
	parabola         parabola
}

// scale returns what samples of type t are multiplied by, for parabolas that are plain squares and open upwards.
func (p *paraboloid) scale(t raster.Sample) float64 {
	if t == raster.Float64 {
		return facing(p.op.Max)
	}
	return facing(p.op.Max) * p.op.Width
}

// lower sets line[i], for i in wanted, to the least over j of line[j]*scale + (i-j)².
// It leaves out values whose magnitude is not below limit.
func (e envelope) lower(line []float64, wanted span, scale, limit float64) {
	n := 0
	for j, v := range line {
		if math.Abs(v) < limit {
			e[n].column, e[n].height = float64(j), v*scale
			n++
		}
	}
	if n == 0 {
		simd.Fill(line, math.Inf(1))
		return
	}
	arcs := e[:n].lowest(lifted, len(line))
	for i := wanted.Lo; i < wanted.Hi; i++ {
		x := float64(i)
		for arcs[1].start <= x {
			arcs = arcs[1:]
		}
		dx := x - arcs[0].column
		line[i] = arcs[0].height + dx*dx
	}
}

// paraboloidColumns goes down strips of whole columns.
type paraboloidColumns struct{ paraboloid }

func (p *paraboloidColumns) reads(out rect) rect { return rect{out.x, upTo(p.in.Height)} }

func (p *paraboloidColumns) shape() shape {
	const stripSamples, widest = 1 << 17, 32
	columns := min(ceil.Div(stripSamples, p.in.Height), widest)
	return shape{samples: columns * p.in.Channels, rows: raster.MaxSide, fewestRows: raster.MaxSide, cost: 300, alone: true}
}

func (p *paraboloidColumns) scratchBytes(out rect) int64 {
	return floatBytes(out.x.Len(), 2*p.in.Height) + viewBytes(p.reads(out), p.in.PixelBytes()) +
		(turnedRows+1)*planesBytes(out.x.Len()) + p.parabola.bytes(p.in.Height)
}

func (p *paraboloidColumns) run(s *scratch, dst view, src []view) error {
	width, height, limit := dst.x.Len(), p.in.Height, kernels.NoData
	if p.in.Sample == raster.Float64 {
		limit = math.Inf(1)
	}
	stride, pixels := strideFor(8*height)/8, s.view(rect{dst.x, upTo(height)}, src[0].pixel)
	// In a loop that does nothing else, the rows' cache misses overlap.
	for y := range height {
		copy(pixels.row(y, dst.x), src[0].row(y, dst.x))
	}
	strip, rows, io, arcs := take[float64](s, width*stride), take[float64](s, turnedRows*width), newPlanes(s, width), p.parabola.over(s, height)
	for c := range p.between.Channels {
		for top := 0; top < height; top += turnedRows {
			ys := clip(span{Lo: top, Hi: top + turnedRows}, upTo(height))
			for i := range ys.Len() {
				io.load(rows[i*width:][:width], pixels.row(top+i, dst.x), p.in, c)
			}
			turn(strip[top:], stride, 1, rows, 1, width, width, ys.Len())
		}
		for x := range width {
			arcs.lower(strip[x*stride:][:height], dst.y, p.scale(p.in.Sample), limit)
		}
		for top := dst.y.Lo; top < dst.y.Hi; top += turnedRows {
			to := raster.Cast[float64](dst.crop(rect{dst.x, span{Lo: top}}).pix)[c:]
			turn(to, p.between.Channels, dst.stride/8, strip[top:], stride, 1, width, min(turnedRows, dst.y.Hi-top))
		}
	}
	return nil
}

// turnedRows is the rows that go to and from a strip together: a cache line of each column.
const turnedRows = cacheLine / 8

// turn copies width by height values, column by column. Each side has its own steps to the right and down.
func turn(dst []float64, dstRight, dstDown int, src []float64, srcRight, srcDown, width, height int) {
	for x := range width {
		copyEvery(dst[x*dstRight:], dstDown, src[x*srcRight:], srcDown, height)
	}
}

// paraboloidRows goes along what [paraboloidColumns] makes, and takes alpha from the source.
type paraboloidRows struct{ paraboloid }

func (*paraboloidRows) reads(out rect) rect { return out }

func (*paraboloidRows) shape() shape {
	return shape{samples: wholeRows, rows: 1, fewestRows: 1, cost: 300, alone: true}
}

func (p *paraboloidRows) scratchBytes(rect) int64 {
	return 2*planesBytes(p.in.Width) + p.parabola.bytes(p.in.Width)
}

func (p *paraboloidRows) run(s *scratch, dst view, src []view) error {
	line, io, arcs := take[float64](s, p.in.Width), newPlanes(s, p.in.Width), p.parabola.over(s, p.in.Width)
	scale := p.scale(p.out.Sample)
	for y := dst.y.Lo; y < dst.y.Hi; y++ {
		for c := range p.between.Channels {
			io.load(line, src[1].row(y, dst.x), p.between, c)
			arcs.lower(line, dst.x, 1, math.Inf(1))
			for x, v := range line {
				line[x] = v/scale + 0
			}
			io.store(dst.row(y, dst.x), line, p.out, c)
		}
	}
	io.copyAlpha(&dst, &src[0], p.out, p.in, line)
	return nil
}
