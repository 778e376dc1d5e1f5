package sparse

import (
	"slices"
	"sync"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// memo is an operator that lowers to a chain of primitives, and repeats that chain for a like use in one graph.
type memo struct {
	Operator
	mu   sync.Mutex
	made map[use][]kernels.Node
}

type use struct {
	graph *kernels.Graph
	in    raster.Format
	algo  Algo
	ends  kernels.Ends
}

func (m *memo) Lower(g *kernels.Graph, in kernels.Value, t Target) (out kernels.Value, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	key, first := use{g, g.Format(in), t.Algo, t.Ends}, len(g.Nodes)
	chain, repeats := m.made[key]
	if !repeats {
		if out, err = m.Operator.Lower(g, in, t); err == nil {
			m.made[key] = slices.Clone(g.Nodes[first:])
		}
		return out, err
	}
	for _, node := range chain {
		if in, err = g.Add(node.Op, in); err != nil {
			return 0, err
		}
	}
	return in, nil
}
