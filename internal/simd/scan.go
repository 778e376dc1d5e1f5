package simd

import (
	"unsafe"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// SumOfSquares is an operator beside those of a [kernels.Scan].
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

func (r Rows) row(y int) []byte { return r.Pix[r.First+y*r.Stride:] }

// samplesOf returns the fields of r in samples.
func samplesOf[T raster.Number](r Rows) (pix []T, first, stride int) {
	size := int(unsafe.Sizeof(T(0)))
	return raster.Cast[T](r.Pix), r.First / size, r.Stride / size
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
	// Streamed writes round the cache, which saves reading what is overwritten. Other
	// threads see the results after the next atomic operation, as in any hand-over.
	Streamed
	// wholeLines is Streamed for rows that are whole cache lines, and so have no ragged ends.
	wholeLines
)

// shortestStream is the bytes of a row below which its ragged ends cost more than streaming saves.
const shortestStream = 1 << 10

const cacheLine = 64

// cachedSamples is how many plain Go takes at a time where it passes over them more than once.
const cachedSamples = 1 << 10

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
	laggedFunc     func(total, dst, src, carry []byte, n, step, slip, store int)
	shortFunc      func(above, dst, src []byte, to, from, dstStride, srcStride, rows, n int)
)

const sampleTypes = raster.Float64 + 1

// scanRoutines is indexed by operator, then by sample types, then by channels - 1.
type scanRoutines struct {
	accumulate [SumOfSquares + 1][sampleTypes][sampleTypes]accumulateFunc
	lines      [SumOfSquares + 1][sampleTypes][sampleTypes]func(l Line, total []byte, dst, src Rows, rows int)
	lagged     [SumOfSquares + 1][sampleTypes][sampleTypes][raster.MaxChannels]laggedFunc
	// short adds the scan of each row to the result above it.
	short [SumOfSquares + 1][sampleTypes][sampleTypes][raster.MaxChannels]shortFunc
}

func portableScans() (r scanRoutines) {
	addUnsigned[uint8](&r, raster.Uint8)
	addUnsigned[uint16](&r, raster.Uint16)
	addTable[float32, float64](&r, raster.Float32, raster.Float64)
	addFold[squaring, int64, int64](&r, raster.Int64, raster.Int64)
	addFold[squaring, float64, float64](&r, raster.Float64, raster.Float64)
	addFold[adding, uint32, uint64](&r, raster.Uint32, raster.Uint64)
	addScan[uint32, uint32](&r, raster.Uint32, raster.Uint32)
	addScan[uint64, uint64](&r, raster.Uint64, raster.Uint64)
	addScan[int32, int32](&r, raster.Int32, raster.Int32)
	addScan[int64, int64](&r, raster.Int64, raster.Int64)
	addScan[float32, float32](&r, raster.Float32, raster.Float32)
	addScan[float64, float64](&r, raster.Float64, raster.Float64)
	return r
}

func addUnsigned[In uint8 | uint16](r *scanRoutines, in raster.Sample) {
	addScan[In, uint32](r, in, raster.Uint32)
	addFold[squaring, In, uint32](r, in, raster.Uint32)
	addTable[In, uint64](r, in, raster.Uint64)
}

func addTable[In, Out raster.Number](r *scanRoutines, in, out raster.Sample) {
	addFold[adding, In, Out](r, in, out)
	addFold[squaring, In, Out](r, in, out)
}

func addScan[In, Out raster.Number](r *scanRoutines, in, out raster.Sample) {
	addFold[adding, In, Out](r, in, out)
	addFold[lowest, In, Out](r, in, out)
	addFold[highest, In, Out](r, in, out)
}

func addFold[Op operator, In, Out raster.Number](r *scanRoutines, in, out raster.Sample) {
	var op Op
	r.accumulate[len(op)][in][out], r.lines[len(op)][in][out] = accumulateGo[Op, In, Out], linesGo[Op, In, Out]
}

// wrapping returns the type whose vector routines serve t. Sums that wrap round ignore signs.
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
	if store == Streamed && (addressOf(dst.row(0))|dst.Stride|len(total))%cacheLine == 0 {
		store = wholeLines
	}
	store = store.suiting(dst, len(total), size)
	if s = s.fit(len(total)); s.tier != Go {
		f.In, f.Out = wrapping(f.Combine, f.In), wrapping(f.Combine, f.Out)
	}
	s.scans.accumulate[f.Combine][f.In][f.Out](total, dst.Pix, src.Pix, dst.First, src.First, dst.Stride, src.Stride, rows, int(store))
}

// Join joins one row to a row of totals.
func (s *Set) Join(f Fold, total, src []byte) {
	s.Accumulate(f, total, Rows{}, Rows{Pix: src}, 1, Nowhere)
}

// An operator is the length of an array, so that a loop is compiled for each with no test in it.
type (
	adding   [kernels.Sum]byte
	lowest   [kernels.Lowest]byte
	highest  [kernels.Highest]byte
	squaring [SumOfSquares]byte
	operator interface {
		adding | lowest | highest | squaring
	}
)

func joined[Op operator, T raster.Number](total, v T) T {
	var op Op
	switch len(op) {
	case len(lowest{}):
		return min(total, v)
	case len(highest{}):
		return max(total, v)
	case len(squaring{}):
		return total + v*v
	}
	return total + v
}

func accumulateGo[Op operator, In, Out raster.Number](total, dst, src []byte, to, from, dstStride, srcStride, rows, store int) {
	const fewColumns, cachedRows = 8, cachedSamples / 8
	if Store(store) == Nowhere {
		dst, to, dstStride = total, 0, 0
	}
	totals := raster.Cast[Out](total)
	out, to, dstStride := samplesOf[Out](Rows{dst, to, dstStride})
	in, from, srcStride := samplesOf[In](Rows{src, from, srcStride})
	if len(totals) >= fewColumns {
		for y := range rows {
			joinRow[Op](totals, out[to+y*dstStride:], in[from+y*srcStride:])
		}
		return
	}
	// Going down one column at a time keeps its total in a register.
	for y := 0; y < rows; y += cachedRows {
		for x, t := range totals {
			totals[x] = joinColumn[Op](t, out, in, to+y*dstStride+x, from+y*srcStride+x, dstStride, srcStride, min(cachedRows, rows-y))
		}
	}
}

func joinRow[Op operator, In, Out raster.Number](totals, dst []Out, src []In) {
	dst = dst[:len(totals)]
	for i, v := range src[:len(totals)] {
		t := joined[Op](totals[i], Out(v))
		totals[i], dst[i] = t, t
	}
}

// joinColumn is a function of its own so that its loop has the registers to itself.
//
//go:noinline
func joinColumn[Op operator, In, Out raster.Number](total Out, dst []Out, src []In, to, from, dstStride, srcStride, n int) Out {
	for ; n > 0; to, from, n = to+dstStride, from+srcStride, n-1 {
		total = joined[Op](total, Out(src[from]))
		dst[to] = total
	}
	return total
}
