package cpu

import (
	"context"
	"fmt"
	"slices"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

type program struct {
	graph   *kernels.Graph
	passes  []pass
	threads int
}

// Compile prepares a graph of at least one primitive. It allocates no pixels.
func (d *Device) Compile(g *kernels.Graph) (kernels.Program, error) {
	if g == nil || len(g.Nodes) < 2 {
		return nil, fmt.Errorf("%w: the graph has no primitive", fault.ErrParameter)
	}
	var stages []stage
	for v := g.Output(); v != kernels.Source; v = g.Nodes[v].Inputs[0] {
		node := g.Nodes[v]
		s, err := newStage(d.routines, node.Op, g.Format(node.Inputs[0]), node.Format)
		if err != nil {
			return nil, err
		}
		stages = append(stages, s)
	}
	slices.Reverse(stages)
	return &program{graph: g, passes: plan(stages), threads: d.threads}, nil
}

func (p *program) Run(ctx context.Context, dst, src kernels.Band) error {
	if err := p.graph.Check(dst, src); err != nil {
		return err
	}
	to, dstOK := dst.Buffer.(*raster.Image)
	from, srcOK := src.Buffer.(*raster.Image)
	if !dstOK || !srcOK {
		return fmt.Errorf("%w: the CPU takes only images in host memory; download the buffer first", fault.ErrParameter)
	}
	c := hire()
	defer c.dismiss()
	return p.run(ctx, c, p.passes, viewOf(to, dst.Top), viewOf(from, src.Top))
}

// run fills dst with the last pass's result, given the first one's input.
func (p *program) run(ctx context.Context, c *crew, passes []pass, dst, src view) error {
	last := &passes[len(passes)-1]
	if len(passes) > 1 {
		in := last.stages[0].in
		shared := c.shared(len(passes)-2).view(rect{upTo(in.Width), last.reads(dst.y)}, in.PixelBytes())
		if err := p.run(ctx, c, passes[:len(passes)-1], shared, src); err != nil {
			return err
		}
		src = shared
	}
	return c.run(ctx, job{last.stages, last.grid(dst.y, p.threads), dst, src})
}

func (p *program) HostBytes(rows int) int64 {
	height := p.graph.Format(p.graph.Output()).Height
	rows = min(max(rows, 1), height)
	// A band at the top may wrap round, and one in the middle has two halos.
	middle := (height - rows) / 2
	return max(p.bandBytes(upTo(rows)), p.bandBytes(span{Lo: middle, Hi: middle + rows}))
}

func (p *program) bandBytes(rows span) int64 {
	var shared, threads int64
	for i, pass := range slices.Backward(p.passes) {
		g := pass.grid(rows, p.threads)
		threads = max(threads, int64(g.threads)*max(pass.threadBytes(g.tile(0)), pass.threadBytes(g.middle())))
		if rows = pass.reads(rows); i > 0 {
			in := pass.stages[0].in
			shared += viewBytes(rect{upTo(in.Width), rows}, in.PixelBytes())
		}
	}
	return withSlack(shared + threads)
}

func (p *program) Close() error { return nil }
