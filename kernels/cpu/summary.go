package cpu

import (
	"math"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu/simd"
	"github.com/gpuimg/gpuimg/raster"
)

// tallySamples is the length of the pieces of rows that are summed in float32.
const tallySamples = 2304

// summaryStages runs [kernels.Summary]. Tiles tally fixed pieces of rows, so
// that neither is the input held nor does the mean depend on the threads.
func summaryStages(routines *simd.Set, in, out raster.Format) []stage {
	t := &tallies{newEnds(routines, kernels.Ends{}, in), in, tallySamples / in.Channels}
	pieces := raster.Format{Width: ceilDiv(in.Width, t.pixels), Height: in.Height, Channels: len(tally{}), Sample: raster.Float64}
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

// tallies makes a pixel, which is a tally, of each piece of a row.
type tallies struct {
	ends
	format raster.Format
	pixels int
}

func (p *tallies) reads(out rect) rect { return rect{scaled(out.x, p.pixels, p.format.Width), out.y} }

func (p *tallies) shape() shape { return shape{samples: widestTile, rows: 16, fewestRows: 1, cost: 2} }

func (p *tallies) scratchBytes(rect) int64 { return floatBytes(2, tallySamples) }

func (p *tallies) run(s *scratch, dst view, src []view) error {
	row, floats := s.table(1), take[float32](s, tallySamples)
	lanes := take[float32](s, len(tally{})*simd.TallyLanes)
	for y := dst.y.Lo; y < dst.y.Hi; y++ {
		for i := dst.x.Lo; i < dst.x.Hi; i++ {
			x := part(upTo(p.format.Width), i, p.pixels)
			n := x.Len() * p.format.Channels
			row[0] = src[0].row(y, x)
			p.load(floats[:n], row, identity, 0)
			for ; n%simd.TallyLanes != 0; n++ {
				floats[n] = kernels.NoData
			}
			p.Tally(lanes, floats[:n])
			*(*tally)(raster.Cast[float64](dst.row(y, span{Lo: i, Hi: i + 1}))) = p.merge(lanes)
		}
	}
	return nil
}

// merge adds up the lanes that hold colour.
func (p *tallies) merge(lanes []float32) tally {
	t := emptyTally()
	for k := range simd.TallyLanes {
		at := func(row int) float64 { return float64(lanes[row*simd.TallyLanes+k]) }
		if p.format.Alpha == raster.NoAlpha || k|(p.format.Channels-1) != k {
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
