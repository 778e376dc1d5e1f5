package simd

import (
	"unsafe"

	"github.com/gpuimg/gpuimg/kernels"
)

const (
	// Lanes is the number of lines that [Set.Product] works on at once.
	Lanes = 16
	// Square is the multiple of rows and columns that [Set.Transpose] takes.
	Square = 8
)

// Transpose sets dst[c*dstStride+r] to src[r*srcStride+c] for each of the rows
// and columns of src. Both counts are positive multiples of [Square].
func (s *Set) Transpose(dst, src []float32, dstStride, srcStride, rows, cols int) {
	need(rows > 0 && cols > 0 && (rows|cols)%Square == 0 && dstStride >= rows && srcStride >= cols)
	s.transpose(dst[:(cols-1)*dstStride+rows], src[:(rows-1)*srcStride+cols], dstStride, srcStride, rows, cols)
}

func transposeGo(dst, src []float32, dstStride, srcStride, rows, cols int) {
	for left := 0; left < cols; left += Square {
		for r := range rows {
			for c, v := range src[r*srcStride+left:][:Square] {
				dst[(left+c)*dstStride+r] = v
			}
		}
	}
}

// Product multiplies [Lanes] lines of pixels by the given rows of a band matrix.
// In dst and src each sample is followed by the same one of the other lines. The
// first pixel of src is column first, and columns do not wrap round.
func (s *Set) Product(dst, src []float32, rows []kernels.BandRow, weights []float32, first, channels int) {
	pixel := channels * Lanes
	need(len(rows) > 0 && len(dst) >= len(rows)*pixel)
	end := first + len(src)/pixel
	for _, r := range rows {
		need(r.Count > 0 && int(r.First) >= first && int(r.First+r.Count) <= end && r.Offset >= 0 && int(r.Offset+r.Count) <= len(weights))
	}
	s.product[channels-1](dst, src, triples(rows), weights, first)
}

// triples returns the rows as assembly takes them.
func triples(rows []kernels.BandRow) [][3]int32 {
	return unsafe.Slice((*[3]int32)(unsafe.Pointer(&rows[0])), len(rows))
}

type productFunc func(dst, src []float32, rows [][3]int32, weights []float32, first int)

func productGo(channels int) productFunc {
	pixel := channels * Lanes
	return func(dst, src []float32, rows [][3]int32, weights []float32, first int) {
		for i, r := range rows {
			run, taps := src[(int(r[0])-first)*pixel:], weights[r[2]:][:r[1]]
			sums := dst[i*pixel:][:pixel]
			inBlocks(sums, len(taps), func(_, _, lo, hi int) { productShort(sums, run[lo*pixel:], taps[lo:hi]) })
		}
	}
}

func productShort(sums, run, taps []float32) {
	for lane := 0; lane < len(sums); lane += 4 {
		var a, b, c, d float32
		for k, w := range taps {
			v := (*[4]float32)(run[k*len(sums)+lane:])
			a, b, c, d = a+w*v[0], b+w*v[1], c+w*v[2], d+w*v[3]
		}
		*(*[4]float32)(sums[lane:]) = [4]float32{a, b, c, d}
	}
}
