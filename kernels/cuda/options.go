package cuda

import (
	"fmt"
	"math"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/memory"
)

// By default a pool keeps up to 1/idleShare of its limit unused.
const idleShare = 4

// Option sets one of the limits of a device, for [Open]. None may be negative.
type Option func(*limits)

// MaxMemory limits the device memory that buffers, programs and runs take
// together, in bytes. The driver's own, for its context and the kernels' code, is not
// counted. The default is the whole card. A run that does not fit goes in bands,
// with the same result, and what bands cannot shrink goes to pinned host memory.
func MaxMemory(bytes int64) Option { return func(l *limits) { l.device = bytes } }

// MaxPinned limits the host memory that [Pinned] images, and values for which the card
// has no room, take together, in bytes. The default is half of what the machine
// or its container has. Staging takes up to 256 MiB more.
func MaxPinned(bytes int64) Option { return func(l *limits) { l.pinned = bytes } }

// PoolSize limits the unused memory that is kept for later calls, in bytes, on the card
// and again on the host. With 0, every call allocates and frees. The default is
// a quarter of the card, and on the host a quarter of [MaxPinned] if that is less.
func PoolSize(bytes int64) Option { return func(l *limits) { l.idle = bytes } }

type limits struct{ device, pinned, idle int64 }

// byDefault stands for a pool size that depends on the card.
const byDefault = math.MaxInt64

func limitsOf(options []Option) (limits, error) {
	l := limits{device: math.MaxInt64, pinned: memory.Default(), idle: byDefault}
	for _, set := range options {
		set(&l)
	}
	if least := min(l.device, l.pinned, l.idle); least < 0 {
		return l, fmt.Errorf("%w: a limit on the GPU's memory is %d bytes; give 0 or more", fault.ErrParameter, least)
	}
	return l, nil
}

// pools returns the pools of a card with that much memory.
func (l limits) pools(card int64) (device, host *pool) {
	idle, hostIdle := l.idle, l.idle
	if l.idle == byDefault {
		idle, hostIdle = card/idleShare, min(card, l.pinned)/idleShare
	}
	return newPool(cuMemAlloc, cuMemFree, min(l.device, card), idle, errFull), newPool(cuMemAllocHost, cuMemFreeHost, l.pinned, hostIdle, errHostFull)
}
