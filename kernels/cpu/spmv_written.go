package cpu

import (
	"math"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// blockEntries is the most products in a block of rows. They stay in the nearest
// cache while each channel takes its turn, and are few enough for a float32 sum.
const blockEntries = 512

// writtenRows runs a matrix whose rows have entries of their own, straight from the caller's pixels. Unless rows
// stand abreast, it makes the products of a block of them in one sweep, and then sums each row's.
type writtenRows struct{ *matrix }

func (p *writtenRows) shape() shape {
	return shape{samples: 16 << 10, rows: 1, fewestRows: 1, halo: p.overlap(), cost: 32 * p.perPixel}
}

func (p *writtenRows) scratchBytes(out rect) int64 {
	return p.lineBytes(out.x) + floatBytes(5, blockEntries+simd.Overhang)
}

// writtenTile is a tile in the making.
type writtenTile struct {
	*writtenRows
	rows *strip
	pix  []byte
	grid simd.Grid
	// offsets, products and alphas belong to a block, and piece is the starts of a part of a long row.
	offsets          []int64
	products, alphas []float32
	piece            []int32
}

func (p *writtenRows) run(s *scratch, dst view, inputs []view) error {
	src, columns := &inputs[0], p.groups(dst.x)
	t := writtenTile{writtenRows: p, pix: src.pix, grid: simd.Grid{Stride: src.stride, Pixel: src.pixel}}
	t.offsets, t.piece = take[int64](s, blockEntries), take[int32](s, 2)
	t.products, t.alphas = take[float32](s, blockEntries+simd.Overhang), take[float32](s, blockEntries+simd.Overhang)
	return p.eachLine(s, &dst, func(sums []float32, rows *strip, y int) {
		for x := columns.Lo; x < columns.Hi; {
			corner, shift := p.op.Columns(x, y)
			t.rows, t.grid.Shift, t.grid.Origin = rows, shift, (corner.Y-src.y.Lo)*src.stride+(corner.X-src.x.Lo)*src.pixel
			first, n := x-rows.X.Lo, min(ceil.To(x+1, kernels.Segment), columns.Hi)-x
			t.segment(sums[(x-columns.Lo)*p.format.Channels:], rows.Starts(y)[first:first+n+1], rows.kindsOf(y)[first/simd.Abreast:])
			x += n
		}
	})
}

// segment sums rows, in runs of groups that are alike.
func (t *writtenTile) segment(sums []float32, starts []int32, kinds []groupKind) {
	for channels := t.format.Channels; len(starts) > 1; {
		groups, rest := 1, apart
		if kinds[0] != apart {
			rest = stillAbreast
		}
		for groups*simd.Abreast < len(starts)-1 && kinds[groups] == rest {
			groups++
		}
		rows := min(groups*simd.Abreast, len(starts)-1)
		if rest == apart {
			t.oneByOne(sums, starts[:rows+1])
		} else {
			t.SumAbreast(sums[:rows*channels], t.pix, t.locate(starts[0], starts[1]), t.rows.Weight[starts[0]:], t.in, channels, t.weigh)
		}
		sums, starts, kinds = sums[rows*channels:], starts[rows:], kinds[groups:]
	}
}

// locate returns the bytes of the source at which some entries' pixels start.
func (t *writtenTile) locate(first, end int32) []int64 {
	offsets := t.offsets[:end-first]
	if t.op.Storage == kernels.NarrowCSR {
		t.Locate(offsets, raster.Cast[byte](t.rows.Narrow[first:end]), t.grid)
	} else {
		t.Locate(offsets, raster.Cast[byte](t.rows.Wide[first:end]), t.grid)
	}
	return offsets
}

// oneByOne cuts rows into blocks, and sums each.
func (t *writtenTile) oneByOne(sums []float32, starts []int32) {
	for len(starts) > 1 {
		rows := 1
		for rows+1 < len(starts) && starts[rows+1]-starts[0] <= blockEntries {
			rows++
		}
		if starts[rows]-starts[0] <= blockEntries {
			t.block(sums, starts[:rows+1])
		} else {
			t.longRow(sums[:t.format.Channels], starts[0], starts[1])
		}
		sums, starts = sums[rows*t.format.Channels:], starts[rows:]
	}
}

func (t *writtenTile) block(sums []float32, starts []int32) {
	first, end := starts[0], starts[len(starts)-1]
	offsets, weights, colours := t.locate(first, end), t.rows.Weight[first:end], t.format.Channels
	channel := func(c int, products []float32, floor float32) {
		t.Gather(products[:len(offsets)], t.pix[c*t.in.Size():], offsets, weights, t.in, floor)
		t.SumRows(sums[c:], products, starts, t.format.Channels)
	}
	if t.op.Weigh {
		colours--
		channel(colours, t.alphas, kernels.AlphaFloor)
		weights = t.alphas
	}
	for c := range colours {
		channel(c, t.products, float32(math.Inf(-1)))
	}
}

// longRow adds up the parts of a row in float64.
func (t *writtenTile) longRow(sum []float32, first, end int32) {
	var total [raster.MaxChannels]float64
	for ; first < end; first = t.piece[1] {
		t.piece[0], t.piece[1] = first, first+min(end-first, blockEntries)
		t.block(sum, t.piece)
		for c, v := range sum {
			total[c] += float64(v)
		}
	}
	for c := range sum {
		sum[c] = float32(total[c])
	}
}
