package sparse

import (
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/gpuimg/gpuimg/kernels"
)

// maxPatternTaps bounds the taps in all distinct rows. It holds 256 disks of radius 127.
const maxPatternTaps = 1 << 24

// patterns numbers the distinct rows of a matrix. It is safe for concurrent use.
type patterns struct {
	// full says that there are too many to share. That does not depend on the order in which they came.
	full atomic.Bool

	mu      sync.Mutex
	numbers map[string]uint16
	list    [][]kernels.Tap
	taps    int
}

// number returns the number of taps and the table's own slice of them, or nil once it is full.
func (p *patterns) number(taps []kernels.Tap, mustCopy bool) (uint16, []kernels.Tap) {
	if p.full.Load() {
		return 0, nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if n, ok := p.numbers[bytesOf(taps)]; ok {
		return n, p.list[n]
	}
	if len(p.list) == kernels.MaxPatterns || p.taps+len(taps) > maxPatternTaps {
		p.full.Store(true)
		return 0, nil
	}
	if mustCopy || taps == nil {
		taps = append([]kernels.Tap{}, taps...)
	}
	n := uint16(len(p.list))
	p.numbers[bytesOf(taps)], p.list, p.taps = n, append(p.list, slices.Clip(taps)), p.taps+len(taps)
	return n, taps
}

// bytesOf views s as a string, which compares and hashes at the speed of memory.
func bytesOf[T kernels.Tap | uint16](s []T) string {
	return unsafe.String((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(s[0])))
}

// pay reports whether sharing beats writing out a matrix with that many entries, whose taps lie in a box of that area.
func (p *patterns) pay(entries, pixels, area int64) bool {
	if p.full.Load() || 2*int64(p.taps) > entries {
		return false
	}
	var longest int64
	for _, taps := range p.list {
		longest = max(longest, int64(len(taps)))
	}
	// One GPU thread sums a shared row, so a few very long ones would hold up the rest.
	uneven := longest > 4096 && entries < longest*min(pixels/64, 1<<14)
	// The CPU copies all that lies within reach of a tile.
	scattered := area > 1<<17+1024*longest
	return !uneven && !scattered
}
