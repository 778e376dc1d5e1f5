package cuda

import (
	"fmt"
	"unsafe"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// tileAlign is the multiple of image rows at which a launch's tiles start, so
// that a row has the same place in its tile whatever band it is in.
const tileAlign = 16

// minBlocks is how many blocks keep a multiprocessor busy.
const minBlocks = 4

// pass is one kernel, which makes an image from an earlier one. A primitive is one pass or more.
type pass struct {
	input  int
	format raster.Format
	// reads returns the input rows that rows of the result depend on.
	reads func(out kernels.Span, height int) kernels.Span

	kernel string
	// params points to the Go twin of the kernel's last argument.
	params unsafe.Pointer
	// A block has that many threads and bytes of shared memory.
	threads, shared int
	// A block makes a tile of width pixels by height rows. A launch may double
	// the height for as long as it is less than maxHeight.
	width, height, maxHeight int

	function uintptr
}

// plane is the twin of Plane in src/plane.cuh.
type plane struct {
	origin                  uintptr
	pitch, width, height    int32
	lo, hi                  int32
	channels, sample, alpha int32
}

// tiling is the twin of Tiling in src/plane.cuh.
type tiling struct{ across, top, width, height int32 }

// launch holds a kernel's arguments while the driver copies them.
type launch struct {
	dst, src  plane
	tiling    tiling
	arguments [4]unsafe.Pointer
}

// value is the rows of an image that one run keeps on the device.
type value struct {
	format raster.Format
	// address is that of row top.
	address uintptr
	top     int
	// wanted is the rows that the run needs, and next those that its current band does.
	wanted, next kernels.Span
	// made is the first wanted row that is not yet queued.
	made int
}

func (v *value) plane(rows kernels.Span) plane {
	f := v.format
	return plane{
		origin: v.address - uintptr(v.top*pitch(f)),
		pitch:  int32(pitch(f)), width: int32(f.Width), height: int32(f.Height),
		lo: int32(rows.Lo), hi: int32(rows.Hi),
		channels: int32(f.Channels), sample: int32(f.Sample), alpha: int32(f.Alpha),
	}
}

// queue launches p to make those rows of dst.
func (l *lane) queue(p *pass, dst, src *value, rows kernels.Span) {
	across, top := ceilDiv(p.format.Width, p.width), rows.Lo/tileAlign*tileAlign
	blocks := func(height int) int { return across * ceilDiv(rows.Hi-top, height) }
	height := p.height
	// Taller tiles read fewer rows twice, but there must be enough to fill the card.
	for height < p.maxHeight && blocks(2*height) >= minBlocks*l.device.multiprocessors {
		height *= 2
	}
	a := &l.launch
	a.dst, a.src = dst.plane(rows), src.plane(kernels.Span{Lo: src.wanted.Lo, Hi: src.made})
	a.tiling = tiling{int32(across), int32(top), int32(p.width), int32(height)}
	a.arguments = [...]unsafe.Pointer{unsafe.Pointer(&a.dst), unsafe.Pointer(&a.src), unsafe.Pointer(&a.tiling), p.params}
	l.call(cuLaunchKernel, p.function, uintptr(blocks(height)), 1, 1, uintptr(p.threads), 1, 1,
		uintptr(p.shared), l.work, uintptr(unsafe.Pointer(&a.arguments)), 0)
}

// kernelName returns the name of a kernel's variant for pixels of format f.
func kernelName(base string, f raster.Format) string {
	return fmt.Sprintf("%s_%v_%d", base, f.Sample, f.Channels)
}
