package auto

import (
	"sync"
	"testing"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/kernels/cuda"
	"github.com/gpuimg/gpuimg/raster"
)

// exactCase returns an image, and the bytes that every device makes of it with costly.
func exactCase(t *testing.T) (src, want *raster.Image) {
	src = testkit.Scene(testkit.Rand(1), raster.Format{Width: 1500, Height: 1100, Channels: 3, Sample: raster.Uint8})
	out, err := filter.Apply(t.Context(), src, costly)
	testkit.OK(t, err)
	return src, out.(*raster.Image)
}

func onRealGPU(t *testing.T, options ...cuda.Option) *Device {
	dev := New(oneThread, options...)
	t.Cleanup(func() { testkit.OK(t, dev.Close()) })
	testkit.NeedGPU(t, dev.Wait(t.Context()))
	return dev
}

func TestARealGPUThatIsLostUnderLoad(t *testing.T) {
	const callers, calls = 8, 4
	dev := onRealGPU(t)
	src, want := exactCase(t)
	prog := compile(t, dev, src, costly)
	var group sync.WaitGroup
	for caller := range callers {
		group.Go(func() {
			for call := range calls {
				if caller == 0 && call == 1 {
					_ = dev.card.gpu.Close() // behind the device's back
				}
				m := src.Clone()
				if err := prog.Run(t.Context(), m, m); err != nil {
					t.Error(err)
				} else if err := testkit.Same(m, want); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	if onCPU, onGPU := dev.Runs(); onCPU < calls-1 || onGPU == 0 || onCPU+onGPU != callers*calls || dev.Wait(t.Context()) == nil {
		t.Errorf("%d runs on the CPU and %d on the GPU, whose state is %v", onCPU, onGPU, dev.Wait(t.Context()))
	}
}

func TestARealGPUWithNoRoom(t *testing.T) {
	dev := onRealGPU(t, cuda.MaxMemory(4096), cuda.MaxPinned(0))
	src, want := exactCase(t)
	got, err := filter.ApplyOn(t.Context(), dev, src, costly)
	testkit.OK(t, err)
	testkit.OK(t, testkit.Same(got.(*raster.Image), want))
	if _, onGPU := dev.Runs(); onGPU != 0 || dev.Wait(t.Context()) != nil {
		t.Errorf("%d runs on the GPU, whose state is %v", onGPU, dev.Wait(t.Context()))
	}
}

func TestARealGPURunsTheCPUsPlans(t *testing.T) {
	testkit.GPU(t)
	job := NewJob(oneThread)
	defer job.Close()
	src, _ := exactCase(t)
	for _, chain := range []string{"median radius=6", "blur sigma=3", "blur sigma=12", "lens radius=30", "deblur method=rl sigma=8 iterations=2", "box radius=1 algo=csr"} {
		f, err := filter.Parse(chain)
		testkit.OK(t, err)
		prog, got := compile(t, job, src, f), raster.New(src.Format)
		job.Settle(1, workOf(prog, 1000, 0))
		testkit.OK(t, prog.Stream(t.Context(), raster.NewCursor(got), raster.NewCursor(src)))
		want, err := filter.ApplyOn(t.Context(), cpu.New(cpu.Options{}), src, f)
		testkit.OK(t, err)
		for i, v := range want.(*raster.Image).Pix {
			if d := int(got.Pix[i]) - int(v); d*d > 1 {
				t.Fatalf("%s: sample %d is %d on the GPU and %d on the CPU", chain, i, got.Pix[i], v)
			}
		}
	}
	if onCPU, _ := job.Runs(); onCPU != 0 {
		t.Errorf("%d bands ran on the CPU", onCPU)
	}
}
