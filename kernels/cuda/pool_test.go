package cuda_test

import (
	"testing"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// ofSize returns a format of about that many bytes.
func ofSize(bytes int) raster.Format { return rgba(1<<14, bytes>>16) }

func TestOutOfMemoryTrimsThePoolAndIsNotFatal(t *testing.T) {
	if testing.Short() {
		t.Skip("sanitizers report a failed allocation as an error")
	}
	dev := open(t)
	testkit.OK(t, alloc(t, dev, ofSize(dev.Memory()/20)).Close())
	if _, idle, _ := dev.Pooled(); idle != 1 {
		t.Fatalf("the pool kept %d blocks, not 1", idle)
	}
	_, err := dev.Alloc(ofSize(2 * dev.Memory()))
	wantKind(t, "Alloc", err, fault.ErrTooLarge)
	if owned, _, _ := dev.Pooled(); owned != 0 {
		t.Errorf("the pool still has %d blocks", owned)
	}

	// The two float32 images of a blur in linear light are each four times the size of these.
	large := ofSize(dev.Memory() / 8)
	prog := compile(t, dev, large, filter.Gaussian{Sigma: 1, Linear: true})
	wantKind(t, "Run", prog.Run(t.Context(), alloc(t, dev, large), alloc(t, dev, large)), fault.ErrTooLarge)

	src := noise(rgba(300, 200))
	testkit.OK(t, testkit.Same(download(t, upload(t, dev, src)), src))
}

func TestThePoolIsBounded(t *testing.T) {
	dev := open(t)
	for _, c := range []struct{ count, size int }{{100, 1 << 16}, {3, dev.Memory() / 10}} {
		buffers := make([]kernels.Resident, c.count)
		for i := range buffers {
			buffers[i] = alloc(t, dev, ofSize(c.size))
		}
		for _, b := range buffers {
			testkit.OK(t, b.Close())
		}
		if owned, idle, bytes := dev.Pooled(); owned != idle || idle == 0 || idle > 64 || bytes > dev.Memory()/4 {
			t.Errorf("after %+v the pool has %d blocks, %d of them idle with %d bytes", c, owned, idle, bytes)
		}
	}
}
