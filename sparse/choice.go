package sparse

import (
	"image"
	"math"
	"slices"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// lowering adds a product to a graph, as [Operator.Lower] does.
type lowering func(g *kernels.Graph, in kernels.Value, t Target) (kernels.Value, error)

// candidate is an algorithm, and a lowering that takes as long as the real one by it would.
type candidate struct {
	algo  Algo
	lower lowering
}

// fastest returns the algorithm, of those given, that the device expects to finish first.
func fastest(in raster.Format, t Target, candidates []candidate) Algo {
	best, least := candidates[0].algo, math.Inf(1)
	for _, c := range candidates {
		t.Algo = c.algo
		if seconds := cost(in, t, c.lower); seconds < least && (c.algo != FFT || !t.noFFT) {
			best, least = c.algo, seconds
		}
	}
	return best
}

// cost returns the seconds that a product takes, or infinity if it cannot be lowered.
func cost(in raster.Format, t Target, lower lowering) float64 {
	g := &kernels.Graph{Nodes: []kernels.Node{{Format: in}}}
	if _, err := lower(g, kernels.Source, t); err != nil {
		return math.Inf(1)
	}
	total := 0.0
	for _, node := range g.Nodes[1:] {
		total += t.Device.Cost(node.Op, g.Format(node.Inputs[0]))
	}
	return total
}

// byTaps returns the lowering of one list of taps: as a stencil, through the FFT, or written out.
func byTaps(taps []kernels.Tap, border kernels.Border) lowering {
	return func(g *kernels.Graph, in kernels.Value, t Target) (kernels.Value, error) {
		switch {
		case t.Algo.writesOut():
			return PerPixel{Taps: func(int, int) []kernels.Tap { return taps }, Reach: kernels.Reach(taps), Border: border}.Lower(g, in, t)
		case t.Algo == FFT:
			return lowerTiled(g, in, kernels.NewStencil(taps, border, t.Ends), t.Device)
		}
		return g.Add(kernels.NewStencil(taps, border, t.Ends), in)
	}
}

// fftOf returns the FFT as a candidate for a kernel of that size, whose cost its weights do not change.
func fftOf(size image.Point, border kernels.Border) []candidate {
	// With fewer taps it never wins.
	const leastTaps = 49
	if int64(size.X)*int64(size.Y) < leastTaps {
		return nil
	}
	first := size.Div(-2)
	last := first.Add(size).Sub(image.Pt(1, 1))
	corners := []kernels.Tap{{DX: int32(first.X), DY: int32(first.Y), Weight: 0.5}, {DX: int32(last.X), DY: int32(last.Y), Weight: 0.5}}
	return []candidate{{FFT, byTaps(corners, border)}}
}

func lowerTiled(g *kernels.Graph, in kernels.Value, s kernels.Stencil, dev kernels.Device) (kernels.Value, error) {
	f := g.Format(in)
	out, err := g.Add(kernels.Tiled{Stencil: s, Rows: dev.TileRows(kernels.Bounds(s.Taps).Size(), f)}, in)
	if err != nil || slices.ContainsFunc(s.Taps, func(t kernels.Tap) bool { return t.Weight < 0 }) {
		return out, err
	}
	return underAlpha(g, out)
}

// underAlpha mends an average that went through the FFT. Channels have their own
// rounding noise, which can leave premultiplied white a level above its alpha.
func underAlpha(g *kernels.Graph, out kernels.Value) (kernels.Value, error) {
	f := g.Format(out)
	if f.Alpha != raster.Premultiplied || f.Sample.IsFloat() {
		return out, nil
	}
	alpha := kernels.Channel(0, f.Channels-1)
	excess := kernels.Sample(0).With(kernels.Minus, alpha).With(kernels.Max, kernels.Number(0)).With(kernels.Gate, kernels.Number(1.5))
	colour := excess.With(kernels.Plus, kernels.Sample(0).With(kernels.Min, alpha))
	return g.Add(kernels.Formula{Color: colour, Alpha: alpha, Channels: f.Channels, Out: f.Sample}, out)
}
