//go:build !race

package filter_test

import (
	"image"
	"testing"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
)

// The race detector empties pools at random, so it is left out.
func TestWarmRunAllocatesNothing(t *testing.T) {
	src := testkit.Scene(testkit.Rand(1), withAlpha(format(600, 500, 4, raster.Uint8)))
	dst, ctx := raster.New(src.Format), t.Context()
	for _, g := range []filter.Gaussian{{Sigma: 2}, {Sigma: 30}, {Sigma: 2, Linear: true}} {
		prog := compile(t, cpu.New(cpu.Options{Threads: 2}), src.Format, g)
		if n := testing.AllocsPerRun(20, func() { testkit.OK(t, prog.Run(ctx, dst, src)) }); n != 0 {
			t.Errorf("%+v: %g allocations a run", g, n)
		}
	}
}

func TestRepeatedApplyDoesNotPlan(t *testing.T) {
	_, rgba, planes := decoded(64, 64)
	var f filter.Filter = filter.Chain{filter.Median{Radius: 1, Percentile: new(20.0)}, filter.Sharpen{Sigma: 1, Amount: 1}}
	for _, img := range []image.Image{rgba, planes} {
		if n := testing.AllocsPerRun(20, func() { _, err := filter.Apply(t.Context(), img, f); testkit.OK(t, err) }); n > 20 {
			t.Errorf("%T: %g allocations a call", img, n)
		}
	}
}
