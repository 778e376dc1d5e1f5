package simd

import (
	"unsafe"

	"github.com/gpuimg/gpuimg/raster"
)

// Abreast is the number of pixels in a group of [Set.SumAbreast].
const Abreast = 8

// abreastFunc is given, in owners, the pixel that each sample of a group belongs to.
type abreastFunc func(dst []float32, src []byte, offsets []int64, weights []float32, owners *[raster.MaxChannels * Abreast]int32, channels int, floor float32)

// groupOwners is indexed by channels - 1.
var groupOwners = func() (owners [raster.MaxChannels][raster.MaxChannels * Abreast]int32) {
	for c := range owners {
		for i := range owners[c] {
			owners[c][i] = int32(i / (c + 1))
		}
	}
	return owners
}()

// SumAbreast fills dst, which is whole groups of pixels, with weighted sums of pixels of type in. The
// first pixel's start at the given bytes of src, and each other's follow those of the one before. For each
// group and each offset, of which there is at least one, weights has one for every pixel. Sums are
// made in parts of 64. Alpha is as in [Set.Load].
func (s *Set) SumAbreast(dst []float32, src []byte, offsets []int64, weights []float32, in raster.Sample, channels int, alpha Alpha) {
	need(len(dst) > 0 && len(dst)%(Abreast*channels) == 0 && len(offsets) > 0 && len(weights)*channels >= len(dst)*len(offsets))
	for _, offset := range offsets {
		need(offset >= 0 && int(offset)+len(dst)*in.Size() <= len(src))
	}
	sums := &s.sparse.abreast
	if alpha.Channels != 0 {
		sums = &s.sparse.weighAbreast
	}
	sums[in-1](dst, src, offsets, weights, &groupOwners[channels-1], channels, alpha.Floor)
}

func abreastGo[T sample](weigh bool) abreastFunc {
	return func(dst []float32, src []byte, offsets []int64, weights []float32, _ *[raster.MaxChannels * Abreast]int32, channels int, floor float32) {
		values, size := raster.Cast[T](src), int64(unsafe.Sizeof(T(0)))
		for i := range dst {
			pixel, last := i/channels, channels-1-i%channels
			own, total := weights[pixel/Abreast*Abreast*len(offsets)+pixel%Abreast:], 0.0
			for k, offset := range offsets {
				at := int(offset/size) + i
				v := float32(values[at])
				switch {
				case weigh && last == 0:
					v = max(v, floor)
				case weigh:
					v *= max(float32(values[at+last]), floor)
				}
				total += float64(own[k*Abreast] * v)
			}
			dst[i] = float32(total)
		}
	}
}
