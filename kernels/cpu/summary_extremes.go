package cpu

import (
	"math"
	"slices"
	"unsafe"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	// extremesStrip is the bytes of an image that are worth a thread, and extremesPiece
	// those between two looks at whether the extremes can still change.
	extremesStrip, extremesPiece = 1 << 20, 32 << 10
)

// meanless is a [kernels.Summary] whose mean nothing reads.
type meanless struct{ kernels.Summary }

// leanSummary returns the node of summary v, without the work that cannot affect the graph's result.
func leanSummary(routines *simd.Set, g *kernels.Graph, v kernels.Value) kernels.Node {
	node := g.Nodes[v]
	node.Inputs = []kernels.Value{unmasked(g.Nodes, node.Inputs[0], g.Format(node.Inputs[0]).Alpha != raster.NoAlpha)}
	if routines.Fuses() && v != g.Output() && !slices.ContainsFunc(g.Nodes[v:], func(user kernels.Node) bool { return readsMean(user, v) }) {
		node.Op = meanless{}
	}
	return node
}

func readsMean(user kernels.Node, summary kernels.Value) bool {
	op, ok := user.Op.(kernels.Formula)
	if !ok {
		return slices.Contains(user.Inputs, summary)
	}
	isMean := func(in kernels.Instruction) bool {
		return (in.Code == kernels.PushSample || in.Code == kernels.PushChannel && in.Channel == kernels.Mean) && user.Inputs[in.Input] == summary
	}
	return slices.ContainsFunc(op.Color, isMean) || slices.ContainsFunc(op.Alpha, isMean)
}

// extremeStages runs a [meanless]. A large image gets a summary for each strip, and then one of those.
func extremeStages(routines *simd.Set, in, out raster.Format) []stage {
	rows := ceil.Div(in.Height, int(min(in.Bytes()/extremesStrip+1, mostStrips)))
	if rows == in.Height {
		return []stage{{primitive: newExtremes(routines, in, rows, 0), out: out}}
	}
	strips := out.WithHeight(ceil.Div(in.Height, rows))
	return []stage{
		{primitive: newExtremes(routines, in, rows, float32(math.NaN())), out: strips},
		{primitive: newExtremes(routines, strips, strips.Height, 0), out: out},
	}
}

// extremes makes a pixel of each strip of so many rows: a least and a greatest sample, and the
// least again. They may come from the strips above too, which changes nothing in the end.
type extremes struct {
	*simd.Set
	format raster.Format
	rows   int
	// nothing is the result if all samples are missing.
	nothing float32
	start   simd.Extremes
}

func newExtremes(routines *simd.Set, in raster.Format, rows int, nothing float32) *extremes {
	p := &extremes{Set: routines, format: in, rows: rows, nothing: nothing}
	for side, sign := range [...]int{simd.Least: 1, simd.Greatest: -1} {
		infinities := slices.Repeat([]float32{float32(math.Inf(sign))}, len(simd.Mask{}))
		routines.Store(p.start[side][:], [][]byte{raster.Cast[byte](infinities)}, identity, in.Sample, simd.Alpha{})
	}
	return p
}

func (p *extremes) reads(out rect) rect {
	return rect{upTo(p.format.Width), scaled(out.y, p.rows, p.format.Height)}
}

func (p *extremes) shape() shape {
	return shape{samples: serial.samples, rows: mostStrips, fewestRows: 1, cost: 3 * p.format.Sample.Size(), alone: true}
}

func (*extremes) scratchBytes(rect) int64 { return cacheLine }

func (p *extremes) run(s *scratch, dst view, src []view) error {
	found := (*simd.Extremes)(unsafe.Pointer(&take[byte](s, len(p.start)*len(simd.Mask{}))[0]))
	*found = p.start
	for i := dst.y.Lo; i < dst.y.Hi; i++ {
		if err := s.ctx.Err(); err != nil {
			return err
		}
		least, greatest := p.widen(found, &src[0], part(upTo(p.format.Height), i, p.rows))
		if least > greatest {
			least, greatest = p.nothing, p.nothing
		}
		copy(raster.Cast[float32](dst.row(i, dst.x)), []float32{least, greatest, least})
	}
	return nil
}

// widen takes in some rows. It stops once integers have reached both ends of their range.
func (p *extremes) widen(found *simd.Extremes, src *view, rows span) (least, greatest float32) {
	x, white := upTo(p.format.Width), float32(p.format.Sample.White())
	for group := ceil.Div(extremesPiece, p.format.RowBytes()); rows.Len() > 0; rows.Lo += group {
		piece := src.crop(rect{x, part(rows, 0, group)})
		if piece.isContiguous(x) {
			piece = piece.joined(piece.y, piece.y.Len())
		}
		for y := piece.y.Lo; y < piece.y.Hi; y++ {
			p.Widen(found, piece.row(y, piece.x), p.format.Sample)
		}
		if least, greatest = p.ofColours(found); least == 0 && greatest == white && p.format.Sample.IsLevels() {
			break
		}
	}
	return least, greatest
}

func (p *extremes) ofColours(found *simd.Extremes) (least, greatest float32) {
	switch p.format.Sample {
	case raster.Uint8:
		return extremeColours[uint8](found, &p.format)
	case raster.Uint16:
		return extremeColours[uint16](found, &p.format)
	}
	return extremeColours[float32](found, &p.format)
}

func extremeColours[T uint8 | uint16 | float32](found *simd.Extremes, f *raster.Format) (float32, float32) {
	lows, highs := raster.Cast[T](found[simd.Least][:]), raster.Cast[T](found[simd.Greatest][:])
	least, greatest := lows[0], highs[0]
	for k, low := range lows {
		if holdsColour(f, k) {
			least, greatest = min(least, low), max(greatest, highs[k])
		}
	}
	return float32(least), float32(greatest)
}
