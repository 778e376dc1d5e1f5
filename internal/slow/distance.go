package slow

import (
	"image"
	"math"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// distance tries every site for every pixel.
func distance(op kernels.Distance, src *raster.Image) *raster.Image {
	var sites []image.Point
	for x := range src.Width {
		for y := range src.Height {
			if (Pixel(src, x, y)[0] != 0) == op.ToNonZero {
				sites = append(sites, image.Pt(x, y))
			}
		}
	}
	spacingX, spacingY, _ := op.Spacing()
	return generate(src.Format, func(x, y, _ int) float64 {
		least, index := math.Inf(1), -1
		for _, s := range sites {
			dx, dy := math.Abs(float64(s.X-x))*spacingX, math.Abs(float64(s.Y-y))*spacingY
			d := dx*dx + dy*dy
			switch op.Metric {
			case kernels.Manhattan:
				d = dx + dy
			case kernels.Chessboard:
				d = max(dx, dy)
			}
			if d < least {
				least, index = d, s.Y*src.Width+s.X
			}
		}
		switch {
		case op.Measure == kernels.Index:
			return float64(index)
		case op.Measure == kernels.Length && op.Metric == kernels.Euclidean:
			return math.Sqrt(least)
		}
		return least
	})
}
