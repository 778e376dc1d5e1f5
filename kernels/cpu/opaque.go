package cpu

import (
	"context"
	"errors"
	"fmt"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
)

// hopeful is a program that first tries a cheaper one, which is right if the source is opaque.
type hopeful struct{ general, opaque *program }

// CompileHopeful is [Device.Compile] for g, whose source has four uint8 or uint16 channels. A Run
// first tries opaque, which must give the same bytes wherever the last channel is white, and starts
// again with g at the first tile where it is not. The two graphs' ends differ only in their kind of alpha.
func (d *Device) CompileHopeful(g, opaque *kernels.Graph) (kernels.Program, error) {
	// Only one of the two might qualify for narrower arithmetic, which rounds differently.
	general, err := d.compile(g, false)
	if err != nil {
		return nil, err
	}
	cheap, err := d.compile(opaque, false)
	if err != nil {
		return nil, err
	}
	in, out := opaque.Format(kernels.Source), opaque.Format(opaque.Output())
	in.Alpha, out.Alpha = g.Format(kernels.Source).Alpha, g.Format(g.Output()).Alpha
	if in != g.Format(kernels.Source) || out != g.Format(g.Output()) || in.Channels != 4 || !in.Sample.IsLevels() {
		return nil, fmt.Errorf("%w: a graph from %v to %v cannot stand for another on opaque pixels", fault.ErrParameter, in, out)
	}
	return hopeful{general, cheap}, nil
}

func (h hopeful) Run(ctx context.Context, dst, src kernels.Band) error {
	if err := h.general.graph.Check(dst, src); err != nil {
		return err
	}
	if src.Span().Contains(h.opaque.graph.Needs(kernels.Source, dst.Span())) {
		if err := h.opaque.runChecked(ctx, ports{opaque: true}, dst, src); !errors.Is(err, errTransparent) {
			return err
		}
	}
	return h.general.runChecked(ctx, ports{}, dst, src)
}

// HostBytes counts the scratch of the larger, since they use the same in turn.
func (h hopeful) HostBytes(rows int) int64 {
	return max(h.general.HostBytes(rows)+h.opaque.held, h.opaque.HostBytes(rows)+h.general.held)
}

func (hopeful) Close() error { return nil }
