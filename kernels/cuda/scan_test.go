package cuda_test

import (
	"testing"

	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
)

// These results are large enough to download in several bands and, for the first, to fetch tiles ahead.
func TestLargeScansEqualTheCPUs(t *testing.T) {
	dev := open(t)
	for op, side := range map[kernels.Op]int{
		kernels.Scan{Direction: kernels.Up}:       6007,
		kernels.Scan{Direction: kernels.Left}:     1500,
		kernels.Table{Narrow: true}:               2100,
		kernels.Table{Squared: true}:              1500,
		kernels.Table{Tilted: true}:               1500,
		kernels.Distance{Measure: kernels.Index}:  1500,
		kernels.Distance{Measure: kernels.Square}: 1500,
	} {
		src := noise(raster.Format{Width: side, Height: side + 3, Channels: 1, Sample: raster.Uint8})
		b := newBuilder(t, src.Format)
		out := b.Format(b.add(op, kernels.Source))
		got, want := raster.New(out), raster.New(out)
		testkit.OK(t, b.compile(dev).Run(t.Context(), kernels.Band{Buffer: got}, kernels.Band{Buffer: src}))
		testkit.OK(t, b.compile(cpu.New(cpu.Options{})).Run(t.Context(), kernels.Band{Buffer: want}, kernels.Band{Buffer: src}))
		if err := testkit.Same(got, want); err != nil {
			t.Errorf("%v: %v", op, err)
		}
	}
}
