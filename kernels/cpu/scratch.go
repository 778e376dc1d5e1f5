package cpu

import (
	"context"
	"unsafe"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	cacheLine = 64
	// sliceBytes is the size of an entry in a table of rows.
	sliceBytes = 24
)

// arena is a stack of slices with undefined contents.
type arena[T byte | []byte | window] struct {
	items      []T
	used, most int
}

func (a *arena[T]) take(n int) []T {
	start := a.used
	a.used += n
	a.most = max(a.most, a.used)
	if start == 0 {
		a.grow()
	}
	if a.used > len(a.items) {
		return make([]T, n)
	}
	return a.items[start:a.used:a.used]
}

// since returns the items in use, but for the first n.
func (a *arena[T]) since(n int) []T {
	return a.items[min(n, len(a.items)):min(a.used, len(a.items))]
}

// release takes back all but the first n items.
func (a *arena[T]) release(n int) {
	if a.used = n; n == 0 {
		a.grow()
	}
}

// grow makes room for the most that was ever in use. Doing so only when the
// stack is empty leaves little garbage.
func (a *arena[T]) grow() {
	if a.most > len(a.items) {
		a.items = make([]T, withSlack(int64(a.most)))
	}
}

// reserve makes room for n items in an empty arena, and starts a new count of the most in use.
func (a *arena[T]) reserve(n int) {
	a.most = n
	a.grow()
	a.most = 0
}

// scratch is working memory that grows to what its work needs, then allocates no more.
type scratch struct {
	memory  arena[byte]
	tables  arena[[]byte]
	windows arena[window]
	// ctx is that of the Run, for primitives whose tiles may take long.
	ctx context.Context
}

type mark struct{ memory, tables, windows int }

func (s *scratch) mark() mark { return mark{s.memory.used, s.tables.used, s.windows.used} }

// release takes back all that was handed out since m.
func (s *scratch) release(m mark) {
	// These point into callers' images, which the pool must not keep alive.
	clear(s.tables.since(m.tables))
	clear(s.windows.since(m.windows))
	s.memory.release(m.memory)
	s.tables.release(m.tables)
	s.windows.release(m.windows)
}

// take returns n values, aligned to a cache line as far as Go aligns the arena.
func take[T raster.Number](s *scratch, n int) []T {
	size := int(unsafe.Sizeof(T(0)))
	return raster.Cast[T](s.memory.take(ceil.To(n*size, cacheLine)))[:n]
}

// table returns room for n rows.
func (s *scratch) table(n int) [][]byte { return s.tables.take(n) }

// lines returns a table of n rows, with room for so many bytes in each.
func (s *scratch) lines(n, bytes int) [][]byte {
	lines := s.table(n)
	for k := range lines {
		lines[k] = take[byte](s, bytes)
	}
	return lines
}

// view returns room for part r of an image.
func (s *scratch) view(r rect, pixelBytes int) view {
	stride := strideFor(r.x.Len() * pixelBytes)
	return view{r, take[byte](s, stride*r.y.Len()), stride, pixelBytes}
}

func viewBytes(r rect, pixelBytes int) int64 {
	return int64(strideFor(r.x.Len()*pixelBytes)) * int64(r.y.Len())
}

// floatBytes estimates the scratch that padded lines of float32 samples take.
func floatBytes(lines, samples int) int64 { return int64(lines) * (4*int64(samples) + 2*cacheLine) }

// strideFor pads long rows to an odd number of cache lines, so that a column
// spreads over all the cache's sets. Short ones lie end to end.
func strideFor(rowBytes int) int {
	if rowBytes < 4*cacheLine || rowBytes <= 16*cacheLine && rowBytes%cacheLine == 0 {
		return rowBytes
	}
	return (ceil.Div(rowBytes, cacheLine) | 1) * cacheLine
}

// withSlack returns the size of an arena that holds n items, with room for the
// next tile or band to be a little larger.
func withSlack(n int64) int64 { return n + n/8 }
