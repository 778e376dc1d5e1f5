package simd

import (
	"unsafe"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// SumOfSquares is an operator that only [Set.Accumulate] has.
const SumOfSquares = kernels.Highest + 1

// Fold is how a sample joins a running total. Its types are those of a
// [kernels.Scan] or a [kernels.Table].
type Fold struct {
	Combine kernels.Combine
	In, Out raster.Sample
}

// Rows is rows of samples. The first starts at byte First, and Stride may be negative.
type Rows struct {
	Pix           []byte
	First, Stride int
}

func (r Rows) holds(rows, bytes int) bool {
	last := r.First + (rows-1)*r.Stride
	return min(r.First, last) >= 0 && max(r.First, last)+bytes <= len(r.Pix)
}

// Store says where results go.
type Store int

const (
	// Nowhere drops them.
	Nowhere Store = iota
	// Cached suits results that will be read while they are in cache.
	Cached
	// Streamed writes round the cache, which saves reading what is overwritten.
	Streamed
)

// shortestStream is the bytes of a row below which its ragged ends cost more than streaming saves.
const shortestStream = 1 << 10

const cacheLine = 64

func addressOf(b []byte) int { return int(uintptr(unsafe.Pointer(unsafe.SliceData(b)))) }

// suiting returns Cached for rows that cannot be streamed.
func (s Store) suiting(dst Rows, bytes, size int) Store {
	if s == Streamed && (bytes < shortestStream || (addressOf(dst.Pix)|dst.First|dst.Stride)&(size-1) != 0) {
		return Cached
	}
	return s
}

type (
	accumulateFunc func(total, dst, src []byte, to, from, dstStride, srcStride, rows, store int)
	lineFunc       func(dst, src []byte, channels int, backwards bool)
	laggedFunc     func(dst, src, carry []byte, vectors, step, store int)
)

const sampleTypes = raster.Float64 + 1

// scanRoutines is indexed by operator, then by sample types, then by channels - 1.
type scanRoutines struct {
	accumulate [SumOfSquares + 1][sampleTypes][sampleTypes]accumulateFunc
	line       [SumOfSquares][sampleTypes]lineFunc
	lagged     [SumOfSquares][sampleTypes][raster.MaxChannels]laggedFunc
}

func portableScans() (r scanRoutines) {
	addFold[uint8, uint32](&r, raster.Uint8, raster.Uint32)
	addFold[uint8, uint64](&r, raster.Uint8, raster.Uint64)
	addFold[uint16, uint32](&r, raster.Uint16, raster.Uint32)
	addFold[uint16, uint64](&r, raster.Uint16, raster.Uint64)
	addFold[float32, float64](&r, raster.Float32, raster.Float64)
	addScan[uint32](&r, raster.Uint32)
	addScan[uint64](&r, raster.Uint64)
	addScan[int32](&r, raster.Int32)
	addScan[int64](&r, raster.Int64)
	addScan[float32](&r, raster.Float32)
	addScan[float64](&r, raster.Float64)
	return r
}

func addFold[In, Out raster.Number](r *scanRoutines, in, out raster.Sample) {
	for op := range SumOfSquares + 1 {
		r.accumulate[op][in][out] = accumulateGo[In, Out](op)
	}
}

func addScan[T raster.Number](r *scanRoutines, t raster.Sample) {
	addFold[T, T](r, t, t)
	for op := range SumOfSquares {
		r.line[op][t] = lineGo[T](op)
	}
}

// wrapping returns the type whose routines serve t. Sums that wrap round ignore signs.
func wrapping(op kernels.Combine, t raster.Sample) raster.Sample {
	switch {
	case op == kernels.Lowest || op == kernels.Highest || !t.IsSigned():
		return t
	case t == raster.Int32:
		return raster.Uint32
	}
	return raster.Uint64
}

// Accumulate joins rows of src, one after the other, to a row of totals, and
// stores the totals after each as a row of dst.
func (s *Set) Accumulate(f Fold, total []byte, dst, src Rows, rows int, store Store) {
	if rows == 0 {
		return
	}
	size := f.Out.Size()
	need(rows > 0 && len(total)&(size-1) == 0 && (store == Nowhere || dst.holds(rows, len(total))))
	need(src.holds(rows, len(total)/size*f.In.Size()))
	store = store.suiting(dst, len(total), size)
	s.fit(len(total)).scans.accumulate[f.Combine][wrapping(f.Combine, f.In)][wrapping(f.Combine, f.Out)](total, dst.Pix, src.Pix, dst.First, src.First, dst.Stride, src.Stride, rows, int(store))
}

// Join joins one row to a row of totals.
func (s *Set) Join(f Fold, total, src []byte) {
	s.Accumulate(f, total, Rows{}, Rows{Pix: src}, 1, Nowhere)
}

func joined[T raster.Number](op kernels.Combine, total, v T) T {
	switch op {
	case kernels.Sum:
		return total + v
	case kernels.Lowest:
		return min(total, v)
	case kernels.Highest:
		return max(total, v)
	}
	return total + T(v*v)
}

func accumulateGo[In, Out raster.Number](op kernels.Combine) accumulateFunc {
	const fewColumns, cachedRows = 8, 128
	inSize, outSize := int(unsafe.Sizeof(In(0))), int(unsafe.Sizeof(Out(0)))
	return func(total, dst, src []byte, to, from, dstStride, srcStride, rows, store int) {
		totals := raster.Cast[Out](total)
		if len(totals) >= fewColumns || rows == 1 {
			for y := range rows {
				joinRow(op, totals, raster.Cast[In](src[from+y*srcStride:]))
				if Store(store) != Nowhere {
					copy(dst[to+y*dstStride:], total)
				}
			}
			return
		}
		// Going down one column at a time keeps its total in a register.
		in, out := strided[In]{raster.Cast[In](src), from / inSize, srcStride / inSize}, strided[Out]{totals, 0, 0}
		if Store(store) != Nowhere {
			out = strided[Out]{raster.Cast[Out](dst), to / outSize, dstStride / outSize}
		}
		for y := 0; y < rows; y += cachedRows {
			for x, t := range totals {
				totals[x] = scanStrided(op, t, out.from(x, y), in.from(x, y), min(cachedRows, rows-y))
			}
		}
	}
}

func joinRow[In, Out raster.Number](op kernels.Combine, totals []Out, src []In) {
	for i, v := range src[:len(totals)] {
		totals[i] = joined(op, totals[i], Out(v))
	}
}

// strided is every step-th value, from first on.
type strided[T raster.Number] struct {
	values      []T
	first, step int
}

func (s strided[T]) from(offset, steps int) strided[T] {
	return strided[T]{s.values, s.first + offset + steps*s.step, s.step}
}

func scanStrided[In, Out raster.Number](op kernels.Combine, total Out, dst strided[Out], src strided[In], n int) Out {
	for to, from := dst.first, src.first; n > 0; to, from, n = to+dst.step, from+src.step, n-1 {
		total = joined(op, total, Out(src.values[from]))
		dst.values[to] = total
	}
	return total
}
