package auto

import (
	"context"
	"errors"
	"image"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
)

func TestEachCallGoesWhereItFinishesFirst(t *testing.T) {
	gpu := new(fakeGPU)
	dev := started(t, gpu)
	for _, c := range []struct {
		side int
		f    filter.Filter
		want string
	}{{8, costly, "cpu"}, {400, costly, "gpu"}, {1200, filter.Chain{}, "cpu"}} {
		if c.side > 8 && c.want == "cpu" && len(cpu.Tiers()) == 1 {
			continue // plain Go is slower than the transfers
		}
		src := flat(c.side, c.side)
		out, err := filter.ApplyOn(t.Context(), dev, src, c.f)
		testkit.OK(t, err)
		if got := sides(out.(*raster.Image)); got != c.want || !strings.HasPrefix(dev.Name(), c.want) {
			t.Errorf("%T at %d ran on %s, named %s; want %s", c.f, c.side, got, dev.Name(), c.want)
		}
	}
	if _, onGPU := dev.Runs(); onGPU != 1 || gpu.programs.Load() != 0 {
		t.Errorf("%d runs on the GPU, which still holds %d programs", onGPU, gpu.programs.Load())
	}
}

func TestTheStandardLibrarysLayoutsReachTheGPU(t *testing.T) {
	// The fake copies its source, so the result shows both conversions.
	dev := started(t, &fakeGPU{copies: true})
	rng, bounds := testkit.Rand(1), image.Rect(-3, 5, 300, 333)
	planar, deep := image.NewYCbCr(bounds, image.YCbCrSubsampleRatio420), image.NewGray16(bounds)
	for _, pix := range [][]byte{planar.Y, planar.Cb, planar.Cr, deep.Pix} {
		for i := range pix {
			pix[i] = byte(rng.Uint32())
		}
	}
	for _, src := range []image.Image{planar, deep} {
		got, err := filter.ApplyOn(t.Context(), dev, src, costly)
		testkit.OK(t, err)
		want, err := filter.Apply(t.Context(), src, filter.Chain{})
		if err != nil || !reflect.DeepEqual(got, want) || dev.Name() != "gpu" {
			t.Errorf("%T came back changed from %s: %v", src, dev.Name(), err)
		}
	}
}

func TestNothingWaitsForTheStart(t *testing.T) {
	gpu, src := &fakeGPU{gate: make(chan struct{})}, flat(400, 400)
	dev := newDevice(oneThread, gpu.opener())
	prog := compile(t, dev, src, costly)
	wantRun(t, prog, src, "cpu")
	close(gpu.gate)
	testkit.OK(t, dev.Wait(t.Context()))
	wantRun(t, prog, src, "gpu")
	testkit.OK(t, dev.Close())
	wantRun(t, prog, src, "cpu")

	late := &fakeGPU{gate: make(chan struct{})}
	testkit.OK(t, newDevice(oneThread, late.opener()).Close())
	close(late.gate)
	<-late.closed
}

// stuck is a CPU program that ends only when it is cancelled.
type stuck struct {
	kernels.Program
	began func()
}

func (s stuck) Run(ctx context.Context, _, _ kernels.Band) error {
	s.began()
	<-ctx.Done()
	return ctx.Err()
}

func TestALongCallMovesToAGPUThatStarts(t *testing.T) {
	gpu, src := &fakeGPU{gate: make(chan struct{})}, flat(400, 400)
	prog := compile(t, newDevice(oneThread, gpu.opener()), src, costly)
	device, _ := prog.Streamed()
	p := device.(*program)
	p.Program = stuck{p.Program, func() { close(gpu.gate) }}
	p.estimated.Do(func() {})
	p.whole = estimate{cpu: demand{elapsed: 3600}}
	wantRun(t, prog, src, "gpu")
}

func TestABusyGPULeavesCallsToTheCPU(t *testing.T) {
	arrived, release, src := make(chan string), make(chan struct{}), flat(400, 400)
	dev := started(t, &fakeGPU{during: func(int64) error {
		arrived <- "gpu"
		<-release
		return nil
	}})
	prog := compile(t, dev, src, filter.Median{Radius: 3})
	var calls sync.WaitGroup
	queued := 0
	for ; queued < 5000; queued++ {
		calls.Go(func() {
			if dst := raster.New(src.Format); prog.Run(t.Context(), dst, src) != nil || sides(dst) != "gpu" {
				arrived <- sides(dst)
			}
		})
		if side := <-arrived; side != "gpu" {
			break
		}
	}
	close(release)
	calls.Wait()
	if q := &dev.queues; queued == 0 || queued == 5000 || q.runs != 0 || q.cores != 0 || q.card != 0 {
		t.Errorf("the GPU took %d calls in a row, and %d runs, %v and %v stay on the books", queued, q.runs, q.cores, q.card)
	}
}

