package cuda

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

// Memory returns the card's total memory.
func (d *Device) Memory() int { return int(d.info.Memory) }
