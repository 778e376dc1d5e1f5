// Package kernels is the seam between filters and devices. A filter describes
// its work as a [Graph] of the primitives declared here, and a [Device] compiles
// that graph and runs it. Neither side names the other.
//
// Unless they say otherwise, primitives read and write uint8, uint16 and float32 samples, in 1 to 4
// channels, at any stride. Integer results are rounded to nearest and clamped,
// and NaN becomes 0.
package kernels

import (
	"context"
	"image"

	"github.com/gpuimg/gpuimg/raster"
)

// Device runs graphs of primitives. It is safe for concurrent use.
type Device interface {
	// Name identifies the device to people, as in "cpu (avx2, 8 threads)".
	Name() string
	// StencilReach returns the radius, at most [MaxReach], up to which a
	// [Separable] from format in to samples out beats three [Banded] passes
	// through a coarser grid.
	StencilReach(in raster.Format, out raster.Sample) int
	// TileRows returns the Rows of a [Tiled] whose taps have bounds of that size.
	TileRows(kernel image.Point, in raster.Format) int
	// Cost estimates the seconds that a primitive takes, warm, on an input that is
	// on the device. It is fitted to measurements, most closely for [Stencil], [Separable],
	// [Banded] and [Tiled], which it chooses among. Its constants
	// are fixed and ignore the number of threads, so that results repeat.
	Cost(op Op, in raster.Format) float64
	// Compile prepares a graph of at least one primitive. The graph must not
	// change afterwards.
	Compile(g *Graph) (Program, error)
}

// Program is a compiled graph. It is safe for concurrent use.
type Program interface {
	// Run computes the rows of the graph's output that dst holds, and returns
	// when they are there. The bands must pass [Graph.Check] and must not
	// overlap. A row's bytes depend neither on the band that it is computed in
	// nor on the number of threads. A warm Run allocates nothing.
	Run(ctx context.Context, dst, src Band) error
	// HostBytes estimates the host memory, beyond dst and src, that one Run over
	// that many output rows needs.
	HostBytes(rows int) int64
	// Close releases what the program holds on its device.
	Close() error
}

// Buffer is pixels in memory: a [*raster.Image], which every device accepts, a [Resident]
// of the device that runs or, on a GPU, a *cuda.View of memory that the caller owns.
type Buffer interface {
	Layout() raster.Format
}

// Resident is a buffer in a device's own memory.
type Resident interface {
	Buffer
	// Upload copies src, which has the buffer's format, to the device.
	Upload(ctx context.Context, src *raster.Image) error
	// Download copies the buffer to dst, which has its format.
	Download(ctx context.Context, dst *raster.Image) error
	// Close returns the memory to the device.
	Close() error
}

// Allocator is a device with memory of its own.
type Allocator interface {
	Device
	// Alloc returns a buffer with undefined contents.
	Alloc(f raster.Format) (Resident, error)
}
