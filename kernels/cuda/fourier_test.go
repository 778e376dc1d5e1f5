package cuda_test

import (
	"fmt"
	"math/cmplx"
	"testing"

	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/kernels/cuda"
	"github.com/gpuimg/gpuimg/raster"
)

// transform compiles op, and returns the format of its result.
func transform(tb testing.TB, dev kernels.Device, op kernels.Fourier, in raster.Format, gains ...*raster.Image) (kernels.Program, raster.Format) {
	tb.Helper()
	g, err := kernels.NewGraph(in)
	testkit.OK(tb, err)
	values := make([]kernels.Value, len(gains))
	for i, gain := range gains {
		values[i], err = g.AddImage(gain)
		testkit.OK(tb, err)
	}
	out, err := g.Add(op, kernels.Source, values...)
	testkit.OK(tb, err)
	prog, err := dev.Compile(g)
	testkit.OK(tb, err)
	tb.Cleanup(func() { testkit.OK(tb, prog.Close()) })
	return prog, g.Format(out)
}

func transformed(t *testing.T, dev kernels.Device, op kernels.Fourier, src *raster.Image, gains ...*raster.Image) *raster.Image {
	t.Helper()
	prog, out := transform(t, dev, op, src.Format, gains...)
	dst := raster.New(out)
	testkit.OK(t, prog.Run(t.Context(), kernels.Band{Buffer: dst}, kernels.Band{Buffer: src}))
	return dst
}

func signal(f raster.Format) *raster.Image {
	m, rng := raster.New(f), testkit.Rand(uint64(f.Pixels()))
	for y := range f.Height {
		row := raster.Samples[float32](m, y)
		for i := range row {
			row[i] = rng.Float32() - 0.5
		}
	}
	return m
}

// These lengths lie on either side of what a block holds, on cards with much shared memory and with little.
func TestFourierAtTheLimitsOfABlock(t *testing.T) {
	small := open(t)
	small.LimitShared(99 << 10)
	sizes := [][2]int{{12288, 2}, {37, 3001}, {20, 4096}, {6007, 3}, {25000, 3}, {32768, 2}, {15625, 2}, {14641, 1}, {9, 3072}, {40, 4099}, {2000, 300}, {600, 8192}, {40000, 70}}
	for _, size := range sizes[:testkit.Trials(len(sizes))] {
		check := func(op kernels.Fourier, src *raster.Image, gains ...*raster.Image) {
			want := transformed(t, cpu.New(cpu.Options{}), op, src, gains...)
			for _, dev := range []*cuda.Device{small, testkit.GPU(t)} {
				if off := testkit.RelativeError(transformed(t, dev, op, src, gains...), want); !(off <= 1e-6) {
					t.Errorf("%v of %v: relative error %g", op, src.Format, off)
				}
			}
		}
		width, height := size[0], size[1]
		src, half := signal(kernels.Complex(width, height)), width/2+1
		check(kernels.Fourier{Columns: true}, src)
		check(kernels.Fourier{Columns: true, Real: true}, src)
		check(kernels.Fourier{Columns: true, Real: true, Inverse: true, Width: width}, signal(kernels.Complex(2*half, height)), signal(kernels.Complex(half, height)))
	}
}

func TestTheLongestTransforms(t *testing.T) {
	const impulse = 7654321
	dev := testkit.GPU(t)
	for _, n := range []int{kernels.MaxLength, kernels.MaxLength - 3} {
		src := raster.New(kernels.Complex(n, 1))
		raster.Samples[float32](src, 0)[2*impulse] = 1
		got := raster.Samples[float32](transformed(t, dev, kernels.Fourier{}, src), 0)
		for k := 0; k < n; k += 997 {
			if v, want := complex128(complex(got[2*k], got[2*k+1])), slow.Root(k*impulse, n); !(cmplx.Abs(v-want) <= 3e-6) {
				t.Fatalf("term %d of %d is %v, want %v", k, n, v, want)
			}
		}
	}
}

// BenchmarkFourier times transforms between buffers on the device, each with one call's overhead, and one from host to host.
func BenchmarkFourier(b *testing.B) {
	dev := testkit.GPU(b)
	repeat := func(b *testing.B, prog kernels.Program, dst, src kernels.Buffer) {
		run := func() { testkit.OK(b, prog.Run(b.Context(), kernels.Band{Buffer: dst}, kernels.Band{Buffer: src})) }
		run()
		for b.Loop() {
			run()
		}
	}
	measure := func(name string, op kernels.Fourier, in raster.Format) {
		b.Run(name, func(b *testing.B) {
			prog, out := transform(b, dev, op, in)
			repeat(b, prog, alloc(b, dev, out), alloc(b, dev, in))
		})
	}
	b.Run("host/32768x1", func(b *testing.B) {
		prog, f := transform(b, dev, kernels.Fourier{}, kernels.Complex(32768, 1))
		repeat(b, prog, pin(b, dev, signal(f)), pin(b, dev, signal(f)))
	})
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
