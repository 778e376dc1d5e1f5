package cpu

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// patience is how long a goroutine polls before it sleeps or ends, which is about what waking one takes.
	patience = 60 * time.Microsecond
	// mostPolls ends the wait where the clock is coarse or stands still.
	mostPolls = 4096
)

// The states of a [helper].
const (
	gone = iota
	idle
	asked
	working
)

// helper does a task on a goroutine that stays for a moment afterwards, so that the
// next pass, band or frame finds it awake, on the core whose cache holds its part of the image.
type helper struct {
	state atomic.Int32
	// busy is held while the task runs.
	busy sync.Mutex
	// start is made once, because a go statement with arguments allocates.
	start func()
}

// ask has the task done once, unless [helper.finish] comes first.
func (h *helper) ask() {
	if h.state.Swap(asked) == gone {
		go h.start()
	}
}

// finish withdraws a task that has not begun, and waits for one that has.
func (h *helper) finish() {
	if !h.state.CompareAndSwap(asked, idle) && !h.leaves(working, time.Now()) {
		h.busy.Lock()
		defer h.busy.Unlock()
	}
}

// serve is the goroutine.
func (h *helper) serve(task func()) {
	for {
		h.busy.Lock()
		if h.state.CompareAndSwap(asked, working) {
			task()
			h.state.Store(idle)
		}
		h.busy.Unlock()
		// If other goroutines want the core, they use up the wait.
		since := time.Now()
		runtime.Gosched()
		if !h.leaves(idle, since) && h.state.CompareAndSwap(idle, gone) {
			return
		}
	}
}

// leaves reports whether the state changes from the given one, before patience that began at that time runs out.
func (h *helper) leaves(state int32, since time.Time) bool {
	for polls := 0; h.state.Load() == state; polls++ {
		if polls == mostPolls || time.Since(since) > patience {
			return false
		}
	}
	return true
}
