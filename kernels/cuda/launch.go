package cuda

import (
	"cmp"
	"context"
	"fmt"
	"unsafe"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// tileAlign is the multiple of image rows at which a launch's tiles start, so
// that a row has the same place in its tile whatever band it is in.
const tileAlign = 16

// minBlocks is how many blocks keep a multiprocessor busy.
const minBlocks = 4

// pass is one kernel, which makes an image from earlier ones. A primitive is one pass or more.
type pass struct {
	inputs []int
	format raster.Format
	// reads returns the rows of an input that rows of the result depend on.
	reads func(out kernels.Span, height int) kernels.Span
	// joined is how many of the last inputs are those of joins, which read only the rows that they make.
	joined int

	kernel string
	// params points to the Go twin of the kernel's params.
	params unsafe.Pointer
	// A block has that many threads and bytes of shared memory.
	threads, shared int
	// A block makes a tile of width pixels by height rows. A launch may double
	// the height for as long as it is less than maxHeight.
	width, height, maxHeight int
	// align, if set, is a multiple of tileAlign that takes its place.
	align int
	// bySample has width count samples, not pixels.
	bySample bool
	// atOnce has a pass that reads every row make all the rows that a run wants when its first band needs any.
	atOnce bool
	// strip, if set, has a pass finish each strip of that many rows that it begins, as far as the run wants it.
	strip int
	// enqueue, if set, makes those rows in place of one launch over tiles. The lane's planes are
	// set for it. It may do work on the host, borrow memory, and start any number of kernels.
	enqueue func(ctx context.Context, l *lane, p *pass, rows kernels.Span)
	// held, if set, is where the whole result lies already. Such a pass has no kernel.
	held uintptr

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
	dst       plane
	inputs    [kernels.MaxInputs]plane
	tiling    tiling
	arguments [5]unsafe.Pointer
	// written is a sparse product's params, which differ from launch to launch.
	written writtenParams
	// So do those of window sums.
	running runningParams
	sliding slidingParams
	// And those of a tiled convolution's batches.
	tiled tiledParams
	order orderLaunch
	// And those of a rank's batches.
	ranking rankingParams
	// cleared is the twin of Words in src/signal.cu.
	cleared struct {
		first uintptr
		count int32
	}
}

func (v *value) plane(rows kernels.Span) plane {
	f, step := v.format, cmp.Or(v.stride, pitch(v.format))
	return plane{
		origin: v.address - uintptr(v.top*step),
		pitch:  int32(step), width: int32(f.Width), height: int32(f.Height),
		lo: int32(rows.Lo), hi: int32(rows.Hi),
		channels: int32(f.Channels), sample: int32(f.Sample), alpha: int32(f.Alpha),
	}
}

// queue has p make those rows of dst.
func (l *lane) queue(ctx context.Context, p *pass, dst *value, rows kernels.Span) {
	l.launch.dst = dst.plane(rows)
	for i, input := range p.inputs {
		src := &l.values[input]
		l.launch.inputs[i] = src.plane(kernels.Span{Lo: src.wanted.Lo, Hi: src.made})
	}
	if p.enqueue != nil {
		p.enqueue(ctx, l, p, rows)
		l.recycle()
		return
	}
	l.start(p.function, l.tile(p, rows), p.threads, p.shared, p.params)
}

// tile lays p's tiles over those rows, and returns their number.
func (l *lane) tile(p *pass, rows kernels.Span) int {
	across, top := ceil.Div(p.format.Width, p.width), rows.Lo-rows.Lo%max(p.align, tileAlign)
	if p.bySample {
		across = ceil.Div(p.format.RowSamples(), p.width)
	}
	blocks := func(height int) int { return across * ceil.Div(rows.Hi-top, height) }
	height := p.height
	// Taller tiles read fewer rows twice, but there must be enough to fill the card.
	for height < p.maxHeight && blocks(2*height) >= minBlocks*l.device.multiprocessors {
		height *= 2
	}
	l.launch.tiling = tiling{int32(across), int32(top), int32(p.width), int32(height)}
	return blocks(height)
}

// start launches a kernel on the lane's planes and tiling. It copies params before it returns.
func (l *lane) start(function uintptr, blocks, threads, shared int, params unsafe.Pointer) {
	a := &l.launch
	// The driver reads the last only for a kernel that joins several inputs.
	a.arguments = [...]unsafe.Pointer{unsafe.Pointer(&a.dst), unsafe.Pointer(&a.inputs[0]), unsafe.Pointer(&a.tiling), params, unsafe.Pointer(&a.inputs)}
	l.call(cuLaunchKernel, function, uintptr(blocks), 1, 1, uintptr(threads), 1, 1,
		uintptr(shared), l.work, uintptr(unsafe.Pointer(&a.arguments)), 0)
	if r := &l.replays; r.recording != 0 && r.nodes < maxRecorded {
		l.addNode(r.recording, function, blocks, threads, shared)
	}
}

// clear zeroes that many words of 32 bits with the kernel signal_clear.
func (l *lane) clear(function, address uintptr, words int) {
	const threads = 256
	l.launch.cleared.first, l.launch.cleared.count = address, int32(words)
	l.start(function, ceil.Div(words, threads), threads, 0, unsafe.Pointer(&l.launch.cleared))
}

// kernel returns the function of that name, loading its family if need be.
func (l *lane) kernel(name string) uintptr { return l.device.modules.kernel(&l.caller, name) }

// noParams returns the twin of an empty struct, which takes one byte.
func noParams() unsafe.Pointer { return unsafe.Pointer(new(byte)) }

// bytesOf returns the memory of a table of twins.
func bytesOf[T kernels.BandRow | kernels.Tap | patch | stack | butterfly | strand | flatRound | offset | int32 | complex64 | uint16](table []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&table[0])), len(table)*int(unsafe.Sizeof(table[0])))
}

// kernelName returns the name of a kernel's variant for pixels of format f.
func kernelName(base string, f raster.Format) string {
	return fmt.Sprintf("%s_%v_%d", base, f.Sample, f.Channels)
}
