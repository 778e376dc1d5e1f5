package simd

import (
	"math"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

type linearFunc func(dst, src, probe []byte, n, channels, divides int, from, over, times, plus, limit, gap float32)

// toneRoutines are indexed by raster.Sample - 1, and linear by that of the input and then of the result.
type toneRoutines struct {
	linear    [3][3]linearFunc
	extremes  [3]func(dst *Extremes, src []byte)
	unweigh   [2]func(dst []byte, src []float32)
	fillWords func(dst []uint64, word uint64)
}

func portableTones() toneRoutines {
	return toneRoutines{
		[...][3]linearFunc{linearsGo[uint8](), linearsGo[uint16](), linearsGo[float32]()},
		[...]func(*Extremes, []byte){extremesGo[uint8], extremesGo[uint16], extremesGo[float32]},
		[...]func([]byte, []float32){unweighPixelsGo[uint8], unweighPixelsGo[uint16]},
		Fill[uint64],
	}
}

// Linear takes a sample x to (x - From) / Over * Times + Plus. The last two steps may be fused.
type Linear struct {
	From, Over, Times, Plus float32
	// Gap stands for x - From where a float is missing: where its probe is NaN, or has a magnitude above Limit.
	Limit, Gap float32
}

// Linear applies m to src, and rounds as [Set.Store] does. The row probe is like src, and may be
// it. The last channel of each pixel keeps its value, unless channels is 0.
func (s *Set) Linear(dst, src, probe []byte, in, out raster.Sample, channels int, m Linear) {
	n, divides := len(dst)>>(out-1), int(either[uint8](m.Over == 1, 0, 1))
	s.fit(4 * n).tones.linear[in-1][out-1](dst, src[:n*in.Size()], probe[:n*in.Size()], n, channels, divides, m.From, m.Over, m.Times, m.Plus, m.Limit, m.Gap)
}

func linearsGo[In sample]() [3]linearFunc {
	return [...]linearFunc{linearGo[In, uint8], linearGo[In, uint16], linearGo[In, float32]}
}

func linearGo[In, Out sample](dst, src, probe []byte, n, channels, _ int, from, over, times, plus, limit, gap float32) {
	setEach[Out](dst, n, func(i int) float32 {
		x, present := float32(raster.Cast[In](src)[i]), sizeOf[In]() < 4 || abs(float32(raster.Cast[In](probe)[i])) <= limit
		return either(channels > 0 && i%channels == channels-1, x, either(present, x-from, gap)/over*times+plus)
	})
}

// Extremes is the least samples in each place of 16 bytes, and then the greatest.
type Extremes = [2]Mask

// Widen takes into dst the samples of src whose magnitude is below [kernels.NoData]. If a pixel's
// size divides 16 and src is whole pixels, each goes to one of its own channel's places.
func (s *Set) Widen(dst *Extremes, src []byte, t raster.Sample) {
	s.fit(len(src)).tones.extremes[t-1](dst, src)
}

func extremesGo[T sample](dst *Extremes, src []byte) {
	least, greatest := raster.Cast[T](dst[Least][:]), raster.Cast[T](dst[Greatest][:])
	for i, x := range raster.Cast[T](src) {
		if k := i & (len(least) - 1); math.Abs(float64(x)) < float64(float32(kernels.NoData)) {
			least[k], greatest[k] = min(least[k], x), max(greatest[k], x)
		}
	}
}

// Unweigh multiplies the colours of pixels of four channels by the reciprocal of the last, or
// by 0 where that is 0. It rounds them to integers as [Set.Store] does.
func (s *Set) Unweigh(dst []byte, src []float32, out raster.Sample) {
	s.fit(4 * len(src)).tones.unweigh[out-1](dst[:len(src)*out.Size()], src)
}

func unweighPixelsGo[T sample](dst []byte, src []float32) {
	setEach[T](dst, len(src), func(i int) float32 {
		return src[i] * either(i%4 == 3, 1, either(src[i|3] == 0, 0, 1/src[i|3]))
	})
}

// FillWords is [Fill], and quicker on long rows.
func (s *Set) FillWords(dst []uint64, word uint64) { s.tones.fillWords(dst, word) }
