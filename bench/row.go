package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/gpuimg/gpuimg/raster"
)

// row is one piece of work and all who do it.
type row struct {
	work    string
	input   picture
	ours    entrant
	floor   entrant // a plain copy that moves as many bytes
	peers   []entrant
	targets []target
}

func (r row) name() string { return fmt.Sprintf("%s, %v", r.work, r.input) }

// called returns r under a shorter name than its chain.
func (r row) called(work string) row {
	r.work = work
	return r
}

// against returns r with one more peer, and any targets that come with it.
func (r row) against(peer entrant, targets ...target) row {
	r.peers, r.targets = slices.Concat(r.peers, []entrant{peer}), slices.Concat(r.targets, targets)
	return r
}

// entrant is one way of doing a row's work.
type entrant struct {
	name string
	// tolerance is how far a peer's output may be from gpuimg's.
	tolerance tolerance
	// prepare does all that is not timed.
	prepare func(ctx context.Context, s *session, in picture) (*runner, error)
}

// aside returns a peer that is shown, in parentheses, but does other work and so counts in no ratio.
func (e entrant) aside() entrant {
	e.name = "(" + e.name + ")"
	return e
}

// runner is a prepared entrant.
type runner struct {
	// first does the work once, which warms it up.
	first func() (footprint, error)
	// output fetches every step-th row of what it made.
	output func(step int) (*raster.Image, error)
	// median repeats the work for about that long, and at least once.
	median func(budget time.Duration) (time.Duration, error)
	// plan lists the primitives of a filter, or names the method of a min-plus operation.
	plan string
}

// footprint is what a command takes besides time.
type footprint struct{ fileBytes, peakBytes int64 }

// goRunner times call, whose result is then in output.
func goRunner(call func() error, output func() (*raster.Image, error)) *runner {
	return &runner{
		first:  func() (footprint, error) { return footprint{}, call() },
		output: everyNthRow(output),
		median: func(budget time.Duration) (time.Duration, error) { return medianOf(budget, call) },
	}
}

func everyNthRow(output func() (*raster.Image, error)) func(step int) (*raster.Image, error) {
	return func(step int) (*raster.Image, error) {
		m, err := output()
		if err != nil {
			return nil, err
		}
		return &raster.Image{Format: m.WithHeight((m.Height-1)/step + 1), Pix: m.Pix, Stride: m.Stride * step}, nil
	}
}

func held(m *raster.Image) func() (*raster.Image, error) {
	return func() (*raster.Image, error) { return m, nil }
}

// medianOf times call as Python's peers are timed: until the budget is spent, and at least once.
func medianOf(budget time.Duration, call func() error) (time.Duration, error) {
	var times []time.Duration
	for spent := time.Duration(0); spent < budget || times == nil; {
		start := time.Now()
		if err := call(); err != nil {
			return 0, err
		}
		took := time.Since(start)
		times, spent = append(times, took), spent+took
	}
	return lowMedian(times), nil
}

func lowMedian(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[(len(times)-1)/2]
}
