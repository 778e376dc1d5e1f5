package cpu

import (
	"context"
	"sync"
	"sync/atomic"
)

// job is one pass over one band.
type job struct {
	stages []stage
	grid
	dst, src view
}

// crew is the memory and the bookkeeping of one Run. Its goroutines last for one job.
type crew struct {
	job
	ctx     context.Context
	next    atomic.Int64
	helping sync.WaitGroup
	workers []*worker
	values  []scratch
}

type worker struct {
	scratch
	// help is made once, because a go statement with arguments allocates.
	help func()
}

// crews lets programs that run once, as most do, reuse each other's memory.
var crews = sync.Pool{New: func() any { return new(crew) }}

func hire() *crew { return crews.Get().(*crew) }

func (c *crew) dismiss() {
	c.job, c.ctx = job{}, nil
	for i := range c.values {
		c.values[i].release(mark{})
	}
	crews.Put(c)
}

// shared returns the memory for the result of pass i.
func (c *crew) shared(i int) *scratch {
	for len(c.values) <= i {
		c.values = append(c.values, scratch{})
	}
	return &c.values[i]
}

// run does j on the caller's goroutine and as many more as its grid asks for.
func (c *crew) run(ctx context.Context, j job) error {
	c.job, c.ctx = j, ctx
	c.next.Store(0)
	for len(c.workers) < j.threads {
		c.workers = append(c.workers, c.newWorker())
	}
	c.helping.Add(j.threads - 1)
	for _, w := range c.workers[1:j.threads] {
		go w.help()
	}
	c.work(&c.workers[0].scratch)
	c.helping.Wait()
	level(c.workers[:j.threads])
	return ctx.Err()
}

// level gives each worker room for the largest tile that any had, since next
// time they may share the tiles out differently.
func level(workers []*worker) {
	var most mark
	for _, w := range workers {
		most = mark{max(most.memory, w.memory.most), max(most.tables, w.tables.most)}
	}
	for _, w := range workers {
		w.memory.reserve(most.memory)
		w.tables.reserve(most.tables)
	}
}

func (c *crew) newWorker() *worker {
	w := new(worker)
	w.help = func() {
		defer c.helping.Done()
		c.work(&w.scratch)
	}
	return w
}

func (c *crew) work(s *scratch) {
	for c.ctx.Err() == nil {
		i := int(c.next.Add(1)) - 1
		if i >= c.tiles {
			return
		}
		compute(s, c.stages, c.dst.crop(c.tile(i)), c.src)
	}
}
