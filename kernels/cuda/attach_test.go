package cuda_test

import (
	"testing"
	"unsafe"

	"golang.org/x/sync/errgroup"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels/cuda"
	"github.com/gpuimg/gpuimg/raster"
)

func TestAttachRefusesANullContext(t *testing.T) {
	_, err := cuda.Attach(0, 0)
	wantKind(t, "a null context", err, fault.ErrParameter)
}

func TestAttachRefusesAStreamOfAnotherContext(t *testing.T) {
	one, other := newOwner(t), newOwner(t)
	_, err := cuda.Attach(one.context, other.stream)
	wantKind(t, "a foreign stream", err, fault.ErrParameter)
}

// blurred returns an image, and what the ordinary device makes of it with the program that blurOn compiles.
func blurred(t *testing.T) (src, want *raster.Image) {
	src = noise(rgba(301, 70))
	want = raster.New(src.Format)
	testkit.OK(t, blurOn(t, testkit.GPU(t), src).Run(t.Context(), want, src))
	return src, want
}

func blurOn(t *testing.T, dev *cuda.Device, src *raster.Image) *filter.Program {
	return compile(t, dev, src.Format, filter.Gaussian{Sigma: 2})
}

func TestAnAttachedDeviceLeavesWhatIsTheOwners(t *testing.T) {
	image, want := blurred(t)
	o := newOwner(t)
	src, dst := o.place(image, tight), o.place(raster.New(want.Format), pitched)
	bystander := newOwner(t)
	dev := o.attach()
	prog := blurOn(t, dev, image)
	testkit.OK(t, prog.Run(t.Context(), dst.View, src.View))
	wantKind(t, "a failed run", prog.Run(t.Context(), dst.View, dst.View), fault.ErrParameter)
	testkit.OK(t, dev.Close())
	if current := o.get("cuCtxGetCurrent"); current != bystander.context {
		t.Fatalf("the current context is %#x, want %#x", current, bystander.context)
	}
	o.call("cuCtxPushCurrent_v2", o.context)
	defer o.get("cuCtxPopCurrent_v2")
	testkit.OK(t, testkit.Same(dst.fetch(), want))
	testkit.OK(t, testkit.Same(src.fetch(), image))
}

// delay queues work that outlasts a launch many times over.
func (o owner) delay() {
	const size = 256 << 20
	ballast := o.get("cuMemAlloc_v2", size)
	for range 100 {
		o.call("cuMemsetD8Async", ballast, 0, size, o.stream)
	}
}

func TestRunsKeepTheirPlaceInTheStream(t *testing.T) {
	image, want := blurred(t)
	o := newOwner(t)
	for _, o.stream = range []uintptr{0, o.stream} {
		dev := o.attach()
		prog := blurOn(t, dev, image)
		for _, l := range []layout{pitched, tight} {
			ready, src, dst := o.place(image, l), o.place(raster.New(image.Format), l), o.place(raster.New(want.Format), l)
			// A first run allocates, which may itself wait for the card.
			testkit.OK(t, prog.Run(t.Context(), dst.View, src.View))
			o.delay()
			o.call("cuMemcpyDtoDAsync_v2", src.Address, ready.Address, uintptr(src.size), o.stream)
			testkit.OK(t, prog.Run(t.Context(), dst.View, src.View))
			o.call("cuMemsetD8Async", src.Address, 0, uintptr(src.size), o.stream)
			if err := testkit.Same(dst.fetch(), want); err != nil {
				t.Errorf("stream %#x, %s: %v", o.stream, l.name, err)
			}
		}
	}
}

func TestAHostSourceIsReadAfterTheStreamFillsIt(t *testing.T) {
	// An image this large is uploaded on a stream of the device's own.
	image := noise(rgba(2048, 1024))
	o := newOwner(t)
	dev := o.attach()
	prog, want, got := blurOn(t, dev, image), raster.New(image.Format), raster.New(image.Format)
	testkit.OK(t, prog.Run(t.Context(), want, image))
	ready, host := o.place(image, tight), pin(t, dev, got)
	o.delay()
	o.call("cuMemcpyDtoHAsync_v2", uintptr(unsafe.Pointer(&host.Pix[0])), ready.Address, uintptr(ready.size), o.stream)
	testkit.OK(t, prog.Run(t.Context(), got, host))
	testkit.OK(t, testkit.Same(got, want))
}

func TestGoroutinesShareOneStream(t *testing.T) {
	image, want := blurred(t)
	o := newOwner(t)
	prog, src := blurOn(t, o.attach(), image), o.place(image, tight)
	var group errgroup.Group
	var results []placed
	for i := range 2 * len(layouts) {
		dst := o.place(raster.New(want.Format), layouts[i/2])
		results = append(results, dst)
		group.Go(func() error { return prog.Run(t.Context(), dst.View, src.View) })
	}
	testkit.OK(t, group.Wait())
	for _, dst := range results {
		testkit.OK(t, testkit.Same(dst.fetch(), want))
	}
}
