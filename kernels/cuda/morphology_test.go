package cuda_test

import (
	"context"
	"errors"
	"math"
	"testing"

	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
)

func shapeOf(radius int32, reach func(dy int32) (lo, hi int32)) (runs []kernels.Run) {
	for dy := -radius; dy <= radius; dy++ {
		lo, hi := reach(dy)
		runs = append(runs, kernels.Run{DY: dy, Lo: lo, Hi: hi + 1})
	}
	return runs
}

func diskOf(radius int32) []kernels.Run {
	return shapeOf(radius, func(dy int32) (int32, int32) {
		half := int32(math.Sqrt(float64(radius*radius - dy*dy)))
		return -half, half
	})
}

func coneOf(radius int32) (steps []kernels.Step) {
	for _, r := range diskOf(radius) {
		for dx := r.Lo; dx < r.Hi; dx++ {
			steps = append(steps, kernels.Step{DX: dx, DY: r.DY, Add: math.Hypot(float64(dx), float64(r.DY)) * 40})
		}
	}
	return steps
}

// These take several launches or slabs, or lines too long for shared memory.
func TestLargeMorphologyEqualsTheCPUs(t *testing.T) {
	dev, small := open(t), open(t)
	small.LimitShared(99 << 10)
	gray := func(width, height int) raster.Format {
		return raster.Format{Width: width, Height: height, Channels: 1, Sample: raster.Uint16}
	}
	for _, c := range []struct {
		f  raster.Format
		op kernels.Op
	}{
		{gray(6001, 3100), kernels.Flat{Runs: diskOf(15)}},
		{gray(6001, 3100), kernels.Flat{Runs: diskOf(150), Max: true}},
		{gray(6001, 3100), kernels.Flat{Runs: shapeOf(700, func(int32) (int32, int32) { return -9, 12 })}},
		{gray(6001, 3100), kernels.Flat{Runs: shapeOf(3, func(int32) (int32, int32) { return -900, 1200 })}},
		{gray(6001, 3100), kernels.Flat{Runs: shapeOf(400, func(dy int32) (int32, int32) { return -dy, -dy })}},
		{gray(3001, 2100), kernels.Relief{Steps: coneOf(50), Out: raster.Uint16}},
		{gray(3001, 2100), kernels.Paraboloid{Width: 4, Out: raster.Uint16}},
		{gray(40000, 9), kernels.Paraboloid{Width: 100, Max: true, Out: raster.Uint16}},
		{gray(9, 40000), kernels.Paraboloid{Width: 100, Out: raster.Uint16}},
	} {
		src := noise(c.f)
		want := resultOf(t, cpu.New(cpu.Options{}), src, c.op)
		if err := errors.Join(testkit.Same(resultOf(t, dev, src, c.op), want), testkit.Same(resultOf(t, small, src, c.op), want)); err != nil {
			t.Errorf("%v of %v: %v", c.op, c.f, err)
		}
	}
}

// lateCancel is a context that ends once it has been asked so many times.
type lateCancel struct {
	context.Context
	asks int
}

func (c *lateCancel) Err() error {
	if c.asks--; c.asks < 0 {
		return context.Canceled
	}
	return nil
}

func TestALongReliefStopsWhenCancelled(t *testing.T) {
	dev, f := open(t), floats(4096, 4096)
	prog := programOf(t, dev, f, kernels.Relief{Steps: coneOf(300), Out: raster.Float32})
	err := prog.Run(&lateCancel{t.Context(), 6}, kernels.Band{Buffer: alloc(t, dev, f)}, kernels.Band{Buffer: upload(t, dev, noise(f))})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want it cancelled part way", err)
	}
}
