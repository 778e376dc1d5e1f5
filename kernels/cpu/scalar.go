package cpu

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// mostTerms bounds a [scalar], which repeats what formulas share.
const mostTerms = 256

// scalar computes, from a primitive's inputs, a value that is the same for every pixel.
type scalar func(src []view) float32

func constant(v float32) scalar { return func([]view) float32 { return v } }

// scalars makes them of a formula's expressions. They include the formulas of one
// pixel that those read, each of which would otherwise be a pass.
type scalars struct {
	nodes []kernels.Node
	// inputs is those of the primitive, to which the pixels that scalars read are added.
	inputs []kernels.Value
	terms  int
}

// split returns the last code of e, and its operands if it has any.
func split(e kernels.Expr) (a, b kernels.Expr, code kernels.Code) {
	last := len(e) - 1
	if code = e[last].Code; code < kernels.Plus {
		return nil, nil, code
	}
	start := last
	for wanted := 1; wanted > 0; wanted-- {
		if start--; e[start].Code >= kernels.Plus {
			wanted += 2
		}
	}
	return e[:start], e[start:last], code
}

// of returns the value of an expression of some inputs in one channel, or nil if that is not a scalar.
func (s *scalars) of(e kernels.Expr, inputs []kernels.Value, channel int) scalar {
	if s.terms++; s.terms > mostTerms {
		return nil
	}
	first, second, code := split(e)
	switch code {
	case kernels.PushNumber:
		return constant(e[0].Value)
	case kernels.PushSample:
		return s.read(inputs[e[0].Input], channel)
	case kernels.PushChannel:
		return s.read(inputs[e[0].Input], int(e[0].Channel))
	}
	a, b, combine := s.of(first, inputs, channel), s.of(second, inputs, channel), simd.Combiner(code)
	if a == nil || b == nil {
		return nil
	}
	return func(src []view) float32 { return combine(a(src), b(src)) }
}

// channel is [scalars.of] for one channel of a formula's result, before it is rounded.
func (s *scalars) channel(op kernels.Formula, inputs []kernels.Value, c int) scalar {
	if op.Alpha != nil && c == op.Channels-1 {
		return s.of(op.Alpha, inputs, c)
	}
	return s.of(op.Color, inputs, c)
}

func (s *scalars) read(v kernels.Value, channel int) scalar {
	node := &s.nodes[v]
	if node.Format.Pixels() > 1 || node.Format.Sample != raster.Float32 {
		return nil
	}
	if op, ok := node.Op.(kernels.Formula); ok {
		return s.channel(op, node.Inputs, channel)
	}
	if op, ok := node.Op.(kernels.Given); ok {
		return constant(raster.Samples[float32](op.Image, 0)[channel])
	}
	if !slices.Contains(s.inputs, v) {
		s.inputs = append(s.inputs, v)
	}
	i := slices.Index(s.inputs, v)
	if i >= kernels.MaxInputs {
		return nil
	}
	return func(src []view) float32 { return raster.Cast[float32](src[i].pix[4*channel:][:4])[0] }
}

const (
	// patternBytes is a whole number of any pixels.
	patternBytes = 48
	// paintBytes is the length of the piece of a row that is copied along it from the first-level cache.
	paintBytes = 256 * patternBytes
)

// paint is a [kernels.Formula] whose every channel is a scalar, so that it reads no image.
type paint struct {
	kernels.Formula
	*simd.Set
	channels []scalar
	// fixed is the pattern, if the channels read no input.
	fixed []byte
}

// asPaint returns the node that stands for a formula's, if there is one.
func asPaint(routines *simd.Set, nodes []kernels.Node, node kernels.Node, op kernels.Formula) (kernels.Node, bool) {
	s, p := scalars{nodes: nodes}, &paint{Formula: op, Set: routines}
	for c := range op.Channels {
		if p.channels = append(p.channels, s.channel(op, node.Inputs, c)); p.channels[c] == nil {
			return node, false
		}
	}
	if len(s.inputs) == 0 {
		p.fixed = p.pattern(new(scratch), nil)
	}
	return kernels.Node{Op: p, Inputs: s.inputs, Format: node.Format}, true
}

func (*paint) reads(out rect) rect { return out }

func (p *paint) shape() shape {
	return shape{samples: widestTile, rows: 64, fewestRows: 1, cost: 3 * p.Out.Size()}
}

func (*paint) scratchBytes(rect) int64 { return 2*cacheLine + sliceBytes }

// pattern returns patternBytes of the result.
func (p *paint) pattern(s *scratch, src []view) []byte {
	pixel, table, pattern := take[float32](s, p.Channels), s.table(1), take[byte](s, patternBytes)
	for c, value := range p.channels {
		pixel[c] = value(src)
	}
	table[0] = raster.Cast[byte](pixel)
	first := pattern[:p.Channels*p.Out.Size()]
	p.Store(first, table, identity, p.Out, simd.Alpha{})
	tileWith(pattern, first)
	return pattern
}

func (p *paint) run(s *scratch, dst view, src []view) error {
	pattern := p.fixed
	if pattern == nil {
		pattern = p.pattern(s, src)
	}
	for y := dst.y.Lo; y < dst.y.Hi; y++ {
		p.fill(dst.row(y, dst.x), pattern)
	}
	return nil
}

// fill repeats a pattern along a row, by words if they are all the same.
func (p *paint) fill(row, pattern []byte) {
	if skip := int(-uintptr(unsafe.Pointer(&row[0])) % 8); p.Fuses() && len(row) > len(pattern) && bytes.Equal(pattern[8:], pattern[:len(pattern)-8]) {
		end := len(row) - (len(row)-skip)%8
		p.FillWords(raster.Cast[uint64](row[skip:end]), binary.NativeEndian.Uint64(pattern[skip:]))
		copy(row[:skip], pattern)
		copy(row[end:], pattern[skip:])
		return
	}
	piece := row[:min(len(row), paintBytes)]
	tileWith(piece, pattern)
	for done := len(piece); done < len(row); {
		done += copy(row[done:], piece)
	}
}
