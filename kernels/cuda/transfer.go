package cuda

import (
	"context"
	"sync"
	"unsafe"

	"github.com/gpuimg/gpuimg/internal/ceil"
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

// ring moves one image between the host and the device. A pinned image goes straight. Any other goes in
// chunks of slotBytes, which need not be whole rows. A chunk takes two moves, to its slot and from it.
type ring struct {
	stream uintptr
	slots  [ringSlots]slot

	image   raster.Image
	address uintptr
	size    int
	// filled and emptied count the chunks whose first and second moves have begun.
	filled, emptied int
	// pin is set if the image is pinned. Then rows counts those whose copy has begun.
	pin  *Pinned
	rows int
}

// start begins a transfer between image and the device memory at address.
func (r *ring) start(l *lane, image raster.Image, address uintptr) {
	r.open(l, image)
	r.address = address
}

// open prepares a transfer that has no address yet.
func (r *ring) open(l *lane, image raster.Image) {
	if l.device.attached {
		// The caller's copies on the stream may still be using the image.
		l.call(cuStreamSynchronize, l.work)
	}
	r.image, r.size, r.pin = image, pitch(image.Format)*image.Height, l.device.pins.hold(&image)
	r.filled, r.emptied, r.rows = 0, 0, 0
	l.ensure(&r.stream, cuStreamCreate, streamNonBlocking)
	for i := range slotsFor(image.Format) {
		l.ensure(&r.slots[i].moved, cuEventCreate, eventDisableTiming)
		if r.pin == nil {
			l.ensure(&r.slots[i].memory, cuMemAllocHost, slotBytes)
		}
	}
}

// isShort reports whether the image is one chunk. That has nothing to overlap with,
// so it moves on the kernels' stream, with no events.
func (r *ring) isShort() bool { return r.size <= slotBytes }

// moveShort queues the GPU's copy of a short image, unless kernels use it where it lies.
func (r *ring) moveShort(l *lane, direction entry) {
	switch r.filled = 1; {
	case r.address == r.mapped():
	case r.pin != nil:
		r.copyPinned(l, r.image.Height, direction, l.work)
	default:
		l.copyBytes(direction, r.slots[0].memory, r.address, r.size, l.work)
	}
}

// stageShort makes the host's copy of a short image, unless it is pinned.
func (r *ring) stageShort(l *lane, toImage bool) {
	if r.pin == nil {
		r.startCopy(l, 0, toImage)
		r.await(l, &r.slots[0])
	}
}

// slotsFor returns how many slots the transfer of an image uses.
func slotsFor(f raster.Format) int { return min(ceil.Div(pitch(f)*f.Height, slotBytes), ringSlots) }

func (r *ring) chunks() int { return ceil.Div(r.size, slotBytes) }

func (r *ring) chunk(n int) (s *slot, offset, size int) {
	return &r.slots[n%ringSlots], n * slotBytes, min(slotBytes, r.size-n*slotBytes)
}

// stage starts the host's copy of chunk n, once the GPU is done with its slot.
func (r *ring) stage(l *lane, n int, toImage bool) {
	l.call(cuEventSynchronize, r.slots[n%ringSlots].moved)
	r.startCopy(l, n, toImage)
}

func (r *ring) startCopy(l *lane, n int, toImage bool) {
	if s, offset, size := r.chunk(n); l.err == nil {
		pinned := unsafe.Slice(*(**byte)(unsafe.Pointer(&s.memory)), size)
		l.device.copiers.start(staging{&r.image, pinned, offset, toImage, &s.staged})
	}
}

// move queues the GPU's copy of chunk n, once the copiers are done with its slot.
func (r *ring) move(l *lane, n int, direction entry) (event uintptr) {
	s, offset, size := r.chunk(n)
	r.await(l, s)
	l.copyBytes(direction, s.memory, r.address+uintptr(offset), size, r.stream)
	l.call(cuEventRecord, s.moved, r.stream)
	return s.moved
}

// await waits for the host's copy to or from a slot. In a long transfer, helping would keep the GPU waiting.
func (r *ring) await(l *lane, s *slot) {
	if r.size <= helpedBytes {
		l.device.copiers.help()
	}
	s.staged.Wait()
}

// wait waits for the copies that are not on the kernels' stream.
func (r *ring) wait(l *lane) {
	if r.isShort() {
		return
	}
	for i := range r.slots {
		r.await(l, &r.slots[i])
	}
	l.always(cuStreamSynchronize, r.stream)
}

// close lets go of the image.
func (r *ring) close() {
	if r.pin != nil {
		r.pin.life.drop()
	}
	r.image, r.size, r.pin, r.filled = raster.Image{}, 0, nil, 0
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
	switch {
	case u.isShort():
		if u.filled == 0 {
			u.stageShort(l, false)
			u.moveShort(l, cuMemcpyHtoDAsync)
		}
	case u.pin != nil:
		u.copyPinned(l, rows, cuMemcpyHtoDAsync, u.stream)
		l.call(cuEventRecord, u.slots[0].moved, u.stream)
		l.call(cuStreamWaitEvent, l.work, u.slots[0].moved, 0)
	default:
		u.sendChunks(ctx, l, rows)
	}
}

func (u *uploader) sendChunks(ctx context.Context, l *lane, rows int) {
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
	if d.isShort() {
		if rows == d.image.Height {
			d.moveShort(l, cuMemcpyDtoHAsync)
		}
		return
	}
	l.call(cuEventRecord, l.worked, l.work)
	l.call(cuStreamWaitEvent, d.stream, l.worked, 0)
	if d.pin != nil {
		d.copyPinned(l, rows, cuMemcpyDtoHAsync, d.stream)
	} else {
		d.receiveChunks(ctx, l, rows)
	}
}

// deliver completes a short download, once the kernels' stream is idle.
func (d *downloader) deliver(l *lane) {
	if d.isShort() && d.filled > 0 {
		d.stageShort(l, true)
	}
}

func (d *downloader) receiveChunks(ctx context.Context, l *lane, rows int) {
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
