package pages

import (
	"slices"
	"sync"
	"unsafe"
	"weak"

	"github.com/gpuimg/gpuimg/internal/ceil"
)

const (
	slabBytes = 3 * hugeBytes
	// Later the heap has pages to use again, and slabs would only delay their return.
	mostSlabs = 3
	// Clearing a huge page takes as long as the faults of a buffer of leastPiece bytes.
	leastPiece = 256 << 10
	cacheLine  = 64
)

// slab is the memory from which pieces are being cut. It is freed with the last of them.
var slab struct {
	sync.Mutex
	memory     weak.Pointer[[slabBytes]byte]
	used, made int
}

// Grow is [slices.Grow] for a working buffer, whose new room is undefined. A process's first
// buffers that are too small for a huge page each share some, and so are freed together.
func Grow(b []byte, n int) []byte {
	if n <= cap(b)-len(b) || len(b)+n < leastPiece {
		return slices.Grow(b, n)
	}
	return append(piece(max(len(b)+n, 2*len(b)))[:0], b...)
}

func piece(n int) []byte {
	if n > slabBytes/2 {
		return aligned(n)
	}
	slab.Lock()
	defer slab.Unlock()
	memory := slab.memory.Value()
	if memory == nil || slab.used+n > slabBytes {
		if slab.made == mostSlabs {
			return Dirty(n)
		}
		slab.made++
		memory = (*[slabBytes]byte)(aligned(slabBytes))
		slab.memory, slab.used = weak.Make(memory), 0
	}
	start := slab.used
	slab.used += ceil.To(n, cacheLine)
	return memory[start:][:n:n]
}

// aligned is [Dirty] with all n bytes in huge pages. What lies around those is never touched.
func aligned(n int) []byte {
	b := Dirty(ceil.To(n, hugeBytes) + hugeBytes)
	return b[toHugePage(unsafe.Pointer(&b[0])):][:n:n]
}
