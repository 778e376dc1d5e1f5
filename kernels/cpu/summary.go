package cpu

import (
	"math"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// tallySamples is the size of the pieces that are summed in float32, which have at most tallyRows rows.
const tallySamples, tallyRows = 2304, 32

// summaryStages runs [kernels.Summary]. Tiles tally fixed pieces of rows, so
// that neither is the input held nor does the mean depend on the threads.
func summaryStages(routines *simd.Set, in, out raster.Format) []stage {
	t := &tallies{newEnds(routines, kernels.Ends{}, in), in, tallySamples / in.Channels, min(max(tallySamples/in.RowSamples(), 1), tallyRows)}
	pieces := raster.Format{Width: ceil.Div(in.Width, t.pixels), Height: ceil.Div(in.Height, t.rows), Channels: len(tally{}), Sample: raster.Float64}
	return []stage{{primitive: t, out: pieces}, {primitive: total{pieces}, out: out}}
}

// tally is indexed by [simd.Least] and the constants after it.
type tally [4]float64

func emptyTally() tally { return tally{simd.Least: math.Inf(1), simd.Greatest: math.Inf(-1)} }

func (t *tally) add(least, greatest, sum, count float64) {
	if least < t[simd.Least] {
		t[simd.Least] = least
	}
	if greatest > t[simd.Greatest] {
		t[simd.Greatest] = greatest
	}
	t[simd.Sum] += sum
	t[simd.Count] += count
}

// tallies makes a pixel, which is a tally, of each piece of a long row, or of several short rows.
type tallies struct {
	ends
	format       raster.Format
	pixels, rows int
}

func (p *tallies) reads(out rect) rect {
	return rect{scaled(out.x, p.pixels, p.format.Width), scaled(out.y, p.rows, p.format.Height)}
}

func (p *tallies) shape() shape { return shape{samples: widestTile, rows: 16, fewestRows: 1, cost: 2} }

func (p *tallies) scratchBytes(rect) int64 { return floatBytes(2, tallySamples) }

func (p *tallies) run(s *scratch, dst view, src []view) error {
	row, floats := s.table(1), take[float32](s, tallySamples)
	lanes := take[float32](s, len(tally{})*simd.TallyLanes)
	for y := dst.y.Lo; y < dst.y.Hi; y++ {
		for i := dst.x.Lo; i < dst.x.Hi; i++ {
			x := span{Lo: i, Hi: i + 1}
			p.Tally(lanes, p.gather(floats, row, src[0].crop(p.reads(rect{x, span{Lo: y, Hi: y + 1}}))))
			*(*tally)(raster.Cast[float64](dst.row(y, x))) = p.merge(lanes)
		}
	}
	return nil
}

// gather returns the samples of a piece as whole vectors, in room unless they can be read in place. It overwrites a table of one row.
func (p *tallies) gather(room []float32, row [][]byte, piece view) []float32 {
	if piece.isContiguous(piece.x) {
		piece = piece.joined(piece.y, piece.y.Len())
	}
	n, each := 0, piece.x.Len()*p.format.Channels
	for y := piece.y.Lo; y < piece.y.Hi; y, n = y+1, n+each {
		if row[0] = piece.row(y, piece.x); p.in == raster.Float32 && piece.y.Len() == 1 && each%simd.TallyLanes == 0 {
			return raster.Cast[float32](row[0])
		}
		p.load(room[n:][:each], row, identity, 0)
	}
	for ; n%simd.TallyLanes != 0; n++ {
		room[n] = kernels.NoData
	}
	return room[:n]
}

// holdsColour reports whether sample k of a row is not alpha.
func holdsColour(f *raster.Format, k int) bool {
	return f.Alpha == raster.NoAlpha || k|(f.Channels-1) != k
}

// merge adds up the lanes that hold colour.
func (p *tallies) merge(lanes []float32) tally {
	t := emptyTally()
	for k := range simd.TallyLanes {
		at := func(row int) float64 { return float64(lanes[row*simd.TallyLanes+k]) }
		if holdsColour(&p.format, k) {
			t.add(at(simd.Least), at(simd.Greatest), at(simd.Sum), at(simd.Count))
		}
	}
	return t
}

// total makes the summary of an image of tallies.
type total struct{ format raster.Format }

func (p total) reads(rect) rect { return whole(p.format) }

func (total) shape() shape { return serial }

func (total) scratchBytes(rect) int64 { return 0 }

func (p total) run(_ *scratch, dst view, src []view) error {
	t := emptyTally()
	for y := range p.format.Height {
		for row := raster.Cast[float64](src[0].row(y, src[0].x)); len(row) > 0; row = row[len(t):] {
			t.add(row[simd.Least], row[simd.Greatest], row[simd.Sum], row[simd.Count])
		}
	}
	out := raster.Cast[float32](dst.row(0, dst.x))
	if clear(out); t[simd.Count] > 0 {
		out[kernels.Least], out[kernels.Greatest], out[kernels.Mean] = float32(t[simd.Least]), float32(t[simd.Greatest]), float32(t[simd.Sum]/t[simd.Count])
	}
	return nil
}
