package cuda

import (
	"context"
	"math/bits"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/gpuimg/gpuimg/kernels"
)

// A run that comes again with the same memory is recorded as a CUDA graph. The driver
// starts a whole graph in a third of the time that it takes to start one kernel.
const (
	// maxReplays is how many runs a lane remembers, and maxRecorded the most launches in one.
	maxReplays, maxRecorded = 16, 256
	// maxPolls is how often a call looks at its flag, for some tenths of a millisecond, before it leaves the wait to the driver.
	maxPolls = 1 << 20
)

// occasion is all that a run's launches depend on, but for the memory that it borrows.
type occasion struct {
	program  uint64
	dst, src placement
}

type placement struct {
	address uintptr
	// stride is set only for a view.
	stride int
	rows   kernels.Span
}

// replay is what a lane remembers of an occasion.
type replay struct {
	occasion
	// runs counts those that were not replayed.
	runs uint
	// graph, if set, is their launches, which use the borrowed blocks.
	graph    uintptr
	borrowed []block
}

// replays is a lane's.
type replays struct {
	known  [maxReplays]replay
	oldest int
	// recording, if set, is a graph to which launches are added too. The latest of its nodes is last.
	recording, last uintptr
	nodes           int
	node            kernelNode
	// flag, if set, is pinned memory that the kernel signal sets at the end of a graph. Looking at it is quicker than asking the driver.
	flag, signal uintptr
	// drained says that the flag has shown the stream to be idle.
	drained bool
}

// kernelNode is CUDA_KERNEL_NODE_PARAMS_v1 of cuda.h.
type kernelNode struct {
	function    uintptr
	grid, block [3]uint32
	shared      uint32
	arguments   unsafe.Pointer
	_           uintptr
}

// placementOf returns where b lies, if kernels can use it there.
func placementOf(b kernels.Band) (placement, bool) {
	var v value
	v.placeIn(b)
	return placement{v.address, v.stride, b.Span()}, v.placed
}

// runOrReplay makes all of dst.
func (p *program) runOrReplay(ctx context.Context, l *lane, dst, src kernels.Band) {
	run := func() { p.run(ctx, l, dst, src, dst.Span(), p.device.memory.limit/maxLanes) }
	to, writes := placementOf(dst)
	from, reads := placementOf(src)
	if !writes || !reads {
		run()
		return
	}
	r := l.recall(occasion{p.serial, to, from})
	if r.graph != 0 && l.device.memory.reclaim(r.borrowed) {
		l.borrowed = append(l.borrowed, r.borrowed...)
		l.play(r)
		return
	}
	// Attempts grow rarer, since some runs can never be recorded, and others seldom get the same blocks again.
	if r.runs++; r.runs > 1 && bits.OnesCount(r.runs) == 1 {
		l.record(r, run)
	} else {
		run()
	}
}

// signals reports whether a flag may end the wait for a run. The driver must see the end of one that uses the
// caller's stream or memory: only then is that stream idle, and managed memory the host's again.
func (l *lane) signals(o occasion) bool {
	return !l.device.attached && o.dst.stride == 0 && o.src.stride == 0
}

// recall returns what the lane knows of an occasion, for which it may forget another.
func (l *lane) recall(o occasion) *replay {
	all := &l.replays
	if all.signal == 0 && l.signals(o) {
		l.ensure(&all.flag, cuMemAllocHost, 4)
		all.signal = l.kernel("signal_done")
	}
	for i := range all.known {
		if all.known[i].occasion == o {
			return &all.known[i]
		}
	}
	r := &all.known[all.oldest]
	l.discard(r.graph, cuGraphExecDestroy)
	*r, all.oldest = replay{occasion: o, borrowed: r.borrowed}, (all.oldest+1)%maxReplays
	return r
}

// record calls run, and keeps its launches in r if it did nothing else that matters.
func (l *lane) record(r *replay, run func()) {
	all := &l.replays
	graph := l.get(cuGraphCreate, 0)
	defer l.discard(graph, cuGraphDestroy)
	all.recording, all.nodes = graph, 0
	calls, scans := l.calls, l.lookBack.launches
	run()
	all.recording = 0
	// Each launch is two calls. A scan's ledger needs a new number each time.
	if l.err != nil || l.calls-calls != 2*all.nodes || l.lookBack.launches != scans {
		return
	}
	if l.signals(r.occasion) {
		l.launch.arguments[3] = unsafe.Pointer(&all.flag)
		l.addNode(graph, all.signal, 1, 1, 0)
	}
	l.discard(r.graph, cuGraphExecDestroy)
	r.graph, r.borrowed = l.get(cuGraphInstantiateWithFlags, graph, 0), append(r.borrowed[:0], l.borrowed...)
	// The run itself has all the memory that it needs.
	l.forgives(errFull)
}

// addNode appends a launch with the lane's arguments to a graph.
func (l *lane) addNode(graph, function uintptr, blocks, threads, shared int) {
	all := &l.replays
	all.node = kernelNode{
		function: function, grid: [3]uint32{uint32(blocks), 1, 1}, block: [3]uint32{uint32(threads), 1, 1},
		shared: uint32(shared), arguments: unsafe.Pointer(&l.launch.arguments),
	}
	all.last = l.get(cuGraphAddKernelNode, graph, uintptr(unsafe.Pointer(&all.last)), uintptr(min(all.nodes, 1)), uintptr(unsafe.Pointer(&all.node)))
	all.nodes++
}

// play starts r's graph, and waits a little for its flag.
func (l *lane) play(r *replay) {
	all := &l.replays
	if !l.signals(r.occasion) {
		l.call(cuGraphLaunch, r.graph, l.work)
		return
	}
	flag := *(**atomic.Uint32)(unsafe.Pointer(&all.flag))
	flag.Store(0)
	l.call(cuGraphLaunch, r.graph, l.work)
	for polls := 0; polls < maxPolls && !all.drained; polls++ {
		all.drained = flag.Load() != 0
	}
}

func (all *replays) destroy(c *caller) {
	for _, r := range all.known {
		c.discard(r.graph, cuGraphExecDestroy)
	}
	c.discard(all.flag, cuMemFreeHost)
}

// reclaim takes exactly those blocks if they are all idle, and otherwise none.
func (p *pool) reclaim(blocks []block) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if slices.ContainsFunc(blocks, func(b block) bool { return !slices.Contains(p.idle, b) }) {
		return false
	}
	for _, b := range blocks {
		p.remove(slices.Index(p.idle, b))
	}
	return true
}
