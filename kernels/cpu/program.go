package cpu

import (
	"context"
	"fmt"
	"runtime"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
)

type program struct {
	graph *kernels.Graph
	// stages leaves out the source, whose index is 0.
	stages  []*stage
	passes  []pass
	threads int
	// held is the bytes of the stages' matrices.
	held int64
	// whole is what all of the result depends on, in each stage.
	whole []rect
}

// Compile prepares a graph of at least one primitive. It allocates no pixels. Besides images, the
// program takes a [*raster.Unpacker] as its source and a [*raster.Packer] as its result.
func (d *Device) Compile(g *kernels.Graph) (kernels.Program, error) {
	p, err := d.compile(g, true)
	if err != nil {
		return nil, err
	}
	return p, nil
}

func (d *Device) compile(g *kernels.Graph, mayNarrow bool) (*program, error) {
	if g == nil || len(g.Nodes) < 2 {
		return nil, fmt.Errorf("%w: the graph has no primitive", fault.ErrParameter)
	}
	folded := foldMasks(d.routines, foldTables(foldAlphaCopies(foldNaNCopies(g))), mayNarrow)
	stages, err := stagesOf(d.routines, foldScalars(d.routines, foldSpectra(d.routines, foldSums(d.routines, folded)), mayNarrow))
	if err != nil {
		return nil, err
	}
	p := &program{graph: g, stages: stages[1:], passes: plan(stages[0], stages[1:]), threads: d.threads, held: matrixBytes(stages), whole: make([]rect, len(stages))}
	trace(p.whole, p.stages, whole(g.Format(g.Output())))
	for i := range p.passes {
		pass := &p.passes[i]
		pass.whole = pass.grid(p.whole[pass.last().index].y, p.threads)
	}
	return p, nil
}

func (p *program) Run(ctx context.Context, dst, src kernels.Band) error {
	if err := p.graph.Check(dst, src); err != nil {
		return err
	}
	return p.runChecked(ctx, ports{}, dst, src)
}

func (p *program) runChecked(ctx context.Context, o ports, dst, src kernels.Band) error {
	c := hire(len(p.stages) + 1)
	err := p.run(ctx, c, o, dst, src)
	c.dismiss()
	return err
}

func (p *program) run(ctx context.Context, c *crew, o ports, dst, src kernels.Band) error {
	result := &c.views[len(p.stages)]
	if err := o.open(result, dst, false); err != nil {
		return err
	}
	if err := o.open(&c.views[0], src, true); err != nil {
		return err
	}
	byTile := o.atSource() && p.admitsByTile(c.parts, o.unpacker != nil)
	if result.y == p.whole[len(p.stages)].y {
		copy(c.parts, p.whole)
	} else {
		trace(c.parts, p.stages, result.rect)
	}
	if o.atSource() && !byTile {
		if err := p.admitWhole(ctx, c, o); err != nil {
			return err
		}
	}
	for i := range p.passes {
		pass, own := &p.passes[i], ports{}
		if byTile && pass.readsSource() {
			own.unpacker, own.opaque = o.unpacker, o.opaque
		}
		if i == len(p.passes)-1 {
			own.packer = o.packer
		}
		if err := p.runPass(ctx, c, pass, own); err != nil {
			return err
		}
	}
	return nil
}

func (p *program) runPass(ctx context.Context, c *crew, pass *pass, o ports) error {
	v, out := pass.last().index, &pass.last().out
	if m := p.inPlace(pass); m != nil {
		c.views[v].show(m, 0)
		return nil
	}
	var after ports
	if o.packer != nil && !pass.deliversByTile() {
		after.packer, o.packer = o.packer, nil
	}
	if v < len(p.stages) || after.packer != nil {
		c.views[v] = c.emptied(pass.slot).view(rect{upTo(out.Width), c.parts[v].y}, out.PixelBytes())
	}
	c.stages, c.ports, c.result = pass.stages, o, c.views[v]
	if c.grid = pass.whole; c.parts[v].y != pass.whole.area.y {
		c.grid = pass.grid(c.parts[v].y, p.threads)
	}
	if err := c.run(ctx); err != nil || after.packer == nil {
		return err
	}
	return p.runPorts(ctx, c, after, c.views[v])
}

func (p *program) HostBytes(rows int) int64 {
	height := p.graph.Format(p.graph.Output()).Height
	rows = min(max(rows, 1), height)
	// A band at the top may wrap round, and one in the middle has two halos.
	middle := (height - rows) / 2
	// A crew, and its pool's slot on each processor, take about this much.
	bookkeeping := int64(1024 + 128*runtime.GOMAXPROCS(0))
	bytes := p.bandBytes(upTo(rows))
	if middle > 0 {
		bytes = max(bytes, p.bandBytes(span{Lo: middle, Hi: middle + rows}))
	}
	return p.held + bookkeeping + bytes
}

func (p *program) bandBytes(rows span) int64 {
	values := len(p.stages) + 1
	parts, slots := make([]rect, 2*values), make([]int64, len(p.passes))
	trace(parts, p.stages, rect{upTo(1), rows})
	var shared, threads int64
	for _, pass := range p.passes {
		if p.inPlace(&pass) != nil {
			continue
		}
		v := pass.last().index
		g := pass.grid(parts[v].y, p.threads)
		threads = max(threads, int64(g.threads)*max(pass.threadBytes(parts[values:], g.tile(0)), pass.threadBytes(parts[values:], g.middle())))
		if v < len(p.stages) {
			more := max(viewBytes(g.area, pass.out().PixelBytes())-slots[pass.slot], 0)
			slots[pass.slot] += more
			shared += more
		}
	}
	return withSlack(shared + threads)
}

func (p *program) Close() error { return nil }
