package cuda

import (
	"context"
	"fmt"
	"slices"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// program is a graph as a list of passes. Pass i makes value i; the first stands for the input.
type program struct {
	lifetime
	device *Device
	graph  *kernels.Graph
	passes []pass
	// tables is the device memory that the passes' parameters point to.
	tables []block
}

// Compile prepares a graph, loading the kernels that it needs.
func (d *Device) Compile(g *kernels.Graph) (kernels.Program, error) {
	if g == nil || len(g.Nodes) < 2 {
		return nil, fmt.Errorf("%w: a graph needs at least one primitive", fault.ErrParameter)
	}
	p := &program{device: d, graph: g, passes: []pass{{format: g.Format(kernels.Source)}}}
	if err := d.use(context.Background(), p.lower); err != nil {
		_ = p.Close() // the first failure is the one to report
		return nil, err
	}
	return p, nil
}

func (p *program) lower(l *lane) {
	values := make([]int, len(p.graph.Nodes))
	for i, node := range p.graph.Nodes[1:] {
		input := values[node.Inputs[0]]
		for _, next := range p.passesOf(l, node) {
			next.input, input = input, len(p.passes)
			next.function = p.device.modules.kernel(&l.caller, next.kernel)
			p.passes = append(p.passes, next)
		}
		values[i+1] = input
	}
}

// passesOf returns the passes of a primitive, each of which reads the one before.
func (p *program) passesOf(l *lane, node kernels.Node) []pass {
	in := p.graph.Format(node.Inputs[0])
	switch op := node.Op.(type) {
	case kernels.Convert:
		return []pass{convertPass(op, in, node.Format)}
	case kernels.Separable:
		return []pass{separablePass(op, in, node.Format)}
	case kernels.Banded:
		return bandedPasses(op, in, node.Format, func(data []byte) uintptr { return p.table(l, data) })
	}
	l.fail(fmt.Errorf("%w: the GPU has no kernel for %v", fault.ErrUnsupported, node.Op))
	return nil
}

// table copies data to the device for the life of the program.
func (p *program) table(l *lane, data []byte) uintptr {
	line := raster.Format{Width: len(data), Height: 1, Channels: 1, Sample: raster.Uint8}
	memory := p.device.memory.take(&l.caller, pitch(line))
	if l.err != nil {
		return 0
	}
	p.tables = append(p.tables, memory)
	l.up.start(l, raster.Image{Format: line, Pix: data, Stride: len(data)}, memory.address)
	l.up.send(context.Background(), l, 1)
	l.up.finish(&l.caller)
	return memory.address
}

func (p *program) HostBytes(rows int) int64 {
	in, out := p.graph.Format(kernels.Source), p.graph.Format(p.graph.Output())
	return int64(slotsFor(in)+slotsFor(out.WithHeight(rows))) * slotBytes
}

func (p *program) Close() error { return p.end(p.device, p.tables...) }

func (p *program) Run(ctx context.Context, dst, src kernels.Band) error {
	if err := p.graph.Check(dst, src); err != nil {
		return err
	}
	if err := p.hold("program"); err != nil {
		return err
	}
	defer p.drop()
	to, err := p.device.resident(dst.Buffer)
	if err != nil {
		return err
	}
	defer to.dropIfAny()
	from, err := p.device.resident(src.Buffer)
	if err != nil {
		return err
	}
	defer from.dropIfAny()
	if to != nil && to == from {
		return fmt.Errorf("%w: the source and the destination are one buffer", fault.ErrParameter)
	}
	return p.device.use(ctx, func(l *lane) { p.run(ctx, l, dst, src) })
}

// resident holds b open and returns it if it is on d. For a host image it returns nil.
func (d *Device) resident(b kernels.Buffer) (*buffer, error) {
	if _, isHost := b.(*raster.Image); isHost {
		return nil, nil
	}
	own, ok := b.(*buffer)
	if !ok || own.device != d {
		return nil, fmt.Errorf("%w: a buffer must be a *raster.Image or come from this GPU", fault.ErrParameter)
	}
	return own, own.hold("GPU buffer")
}

func (b *buffer) dropIfAny() {
	if b != nil {
		b.drop()
	}
}

// run works down the output in bands, so that uploads, kernels and downloads
// overlap. Each pass makes only the rows that earlier bands have not.
func (p *program) run(ctx context.Context, l *lane, dst, src kernels.Band) {
	rows := dst.Span()
	p.place(l, dst, src)
	from, uploads := src.Buffer.(*raster.Image)
	to, downloads := dst.Buffer.(*raster.Image)
	first, last := &l.values[0], &l.values[len(l.values)-1]
	step := rows.Len()
	if uploads {
		l.up.start(l, from.Rows(first.wanted.Lo-src.Top, first.wanted.Hi-src.Top), first.address)
	}
	if downloads {
		l.down.start(l, *to, last.address)
	}
	if uploads || downloads {
		step = roundUp(ceilDiv(slotBytes, max(pitch(first.format), pitch(last.format))), kernels.BandAlign)
	}
	for lo := rows.Lo; lo < rows.Hi && l.proceeds(ctx); lo += step {
		if step < rows.Len() {
			p.trace(l.values, kernels.Span{Lo: lo, Hi: min(lo+step, rows.Hi)})
		}
		first.made = max(first.made, first.next.Hi)
		if uploads {
			l.up.send(ctx, l, first.made-first.top)
		}
		p.advance(l)
		if downloads {
			l.down.receive(ctx, l, last.made-last.top)
		}
	}
}

// place finds the rows of each value that dst needs, and memory for them.
func (p *program) place(l *lane, dst, src kernels.Band) {
	l.values = slices.Grow(l.values[:0], len(p.passes))[:len(p.passes)]
	clear(l.values)
	p.trace(l.values, dst.Span())
	for i := range l.values {
		v := &l.values[i]
		v.format, v.wanted, v.top, v.made = p.passes[i].format, v.next, v.next.Lo, v.next.Lo
		var given kernels.Band
		switch i {
		case 0:
			given = src
		case len(l.values) - 1:
			given = dst
		}
		if own, ok := given.Buffer.(*buffer); ok {
			v.address, v.top = own.memory.address, given.Top
		} else if v.wanted.Len() > 0 {
			v.address = l.borrow(pitch(v.format) * v.wanted.Len()).address
		}
	}
}

// trace sets each value's next rows to those that rows out of the output depend on.
func (p *program) trace(values []value, out kernels.Span) {
	for i := range values {
		values[i].next = kernels.Span{}
	}
	values[len(values)-1].next = out
	for i := len(values) - 1; i > 0; i-- {
		rows, input := values[i].next, p.passes[i].input
		if values[i].wanted.Len() > 0 {
			// Rows are made in order, so any that the band skips come with it.
			rows.Lo = min(values[i].made, rows.Hi)
		}
		if rows.Len() > 0 {
			values[input].next = values[input].next.Union(p.passes[i].reads(rows, p.passes[input].format.Height))
		}
	}
}

// advance queues the passes as far as the current band needs.
func (p *program) advance(l *lane) {
	for i := 1; i < len(p.passes); i++ {
		if v := &l.values[i]; v.made < v.next.Hi {
			l.queue(&p.passes[i], v, &l.values[p.passes[i].input], kernels.Span{Lo: v.made, Hi: v.next.Hi})
			v.made = v.next.Hi
		}
	}
}
