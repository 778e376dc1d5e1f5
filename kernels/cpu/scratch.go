package cpu

import "github.com/gpuimg/gpuimg/raster"

const cacheLine = 64

// arena hands out slices with undefined contents, and takes them all back at once.
type arena[T byte | []byte] struct {
	items []T
	used  int
}

func (a *arena[T]) take(n int) []T {
	start := a.used
	a.used += n
	if a.used > len(a.items) {
		// Slices already handed out keep the old array alive.
		a.items = make([]T, withSlack(int64(a.used)))
	}
	return a.items[start:a.used:a.used]
}

// scratch is working memory that grows to what its work needs, then allocates no more.
type scratch struct {
	memory arena[byte]
	tables arena[[]byte]
}

type mark struct{ memory, tables int }

func (s *scratch) mark() mark { return mark{s.memory.used, s.tables.used} }

// release takes back all that was handed out since m.
func (s *scratch) release(m mark) {
	// Tables point into callers' images, which the pool must not keep alive.
	clear(s.tables.items[m.tables:s.tables.used])
	s.memory.used, s.tables.used = m.memory, m.tables
}

// take returns n values, aligned to a cache line as far as Go aligns the arena.
func take[T raster.Number](s *scratch, n int) []T {
	size := len(raster.Cast[byte]([]T{0}))
	return raster.Cast[T](s.memory.take(roundUp(n*size, cacheLine)))[:n]
}

// table returns room for n rows.
func (s *scratch) table(n int) [][]byte { return s.tables.take(n) }

// view returns room for part r of an image.
func (s *scratch) view(r rect, pixelBytes int) view {
	stride := strideFor(r.x.Len() * pixelBytes)
	return view{r, take[byte](s, stride*r.y.Len()), stride, pixelBytes}
}

// strideFor pads long rows to an odd number of cache lines, so that a column
// spreads over all the cache's sets.
func strideFor(rowBytes int) int {
	if rowBytes < 4*cacheLine {
		return rowBytes
	}
	return (ceilDiv(rowBytes, cacheLine) | 1) * cacheLine
}

// withSlack returns the size of an arena that holds n items, with room for the
// next tile or band to be a little larger.
func withSlack(n int64) int64 { return n + n/8 }
