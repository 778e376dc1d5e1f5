package kernels

import (
	"fmt"
	"slices"
	"sync"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// MaxNodes is the most nodes in a graph.
const MaxNodes = 8192

// Op is a primitive: one of the types of this package that have these methods.
type Op interface {
	// String describes the primitive in a few words.
	String() string
	// Reads returns the rows of an input of that height that rows out of the result depend on.
	Reads(out Span, height int) Span
	// output checks the primitive against its inputs and returns the result's format.
	output(in raster.Format, others ...raster.Format) (raster.Format, error)
	// work counts multiply-adds, or their equal in time, given the first input.
	work(in raster.Format) float64
}

// joining is a primitive that takes more than one input.
type joining interface{ maxInputs() int }

// wide is a primitive that says which sample types it takes, and may make any. The
// others take and make uint8, uint16 and float32.
type wide interface{ takes(raster.Sample) bool }

// Value names an image in a graph: the index of the node that makes it.
type Value int

// Source is the graph's input.
const Source Value = 0

// Node is one primitive, the values it reads and the format of its result.
type Node struct {
	Op     Op
	Inputs []Value
	Format raster.Format
}

// Graph is a list of nodes, each of which reads earlier ones. The first node
// is the input and has no Op; the last is the output.
type Graph struct {
	Nodes []Node
}

// NewGraph returns a graph that holds only its input.
func NewGraph(in raster.Format) (*Graph, error) {
	if err := in.Validate(); err != nil {
		return nil, err
	}
	return &Graph{Nodes: []Node{{Format: in}}}, nil
}

// Add appends op, applied to in and any other inputs, and returns its result.
func (g *Graph) Add(op Op, in Value, others ...Value) (Value, error) {
	if _, given := op.(Given); given {
		return 0, fmt.Errorf("%w: an image joins a graph through AddImage", fault.ErrParameter)
	}
	return g.add(op, append([]Value{in}, others...))
}

func (g *Graph) add(op Op, inputs []Value) (Value, error) {
	if len(g.Nodes) == MaxNodes {
		return 0, fmt.Errorf("%w: the chain has more than %d primitives; split it", fault.ErrTooLarge, MaxNodes-1)
	}
	if j, joins := op.(joining); len(inputs) > 1 && (!joins || len(inputs) > j.maxInputs()) {
		return 0, fmt.Errorf("%w: %T cannot take %d inputs", fault.ErrParameter, op, len(inputs))
	}
	takes, formats := raster.Sample.IsNative, make([]raster.Format, max(len(inputs), 1))
	if w, ok := op.(wide); ok {
		takes = w.takes
	}
	for i, v := range inputs {
		if formats[i] = g.Format(v); !takes(formats[i].Sample) {
			return 0, fmt.Errorf("%w: %T does not take %v samples", fault.ErrUnsupported, op, formats[i].Sample)
		}
	}
	out, err := op.output(formats[0], formats[1:]...)
	if err != nil {
		return 0, err
	}
	if err := out.Validate(); err != nil {
		return 0, err
	}
	if _, ok := op.(wide); !ok && !out.Sample.IsNative() {
		return 0, fmt.Errorf("%w: %T does not make %v samples", fault.ErrUnsupported, op, out.Sample)
	}
	g.Nodes = append(g.Nodes, Node{Op: op, Inputs: inputs, Format: out})
	return g.Output(), nil
}

// Output returns the last value.
func (g *Graph) Output() Value { return Value(len(g.Nodes) - 1) }

// Format returns the format of the whole of v.
func (g *Graph) Format(v Value) raster.Format { return g.Nodes[v].Format }

// Needs returns the rows of v that rows out of the output depend on.
func (g *Graph) Needs(v Value, out Span) Span {
	rows := spans.Get().(*[]Span)
	defer spans.Put(rows)
	*rows = g.Trace((*rows)[:0], out)
	return (*rows)[v]
}

// spans keeps Needs from allocating.
var spans = sync.Pool{New: func() any { return new([]Span) }}

// Trace appends, for each value in turn, the rows of it that rows out of the output depend on.
func (g *Graph) Trace(to []Span, out Span) []Span {
	all := slices.Grow(to, len(g.Nodes))[:len(to)+len(g.Nodes)]
	rows := all[len(to):]
	clear(rows)
	rows[g.Output()] = out
	for user := g.Output(); user > Source; user-- {
		if node := &g.Nodes[user]; rows[user].Len() > 0 {
			for _, in := range node.Inputs {
				rows[in] = rows[in].Union(node.Op.Reads(rows[user], g.Format(in).Height))
			}
		}
	}
	return all
}

// Grain returns a height, and a multiple of [BandAlign], such that bands of it or of
// its multiples repeat little of each other's work on the tiles of a [Tiled].
func (g *Graph) Grain() int {
	// Strips that do not line up with the bands are cut, one in this many.
	const stripsToABand = 4
	grain := BandAlign
	for _, node := range g.Nodes {
		if t, ok := node.Op.(Tiled); ok && t.Rows%BandAlign == 0 {
			grain = max(grain, t.Rows)
		} else if ok {
			grain = max(grain, stripsToABand*t.Rows/BandAlign*BandAlign)
		}
	}
	return grain
}

// Work estimates the time of a primitive on a CPU, given its first input. The unit is one
// float32 multiply-add in a vector loop.
func Work(op Op, in raster.Format) float64 { return op.work(in) }

// Work adds up the [Work] of one run over the whole image.
func (g *Graph) Work() float64 {
	total := 0.0
	for _, node := range g.Nodes[1:] {
		if len(node.Inputs) > 0 {
			total += node.Op.work(g.Format(node.Inputs[0]))
		}
	}
	return total
}

// Check returns an error unless dst is a band of the output that starts at a
// multiple of [BandAlign], and src is a band of the input with every row that
// dst depends on.
func (g *Graph) Check(dst, src Band) error {
	if dst.isAllOf(&g.Nodes[g.Output()].Format) && src.isAllOf(&g.Nodes[Source].Format) {
		return nil
	}
	if err := checkBand("destination", dst, g.Format(g.Output())); err != nil {
		return err
	}
	if err := checkBand("source", src, g.Format(Source)); err != nil {
		return err
	}
	if dst.Top%BandAlign != 0 {
		return fmt.Errorf("%w: a band starts at row %d, not at a multiple of %d", fault.ErrParameter, dst.Top, BandAlign)
	}
	if src.Span().Len() == g.Format(Source).Height {
		return nil
	}
	if need := g.Needs(Source, dst.Span()); !src.Span().Contains(need) {
		return fmt.Errorf("%w: the source holds rows %v, but rows %v are needed", fault.ErrParameter, src.Span(), need)
	}
	return nil
}

// isAllOf reports whether b is a valid host image of that format, which is the commonest band and the quickest to check.
func (b Band) isAllOf(whole *raster.Format) bool {
	m, _ := b.Buffer.(*raster.Image)
	return m != nil && b.Top == 0 && m.Format == *whole && m.Validate() == nil
}

func checkBand(role string, b Band, whole raster.Format) error {
	if err := CheckBuffer(b.Buffer); err != nil {
		return fmt.Errorf("%s: %w", role, err)
	}
	if got := b.Buffer.Layout(); got.WithHeight(whole.Height) != whole || !(Span{0, whole.Height}).Contains(b.Span()) {
		return fmt.Errorf("%w: the %s is %v at row %d, which is no part of %v", fault.ErrParameter, role, got, b.Top, whole)
	}
	return nil
}

// CheckWhole returns an error, which names the buffer's role, unless b is sound and has the wanted format.
func CheckWhole(role string, b Buffer, want raster.Format) error {
	if err := CheckBuffer(b); err != nil {
		return fmt.Errorf("%s: %w", role, err)
	}
	if got := b.Layout(); got != want {
		return fmt.Errorf("%w: the %s is %v, but the program was compiled for %v", fault.ErrParameter, role, got, want)
	}
	return nil
}

// CheckBuffer returns an error if b is nil, or a host image that is not valid.
func CheckBuffer(b Buffer) error {
	host, isHost := b.(*raster.Image)
	switch {
	case b == nil:
		return fmt.Errorf("%w: the buffer is nil", fault.ErrParameter)
	case isHost:
		return host.Validate()
	}
	return nil
}

func samples(f raster.Format) float64 { return float64(f.Pixels()) * float64(f.Channels) }

func colourSamples(f raster.Format) float64 { return float64(f.Pixels()) * float64(f.Colors()) }

// isScalar reports whether f is one pixel of float32, as a [Summary] is.
func isScalar(f raster.Format) bool { return f.Pixels() == 1 && f.Sample == raster.Float32 }
