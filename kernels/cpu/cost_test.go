package cpu_test

import (
	"testing"

	"github.com/gpuimg/gpuimg/internal/testkit"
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

func TestSecondsCountsTheBytesOfWholeRows(t *testing.T) {
	dev := cpu.New(cpu.Options{Threads: 1})
	busy := func(width int) float64 {
		g, err := kernels.NewGraph(plane(width, 400, raster.Uint8))
		testkit.OK(t, err)
		_, err = g.Add(kernels.Formula{Color: kernels.Number(255).With(kernels.Minus, kernels.Sample(0)), Channels: 1, Out: raster.Uint8}, kernels.Source)
		testkit.OK(t, err)
		p, err := dev.Compile(g)
		testkit.OK(t, err)
		_, seconds := dev.Seconds(p, 400)
		return seconds
	}
	if narrow, wide := busy(1000), busy(4000); wide < 3*narrow || narrow <= 0 {
		t.Errorf("inverting takes %g s, and %g s at four times the width", narrow, wide)
	}
}
