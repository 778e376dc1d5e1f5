package cuda

import (
	"unsafe"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// A primitive that streams may work on up to mappedBytes of pinned memory where
// it lies. That saves the copy engine's start, which costs more than so short a copy.
const (
	mappedBytes = 1 << 20
	// mappedAlign is what kernels may assume of an image's first byte.
	mappedAlign = 128
)

// streams reports whether a primitive reads each byte of its input once and only writes its result, both in wide runs.
func streams(op kernels.Op) bool {
	switch op := op.(type) {
	case kernels.Convert:
		return true
	case kernels.Fourier:
		return !op.Real && !op.Columns
	}
	return false
}

// rectangle is CUDA_MEMCPY2D of cuda.h, and corner either of its ends.
type (
	rectangle struct {
		from, to      corner
		width, height int
	}
	corner struct {
		x, y                int
		kind                int32
		host, device, array uintptr
		pitch               int
	}
)

// isDense reports whether m is laid out as on the device, with no padding that belongs to other pixels.
func isDense(m *raster.Image) bool {
	return m.RowBytes() == pitch(m.Format) && (m.Stride == m.RowBytes() || m.Height == 1)
}

// mapped returns an address at which kernels can use the image with no copy by the GPU, or 0.
func (r *ring) mapped() uintptr {
	switch first := addressOf(r.image.Pix); {
	case r.size > mappedBytes:
		return 0
	case r.pin == nil:
		return r.slots[0].memory
	case isDense(&r.image) && first%mappedAlign == 0:
		return r.pin.mapped + (first - addressOf(r.pin.pages))
	}
	return 0
}

// copyPinned queues the copy of a pinned image's first rows, less those that earlier calls have.
func (r *ring) copyPinned(l *lane, rows int, direction entry, stream uintptr) {
	step, count := pitch(r.image.Format), rows-r.rows
	if count <= 0 {
		return
	}
	host, device := addressOf(r.image.Row(r.rows)), r.address+uintptr(r.rows*step)
	r.rows = rows
	if count == 1 || isDense(&r.image) {
		l.copyBytes(direction, host, device, count*r.image.RowBytes(), stream)
		return
	}
	from, to := corner{kind: memoryHost, host: host, pitch: r.image.Stride}, onDevice(device, step)
	if direction == cuMemcpyDtoHAsync {
		from, to = to, from
	}
	l.copyRows(from, to, r.image.WithHeight(count), stream)
}

func onDevice(address uintptr, pitch int) corner {
	return corner{kind: memoryDevice, device: address, pitch: pitch}
}

// down returns the corner that many rows lower on the device.
func (c corner) down(rows int) corner {
	c.device += uintptr(rows * c.pitch)
	return c
}

// copyRows queues the copy of an image's pixels, and of none of its padding.
func (l *lane) copyRows(from, to corner, f raster.Format, stream uintptr) {
	l.rectangle = rectangle{from, to, f.RowBytes(), f.Height}
	l.call(cuMemcpy2DAsync, uintptr(unsafe.Pointer(&l.rectangle)), stream)
}

func (c *caller) copyBytes(direction entry, host, device uintptr, size int, stream uintptr) {
	to, from := device, host
	if direction == cuMemcpyDtoHAsync {
		to, from = from, to
	}
	c.call(direction, to, from, uintptr(size), stream)
}
