// Package auto is a device that uses the GPU only for work that repays starting
// it, and the CPU whenever the GPU is absent, too old, full or failing.
package auto

import (
	"context"
	"errors"
	"image"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/kernels/cuda"
	"github.com/gpuimg/gpuimg/raster"
)

// The model leans towards the CPU, so that the choice is never slower than it.
const (
	multiplyAddsPerThreadSecond = 40e9
	gpuStartSeconds             = 0.5
	gpuBytesPerSecond           = 10e9 // to the card and back, from Go memory
)

// gpuDevice is a device that must be closed.
type gpuDevice interface {
	kernels.Device
	Close() error
}

// Device chooses between the CPU and the first GPU for each graph that it
// compiles. Its buffers are [*raster.Image] values. It is safe for concurrent use.
type Device struct {
	cpu     kernels.Device
	threads int
	openGPU func() (gpuDevice, error)
	// asked says that openGPU has been called, and onGPU where the latest work went.
	asked, onGPU atomic.Bool
}

// New returns a device whose two sides have the given options. It starts nothing.
func New(o cpu.Options, gpu ...cuda.Option) *Device {
	return newDevice(o, func() (gpuDevice, error) { return cuda.Open(0, gpu...) })
}

func newDevice(o cpu.Options, open func() (gpuDevice, error)) *Device {
	d := &Device{cpu: cpu.New(o), threads: runtime.GOMAXPROCS(0), openGPU: sync.OnceValues(open)}
	if o.Threads > 0 {
		d.threads = min(d.threads, o.Threads)
	}
	return d
}

// Name is that of the device to which the latest work went.
func (d *Device) Name() string {
	if d.onGPU.Load() {
		gpu, _ := d.openGPU()
		return gpu.Name()
	}
	return d.cpu.Name()
}

// StencilReach is the CPU's. On the GPU, transfers outweigh the difference.
func (d *Device) StencilReach(in raster.Format, out raster.Sample) int {
	return d.cpu.StencilReach(in, out)
}

// TileRows is the CPU's. Any device takes another's.
func (d *Device) TileRows(kernel image.Point, in raster.Format) int {
	return d.cpu.TileRows(kernel, in)
}

// Cost is the CPU's.
func (d *Device) Cost(op kernels.Op, in raster.Format) float64 { return d.cpu.Cost(op, in) }

// Compile prepares g for the device that will finish one run of it first.
func (d *Device) Compile(g *kernels.Graph) (kernels.Program, error) {
	return d.compile(g, d.repaysGPU(g))
}

// Choose returns the device for all pieces of a job that runs whole in several
// graphs, none of which might repay the GPU's start by itself.
func (d *Device) Choose(whole *kernels.Graph) kernels.Device {
	if d.repaysGPU(whole) {
		d.asked.Store(true)
		if gpu, err := d.openGPU(); err == nil {
			return chosen{gpu, d, true}
		}
	}
	return chosen{d.cpu, d, false}
}

// chosen has the costs of one side of a device, and compiles for that side.
type chosen struct {
	kernels.Device
	parent *Device
	isGPU  bool
}

func (c chosen) Compile(g *kernels.Graph) (kernels.Program, error) {
	return c.parent.compile(g, c.isGPU)
}

func (d *Device) compile(g *kernels.Graph, tryGPU bool) (kernels.Program, error) {
	onCPU, err := d.cpu.Compile(g)
	d.onGPU.Store(false)
	if err != nil || !tryGPU {
		return onCPU, err
	}
	d.asked.Store(true)
	if gpu, err := d.openGPU(); err == nil {
		if onGPU, err := gpu.Compile(g); err == nil {
			d.onGPU.Store(true)
			return &program{Program: onCPU, gpu: onGPU, device: d}, nil
		}
	}
	return onCPU, nil
}

func (d *Device) repaysGPU(g *kernels.Graph) bool {
	moved := g.Format(kernels.Source).Bytes() + g.Format(g.Output()).Bytes()
	return g.Work()/(multiplyAddsPerThreadSecond*float64(d.threads)) > gpuStartSeconds+float64(moved)/gpuBytesPerSecond
}

// Close closes the GPU, if it was started.
func (d *Device) Close() error {
	if d.asked.Load() {
		if gpu, err := d.openGPU(); err == nil {
			return gpu.Close()
		}
	}
	return nil
}

// program runs on the GPU until that first fails, and on the CPU from then on.
type program struct {
	kernels.Program
	gpu    kernels.Program
	failed atomic.Bool
	device *Device
}

func (p *program) Run(ctx context.Context, dst, src kernels.Band) error {
	if !p.failed.Load() {
		err := p.gpu.Run(ctx, dst, src)
		if !errors.Is(err, fault.ErrTooLarge) && !errors.Is(err, fault.ErrNoDevice) {
			return err
		}
		p.failed.Store(true)
		p.device.onGPU.Store(false)
	}
	return p.Program.Run(ctx, dst, src)
}

func (p *program) HostBytes(rows int) int64 {
	return max(p.gpu.HostBytes(rows), p.Program.HostBytes(rows))
}

func (p *program) Close() error {
	if err := p.gpu.Close(); err != nil && !p.failed.Load() {
		return errors.Join(err, p.Program.Close())
	}
	return p.Program.Close()
}