func TestBusyCoresSendCallsToTheGPU(t *testing.T) {
	onCPU, onGPU := demand{elapsed: 1, cores: 4}, demand{elapsed: 1.5, cores: 0.5, card: 0.5}
	var q queues
	for others, wantGPU := range []bool{false, true, true} {
		if got := q.finish(onGPU, 4) < q.finish(onCPU, 4); got != wantGPU {
			t.Errorf("beside %d runs on the CPU, the GPU is first: %v", others, got)
		}
		q.add(onCPU, 1)
	}
}

func TestTheCPUCarriesOn(t *testing.T) {
	for name, c := range map[string]struct {
		gpu  *fakeGPU
		lost bool
	}{
		"absent":           {&fakeGPU{openErr: fault.ErrNoDevice}, true},
		"full at once":     {&fakeGPU{compileErr: fault.ErrTooLarge}, false},
		"lost at once":     {&fakeGPU{compileErr: fault.ErrNoDevice}, true},
		"no kernel":        {&fakeGPU{compileErr: fault.ErrUnsupported}, false},
		"spills to host":   {&fakeGPU{hostBytes: 1 << 40}, false},
		"full in a run":    {&fakeGPU{during: failsFrom(1, fault.ErrTooLarge)}, false},
		"lost in a run":    {&fakeGPU{during: failsFrom(1, fault.ErrNoDevice)}, true},
		"an unknown error": {&fakeGPU{during: failsFrom(1, errors.New("?"))}, false},
	} {
		t.Run(name, func(t *testing.T) {
			dev, m := started(t, c.gpu), flat(400, 400)
			prog := compile(t, dev, m, costly)
			// In place, rubbish in dst would be the source of the second attempt.
			if err := prog.Run(t.Context(), m, m); err != nil || sides(m) != "cpu" || !strings.HasPrefix(dev.Name(), "cpu") {
				t.Errorf("got %s and %v from %s", sides(m), err, dev.Name())
			}
			if err := dev.Wait(t.Context()); errors.Is(err, fault.ErrNoDevice) != c.lost || c.gpu.programs.Load() > c.gpu.runs.Load() {
				t.Errorf("the GPU's state is %v, with %d programs", err, c.gpu.programs.Load())
			}
		})
	}
}

func TestAFullGPUIsTriedAgainAfterARest(t *testing.T) {
	gpu, src := &fakeGPU{during: failsFrom(1, fault.ErrTooLarge)}, flat(400, 400)
	prog := compile(t, started(t, gpu), src, costly)
	wantRun(t, prog, src, "cpu")
	gpu.during = nil
	device, _ := prog.Streamed()
	resting := &device.(*program).restsUntil
	resting.Add(resting.Load()) // far off, if a rest began
	wantRun(t, prog, src, "cpu")
	resting.Store(0)
	wantRun(t, prog, src, "gpu")
}

func TestTheCallersFaultsAreNotTheGPUs(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	gpu, src := &fakeGPU{during: func(int64) error {
		cancel()
		return ctx.Err()
	}}, flat(400, 400)
	prog := compile(t, started(t, gpu), src, costly)
	if err := prog.Run(ctx, raster.New(src.Format), src); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled run gave %v", err)
	}
	device, _ := prog.Streamed()
	for name, from := range map[string]kernels.Buffer{"overlapping": src, "nil": nil, "other": flat(3, 3)} {
		if err := device.Run(t.Context(), kernels.Band{Buffer: src}, kernels.Band{Buffer: from}); !errors.Is(err, fault.ErrParameter) {
			t.Errorf("a source that is %s gave %v", name, err)
		}
	}
	gpu.during = nil
	wantRun(t, prog, src, "gpu")
}

func TestOneImageComesFromOneSide(t *testing.T) {
	gpu, src, cheaper := &fakeGPU{gate: make(chan struct{})}, flat(2048, 3072), filter.Median{Radius: 3}
	dev := newDevice(oneThread, gpu.opener())
	prog := compile(t, dev, src, cheaper)
	wantStream(t, prog, src, func() {
		close(gpu.gate)
		_ = dev.Wait(t.Context()) // the next stream shows that it started
	}, "cpu")

	backlog := demand{card: 3600}
	wantStream(t, prog, src, func() { dev.queues.add(backlog, 1) }, "gpu")
	dev.queues.add(backlog, -1)

	// Rows that are written cannot be taken back, but the image does not return to the GPU.
	failing := gpu.runs.Load() + 2
	gpu.during = func(run int64) error { return map[int64]error{failing: fault.ErrTooLarge}[run] }
	wantStream(t, prog, src, func() {}, "gpu cpu")
}
