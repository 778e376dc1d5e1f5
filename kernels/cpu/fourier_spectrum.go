package cpu

import (
	"math"
	"slices"

	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// foldSpectra returns g with a real transform, which is half the work, for each complex one of
// an image times 1+i whose magnitudes are only shown with the zero frequency in the middle.
func foldSpectra(routines *simd.Set, g *kernels.Graph) *kernels.Graph {
	nodes := slices.Clone(g.Nodes)
	for i, node := range g.Nodes {
		op, ok := node.Op.(kernels.Banded)
		if !ok || op.Ends != (kernels.Ends{Out: raster.Float32}) || node.Format.Channels != 1 || !centres(op.X) || !centres(op.Y) {
			continue
		}
		shown := node.Inputs[0]
		show, ok := ofMagnitude(g.Nodes[shown])
		if !ok || readers(g, shown) > 1 {
			continue
		}
		terms := g.Nodes[shown].Inputs[0]
		if image, ok := realImageOf(g, terms); ok && readers(g, terms) == 1 {
			half := kernels.Complex(node.Format.Width/2+1, node.Format.Height)
			nodes[terms] = kernels.Node{Op: kernels.Fourier{Real: true, Columns: true}, Inputs: []kernels.Value{image}, Format: half}
			nodes[shown].Op, nodes[shown].Format.Width = show, half.Width
			nodes[i].Op = unfolding{op, routines, nodes[shown].Format}
		}
	}
	return &kernels.Graph{Nodes: nodes}
}

func readers(g *kernels.Graph, v kernels.Value) (n int) {
	for _, node := range g.Nodes[v:] {
		if slices.Contains(node.Inputs, v) {
			n++
		}
	}
	return n
}

// centres reports whether m only turns a line so that its first sample is in the middle.
func centres(m *kernels.BandMatrix) bool {
	for i := range m.Rows {
		if first, weights := m.Row(i); first != (i+(m.Cols+1)/2)%m.Cols || len(weights) != 1 || weights[0] != 1 {
			return false
		}
	}
	return len(m.Rows) == m.Cols
}

// ofMagnitude returns, for a formula of nothing but a magnitude over that of 1+i, the same formula of the magnitude itself.
func ofMagnitude(node kernels.Node) (kernels.Formula, bool) {
	magnitude := kernels.Channel(0, 0).With(kernels.Hypot, kernels.Channel(0, 1))
	scaled := magnitude.With(kernels.Times, kernels.Number(1/math.Sqrt2))
	op, ok := node.Op.(kernels.Formula)
	if !ok || op.Out != raster.Float32 || !slices.Equal(op.Color[:min(len(op.Color), len(scaled))], scaled) {
		return op, false
	}
	rest := op.Color[len(scaled):]
	op.Color = slices.Concat(magnitude, rest)
	return op, len(node.Inputs) == 1 && !slices.ContainsFunc(rest, func(in kernels.Instruction) bool { return in.Code == kernels.PushChannel })
}

// realImageOf returns the image of one channel that, times 1+i, has terms for its transform.
func realImageOf(g *kernels.Graph, terms kernels.Value) (kernels.Value, bool) {
	if op, ok := g.Nodes[terms].Op.(kernels.Fourier); !ok || op != (kernels.Fourier{Columns: true}) {
		return 0, false
	}
	pairs := g.Nodes[g.Nodes[terms].Inputs[0]]
	op, ok := pairs.Op.(kernels.Formula)
	if !ok || !slices.Equal(op.Color, kernels.Channel(0, 0)) {
		return 0, false
	}
	return pairs.Inputs[0], g.Format(pairs.Inputs[0]).Channels == 1
}

// unfolding makes all of a centred spectrum from its first columns, as each frequency has the magnitude of its negative.
type unfolding struct {
	kernels.Banded
	*simd.Set
	half raster.Format
}

func (p unfolding) reads(rect) rect { return whole(p.half) }

func (unfolding) shape() shape {
	return shape{samples: serial.samples, rows: 16, fewestRows: 1, cost: 2, alone: true}
}

func (unfolding) scratchBytes(rect) int64 { return 0 }

func (p unfolding) run(_ *scratch, dst view, src []view) error {
	middle, height := p.X.Cols/2, p.half.Height
	line := func(frequency int) []float32 {
		return raster.Cast[float32](src[0].row(kernels.Wrap.Index(frequency, height), upTo(p.half.Width)))
	}
	for y := dst.y.Lo; y < dst.y.Hi; y++ {
		row := raster.Cast[float32](dst.row(y, dst.x))
		p.Reverse(row[:middle], line(height/2 - y)[1:], 1)
		copy(row[middle:], line(y-height/2))
	}
	return nil
}
