//go:build cuda

package gorgonia_test

import (
	"errors"
	"runtime"
	"testing"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels/cuda"
	"github.com/gpuimg/gpuimg/kernels/gorgonia"
	"github.com/gpuimg/gpuimg/raster"
)

const card = cu.Device(0)

// program is a user of cu, whose context is current on the test's thread.
type program struct {
	t      *testing.T
	stream cu.Stream
	gpu    *cuda.Device
}

// eachContext runs a test in the primary context and in one from cuCtxCreate.
func eachContext(t *testing.T, test func(program)) {
	t.Run("primary", func(t *testing.T) {
		ctx, err := card.RetainPrimaryCtx()
		testkit.OK(t, err)
		within(t, ctx, test)
		testkit.OK(t, card.ReleasePrimaryCtx())
	})
	t.Run("created", func(t *testing.T) {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		ctx, err := card.MakeContext(cu.SchedAuto)
		testkit.OK(t, err)
		within(t, ctx, test)
		testkit.OK(t, ctx.Destroy())
	})
}

// within runs a test, and checks that the context and the stream outlive the device.
func within(t *testing.T, ctx cu.CUContext, test func(program)) {
	testkit.OK(t, ctx.Lock())
	stream, err := cu.MakeStream(cu.NonBlocking)
	testkit.OK(t, err)
	gpu, err := gorgonia.Attach(ctx, stream)
	testkit.OK(t, err)
	test(program{t, stream, gpu})
	testkit.OK(t, gpu.Close())
	if current, err := cu.CurrentContext(); current != ctx {
		t.Errorf("the current context is %v (%v), want %v", current, err, ctx)
	}
	testkit.OK(t, errors.Join(stream.Synchronize(), stream.Destroy(), ctx.Unlock()))
}

type allocator func(p program, f raster.Format) *cuda.View

func (p program) alloc(size int64) cu.DevicePtr {
	ptr, err := cu.MemAlloc(size)
	testkit.OK(p.t, err)
	return ptr
}

func (p program) pitched(f raster.Format) *cuda.View {
	ptr, pitch, err := cu.MemAllocPitch(int64(f.RowBytes()), int64(f.Height), 4)
	testkit.OK(p.t, err)
	return gorgonia.Pitched(ptr, pitch, f)
}

// tight has no padding, and starts at an odd address.
func (p program) tight(f raster.Format) *cuda.View {
	return gorgonia.View(p.alloc(f.Bytes()+1)+1, int64(f.RowBytes()), f)
}

func (p program) upload(v *cuda.View, m *raster.Image) *cuda.View {
	for y := range m.Height {
		testkit.OK(p.t, cu.MemcpyHtoDAsync(rowOf(v, y), unsafe.Pointer(&m.Row(y)[0]), int64(m.RowBytes()), p.stream))
	}
	return v
}

func (p program) download(v *cuda.View) *raster.Image {
	m := raster.New(v.Format)
	for y := range m.Height {
		testkit.OK(p.t, cu.MemcpyDtoHAsync(unsafe.Pointer(&m.Row(y)[0]), rowOf(v, y), int64(m.RowBytes()), p.stream))
	}
	testkit.OK(p.t, p.stream.Synchronize())
	return m
}

func rowOf(v *cuda.View, y int) cu.DevicePtr { return cu.DevicePtr(v.Address + uintptr(y*v.Pitch)) }

// compile returns a chain's program, and what the ordinary device makes of m with that chain.
func (p program) compile(text string, m *raster.Image) (*filter.Program, *raster.Image) {
	chain, err := filter.Parse(text)
	testkit.OK(p.t, err)
	want, err := filter.ApplyOn(p.t.Context(), testkit.GPU(p.t), m, chain)
	testkit.OK(p.t, err)
	prog, err := filter.Compile(p.gpu, m.Format, chain)
	testkit.OK(p.t, err)
	return prog, want.(*raster.Image)
}

func TestFiltersAgreeWithTheOrdinaryDevice(t *testing.T) {
	formats := []raster.Format{
		{Width: 333, Height: 41, Channels: 1, Sample: raster.Uint8},
		{Width: 333, Height: 41, Channels: 3, Sample: raster.Uint16},
		{Width: 333, Height: 41, Channels: 4, Sample: raster.Uint8, Alpha: raster.Straight},
	}
	eachContext(t, func(p program) {
		rng := testkit.Rand(1)
		for _, text := range []string{
			"blur", "blur sigma=20", "box radius=9", "median radius=2", "bilateral", "lens", "sharpen | rotate angle=30", "deblur sigma=1",
			"edges method=canny", "threshold", "threshold method=sauvola", "open shape=disk radius=5", "distance", "resize width=90", "normalize",
		} {
			for _, alloc := range []allocator{program.pitched, program.tight} {
				m := testkit.Scene(rng, testkit.Pick(rng, formats))
				prog, want := p.compile(text, m)
				src, dst := p.upload(alloc(p, m.Format), m), alloc(p, want.Format)
				if err := errors.Join(prog.Run(p.t.Context(), dst, src), testkit.Same(p.download(dst), want)); err != nil {
					p.t.Errorf("%s on %+v: %v", text, *src, err)
				}
			}
		}
	})
}

func TestARunLiesBetweenTheStreamsOtherWork(t *testing.T) {
	const ballastBytes = 256 << 20
	m := testkit.Scene(testkit.Rand(2), raster.Format{Width: 333, Height: 41, Channels: 3, Sample: raster.Uint8})
	eachContext(t, func(p program) {
		prog, want := p.compile("blur | median", m)
		ready, src, dst := p.upload(p.pitched(m.Format), m), p.pitched(m.Format), p.pitched(m.Format)
		ballast, size := p.alloc(ballastBytes), int64(src.Pitch*m.Height)
		// The first round allocates, which may itself wait for the card.
		for range 2 {
			for range 100 {
				testkit.OK(p.t, cu.MemsetD8Async(ballast, 0, ballastBytes, p.stream))
			}
			testkit.OK(p.t, cu.MemcpyDtoDAsync(rowOf(src, 0), rowOf(ready, 0), size, p.stream))
			testkit.OK(p.t, cu.MemsetD8Async(rowOf(dst, 0), 7, size, p.stream))
			testkit.OK(p.t, prog.Run(p.t.Context(), dst, src))
			testkit.OK(p.t, cu.MemsetD8Async(rowOf(src, 0), 0, size, p.stream))
			testkit.OK(p.t, testkit.Same(p.download(dst), want))
		}
	})
}

func TestAViewPastItsAllocationIsRefused(t *testing.T) {
	f := raster.Format{Width: 100, Height: 100, Channels: 1, Sample: raster.Float32}
	eachContext(t, func(p program) {
		prog, _ := p.compile("invert", raster.New(f))
		short := gorgonia.View(p.alloc(f.Bytes()-1), int64(f.RowBytes()), f)
		if err := prog.Run(p.t.Context(), short, p.tight(f)); !errors.Is(err, fault.ErrParameter) {
			p.t.Errorf("got %v, want a bad parameter", err)
		}
	})
}

func TestANullContextIsRefused(t *testing.T) {
	if _, err := gorgonia.Attach(cu.CUContext{}, cu.NoStream); !errors.Is(err, fault.ErrParameter) {
		t.Errorf("got %v, want a bad parameter", err)
	}
}
