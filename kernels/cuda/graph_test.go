package cuda_test

import (
	"testing"

	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
)

// builder adds primitives to a graph.
type builder struct {
	t *testing.T
	*kernels.Graph
}

func newBuilder(t *testing.T, f raster.Format) builder {
	t.Helper()
	g, err := kernels.NewGraph(f)
	testkit.OK(t, err)
	return builder{t, g}
}

func (b builder) add(op kernels.Op, in kernels.Value, others ...kernels.Value) kernels.Value {
	b.t.Helper()
	v, err := b.Add(op, in, others...)
	testkit.OK(b.t, err)
	return v
}

func (b builder) shift(in kernels.Value, dx, dy int32) kernels.Value {
	return b.add(kernels.NewStencil([]kernels.Tap{{DX: dx, DY: dy, Weight: 1}}, kernels.Reflect, kernels.Ends{Out: raster.Uint8}), in)
}

func (b builder) compile(dev kernels.Device) kernels.Program {
	b.t.Helper()
	prog, err := dev.Compile(b.Graph)
	testkit.OK(b.t, err)
	b.t.Cleanup(func() { testkit.OK(b.t, prog.Close()) })
	return prog
}

// branching returns a graph of exact primitives, with shared and unused values, and two that read every row.
func branching(t *testing.T, f raster.Format) builder {
	b := newBuilder(t, f)
	moved := b.shift(kernels.Source, -3, 21)
	slopes := b.add(kernels.Gradient{Side: 1, Middle: 2, Component: kernels.AlongY}, moved)
	b.shift(moved, 1, 1)
	edges := b.add(kernels.Flood{}, b.add(kernels.Ridges{Low: 100, High: 800}, moved))
	sum := kernels.Channel(0, 0).With(kernels.Plus, kernels.Sample(1)).With(kernels.Minus, kernels.Channel(2, kernels.Least))
	b.add(kernels.Formula{Color: sum, Channels: f.Channels, Out: raster.Uint16}, b.shift(edges, 2, -13), slopes, b.add(kernels.Summary{}, slopes))
	return b
}

func TestBranchingGraphsInOverlappedBands(t *testing.T) {
	dev := open(t)
	for channels := 1; channels <= 3; channels += 2 {
		src := noise(raster.Format{Width: 2501, Height: 2803 / channels, Channels: channels, Sample: raster.Uint8})
		b := branching(t, src.Format)
		prog, want := b.compile(dev), raster.New(b.Format(b.Output()))
		testkit.OK(t, b.compile(cpu.New(cpu.Options{})).Run(t.Context(), kernels.Band{Buffer: want}, kernels.Band{Buffer: src}))
		for _, input := range []kernels.Buffer{src, upload(t, dev, src)} {
			got, to := raster.New(want.Format), alloc(t, dev, want.Format)
			for _, output := range []kernels.Buffer{got, to} {
				testkit.OK(t, prog.Run(t.Context(), kernels.Band{Buffer: output}, kernels.Band{Buffer: input}))
			}
			testkit.OK(t, testkit.Same(got, want))
			testkit.OK(t, testkit.Same(download(t, to), want))
		}
	}
}

func TestALongChainHoldsTwoIntermediates(t *testing.T) {
	dev, f := open(t), rgba(300, 200)
	b := newBuilder(t, f)
	for range 20 {
		b.add(kernels.Cast(raster.Float32), b.Output())
	}
	src, to := noise(f), alloc(t, dev, b.Format(b.add(kernels.Cast(f.Sample), b.Output())))
	prog, from := b.compile(dev), upload(t, dev, src)
	before, _, _ := dev.Pooled()
	testkit.OK(t, prog.Run(t.Context(), kernels.Band{Buffer: to}, kernels.Band{Buffer: from}))
	if after, _, _ := dev.Pooled(); after-before != 2 {
		t.Errorf("the run took %d blocks", after-before)
	}
	testkit.OK(t, testkit.Same(download(t, to), src))
}
