package cuda

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/ebitengine/purego"
)

// SlotBytes is the size of the chunks that transfers are cut into.
const SlotBytes = slotBytes

// Choose is the check that Open makes of a card and a driver version.
var Choose = choose

// HalfTaps rounds taps for the tensor cores.
var HalfTaps = halfTaps

// Pooled returns the blocks that d has allocated, and the number and bytes of those not in use.
func (d *Device) Pooled() (owned, idle, idleBytes int) {
	d.memory.mu.Lock()
	defer d.memory.mu.Unlock()
	return len(d.memory.owned), len(d.memory.idle), d.memory.idleBytes
}

// Usage is what a device holds, by its own count and by the driver's.
type Usage struct{ Device, Pinned, Blocks, Free int }

// Usage counts the idle blocks too.
func (d *Device) Usage() (u Usage, err error) {
	err = d.use(context.Background(), func(l *lane) {
		u = Usage{d.memory.bytes, d.host.bytes, len(d.memory.owned) + len(d.host.owned), l.freeBytes()}
		for _, l := range append(slices.Clone(d.idle), l) {
			for i := range ringSlots {
				u.Pinned += slotBytes * int(min(l.up.slots[i].memory, 1)+min(l.down.slots[i].memory, 1))
			}
		}
	})
	return u, err
}

// IsPinned asks the driver whether it has locked the memory of b.
func (d *Device) IsPinned(b []byte) bool {
	return d.use(context.Background(), func(l *lane) { l.get(cuMemHostGetDevicePointer, addressOf(b), 0) }) == nil
}

// CountAllocations counts the driver's allocations from now on, on the card and on the host.
func (d *Device) CountAllocations() *atomic.Int64 { return d.count(cuMemAlloc, cuMemAllocHost) }

// count counts the calls of functions that take two arguments.
func (d *Device) count(functions ...entry) *atomic.Int64 {
	count := new(atomic.Int64)
	for _, e := range functions {
		inner := d.driver.functions[e]
		d.driver.functions[e] = purego.NewCallback(func(a, b uintptr) uintptr {
			count.Add(1)
			status, _, _ := purego.SyscallN(inner, a, b)
			return status
		})
	}
	return count
}

// LimitShared makes d plan as for a card that gives a block that many bytes of shared memory.
func (d *Device) LimitShared(bytes int) { d.modules.maxShared = bytes }

// Memory returns the card's total memory.
func (d *Device) Memory() int { return int(d.info.Memory) }

// OpenLibrary loads the driver, for tests that play the program that owns a context.
var OpenLibrary = openLibrary

// Overlaps is the check that a run makes of two views.
var Overlaps = (*View).overlaps

// CountReplays counts the graphs that d starts from now on.
func (d *Device) CountReplays() *atomic.Int64 { return d.count(cuGraphLaunch) }
