// Package auto chooses between the CPU and the first GPU, and carries on with the
// CPU if the GPU is absent, too old or full, or fails.
//
// A [Device] is for long-running programs, and chooses for each call. A [Job] is for
// a program that does one piece of work and exits: it chooses once, and the same way on every run.
// Both take buffers in host memory.
package auto

import (
	"context"
	"image"
	"runtime"
	"sync/atomic"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/kernels/cuda"
	"github.com/gpuimg/gpuimg/raster"
)

// Device sends each call to the side where it expects it to finish first, counting transfers
// and the calls in progress. It is safe for concurrent use.
//
// The two sides keep the same accuracy but round differently, so two equal calls may differ in their
// last bit. One image comes from one side, unless the GPU fails between two of its bands.
type Device struct{ pair }

// New returns a device whose sides have the given options, and starts CUDA in the
// background. No call waits for that: until it is over they run on the CPU.
func New(o cpu.Options, gpu ...cuda.Option) *Device { return newDevice(o, opener(gpu)) }

func newDevice(o cpu.Options, open func() (gpuDevice, error)) *Device {
	d := new(Device)
	d.init(o, open)
	d.card.start()
	return d
}

// Wait waits until CUDA has started, which no program needs to do. It returns the reason if the GPU is not in use.
func (d *Device) Wait(ctx context.Context) error { return d.card.wait(ctx) }

// Compile prepares g for the CPU, and for the GPU once a call goes there. The result is a [kernels.Chooser].
func (d *Device) Compile(g *kernels.Graph) (kernels.Program, error) {
	onCPU, err := d.cpu.Compile(g)
	if err != nil {
		return nil, err
	}
	return d.Pair(g, onCPU), nil
}

// CPU returns that side. With [Device.Pair], it lets package filter keep its shortcuts for the CPU.
func (d *Device) CPU() *cpu.Device { return d.cpu }

// Pair is Compile, given a program for g from [Device.CPU].
func (d *Device) Pair(g *kernels.Graph, onCPU kernels.Program) kernels.Program {
	return d.newProgram(g, onCPU)
}

// pair is the two sides. Graphs are always planned for the CPU, so that either side
// can run them at any moment: on the GPU, transfers hide what its own plan would save.
type pair struct {
	cpu *cpu.Device
	// threads is the most that one call uses, and cores the most that all calls do.
	threads, cores float64
	card           card
	queues         queues

	cpuRuns, gpuRuns atomic.Int64
	latestOnGPU      atomic.Bool
}

func (p *pair) init(o cpu.Options, open func() (gpuDevice, error)) {
	p.cpu, p.cores = cpu.New(o), float64(runtime.GOMAXPROCS(0))
	if p.threads = p.cores; o.Threads > 0 {
		p.threads = min(p.cores, float64(o.Threads))
	}
	p.card.init(open)
}

// Name is that of the side that finished the latest run.
func (p *pair) Name() string {
	if p.latestOnGPU.Load() {
		return p.card.gpu.Name()
	}
	return p.cpu.Name()
}

// Runs counts the images and bands that each side has finished.
func (p *pair) Runs() (onCPU, onGPU int64) { return p.cpuRuns.Load(), p.gpuRuns.Load() }

// StencilReach is the CPU's.
func (p *pair) StencilReach(in raster.Format, out raster.Sample) int {
	return p.cpu.StencilReach(in, out)
}

// TileRows is the CPU's. Any device takes another's.
func (p *pair) TileRows(kernel image.Point, in raster.Format) int { return p.cpu.TileRows(kernel, in) }

// Cost is the CPU's.
func (p *pair) Cost(op kernels.Op, in raster.Format) float64 { return p.cpu.Cost(op, in) }

// Close releases the GPU, after which programs run on the CPU. It does not wait for a start that is under way.
func (p *pair) Close() error { return p.card.close() }
