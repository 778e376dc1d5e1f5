package cpu

import (
	"image"
	"math"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu/simd"
	"github.com/gpuimg/gpuimg/raster"
)

// fewestSweptRows is the height from which a [flatColumns] beats layers.
const fewestSweptRows = 64

// flatStages returns the stages of a [kernels.Flat].
func flatStages(routines *simd.Set, op kernels.Flat, in raster.Format) []stage {
	op.Runs = reachable(op.Runs, in)
	slant, repeats := op.Slant()
	first := op.Runs[0]
	thin := first.Hi-first.Lo == 1
	if !repeats || len(op.Runs) < fewestSweptRows || slant != 0 && (!thin || slant*slant > 1) {
		return []stage{{primitive: newFlatLayers(routines, op, in), out: in}}
	}
	if thin {
		return []stage{{primitive: newFlatColumns(routines, op, in), out: in}}
	}
	for i := range op.Runs {
		op.Runs[i].Lo, op.Runs[i].Hi = 0, 1
	}
	row := kernels.Flat{Runs: []kernels.Run{{Lo: first.Lo, Hi: first.Hi}}, Max: op.Max}
	return []stage{{primitive: newFlatColumns(routines, op, in), out: in}, {primitive: newFlatLayers(routines, row, in), out: in}}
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
	// nothing is a sample that any other replaces.
	nothing []byte
	isAlpha simd.Mask
}

func newFlatBase(routines *simd.Set, op kernels.Flat, in raster.Format) flatBase {
	p := flatBase{source: newSource(routines, kernels.Ends{Out: in.Sample}, in, kernels.Constant), order: routines.Order(in.Sample, op.Max), bounds: op.Bounds()}
	infinity := []float32{float32(math.Inf(1))}
	if op.Max {
		infinity[0] = -infinity[0]
	}
	p.nothing = make([]byte, in.Sample.Size())
	p.store(p.nothing, [][]byte{raster.Cast[byte](infinity)}, identity)
	for i := range p.isAlpha {
		if i/in.Sample.Size()%in.Channels == in.Colours() {
			p.isAlpha[i] = 0xff
		}
	}
	return p
}

func (p *flatBase) reach() image.Point {
	return image.Pt(max(-p.bounds.Min.X, p.bounds.Max.X-1), max(-p.bounds.Min.Y, p.bounds.Max.Y-1))
}

func (p *flatBase) reads(out rect) rect { return p.around(out, p.reach().X, p.reach().Y) }

// empty fills a line with nothing.
func (p *flatBase) empty(line []byte) { tileWith(line, p.nothing) }

// finish sets row y of dst to the extreme of rows, with the source's alpha. It may overwrite spare.
func (p *flatBase) finish(dst, src *view, y int, rows [][]byte, spare, ahead []byte) {
	out := dst.row(y, dst.x)
	if p.format.Alpha == raster.NoAlpha {
		p.order.Rows(out, rows, ahead)
		return
	}
	p.order.Rows(spare[:len(out)], rows, ahead)
	p.Splice(out, spare, src.row(y, dst.x), &p.isAlpha, &noBits)
}

var noBits simd.Mask

// rowIfHeld returns the given columns of row y, or nil if v lacks that row.
func (v *view) rowIfHeld(y int, x span) []byte {
	if y < v.y.Lo || y >= v.y.Hi || x.Len() <= 0 {
		return nil
	}
	return v.row(y, x)
}

func shifted(s span, by int) span { return span{Lo: s.Lo + by, Hi: s.Hi + by} }
