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
	// gather is indexed by the columns' width, narrow first, and by raster.Sample - 1.
	gather     [2][3]gatherFunc
	sumRows    func(dst, products []float32, starts []int32, step int)
	sumPattern func(dst, src []float32, taps [][2]uint32, at int)
}

type gatherFunc func(dst []float32, src, columns []byte, weights []float32, shift, origin, stride, pixel int, floor float32)

func portableSparse() sparseRoutines {
	return sparseRoutines{
		gather: [2][3]gatherFunc{
			{gatherGo[uint16, uint8], gatherGo[uint16, uint16], gatherGo[uint16, float32]},
			{gatherGo[uint32, uint8], gatherGo[uint32, uint16], gatherGo[uint32, float32]},
		},
		sumRows:    sumRowsGo,
		sumPattern: sumPatternGo,
	}
}

// Grid says where a matrix's columns lie in memory. Column j<<Shift+i is the
// sample that starts at byte Origin + j*Stride + i*Pixel of Pix.
type Grid struct {
	Pix                          []byte
	Sample                       raster.Sample
	Shift, Origin, Stride, Pixel int
}

// Gather sets dst[k] to weights[k] times the sample in column k, which it first
// raises to floor. columns has 2 or 4 bytes for each of dst, and they must lie in the grid.
// Every tier gives the same bits.
func (s *Set) Gather(dst []float32, g *Grid, columns []byte, weights []float32, floor float32) {
	n, wide := len(dst), 0
	if len(columns) == 4*n {
		wide = 1
	}
	need(len(columns) == n*(2<<wide) && len(weights) >= n)
	// Vectors load whole words, at 32-bit offsets.
	if len(g.Pix) < 4 || len(g.Pix) > math.MaxInt32 {
		s = s.fit(0)
	}
	s.fit(4 * n).sparse.gather[wide][g.Sample-1](dst, g.Pix, columns, weights, g.Shift, g.Origin, g.Stride, g.Pixel, floor)
}

func gatherGo[Column uint16 | uint32, T sample](dst []float32, src, columns []byte, weights []float32, shift, origin, stride, pixel int, floor float32) {
	values, mask := raster.Cast[T](src), 1<<shift-1
	weights = weights[:len(dst)]
	for k, c := range raster.Cast[Column](columns)[:len(dst)] {
		v := float32(values[uint(origin+int(c)>>(shift&63)*stride+int(c)&mask*pixel)/uint(unsafe.Sizeof(T(0)))])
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
