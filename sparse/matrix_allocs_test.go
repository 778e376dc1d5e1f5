//go:build !race

package sparse_test

import (
	"runtime"
	"testing"

	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sparse"
)

// The race detector empties pools at random, so it is left out of this file.
func TestHostBytesCoversWhatIsAllocated(t *testing.T) {
	allocated := func() int64 {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int64(stats.TotalAlloc)
	}
	f := grayFloats(1000, 1000)
	dst, src := kernels.Band{Buffer: raster.New(f)}, kernels.Band{Buffer: raster.New(f)}
	for _, target := range []sparse.Target{{Algo: sparse.CSR}, {Algo: sparse.CSR, MaxBytes: 1 << 20}, {Algo: sparse.ACSR}} {
		before := allocated()
		prog := compileProduct(t, cpu.New(cpu.Options{Threads: 2}), boxOf(t, 1), f, target)
		testkit.OK(t, prog.Run(t.Context(), dst, src))
		used, stated := allocated()-before, prog.HostBytes(f.Height)
		if used > stated+1<<20 || stated > 2*used+1<<20 || target.MaxBytes != 0 && stated > target.MaxBytes {
			t.Errorf("%+v: allocated %d bytes, and stated %d", target, used, stated)
		}
	}
}

func TestWarmProductsAllocateNothing(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		f, unshared := grayFloats(300, 100), boxOf(t, 1)
		unshared.NoSharing = true
		dst, src := kernels.Band{Buffer: raster.New(f)}, kernels.Band{Buffer: raster.New(f)}
		for _, op := range []sparse.Operator{boxOf(t, 1), unshared} {
			prog := compileProduct(t, dev, op, f, sparse.Target{})
			if n := testing.AllocsPerRun(10, func() { testkit.OK(t, prog.Run(t.Context(), dst, src)) }); n != 0 {
				t.Errorf("%g allocations", n)
			}
		}
	})
}
