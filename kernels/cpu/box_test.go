package cpu_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
)

// windowed returns graphs on RGBA with each kind of window sum, and a histogram.
func windowed(border kernels.Border) map[string]func(add adder) {
	window := func(radius int, ends kernels.Ends) kernels.Window {
		return kernels.Window{RadiusX: radius, RadiusY: radius, Border: border, Ends: ends}
	}
	green := kernels.Formula{Color: kernels.Channel(0, 1), Channels: 1, Out: raster.Uint8}
	return map[string]func(add adder){
		"exact window":   func(add adder) { add(window(30, kernels.Ends{Out: raster.Uint8}), kernels.Source) },
		"weighed window": func(add adder) { add(window(200, weighed(raster.Uint8)), kernels.Source) },
		"two windows": func(add adder) {
			add(window(12, weighed(raster.Uint8)), add(window(9, weighed(raster.Float32)), kernels.Source))
		},
		"moments": func(add adder) { add(kernels.Moments{Radius: 25, Border: border}, add(green, kernels.Source)) },
		"histogram": func(add adder) {
			add(kernels.Histogram{Choose: func(counts []uint32) float32 { return float32(counts[0]) }}, add(green, kernels.Source))
		},
	}
}

// Single transparent pixels make the rows of a tile switch between exact and float32 sums.
func TestWindowsIgnoreTilesBandsAndThreads(t *testing.T) {
	rng := testkit.Rand(8)
	for border := range kernels.Constant + 1 {
		f := raster.Format{Width: 6400, Height: 70, Channels: 4, Sample: testkit.Samples()[border%2], Alpha: raster.Straight}
		white := f.Sample.White()
		src := testkit.Draw(f, func(_, _, c int) float64 {
			if c == 3 && rng.IntN(100000) > 0 {
				return white
			}
			return white * rng.Float64()
		})
		op := kernels.Window{RadiusX: 5 + rng.IntN(30), RadiusY: 5 + rng.IntN(10), Border: border, Ends: weighed(raster.Float32)}
		g := build(t, f, func(add adder) { add(op, kernels.Source) })
		got := inBands(t, cpu.Options{Threads: 1}, g, src, raster.MaxSide)
		testkit.OK(t, testkit.Same(inBands(t, cpu.Options{Threads: 16}, g, src, raster.MaxSide), got))
		testkit.OK(t, testkit.Same(inBands(t, cpu.Options{Threads: 3}, g, src, kernels.BandAlign), got))
		testkit.OK(t, testkit.Near(got, slow.Apply(op, src), testkit.Bound{Error: 1e-6 * white, Opaque: white}))
	}
}

// Equal terms round alike, so they make a long float32 sum drift the most.
func TestLongWindowsKeepFlatImagesFlat(t *testing.T) {
	rng := testkit.Rand(9)
	for _, size := range [][2]int{{21000, 2}, {2, 21000}, {9000, 3}, {3, 9000}} {
		for _, radius := range []int{1023, 4000, kernels.MaxRadius} {
			f, level := raster.Format{Width: size[0], Height: size[1], Channels: 1, Sample: raster.Float32}, float64(1+rng.Float32())
			src, op := testkit.Draw(f, func(_, _, _ int) float64 { return level }), kernels.Window{RadiusX: radius, RadiusY: radius, Border: kernels.Nearest}
			op.Out = f.Sample
			got := inBands(t, cpu.Options{}, build(t, f, func(add adder) { add(op, kernels.Source) }), src, raster.MaxSide)
			testkit.OK(t, testkit.Near(got, src, testkit.Bound{Share: 4e-6}))
		}
	}
}

func TestCancellingStopsWithinAWindowTile(t *testing.T) {
	for _, sample := range []raster.Sample{raster.Uint8, raster.Float32} {
		f := raster.Format{Width: 100, Height: 100, Channels: 1, Sample: sample}
		src, dst := testkit.Draw(f, func(_, _, _ int) float64 { return 9 }), raster.New(f.WithSample(raster.Uint8))
		g := build(t, f, func(add adder) {
			add(kernels.Window{RadiusX: 70, RadiusY: 70, Ends: kernels.Ends{Out: dst.Sample}}, kernels.Source)
		})
		err := compile(t, cpu.Options{Threads: 1}, g).Run(untilWritten{t.Context(), &dst.Pix[0]}, kernels.Band{Buffer: dst}, kernels.Band{Buffer: src})
		if first, later := dst.Pix[0], dst.Row(2)[0]; !errors.Is(err, context.Canceled) || first != 9 || later != 0 {
			t.Errorf("%v: got %v with first pixel %d and a later one %d, want a run that started and was cancelled", sample, err, first, later)
		}
	}
}

func TestGivenImagesAreReadInPlace(t *testing.T) {
	f := raster.Format{Width: 1000, Height: 1000, Channels: 1, Sample: raster.Uint8}
	src, image := raster.New(f), testkit.Scene(testkit.Rand(10), f)
	g := build(t, f, func(adder) {})
	v, err := g.AddImage(image)
	testkit.OK(t, err)
	_, err = g.Add(kernels.Formula{Color: kernels.Sample(0).With(kernels.Plus, kernels.Sample(1)), Channels: 1, Out: f.Sample}, kernels.Source, v)
	testkit.OK(t, err)
	testkit.OK(t, testkit.Same(inBands(t, cpu.Options{}, g, src, kernels.BandAlign), image))
	if got := compile(t, cpu.Options{Threads: 1}, g).HostBytes(f.Height); got > f.Bytes()/10 {
		t.Errorf("a run takes %d bytes, and the image has %d", got, f.Bytes())
	}
}

func BenchmarkWindow(b *testing.B) {
	for _, f := range []raster.Format{
		{Width: 4096, Height: 4096, Channels: 1, Sample: raster.Uint8},
		{Width: 4096, Height: 4096, Channels: 1, Sample: raster.Float32},
		{Width: 4001, Height: 3001, Channels: 3, Sample: raster.Uint16},
	} {
		dst, src := kernels.Band{Buffer: raster.New(f)}, kernels.Band{Buffer: testkit.Scene(testkit.Rand(4), f)}
		for _, radius := range []int{2, 50, 1000} {
			b.Run(fmt.Sprint(f, " radius ", radius), func(b *testing.B) {
				op := kernels.Window{RadiusX: radius, RadiusY: radius, Ends: kernels.Ends{Out: f.Sample}}
				prog := compile(b, cpu.Options{}, build(b, f, func(add adder) { add(op, kernels.Source) }))
				for b.Loop() {
					testkit.OK(b, prog.Run(b.Context(), dst, src))
				}
			})
		}
	}
}
