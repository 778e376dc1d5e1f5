// Package cuda runs primitives on an NVIDIA GPU of compute capability 8.0 or
// later. It opens the driver at run time and carries its own kernels, so it
// needs neither cgo nor the CUDA toolkit.
//
// The kernels are in src, one file for each family, and build.sh compiles them
// into fatbin. To add a primitive, write its kernels with the KERNEL macro and a
// Go function that describes their passes, and call that from passesOf. Memory,
// bands, transfers and launches are shared.
package cuda

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
)

// maxLanes is how many calls use a device at once. Others wait their turn.
const maxLanes = 4

// Device is one GPU. It is safe for concurrent use.
type Device struct {
	info            Info
	driver          *driver
	card, context   uintptr
	multiprocessors int

	memory  pool
	modules modules
	copiers copiers

	// turns holds a token for each lane in use.
	turns   chan struct{}
	closing chan struct{}
	close   func() error

	mu sync.Mutex
	// idle is a stack, so that calls made one at a time all share one lane's pinned memory.
	idle []*lane
}

var _ kernels.Allocator = (*Device)(nil)

// Open starts the card with that ordinal, in its primary context. If there is no
// driver or no such card, or either is too old, the error wraps [fault.ErrNoDevice].
func Open(ordinal int) (*Device, error) {
	c, err := startDriver()
	if err != nil {
		return nil, err
	}
	cards, err := c.cards()
	if err != nil {
		return nil, err
	}
	info, err := choose(cards, ordinal, int(c.get(cuDriverGetVersion)))
	if err != nil {
		return nil, err
	}
	d := &Device{info: info, driver: c.driver, turns: make(chan struct{}, maxLanes), closing: make(chan struct{})}
	d.card = c.get(cuDeviceGet, uintptr(ordinal))
	d.multiprocessors = c.attribute(d.card, attributeMultiprocessors)
	d.modules = modules{maxShared: c.attribute(d.card, attributeSharedOptIn), loaded: map[string]module{}}
	d.context = c.get(cuDevicePrimaryCtxRetain, d.card)
	if c.err != nil {
		return nil, c.err
	}
	d.memory = pool{limit: int(info.Memory / idleShare), owned: map[uintptr]struct{}{}}
	d.copiers = startCopiers()
	d.close = sync.OnceValue(d.shutDown)
	return d, nil
}

// Name identifies the device to people, as in "gpu:0 (NVIDIA H100 80GB HBM3)".
func (d *Device) Name() string { return fmt.Sprintf("gpu:%d (%s)", d.info.Ordinal, d.info.Name) }

// Close waits for calls in progress and frees all that the device holds, its
// buffers and programs too. Using any of them afterwards returns [fault.ErrNoDevice].
func (d *Device) Close() error { return d.close() }

func (d *Device) shutDown() error {
	close(d.closing)
	for range maxLanes {
		d.turns <- struct{}{}
	}
	close(d.copiers)
	c := &caller{driver: d.driver}
	c.bind(d.context)
	for _, l := range d.idle {
		l.destroy(c)
	}
	d.modules.unload(c)
	d.memory.destroy(c)
	c.unbind()
	c.always(cuDevicePrimaryCtxRelease, d.card)
	return c.err
}

// use runs job on a lane of its own, and returns once the GPU has done all that job queued.
func (d *Device) use(ctx context.Context, job func(*lane)) error {
	if err := d.waitTurn(ctx); err != nil {
		return err
	}
	l := d.takeLane()
	defer d.returnLane(l)
	l.bind(d.context)
	defer l.unbind()
	if l.prepare(); l.err == nil {
		job(l)
	}
	l.finish()
	return l.err
}

func (d *Device) waitTurn(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if !d.isClosed() {
		select {
		case d.turns <- struct{}{}:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-d.closing:
		}
	}
	return fmt.Errorf("%w: the device is closed", fault.ErrNoDevice)
}

func (d *Device) isClosed() bool {
	select {
	case <-d.closing:
		return true
	default:
		return false
	}
}

// release returns blocks to the pool. Closing the device has freed them already.
func (d *Device) release(blocks ...block) error {
	err := d.use(context.Background(), func(l *lane) { l.borrowed = append(l.borrowed, blocks...) })
	if d.isClosed() {
		return nil
	}
	return err
}

func (d *Device) takeLane() *lane {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.idle) == 0 {
		return &lane{caller: caller{driver: d.driver}, device: d}
	}
	l := d.idle[len(d.idle)-1]
	d.idle = d.idle[:len(d.idle)-1]
	return l
}

func (d *Device) returnLane(l *lane) {
	l.err = nil
	d.mu.Lock()
	d.idle = append(d.idle, l)
	d.mu.Unlock()
	<-d.turns
}

// bind makes a context current. That is a property of the OS thread, so the
// goroutine stays on its thread until unbind.
func (c *caller) bind(context uintptr) {
	runtime.LockOSThread()
	c.call(cuCtxPushCurrent, context)
}

// unbind gives the thread back the context that it had.
func (c *caller) unbind() {
	c.always(cuCtxPopCurrent, 0)
	runtime.UnlockOSThread()
}
