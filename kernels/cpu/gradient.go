package cpu

import (
	"slices"

	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// gradient runs [kernels.Gradient] on a window of three lines.
type gradient struct {
	source
	op kernels.Gradient
	// alphaEvery is the channels in a pixel if the last is copied, and otherwise 0.
	alphaEvery int
}

// colourGradient is a gradient, other than an angle, that copies the last channel.
type colourGradient struct{ kernels.Gradient }

// foldAlphaCopies returns g with a [colourGradient] or a [colourStencil] for each formula
// that puts an image's alpha on its derivative. By itself, that would take as long again.
func foldAlphaCopies(g *kernels.Graph) *kernels.Graph {
	nodes := slices.Clone(g.Nodes)
	for i, node := range g.Nodes {
		colour, ok := alphaCopied(node)
		from := g.Nodes[colour]
		if !ok || len(from.Inputs) == 0 || from.Inputs[0] != node.Inputs[0] {
			continue
		}
		if op, ok := from.Op.(kernels.Gradient); ok && op.Component != kernels.Angle {
			nodes[i].Op, nodes[i].Inputs = colourGradient{op}, from.Inputs
		}
		if op, ok := from.Op.(kernels.Stencil); ok && canCopyAlpha(op) {
			nodes[i].Op, nodes[i].Inputs = colourStencil{op}, from.Inputs
		}
	}
	return &kernels.Graph{Nodes: nodes}
}

// alphaCopied returns the value that has a node's colours, if it only gives them its first input's alpha, in float32.
func alphaCopied(node kernels.Node) (colour kernels.Value, ok bool) {
	f, _ := node.Op.(kernels.Formula)
	if f.Out != raster.Float32 || len(f.Color) != 1 || f.Color[0].Code != kernels.PushSample || f.Alpha == nil || !keepsAlpha(f) {
		return 0, false
	}
	return node.Inputs[f.Color[0].Input], true
}

func newGradient(routines *simd.Set, op kernels.Gradient, in raster.Format, alphaEvery int) *gradient {
	return &gradient{newSource(routines, kernels.Ends{}, in, op.Border), op, alphaEvery}
}

func (p *gradient) reads(out rect) rect { return p.around(out, 1, 1) }

func (p *gradient) shape() shape {
	return shape{samples: widestTile, rows: 32, fewestRows: 4, halo: p.halo(1), cost: 16}
}

func (p *gradient) scratchBytes(out rect) int64 {
	return p.windowBytes(out.framed(), 3, p.format.Channels) + floatBytes(2, out.x.Len()*p.format.Channels)
}

func (p *gradient) run(s *scratch, dst view, src []view) error {
	w, next := p.newWindow(s, &src[0], dst.framed(), 3, p.format.Channels), s.table(1)
	gx, gy := take[float32](s, dst.x.Len()*w.channels), take[float32](s, dst.x.Len()*w.channels)
	for i := range dst.y.Len() {
		out, lines := raster.Cast[float32](dst.row(dst.y.Lo+i, dst.x)), p.slide(&w, i)
		compute := func(to []float32, c kernels.Component) {
			p.Gradient(to, lines, w.channels, float32(p.op.Side), float32(p.op.Middle), c, p.alphaEvery, p.ahead(&w, next))
		}
		if p.op.Component != kernels.Angle {
			compute(out, p.op.Component)
			continue
		}
		compute(gx, kernels.AlongX)
		compute(gy, kernels.AlongY)
		p.Combine(out, gy, gx, kernels.Atan2)
	}
	return nil
}
