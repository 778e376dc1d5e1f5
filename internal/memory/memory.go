// Package memory holds the limit on what one job may allocate. It exists because
// Go cannot recover from running out.
package memory

import (
	"fmt"
	"math"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
	"github.com/gpuimg/gpuimg/fault"
)

// Default returns half the memory of the machine or of its container.
var Default = sync.OnceValue(func() int64 {
	bytes, err := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
	if err != nil {
		return math.MaxInt64
	}
	return int64(bytes / 2)
})

// Check returns an error if bytes is past the limit.
func Check(bytes, limit int64) error {
	if bytes > limit {
		// Sizes are shown to two figures, so the need is raised until it shows as more than the limit.
		return fmt.Errorf("%w: the work needs about %s of memory, and the limit is %s", fault.ErrMemoryLimit, humanize.Bytes(uint64(bytes)+uint64(bytes)/10), humanize.Bytes(uint64(max(limit, 0))))
	}
	return nil
}
