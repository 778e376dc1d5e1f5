package cuda

import (
	"context"
	"fmt"
	"sync"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// rowWord is the bytes in a word of a row. Kernels rely on rows that start on a
// word, and read and write all of the last.
const rowWord = 16

// pitch returns the distance between rows in the device's own memory. Long ones start on a cache line.
func pitch(f raster.Format) int {
	if f.RowBytes() < 1024 {
		return ceil.To(f.RowBytes(), rowWord)
	}
	return ceil.To(f.RowBytes(), 128)
}

// lifetime lets Close wait for the calls that use a buffer, a program or a pinned image.
type lifetime struct {
	mu     sync.RWMutex
	closed bool
}

// tryHold keeps the object open until drop, if it is. It never waits: only Close takes the write lock.
func (t *lifetime) tryHold() bool {
	if !t.mu.TryRLock() {
		return false
	}
	open := !t.closed
	if !open {
		t.drop()
	}
	return open
}

func (t *lifetime) hold(what string) error {
	if t.tryHold() {
		return nil
	}
	return fmt.Errorf("%w: the %s is closed", fault.ErrParameter, what)
}

func (t *lifetime) drop() { t.mu.RUnlock() }

// end frees the object's memory the first time that it is called.
func (t *lifetime) end(free func() error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return nil
	}
	t.closed = true
	return free()
}

// buffer is pixels in device memory.
type buffer struct {
	lifetime
	device *Device
	format raster.Format
	memory block
}

// Alloc returns a buffer with undefined contents. If the card or [MaxMemory] has no room, the
// error wraps [fault.ErrTooLarge] and the device stays usable.
func (d *Device) Alloc(f raster.Format) (kernels.Resident, error) {
	if err := f.Validate(); err != nil {
		return nil, err
	}
	b := &buffer{device: d, format: f}
	err := d.useOrWait(context.Background(), false, func(l *lane) { b.memory = d.memory.take(&l.caller, pitch(f)*f.Height) })
	if err != nil {
		return nil, err
	}
	return b, nil
}

func (b *buffer) Layout() raster.Format { return b.format }

func (b *buffer) Upload(ctx context.Context, src *raster.Image) error {
	return b.transfer(ctx, src, func(l *lane) {
		l.up.start(l, *src, b.memory.address)
		l.up.send(ctx, l, src.Height)
	})
}

func (b *buffer) Download(ctx context.Context, dst *raster.Image) error {
	return b.transfer(ctx, dst, func(l *lane) {
		l.down.start(l, *dst, b.memory.address)
		l.down.receive(ctx, l, dst.Height)
	})
}

func (b *buffer) transfer(ctx context.Context, host *raster.Image, job func(*lane)) error {
	if err := kernels.CheckBuffer(host); err != nil {
		return err
	}
	if host.Format != b.format {
		return fmt.Errorf("%w: the image is %v, but the GPU buffer is %v", fault.ErrParameter, host.Format, b.format)
	}
	if err := b.hold("GPU buffer"); err != nil {
		return err
	}
	defer b.drop()
	return b.device.use(ctx, job)
}

func (b *buffer) Close() error { return b.end(func() error { return b.device.release(b.memory) }) }
