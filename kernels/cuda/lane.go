package cuda

// lane is all that one call needs to itself. It is kept between calls, so that they allocate nothing.
type lane struct {
	caller
	device *Device

	// work is the stream that kernels run on, and worked an event on it.
	work, worked uintptr
	up           uploader
	down         downloader
	// borrowed goes back to the pool when the call ends.
	borrowed []block
	// spare is the borrowed block that scratch hands out.
	spare  block
	values []value
	launch launch
	// lookBack outlasts the call.
	lookBack lookBack
	// counts is where a histogram comes to.
	counts []uint32
}

// prepare makes the work stream on first use.
func (l *lane) prepare() {
	l.ensure(&l.work, cuStreamCreate, streamNonBlocking)
	l.ensure(&l.worked, cuEventCreate, eventDisableTiming)
}

// ensure creates a handle unless it exists.
func (c *caller) ensure(handle *uintptr, create entry, arg uintptr) {
	if *handle == 0 {
		*handle = c.get(create, arg)
	}
}

// discard destroys a handle if it exists.
func (c *caller) discard(handle uintptr, destroy entry) {
	if handle != 0 {
		c.always(destroy, handle)
	}
}

// borrow returns device memory that lasts until the call ends.
func (l *lane) borrow(size int) block {
	b := l.device.memory.take(&l.caller, size)
	if l.err == nil {
		l.borrowed = append(l.borrowed, b)
	}
	return b
}

// scratch returns device memory that is a pass's own until it has queued its kernels.
// The stream runs them in order, so all passes and bands of a call can share it.
func (l *lane) scratch(size int) uintptr {
	if l.spare.size < size {
		l.spare = l.borrow(size)
	}
	return l.spare.address
}

// finish waits, after an error too, until nothing uses the call's memory.
func (l *lane) finish() {
	l.up.finish(&l.caller)
	l.always(cuStreamSynchronize, l.work)
	l.down.finish(&l.caller)
	for _, b := range l.borrowed {
		l.device.memory.put(&l.caller, b)
	}
	l.borrowed, l.spare = l.borrowed[:0], block{}
}

func (l *lane) destroy(c *caller) {
	l.up.destroy(c)
	l.down.destroy(c)
	c.discard(l.worked, cuEventDestroy)
	c.discard(l.work, cuStreamDestroy)
}
