package cuda

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// program is a graph as a list of passes. Pass i makes value i; the first stands for the input.
type program struct {
	lifetime
	device *Device
	// serial tells the program from all others of its device, closed ones too.
	serial uint64
	graph  *kernels.Graph
	passes []pass
	// tables is the device memory that the passes' parameters point to.
	tables []block
	// named is the addresses of those tables that several passes may share.
	named map[string]uintptr
	// hostBytes is the host memory that the passes need of their own.
	hostBytes int64
	tiled     tiledTables
	// grain is the graph's.
	grain int
	// crowded says that the latest run was short of device memory.
	crowded atomic.Bool
}

// Compile prepares a graph, loading the kernels that it needs.
func (d *Device) Compile(g *kernels.Graph) (kernels.Program, error) {
	if g == nil || len(g.Nodes) < 2 {
		return nil, fmt.Errorf("%w: a graph needs at least one primitive", fault.ErrParameter)
	}
	p := &program{device: d}
	err := d.useOrWait(context.Background(), false, func(l *lane) {
		p = &program{device: d, serial: d.programs.Add(1), graph: g, grain: g.Grain(), passes: []pass{{format: g.Format(kernels.Source)}}}
		// A second attempt needs the memory of the first.
		if p.lower(l); l.err != nil {
			l.borrowed, p.tables = append(l.borrowed, p.tables...), nil
		}
	})
	if err != nil {
		_ = p.Close() // the first failure is the one to report
		return nil, err
	}
	return p, nil
}

func (p *program) lower(l *lane) {
	values := make([]int, len(p.graph.Nodes))
	for i, node := range joinedNodes(p.graph) {
		if node.Op == nil {
			continue
		}
		var inputs []int
		for _, v := range node.Inputs {
			inputs = append(inputs, values[v])
		}
		for _, next := range p.passesOf(l, node) {
			next.inputs, next.joined, inputs = inputs, int(node.joins.count), []int{len(p.passes)}
			if next.held == 0 {
				next.function = l.kernel(next.kernel)
			}
			p.passes = append(p.passes, next)
		}
		values[i] = len(p.passes) - 1
		l.recycle()
	}
}

// passesOf returns the passes of a primitive. The first reads its inputs, and each other the one before.
func (p *program) passesOf(l *lane, node joinedNode) []pass {
	if op, ok := node.Op.(kernels.Given); ok {
		return []pass{p.givenPass(l, op)}
	}
	var inputs []raster.Format
	for _, v := range node.Inputs {
		inputs = append(inputs, p.graph.Format(v))
	}
	in, table := inputs[0], func(data []byte) uintptr { return p.table(l, data) }
	switch op := node.Op.(type) {
	case kernels.Convert:
		return []pass{convertPass(op, in, node.Format)}
	case kernels.Separable:
		return []pass{separablePass(op, in, node.Format, node.joins)}
	case kernels.SpMV:
		return []pass{p.spmvPass(l, op, in, node.Format)}
	case kernels.Banded:
		return bandedPasses(op, in, node.Format, table)
	case kernels.Affine:
		return []pass{affinePass(op, in, node.Format)}
	case kernels.Stencil:
		return []pass{stencilPass(op, in, node.Format, node.joins, table)}
	case kernels.Tiled:
		return []pass{p.tiledPass(l, op, in, node.Format)}
	case kernels.Gradient:
		return []pass{gradientPass(op, in, node.Format, node.joins)}
	case kernels.Ridges:
		return []pass{ridgesPass(op, in, node.Format, len(inputs) > 1)}
	case kernels.Flood:
		return floodPasses(op, in, l.kernel("flood_join"))
	case kernels.Scan:
		return []pass{scanPass(l, op, in, node.Format)}
	case kernels.Table:
		return tablePasses(l, op, in, node.Format)
	case kernels.Distance:
		return []pass{distancePass(l, op, node.Format)}
	case kernels.Summary:
		return summaryPasses(op, in, node.Format)
	case kernels.Window:
		return []pass{meanPass(l, op, in, node.Format)}
	case kernels.Moments:
		return []pass{momentsPass(l, op, in, node.Format)}
	case kernels.Histogram:
		return []pass{histogramPass(p.device, op, in, node.Format)}
	case kernels.Fourier:
		return p.fourierPasses(l, op, inputs, node.Format)
	case kernels.Score:
		return []pass{scorePass(op, inputs[1], node.Format)}
	case kernels.Rank:
		return []pass{rankPass(l, op, in)}
	case kernels.Bilateral:
		return []pass{bilateralPass(op, in, node.Format)}
	case kernels.MinPlus:
		return []pass{minPlusPass(l, op, in, node.Format)}
	case kernels.Flat:
		if smallSquare(op, in) > 0 {
			return []pass{squarePass(op, in, node.joins)}
		}
		return []pass{flatPass(l, op, in, table)}
	case kernels.Relief:
		return []pass{reliefPass(op, node.Format, table)}
	case kernels.Paraboloid:
		return paraboloidPasses(op, node.Format)
	case kernels.Formula:
		if fill, ok := fillPass(op, p.graph, node.Node); ok {
			return []pass{fill}
		}
		return []pass{formulaPass(op, inputs, node.Format)}
	}
	l.fail(fmt.Errorf("%w: the GPU has no kernel for %v", fault.ErrUnsupported, node.Op))
	return nil
}

