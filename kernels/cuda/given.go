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
	if to, step := l.launch.dst.origin, pitch(p.format); to != p.held {
		skip := uintptr(rows.Lo * step)
		l.call(cuMemcpyDtoDAsync, to+skip, p.held+skip, uintptr(rows.Len()*step), l.work)
	}
}
