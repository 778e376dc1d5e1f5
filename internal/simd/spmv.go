package simd

import (
	"math"
	"unsafe"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Overhang is the samples past their work that [Set.SumRows] and [Set.SumPattern] may touch.
const Overhang = 16

// sparseRoutines is the part of a [Set] that multiplies by sparse matrices.
type sparseRoutines struct {
	// locate is indexed by the columns' width, narrow first, and the other arrays by raster.Sample - 1.
	locate                [2]locateFunc
	gather                [3]gatherFunc
	abreast, weighAbreast [3]abreastFunc
	sumRows               func(dst, products []float32, starts []int32, step int)
	sumPattern            func(dst, src []float32, taps [][2]uint32, at int)
}

type (
	locateFunc func(offsets []int64, columns []byte, shift, origin, stride, pixel int)
	gatherFunc func(dst []float32, src []byte, offsets []int64, weights []float32, floor float32)
)

func portableSparse() sparseRoutines {
	return sparseRoutines{
		locate:       [...]locateFunc{locateGo[uint16], locateGo[uint32]},
		gather:       [...]gatherFunc{gatherGo[uint8], gatherGo[uint16], gatherGo[float32]},
		abreast:      [...]abreastFunc{abreastGo[uint8](false), abreastGo[uint16](false), abreastGo[float32](false)},
		weighAbreast: [...]abreastFunc{abreastGo[uint8](true), abreastGo[uint16](true), abreastGo[float32](true)},
		sumRows:      sumRowsGo,
		sumPattern:   sumPatternGo,
	}
}

// Grid says where a matrix's columns lie in memory. Column j<<Shift+i is the
// pixel that starts at byte Origin + j*Stride + i*Pixel.
type Grid struct{ Shift, Origin, Stride, Pixel int }

// Locate sets each of offsets to the byte at which that column starts. columns has 2 or 4 bytes for each.
func (s *Set) Locate(offsets []int64, columns []byte, g Grid) {
	n, wide := len(offsets), 0
	if len(columns) == 4*n {
		wide = 1
	}
	need(len(columns) == n*(2<<wide))
	// Vectors multiply 32 bits by 32.
	if g.Stride > math.MaxInt32 {
		s = s.fit(0)
	}
	s.fit(8 * n).sparse.locate[wide](offsets, columns, g.Shift, g.Origin, g.Stride, g.Pixel)
}

func locateGo[Column uint16 | uint32](offsets []int64, columns []byte, shift, origin, stride, pixel int) {
	mask := 1<<shift - 1
	for k, c := range raster.Cast[Column](columns)[:len(offsets)] {
		offsets[k] = int64(origin + int(c)>>(shift&63)*stride + int(c)&mask*pixel)
	}
}

// Gather sets dst[k] to weights[k] times the sample of type in at byte offsets[k] of src, which
// it first raises to floor. Every tier gives the same bits. The caller answers for the offsets.
func (s *Set) Gather(dst []float32, src []byte, offsets []int64, weights []float32, in raster.Sample, floor float32) {
	need(len(offsets) >= len(dst) && len(weights) >= len(dst))
	s.fit(4 * len(dst)).sparse.gather[in-1](dst, src, offsets, weights, floor)
}

func gatherGo[T sample](dst []float32, src []byte, offsets []int64, weights []float32, floor float32) {
	values := raster.Cast[T](src)
	offsets, weights = offsets[:len(dst)], weights[:len(dst)]
	for k, offset := range offsets {
		v := float32(values[uint(offset)/uint(unsafe.Sizeof(T(0)))])
		if v < floor {
			v = floor
		}
		dst[k] = weights[k] * v
	}
}

// SumRows sets dst[i*step] to the sum of products starts[i] to starts[i+1]-1, counted
// from starts[0], for at least one i. starts never falls. The error of a sum is
// that of one an eighth as long.
func (s *Set) SumRows(dst, products []float32, starts []int32, step int) {
	rows := len(starts) - 1
	need(rows > 0 && step > 0 && len(dst) > (rows-1)*step && len(products) >= int(starts[rows]-starts[0])+Overhang)
	s.sparse.sumRows(dst, products, starts, step)
}

func sumRowsGo(dst, products []float32, starts []int32, step int) {
	for i, end := range starts[1:] {
		total := 0.0
		for _, p := range products[starts[i]-starts[0] : end-starts[0]] {
			total += float64(p)
		}
		dst[i*step] = float32(total)
	}
}

// Pattern is taps laid over an image of float32 samples.
type Pattern struct {
	// taps holds each one's offset, as an int32, and the bits of its weight.
	taps [][2]uint32
	// lo and hi bound the offsets.
	lo, hi int
}

// NewPattern lays taps over an image with that many samples from one line, and from one pixel, to the next.
func NewPattern(taps []kernels.Tap, stride, channels int) Pattern {
	p := Pattern{taps: make([][2]uint32, len(taps))}
	for k, t := range taps {
		offset := int(t.DY)*stride + int(t.DX)*channels
		p.taps[k], p.lo, p.hi = [2]uint32{uint32(offset), math.Float32bits(t.Weight)}, min(p.lo, offset), max(p.hi, offset)
	}
	return p
}

// SumPattern sets dst[i], for i below n, to the sum over p's taps of weight * src[at+i+offset].
// It adds them in parts of 64, so its error is that of 64 terms and of one for each part.
func (s *Set) SumPattern(dst, src []float32, p *Pattern, at, n int) {
	need(len(dst) >= n+Overhang && at+p.lo >= 0 && at+p.hi+n+Overhang <= len(src))
	s.sparse.sumPattern(dst[:n], src, p.taps, at)
}

func sumPatternGo(dst, src []float32, taps [][2]uint32, at int) {
	const part, width = 64, 4
	for i := 0; i < len(dst); i += width {
		var total [width]float32
		for first := 0; first < len(taps); first += part {
			var a, b, c, d float32
			for _, t := range taps[first:min(first+part, len(taps))] {
				v, w := (*[width]float32)(src[at+i+int(int32(t[0])):]), math.Float32frombits(t[1])
				a, b, c, d = a+w*v[0], b+w*v[1], c+w*v[2], d+w*v[3]
			}
			total = [width]float32{total[0] + a, total[1] + b, total[2] + c, total[3] + d}
		}
		copy(dst[i:], total[:])
	}
}