// table copies data to the device for the life of the program.
func (p *program) table(l *lane, data []byte) uintptr {
	line := raster.Format{Width: len(data), Height: 1, Channels: 1, Sample: raster.Uint8}
	return p.keep(l, raster.Image{Format: line, Pix: data, Stride: len(data)})
}

// keep does so with an image.
func (p *program) keep(l *lane, m raster.Image) uintptr {
	address := p.reserve(l, pitch(m.Format)*m.Height)
	if l.err != nil {
		return 0
	}
	l.up.start(l, m, address)
	l.up.send(context.Background(), l, m.Height)
	l.settle()
	return address
}

// reserve returns memory for the life of the program. What would leave runs too little of the card lies on the host.
func (p *program) reserve(l *lane, size int) uintptr {
	// Asking the driver for the free memory takes longer than uploading a small table.
	const small = 64 << 10
	var b block
	switch {
	case size <= small || size <= l.room()/4*3:
		b = l.take(size, size+size/8)
	case l.alone:
		b = l.device.host.take(&l.caller, size)
	default:
		l.fail(errFull)
	}
	if b.home != nil {
		p.tables = append(p.tables, b)
	}
	if b.home == l.device.host {
		p.hostBytes += int64(b.size)
	}
	return b.address
}

func (p *program) HostBytes(rows int) int64 {
	in, out := p.graph.Format(kernels.Source), p.graph.Format(p.graph.Output())
	return p.hostBytes + p.spillBytes(rows) + int64(slotsFor(in)+slotsFor(out.WithHeight(rows)))*slotBytes
}

func (p *program) Close() error { return p.end(func() error { return p.device.release(p.tables...) }) }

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
	return p.device.useOrWait(ctx, p.crowded.Load(), func(l *lane) {
		switch dst, src := l.admit(dst, src); {
		case l.err != nil:
		case l.alone:
			p.runCrowded(ctx, l, dst, src)
		default:
			p.runOrReplay(ctx, l, dst, src)
		}
	})
}

// resident holds b open and returns it if it is d's own. For a host image or a view it returns nil.
func (d *Device) resident(b kernels.Buffer) (*buffer, error) {
	if _, isView := b.(*View); isView || isHost(b) {
		return nil, nil
	}
	own, ok := b.(*buffer)
	if !ok || own.device != d {
		return nil, fmt.Errorf("%w: a buffer must be a *raster.Image or a *cuda.View, or come from this GPU", fault.ErrParameter)
	}
	return own, own.hold("GPU buffer")
}

func isHost(b kernels.Buffer) bool {
	_, ok := b.(*raster.Image)
	return ok
}

func (b *buffer) dropIfAny() {
	if b != nil {
		b.drop()
	}
}
