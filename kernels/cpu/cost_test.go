package cpu_test

import (
	"testing"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
)

func TestCostKnowsTheShapeOfTapsButNotTheThreads(t *testing.T) {
	in, last := plane(500, 400, raster.Float32), 0.0
	// Sixteen taps as a square, a row and a diagonal, in the order of their measured times.
	for _, place := range []func(i int32) (dx, dy int32){
		func(i int32) (int32, int32) { return i % 4, i / 4 }, func(i int32) (int32, int32) { return i, 0 }, func(i int32) (int32, int32) { return i, i },
	} {
		taps := make([]kernels.Tap, 16)
		for i := range taps {
			taps[i].DX, taps[i].DY = place(int32(i))
		}
		op := kernels.NewStencil(taps, kernels.Reflect, kernels.Ends{Out: in.Sample})
		one, many := cpu.New(cpu.Options{Threads: 1}).Cost(op, in), cpu.New(cpu.Options{Threads: 64}).Cost(op, in)
		if one != many || one <= last {
			t.Errorf("%v cost %g on one thread and %g on many, after %g", taps, one, many, last)
		}
		last = one
	}
}
