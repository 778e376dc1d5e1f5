package cuda_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cuda"
	"github.com/gpuimg/gpuimg/raster"
)

// footprint is the bytes, or goroutines, in use under each of several counts.
type footprint map[string]int

// slack is how far each count may grow. What the pools hold is bounded, not constant.
func slack() footprint {
	return footprint{"our device count": 0, "our pinned count": 0, "the driver's count": 32 << 20, "the Go heap": 64 << 10, "the process": 32 << 20, "goroutines": 0}
}

func measure(t *testing.T, dev *cuda.Device) footprint {
	t.Helper()
	// The second collection empties sync.Pools.
	runtime.GC()
	debug.FreeOSMemory()
	var heap runtime.MemStats
	runtime.ReadMemStats(&heap)
	// The driver has no count of pinned memory, but Linux counts it as resident.
	var size, resident int
	if text, err := os.ReadFile("/proc/self/statm"); err == nil {
		_, err = fmt.Sscan(string(text), &size, &resident)
		testkit.OK(t, err)
	}
	u := usage(t, dev)
	_, _, idle := dev.Pooled()
	return footprint{
		"our device count": u.Device - idle, "our pinned count": u.Pinned, "the driver's count": -u.Free,
		"the Go heap": int(heap.HeapAlloc), "the process": resident * os.Getpagesize(), "goroutines": runtime.NumGoroutine(),
	}
}

// grown returns the counts that have risen past their slack.
func (f footprint) grown(before footprint) footprint {
	past := footprint{}
	for name, allowed := range slack() {
		if growth := f[name] - before[name]; growth > allowed {
			past[name] = growth
		}
	}
	return past
}

// mixedCall compiles, runs and closes a blur of a random size, between random kinds of memory.
func mixedCall(t *testing.T, dev *cuda.Device, rng *rand.Rand, pixels [2][]byte) {
	t.Helper()
	f := rgba(1+rng.IntN(1<<rng.IntN(12)), 1+rng.IntN(1<<rng.IntN(12)))
	prog, err := filter.Compile(dev, f, filter.Gaussian{Sigma: []float64{1, 20}[rng.IntN(2)]})
	testkit.OK(t, err)
	var ends [2]kernels.Buffer
	for i := range ends {
		switch rng.IntN(8) {
		case 0:
			p, err := dev.AllocPinned(f)
			testkit.OK(t, err)
			defer func() { testkit.OK(t, p.Close()) }()
			ends[i] = p.Image
		case 1, 2, 3:
			b, err := dev.Alloc(f)
			testkit.OK(t, err)
			defer func() { testkit.OK(t, b.Close()) }()
			ends[i] = b
		default:
			ends[i] = &raster.Image{Format: f, Pix: pixels[i], Stride: f.RowBytes()}
		}
	}
	testkit.OK(t, errors.Join(prog.Run(t.Context(), ends[0], ends[1]), prog.Close()))
}

func TestTenThousandMixedCallsLeaveMemoryFlat(t *testing.T) {
	needWholeCard(t)
	dev, rng, largest := open(t, cuda.PoolSize(16<<20)), rand.New(rand.NewPCG(1, 2)), noise(rgba(2048, 2048))
	pixels := [2][]byte{noise(largest.Format).Pix, largest.Pix}
	calls := func(n int) footprint {
		for range n {
			mixedCall(t, dev, rng, pixels)
		}
		return measure(t, dev)
	}
	// The largest image takes all the staging memory that any will.
	download(t, upload(t, dev, largest))
	before := calls(500)
	after := calls(10_000)
	t.Logf("before: %v; after: %v", before, after)
	if past := after.grown(before); len(past) > 0 {
		t.Errorf("these grew: %v", past)
	}

	// Buffers and pinned images that stay open must show in every count of memory.
	for range 4 {
		alloc(t, dev, largest.Format)
		pin(t, dev, largest)
	}
	past := measure(t, dev).grown(after)
	for name := range slack() {
		if past[name] == 0 && name != "goroutines" && (name != "the process" || runtime.GOOS == "linux") {
			t.Errorf("%s missed a leak", name)
		}
	}
	runtime.KeepAlive(pixels)
}
