package cpu_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"testing"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sparse"
)

// recipe is a chain of Gaussians, perhaps in linear light.
type recipe struct {
	sigmas []float64
	linear bool
	border kernels.Border
}

// recipes has one of each way in which a graph is cut into passes.
func recipes(border kernels.Border) []recipe {
	return []recipe{
		{[]float64{1}, false, border},
		{[]float64{13}, false, border},
		{[]float64{2}, true, border},
		{[]float64{25}, true, border},
		{[]float64{1, 2}, false, border},
		{[]float64{13, 1}, false, border},
	}
}

func (r recipe) graph(tb testing.TB, dev kernels.Device, f raster.Format) *kernels.Graph {
	tb.Helper()
	g, err := kernels.NewGraph(f)
	testkit.OK(tb, err)
	own, unit, weigh := kernels.FullRange(f.Sample), kernels.FullRange(raster.Float32), f.Alpha == raster.Straight
	if r.linear {
		_, err = g.Add(kernels.Convert{From: own, To: unit, Curve: kernels.ToLinear, Out: raster.Float32}, g.Output())
		testkit.OK(tb, err)
	}
	for _, sigma := range r.sigmas {
		ends := kernels.Ends{Weigh: weigh, Unweigh: weigh, Out: g.Format(g.Output()).Sample}
		_, err = sparse.Gaussian{SigmaX: sigma, SigmaY: sigma, Border: r.border}.Lower(g, g.Output(), sparse.Target{Device: dev, Ends: ends})
		testkit.OK(tb, err)
	}
	if r.linear {
		_, err = g.Add(kernels.Convert{From: unit, To: own, Curve: kernels.ToSRGB, Out: f.Sample}, g.Output())
		testkit.OK(tb, err)
	}
	return g
}

func compile(tb testing.TB, o cpu.Options, g *kernels.Graph) kernels.Program {
	tb.Helper()
	prog, err := cpu.New(o).Compile(g)
	testkit.OK(tb, err)
	return prog
}

// inBands returns what g makes of src, that many rows at a time.
func inBands(t *testing.T, o cpu.Options, g *kernels.Graph, src *raster.Image, rows int) *raster.Image {
	t.Helper()
	prog, dst := compile(t, o, g), raster.New(g.Format(g.Output()))
	for top := 0; top < dst.Height; top += rows {
		out := kernels.Span{Lo: top, Hi: min(top+rows, dst.Height)}
		need := g.Needs(kernels.Source, out)
		to, from := dst.Rows(out.Lo, out.Hi), src.Rows(need.Lo, need.Hi)
		testkit.OK(t, prog.Run(t.Context(), kernels.Band{Buffer: &to, Top: top}, kernels.Band{Buffer: &from, Top: need.Lo}))
	}
	return dst
}

// oneByOne runs each primitive as a program of its own, and checks it against its definition.
func oneByOne(t *testing.T, g *kernels.Graph, m *raster.Image) *raster.Image {
	t.Helper()
	for _, node := range g.Nodes[1:] {
		single, err := kernels.NewGraph(m.Format)
		testkit.OK(t, err)
		_, err = single.Add(node.Op, kernels.Source)
		testkit.OK(t, err)
		want := slow.Apply(node.Op, m)
		m = inBands(t, cpu.Options{}, single, m, raster.MaxSide)
		testkit.OK(t, testkit.Near(m, want, testkit.Bound{Error: 2e-5 * testkit.Largest(want)}))
	}
	return m
}

func TestTilesAndFusionLeaveNoSeams(t *testing.T) {
	rng := testkit.Rand(1)
	for border := range kernels.Constant + 1 {
		for _, r := range recipes(border) {
			f := raster.Format{Width: 2100, Height: 9, Channels: 3, Sample: raster.Uint16}
			if rng.IntN(4) == 0 {
				f.Width, f.Height = 11, 1700
			}
			t.Run(fmt.Sprint(r, f), func(t *testing.T) {
				src, g := testkit.Scene(rng, f), r.graph(t, cpu.New(cpu.Options{}), f)
				// Rounding may fall the other way where a short row takes narrower vectors.
				testkit.OK(t, testkit.Near(inBands(t, cpu.Options{}, g, src, raster.MaxSide), oneByOne(t, g, src), testkit.Bound{Error: 1}))
			})
		}
	}
}

