package simd

import (
	"math"
	"unsafe"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Alpha says how [Set.Load] and [Set.Store] treat opacity. The zero value ignores it.
type Alpha struct {
	// Channels is 2 or 4, of which the last is alpha. Rows are whole pixels.
	Channels int
	// Floor is the least alpha that is kept as it is.
	Floor float32
}

// sumFunc writes n samples to dst from those that start at byte at of each run.
type sumFunc func(dst []byte, runs [][]byte, weights []float32, at, n, channels int, floor float32)

// Load sets dst[i] to the sum over k of weights[k] * runs[k][at+i], where runs
// hold samples of type in. With alpha, it first raises that of each pixel to the
// floor and multiplies colour by it. There is at least one weight.
func (s *Set) Load(dst []float32, runs [][]byte, weights []float32, at int, in raster.Sample, alpha Alpha) {
	n, size := len(dst), in.Size()
	need(len(weights) > 0)
	needAll(runs[:len(weights)], at, (at+n)*size)
	sums := &s.fit(4 * n).load
	if alpha.Channels != 0 {
		sums = &s.fit(4 * n).weigh
	}
	sums[in-1](raster.Cast[byte](dst), runs, weights, at*size, n, alpha.Channels, alpha.Floor)
}

// Store sets sample i of dst, which has type out, to the sum over k of
// weights[k] * runs[k][i], where runs hold float32. With alpha, it then divides
// colour by it (giving 0 where it is 0), and makes alpha below the floor 0.
// Integers are rounded to nearest even and clamped, and NaN becomes 0.
func (s *Set) Store(dst []byte, runs [][]byte, weights []float32, out raster.Sample, alpha Alpha) {
	n := len(dst) >> (out - 1)
	need(len(weights) > 0)
	needAll(runs[:len(weights)], 0, 4*n)
	sums := &s.fit(4 * n).store
	if alpha.Channels != 0 {
		sums = &s.fit(4 * n).unweigh
	}
	sums[out-1](dst, runs, weights, 0, n, alpha.Channels, alpha.Floor)
}

// SlideRows is the number of results of [Set.Slide].
const SlideRows = 4

// slideFunc is a sumFunc that writes from byte to of each result on.
type slideFunc func(dst, runs [][]byte, weights []float32, to, at, n int)

// Slide gives n float32 samples of each dst[r], from sample to on, the bits that
// [Set.Load] makes of runs[r:] without alpha, but reads each run only once. It
// takes no more weights than a [kernels.Taps], and asks the cache for SlideRows more runs.
func (s *Set) Slide(dst, runs [][]byte, weights []float32, to, at, n int, in raster.Sample) {
	dst = dst[:SlideRows]
	if len(weights) < SlideRows {
		for r, result := range dst {
			s.Load(samples[float32](result, 4*to, n), runs[r:], weights, at, in, Alpha{})
		}
		return
	}
	size := in.Size()
	needAll(dst, to, 4*(to+n))
	needAll(runs[:len(weights)+2*SlideRows-1], at, (at+n)*size)
	s.fit(4 * n).slide[in-1](dst, runs, weights, 4*to, at*size, n)
}

func slideGo[T sample](dst, runs [][]byte, weights []float32, to, at, n int) {
	for r, result := range dst {
		accumulate[T](samples[float32](result, to, n), runs[r:], weights, at)
	}
}

type sample interface{ uint8 | uint16 | float32 }

// chunk is the sums that the plain Go routines hold on the stack.
const chunk = 128

func samples[T sample](run []byte, at, n int) []T { return raster.Cast[T](run[at:])[:n] }

// shortSum is the most terms that one float32 running sum takes. Longer ones
// would drift, so they are summed in blocks.
const shortSum = 2*kernels.MaxReach + 1

// inBlocks sets sums from that many terms, in float64 between blocks. The block
// function sets n of the sums, from index start on, from terms lo to hi-1.
func inBlocks(sums []float32, terms int, block func(start, n, lo, hi int)) {
	if terms <= shortSum {
		block(0, len(sums), 0, terms)
		return
	}
	for start := 0; start < len(sums); start += chunk {
		var totals [chunk]float64
		part := sums[start:min(start+chunk, len(sums))]
		for lo := 0; lo < terms; lo += shortSum {
			block(start, len(part), lo, min(lo+shortSum, terms))
			for i, v := range part {
				totals[i] += float64(v)
			}
		}
		for i := range part {
			part[i] = float32(totals[i])
		}
	}
}

func sizeOf[T sample]() int { return int(unsafe.Sizeof(T(0))) }

func accumulate[T sample](sums []float32, runs [][]byte, weights []float32, at int) {
	inBlocks(sums, len(weights), func(start, n, lo, hi int) {
		accumulateShort[T](sums[start:][:n], runs[lo:], weights[lo:hi], at+start*sizeOf[T]())
	})
}

func accumulateShort[T sample](sums []float32, runs [][]byte, weights []float32, at int) {
	n := len(sums)
	for i, v := range samples[T](runs[0], at, n) {
		sums[i] = weights[0] * float32(v)
	}
	k := 1
	for ; k+4 <= len(weights); k += 4 {
		a, b, c, d := samples[T](runs[k], at, n), samples[T](runs[k+1], at, n), samples[T](runs[k+2], at, n), samples[T](runs[k+3], at, n)
		wa, wb, wc, wd := weights[k], weights[k+1], weights[k+2], weights[k+3]
		for i := range sums {
			sums[i] = sums[i] + wa*float32(a[i]) + wb*float32(b[i]) + wc*float32(c[i]) + wd*float32(d[i])
		}
	}
	for ; k < len(weights); k++ {
		w := weights[k]
		for i, v := range samples[T](runs[k], at, n) {
			sums[i] += w * float32(v)
		}
	}
}

func loadGo[T sample](dst []byte, runs [][]byte, weights []float32, at, n, _ int, _ float32) {
	accumulate[T](samples[float32](dst, 0, n), runs, weights, at)
}

func weighGo[T sample](dst []byte, runs [][]byte, weights []float32, at, n, channels int, floor float32) {
	inBlocks(samples[float32](dst, 0, n), len(weights), func(start, n, lo, hi int) {
		weighShort[T](samples[float32](dst, 4*start, n), runs[lo:], weights[lo:hi], at+start*sizeOf[T](), channels, floor)
	})
}

func weighShort[T sample](sums []float32, runs [][]byte, weights []float32, at, channels int, floor float32) {
	n := len(sums)
	clear(sums)
	for k, w := range weights {
		run := samples[T](runs[k], at, n)
		for last := channels - 1; last < n; last += channels {
			alpha := w * max(float32(run[last]), floor)
			for i := last - channels + 1; i < last; i++ {
				sums[i] += alpha * float32(run[i])
			}
			sums[last] += alpha
		}
	}
}

func storeGo[T sample](dst []byte, runs [][]byte, weights []float32, at, n, _ int, _ float32) {
	unweighGo[T](dst, runs, weights, at, n, 0, 0)
}

func unweighGo[T sample](dst []byte, runs [][]byte, weights []float32, at, n, channels int, floor float32) {
	var buffer [chunk]float32
	out := samples[T](dst, 0, n)
	for i := 0; i < n; i += chunk {
		sums := buffer[:min(chunk, n-i)]
		accumulate[float32](sums, runs, weights, at+4*i)
		if channels != 0 {
			divide(sums, channels, floor)
		}
		round(out[i:], sums)
	}
}

func divide(sums []float32, channels int, floor float32) {
	for last := channels - 1; last < len(sums); last += channels {
		alpha := sums[last]
		for i := last - channels + 1; i < last; i++ {
			if sums[i] /= alpha; alpha == 0 {
				sums[i] = 0
			}
		}
		if alpha < floor {
			sums[last] = 0
		}
	}
}

func round[T sample](dst []T, src []float32) {
	size := sizeOf[T]()
	if size == 4 {
		copy(raster.Cast[float32](dst), src)
		return
	}
	white := float32(int(1)<<(8*size) - 1)
	for i, v := range src {
		if !(v > 0) {
			v = 0
		} else if v > white {
			v = white
		}
		// Adding 2^23 leaves the nearest integer in the low bits.
		dst[i] = T(math.Float32bits(v+0x1p23) & math.MaxUint16)
	}
}
