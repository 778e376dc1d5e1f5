package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gpuimg/gpuimg/fft"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cuda"
	"github.com/gpuimg/gpuimg/raster"
)

// ladderSuite times one complex FFT, host to host, with more of the memory system on each rung.
func ladderSuite() suite {
	s := suite{open: openGPU, turn: 8 * time.Millisecond, patience: 40 * time.Millisecond}
	for _, size := range [][2]int{{paperPoints, 1}, {1024, 1024}, {4096, 4096}} {
		s.rows = append(s.rows, ladder(newPicture("complex64", 2, raster.Float32, raster.NoAlpha).sized(size[0], size[1]))...)
	}
	return s
}

// The length and the speed-ups in "Performance Enhancement of GPU Parallel Computing Using Memory Allocation Optimization" (2020).
const (
	paperPoints                   = 32768
	paperAllocating, paperOptimal = 48, 114.7
)

// ladder returns the rungs at one size. Each is checked against the CPU's FFT, and that against CuPy's.
func ladder(in picture) []row {
	// The root of the length is the scale of a spectrum. The worst error is that of its mean term, which is far larger.
	limit := tolerance{white: math.Sqrt(float64(in.Pixels())), worst: 1, mean: 0.002}
	onCPU, cupy := cpuFourier(limit), python("CuPy", limit, "ladder.fourier_from_host")
	rung := func(work string, e entrant, targets ...target) row {
		return row{work, in, e, hostCopy(int(in.Bytes())), []entrant{onCPU.aside()}, targets}
	}
	plain := rung("plain FFT", plainFourier())
	overPlain := gain("over the plain FFT", plain)
	allocating := rung("GPU, allocating", way{steps: true, allocates: true}.entrant(), overPlain)
	gains := []target{overPlain, gain("over allocating", allocating)}
	cpu := rung("CPU", onCPU, overPlain)
	cpu.peers = []entrant{cupy}
	slices := rung("GPU, one Run, Go slices", way{}.entrant(), gains...).against(cupy)
	pinned := rung("GPU, one Run, pinned", way{pinned: true}.entrant(), gains...).against(python("CuPy pinned", limit, "ladder.fourier_from_pinned"))
	if in.Pixels() == paperPoints {
		allocating.targets = append(allocating.targets, note(fmt.Sprintf("the paper: %dx", paperAllocating)))
		slices.targets = append(slices.targets, atMost(0.05))
		pinned.targets = append(pinned.targets, note(fmt.Sprintf("the paper: %gx and %.2fx", paperOptimal, paperOptimal/paperAllocating)), atMost(0.05))
	}
	return []row{
		plain, cpu, allocating,
		rung("GPU, pooled", way{steps: true}.entrant(), gains...),
		rung("GPU, pooled and pinned", way{steps: true, pinned: true}.entrant(), gains...),
		slices, pinned,
		rung("GPU, overlapped", way{pinned: true, overlapped: true}.entrant(), gains...),
	}
}

// gain reports how many times the speed of an earlier row a row has.
func gain(name string, earlier row) target {
	return func(r result, all []result) string {
		for _, other := range all {
			if other.row.work == earlier.work && other.row.input == r.row.input {
				return ratio(other.ours.time.Seconds()/r.ours.time.Seconds()) + " " + name
			}
		}
		return name + ": that row was not run"
	}
}

func note(text string) target { return func(result, []result) string { return text } }

// forwardFunc sets dst to the spectrum of src.
type forwardFunc func(ctx context.Context, dst, src kernels.Buffer) error

func planFourier(s *session, dev kernels.Device, in picture) (forwardFunc, error) {
	shape := fft.Plane(in.Width, in.Height)
	if in.Height == 1 {
		shape = fft.Line(in.Width)
	}
	plan, err := fft.New[complex64](dev, shape)
	if err != nil {
		return nil, err
	}
	s.closeAfterRow(plan)
	return plan.ForwardOn, nil
}

func cpuFourier(limit tolerance) entrant {
	return entrant{"CPU", limit, func(ctx context.Context, s *session, in picture) (*runner, error) {
		dev, err := openCPU(s.options)
		if err != nil {
			return nil, err
		}
		forward, err := planFourier(s, dev, in)
		dst, src := raster.New(in.Format), s.pixels(in)
		return goRunner(func() error { return forward(ctx, dst, src) }, held(dst)), err
	}}
}

// way is how a rung uses the GPU.
type way struct {
	// steps has each call take two buffers, upload, run, download and close them, one after another. Otherwise it is one Run.
	steps bool
	// allocates turns the pool off, pinned keeps both images in pinned memory, and overlapped has several calls in flight.
	allocates, pinned, overlapped bool
}

func (w way) entrant() entrant { return entrant{name: "gpuimg", prepare: w.prepare} }

func (w way) prepare(ctx context.Context, s *session, in picture) (*runner, error) {
	var options []cuda.Option
	if w.allocates {
		options = append(options, cuda.PoolSize(0))
	}
	dev, err := cuda.Open(0, options...)
	if err != nil {
		return nil, err
	}
	s.closeAfterRow(dev)
	forward, err := planFourier(s, dev, in)
	if err != nil {
		return nil, err
	}
	const inFlight = 4
	images := make([]*raster.Image, 2)
	if w.overlapped {
		images = make([]*raster.Image, 1+inFlight)
	}
	for i := range images {
		if images[i], err = w.image(dev, in.Format); err != nil {
			return nil, err
		}
	}
	src, dst := images[0], images[1]
	src.CopyFrom(s.pixels(in))
	switch {
	case w.overlapped:
		return overlapping(ctx, forward, images[1:], src), nil
	case w.steps:
		return goRunner(func() error { return inSteps(ctx, dev, forward, dst, src) }, held(dst)), nil
	}
	return goRunner(func() error { return forward(ctx, dst, src) }, held(dst)), nil
}

// image returns a host image that lasts until the device closes.
func (w way) image(dev *cuda.Device, f raster.Format) (*raster.Image, error) {
	if !w.pinned {
		return raster.New(f), nil
	}
	p, err := dev.AllocPinned(f)
	if err != nil {
		return nil, err
	}
	return p.Image, nil
}

func inSteps(ctx context.Context, dev *cuda.Device, forward forwardFunc, dst, src *raster.Image) error {
	from, err := dev.Alloc(src.Format)
	if err != nil {
		return err
	}
	to, err := dev.Alloc(dst.Format)
	if err != nil {
		return errors.Join(err, from.Close())
	}
	return errors.Join(from.Upload(ctx, src), forward(ctx, to, from), to.Download(ctx, dst), from.Close(), to.Close())
}

// overlapping has a goroutine transform src into each result, many times over. Its time is that of the batch, for each transform.
func overlapping(ctx context.Context, forward forwardFunc, results []*raster.Image, src *raster.Image) *runner {
	const batchBytes = 64 << 20
	repeats := max(int(batchBytes/src.Bytes()), 4)
	r := goRunner(func() error {
		var group errgroup.Group
		for _, dst := range results {
			group.Go(func() (err error) {
				for i := 0; i < repeats && err == nil; i++ {
					err = forward(ctx, dst, src)
				}
				return err
			})
		}
		return group.Wait()
	}, held(results[len(results)-1]))
	batch := r.median
	r.median = func(budget time.Duration) (time.Duration, error) {
		t, err := batch(budget)
		return t / time.Duration(repeats*len(results)), err
	}
	return r
}
