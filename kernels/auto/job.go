package auto

import (
	"context"
	"sync"
	"sync/atomic"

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
func (j *Job) Compile(g *kernels.Graph) (kernels.Program, error) {
	return j.compile(g, func() (kernels.Program, error) { return j.cpu.Compile(g) })
}

// CompileHopeful is Compile, with [cpu.Device.CompileHopeful] on the CPU's side.
func (j *Job) CompileHopeful(g, opaque *kernels.Graph) (kernels.Program, error) {
	return j.compile(g, func() (kernels.Program, error) { return j.cpu.CompileHopeful(g, opaque) })
}

func (j *Job) compile(g *kernels.Graph, forCPU func() (kernels.Program, error)) (kernels.Program, error) {
	onCPU, err := j.compileCPU(g, forCPU)
	if err != nil {
		return nil, err
	}
	p := j.newProgram(g, onCPU)
	return &jobProgram{Program: p, bands: bands{program: p}, job: j}, nil
}

// compileCPU puts that off for a small image that goes to the GPU, since it can take longer than the run.
func (j *Job) compileCPU(g *kernels.Graph, compile func() (kernels.Program, error)) (kernels.Program, error) {
	const smallBytes = 16 << 20
	if !j.onGPU.Load() || g == nil || len(g.Nodes) < 2 {
		return compile()
	}
	bytes := int64(0)
	for _, node := range g.Nodes {
		bytes += node.Format.Bytes()
	}
	if bytes > smallBytes {
		return compile()
	}
	return standby{sync.OnceValues(compile), bytes}, nil
}

// standby is a program for the CPU that is compiled if it has to run. At most it holds the bytes of all its values.
type standby struct {
	compiled func() (kernels.Program, error)
	bytes    int64
}

func (s standby) Run(ctx context.Context, dst, src kernels.Band) error {
	p, err := s.compiled()
	if err != nil {
		return err
	}
	return p.Run(ctx, dst, src)
}

func (s standby) HostBytes(int) int64 { return s.bytes }

func (standby) Close() error { return nil }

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
	if p.job.card.wait(ctx) != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return p.bands.Run(ctx, dst, src)
}
