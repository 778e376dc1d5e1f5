package cuda

import (
	"context"

	"github.com/gpuimg/gpuimg/kernels"
)

// givenPass uploads the image. Later passes read it where it lies, so it is copied only if it is the output.
func (p *program) givenPass(l *lane, op kernels.Given) pass {
	return pass{format: op.Image.Format, held: p.keep(l, *op.Image), enqueue: copyHeld}
}

func copyHeld(_ context.Context, l *lane, p *pass, rows kernels.Span) {
	if dst := &l.launch.dst; dst.origin != p.held {
		from, to := onDevice(p.held, pitch(p.format)), onDevice(dst.origin, int(dst.pitch))
		l.copyRows(from.down(rows.Lo), to.down(rows.Lo), p.format.WithHeight(rows.Len()), l.work)
	}
}
