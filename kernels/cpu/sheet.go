package cpu

import (
	"image"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// A sheet is short rows copied end to end, each with its margins. A step down is then a step
// along, so one call of a row routine does them all. What it makes of the margins is dropped.
const (
	// sheetRows is the most rows of a result that one sheet makes.
	sheetRows = 64
	// sheetReach is the radius past which a sheet is mostly margin.
	sheetReach = 32
)

// sheet is the layout of one whose margins repeat pixels of the image.
type sheet struct {
	reach image.Point
	// stride is the bytes of a row with its margins.
	stride int
	moves  []simd.Move
	edge   kernels.Border
	image  raster.Format
}

// suitsSheet reports whether a [sheet] can stand for an image under a window of that reach.
func suitsSheet(in raster.Format, reach image.Point, border kernels.Border) bool {
	// In fewer samples, a band of one row would be rounded by plain Go and a taller one by vectors.
	const fewestSamples, mostSamples = 8, 512
	return border != kernels.Constant && max(reach.X, reach.Y) <= sheetReach && fewestSamples <= in.RowSamples() && in.RowSamples() <= mostSamples
}

func newSheet(in raster.Format, reach image.Point, border kernels.Border) sheet {
	pixel := in.PixelBytes()
	h := sheet{reach: reach, stride: (in.Width + 2*reach.X) * pixel, edge: border, image: in}
	for _, margin := range [...]span{{Lo: -reach.X}, {Lo: in.Width, Hi: in.Width + reach.X}} {
		for x := margin.Lo; x < margin.Hi; x++ {
			for i := range pixel {
				h.moves = simd.WithMove(h.moves, (reach.X+x)*pixel+i, (reach.X+border.Index(x, in.Width))*pixel+i)
			}
		}
	}
	return h
}

// planeBytes returns the size of each of the planes that hold the windows of so many rows.
func (h *sheet) planeBytes(rows, planes int) int {
	return (ceil.Div(rows, planes) + ceil.Div(2*h.reach.Y, planes)) * h.stride
}

// lay returns what the windows of some rows hold. The rows are dealt in turn into so many planes, which follow each other.
func (h *sheet) lay(routines *simd.Set, s *scratch, src *view, rows span, planes int) []byte {
	plane := h.planeBytes(rows.Len(), planes)
	pix, n, rows := take[byte](s, planes*plane+simd.Slack), h.image.RowBytes(), widen(rows, h.reach.Y)
	for k := range planes {
		to := simd.Rows{Pix: pix, First: k*plane + h.reach.X*src.pixel, Stride: h.stride}
		for y, count := rows.Lo+k, 0; y < rows.Hi; y, to.First = y+count*planes, to.First+count*h.stride {
			from := src.downFrom(0, h.edge.Index(y, h.image.Height))
			if count = 1; y < 0 || y >= h.image.Height {
				copy(pix[to.First:][:n], from.Pix[from.First:])
				continue
			}
			from.Stride, count = planes*from.Stride, ceil.Div(min(rows.Hi, h.image.Height)-y, planes)
			routines.CopyRows(to, from, n, count)
		}
	}
	routines.Rearrange(pix, h.stride, planes*plane/h.stride, h.moves)
	return pix[:planes*plane]
}

// bySheets calls fill for equal parts of some rows, none of more than [sheetRows].
func bySheets(s *scratch, rows span, fill func(rows span)) error {
	sheets := max(ceil.Div(rows.Len(), sheetRows), 1)
	for i := range sheets {
		before := s.mark()
		fill(span{Lo: rows.Lo + i*rows.Len()/sheets, Hi: rows.Lo + (i+1)*rows.Len()/sheets})
		s.release(before)
		if err := s.ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}