func TestBytesDependOnNeitherBandsNorThreads(t *testing.T) {
	// Single transparent pixels make rows of one tile switch between 16-bit lanes and float32.
	rng, f := testkit.Rand(2), raster.Format{Width: 1600, Height: 150, Channels: 4, Sample: raster.Uint8, Alpha: raster.Straight}
	src := testkit.Draw(f, func(_, _, c int) float64 {
		if c == 3 && rng.IntN(20000) > 0 {
			return 255
		}
		return float64(rng.IntN(256))
	})
	for _, border := range []kernels.Border{kernels.Mirror, kernels.Wrap, kernels.Constant} {
		for _, r := range recipes(border) {
			t.Run(fmt.Sprint(r), func(t *testing.T) {
				g := r.graph(t, cpu.New(cpu.Options{}), f)
				want := inBands(t, cpu.Options{Threads: 1}, g, src, raster.MaxSide)
				testkit.OK(t, testkit.Same(inBands(t, cpu.Options{Threads: 16}, g, src, raster.MaxSide), want))
				testkit.OK(t, testkit.Same(inBands(t, cpu.Options{Threads: 3}, g, src, kernels.BandAlign), want))
				if len(g.Nodes) == 2 {
					testkit.OK(t, testkit.Near(want, slow.Apply(g.Nodes[1].Op, src), testkit.Bound{Error: 0.3, Opaque: 255}))
				}
			})
		}
	}
}

