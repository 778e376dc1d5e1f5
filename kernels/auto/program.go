package auto

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	// Below leastWork, in the units of [kernels.Work], the CPU is done before a call could reach the GPU.
	leastWork = 1e6
	// Compiling for the GPU takes nodeSeconds for each primitive, and uploadSeconds for each byte of its tables.
	nodeSeconds, uploadSeconds = 30e-6, 0.2e-9
	// rest is how long a program keeps away from a GPU that had no room for it.
	rest = time.Second
	// stagingBytes is the most pinned memory through which one call reaches the GPU.
	stagingBytes = 64 << 20
)

// program is the CPU's, and a twin on the GPU once that is wanted.
type program struct {
	kernels.Program
	pair  *pair
	graph *kernels.Graph
	small bool
	// whole is the estimate for an image in one band, made when it is first needed.
	whole     estimate
	estimated sync.Once
	// used says that there has been a call, so that compiling for the GPU is likely to be repaid by more.
	used atomic.Bool
	// restsUntil is a time in Unix nanoseconds.
	restsUntil atomic.Int64

	mu     sync.Mutex
	twin   kernels.Program
	closed bool
}

var _ kernels.Chooser = (*program)(nil)

func (p *pair) newProgram(g *kernels.Graph, onCPU kernels.Program) *program {
	return &program{Program: onCPU, pair: p, graph: g, small: g.Work() < leastWork}
}

func (p *program) height() int { return p.graph.Format(p.graph.Output()).Height }

// Run chooses a side for a whole image. A lone band goes to the CPU, as do the others of its image.
func (p *program) Run(ctx context.Context, dst, src kernels.Band) error {
	gpu, outOfUse := p.pair.card.state()
	if p.small || outOfUse != nil || !p.isWhole(dst) {
		return p.runCPU(ctx, dst, src, demand{})
	}
	p.estimated.Do(func() { p.whole = p.estimate(p.height()) })
	e := p.whole
	e.gpu.elapsed += convertingSeconds(dst.Buffer) + convertingSeconds(src.Buffer)
	if gpu == nil && e.gpu.elapsed < e.cpu.elapsed {
		return p.runUntilStarted(ctx, dst, src, e)
	}
	_, err := p.runOn(ctx, p.prefersGPU(e), dst, src, e)
	return err
}

func (p *program) isWhole(dst kernels.Band) bool {
	return kernels.CheckBuffer(dst.Buffer) == nil && dst.Span().Len() == p.height()
}

// runUntilStarted runs on the CPU, but begins again if the GPU comes in time to finish sooner.
func (p *program) runUntilStarted(ctx context.Context, dst, src kernels.Band, e estimate) error {
	attempt, abandon := context.WithCancel(ctx)
	defer abandon()
	// A GPU's first call takes this much longer, to pin its staging memory.
	const firstSeconds = 0.025
	tooLate := time.Now().Add(duration(p.pair.queues.finish(e.cpu, p.pair.cores) - e.gpu.elapsed - firstSeconds))
	defer context.AfterFunc(p.pair.card.known, func() {
		if gpu, _ := p.pair.card.state(); gpu != nil && time.Now().Before(tooLate) {
			abandon()
		}
	})()
	err := p.runCPU(attempt, dst, src, e.cpu)
	if errors.Is(err, context.Canceled) && ctx.Err() == nil {
		_, err = p.runOn(ctx, true, dst, src, e)
	}
	return err
}

func (p *program) prefersGPU(e estimate) bool {
	gpu, _ := p.pair.card.state()
	if gpu == nil || time.Now().UnixNano() < p.restsUntil.Load() {
		return false
	}
	if !p.used.Swap(true) {
		e.gpu.elapsed += nodeSeconds*float64(len(p.graph.Nodes)-1) + uploadSeconds*float64(p.graph.Bytes())
	}
	return p.pair.queues.finish(e.gpu, p.pair.cores) < p.pair.queues.finish(e.cpu, p.pair.cores)
}

// runOn runs on one side, and reports whether that was the GPU after all. Whatever a
// failed GPU has written, the CPU writes all of dst again, from a source that is intact.
func (p *program) runOn(ctx context.Context, onGPU bool, dst, src kernels.Band, e estimate) (bool, error) {
	if onGPU {
		if err := p.check(dst, src); err != nil {
			return true, err
		}
		err := p.runGPU(ctx, dst, src, e.gpu)
		if err == nil {
			return true, nil
		}
		if ctx.Err() != nil {
			return true, ctx.Err()
		}
		if p.restsUntil.Store(time.Now().Add(rest).UnixNano()); errors.Is(err, fault.ErrNoDevice) {
			p.pair.card.retire(err)
		}
	}
	return false, p.runCPU(ctx, dst, src, e.cpu)
}

// check keeps the caller's mistakes from counting against the GPU.
func (p *program) check(dst, src kernels.Band) error {
	if err := p.graph.Check(dst, src); err != nil {
		return err
	}
	to, dstIsImage := dst.Buffer.(*raster.Image)
	if from, srcIsImage := src.Buffer.(*raster.Image); dstIsImage && srcIsImage && to.Overlaps(from) {
		return fmt.Errorf("%w: the source and the destination overlap", fault.ErrParameter)
	}
	return nil
}

func (p *program) runCPU(ctx context.Context, dst, src kernels.Band, d demand) error {
	return p.pair.run(ctx, p.Program, false, dst, src, d)
}

func (p *program) runGPU(ctx context.Context, dst, src kernels.Band, d demand) error {
	twin, err := p.twinned()
	if err != nil {
		return err
	}
	if convertingSeconds(dst.Buffer)+convertingSeconds(src.Buffer) > 0 {
		return p.pair.run(ctx, converting{twin, int(p.pair.threads)}, true, dst, src, d)
	}
	return p.pair.run(ctx, twin, true, dst, src, d)
}

// run keeps the books on one run.
func (p *pair) run(ctx context.Context, side kernels.Runner, isGPU bool, dst, src kernels.Band, d demand) error {
	if d != (demand{}) {
		p.queues.add(d, 1)
		defer p.queues.add(d, -1)
	}
	if err := side.Run(ctx, dst, src); err != nil {
		return err
	}
	if p.latestOnGPU.Store(isGPU); isGPU {
		p.gpuRuns.Add(1)
	} else {
		p.cpuRuns.Add(1)
	}
	return nil
}

// twinned returns the program on the GPU, whose start must be over.
func (p *program) twinned() (kernels.Program, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	gpu, err := p.pair.card.state()
	switch {
	case err != nil:
		return nil, err
	case p.closed:
		return nil, fmt.Errorf("%w: the program is closed", fault.ErrParameter)
	case p.twin != nil:
		return p.twin, nil
	}
	twin, err := gpu.Compile(p.graph)
	if err != nil {
		return nil, err
	}
	// The caller has budgeted for the CPU, not for a GPU so full that it borrows from the host.
	if twin.HostBytes(p.height()) > p.HostBytes(p.height())+stagingBytes {
		return nil, errors.Join(fault.ErrTooLarge, twin.Close())
	}
	p.twin = twin
	return twin, nil
}

func (p *program) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed = true; p.twin != nil {
		// A GPU that fails now has spoilt no result.
		if err := p.twin.Close(); errors.Is(err, fault.ErrNoDevice) {
			p.pair.card.retire(err)
		}
		p.twin = nil
	}
	return p.Program.Close()
}
