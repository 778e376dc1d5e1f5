package cuda

import (
	"errors"
	"slices"
	"sync"

	"github.com/gpuimg/gpuimg/fault"
)

// The pool keeps at most maxIdleBlocks unused blocks, in at most 1/idleShare of the card's memory.
const (
	maxIdleBlocks = 64
	idleShare     = 4
)

// block is one allocation of device memory.
type block struct {
	address uintptr
	size    int
}

// pool recycles device memory: allocating and freeing take longer than most kernels.
type pool struct {
	limit int

	mu    sync.Mutex
	owned map[uintptr]struct{}
	// idle has the block that has been unused for longest first.
	idle      []block
	idleBytes int
}

// take returns a block of size bytes, or up to an eighth more.
func (p *pool) take(c *caller, size int) block {
	if c.err != nil {
		return block{}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := p.bestFit(size); i >= 0 {
		return p.remove(i)
	}
	address := c.get(cuMemAlloc, uintptr(size))
	if errors.Is(c.err, fault.ErrTooLarge) {
		c.err = nil
		p.trim(c, 0)
		address = c.get(cuMemAlloc, uintptr(size))
	}
	if c.err == nil {
		p.owned[address] = struct{}{}
	}
	return block{address, size}
}

func (p *pool) bestFit(size int) int {
	best, most := -1, size+size/8
	for i, b := range p.idle {
		if size <= b.size && b.size <= most {
			best, most = i, b.size
		}
	}
	return best
}

// put takes back a block that the GPU no longer uses.
func (p *pool) put(c *caller, b block) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, b)
	p.idleBytes += b.size
	p.trim(c, p.limit)
}

func (p *pool) trim(c *caller, limit int) {
	for p.idleBytes > limit || len(p.idle) > maxIdleBlocks {
		address := p.remove(0).address
		delete(p.owned, address)
		c.always(cuMemFree, address)
	}
}

func (p *pool) remove(i int) block {
	b := p.idle[i]
	p.idle = slices.Delete(p.idle, i, i+1)
	p.idleBytes -= b.size
	return b
}

// destroy frees blocks in use too, because other users may keep the context alive.
func (p *pool) destroy(c *caller) {
	for address := range p.owned {
		c.always(cuMemFree, address)
	}
}
