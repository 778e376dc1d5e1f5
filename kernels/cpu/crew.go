package cpu

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gpuimg/gpuimg/kernels"
)

// job is one pass over one band.
type job struct {
	stages []*stage
	grid
	ports
	result view
}

// values is, for each stage of a program, the part of its result that is wanted and the memory that holds it.
type values struct {
	parts []rect
	views []view
}

func (v *values) resize(stages int) {
	v.parts, v.views = slices.Grow(v.parts[:0], stages)[:stages], slices.Grow(v.views[:0], stages)[:stages]
}

// crew is the memory and the bookkeeping of one Run. Its goroutines last for one job.
type crew struct {
	job
	values
	next    atomic.Int64
	helping sync.WaitGroup
	workers []*worker
	slots   []scratch
	// unpacked holds a source that is converted all at once.
	unpacked scratch
}

type worker struct {
	scratch
	values
	inputs, joined [kernels.MaxInputs]view
	err            error
	// help is made once, because a go statement with arguments allocates.
	help func()
}

// crews lets programs that run once, as most do, reuse each other's memory.
var crews = sync.Pool{New: func() any { return new(crew) }}

func hire(stages int) *crew {
	c := crews.Get().(*crew)
	c.resize(stages)
	return c
}

// dismiss drops all that points into the caller's memory, which the pool must not keep alive.
func (c *crew) dismiss() {
	c.job = job{}
	clear(c.views)
	for _, w := range c.workers {
		clear(w.views)
		clear(w.inputs[:])
		clear(w.joined[:])
		w.ctx, w.err = nil, nil
	}
	crews.Put(c)
}

// emptied returns the memory for the result of a pass.
func (c *crew) emptied(slot int) *scratch {
	for len(c.slots) <= slot {
		c.slots = append(c.slots, scratch{})
	}
	c.slots[slot].release(mark{})
	return &c.slots[slot]
}

// run does j on the caller's goroutine and as many more as its grid asks for.
func (c *crew) run(ctx context.Context, j job) error {
	c.job = j
	c.next.Store(0)
	for len(c.workers) < j.threads {
		c.workers = append(c.workers, c.newWorker())
	}
	workers := c.workers[:j.threads]
	for _, w := range workers {
		w.ctx = ctx
		w.resize(len(c.views))
		copy(w.views, c.views)
	}
	c.helping.Add(j.threads - 1)
	for _, w := range workers[1:] {
		go w.help()
	}
	c.work(workers[0])
	c.helping.Wait()
	level(workers)
	for _, w := range workers {
		if w.err != nil {
			return w.err
		}
	}
	return nil
}

// level gives each worker room for the largest tile that any had, since next
// time they may share the tiles out differently.
func level(workers []*worker) {
	var most mark
	for _, w := range workers {
		most = mark{max(most.memory, w.memory.most), max(most.tables, w.tables.most), max(most.windows, w.windows.most)}
	}
	for _, w := range workers {
		w.memory.reserve(most.memory)
		w.tables.reserve(most.tables)
		w.windows.reserve(most.windows)
	}
}

func (c *crew) newWorker() *worker {
	w := new(worker)
	w.help = func() {
		defer c.helping.Done()
		c.work(w)
	}
	return w
}

func (c *crew) work(w *worker) {
	for w.err = w.ctx.Err(); w.err == nil; {
		i := int(c.next.Add(1)) - 1
		if i >= c.tiles {
			return
		}
		w.err = cmp.Or(w.do(&c.job, c.tile(i)), w.ctx.Err())
	}
	// A failure leaves no tiles for the others.
	c.next.Store(int64(c.tiles))
}

// do computes one tile of a job.
func (w *worker) do(j *job, tile rect) error {
	if len(j.stages) == 0 {
		part := j.result.crop(tile)
		return cmp.Or(j.admit(part), j.deliver(part))
	}
	defer w.release(w.mark())
	trace(w.parts, j.stages, tile)
	if read := w.parts[0]; j.atSource() && read.x.Len() > 0 && read.y.Len() > 0 {
		if j.unpacker != nil {
			w.views[0] = w.view(read, w.views[0].pixel)
		}
		if err := j.admit(w.views[0].crop(read)); err != nil {
			return err
		}
	}
	var dst view
	if j.packer != nil {
		dst = w.view(tile, j.result.pixel)
	} else {
		dst = j.result.crop(tile)
	}
	if err := w.compute(j.stages, dst); err != nil {
		return err
	}
	return j.deliver(dst)
}

// compute fills dst with the last stage's result, from the parts that it was traced to.
func (w *worker) compute(stages []*stage, dst view) error {
	for i, s := range stages {
		if w.views[s.index] = dst; i < len(stages)-1 {
			w.views[s.index] = w.view(w.parts[s.index], s.out.PixelBytes())
		}
		for k, in := range s.inputs {
			w.inputs[k] = w.views[in.index]
		}
		if err := w.runStage(s, w.views[s.index], w.inputs[:len(s.inputs)]); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) runStage(s *stage, dst view, src []view) error {
	defer w.release(w.mark())
	if group := s.rowsToJoin(&dst, src); group > 1 {
		return w.runPointwise(s, dst, src, group)
	}
	return s.run(&w.scratch, dst, src)
}
