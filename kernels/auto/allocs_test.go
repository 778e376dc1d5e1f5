//go:build !race

package auto

import (
	"testing"

	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/raster"
)

// The race detector empties pools at random, so it is left out.
func TestWarmRunAllocatesNothing(t *testing.T) {
	dev, ctx := started(t, new(fakeGPU)), t.Context()
	for _, side := range []int{8, 40, 400} {
		src := flat(side, side)
		prog, dst := compile(t, dev, src, costly), raster.New(src.Format)
		if n := testing.AllocsPerRun(20, func() { testkit.OK(t, prog.Run(ctx, dst, src)) }); n != 0 {
			t.Errorf("%g allocations a run on %s", n, dev.Name())
		}
	}
}
