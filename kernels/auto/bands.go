package auto

import (
	"context"
	"sync/atomic"

	"github.com/gpuimg/gpuimg/kernels"
)

// ForImage implements [kernels.Chooser].
func (p *program) ForImage(rows int) kernels.Runner {
	if rows >= p.height() {
		return p
	}
	b := &bands{program: p}
	if _, outOfUse := p.pair.card.state(); !p.small && outOfUse == nil {
		b.estimate = p.estimate(rows)
		b.onCPU.Store(!p.prefersGPU(b.estimate))
	} else {
		b.onCPU.Store(true)
	}
	return b
}

// bands keeps to the GPU until that fails, and to the CPU from then on.
type bands struct {
	program  *program
	estimate estimate
	onCPU    atomic.Bool
}

func (b *bands) Run(ctx context.Context, dst, src kernels.Band) error {
	if err := kernels.CheckBuffer(dst.Buffer); err != nil {
		return err
	}
	share := float64(dst.Span().Len()) / float64(b.program.height())
	onGPU, err := b.program.runOn(ctx, !b.onCPU.Load(), dst, src, estimate{b.estimate.cpu.times(share), b.estimate.gpu.times(share)})
	if !onGPU {
		b.onCPU.Store(true)
	}
	return err
}
