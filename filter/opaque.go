package filter

import (
	"reflect"
	"slices"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// hoping is a device that can try a cheaper graph first: the CPU, or a job that may run there.
type hoping interface {
	CompileHopeful(g, opaque *kernels.Graph) (kernels.Program, error)
}

// compileOn compiles the program's graph. Premultiplied images are nearly always opaque, and their
// colour is then straight already. So the CPU also gets f's graph for straight colour, if that is less work.
func (p *Program) compileOn(dev kernels.Device, f Filter, s settings) (kernels.Program, error) {
	if both, ok := dev.(pairing); ok {
		onCPU, err := p.compileOn(both.CPU(), f, s)
		if err != nil {
			return nil, err
		}
		return both.Pair(p.graph, onCPU), nil
	}
	host, isHost := dev.(hoping)
	if !isHost || !p.gainsIfOpaque() {
		return dev.Compile(p.graph)
	}
	straight := p.in
	straight.Alpha = raster.Straight
	g, _, err := graphOf(dev, straight, f, s)
	if err != nil || g.Work() >= p.graph.Work() || !sameIfOpaque(g, p.graph) {
		return dev.Compile(p.graph)
	}
	p.budget.used += g.Bytes()
	return host.CompileHopeful(p.graph, g)
}

func (p *Program) gainsIfOpaque() bool {
	if p.in.Alpha != raster.Premultiplied || p.in.Channels != raster.MaxChannels || !p.in.Sample.IsLevels() {
		return false
	}
	usesAlpha, alpha := false, kernels.Channel(0, raster.MaxChannels-1)[0]
	for _, node := range p.graph.Nodes {
		switch op := node.Op.(type) {
		case kernels.SpMV:
			// A second copy of the matrix would cost more than it saves.
			return false
		case kernels.Convert:
			usesAlpha = usesAlpha || op.Unpremultiply
		case kernels.Formula:
			usesAlpha = usesAlpha || node.Inputs[0] == kernels.Source && slices.Contains(op.Color, alpha)
		}
	}
	return usesAlpha
}

// sameIfOpaque reports whether g makes the same bytes as general from an opaque source.
func sameIfOpaque(g, general *kernels.Graph) bool {
	got, want := g.Format(g.Output()), general.Format(general.Output())
	if got.Alpha == raster.Straight && want.Alpha == raster.Premultiplied && copiesAlpha(g, g.Output()) {
		got.Alpha = want.Alpha
	}
	return got == want && slices.Equal(methods(g), methods(general)) && passesOnExactly(general)
}

// passesOnExactly reports whether each premultiplied image between g's ends is whole levels under the
// source's alpha. Any other is rounded or clamped in ways that its straight twin is not.
func passesOnExactly(g *kernels.Graph) bool {
	for v := kernels.Source + 1; v < g.Output(); v++ {
		if f := g.Format(v); f.Alpha == raster.Premultiplied && (f.Sample.IsFloat() || !copiesAlpha(g, v)) {
			return false
		}
	}
	return true
}

// method is what decides how a primitive rounds.
type method struct {
	op reflect.Type
	// integer says that it has arithmetic of its own for these integer samples.
	integer bool
}

// methods lists those of the primitives that read more than one pixel.
func methods(g *kernels.Graph) []method {
	all := make([]method, 0, len(g.Nodes))
	for _, node := range g.Nodes[1:] {
		m := method{op: reflect.TypeOf(node.Op)}
		switch node.Op.(type) {
		case kernels.Convert, kernels.Formula:
			continue
		case kernels.Window, kernels.Moments:
			m.integer = g.Format(node.Inputs[0]).Sample.IsLevels()
		case kernels.Separable:
			m.integer = node.Format.Sample.IsLevels() && g.Format(node.Inputs[0]).Sample == node.Format.Sample
		case kernels.Bilateral:
			m.integer = g.Format(node.Inputs[0]).Sample == raster.Uint8 && node.Format.Sample == raster.Uint8
		}
		all = append(all, m)
	}
	return all
}

// copiesAlpha reports whether v's alpha is known to be the source's.
func copiesAlpha(g *kernels.Graph, v kernels.Value) bool {
	if v == kernels.Source {
		return true
	}
	node, copies := g.Nodes[v], false
	switch op := node.Op.(type) {
	case kernels.Rank, kernels.Bilateral, kernels.Flat, kernels.Relief, kernels.Paraboloid:
		copies = true
	case kernels.Convert:
		copies = op.From == op.To
	case kernels.Formula:
		copies = slices.Equal(op.Alpha, kernels.Channel(0, g.Format(node.Inputs[0]).Channels-1))
	}
	return copies && copiesAlpha(g, node.Inputs[0])
}
