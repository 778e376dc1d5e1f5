package cpu

import (
	"slices"

	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// shortcut runs a [kernels.Formula] that has a routine of its own. It makes a row from
// those of the first and the last input, or from the last's only pixel.
type shortcut func(dst, first, last []byte)

func newShortcut(routines *simd.Set, op kernels.Formula, inputs []raster.Format) (p shortcut, ok bool) {
	if !routines.Fuses() || inputs[0].Sample != op.Out {
		return nil, false
	}
	if p, ok = unsharpShortcut(routines, op, inputs); ok {
		return p, true
	}
	if p, ok = grayShortcut(routines, op, inputs[0]); ok {
		return p, true
	}
	if p, ok = differenceShortcut(routines, op, inputs); ok {
		return p, true
	}
	return thresholdShortcut(routines, op, inputs)
}

func unsharpShortcut(routines *simd.Set, op kernels.Formula, inputs []raster.Format) (p shortcut, ok bool) {
	m, ok := asMask(op)
	p = func(dst, src, blur []byte) {
		routines.Unsharp(dst, src, raster.Cast[float32](blur), op.Out, m.alphaEvery, m.Unsharp)
	}
	return p, ok && len(inputs) == 2 && inputs[1].Sample == raster.Float32 && inputs[1].Pixels() == inputs[0].Pixels()
}

func grayShortcut(routines *simd.Set, op kernels.Formula, in raster.Format) (p shortcut, ok bool) {
	mix, length := asMix(op.Color)
	gray := routines.Gray
	if in.Channels == 4 && in.Sample.IsLevels() && slices.Equal(op.Alpha, kernels.Channel(0, 3)) {
		gray = routines.GrayAlpha
	} else if in.Channels != 3 {
		return nil, false
	}
	p = func(dst, src, _ []byte) { gray(dst, src, op.Out, &mix.weights) }
	return p, length == len(op.Color) && mix.Input == 0 && op.Channels == in.Channels-2
}

func differenceShortcut(routines *simd.Set, op kernels.Formula, inputs []raster.Format) (p shortcut, ok bool) {
	var colours simd.Mask
	for i := range colours {
		if op.Alpha == nil || i/op.Out.Size()%op.Channels < op.Channels-1 {
			colours[i] = 0xff
		}
	}
	a, b := inputs[0], inputs[len(inputs)-1]
	alike := len(inputs) == 2 && a.Sample.IsLevels() && b.Sample == a.Sample && b.Pixels() == a.Pixels() && a.Channels == op.Channels && b.Channels == op.Channels
	p = func(dst, a, b []byte) { routines.Subtract(dst, a, b, op.Out, &colours) }
	return p, alike && slices.Equal(op.Color, kernels.Sample(0).With(kernels.Minus, kernels.Sample(1))) &&
		(op.Alpha == nil || op.Channels%2 == 0 && slices.Equal(op.Alpha, kernels.Channel(0, op.Channels-1)))
}

func thresholdShortcut(routines *simd.Set, op kernels.Formula, inputs []raster.Format) (p shortcut, ok bool) {
	e := op.Color
	level, high := numberAt(e, 1), numberAt(e, 3)
	isAbove := func(level kernels.Expr) bool {
		return op.Channels == 1 && high > 0 && high < kernels.NoData && slices.Equal(e, kernels.Sample(0).With(kernels.Above, level).With(kernels.Times, number(high)))
	}
	if isAbove(number(level)) {
		return func(dst, src, _ []byte) { routines.Binarize(dst, src, op.Out, level, high) }, true
	}
	return func(dst, src, level []byte) {
			routines.Binarize(dst, src, op.Out, raster.Cast[float32](level)[0], high)
		},
		isAbove(kernels.Sample(1)) && len(inputs) == 2 && inputs[1].Pixels() < inputs[0].Pixels()
}

func number(v float32) kernels.Expr { return kernels.Number(float64(v)) }

// numberAt returns the value of instruction i, or of the last.
func numberAt(e kernels.Expr, i int) float32 { return e[min(i, len(e)-1)].Value }

// mask is a formula that sharpens input 0, whose blur is input 1.
type mask struct {
	simd.Unsharp
	// alphaEvery is the channels of a pixel whose last is copied, or 0.
	alphaEvery int
}

func asMask(op kernels.Formula) (m mask, ok bool) {
	e, detail := op.Color, kernels.Sample(0).With(kernels.Minus, kernels.Sample(1))
	if slices.Contains(e, kernels.Instruction{Code: kernels.Gate}) {
		m.Threshold = numberAt(e, len(detail))
		detail = detail.With(kernels.Gate, number(m.Threshold))
	}
	if m.Amount = numberAt(e, len(detail)); op.Alpha != nil {
		m.alphaEvery = op.Channels
	}
	return m, slices.Equal(e, detail.With(kernels.Times, number(m.Amount)).With(kernels.Plus, kernels.Sample(0))) &&
		(op.Alpha == nil || slices.Equal(op.Alpha, kernels.Channel(0, op.Channels-1)))
}

func (shortcut) reads(out rect) rect { return out }

func (shortcut) shape() shape { return shape{samples: widestTile, rows: 16, fewestRows: 1, cost: 4} }

func (shortcut) scratchBytes(rect) int64 { return 0 }

func (p shortcut) run(_ *scratch, dst view, src []view) error {
	last := &src[len(src)-1]
	for y := dst.y.Lo; y < dst.y.Hi; y++ {
		other := last.pix[:last.pixel]
		if last.x.Len()*last.y.Len() > 1 {
			other = last.row(y, dst.x)
		}
		p(dst.row(y, dst.x), src[0].row(y, dst.x), other)
	}
	return nil
}

// sharpening is a [kernels.Separable] and the formula that sharpens its input with it.
type sharpening struct {
	kernels.Separable
	mask mask
	// mayNarrow allows 16-bit lanes and stacks. Without them the bytes are those of the two primitives apart.
	mayNarrow bool
}

// foldMasks returns g with a [sharpening] for each formula that it can stand for, so that the blur is never stored.
func foldMasks(routines *simd.Set, g *kernels.Graph, mayNarrow bool) *kernels.Graph {
	nodes := slices.Clone(g.Nodes)
	for i, node := range g.Nodes {
		f, ok := node.Op.(kernels.Formula)
		if !ok || !routines.Fuses() || len(node.Inputs) != 2 || f.Out != g.Format(node.Inputs[0]).Sample {
			continue
		}
		blur := g.Nodes[node.Inputs[1]]
		op, ok := blur.Op.(kernels.Separable)
		ok = ok && op.Out == raster.Float32 && op.Weigh == op.Unweigh && op.Border != kernels.Renormalize
		if m, masks := asMask(f); ok && masks && blur.Inputs[0] == node.Inputs[0] {
			nodes[i].Op, nodes[i].Inputs = sharpening{op, m, mayNarrow}, blur.Inputs
		}
	}
	return &kernels.Graph{Nodes: nodes}
}
