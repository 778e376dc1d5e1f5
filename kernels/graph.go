package kernels

import (
	"fmt"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// MaxNodes is the most nodes in a graph.
const MaxNodes = 256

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
	if err := checkFormat(in); err != nil {
		return nil, err
	}
	return &Graph{Nodes: []Node{{Format: in}}}, nil
}

// Add appends op, applied to in and any other inputs, and returns its result.
func (g *Graph) Add(op Op, in Value, others ...Value) (Value, error) {
	if len(g.Nodes) == MaxNodes {
		return 0, fmt.Errorf("%w: the chain has more than %d primitives; split it", fault.ErrTooLarge, MaxNodes-1)
	}
	if j, joins := op.(joining); len(others) > 0 && (!joins || len(others) >= j.maxInputs()) {
		return 0, fmt.Errorf("%w: %v cannot take %d inputs", fault.ErrParameter, op, len(others)+1)
	}
	formats := make([]raster.Format, len(others))
	for i, v := range others {
		formats[i] = g.Format(v)
	}
	out, err := op.output(g.Format(in), formats...)
	if err != nil {
		return 0, err
	}
	if err := checkFormat(out); err != nil {
		return 0, err
	}
	g.Nodes = append(g.Nodes, Node{Op: op, Inputs: append([]Value{in}, others...), Format: out})
	return g.Output(), nil
}

// Output returns the last value.
func (g *Graph) Output() Value { return Value(len(g.Nodes) - 1) }

// Format returns the format of the whole of v.
func (g *Graph) Format(v Value) raster.Format { return g.Nodes[v].Format }

// Needs returns the rows of v that rows out of the output depend on.
func (g *Graph) Needs(v Value, out Span) Span {
	var rows [MaxNodes]Span
	rows[g.Output()] = out
	for user := g.Output(); user > v; user-- {
		if node := &g.Nodes[user]; rows[user].Len() > 0 {
			for _, in := range node.Inputs {
				rows[in] = rows[in].Union(node.Op.Reads(rows[user], g.Format(in).Height))
			}
		}
	}
	return rows[v]
}

// Work estimates the multiply-adds in one run over the whole image.
func (g *Graph) Work() float64 {
	total := 0.0
	for _, node := range g.Nodes[1:] {
		total += node.Op.work(g.Format(node.Inputs[0]))
	}
	return total
}

// Check returns an error unless dst is a band of the output that starts at a
// multiple of [BandAlign], and src is a band of the input with every row that
// dst depends on.
func (g *Graph) Check(dst, src Band) error {
	if err := checkBand("destination", dst, g.Format(g.Output())); err != nil {
		return err
	}
	if err := checkBand("source", src, g.Format(Source)); err != nil {
		return err
	}
	if dst.Top%BandAlign != 0 {
		return fmt.Errorf("%w: a band starts at row %d, not at a multiple of %d", fault.ErrParameter, dst.Top, BandAlign)
	}
	if need := g.Needs(Source, dst.Span()); !src.Span().Contains(need) {
		return fmt.Errorf("%w: the source holds rows %v, but rows %v are needed", fault.ErrParameter, src.Span(), need)
	}
	return nil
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

func checkFormat(f raster.Format) error {
	if err := f.Validate(); err != nil {
		return err
	}
	if !f.Sample.IsNative() {
		return fmt.Errorf("%w: devices take uint8, uint16 or float32, not %v", fault.ErrUnsupported, f.Sample)
	}
	return nil
}

func samples(f raster.Format) float64 { return float64(f.Pixels()) * float64(f.Channels) }

// isScalar reports whether f is one pixel of float32, as a [Summary] is.
func isScalar(f raster.Format) bool { return f.Pixels() == 1 && f.Sample == raster.Float32 }
