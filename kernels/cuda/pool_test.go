package cuda_test

import (
	"testing"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cuda"
	"github.com/gpuimg/gpuimg/raster"
)

// ofSize returns a format of about that many bytes.
func ofSize(bytes int) raster.Format { return rgba(1<<14, bytes>>16) }

func TestOutOfMemoryTrimsThePoolAndIsNotFatal(t *testing.T) {
	needWholeCard(t)
	dev := open(t)
	testkit.OK(t, alloc(t, dev, ofSize(dev.Memory()/20)).Close())
	if _, idle, _ := dev.Pooled(); idle != 1 {
		t.Fatalf("the pool kept %d blocks, not 1", idle)
	}
	_, err := dev.Alloc(ofSize(2 * dev.Memory()))
	wantKind(t, "Alloc past the limit", err, fault.ErrTooLarge)
	// This is within the limit, but the driver has taken some of the card.
	_, err = dev.Alloc(ofSize(dev.Memory()))
	wantKind(t, "Alloc", err, fault.ErrTooLarge)
	if owned, _, _ := dev.Pooled(); owned != 0 {
		t.Errorf("the pool still has %d blocks", owned)
	}

	src := noise(rgba(300, 200))
	testkit.OK(t, testkit.Same(download(t, upload(t, dev, src)), src))
}

func TestAPoolOfNoSizeAllocatesOnEachCall(t *testing.T) {
	dev, src := open(t, cuda.PoolSize(0)), noise(rgba(700, 700))
	prog, dst := compile(t, dev, src.Format, filter.Gaussian{Sigma: 1}), raster.New(src.Format)
	testkit.OK(t, prog.Run(t.Context(), dst, src))
	count := dev.CountAllocations()
	testkit.OK(t, prog.Run(t.Context(), dst, src))
	if owned, _, _ := dev.Pooled(); owned != 0 || count.Load() != 2 {
		t.Errorf("a run allocated %d blocks and left %d, not 2 and 0", count.Load(), owned)
	}
}

func TestNegativeLimitsAreRefused(t *testing.T) {
	for _, option := range []cuda.Option{cuda.MaxMemory(-1), cuda.MaxPinned(-1), cuda.PoolSize(-1)} {
		_, err := cuda.Open(0, option)
		wantKind(t, "Open", err, fault.ErrParameter)
	}
}

func TestThePoolIsBounded(t *testing.T) {
	dev := open(t)
	for _, c := range []struct{ count, size int }{{300, 1 << 16}, {3, dev.Memory() / 10}} {
		buffers := make([]kernels.Resident, c.count)
		for i := range buffers {
			buffers[i] = alloc(t, dev, ofSize(c.size))
		}
		for _, b := range buffers {
			testkit.OK(t, b.Close())
		}
		if owned, idle, bytes := dev.Pooled(); owned != idle || idle == 0 || idle > 256 || bytes > dev.Memory()/4 {
			t.Errorf("after %+v the pool has %d blocks, %d of them idle with %d bytes", c, owned, idle, bytes)
		}
	}
}
