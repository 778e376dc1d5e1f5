package cpu_test

import (
	"context"
	"errors"
	"image"
	"math"
	"testing"

	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
)

// adder appends a primitive to a graph.
type adder func(op kernels.Op, in kernels.Value, others ...kernels.Value) kernels.Value

func build(tb testing.TB, f raster.Format, steps func(add adder)) *kernels.Graph {
	tb.Helper()
	g, err := kernels.NewGraph(f)
	testkit.OK(tb, err)
	steps(func(op kernels.Op, in kernels.Value, others ...kernels.Value) kernels.Value {
		v, err := g.Add(op, in, others...)
		testkit.OK(tb, err)
		return v
	})
	return g
}

// mean returns the stencil that averages the offsets in r that are a multiple of step from its corner.
func mean(r image.Rectangle, step int, border kernels.Border, ends kernels.Ends) kernels.Stencil {
	var taps []kernels.Tap
	for y := r.Min.Y; y < r.Max.Y; y += step {
		for x := r.Min.X; x < r.Max.X; x += step {
			taps = append(taps, kernels.Tap{DX: int32(x), DY: int32(y)})
		}
	}
	for i := range taps {
		taps[i].Weight = 1 / float32(len(taps))
	}
	return kernels.NewStencil(taps, border, ends)
}

func weighed(out raster.Sample) kernels.Ends {
	return kernels.Ends{Weigh: true, Unweigh: true, Out: out}
}

// stripe returns the least under a run that moves slant to the right in each row.
func stripe(width, height, slant int32) (op kernels.Flat) {
	for dy := -height / 2; dy < height-height/2; dy++ {
		op.Runs = append(op.Runs, kernels.Run{DY: dy, Lo: slant * dy, Hi: slant*dy + width})
	}
	return op
}

// branching returns graphs on RGBA that branch, join or have primitives of several stages.
func branching(border kernels.Border) map[string]func(add adder) {
	const source = kernels.Source
	box, floats := image.Rect(-2, -1, 2, 2), kernels.Ends{Out: raster.Float32}
	join := func(code kernels.Code) kernels.Formula {
		return kernels.Formula{Color: kernels.Sample(0).With(code, kernels.Sample(1)), Alpha: kernels.Channel(0, 3), Channels: 4, Out: raster.Uint8}
	}
	return map[string]func(add adder){
		"weighed": func(add adder) { add(mean(box, 1, border, weighed(raster.Float32)), source) },
		"far":     func(add adder) { add(mean(image.Rect(-700, -40, 701, 1), 40, border, floats), source) },
		"two branches": func(add adder) {
			add(join(kernels.Minus), add(mean(box, 1, border, floats), source), add(mean(box.Inset(-3), 3, border, floats), source))
		},
		"canny": func(add adder) {
			summary := add(kernels.Summary{}, add(kernels.Gradient{Side: 1, Middle: 2, Border: border}, source))
			scale := add(kernels.Formula{Color: kernels.Channel(0, kernels.Mean), Channels: 1, Out: raster.Float32}, summary)
			edges := add(kernels.Flood{}, add(kernels.Ridges{Low: 1, High: 2.5, Border: border}, source, scale))
			add(mean(box, 3, border, kernels.Ends{Out: raster.Uint8}), edges)
		},
		"alpha on a gradient": func(add adder) {
			op := kernels.Formula{Color: kernels.Sample(1), Alpha: kernels.Channel(0, 3), Channels: 4, Out: raster.Float32}
			add(op, source, add(kernels.Gradient{Side: 3, Middle: 10, Border: border}, source))
		},
		"diagonal and bilateral": func(add adder) {
			add(kernels.Bilateral{Radius: 2, SigmaSpace: 2, SigmaColour: 40, Border: border, Out: raster.Uint8}, add(stripe(1, 21, -1), source))
		},
		"thick line": func(add adder) { add(stripe(3, 25, 2), source) },
		"NaN on a tall rectangle": func(add adder) {
			x, nothing := kernels.Sample(0), kernels.Sample(1).With(kernels.Min, kernels.Number(math.Inf(-1)))
			holed := add(kernels.Formula{Color: x.With(kernels.Times, x).With(kernels.Over, x), Alpha: kernels.Channel(0, 3), Channels: 4, Out: raster.Float32}, source)
			add(kernels.Formula{Color: nothing.With(kernels.Max, x), Alpha: kernels.Channel(0, 3), Channels: 4, Out: raster.Float32}, add(stripe(2, 17, 0), holed), holed)
		},
		"ladder": func(add adder) {
			v := source
			for range 4 {
				v = add(join(kernels.Max), v, add(mean(box, 3, border, floats), v))
			}
		},
	}
}

// separately runs each node of g as a program of its own. A second input that
// differs from the first cannot be given to one, so those nodes use their definition.
func separately(t *testing.T, g *kernels.Graph, src *raster.Image) *raster.Image {
	values := []*raster.Image{src}
	for _, node := range g.Nodes[1:] {
		in := values[node.Inputs[0]]
		if len(node.Inputs) == 1 {
			single := build(t, in.Format, func(add adder) { add(node.Op, kernels.Source) })
			values = append(values, inBands(t, cpu.Options{}, single, in, raster.MaxSide))
			continue
		}
		exact := slow.Apply(node.Op, in, values[node.Inputs[1]])
		values = append(values, testkit.Draw(node.Format, func(x, y, c int) float64 { return slow.Pixel(exact, x, y)[c] }))
	}
	return values[g.Output()]
}

