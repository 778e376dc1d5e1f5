package cpu

import (
	"image"
	"math"
	"slices"

	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// fewestSweptRows is the height from which a [flatColumns] beats layers.
const fewestSweptRows = 16

// flatKeepingNaN is a [kernels.Flat] that leaves NaN where its input has it.
type flatKeepingNaN struct{ kernels.Flat }

// foldNaNCopies returns g with a [flatKeepingNaN] for each formula that puts an
// image's NaN back on its extremes. That saves half the time under a small shape.
func foldNaNCopies(g *kernels.Graph) *kernels.Graph {
	copiesNaN := kernels.Sample(1).With(kernels.Min, kernels.Number(math.Inf(-1))).With(kernels.Max, kernels.Sample(0))
	nodes := slices.Clone(g.Nodes)
	for i, node := range g.Nodes {
		f, ok := node.Op.(kernels.Formula)
		if !ok || f.Out != raster.Float32 || !slices.Equal(f.Color, copiesNaN) || g.Format(kernels.Value(i)) != g.Format(node.Inputs[1]) ||
			f.Alpha != nil && !slices.Equal(f.Alpha, kernels.Channel(0, f.Channels-1)) {
			continue
		}
		from := g.Nodes[node.Inputs[0]]
		if op, ok := from.Op.(kernels.Flat); ok && from.Inputs[0] == node.Inputs[1] {
			nodes[i].Op, nodes[i].Inputs = flatKeepingNaN{op}, from.Inputs
		}
	}
	return &kernels.Graph{Nodes: nodes}
}

// keptBy returns which samples of its input a [kernels.Flat] keeps, or nil for none.
func keptBy(in raster.Format, keepNaN bool) *simd.Kept {
	var kept simd.Kept
	for i := range kept[0] {
		if i/in.Sample.Size()%in.Channels == in.Colors() {
			kept[0][i] = 0xff
		}
		if keepNaN {
			kept[1][i] = 0xff
		}
	}
	if kept == (simd.Kept{}) {
		return nil
	}
	return &kept
}

// flatStages returns the stages of a [kernels.Flat].
func flatStages(routines *simd.Set, op kernels.Flat, in raster.Format, kept *simd.Kept) []stage {
	op.Runs = reachable(op.Runs, in)
	slant, repeats := op.Slant()
	thin, tall := op.Bounds().Dx() == 1+slant*slant*(len(op.Runs)-1), len(op.Runs) >= fewestSweptRows
	switch {
	case repeats && slant == 0 && suitsRectangles(routines, op.Bounds(), in):
		return []stage{{primitive: newFlatRectangles(routines, op, in, kept), out: in}}
	case suitsFlatSheets(op.Bounds(), in):
		return []stage{{primitive: newFlatSheets(routines, op, in, kept), out: in}}
	case repeats && tall && thin && slant*slant <= 1:
		return []stage{{primitive: newFlatColumns(routines, op, in, kept), out: in}}
	case repeats && tall && slant == 0:
		row := kernels.Flat{Runs: []kernels.Run{{Lo: op.Runs[0].Lo, Hi: op.Runs[0].Hi}}, Max: op.Max}
		for i := range op.Runs {
			op.Runs[i].Lo, op.Runs[i].Hi = 0, 1
		}
		return append(flatStages(routines, op, in, nil), stage{primitive: newFlatLayers(routines, row, in, kept), out: in, rereads: kept != nil})
	}
	return []stage{{primitive: newFlatLayers(routines, op, in, kept), out: in}}
}

// reachable returns the offsets that lead from some pixel of an image to another, or failing any, the first run.
func reachable(runs []kernels.Run, in raster.Format) (kept []kernels.Run) {
	width, height := int32(min(in.Width, kernels.MaxRadius+1)), int32(min(in.Height, kernels.MaxRadius+1))
	for _, r := range runs {
		if r.Lo, r.Hi = max(r.Lo, 1-width), min(r.Hi, width); r.Lo < r.Hi && max(r.DY, -r.DY) < height {
			kept = append(kept, r)
		}
	}
	if kept == nil {
		return append(kept, runs[0])
	}
	return kept
}

// flatBase is what the primitives of a [kernels.Flat] share.
type flatBase struct {
	source
	order simd.Order
	// bounds holds the shape.
	bounds image.Rectangle
	// nothing is one or more of a sample that any other replaces.
	nothing []byte
	// kept is the samples to take from the first input, if any. Extremes are those of the last.
	kept *simd.Kept
}

func newFlatBase(routines *simd.Set, op kernels.Flat, in raster.Format, kept *simd.Kept) flatBase {
	p := flatBase{source: newSource(routines, kernels.Ends{Out: in.Sample}, in, kernels.Constant), order: routines.Order(in.Sample, op.Max), bounds: op.Bounds(), kept: kept}
	infinity := []float32{float32(math.Inf(1))}
	if op.Max {
		infinity[0] = -infinity[0]
	}
	p.nothing = make([]byte, in.Sample.Size())
	p.store(p.nothing, [][]byte{raster.Cast[byte](infinity)}, identity)
	return p
}

func reachOf(shape image.Rectangle) image.Point {
	return image.Pt(max(-shape.Min.X, shape.Max.X-1), max(-shape.Min.Y, shape.Max.Y-1))
}

func (p *flatBase) reach() image.Point { return reachOf(p.bounds) }

func (p *flatBase) reads(out rect) rect { return p.around(out, p.reach().X, p.reach().Y) }

// empty fills a line with nothing.
func (p *flatBase) empty(line []byte) { tileWith(line, p.nothing) }

// finish sets row y of dst to the extreme of rows, but for what it keeps of the original.
func (p *flatBase) finish(dst, original *view, y int, rows [][]byte, ahead []byte) {
	p.order.RowsBut(dst.row(y, dst.x), rows, ahead, original.row(y, dst.x), p.kept)
}

// rowIfHeld returns the given columns of row y, or nil if v lacks that row.
func (v *view) rowIfHeld(y int, x span) []byte {
	if y < v.y.Lo || y >= v.y.Hi || x.Len() <= 0 {
		return nil
	}
	return v.row(y, x)
}

func shifted(s span, by int) span { return span{Lo: s.Lo + by, Hi: s.Hi + by} }
