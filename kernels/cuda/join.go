package cuda

import (
	"math"
	"slices"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// joinKind, join and joins are the twins of Join::Kind, Join and Joins in src/join.cuh.
type (
	joinKind uint8
	join     struct {
		kind       joinKind
		takesAlpha bool
		amount     float32
	}
	joins struct {
		count int32
		at    [kernels.MaxInputs - 1]join
	}
)

const (
	joinKeep joinKind = iota
	joinPlus
	joinSharpen
	joinMinus
	joinFrom
	joinMin
	joinMax
	joinKeepNaN
)

// joinedNode is a primitive and the formulas after it that its kernel applies. Each of those adds an input.
type joinedNode struct {
	kernels.Node
	joins joins
}

// joinedNodes returns g's nodes with formulas folded into the primitives before them, which saves
// writing an image and reading it back. The two take the formula's place, and leave no Op in the other.
func joinedNodes(g *kernels.Graph) []joinedNode {
	nodes, users := make([]joinedNode, len(g.Nodes)), make([]int, len(g.Nodes))
	for i, node := range g.Nodes {
		nodes[i].Node = node
		for _, v := range node.Inputs {
			users[v]++
		}
	}
	for i, node := range g.Nodes {
		f, ok := node.Op.(kernels.Formula)
		if !ok || len(node.Inputs) != 2 {
			continue
		}
		for _, own := range [...]int{1, 0} {
			before, other := &nodes[node.Inputs[own]], node.Inputs[1-own]
			j, ok := joinOf(f, own)
			if ok && users[node.Inputs[own]] == 1 && before.accepts(g, j, g.Format(other), node.Format) {
				nodes[i] = joinedNode{kernels.Node{Op: before.Op, Inputs: append(slices.Clip(before.Inputs), other), Format: node.Format}, before.joins.with(j)}
				before.Op = nil
				break
			}
		}
	}
	return nodes
}

func (js joins) with(j join) joins {
	js.at[js.count] = j
	js.count++
	return js
}

// joinOf returns the join that is a formula of two inputs, if there is one, given which of them is the kernel's own.
func joinOf(f kernels.Formula, input int) (join, bool) {
	own, other := kernels.Sample(input), kernels.Sample(1-input)
	j := join{takesAlpha: input == 1}
	if i := slices.IndexFunc(f.Color, func(step kernels.Instruction) bool { return step.Code == kernels.PushNumber }); i >= 0 {
		j.amount = f.Color[i].Value
	}
	number := kernels.Number(float64(j.amount))
	forms := [...]kernels.Expr{
		joinKeep:    own,
		joinPlus:    kernels.Sample(0).With(kernels.Plus, kernels.Sample(1)),
		joinSharpen: other.With(kernels.Minus, own).With(kernels.Times, number).With(kernels.Plus, other),
		joinMinus:   own.With(kernels.Minus, other),
		joinFrom:    other.With(kernels.Minus, own),
		joinMin:     other.With(kernels.Min, own),
		joinMax:     other.With(kernels.Max, own),
		joinKeepNaN: other.With(kernels.Min, kernels.Number(math.Inf(-1))).With(kernels.Max, own),
	}
	kind := slices.IndexFunc(forms[:], func(e kernels.Expr) bool { return slices.Equal(e, f.Color) })
	j.kind = joinKind(kind)
	return j, kind >= 0 && copiesAlpha(f)
}

// copiesAlpha reports whether f's alpha, if it has one, is the last channel of a first input with as many.
func copiesAlpha(f kernels.Formula) bool {
	return f.Alpha == nil || slices.Equal(f.Alpha, kernels.Channel(0, f.Channels-1))
}

// accepts reports whether n's kernel can apply one more join, with an image of one format, to give another.
func (n *joinedNode) accepts(g *kernels.Graph, j join, other, out raster.Format) bool {
	own := n.Format
	alike := func(f raster.Format) bool { return f.WithSample(own.Sample) == own }
	if n.Op == nil || len(n.Inputs) == 0 || int(n.joins.count) == len(n.joins.at) || !alike(other) || !alike(out) {
		return false
	}
	in := g.Format(n.Inputs[0])
	// The result is no longer rounded before the join.
	linear := j.kind <= joinFrom && (other.Sample == in.Sample || other.Sample == raster.Float32) &&
		(own.Sample == raster.Float32 || j.kind == joinKeep && out == own)
	switch op := n.Op.(type) {
	case kernels.Stencil, kernels.Gradient:
		return linear
	case kernels.Separable:
		return linear && !suitsTensorCores(op, in)
	case kernels.Flat:
		return smallSquare(op, in) > 0 && other == own && out == own && j.kind >= joinMinus && (j.kind <= joinFrom || own.Sample == raster.Float32)
	}
	return false
}
