package auto

import (
	"context"
	"errors"
	"reflect"
	"testing"
	"time"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/raster"
)

func workOf(prog *filter.Program, images, read float64) Work {
	w := Work{Images: images, Read: read}
	w.Program, w.Rows = prog.Streamed()
	return w
}

func TestAJobCountsAllItsWork(t *testing.T) {
	for name, c := range map[string]struct {
		gpu    *fakeGPU
		images float64
		starts bool
		want   string
	}{
		"one image":       {new(fakeGPU), 1, false, "cpu"},
		"a batch":         {new(fakeGPU), 1000, true, "gpu"},
		"no GPU":          {&fakeGPU{openErr: fault.ErrNoDevice}, 1000, true, "cpu"},
		"a GPU that dies": {&fakeGPU{during: failsFrom(1, fault.ErrNoDevice)}, 1000, true, "cpu"},
	} {
		t.Run(name, func(t *testing.T) {
			job, src := newJob(oneThread, c.gpu.opener()), flat(400, 400)
			prog := compile(t, job, src, costly)
			job.Settle(1, workOf(prog, c.images, 0))
			job.Settle(1, workOf(prog, 1e9, 0))
			wantRun(t, prog, src, c.want)
			if testkit.OK(t, job.Close()); (c.gpu.opened.Load() == 1) != c.starts {
				t.Errorf("CUDA started %d times", c.gpu.opened.Load())
			}
		})
	}
}

func TestFilteringThatReadingHidesRepaysNothing(t *testing.T) {
	job := newJob(oneThread, new(fakeGPU).opener())
	job.cores = 16
	prog := compile(t, job, flat(4096, 65536), costly)
	alone, onGPU := job.seconds(1, []Work{workOf(prog, 1, 0)})
	if onGPU >= alone {
		t.Errorf("with nothing to read: %g s on the CPU and %g on the GPU", alone, onGPU)
	}
	onCPU, onGPU := job.seconds(1, []Work{workOf(prog, 1, 2*alone)})
	if onCPU > 2.02*alone || onGPU < 2*alone {
		t.Errorf("with %g s of reading: %g s on the CPU and %g on the GPU", 2*alone, onCPU, onGPU)
	}
}

func TestAJobWaitsForItsSideButNotToClose(t *testing.T) {
	gpu, src := &fakeGPU{gate: make(chan struct{})}, flat(400, 400)
	job := newJob(oneThread, gpu.opener())
	prog := compile(t, job, src, costly)
	job.Settle(1, workOf(prog, 1000, 0))
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if dst := raster.New(src.Format); !errors.Is(prog.Run(ctx, dst, src), context.DeadlineExceeded) || dst.Pix[0] != 0 {
		t.Error("the run did not wait for the GPU")
	}
	testkit.OK(t, job.Close())
	close(gpu.gate)
	<-gpu.closed
}

func TestASmallImageOfAJobOnTheGPUCanStillRunOnTheCPU(t *testing.T) {
	job, src := newJob(oneThread, (&fakeGPU{during: failsFrom(2, fault.ErrTooLarge)}).opener()), flat(400, 400)
	job.Settle(1, workOf(compile(t, job, src, costly), 1000, 0))
	prog := compile(t, job, src, costly)
	wantRun(t, prog, src, "gpu")
	wantRun(t, prog, src, "cpu")
}

func TestOneSlowPieceAmongQuickOnesIsBorne(t *testing.T) {
	d := &paced{whole: 100}
	first := d.patience(10)
	d.done, d.spent = 50, first
	if later := d.patience(10); first <= 0 || first > 50*time.Millisecond || later < 10*first {
		t.Errorf("a tenth of the work may take %v at first, and %v after a quick half", first, later)
	}
}

func TestOnlyASlowPaceStartsCUDA(t *testing.T) {
	gpu, src := new(fakeGPU), flat(400, 400)
	job := newJob(oneThread, gpu.opener())
	whole, _ := compile(t, job, flat(400, 40000), costly).Streamed()
	prog := compile(t, job.Choose(whole.(*jobProgram).program.graph), src, costly)
	device, _ := prog.Streamed()
	p := device.(piece)
	p.estimated.Do(func() {})
	p.whole = estimate{cpu: demand{elapsed: 3600}}

	p.device.spent = -time.Hour
	if wantRun(t, prog, src, "cpu"); gpu.opened.Load() != 0 {
		t.Error("a quick piece started CUDA")
	}
	p.device.spent, p.Program = 0, stuck{p.Program, func() {}}
	wantRun(t, prog, src, "gpu")
}

func TestAJobHopesForOpaquePixelsAsTheCPUDoes(t *testing.T) {
	f := raster.Format{Width: 300, Height: 200, Channels: 4, Sample: raster.Uint8, Alpha: raster.Premultiplied}
	src := raster.New(f)
	job := newJob(oneThread, new(fakeGPU).opener())
	onJob, _ := compile(t, job, src, filter.Median{Radius: 1}).Streamed()
	onCPU, _ := compile(t, job.cpu, src, filter.Median{Radius: 1}).Streamed()
	if got := onJob.(*jobProgram).program.Program; reflect.TypeOf(got) != reflect.TypeOf(onCPU) {
		t.Errorf("the job's CPU runs a %T, not a %T", got, onCPU)
	}
}
