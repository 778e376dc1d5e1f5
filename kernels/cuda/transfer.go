package cuda

import (
	"context"
	"sync"
	"unsafe"

	"github.com/gpuimg/gpuimg/raster"
)

// Each direction of each lane has a ring of pinned slots, allocated as they are first needed.
const (
	ringSlots = 8
	slotBytes = 4 << 20
	// gpuSlots of them are left to the GPU, so that the host seldom waits for it.
	gpuSlots = 3
)

// slot is pinned memory that the copiers and the GPU use in turn.
type slot struct {
	memory uintptr
	// moved is an event that follows the GPU's use, and staged the copiers'.
	moved  uintptr
	staged sync.WaitGroup
}

// ring moves one image between the host and the device in chunks of slotBytes,
// which need not be whole rows. A chunk takes two moves, to its slot and from it.
type ring struct {
	stream uintptr
	slots  [ringSlots]slot

	image   raster.Image
	address uintptr
	size    int
	// filled and emptied count the chunks whose first and second moves have begun.
	filled, emptied int
}

// start begins a transfer between image and the device memory at address.
func (r *ring) start(l *lane, image raster.Image, address uintptr) {
	l.ensure(&r.stream, cuStreamCreate, streamNonBlocking)
	r.image, r.address, r.size = image, address, pitch(image.Format)*image.Height
	r.filled, r.emptied = 0, 0
	for i := range slotsFor(image.Format) {
		l.ensure(&r.slots[i].memory, cuMemAllocHost, slotBytes)
		l.ensure(&r.slots[i].moved, cuEventCreate, eventDisableTiming)
	}
}

// slotsFor returns how many slots the transfer of an image uses.
func slotsFor(f raster.Format) int { return min(ceilDiv(pitch(f)*f.Height, slotBytes), ringSlots) }

func (r *ring) chunks() int { return ceilDiv(r.size, slotBytes) }

func (r *ring) chunk(n int) (s *slot, offset, size int) {
	return &r.slots[n%ringSlots], n * slotBytes, min(slotBytes, r.size-n*slotBytes)
}

// stage starts the host's copy of chunk n, once the GPU is done with its slot.
func (r *ring) stage(l *lane, n int, toImage bool) {
	s, offset, size := r.chunk(n)
	if l.call(cuEventSynchronize, s.moved); l.err == nil {
		pinned := unsafe.Slice(*(**byte)(unsafe.Pointer(&s.memory)), size)
		l.device.copiers.start(staging{&r.image, pinned, offset, toImage, &s.staged})
	}
}

// move queues the GPU's copy of chunk n, once the copiers are done with its slot.
func (r *ring) move(l *lane, n int, direction entry) (event uintptr) {
	s, offset, size := r.chunk(n)
	s.staged.Wait()
	to, from := r.address+uintptr(offset), s.memory
	if direction == cuMemcpyDtoHAsync {
		to, from = from, to
	}
	l.call(direction, to, from, uintptr(size), r.stream)
	l.call(cuEventRecord, s.moved, r.stream)
	return s.moved
}

// finish waits for all copies and lets go of the image.
func (r *ring) finish(c *caller) {
	if r.size == 0 {
		return
	}
	for i := range r.slots {
		r.slots[i].staged.Wait()
	}
	c.always(cuStreamSynchronize, r.stream)
	r.image, r.size = raster.Image{}, 0
}

func (r *ring) destroy(c *caller) {
	for i := range r.slots {
		c.discard(r.slots[i].memory, cuMemFreeHost)
		c.discard(r.slots[i].moved, cuEventDestroy)
	}
	c.discard(r.stream, cuStreamDestroy)
}

type uploader struct{ ring }

// send makes later kernels of the lane wait for the image's first rows.
func (u *uploader) send(ctx context.Context, l *lane, rows int) {
	for u.emptied*slotBytes < rows*pitch(u.image.Format) && l.proceeds(ctx) {
		for ; u.filled < min(u.emptied+ringSlots-gpuSlots, u.chunks()); u.filled++ {
			u.stage(l, u.filled, false)
		}
		l.call(cuStreamWaitEvent, l.work, u.move(l, u.emptied, cuMemcpyHtoDAsync), 0)
		u.emptied++
	}
}

type downloader struct{ ring }

// receive starts to fetch the image's first rows, which the lane's queued kernels
// make. The end of a chunk waits for a later call, unless rows is all of them.
func (d *downloader) receive(ctx context.Context, l *lane, rows int) {
	l.call(cuEventRecord, l.worked, l.work)
	l.call(cuStreamWaitEvent, d.stream, l.worked, 0)
	ready := rows * pitch(d.image.Format) / slotBytes
	if rows == d.image.Height {
		ready = d.chunks()
	}
	for d.filled < ready && l.proceeds(ctx) {
		d.move(l, d.filled, cuMemcpyDtoHAsync)
		d.filled++
		d.unstage(l, d.filled-gpuSlots)
	}
	if rows == d.image.Height {
		d.unstage(l, d.filled)
	}
}

func (d *downloader) unstage(l *lane, chunks int) {
	for ; d.emptied < chunks; d.emptied++ {
		d.stage(l, d.emptied, true)
	}
}

// proceeds reports whether the call has neither failed nor been cancelled.
func (c *caller) proceeds(ctx context.Context) bool {
	c.fail(ctx.Err())
	return c.err == nil
}