func TestOneProgramRunsFromManyGoroutines(t *testing.T) {
	rng, f := testkit.Rand(3), raster.Format{Width: 500, Height: 300, Channels: 2, Sample: raster.Uint8}
	g := recipe{sigmas: []float64{13, 1}}.graph(t, cpu.New(cpu.Options{}), f)
	prog := compile(t, cpu.Options{Threads: 3}, g)
	var all sync.WaitGroup
	for range 8 {
		src, dst := testkit.Scene(rng, f), raster.New(f)
		want := inBands(t, cpu.Options{}, g, src, raster.MaxSide)
		all.Go(func() {
			for range 5 {
				if err := errors.Join(prog.Run(t.Context(), kernels.Band{Buffer: dst}, kernels.Band{Buffer: src}), testkit.Same(dst, want)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
}

func allocated(f func()) int64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return int64(after.TotalAlloc - before.TotalAlloc)
}

// everyGraph returns, by name, the graphs of the recipes and those that branch.
func everyGraph(t *testing.T, f raster.Format, border kernels.Border) map[string]*kernels.Graph {
	graphs := map[string]*kernels.Graph{}
	for _, r := range recipes(border) {
		graphs[fmt.Sprint(r)] = r.graph(t, cpu.New(cpu.Options{}), f)
	}
	for name, steps := range branching(border) {
		graphs[name] = build(t, f, steps)
	}
	for name, steps := range windowed(border) {
		graphs[name] = build(t, f, steps)
	}
	for name, steps := range transformed(f) {
		graphs[name] = build(t, f, steps)
	}
	return graphs
}

func TestMemoryIsSmallAndEstimated(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	f := raster.Format{Width: 2000, Height: 1500, Channels: 4, Sample: raster.Uint8, Alpha: raster.Straight}
	src := kernels.Band{Buffer: raster.New(f)}
	for name, g := range everyGraph(t, f, kernels.Reflect) {
		t.Run(name, func(t *testing.T) {
			prog, dst := compile(t, cpu.Options{Threads: 1}, g), kernels.Band{Buffer: raster.New(g.Format(g.Output()))}
			run := func() { testkit.OK(t, prog.Run(t.Context(), dst, src)) }
			// Two collections empty the pool.
			runtime.GC()
			runtime.GC()
			// A cold run also leaves behind the scratch that it outgrew.
			if estimate, got := prog.HostBytes(f.Height), allocated(run); got < estimate/2 || got > 3*estimate || estimate > f.Bytes() {
				t.Errorf("a cold run allocated %d bytes; the estimate is %d, and the image has %d", got, estimate, f.Bytes())
			}
		})
	}
}

func TestWarmRunsAllocateNothing(t *testing.T) {
	f := raster.Format{Width: 300, Height: 256, Channels: 4, Sample: raster.Uint8, Alpha: raster.Straight}
	src := kernels.Band{Buffer: raster.New(f)}
	for name, g := range everyGraph(t, f, kernels.Wrap) {
		checkWarm(t, name, g, src)
	}
}

func checkWarm(t *testing.T, name string, g *kernels.Graph, src kernels.Band) {
	t.Helper()
	prog, dst := compile(t, cpu.Options{Threads: 4}, g), kernels.Band{Buffer: raster.New(g.Format(g.Output()))}
	// The least of several, because the pool may drop what it holds at any time.
	least := 1.0
	for try := 0; try < 20 && least > 0; try++ {
		least = testing.AllocsPerRun(1, func() { testkit.OK(t, prog.Run(t.Context(), dst, src)) })
	}
	if least > 0 {
		t.Errorf("%v: %v allocations", name, least)
	}
}

// untilWritten is a context that is cancelled once a sample is no longer zero.
type untilWritten struct {
	context.Context
	sample *byte
}

func (c untilWritten) Err() error {
	if *c.sample == 0 {
		return nil
	}
	return context.Canceled
}

func TestCancellingStopsBetweenTiles(t *testing.T) {
	f := raster.Format{Width: 1000, Height: 1000, Channels: 1, Sample: raster.Uint8}
	src, dst := testkit.Draw(f, func(_, _, _ int) float64 { return 9 }), raster.New(f)
	prog := compile(t, cpu.Options{Threads: 1}, recipe{sigmas: []float64{1}}.graph(t, cpu.New(cpu.Options{}), f))
	err := prog.Run(untilWritten{t.Context(), &dst.Pix[0]}, kernels.Band{Buffer: dst}, kernels.Band{Buffer: src})
	if first, last := dst.Pix[0], dst.Pix[len(dst.Pix)-1]; !errors.Is(err, context.Canceled) || first != 9 || last != 0 {
		t.Errorf("got %v with first pixel %d and last %d, want a run that started and was cancelled", err, first, last)
	}
}

func TestCompileRefusesAnEmptyGraph(t *testing.T) {
	for _, g := range []*kernels.Graph{nil, {}, {Nodes: make([]kernels.Node, 1)}} {
		if _, err := cpu.New(cpu.Options{}).Compile(g); !errors.Is(err, fault.ErrParameter) {
			t.Errorf("got %v, want a bad parameter", err)
		}
	}
}

func TestNameGivesTierAndThreads(t *testing.T) {
	for threads, want := range map[int]string{1: "cpu (go, 1 thread)", 8: "cpu (go, 8 threads)"} {
		if got := cpu.New(cpu.Options{Threads: threads, Tier: cpu.Go}).Name(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func BenchmarkGaussian(b *testing.B) {
	for _, f := range []raster.Format{
		{Width: 4096, Height: 4096, Channels: 1, Sample: raster.Uint8},
		{Width: 4096, Height: 4096, Channels: 1, Sample: raster.Float32},
		{Width: 4001, Height: 3001, Channels: 4, Sample: raster.Uint8, Alpha: raster.Straight},
		{Width: 64, Height: 64, Channels: 3, Sample: raster.Uint8},
	} {
		dst, src := kernels.Band{Buffer: raster.New(f)}, kernels.Band{Buffer: testkit.Scene(testkit.Rand(4), f)}
		for _, r := range recipes(kernels.Reflect) {
			b.Run(fmt.Sprint(f, r), func(b *testing.B) {
				prog := compile(b, cpu.Options{}, r.graph(b, cpu.New(cpu.Options{}), f))
				b.SetBytes(f.Bytes())
				for b.Loop() {
					testkit.OK(b, prog.Run(b.Context(), dst, src))
				}
			})
		}
	}
}