func TestBranchingGraphsIgnoreTilesBandsAndThreads(t *testing.T) {
	rng, f := testkit.Rand(5), raster.Format{Width: 1700, Height: 70, Channels: 4, Sample: raster.Uint8, Alpha: raster.Straight}
	src := testkit.Draw(f, func(_, _, c int) float64 {
		if c == 3 && rng.IntN(20000) > 0 {
			return 255
		}
		return float64(rng.IntN(256))
	})
	for _, border := range []kernels.Border{kernels.Mirror, kernels.Wrap, kernels.Constant} {
		for name, steps := range branching(border) {
			t.Run(name+" "+border.String(), func(t *testing.T) {
				g := build(t, f, steps)
				got := inBands(t, cpu.Options{Threads: 1}, g, src, raster.MaxSide)
				testkit.OK(t, testkit.Same(inBands(t, cpu.Options{Threads: 16}, g, src, raster.MaxSide), got))
				testkit.OK(t, testkit.Same(inBands(t, cpu.Options{Threads: 3}, g, src, kernels.BandAlign), got))
				if len(g.Nodes) == 2 {
					testkit.OK(t, testkit.Near(got, slow.Apply(g.Nodes[1].Op, src), testkit.Bound{Error: 255 * 5e-6}))
				} else {
					// A definition, being in float64, may round a tie the other way.
					testkit.OK(t, testkit.Near(got, separately(t, g, src), testkit.Bound{Error: 1}))
				}
			})
		}
	}
}

// Each rung doubles the paths to the source, so following each would never end.
func TestSharedValuesAreComputedOnce(t *testing.T) {
	f := raster.Format{Width: 150, Height: 130, Channels: 1, Sample: raster.Uint8}
	g := build(t, f, func(add adder) {
		v, larger := kernels.Source, kernels.Sample(0).With(kernels.Max, kernels.Sample(1))
		for range 120 {
			v = add(kernels.Formula{Color: larger, Channels: 1, Out: f.Sample}, v, add(mean(image.Rect(1, 0, 2, 1), 1, kernels.Constant, kernels.Ends{Out: f.Sample}), v))
		}
	})
	src := testkit.Draw(f, func(x, _, _ int) float64 { return float64(x) })
	want := testkit.Draw(f, func(x, _, _ int) float64 { return float64(min(x+120, f.Width-1)) })
	testkit.OK(t, testkit.Same(inBands(t, cpu.Options{}, g, src, raster.MaxSide), want))
}

func TestFormulasWithShortcuts(t *testing.T) {
	rng := testkit.Rand(6)
	for _, f := range testkit.Formats(1601, 3) {
		inverse := kernels.Number(f.Sample.White()).With(kernels.Minus, kernels.Sample(0))
		ops := []kernels.Formula{{Color: inverse, Channels: f.Channels}, {Color: kernels.Sample(1), Channels: f.Channels}}
		ops = append(ops, kernels.Formula{Color: kernels.Sample(0).With(kernels.Minus, kernels.Sample(1)), Channels: f.Channels})
		if f.Channels >= 3 {
			part := func(c int, w float64) kernels.Expr {
				return kernels.Channel(1, c).With(kernels.Times, kernels.Number(w))
			}
			gray := part(0, 0.25).With(kernels.Plus, part(1, 0.625)).With(kernels.Plus, part(2, 0.125))
			ops = append(ops, kernels.Formula{Color: gray, Channels: f.Channels - 2}, kernels.Formula{Color: kernels.Sample(0).With(kernels.Minus, gray), Channels: f.Channels})
		}
		src, shift := testkit.Scene(rng, f), mean(image.Rect(9, 1, 10, 2), 1, kernels.Wrap, kernels.Ends{Out: f.Sample})
		for _, op := range ops {
			if op.Out = f.Sample; f.Alpha != raster.NoAlpha {
				op.Alpha = kernels.Channel(0, f.Channels-1)
			}
			g := build(t, f, func(add adder) { add(op, kernels.Source, add(shift, kernels.Source)) })
			testkit.OK(t, testkit.Near(inBands(t, cpu.Options{}, g, src, raster.MaxSide), slow.Apply(op, src, slow.Apply(shift, src)), testkit.Bound{Error: 1e-6}))
		}
	}
}

func TestCancellingStopsWithinALongTile(t *testing.T) {
	f := raster.Format{Width: 40, Height: 40, Channels: 1, Sample: raster.Uint8}
	src, dst := testkit.Draw(f, func(_, _, _ int) float64 { return 9 }), raster.New(f)
	g := build(t, f, func(add adder) {
		add(mean(image.Rect(-255, -255, 256, 256), 1, kernels.Reflect, kernels.Ends{Out: f.Sample}), kernels.Source)
	})
	err := compile(t, cpu.Options{Threads: 1}, g).Run(untilWritten{t.Context(), &dst.Pix[0]}, kernels.Band{Buffer: dst}, kernels.Band{Buffer: src})
	if first, later := dst.Pix[0], dst.Row(8)[0]; !errors.Is(err, context.Canceled) || first != 9 || later != 0 {
		t.Errorf("got %v with first pixel %d and a later one %d, want a run that started and was cancelled", err, first, later)
	}
}

func BenchmarkBranching(b *testing.B) {
	f := raster.Format{Width: 4001, Height: 3001, Channels: 4, Sample: raster.Uint8, Alpha: raster.Straight}
	src := kernels.Band{Buffer: testkit.Scene(testkit.Rand(7), f)}
	for name, steps := range branching(kernels.Reflect) {
		b.Run(name, func(b *testing.B) {
			g := build(b, f, steps)
			prog, dst := compile(b, cpu.Options{}, g), kernels.Band{Buffer: raster.New(g.Format(g.Output()))}
			for b.Loop() {
				testkit.OK(b, prog.Run(b.Context(), dst, src))
			}
		})
	}
}
