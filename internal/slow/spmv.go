package slow

import (
	"context"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

func spmv(op kernels.SpMV, src *raster.Image) *raster.Image {
	var s kernels.Strip
	if err := op.Write(context.Background(), &s, op.All(), 1); err != nil {
		panic(err)
	}
	return PerPixel(src, func(x, y int) (taps []kernels.Tap) {
		if op.Storage == kernels.SharedRows {
			return op.Patterns[s.Pattern[y][x]]
		}
		corner, shift := op.Columns(x, y)
		for k := s.Starts(y)[x]; k < s.Starts(y)[x+1]; k++ {
			var col int
			if op.Storage == kernels.NarrowCSR {
				col = int(s.Narrow[k])
			} else {
				col = int(s.Wide[k])
			}
			taps = append(taps, kernels.Tap{DX: int32(corner.X + col%(1<<shift) - x), DY: int32(corner.Y + col>>shift - y), Weight: s.Weight[k]})
		}
		return taps
	}, op.Border, op.Ends)
}
