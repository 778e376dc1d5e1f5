// Package cpu runs graphs of primitives on the host's cores, with the widest
// vector instructions that it has.
//
// A graph is cut into passes. A pass is a run of neighbouring primitives that
// threads compute tile by tile, with the values between them in cache. Only
// the value at the end of a pass is held for the whole band.
package cpu

import (
	"fmt"
	"runtime"

	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/raster"
)

// Tier is a family of vector instructions.
type Tier = simd.Tier

// The tiers, whose names are "go", "neon", "avx2" and "avx512".
const (
	Go     = simd.Go
	NEON   = simd.NEON
	AVX2   = simd.AVX2
	AVX512 = simd.AVX512
)

// Tiers returns the tiers that this machine and build can run, lowest first.
func Tiers() []Tier { return simd.Tiers() }

// Options limits what a [Device] uses. The zero value uses all there is.
type Options struct {
	// Threads is the most goroutines that one Run works on. Below 1, it is GOMAXPROCS.
	Threads int
	// Tier is the highest tier to use. One that the machine lacks is never used.
	Tier Tier
}

// Device is a [kernels.Device] whose buffers are [*raster.Image] values. It holds
// no memory, and the goroutines of a Run end just after it, so it is cheap to make and needs no closing.
type Device struct {
	threads  int
	routines *simd.Set
}

// New returns a device.
func New(o Options) *Device {
	if o.Threads < 1 {
		o.Threads = runtime.GOMAXPROCS(0)
	}
	return &Device{threads: o.Threads, routines: simd.For(o.Tier)}
}

// Name gives the tier and the threads, as in "cpu (avx2, 8 threads)".
func (d *Device) Name() string {
	if d.threads == 1 {
		return fmt.Sprintf("cpu (%v, 1 thread)", d.routines.Tier())
	}
	return fmt.Sprintf("cpu (%v, %d threads)", d.routines.Tier(), d.threads)
}

// StencilReach returns the radius up to which a [kernels.Separable] beats three
// [kernels.Banded] passes.
func (d *Device) StencilReach(raster.Format, raster.Sample) int {
	if d.routines.Tier() == Go {
		return 12
	}
	// A grid of every second sample draws level here, in float32 and in 16-bit lanes.
	return simd.MaxFixedReach
}
