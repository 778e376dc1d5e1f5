package cpu

import (
	"slices"

	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// separableSum is the sum of two [kernels.Separable] of one image, which are symmetric along rows.
type separableSum struct {
	kernels.Separable
	other kernels.Separable
	// copiesAlpha takes the last channel from the pixel itself.
	copiesAlpha bool
}

// foldSums returns g with a [separableSum] for each formula that is one, or that puts the image's alpha on one.
func foldSums(routines *simd.Set, g *kernels.Graph) *kernels.Graph {
	nodes := slices.Clone(g.Nodes)
	for i, node := range g.Nodes {
		f, ok := node.Op.(kernels.Formula)
		if !ok || !routines.Fuses() || f.Out != raster.Float32 {
			continue
		}
		colour, copies := alphaCopied(node)
		if !copies {
			colour = kernels.Value(i)
		}
		if op, image, ok := asSum(g, g.Nodes[colour]); ok && (f.Alpha == nil || copies && image == node.Inputs[0]) {
			op.copiesAlpha = copies
			nodes[i].Op, nodes[i].Inputs = op, []kernels.Value{image}
		}
	}
	return &kernels.Graph{Nodes: nodes}
}

// asSum returns what makes the colours of a node from an image, if they are a sum or a difference of two of its stencils.
func asSum(g *kernels.Graph, node kernels.Node) (sum separableSum, image kernels.Value, ok bool) {
	f, _ := node.Op.(kernels.Formula)
	subtracts := slices.Equal(f.Color, ownSample.With(kernels.Minus, kernels.Sample(1)))
	if f.Out != raster.Float32 || !subtracts && !slices.Equal(f.Color, ownSample.With(kernels.Plus, kernels.Sample(1))) {
		return sum, 0, false
	}
	first, second := g.Nodes[node.Inputs[0]], g.Nodes[node.Inputs[1]]
	if !joinsSum(first.Op) || !joinsSum(second.Op) {
		return sum, 0, false
	}
	sum = separableSum{Separable: first.Op.(kernels.Separable), other: second.Op.(kernels.Separable)}
	if subtracts {
		sum.other.Y = slices.Clone(sum.other.Y)
		for k, w := range sum.other.Y {
			sum.other.Y[k] = -w
		}
	}
	return sum, first.Inputs[0], first.Inputs[0] == second.Inputs[0] && sum.Border == sum.other.Border && sum.nests()
}

// nests reports whether one window holds the other. The shorter rows are padded with zeros, which would otherwise spread NaN beyond both.
func (s separableSum) nests() bool {
	return (len(s.X)-len(s.other.X))*(len(s.Y)-len(s.other.Y)) >= 0
}

func joinsSum(op kernels.Op) bool {
	s, ok := op.(kernels.Separable)
	mirrored := slices.Clone(s.X)
	slices.Reverse(mirrored)
	return ok && s.Ends == kernels.Ends{Out: raster.Float32} && s.Border != kernels.Renormalize &&
		slices.Equal(s.X, mirrored) && max(len(s.X), len(s.Y)) <= simd.LongestStroke
}

// Reads returns the rows that either stencil does.
func (s separableSum) Reads(out span, height int) span {
	return s.Separable.Reads(out, height).Union(s.other.Reads(out, height))
}

// separablePair runs a [separableSum]. It goes along each row once for both stencils, and then
// down the columns of both results with one [simd.Set.Stencil], so that neither is stored.
type separablePair struct {
	source
	reachX, reachY int
	along          [][2]float32
	down           simd.Strokes
	copiesAlpha    bool
}

func newSeparablePair(routines *simd.Set, op separableSum, in raster.Format) *separablePair {
	p := &separablePair{
		source: newSource(routines, op.Ends, in, op.Border), copiesAlpha: op.copiesAlpha,
		reachX: max(op.X.Reach(), op.other.X.Reach()), reachY: max(op.Y.Reach(), op.other.Y.Reach()),
	}
	p.along = make([][2]float32, p.reachX+1)
	for i, s := range [...]kernels.Separable{op.Separable, op.other} {
		for k, w := range s.X[s.X.Reach():] {
			p.along[k][i] = float32(w)
		}
		p.down.Add(i*p.lines()+p.reachY-s.Y.Reach(), 0, toFloat32(s.Y))
	}
	return p
}

// lines returns how many rows the results that are made together read.
func (p *separablePair) lines() int { return 2*p.reachY + simd.StencilRows }

func (p *separablePair) reads(out rect) rect { return p.around(out, p.reachX, p.reachY) }

func (p *separablePair) area(out rect) rect {
	return rect{widen(out.x, p.reachX), widen(out.y, p.reachY)}
}

func (p *separablePair) shape() shape {
	return shape{
		samples: max(cachedBytes/(8*p.lines()), 512), rows: max(128, 16*p.lines()), fewestRows: p.lines(),
		halo: p.halo(max(p.reachX, p.reachY)), cost: 8 + 3*p.reachX + 4*p.reachY,
	}
}

func (p *separablePair) scratchBytes(out rect) int64 {
	return p.windowBytes(p.area(out), 1, p.format.Channels) + floatBytes(2*p.lines()+1, out.x.Len()*p.format.Channels) +
		int64(8*p.lines()+2*simd.StencilRows)*sliceBytes
}

func (p *separablePair) run(s *scratch, dst view, src []view) error {
	const n = simd.StencilRows
	line := func() []byte { return take[byte](s, 4*dst.x.Len()*p.format.Channels) }
	w, first, second := p.newWindow(s, &src[0], p.area(dst.rect), 1, p.format.Channels), newRing(s, p.lines(), line), newRing(s, p.lines(), line)
	lines, results, next, waste := s.table(2*p.lines()), s.table(n), s.table(n), line()
	for i := 0; i < dst.y.Len(); i += n {
		for k := first.advance(i); k < first.end; k++ {
			p.Mirrored(first.from(k)[0], second.from(k)[0], p.slide(&w, k)[0], p.along, p.format.Channels)
		}
		copy(lines[p.lines():], second.from(i))
		copy(lines[:p.lines()], first.from(i))
		for r := range results {
			if results[r] = waste; i+r < dst.y.Len() {
				results[r] = dst.row(dst.y.Lo+i+r, dst.x)
			}
		}
		p.Stencil(results, lines, &p.down, raster.Float32, p.ahead(&w, next))
		for y := dst.y.Lo + i; p.copiesAlpha && y < min(dst.y.Lo+i+n, dst.y.Hi); y++ {
			colour, own := raster.Cast[float32](dst.row(y, dst.x)), raster.Cast[float32](waste)
			next[0] = src[0].row(y, dst.x)
			p.load(own, next, identity, 0)
			p.WithAlpha(colour, colour, own, p.format.Channels)
		}
	}
	return nil
}
