package cuda

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/gpuimg/gpuimg/fault"
)

// maxIdleBlocks is the most unused blocks that a pool keeps.
const maxIdleBlocks = 256

var (
	errFull     = fmt.Errorf("%w: the GPU is out of memory; raise its limit, or use a smaller image or the CPU", fault.ErrTooLarge)
	errHostFull = fmt.Errorf("%w: the GPU needs more pinned host memory than it may have; raise that limit, or use a smaller image or the CPU", fault.ErrTooLarge)
)

// block is one allocation of memory that kernels can address.
type block struct {
	address uintptr
	size    int
	home    *pool
}

// pool recycles device memory or pinned host memory: allocating and freeing take longer than most kernels.
type pool struct {
	allocate, free entry
	// limit bounds bytes, and idleLimit idleBytes. full is the error past the first.
	limit, idleLimit int
	full             error

	mu    sync.Mutex
	owned map[uintptr]struct{}
	// idle has the block that has been unused for longest first.
	idle []block
	// bytes counts all the blocks, and memory that is only charged to the pool.
	bytes, idleBytes int
}

func newPool(allocate, free entry, limit, idleLimit int64, full error) *pool {
	return &pool{allocate: allocate, free: free, limit: int(limit), idleLimit: int(idleLimit), full: full, owned: map[uintptr]struct{}{}}
}

// take returns a block to keep, of size bytes or up to an eighth more.
func (p *pool) take(c *caller, size int) block { return p.takeUpTo(c, size, size+size/8) }

// takeUpTo returns a block of size to most bytes.
func (p *pool) takeUpTo(c *caller, size, most int) block {
	if c.err != nil {
		return block{}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := bestFit(p.idle, size, most); i >= 0 {
		return p.remove(i)
	}
	p.makeRoom(c, size)
	address := c.get(p.allocate, uintptr(size))
	if p.room() >= size && c.forgives(errFull) {
		p.trim(c, 0)
		address = c.get(p.allocate, uintptr(size))
	}
	if c.forgives(errFull) {
		c.fail(p.full)
	}
	if c.err != nil {
		return block{}
	}
	p.owned[address] = struct{}{}
	p.bytes += size
	return block{address, size, p}
}

// forgives clears the pending error and returns true if it is of that kind.
func (c *caller) forgives(kind error) bool {
	if !errors.Is(c.err, kind) {
		return false
	}
	c.err = nil
	return true
}

// bestFit returns the index of the smallest block of size to most bytes, or -1.
func bestFit(blocks []block, size, most int) int {
	best := -1
	for i, b := range blocks {
		if size <= b.size && b.size <= most {
			best, most = i, b.size
		}
	}
	return best
}

// room returns what the limit leaves beside the memory in use. The caller holds mu.
func (p *pool) room() int { return p.limit - (p.bytes - p.idleBytes) }

// makeRoom frees idle blocks until size more bytes are within the limit, or fails if that cannot help.
func (p *pool) makeRoom(c *caller, size int) {
	if size > p.room() {
		c.fail(p.full)
		return
	}
	p.trim(c, p.room()-size)
}

// charge counts memory that the pool does not own against its limit, and reports whether
// there was room. A negative size undoes that.
func (p *pool) charge(c *caller, size int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.makeRoom(c, size); size > p.room() {
		return false
	}
	p.bytes += size
	return true
}

// put takes back a block that the GPU no longer uses.
func (p *pool) put(c *caller, b block) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if b.size > p.idleLimit {
		// Keeping it even for a moment would push out all the others.
		p.discard(c, b)
		return
	}
	p.idle = append(p.idle, b)
	p.idleBytes += b.size
	p.trim(c, p.idleLimit)
}

func (p *pool) trim(c *caller, limit int) {
	for p.idleBytes > limit || len(p.idle) > maxIdleBlocks {
		p.discard(c, p.remove(0))
	}
}

func (p *pool) discard(c *caller, b block) {
	delete(p.owned, b.address)
	p.bytes -= b.size
	c.always(p.free, b.address)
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
		c.always(p.free, address)
	}
}
