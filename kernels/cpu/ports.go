package cpu

import (
	"context"
	"errors"
	"fmt"
	"image"
	"slices"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/pixels"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	// portBytes is the most of the source or result that a thread converts for one tile.
	portBytes = 4 << 20
	// portCost is the rough time to convert a sample, in a shape's units.
	portCost = 4
)

var errTransparent = errors.New("the source is not opaque")

// ports is what a Run does to the source before a stage reads it, and to the result afterwards.
// Where it can, it does so for each tile, whose pixels are then in cache.
type ports struct {
	unpacker *raster.Unpacker
	// opaque stops the Run with errTransparent at a pixel of the source that is not.
	opaque bool
	packer *raster.Packer
}

// open sets v to the memory of a band, which is none if a port stands for it.
func (o *ports) open(v *view, b kernels.Band, isSource bool) error {
	if m, ok := b.Buffer.(*raster.Image); ok {
		v.show(m, b.Top)
		return nil
	}
	var ok bool
	if isSource {
		o.unpacker, ok = b.Buffer.(*raster.Unpacker)
	} else {
		o.packer, ok = b.Buffer.(*raster.Packer)
	}
	if !ok || b.Top != 0 {
		return fmt.Errorf("%w: the CPU takes only images in host memory; download the buffer first", fault.ErrParameter)
	}
	f := b.Buffer.Layout()
	*v = view{rect: whole(f), pixel: f.PixelBytes()}
	return nil
}

func (o *ports) atSource() bool { return o.unpacker != nil || o.opaque }

// admit makes a part of the source ready to be read.
func (o *ports) admit(v view) error {
	if o.unpacker != nil {
		part := v.image(o.unpacker.Layout())
		if err := o.unpacker.Unpack(&part, part.Origin); err != nil {
			return err
		}
	}
	if !o.opaque {
		return nil
	}
	if v.isContiguous(v.x) {
		v = v.joined(v.y, v.y.Len())
	}
	for y := v.y.Lo; y < v.y.Hi; y++ {
		if !pixels.Opaque(v.row(y, v.x), v.pixel/raster.MaxChannels) {
			return errTransparent
		}
	}
	return nil
}

// deliver takes a finished part of the result.
func (o *ports) deliver(v view) error {
	if o.packer == nil {
		return nil
	}
	part := v.image(o.packer.Layout())
	return o.packer.Pack(&part, part.Origin)
}

func (v *view) image(f raster.Format) raster.Image {
	f.Width, f.Height = v.x.Len(), v.y.Len()
	return raster.Image{Format: f, Pix: v.pix, Stride: v.stride, Origin: image.Pt(v.x.Lo, v.y.Lo)}
}

func (p *pass) readsSource() bool {
	return slices.ContainsFunc(p.stages, func(s *stage) bool {
		return slices.ContainsFunc(s.inputs, func(in *stage) bool { return in.index == 0 })
	})
}

// admitsByTile reports whether all tiles together read the source at most twice over, and none
// much of it. Like all that could change a byte, that depends on the graph alone. It overwrites parts.
func (p *program) admitsByTile(parts []rect, needsMemory bool) bool {
	source, total := p.graph.Format(kernels.Source), int64(0)
	for i := range p.passes {
		pass := &p.passes[i]
		if !pass.readsSource() {
			continue
		}
		g, most := pass.grid(upTo(pass.out().Height), 1), int64(0)
		for _, tile := range [...]rect{g.tile(0), g.middle()} {
			trace(parts, pass.stages, tile)
			most = max(most, viewBytes(parts[0], source.PixelBytes()))
		}
		if total += most * int64(g.tiles); most > portBytes || needsMemory && pass.last().shape().alone {
			return false
		}
	}
	return total <= 2*source.Bytes()
}

func (p *pass) deliversByTile() bool {
	return !p.last().shape().alone && int64(p.columns)*int64(min(p.rows, p.out().Height))*int64(p.out().PixelBytes()) <= portBytes
}

// admitWhole admits all the rows of the source that the band reads.
func (p *program) admitWhole(ctx context.Context, c *crew, o ports) error {
	source := &c.views[0]
	rows := rect{source.x, clip(c.parts[0].y, source.y)}
	if rows.y.Len() <= 0 {
		return nil
	}
	if o.packer = nil; o.unpacker != nil {
		c.unpacked.release(mark{})
		*source = c.unpacked.view(rows, source.pixel)
	}
	return p.runPorts(ctx, c, o, source.crop(rows))
}

// runPorts is a job with no stages: it admits or delivers all of v.
func (p *program) runPorts(ctx context.Context, c *crew, o ports, v view) error {
	rowBytes := v.x.Len() * v.pixel
	g := grid{area: v.rect, columns: v.x.Len(), rows: ceil.Div(4*tileSamples, rowBytes), across: 1}
	g.tiles = ceil.Div(v.y.Len(), g.rows)
	g.threads = min(p.threads, g.tiles, max(rowBytes*v.y.Len()/(threadCost/portCost), 1))
	c.job = job{grid: g, ports: o, result: v}
	return c.run(ctx)
}
