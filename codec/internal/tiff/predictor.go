package tiff

import (
	"math/bits"

	"github.com/gpuimg/gpuimg/codec/internal/scanline"
	"github.com/gpuimg/gpuimg/internal/pixels"
	"github.com/gpuimg/gpuimg/raster"
)

// Predictor is the value of the tag of that name.
type Predictor int

// The predictors.
const (
	NoPredictor Predictor = iota + 1
	// Horizontal takes from each sample that of the pixel to its left.
	Horizontal
	// FloatingPoint does so for bytes, once a row's are grouped from the most significant down.
	FloatingPoint
)

// Difference applies the Horizontal predictor to a row whose pixels have so many samples of size bytes.
func Difference(residual, row []byte, samples, size int) {
	switch size {
	case 1:
		scanline.Sub.Apply(residual, row, row, samples)
	case 2:
		subtract[uint16](residual, row, samples)
	case 4:
		subtract[uint32](residual, row, samples)
	default:
		subtract[uint64](residual, row, samples)
	}
}

// undo sets row from residual, which it may spoil. With no predictor they are the same memory.
func (p Predictor) undo(row, residual []byte, samples, size int) {
	switch {
	case p == NoPredictor:
	case size == 1:
		scanline.Sub.Undo(row, residual, residual, samples)
	case p == FloatingPoint:
		scanline.Sub.Undo(row, residual, residual, samples)
		copy(residual, row)
		for group, n := 0, len(row)/size; group < size; group++ {
			for i, b := range residual[group*n:][:n] {
				row[i*size+size-1-group] = b
			}
		}
	case size == 2:
		accumulate[uint16](row, residual, samples)
	case size == 4:
		accumulate[uint32](row, residual, samples)
	default:
		accumulate[uint64](row, residual, samples)
	}
}

type word interface{ uint16 | uint32 | uint64 }

func subtract[T word](residual, row []byte, step int) {
	dst, src := raster.Cast[T](residual), raster.Cast[T](row)
	copy(dst[:step], src)
	right := src[step:]
	dst, src = dst[step:][:len(right)], src[:len(right)]
	for i, v := range right {
		dst[i] = v - src[i]
	}
}

func accumulate[T word](row, residual []byte, step int) {
	dst, src := raster.Cast[T](row), raster.Cast[T](residual)
	for channel := range step {
		var sum T
		for i := channel; i < len(dst); i += step {
			sum += src[i]
			dst[i] = sum
		}
	}
}

// swapBytes copies src to dst, which it does not overlap, with each sample of that size reversed.
func swapBytes(dst, src []byte, size int) {
	switch size {
	case 2:
		pixels.Swap.Apply(dst, src)
	case 4:
		mapWords(dst, src, bits.ReverseBytes32)
	case 8:
		mapWords(dst, src, bits.ReverseBytes64)
	}
}

func mapWords[T word](dst, src []byte, f func(T) T) {
	words := raster.Cast[T](dst)
	for i, v := range raster.Cast[T](src) {
		words[i] = f(v)
	}
}
