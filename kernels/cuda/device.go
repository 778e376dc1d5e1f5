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
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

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
	// attached says that the context is the caller's, as is stream, on which all lanes then work.
	attached bool
	stream   uintptr

	// memory is the card's, and host the pinned memory that stands in when that is full.
	memory, host *pool
	pins         pins
	modules      modules
	copiers      copiers
	// programs counts those compiled.
	programs atomic.Uint64

	// turns holds a token for each lane in use.
	turns chan struct{}
	// solo holds a token while a call gathers or has all the turns.
	solo    chan struct{}
	closing chan struct{}
	close   func() error

	mu sync.Mutex
	// idle is a stack, so that calls made one at a time all share one lane's pinned memory.
	idle []*lane
}

var _ kernels.Allocator = (*Device)(nil)

// Open starts the card with that ordinal, in its primary context. If there is no
// driver or no such card, or either is too old, the error wraps [fault.ErrNoDevice].
func Open(ordinal int, options ...Option) (*Device, error) {
	return open(options, func(c *caller, d *Device) {
		d.identify(c, ordinal)
		d.context = c.get(cuDevicePrimaryCtxRetain, d.card)
	})
}

// Attach returns a device that works in the caller's CUcontext, and queues its kernels on the
// caller's CUstream of that context; 0 is the default stream. Each call follows what was queued on
// the stream before it, and returns once the stream has done both.
//
// Both stay the caller's, and must outlive the device: Close frees only what the device made.
// Calls may come from any thread, and leave its current context as it was.
func Attach(context, stream uintptr, options ...Option) (*Device, error) {
	if context == 0 {
		return nil, fmt.Errorf("%w: the CUDA context is null; create or retain one first", fault.ErrParameter)
	}
	return open(options, func(c *caller, d *Device) {
		d.context, d.stream, d.attached = context, stream, true
		c.bind(context)
		defer c.unbind()
		if c.contextOf(stream) != context {
			c.fail(fmt.Errorf("%w: the CUDA stream belongs to another context; create it in this one", fault.ErrParameter))
		}
		// A CUdevice is its card's ordinal.
		d.identify(c, int(c.get(cuCtxGetDevice)))
	})
}

// open returns a device once enter has found its card and context.
func open(options []Option, enter func(*caller, *Device)) (*Device, error) {
	limits, err := limitsOf(options)
	if err != nil {
		return nil, err
	}
	c, err := startDriver()
	if err != nil {
		return nil, err
	}
	d := &Device{driver: c.driver, turns: make(chan struct{}, maxLanes), solo: make(chan struct{}, 1), closing: make(chan struct{})}
	if enter(c, d); c.err != nil {
		return nil, c.err
	}
	d.memory, d.host = limits.pools(d.info.Memory)
	d.copiers = startCopiers()
	d.close = sync.OnceValue(d.shutDown)
	// The collector must leave pinned images alone while the driver has them, even if nobody closes the device.
	go func() { <-d.closing }()
	return d, nil
}

// identify reads the properties of the card with that ordinal, and fails if the kernels cannot run on it.
func (d *Device) identify(c *caller, ordinal int) {
	cards, err := c.cards()
	if err == nil {
		d.info, err = choose(cards, ordinal, int(c.get(cuDriverGetVersion)))
	}
	c.fail(err)
	d.card = c.get(cuDeviceGet, uintptr(ordinal))
	d.multiprocessors = c.attribute(d.card, attributeMultiprocessors)
	d.modules = modules{maxShared: c.attribute(d.card, attributeSharedOptIn), loaded: map[string]module{}}
}

// Name identifies the device to people, as in "gpu:0 (NVIDIA H100 80GB HBM3)".
func (d *Device) Name() string { return fmt.Sprintf("gpu:%d (%s)", d.info.Ordinal, d.info.Name) }

// Close waits for calls in progress and frees all that the device holds, its
// buffers and programs too. Using any of them afterwards returns [fault.ErrNoDevice].
// Its pinned images become ordinary ones.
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
	d.pins.destroy(c)
	d.memory.destroy(c)
	d.host.destroy(c)
	c.unbind()
	if !d.attached {
		c.always(cuDevicePrimaryCtxRelease, d.card)
	}
	return c.err
}

// use runs job on a lane of its own, and returns once the GPU has done all that job queued.
func (d *Device) use(ctx context.Context, job func(*lane)) error {
	if err := d.wait(ctx, d.turns); err != nil {
		return err
	}
	defer func() { <-d.turns }()
	return d.onLane(false, job)
}

// useOrWait is like use. But if memory runs out, or is known to be short, it waits for the
// other calls to return theirs and runs job again, alone.
func (d *Device) useOrWait(ctx context.Context, short bool, job func(*lane)) error {
	if !short {
		if err := d.use(ctx, job); !errors.Is(err, errFull) && !errors.Is(err, errHostFull) {
			return err
		}
	}
	// Two calls that each had some of the turns would wait for ever.
	if err := d.wait(ctx, d.solo); err != nil {
		return err
	}
	turns := 0
	defer func() {
		for range turns {
			<-d.turns
		}
		<-d.solo
	}()
	for ; turns < maxLanes; turns++ {
		if err := d.wait(ctx, d.turns); err != nil {
			return err
		}
	}
	return d.onLane(true, job)
}

func (d *Device) onLane(alone bool, job func(*lane)) error {
	l := d.takeLane()
	defer d.returnLane(l)
	l.alone = alone
	l.bind(d.context)
	defer l.unbind()
	if l.prepare(); l.err == nil {
		job(l)
	}
	l.finish()
	return l.err
}

// wait adds a token to a channel, once there is room.
func (d *Device) wait(ctx context.Context, tokens chan<- struct{}) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if !d.isClosed() {
		// A select of one case takes a fraction of the time.
		select {
		case tokens <- struct{}{}:
			return nil
		default:
		}
		select {
		case tokens <- struct{}{}:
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

// release returns blocks to their pools.
func (d *Device) release(blocks ...block) error {
	return d.cleanUp(func(l *lane) { l.borrowed = append(l.borrowed, blocks...) })
}

// cleanUp runs a job that frees something, unless closing the device has done so.
func (d *Device) cleanUp(job func(*lane)) error {
	err := d.use(context.Background(), job)
	if d.isClosed() {
		return nil
	}
	return err
}

func (d *Device) takeLane() *lane {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.idle) == 0 {
		return &lane{caller: caller{driver: d.driver}, device: d, work: d.stream}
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
}

// bind makes a context current. That is a property of the OS thread, so the
// goroutine stays on its thread until unbind.
func (c *caller) bind(context uintptr) {
	runtime.LockOSThread()
	c.call(cuCtxPushCurrent, context)
	c.pushed = c.err == nil
}

// unbind gives the thread back the context that it had.
func (c *caller) unbind() {
	if c.pushed {
		c.always(cuCtxPopCurrent, 0)
	}
	runtime.UnlockOSThread()
}

// contextOf returns the context of a stream. That of the default stream is the current one.
func (c *caller) contextOf(stream uintptr) uintptr {
	c.call(cuStreamGetCtx, stream, uintptr(unsafe.Pointer(&c.result)))
	return c.result
}
