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

// crew is the memory and the bookkeeping of one Run.
type crew struct {
	job
	values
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
	helper
	// next and end bound the tiles of the worker's share that nobody has taken.
	next atomic.Int64
	end  int64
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
	forget(c.views)
	crews.Put(c)
}

func forget(views []view) {
	for i := range views {
		views[i].pix = nil
	}
}

// emptied returns the memory for the result of a pass.
func (c *crew) emptied(slot int) *scratch {
	for len(c.slots) <= slot {
		c.slots = append(c.slots, scratch{})
	}
	c.slots[slot].release(mark{})
	return &c.slots[slot]
}

// run does the crew's job on the caller's goroutine and as many more as its grid asks for.
func (c *crew) run(ctx context.Context) (err error) {
	for len(c.workers) < c.threads {
		c.workers = append(c.workers, c.newWorker(len(c.workers)))
	}
	workers, start := c.workers[:c.threads], int64(0)
	for i, w := range workers {
		w.ctx, w.end = ctx, int64(c.tiles)*int64(i+1)/int64(c.threads)
		w.next.Store(start)
		w.resize(len(c.views))
		start = w.end
	}
	for _, w := range workers[1:] {
		w.ask()
	}
	c.work(0)
	for _, w := range workers[1:] {
		w.finish()
	}
	level(workers)
	for _, w := range workers {
		if err == nil {
			err = w.err
		}
		w.ctx, w.err = nil, nil
	}
	return err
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

func (c *crew) newWorker(i int) *worker {
	w := new(worker)
	w.start = func() { w.serve(func() { c.work(i) }) }
	return w
}

// work has worker i do its own share, which is the same part of the image in every pass, and then what is left of the others'.
func (c *crew) work(i int) {
	w, workers := c.workers[i], c.workers[:c.threads]
	copy(w.views, c.views)
	w.err = w.ctx.Err()
	for _, owners := range [...][]*worker{workers[i:], workers[:i]} {
		for _, owner := range owners {
			c.drain(w, owner)
		}
	}
	forget(w.views)
}

// drain has w take tiles from a share until it has none. A failure leaves none for the others.
func (c *crew) drain(w, owner *worker) {
	for w.err == nil && owner.next.Load() < owner.end {
		if i := owner.next.Add(1) - 1; i < owner.end {
			if w.err = w.do(&c.job, c.tile(int(i))); w.err == nil {
				w.err = w.ctx.Err()
			}
		}
	}
	if w.err != nil {
		owner.next.Store(owner.end)
	}
}

// do computes one tile of a job.
func (w *worker) do(j *job, tile rect) error {
	if len(j.stages) == 0 {
		part := j.result.crop(tile)
		return cmp.Or(j.admit(part), j.deliver(part))
	}
	if len(j.stages) == 1 && j.ports == (ports{}) {
		return w.runStage(j.stages[0], j.result.crop(tile))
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
		if err := w.runStage(s, w.views[s.index]); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) runStage(s *stage, dst view) (err error) {
	src, before := w.inputs[:len(s.inputs)], w.mark()
	for k, in := range s.inputs {
		src[k] = w.views[in.index]
	}
	if group := s.rowsToJoin(&dst, src); group > 1 {
		err = w.runPointwise(s, &dst, src, group)
	} else {
		err = s.run(&w.scratch, dst, src)
	}
	forget(src)
	w.release(before)
	return err
}
