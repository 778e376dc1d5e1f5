package cpu

import (
	"math"
	"testing"

	"github.com/gpuimg/gpuimg/kernels"
)

func TestALongLineAtAnyAngleTakesFewLoads(t *testing.T) {
	for slope := 0.013; slope < 70; slope *= 1.37 {
		var runs []kernels.Run
		at := func(y int32) int32 { return int32(math.Round(slope * float64(y))) }
		for y := int32(0); max(y, at(y)) < 2000; y++ {
			runs = append(runs, kernels.Run{DY: y, Lo: at(y), Hi: max(at(y+1), at(y)+1)})
		}
		loads := 0
		for _, l := range layersOf(runs, 1) {
			loads += len(l.cells)
		}
		if loads > 80 {
			t.Errorf("slope %.3f: %d runs take %d loads", slope, len(runs), loads)
		}
	}
}
