//go:build !race

package cuda_test

import (
	"errors"
	"testing"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cuda"
	"github.com/gpuimg/gpuimg/raster"
)

// purego keeps its arguments in a sync.Pool, which the race detector empties at random.
func TestAWarmRunAllocatesNothing(t *testing.T) {
	dev, src := open(t), noise(rgba(1500, 1500))
	from, to, dst := upload(t, dev, src), alloc(t, dev, src.Format), raster.New(src.Format)
	edges, out := branching(t, src.Format).compile(dev), kernels.Band{Buffer: raster.New(raster.Format{Width: 1500, Height: 1500, Channels: 4, Sample: raster.Uint16})}
	for _, sigma := range []float64{2, 30} {
		prog := compile(t, dev, src.Format, filter.Gaussian{Sigma: sigma})
		run := func() {
			testkit.OK(t, errors.Join(prog.Run(t.Context(), to, from), prog.Run(t.Context(), dst, src), edges.Run(t.Context(), out, kernels.Band{Buffer: src})))
		}
		expectNoAllocations(t, dev, run)
	}
}

func TestWarmRunsOnViewsAllocateNothing(t *testing.T) {
	image, o := noise(rgba(301, 70)), newOwner(t)
	dev := o.attach()
	prog, src, dst := blurOn(t, dev, image), o.place(image, tight), o.place(image, pitched)
	expectNoAllocations(t, dev, func() { testkit.OK(t, prog.Run(t.Context(), dst.View, src.View)) })
}

func TestWarmWindowsAllocateNothing(t *testing.T) {
	dev, src := open(t), noise(raster.Format{Width: 3000, Height: 3000, Channels: 1, Sample: raster.Uint16})
	b := newBuilder(t, src.Format)
	given, err := b.AddImage(src)
	testkit.OK(t, err)
	wide := kernels.Window{RadiusX: 300, RadiusY: 300, Ends: kernels.Ends{Out: raster.Float32}}
	level := b.add(kernels.Histogram{Choose: func(counts []uint32) float32 { return float32(counts[0]) }}, given)
	b.add(kernels.Formula{Color: kernels.Sample(0).With(kernels.Above, kernels.Sample(1)), Channels: 1, Out: raster.Uint16}, b.add(wide, b.add(wide, kernels.Source)), level)
	prog, dst := b.compile(dev), kernels.Band{Buffer: raster.New(src.Format)}
	expectNoAllocations(t, dev, func() { testkit.OK(t, prog.Run(t.Context(), dst, kernels.Band{Buffer: src})) })
}

func TestWarmScansAllocateNothing(t *testing.T) {
	dev, src := open(t), noise(raster.Format{Width: 700, Height: 600, Channels: 1, Sample: raster.Uint8})
	b := newBuilder(t, src.Format)
	for _, op := range []kernels.Op{kernels.Distance{SpacingX: 1, SpacingY: 2}, kernels.Scan{Direction: kernels.Right}, kernels.Table{}, kernels.Table{Tilted: true}} {
		b.add(op, b.Output())
	}
	prog, dst := b.compile(dev), kernels.Band{Buffer: raster.New(b.Format(b.Output()))}
	expectNoAllocations(t, dev, func() { testkit.OK(t, prog.Run(t.Context(), dst, kernels.Band{Buffer: src})) })
}

func TestAlternatingSizesAllocateNothing(t *testing.T) {
	dev := open(t)
	var runs []func() error
	for _, side := range []int{1700, 9, 640, 100, 1100, 333} {
		src := noise(rgba(side, side))
		for _, blur := range []filter.Gaussian{{Sigma: 1}, {Sigma: 30, Linear: true}} {
			prog := compile(t, dev, src.Format, blur)
			for _, pair := range [][2]kernels.Buffer{{raster.New(src.Format), src}, {pin(t, dev, src), pin(t, dev, src)}, {alloc(t, dev, src.Format), src}} {
				runs = append(runs, func() error { return prog.Run(t.Context(), pair[0], pair[1]) })
			}
		}
	}
	expectNoAllocations(t, dev, func() {
		for _, run := range runs {
			testkit.OK(t, run())
		}
	})
}

func TestWarmBandsAllocateNothing(t *testing.T) {
	dev, src := open(t, cuda.MaxMemory(8<<20)), noise(rgba(1500, 2000))
	for _, border := range []kernels.Border{kernels.Reflect, kernels.Wrap} {
		prog, dst := compile(t, dev, src.Format, filter.Gaussian{Sigma: 2, Border: border}), raster.New(src.Format)
		run := func() { testkit.OK(t, prog.Run(t.Context(), dst, src)) }
		expectNoAllocations(t, dev, run)
	}
}

func TestWarmTransformsAllocateNothing(t *testing.T) {
	dev, src := open(t), signal(kernels.Complex(10007, 40))
	prog, out := transform(t, dev, kernels.Fourier{Columns: true}, src.Format)
	dst := kernels.Band{Buffer: raster.New(out)}
	expectNoAllocations(t, dev, func() { testkit.OK(t, prog.Run(t.Context(), dst, kernels.Band{Buffer: src})) })
}

func TestWarmTilesAllocateNothing(t *testing.T) {
	dev, src := open(t), noise(floats(1500, 1500))
	prog, dst := convolutions(t, dev, src.Format, cornerTaps(40), 2).compile(dev), kernels.Band{Buffer: raster.New(src.Format)}
	expectNoAllocations(t, dev, func() { testkit.OK(t, prog.Run(t.Context(), dst, kernels.Band{Buffer: src})) })
}

func TestWarmRanksAllocateNothing(t *testing.T) {
	dev, src := open(t), noise(floats(700, 600))
	b := newBuilder(t, src.Format)
	for _, op := range []kernels.Op{median(1), median(30), kernels.Bilateral{Radius: 3, SigmaSpace: 1, SigmaColour: 1, Out: raster.Uint8}, median(7)} {
		b.add(op, b.Output())
	}
	prog, dst := b.compile(dev), kernels.Band{Buffer: raster.New(b.Format(b.Output()))}
	expectNoAllocations(t, dev, func() { testkit.OK(t, prog.Run(t.Context(), dst, kernels.Band{Buffer: src})) })
}

func expectNoAllocations(t *testing.T, dev *cuda.Device, run func()) {
	t.Helper()
	driver := dev.CountAllocations()
	run()
	before := driver.Load()
	if heap := testing.AllocsPerRun(10, run); heap != 0 || driver.Load() != before {
		t.Errorf("%g allocations a run on the heap, and %d in all by the driver", heap, driver.Load()-before)
	}
}
