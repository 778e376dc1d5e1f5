package cpu_test

import (
	"errors"
	"image"
	"testing"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
)

func TestPortsChangeNoByte(t *testing.T) {
	f := raster.Format{Width: 1100, Height: 200, Channels: 4, Sample: raster.Uint16, Alpha: raster.Straight}
	src := testkit.Scene(testkit.Rand(1), f)
	for _, border := range []kernels.Border{kernels.Reflect, kernels.Wrap} {
		for _, r := range recipes(border) {
			g, dst := r.graph(t, cpu.New(cpu.Options{}), f), raster.NewPacker(f, image.Point{})
			testkit.OK(t, compile(t, cpu.Options{Threads: 3}, g).Run(t.Context(), kernels.Band{Buffer: dst}, kernels.Band{Buffer: raster.NewUnpacker(src.Std())}))
			got, err := raster.From(dst.Image())
			testkit.OK(t, err)
			if err := testkit.Same(got, inBands(t, cpu.Options{Threads: 1}, g, src, f.Height)); err != nil {
				t.Errorf("%+v: %v", r, err)
			}
		}
	}
}

func TestMisusedPortsAreErrors(t *testing.T) {
	f := raster.Format{Width: 9, Height: 9, Channels: 1, Sample: raster.Uint16}
	prog, m := compile(t, cpu.Options{}, recipes(kernels.Reflect)[0].graph(t, cpu.New(cpu.Options{}), f)), raster.New(f)
	for name, ends := range map[string][2]kernels.Buffer{
		"nil unpacker":       {m, raster.NewUnpacker(m)},
		"nil packer":         {raster.NewPacker(f.WithSample(raster.Uint8), image.Point{}), m},
		"unpacker as result": {raster.NewUnpacker(m.Std()), m},
		"packer as source":   {m, raster.NewPacker(f, image.Point{})},
		"short plane":        {m, raster.NewUnpacker(&image.Gray16{Pix: make([]byte, 40), Stride: 18, Rect: m.Bounds()})},
	} {
		if err := prog.Run(t.Context(), kernels.Band{Buffer: ends[0]}, kernels.Band{Buffer: ends[1]}); !errors.Is(err, fault.ErrParameter) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// The two graphs differ here, to show which one ran.
func TestHopefulProgramsSeeEveryPixelThatTheyRead(t *testing.T) {
	f := raster.Format{Width: 2100, Height: 150, Channels: 4, Sample: raster.Uint8, Alpha: raster.Premultiplied}
	for _, border := range []kernels.Border{kernels.Reflect, kernels.Wrap} {
		general := build(t, f, func(add adder) {
			add(kernels.Formula{Color: kernels.Number(7), Alpha: kernels.Number(7), Channels: 4, Out: f.Sample}, kernels.Source)
		})
		prog, err := cpu.New(cpu.Options{Threads: 2}).CompileHopeful(general, recipes(border)[0].graph(t, cpu.New(cpu.Options{}), f))
		testkit.OK(t, err)
		src, dst := testkit.Draw(f, func(_, _, _ int) float64 { return 255 }), raster.New(f)
		for _, at := range []int{0, 3, len(src.Pix)/2 - 1, len(src.Pix) - 1} {
			src.Pix[at]--
			testkit.OK(t, prog.Run(t.Context(), kernels.Band{Buffer: dst}, kernels.Band{Buffer: src}))
			if fellBack := dst.Pix[0] == 7 && dst.Pix[len(dst.Pix)-1] == 7; fellBack != (at%4 == 3) {
				t.Errorf("border %v, byte %d lowered: fell back is %v", border, at, fellBack)
			}
			src.Pix[at]++
		}
	}
}

func TestJoiningShortRowsChangesNoByte(t *testing.T) {
	for _, tier := range cpu.Tiers() {
		for _, width := range []int{64, 67, 300} {
			for _, f := range testkit.Formats(width+1, 29) {
				padded := testkit.Scene(testkit.Rand(2), f).Crop(image.Rect(0, 0, width, 29))
				g := build(t, padded.Format, func(add adder) {
					length := kernels.Sample(0).With(kernels.Hypot, kernels.Channel(0, 0)).With(kernels.Over, kernels.Channel(1, kernels.Greatest))
					add(kernels.Formula{Color: length, Channels: f.Channels, Out: raster.Float32}, kernels.Source, add(kernels.Summary{}, kernels.Source))
				})
				o := cpu.Options{Tier: tier}
				if err := testkit.Same(inBands(t, o, g, padded.Clone(), 64), inBands(t, o, g, padded, 64)); err != nil {
					t.Errorf("%v, %v: %v", tier, padded.Format, err)
				}
			}
		}
	}
}
