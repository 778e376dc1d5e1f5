package cpu_test

import (
	"context"
	"errors"
	"image"
	"math"
	"slices"
	"testing"

	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
)

// transformed returns graphs on RGBA that go through the FFT.
func transformed(f raster.Format) map[string]func(add adder) {
	return map[string]func(add adder){
		"tiled":            func(add adder) { add(tiledMean(31, f), kernels.Source) },
		"spectrum of rows": func(add adder) { add(kernels.Fourier{Real: true}, kernels.Source) },
	}
}

func alone(t *testing.T, op kernels.Op, src *raster.Image) *raster.Image {
	t.Helper()
	g := build(t, src.Format, func(add adder) { add(op, kernels.Source) })
	got := inBands(t, cpu.Options{Threads: 1}, g, src, raster.MaxSide)
	testkit.OK(t, testkit.Same(inBands(t, cpu.Options{Threads: 5}, g, src, kernels.BandAlign), got))
	return got
}

// So many missing samples go through transforms of their own.
func TestTiledWithWideGaps(t *testing.T) {
	rng, nan, inf := testkit.Rand(9), math.NaN(), math.Inf(1)
	for _, c := range []struct {
		gaps   []float64
		alpha  raster.Alpha
		signed bool
	}{
		{[]float64{nan}, raster.NoAlpha, true},
		{[]float64{-math.MaxFloat32}, raster.NoAlpha, false},
		{[]float64{inf, -inf}, raster.NoAlpha, true},
		{[]float64{inf, 3e38, nan}, raster.NoAlpha, false},
		{[]float64{nan}, raster.Straight, false},
	} {
		f := raster.Format{Width: 150, Height: 140, Channels: 2, Sample: raster.Float32, Alpha: c.alpha}
		src := testkit.Draw(f, func(x, y, _ int) float64 {
			if x%75 < 45 && y > 20 && y < 100 && rng.IntN(4) > 0 {
				return c.gaps[y/30%len(c.gaps)]
			}
			return 0.5 + rng.Float64()/2
		})
		op := tiledMean(23, f)
		op.Rows, op.Taps = 100, slices.DeleteFunc(op.Taps, func(tap kernels.Tap) bool { return tap.DX*tap.DY > 50 })
		for i, tap := range op.Taps {
			if c.signed && tap.DX < -3 {
				op.Taps[i].Weight *= float32(max(tap.DX+10, 0)) / -7
			}
		}
		if err := testkit.Near(alone(t, op, src), slow.Apply(op, src), testkit.Bound{Error: 5e-6, Share: 1e-3}); err != nil {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

// Only the tiles that read the one clear pixel, or the outside, are weighed.
func TestTiledOnNearlyOpaquePixels(t *testing.T) {
	rng := testkit.Rand(11)
	for _, sample := range []raster.Sample{raster.Uint8, raster.Uint16} {
		for _, border := range []kernels.Border{kernels.Wrap, kernels.Constant} {
			f := raster.Format{Width: 900, Height: 70, Channels: 4, Sample: sample, Alpha: raster.Straight}
			src := testkit.Draw(f, func(x, y, c int) float64 {
				if c == 3 && (x != 1 || y != 35) {
					return sample.White()
				}
				return math.Floor(rng.Float64() * sample.White())
			})
			op := tiledMean(4, f)
			op.Rows, op.Border = 13, border
			testkit.OK(t, testkit.Near(alone(t, op, src), slow.Apply(op, src), testkit.Bound{Error: 5e-6 * sample.White(), Opaque: sample.White()}))
		}
	}
}

func TestTiledCountsGapsUnderAMillionTaps(t *testing.T) {
	f, gap := raster.Format{Width: 1100, Height: 700, Channels: 1, Sample: raster.Float32}, image.Rect(0, 0, 500, 150)
	src := testkit.Draw(f, func(x, y, _ int) float64 {
		if image.Pt(x, y).In(gap) {
			return math.NaN()
		}
		return 1
	})
	want := testkit.Draw(f, func(x, y, _ int) float64 {
		if image.Pt(x, y).In(gap.Inset(-500)) {
			return math.NaN()
		}
		return 1
	})
	g := build(t, f, func(add adder) { add(tiledMean(1001, f), kernels.Source) })
	testkit.OK(t, testkit.Near(inBands(t, cpu.Options{}, g, src, raster.MaxSide), slow.Float64(want), testkit.Bound{Error: 5e-6}))
}

func TestTiledNodesHoldOneSpectrum(t *testing.T) {
	f := raster.Format{Width: 100, Height: 100, Channels: 1, Sample: raster.Uint8}
	op := tiledMean(255, f)
	bytes := func(nodes int) int64 {
		return compile(t, cpu.Options{Threads: 1}, build(t, f, func(add adder) {
			for i, v := 0, kernels.Source; i < nodes; i++ {
				v = add(op, v)
			}
		})).HostBytes(f.Height)
	}
	if few, many := bytes(3), bytes(50); many != few {
		t.Errorf("3 nodes take %d bytes, and 50 take %d", few, many)
	}
}

// afterLooks is a context that is cancelled once it has been asked that many times.
type afterLooks struct {
	context.Context
	left *int
}

func (c afterLooks) Err() error {
	if *c.left--; *c.left >= 0 {
		return nil
	}
	return context.Canceled
}

func TestCancellingStopsWithinATransform(t *testing.T) {
	small := raster.Format{Width: 40, Height: 40, Channels: 1, Sample: raster.Float32}
	for f, op := range map[raster.Format]kernels.Op{small: tiledMean(511, small), kernels.Complex(1<<16, 1): kernels.Fourier{}} {
		src, dst := testkit.Draw(f, func(_, _, _ int) float64 { return 9 }), raster.New(f)
		prog := compile(t, cpu.Options{Threads: 1}, build(t, f, func(add adder) { add(op, kernels.Source) }))
		err := prog.Run(afterLooks{t.Context(), new(3)}, kernels.Band{Buffer: dst}, kernels.Band{Buffer: src})
		if !errors.Is(err, context.Canceled) || testkit.Largest(dst) != 0 {
			t.Errorf("%v: got %v and results up to %g, want a run that was cancelled before it wrote", op, err, testkit.Largest(dst))
		}
	}
}
