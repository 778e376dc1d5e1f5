package cuda

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// View is pixels in device memory that the caller owns. A *View can be the source or the
// destination of a run, on a device in the context that allocated it. Each run checks that all
// its rows lie within one such allocation, and that it shares no pixel with the other view.
//
// Any address and pitch work. Kernels move whole 16-byte words, so they use the memory with no
// copy if both are multiples of 16, the last row's last word lies within the allocation, and, in a
// destination, rows are whole words or Padded is set. Any other view costs one copy on the card.
type View struct {
	Format raster.Format
	// Address is the CUdeviceptr of the first pixel.
	Address uintptr
	// Pitch is the bytes from one row to the next: at least a row's, and less than 2^31.
	Pitch int
	// Padded lets a run overwrite up to 15 bytes after each row of a destination. Set it for
	// a whole image from cuMemAllocPitch, and never for a part of a wider image.
	Padded bool
}

// Layout returns the view's format.
func (v *View) Layout() raster.Format {
	if v == nil {
		return raster.Format{}
	}
	return v.Format
}

// extent returns the bytes from the first pixel to the end of the last row, if rows are that long.
func (v *View) extent(rowBytes int) uintptr { return uintptr((v.Format.Height-1)*v.Pitch + rowBytes) }

// isDirect reports whether kernels may use v where it lies, given the bytes from there to its allocation's end.
func (v *View) isDirect(room uintptr, written bool) bool {
	words := ceil.To(v.Format.RowBytes(), rowWord)
	return v.Address%rowWord == 0 && v.Pitch%rowWord == 0 && v.extent(words) <= room &&
		(!written || v.Padded || words == v.Format.RowBytes())
}

// overlaps reports whether two views may share a byte. It is exact if they have one pitch.
func (v *View) overlaps(later *View) bool {
	if later.Address < v.Address {
		return later.overlaps(v)
	}
	gap := later.Address - v.Address
	if gap >= v.extent(v.Format.RowBytes()) || v.Pitch != later.Pitch {
		return gap < v.extent(v.Format.RowBytes())
	}
	column := int(gap) % v.Pitch
	return column < v.Format.RowBytes() || column+later.Format.RowBytes() > v.Pitch
}

// region is a view that has passed its checks.
type region struct {
	View
	// direct says that kernels use it where it lies.
	direct bool
}

// admit checks the views among a run's buffers, and puts regions in their place. It does so on
// every run because a kernel that strays from an allocation ruins the whole context.
func (l *lane) admit(dst, src kernels.Band) (_, _ kernels.Band) {
	from, readsView := src.Buffer.(*View)
	if readsView {
		l.source = region{*from, from.isDirect(l.locate("source", from), false)}
		src.Buffer = &l.source
	}
	if to, ok := dst.Buffer.(*View); ok {
		l.destination = region{*to, to.isDirect(l.locate("destination", to), true)}
		dst.Buffer = &l.destination
		if readsView && l.err == nil && to.overlaps(from) {
			l.fail(fmt.Errorf("%w: the source and the destination overlap; give each its own memory", fault.ErrParameter))
		}
	}
	return dst, src
}

// locate returns the bytes from v's first pixel to the end of its allocation, and fails unless the device can use v.
func (l *lane) locate(role string, v *View) (room uintptr) {
	found := l.query.ask(&l.caller, v.Address)
	room = found.start + found.size - v.Address
	var cause string
	switch row := v.Format.RowBytes(); {
	case v.Pitch < row || v.Pitch > math.MaxInt32:
		cause = fmt.Sprintf("has a pitch of %d bytes; give %d to %d", v.Pitch, row, math.MaxInt32)
	case found.kind != memoryDevice:
		cause = "is not device memory; allocate it on the GPU, or pass host pixels as a *raster.Image"
	// Memory from a stream-ordered pool or a virtual mapping has a card but no context.
	case found.context != 0 && found.context != l.device.context, int(found.ordinal) != l.device.info.Ordinal:
		cause = "belongs to another CUDA context; attach a device to that one"
	case v.extent(row) > room:
		cause = fmt.Sprintf("needs %d bytes, but its allocation ends after %d; check its format and pitch", v.extent(row), room)
	default:
		return room
	}
	l.fail(fmt.Errorf("%w: the %s at %#x %s", fault.ErrParameter, role, v.Address, cause))
	return 0
}

// allocation is what the driver knows of the memory at an address. Its kind is 0 if there is none.
type allocation struct {
	context, start, size uintptr
	kind, ordinal        int32
}

// pointerQuery holds the arguments and results of cuPointerGetAttributes.
type pointerQuery struct {
	attributes [5]int32
	results    [5]unsafe.Pointer
	found      allocation
}

func (q *pointerQuery) ask(c *caller, address uintptr) allocation {
	a := &q.found
	*q = pointerQuery{
		attributes: [...]int32{pointerContext, pointerRangeStart, pointerRangeSize, pointerMemoryType, pointerOrdinal},
		results:    [...]unsafe.Pointer{unsafe.Pointer(&a.context), unsafe.Pointer(&a.start), unsafe.Pointer(&a.size), unsafe.Pointer(&a.kind), unsafe.Pointer(&a.ordinal)},
	}
	if address != 0 {
		c.call(cuPointerGetAttributes, uintptr(len(q.attributes)), uintptr(unsafe.Pointer(&q.attributes)), uintptr(unsafe.Pointer(&q.results)), address)
	}
	return *a
}

// copyIn fills v from src, if that is a region that kernels cannot read.
func (l *lane) copyIn(v *value, src kernels.Band) {
	if theirs, ok := v.twinIn(src); ok {
		l.place(v)
		l.copyRows(theirs, onDevice(v.address, pitch(v.format)), v.format.WithHeight(v.wanted.Len()), l.work)
	}
}

// copyOut fills dst from v, if that is a region that kernels cannot write.
func (l *lane) copyOut(dst kernels.Band, v *value) {
	if theirs, ok := v.twinIn(dst); ok {
		l.copyRows(onDevice(v.address, pitch(v.format)), theirs, v.format.WithHeight(v.wanted.Len()), l.work)
	}
}

// twinIn returns where v's wanted rows start in b, if they must be copied from or to there.
func (v *value) twinIn(b kernels.Band) (corner, bool) {
	r, ok := b.Buffer.(*region)
	if !ok || r.direct || v.wanted.Len() == 0 {
		return corner{}, false
	}
	return onDevice(r.Address, r.Pitch).down(v.wanted.Lo - b.Top), true
}
