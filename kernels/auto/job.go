package auto

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/kernels/cuda"
)

// What CUDA adds to the life of a process, on an H100: its start and first call, and its teardown.
const startSeconds, stopSeconds = 0.22, 0.12

// Job is a device for one piece of work, such as a command's. It runs on the CPU unless [Job.Settle]
// finds that the work repays starting and stopping CUDA. Timing plays no part in that, so
// the same work on the same machine gives the same bytes. It is safe for concurrent use.
type Job struct {
	pair
	settled sync.Once
	onGPU   atomic.Bool
}

// NewJob returns a device whose sides have the given options. It starts nothing.
func NewJob(o cpu.Options, gpu ...cuda.Option) *Job { return newJob(o, opener(gpu)) }

func newJob(o cpu.Options, open func() (gpuDevice, error)) *Job {
	j := new(Job)
	j.init(o, open)
	return j
}

// Work is a number of images that one program filters.
type Work struct {
	// Program comes from the job, and may be closed. It runs in bands of Rows rows.
	Program kernels.Program
	Rows    int
	Images  float64
	// Read and Write are the seconds of one thread that go into fetching and storing each image, while
	// other bands of it are filtered. Reading takes one thread, and writing all that it can.
	Read, Write float64
}

// Settle chooses the side for all of the job, which works on so many images at once. Call it
// before the first run; later calls do nothing. If it starts CUDA, runs wait for that, but Settle does not.
func (j *Job) Settle(atOnce int, works ...Work) {
	j.settled.Do(func() {
		if onCPU, onGPU := j.seconds(float64(max(atOnce, 1)), works); onGPU < onCPU {
			j.onGPU.Store(true)
			j.card.start()
		}
	})
}

// seconds estimates the whole job on each side.
func (j *Job) seconds(atOnce float64, works []Work) (onCPU, onGPU float64) {
	var total estimate
	firstRead := startSeconds
	for _, w := range works {
		if p, ok := w.Program.(*jobProgram); ok && w.Rows > 0 {
			e, bands := p.program.estimate(w.Rows), max(float64(p.program.height())/float64(w.Rows), 1)
			writers := max(j.threads/atOnce, 1)
			total = estimate{w.add(total.cpu, e.cpu, bands, writers), w.add(total.gpu, e.gpu, bands, writers)}
			firstRead = min(firstRead, w.Read/bands)
		}
	}
	length := func(d demand) float64 { return max(d.elapsed/atOnce, d.cores/j.cores, d.card) }
	// The first band is read while CUDA starts.
	return length(total.cpu), length(total.gpu) + startSeconds - firstRead + stopSeconds
}

// add returns total with the demand of w's images, given that of filtering one.
func (w Work) add(total, filtering demand, bands, writers float64) demand {
	// The slowest of the three stages hides the others, but for one band.
	slowest, all := max(w.Read, filtering.elapsed, w.Write/writers), w.Read+filtering.elapsed+w.Write/writers
	own := demand{slowest + (all-slowest)/bands, w.Read + filtering.cores + w.Write, filtering.card}.times(w.Images)
	return demand{total.elapsed + own.elapsed, total.cores + own.cores, total.card + own.card}
}

// Compile prepares g. It never waits for CUDA.
func (j *Job) Compile(g *kernels.Graph) (kernels.Program, error) { return j.compile(g, j.Pair) }

// Pair is Compile, given a program for g from [Job.CPU].
func (j *Job) Pair(g *kernels.Graph, onCPU kernels.Program) kernels.Program {
	p := j.newProgram(g, onCPU)
	return &jobProgram{Program: p, bands: bands{program: p}, job: j}
}

// jobProgram runs on its job's side.
type jobProgram struct {
	kernels.Program
	bands
	job *Job
}

func (p *jobProgram) Run(ctx context.Context, dst, src kernels.Band) error {
	if !p.job.onGPU.Load() {
		return p.program.runCPU(ctx, dst, src, demand{})
	}
	if _, err := p.job.card.wait(ctx); err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return p.bands.Run(ctx, dst, src)
}

// Choose returns the device for the pieces of a graph that gives the same bits on either side, in a time that
// depends on its data, as [kernels.MinPlus] does. The pieces begin on the CPU. Once one is so slow that
// the whole would repay CUDA, that starts, and they go where they finish first.
func (j *Job) Choose(whole *kernels.Graph) kernels.Device { return paced{&j.pair, whole.Work()} }

// paced is a device for pieces whose work adds up to whole.
type paced struct {
	*pair
	whole float64
}

func (d paced) Compile(g *kernels.Graph) (kernels.Program, error) {
	return d.compile(g, func(g *kernels.Graph, onCPU kernels.Program) kernels.Program {
		return piece{d.newProgram(g, onCPU), duration((startSeconds + stopSeconds) * g.Work() / max(d.whole, 1))}
	})
}

// piece starts CUDA if a run outlasts its patience.
type piece struct {
	*program
	patience time.Duration
}

func (p piece) Run(ctx context.Context, dst, src kernels.Band) error {
	defer time.AfterFunc(p.patience, p.pair.card.start).Stop()
	return p.program.Run(ctx, dst, src)
}
