package cuda

import (
	"slices"
	"unsafe"
)

// loans is the memory that a call has from the pools. Its kernels run in order on one
// stream, so a block can serve a later pass as soon as its last user is queued.
type loans struct {
	// borrowed goes back to the pools when the call, or its band, ends.
	borrowed []block
	// Of those, lent is the current pass's own, and spare is free for the next taker.
	lent, spare []block
	// shared is the block that scratch hands out.
	shared block
}

// A call's blocks may be up to loanSlack times the size that it asks for, so that calls of different sizes share them.
const loanSlack = 2

// take returns a block of size to most bytes from the card or, for a call that is alone and finds that full, from the host.
func (l *lane) take(size, most int) block {
	b := l.device.memory.takeUpTo(&l.caller, size, most)
	if l.alone && l.forgives(errFull) {
		return l.device.host.takeUpTo(&l.caller, size, most)
	}
	return b
}

// obtain returns memory that lasts until the caller adds it to spare, or the call ends.
func (l *lane) obtain(size int) block {
	if i := bestFit(l.spare, size, loanSlack*size); i >= 0 {
		b := l.spare[i]
		l.spare = slices.Delete(l.spare, i, i+1)
		return b
	}
	b := l.take(size, loanSlack*size)
	if b.home != nil {
		l.borrowed = append(l.borrowed, b)
	}
	return b
}

// borrow returns memory that is a pass's own until it has queued its kernels.
func (l *lane) borrow(size int) block {
	b := l.obtain(size)
	l.lent = append(l.lent, b)
	return b
}

// scratch is like borrow, but each use takes over the memory of the one before.
func (l *lane) scratch(size int) uintptr {
	if l.shared.size < size {
		l.lent = append(l.lent, l.shared)
		l.shared = l.obtain(size)
	}
	return l.shared.address
}

// recycle ends the loans of the current pass.
func (l *lane) recycle() {
	for _, b := range l.lent {
		if b.size > 0 {
			l.spare = append(l.spare, b)
		}
	}
	l.lent = l.lent[:0]
}

// repay returns to the pools all but the first blocks that the call borrowed. The GPU must be done with them.
func (l *lane) repay(first int) {
	l.recycle()
	for _, b := range l.borrowed[first:] {
		b.home.put(&l.caller, b)
		if first > 0 {
			l.spare = slices.DeleteFunc(l.spare, func(other block) bool { return other == b })
		}
	}
	if l.borrowed = l.borrowed[:first]; first == 0 {
		l.spare, l.shared = l.spare[:0], block{}
	}
}

// room returns the device memory that the call could still take, by the limit and by the driver's count.
func (l *lane) room() int {
	free, p := l.freeBytes(), l.device.memory
	p.mu.Lock()
	defer p.mu.Unlock()
	return min(p.room(), free+p.idleBytes)
}

// freeBytes returns the card's free memory.
func (c *caller) freeBytes() int {
	// The second result is the total, which text has room for.
	return int(c.get(cuMemGetInfo, uintptr(unsafe.Pointer(&c.text))))
}
