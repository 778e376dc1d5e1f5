// Package timing measures warm, median run times.
package timing

import (
	"slices"
	"time"
)

const (
	fewestRuns = 3
	mostRuns   = 1001
)

// Median calls run once to warm up, then until the budget is spent and at
// least three times, and returns the median time of those calls.
func Median(budget time.Duration, run func() error) (time.Duration, error) {
	if err := run(); err != nil {
		return 0, err
	}
	var times []time.Duration
	for begun := time.Now(); len(times) < fewestRuns || len(times) < mostRuns && time.Since(begun) < budget; {
		start := time.Now()
		if err := run(); err != nil {
			return 0, err
		}
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}
