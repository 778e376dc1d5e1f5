package auto

import (
	"context"
	"sync"
	"time"

	"github.com/gpuimg/gpuimg/kernels"
)

// Choose returns the device for the pieces of a graph that gives the same bits on either side, in a time that
// depends on its data, as [kernels.MinPlus] does. The pieces begin on the CPU. Once their pace shows that
// the rest would repay CUDA, that starts, and they go where they finish first.
func (j *Job) Choose(whole *kernels.Graph) kernels.Device {
	return &paced{pair: &j.pair, whole: whole.Work()}
}

// paced is a device for pieces whose work adds up to whole.
type paced struct {
	*pair
	whole float64

	mu    sync.Mutex
	done  float64
	spent time.Duration
}

func (d *paced) Compile(g *kernels.Graph) (kernels.Program, error) {
	onCPU, err := d.cpu.Compile(g)
	if err != nil {
		return nil, err
	}
	return piece{d.newProgram(g, onCPU), d}, nil
}

// patience returns how long a piece of that much work may take before the pace calls for CUDA.
func (d *paced) patience(work float64) time.Duration {
	// A start that comes too late still costs its teardown, and the first piece runs cold.
	const margin = 1.25
	d.mu.Lock()
	defer d.mu.Unlock()
	return duration(margin*(startSeconds+stopSeconds)*(d.done+work)/max(d.whole-d.done, work, 1)) - d.spent
}

func (d *paced) record(work float64, start time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.done, d.spent = d.done+work, d.spent+time.Since(start)
}

type piece struct {
	*program
	device *paced
}

func (p piece) Run(ctx context.Context, dst, src kernels.Band) error {
	work := p.graph.Work()
	defer p.device.record(work, time.Now())
	defer time.AfterFunc(p.device.patience(work), p.pair.card.start).Stop()
	return p.program.Run(ctx, dst, src)
}
