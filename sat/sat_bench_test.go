package sat_test

import (
	"fmt"
	"testing"

	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sat"
)

// BenchmarkThumbnail times the fixed costs of a table: a warm Run, and the calls that also plan and allocate.
func BenchmarkThumbnail(b *testing.B) {
	dev, ctx, op := cpu.New(cpu.Options{}), b.Context(), sat.Sums{Narrow: true}
	for _, channels := range []int{1, 3, 4} {
		src := testkit.Scene(testkit.Rand(1), raster.Format{Width: 64, Height: 64, Channels: channels, Sample: raster.Uint8})
		prog, err := sat.Compile(dev, src.Format, op)
		testkit.OK(b, err)
		dst := raster.New(prog.Output())
		for name, call := range map[string]func() error{
			"Run":   func() error { return prog.Run(ctx, dst, src) },
			"Apply": func() error { _, err := sat.Apply(ctx, dev, src, op); return err },
			"New":   func() error { _, err := sat.New(ctx, dev, src); return err },
		} {
			b.Run(fmt.Sprint(name, "/", channels), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if err := call(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
