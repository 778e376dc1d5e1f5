package cpu_test

import (
	"fmt"
	"image"
	"math"
	"testing"

	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
)

// tiledMean returns the mean of a square, through the FFT.
func tiledMean(side int, f raster.Format) kernels.Tiled {
	ends := kernels.Ends{Out: f.Sample}
	if f.Alpha == raster.Straight {
		ends = weighed(f.Sample)
	}
	square := image.Rect(0, 0, side, side).Sub(image.Pt(side/2, side/2))
	return kernels.Tiled{Stencil: mean(square, 1, kernels.Reflect, ends), Rows: cpu.New(cpu.Options{}).TileRows(square.Size(), f)}
}

func TestWarmTransformsAllocateNothing(t *testing.T) {
	for _, size := range []image.Point{{640, 480}, {211, 127}, {32768, 1}, {20011, 2}, {1, 70000}} {
		f := raster.Format{Width: size.X, Height: size.Y, Channels: 1, Sample: raster.Float32}
		g := build(t, f, func(add adder) {
			spectrum := add(kernels.Fourier{Real: true, Columns: true}, kernels.Source)
			add(kernels.Fourier{Real: true, Columns: true, Inverse: true, Width: f.Width}, spectrum, spectrum)
		})
		checkWarm(t, fmt.Sprint(f), g, kernels.Band{Buffer: raster.New(f)})
	}
}

func TestLongColumnsTakeAGain(t *testing.T) {
	f := raster.Format{Width: 2, Height: 70000, Channels: 2, Sample: raster.Float32}
	// This gain moves the image down by a row.
	src, gain := testkit.Scene(testkit.Rand(10), f), testkit.Draw(kernels.Complex(2, f.Height), func(_, y, c int) float64 {
		w := slow.Root(y, f.Height)
		return [...]float64{real(w), imag(w)}[c]
	})
	g := build(t, f, func(add adder) { add(kernels.Fourier{Real: true, Columns: true}, kernels.Source) })
	spectrum := g.Output()
	given, err := g.AddImage(gain)
	testkit.OK(t, err)
	_, err = g.Add(kernels.Fourier{Real: true, Columns: true, Inverse: true, Width: f.Width}, spectrum, given)
	testkit.OK(t, err)
	want := slow.Apply(mean(image.Rect(0, -1, 1, 0), 1, kernels.Wrap, kernels.Ends{Out: f.Sample}), src)
	testkit.OK(t, testkit.Near(inBands(t, cpu.Options{}, g, src, raster.MaxSide), want, testkit.Bound{Error: 5e-6}))
}

func benchmarkOp(b *testing.B, op kernels.Op, src *raster.Image) {
	g := build(b, src.Format, func(add adder) { add(op, kernels.Source) })
	prog, dst := compile(b, cpu.Options{}, g), raster.New(g.Format(g.Output()))
	run := func() { testkit.OK(b, prog.Run(b.Context(), kernels.Band{Buffer: dst}, kernels.Band{Buffer: src})) }
	run()
	for b.Loop() {
		run()
	}
	b.ReportMetric(1e3*cpu.New(cpu.Options{}).Cost(op, src.Format), "ms-estimated")
}

// stripes is quicker to make than a scene, and costs a transform the same.
func stripes(f raster.Format) *raster.Image {
	m, first := raster.New(f), testkit.Scene(testkit.Rand(8), f.WithHeight(7))
	for y := range f.Height {
		copy(m.Row(y), first.Row(y%first.Height))
	}
	return m
}

func BenchmarkTiled(b *testing.B) {
	for _, f := range []raster.Format{
		{Width: 4096, Height: 4096, Channels: 1, Sample: raster.Uint8},
		{Width: 4096, Height: 4096, Channels: 1, Sample: raster.Float32},
		{Width: 4096, Height: 4096, Channels: 4, Sample: raster.Uint8, Alpha: raster.Straight},
		{Width: 4001, Height: 3001, Channels: 3, Sample: raster.Uint16},
		{Width: 320, Height: 240, Channels: 3, Sample: raster.Uint8},
	} {
		for _, side := range []int{9, 21, 63, 255, 1023} {
			b.Run(fmt.Sprint(f, "/", side), func(b *testing.B) { benchmarkOp(b, tiledMean(side, f), stripes(f)) })
		}
	}
}

func BenchmarkMissing(b *testing.B) {
	f := raster.Format{Width: 2048, Height: 2048, Channels: 1, Sample: raster.Float32}
	for _, v := range []float64{1, math.NaN(), -math.MaxFloat32} {
		for name, where := range map[string]func(x, y int) bool{
			"half":     func(x, y int) bool { return x > y },
			"speckled": func(x, y int) bool { return (x*x*7919+y*y*104729+x*y)%1009 < 505 },
		} {
			b.Run(fmt.Sprint(name, v), func(b *testing.B) {
				benchmarkOp(b, tiledMean(255, f), testkit.Draw(f, func(x, y, _ int) float64 {
					if where(x, y) {
						return v
					}
					return 0.5
				}))
			})
		}
	}
}

func BenchmarkFourier(b *testing.B) {
	gray := func(width, height int) raster.Format {
		return raster.Format{Width: width, Height: height, Channels: 1, Sample: raster.Float32}
	}
	for _, c := range []struct {
		op kernels.Fourier
		in raster.Format
	}{
		{kernels.Fourier{}, kernels.Complex(32768, 1)},
		{kernels.Fourier{}, kernels.Complex(4096, 1024)},
		{kernels.Fourier{}, kernels.Complex(1024, 4096)},
		{kernels.Fourier{Real: true, Columns: true}, gray(4096, 4096)},
		{kernels.Fourier{Real: true, Columns: true}, gray(4001, 3001)},
		{kernels.Fourier{Real: true, Columns: true, Inverse: true, Width: 3840}, kernels.Complex(1921, 2160)},
	} {
		b.Run(fmt.Sprint(c.op, c.in), func(b *testing.B) { benchmarkOp(b, c.op, stripes(c.in)) })
	}
}
