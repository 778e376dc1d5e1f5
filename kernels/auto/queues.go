package auto

import (
	"sync"
	"time"

	"github.com/gpuimg/gpuimg/kernels/cuda"
)

// gpuCalls is how many calls the GPU works on at once.
const gpuCalls = 4

// demand is the seconds that a run takes alone, and those for which it keeps cores and the card from other runs.
type demand struct{ elapsed, cores, card float64 }

func (d demand) times(share float64) demand {
	return demand{share * d.elapsed, share * d.cores, share * d.card}
}

// estimate is the demand of one image on each side.
type estimate struct{ cpu, gpu demand }

func (p *program) estimate(rows int) (e estimate) {
	e.cpu.elapsed, e.cpu.cores = p.pair.cpu.Seconds(p.Program, rows)
	gpu := cuda.Seconds(p.graph, rows)
	e.gpu = demand{gpu.Elapsed, gpu.Host, max(gpu.Card, gpu.Elapsed/gpuCalls)}
	return e
}

// queues adds up the runs in progress. It counts in whole nanoseconds, so that it comes back to zero.
type queues struct {
	mu          sync.Mutex
	runs        int
	cores, card time.Duration
}

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

// add counts a run in with sign 1, and out with -1.
func (q *queues) add(d demand, sign int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.runs += sign
	q.cores += time.Duration(sign) * duration(d.cores)
	q.card += time.Duration(sign) * duration(d.card)
}

// finish returns the seconds in which a new run would be over.
func (q *queues) finish(d demand, cores float64) float64 {
	q.mu.Lock()
	defer q.mu.Unlock()
	// Cores are shared in turns, so no other run delays this one by more than its own length.
	seconds := max(d.elapsed, (d.cores+min(q.cores.Seconds(), float64(q.runs)*d.cores))/cores)
	if d.card > 0 {
		return max(seconds, d.card+q.card.Seconds())
	}
	return seconds
}
