package cpu

import (
	"math"
	"slices"

	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// foldScalars returns g with a [paint] or a [linear] for each formula that is one, and with summaries that do no more than is needed.
func foldScalars(routines *simd.Set, g *kernels.Graph, mayNarrow bool) *kernels.Graph {
	nodes := slices.Clone(g.Nodes)
	for i, node := range g.Nodes {
		switch op := node.Op.(type) {
		case kernels.Summary:
			nodes[i] = leanSummary(routines, g, kernels.Value(i))
		case kernels.Formula:
			if node.Format.Pixels() == 1 {
				continue
			}
			if p, ok := asPaint(routines, g.Nodes, node, op); ok {
				nodes[i] = p
			} else if l, ok := asLinear(routines, g.Nodes, node, mayNarrow); ok && routines.Fuses() {
				nodes[i] = l
			}
		}
	}
	return &kernels.Graph{Nodes: nodes}
}

// These are the expressions with which filters deal with missing samples.
var (
	ownSample, noData = kernels.Sample(0), kernels.Number(kernels.NoData)
	overflowed        = ownSample.With(kernels.Gate, noData).With(kernels.Times, noData)
	missingAsNaN      = overflowed.With(kernels.Minus, overflowed).With(kernels.Plus, ownSample)
	isPresent         = noData.With(kernels.Above, kernels.Number(0).With(kernels.Minus, ownSample).With(kernels.Max, ownSample))
	madeFinite        = kernels.Number(-kernels.NoData).With(kernels.Max, ownSample).With(kernels.Min, noData)
	withGaps          = kernels.Sample(1).With(kernels.Gate, noData).With(kernels.Plus, ownSample)
)

// keepsAlpha reports whether a formula copies the alpha of its first input, if it makes any.
func keepsAlpha(op kernels.Formula) bool {
	return op.Alpha == nil || slices.Equal(op.Alpha, kernels.Channel(0, op.Channels-1))
}

// unmasked returns the image whose missing colours v makes NaN, and otherwise v. Its user leaves alpha alone, or does not.
func unmasked(nodes []kernels.Node, v kernels.Value, sparesAlpha bool) kernels.Value {
	op, ok := nodes[v].Op.(kernels.Formula)
	if ok && op.Out == raster.Float32 && slices.Equal(op.Color, missingAsNaN) && keepsAlpha(op) &&
		sparesAlpha == (op.Alpha != nil) && nodes[nodes[v].Inputs[0]].Format == nodes[v].Format {
		return nodes[v].Inputs[0]
	}
	return v
}

// linear is a [kernels.Formula] that is a [simd.Linear] of its first input, with scalars for terms.
type linear struct {
	kernels.Formula
	*simd.Set
	in                      raster.Sample
	from, over, times, plus scalar
	limit, gap              float32
	// probe is the input that says which samples are missing.
	probe, alphaEvery int
	// oneFactor multiplies by times/over, which is quicker and may round a tie the other way.
	oneFactor bool
}

// asLinear returns the node that stands for a formula's, if there is one.
func asLinear(routines *simd.Set, nodes []kernels.Node, node kernels.Node, mayNarrow bool) (kernels.Node, bool) {
	op := node.Op.(kernels.Formula)
	p := &linear{Formula: op, Set: routines, in: nodes[node.Inputs[0]].Format.Sample, limit: float32(math.Inf(1)), gap: float32(math.NaN())}
	m := linearMatch{p, scalars{nodes: nodes, inputs: []kernels.Value{unmasked(nodes, node.Inputs[0], op.Alpha != nil)}}, node.Inputs, op.Color}
	if m.inputs[0] != node.Inputs[0] {
		p.skipMissing()
	}
	ok := keepsAlpha(op) && m.match()
	if p.oneFactor = mayNarrow && op.Out.IsLevels() && p.times != nil; op.Alpha != nil {
		p.alphaEvery = op.Channels
	}
	return kernels.Node{Op: p, Inputs: m.inputs, Format: node.Format}, ok
}

func (p *linear) skipMissing() { p.limit = math.Nextafter32(kernels.NoData, 0) }

// linearMatch fills in a [linear], as it takes a formula's expression apart.
type linearMatch struct {
	*linear
	scalars
	// operands is the formula's inputs, and rest what is left of its expression.
	operands []kernels.Value
	rest     kernels.Expr
}

func (m *linearMatch) match() bool {
	switch a, b, code := split(m.rest); {
	case slices.Equal(m.rest, missingAsNaN):
		m.skipMissing()
		return true
	case slices.Equal(m.rest, withGaps):
		m.skipMissing()
		m.probe, m.inputs = 1, []kernels.Value{m.operands[0], unmasked(m.nodes, m.operands[1], m.Alpha != nil)}
		return m.in.IsFloat() && m.inputs[1] != m.operands[1] && m.nodes[m.operands[1]].Format.Pixels() > 1
	case code == kernels.Minus && slices.Equal(b, ownSample):
		// Integers are inverted on their bits.
		m.from, m.times, m.plus = m.uniform(a), constant(-1), constant(0)
		return m.from != nil && m.Out.IsFloat()
	}
	// A product and then a sum would round twice, where the routine may round once.
	if m.plus = m.peel(kernels.Plus); m.plus == nil {
		m.times = m.peel(kernels.Times)
	}
	m.over = m.peel(kernels.Over)
	want := ownSample
	if a, b, code := split(m.rest); code == kernels.Times && slices.Equal(a, isPresent) {
		m.skipMissing()
		m.rest, m.gap, want = b, 0, madeFinite
	}
	m.from = m.peel(kernels.Minus)
	return slices.Equal(m.rest, want) && len(m.Color) > 1
}

// peel takes the last step off the expression, if it has that code and a scalar for its second operand.
func (m *linearMatch) peel(want kernels.Code) (operand scalar) {
	if a, b, code := split(m.rest); code == want {
		if operand = m.uniform(b); operand != nil {
			m.rest = a
		}
	}
	return operand
}

// uniform returns e, if it is a scalar that all channels share.
func (m *linearMatch) uniform(e kernels.Expr) scalar {
	if m.Channels > 1 && readsSamples(e) {
		return nil
	}
	return m.of(e, m.operands, 0)
}

func (*linear) reads(out rect) rect { return out }

func (*linear) shape() shape { return shape{samples: widestTile, rows: 16, fewestRows: 1, cost: 4} }

func (*linear) scratchBytes(rect) int64 { return 0 }

func (p *linear) mapping(src []view) simd.Linear {
	value := func(s scalar, otherwise float32) float32 {
		if s == nil {
			return otherwise
		}
		return s(src)
	}
	// Adding negative zero changes no value.
	m := simd.Linear{From: value(p.from, 0), Over: value(p.over, 1), Times: value(p.times, 1), Plus: value(p.plus, float32(math.Copysign(0, -1))), Limit: p.limit, Gap: p.gap}
	if factor := m.Times / m.Over; p.oneFactor && factor > 1e-30 && factor < 1e30 {
		m.Over, m.Times = 1, factor
	}
	return m
}

func (p *linear) run(_ *scratch, dst view, src []view) error {
	m := p.mapping(src)
	copies := p.in == p.Out && p.in.IsLevels() && m.From == 0 && m.Plus == 0 && m.Over == 1 && m.Times == 1
	for y := dst.y.Lo; y < dst.y.Hi; y++ {
		if to, from := dst.row(y, dst.x), src[0].row(y, dst.x); copies {
			copy(to, from)
		} else {
			p.Linear(to, from, src[p.probe].row(y, dst.x), p.in, p.Out, p.alphaEvery, m)
		}
	}
	return nil
}
