package cpu

import (
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// scorer is what the two ways to run [kernels.Score] share.
type scorer struct {
	*simd.Set
	op kernels.Score
}

// score fills row y of dst.
func (p *scorer) score(dst, correlation *view, y int, ends [][]byte) {
	centres := span{Lo: dst.x.Lo + p.op.Width/2, Hi: dst.x.Hi + p.op.Width/2}
	products := raster.Cast[float32](correlation.row(y+p.op.Height/2, centres))
	p.Score(raster.Cast[float32](dst.row(y, dst.x)), products, ends, p.op.Width*p.op.Height*p.op.Channels, p.op.Floor)
}

// scoreEnds returns the table that [simd.Set.Score] takes.
func scoreEnds(s *scratch, rows ...[]float64) [][]byte {
	ends := s.table(len(rows))
	for k, row := range rows {
		ends[k] = raster.Cast[byte](row)
	}
	return ends
}

func zeroDoubles(s *scratch, n int) []float64 { return raster.Cast[float64](zeroed(s, 8*n)) }

// tableScore runs [kernels.Score] on tables that are held whole.
type tableScore[T uint64 | float64] struct {
	scorer
	tables raster.Format
}

func newTableScore(routines *simd.Set, op kernels.Score, tables raster.Format) primitive {
	if tables.Sample == raster.Uint64 {
		return &tableScore[uint64]{scorer{routines, op}, tables}
	}
	return &tableScore[float64]{scorer{routines, op}, tables}
}

func (p *tableScore[T]) reads(out rect) rect {
	return rect{span{Lo: out.x.Lo, Hi: out.x.Hi + p.op.Width}, p.op.Reads(out.y, p.tables.Height)}
}

func (p *tableScore[T]) shape() shape {
	return shape{samples: 2048, rows: 64, fewestRows: 1, cost: 100 * p.op.Channels, alone: true}
}

func (*tableScore[T]) scratchBytes(out rect) int64 {
	return floatBytes(8, out.x.Len()) + simd.ScoreRows*sliceBytes
}

func (p *tableScore[T]) run(s *scratch, dst view, src []view) error {
	n := dst.x.Len()
	none, sums, squares, corners := zeroDoubles(s, n), take[float64](s, n), take[float64](s, n), take[float64](s, n)
	noise := squares
	if p.tables.Sample.IsFloat() {
		noise = corners
	}
	ends := scoreEnds(s, none, sums, none, squares, none, noise)
	for y := dst.y.Lo; y < dst.y.Hi; y++ {
		p.windows(sums, corners, &src[1], dst.x, y)
		p.windows(squares, corners, &src[2], dst.x, y)
		p.score(&dst, &src[0], y, ends)
	}
	return nil
}

// windows finds the sums of the windows at some columns of row y, and the table at their far corners.
func (p *tableScore[T]) windows(sums, corners []float64, table *view, x span, y int) {
	x.Hi += p.op.Width
	top, bottom := raster.Cast[T](table.row(y, x)), raster.Cast[T](table.row(y+p.op.Height, x))
	for i := range sums {
		var sum, corner T
		for c := range p.op.Channels {
			left := i*p.tables.Channels + c
			right := left + p.op.Width*p.tables.Channels
			sum, corner = sum+(bottom[right]-bottom[left]-top[right]+top[left]), corner+bottom[right]
		}
		sums[i], corners[i] = float64(sum), float64(corner)
	}
}
