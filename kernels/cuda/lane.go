package cuda

// lane is all that one call needs to itself. It is kept between calls, so that they allocate nothing.
type lane struct {
	caller
	device *Device

	// work is the stream that kernels run on, and worked an event on it.
	work, worked uintptr
	up           uploader
	down         downloader
	loans
	// alone says that no other call is using the device.
	alone  bool
	values []value
	launch launch
	// lookBack and replays outlast the call.
	lookBack lookBack
	replays  replays
	// counts is where a histogram comes to.
	counts []uint32
	// source and destination stand for the call's views, and query is how it asks about them.
	source, destination region
	query               pointerQuery
	// rectangle is the arguments of a copy by rows.
	rectangle rectangle
}

// prepare makes the work stream on first use.
func (l *lane) prepare() {
	if !l.device.attached {
		l.ensure(&l.work, cuStreamCreate, streamNonBlocking)
	}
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

// settle waits, after an error too, for all that the call has queued, and ends its transfers.
func (l *lane) settle() {
	l.up.wait(l)
	if !l.replays.drained {
		l.always(cuStreamSynchronize, l.work)
	}
	l.replays.drained = false
	l.down.deliver(l)
	l.down.wait(l)
	l.up.close()
	l.down.close()
}

// finish settles the call and returns its memory.
func (l *lane) finish() {
	l.settle()
	// A ledger on the host would slow every later scan.
	if b := &l.lookBack; b.memory.home == l.device.host {
		l.borrowed, b.memory = append(l.borrowed, b.memory), block{}
	}
	l.repay(0)
}

func (l *lane) destroy(c *caller) {
	l.up.destroy(c)
	l.down.destroy(c)
	l.replays.destroy(c)
	c.discard(l.worked, cuEventDestroy)
	if !l.device.attached {
		c.discard(l.work, cuStreamDestroy)
	}
}
