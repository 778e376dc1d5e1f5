package cuda_test

import (
	"fmt"
	"testing"

	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// BenchmarkFourier times transforms between buffers on the device, each with one call's overhead.
func BenchmarkFourier(b *testing.B) {
	dev := testkit.GPU(b)
	measure := func(name string, op kernels.Fourier, in raster.Format) {
		b.Run(name, func(b *testing.B) {
			g, err := kernels.NewGraph(in)
			testkit.OK(b, err)
			_, err = g.Add(op, kernels.Source)
			testkit.OK(b, err)
			prog, err := dev.Compile(g)
			testkit.OK(b, err)
			b.Cleanup(func() { testkit.OK(b, prog.Close()) })
			dst, src := kernels.Band{Buffer: alloc(b, dev, g.Format(g.Output()))}, kernels.Band{Buffer: alloc(b, dev, in)}
			testkit.OK(b, prog.Run(b.Context(), dst, src))
			for b.Loop() {
				testkit.OK(b, prog.Run(b.Context(), dst, src))
			}
		})
	}
	for _, size := range [][2]int{{16, 1}, {32768, 1}, {4096, 4096}, {256, 65536}, {1000, 16384}, {1009, 16384}, {8192, 2048}, {1 << 20, 16}} {
		measure(fmt.Sprintf("rows/%dx%d", size[0], size[1]), kernels.Fourier{}, kernels.Complex(size[0], size[1]))
	}
	for _, size := range [][2]int{{8192, 8192}, {4096, 4096}, {1920, 1080}, {3840, 2160}, {4001, 3001}} {
		width, height := size[0], size[1]
		name := fmt.Sprintf("/%dx%d", width, height)
		measure("complex"+name, kernels.Fourier{Columns: true}, kernels.Complex(width, height))
		measure("real"+name, kernels.Fourier{Columns: true, Real: true}, raster.Format{Width: width, Height: height, Channels: 1, Sample: raster.Float32})
		measure("inverse"+name, kernels.Fourier{Columns: true, Real: true, Inverse: true, Width: width}, kernels.Complex(width/2+1, height))
	}
}
