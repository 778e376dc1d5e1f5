package simd

import (
	"math"

	"github.com/gpuimg/gpuimg/raster"
)

type (
	unsharpFunc func(dst, src []byte, n int, blur []float32, channels int, amount, threshold float32)
	// reachFunc takes its least sample and its high repeated to fill 32 bits.
	reachFunc    func(dst, src []byte, n int, least, high uint32)
	weighFunc    func(dst, src []byte, n, channels int, floor float32)
	grayFunc     func(dst, src []byte, n int, weights *[3]float32)
	subtractFunc func(dst, a, b []byte, which *Mask)
)

// shortcutRoutines compute a whole formula in one loop. But for weigh, input and result have the same
// type, and results are rounded as [Set.Store] does. The arrays are indexed by raster.Sample - 1.
type shortcutRoutines struct {
	sharpenRow func(dst []byte, src []int16, weights []uint32, step int, ahead, original []byte, amount uint32)
	unsharp    [3]unsharpFunc
	binarize   func(dst, src []byte, n int, level, high float32)
	reach      [2]reachFunc
	weigh      [3]weighFunc
	gray       [3]grayFunc
	grayAlpha  [2]grayFunc
	subtract   [2]subtractFunc
}

func portableShortcuts() shortcutRoutines {
	return shortcutRoutines{
		sharpenRowGo,
		[...]unsharpFunc{unsharpGo[uint8], unsharpGo[uint16], unsharpGo[float32]},
		binarizeGo,
		[...]reachFunc{reachGo[uint8], reachGo[uint16]},
		[...]weighFunc{weighPixelsGo[uint8], weighPixelsGo[uint16], weighPixelsGo[float32]},
		[...]grayFunc{grayGo[uint8], grayGo[uint16], grayGo[float32]},
		[...]grayFunc{grayAlphaGo[uint8], grayAlphaGo[uint16]},
		[...]subtractFunc{subtractGo[uint8], subtractGo[uint16]},
	}
}

// Unsharp is an unsharp mask: a sample x becomes x + Amount*(x - blur), unless that difference is smaller than Threshold.
type Unsharp struct{ Amount, Threshold float32 }

// amountUnit is an amount of one in 16-bit lanes.
const amountUnit = 1 << 13

// FitsFixed reports whether [Set.SharpenRow] is within 0.3 of a level, with taps of that radius. The amount
// magnifies the error of each pair of taps, and its own rounding costs about as much as two more.
func (u Unsharp) FitsFixed(reach int) bool {
	return u.Threshold <= 0 && 0 <= u.Amount && u.Amount*amountUnit <= math.MaxInt16 && u.Amount*float32(reach+1) < MaxFixedReach-1
}

// SharpenRow applies u to original, with the blur that [Set.SmoothRow] would round.
func (s *Set) SharpenRow(dst []byte, src []int16, weights Fixed, step int, ahead, original []byte, u Unsharp) {
	needRow(dst, src, weights, step)
	s.fit(len(dst)).shortcuts.sharpenRow(dst, src, weights, step, ahead, original[:len(dst)], uint32(u.Amount*amountUnit+0.5)*0x10001)
}

func sharpenRowGo(dst []byte, src []int16, weights []uint32, step int, _, original []byte, amount uint32) {
	for i, x := range original {
		detail := int(x)<<7 - int(smoothed(src[i:], weights, step)>>1)
		dst[i] = byte(min(max(int(x)+(detail*int(amount>>16)+1<<19)>>20, 0), math.MaxUint8))
	}
}

// Unsharp applies u to as many samples of src as blur has. It copies the last channel of each pixel, unless channels is 0.
func (s *Set) Unsharp(dst, src []byte, blur []float32, t raster.Sample, channels int, u Unsharp) {
	n := len(blur)
	s.fit(4 * n).shortcuts.unsharp[t-1](dst[:n*t.Size()], src[:n*t.Size()], n, blur, channels, u.Amount, u.Threshold)
}

// setEach rounds what value makes of each index into n samples of dst.
func setEach[T sample](dst []byte, n int, value func(i int) float32) {
	out := samples[T](dst, 0, n)
	for i := range out {
		round(out[i:], []float32{value(i)})
	}
}

func unsharpGo[T sample](dst, src []byte, n int, blur []float32, channels int, amount, threshold float32) {
	setEach[T](dst, n, func(i int) float32 {
		x := float32(raster.Cast[T](src)[i])
		detail := either(abs(x-blur[i]) < threshold, 0, x-blur[i])
		return either(channels > 0 && i%channels == channels-1, x, x+float32(amount*detail))
	})
}

// Binarize sets each sample of dst to high if that of src is above level, and otherwise to 0.
func (s *Set) Binarize(dst, src []byte, t raster.Sample, level, high float32) {
	n := len(dst) / t.Size()
	if t.IsFloat() {
		s.fit(len(dst)).shortcuts.binarize(dst, src[:len(dst)], n, level, high)
		return
	}
	white := t.White()
	if !(float64(level) < white) {
		clear(dst)
		return
	}
	repeated := func(v float64) uint32 { return uint32(min(max(v, 0), white)) * (math.MaxUint32 / uint32(white)) }
	s.fit(len(dst)).shortcuts.reach[t-1](dst, src[:len(dst)], n, repeated(math.Floor(float64(level))+1), repeated(math.RoundToEven(float64(high))))
}

func binarizeGo(dst, src []byte, n int, level, high float32) {
	setEach[float32](dst, n, func(i int) float32 { return either(raster.Cast[float32](src)[i] > level, high, 0) })
}

func reachGo[T uint8 | uint16](dst, src []byte, n int, least, high uint32) {
	out := samples[T](dst, 0, n)
	for i, x := range samples[T](src, 0, n) {
		out[i] = either(x >= T(least), T(high), 0)
	}
}

// Weigh is [Set.Load] of one run, with a weight of one and with alpha.
func (s *Set) Weigh(dst []float32, src []byte, in raster.Sample, alpha Alpha) {
	s.fit(4 * len(dst)).shortcuts.weigh[in-1](raster.Cast[byte](dst), src[:len(dst)*in.Size()], len(dst), alpha.Channels, alpha.Floor)
}

func weighPixelsGo[T sample](dst, src []byte, n, channels int, floor float32) {
	weighShort[T](samples[float32](dst, 0, n), [][]byte{src}, []float32{1}, 0, channels, floor)
}

// Gray rounds what [Set.Mix] makes of pixels of three channels.
func (s *Set) Gray(dst, src []byte, t raster.Sample, weights *[3]float32) {
	n := len(dst) / t.Size()
	s.fit(4 * n).shortcuts.gray[t-1](dst, src[:3*len(dst)], n, weights)
}

func grayGo[T sample](dst, src []byte, n int, weights *[3]float32) {
	setEach[T](dst, n, func(i int) float32 {
		var sum [1]float32
		mixGo[T](sum[:], src[3*i*sizeOf[T]():][:3*sizeOf[T]()], weights)
		return sum[0]
	})
}

// GrayAlpha is [Set.Gray] for integer pixels of four channels, and copies the last after each result.
func (s *Set) GrayAlpha(dst, src []byte, t raster.Sample, weights *[3]float32) {
	n := len(dst) / (2 * t.Size())
	s.fit(4 * n).shortcuts.grayAlpha[t-1](dst, src[:2*len(dst)], n, weights)
}

func grayAlphaGo[T sample](dst, src []byte, n int, weights *[3]float32) {
	size := sizeOf[T]()
	for i := range n {
		grayGo[T](dst[2*i*size:], src[4*i*size:], 1, weights)
		raster.Cast[T](dst)[2*i+1] = raster.Cast[T](src)[4*i+3]
	}
}

// Subtract sets each uint8 or uint16 sample of dst to that of a, less that of b if the mask has it, and to 0 at the least.
func (s *Set) Subtract(dst, a, b []byte, t raster.Sample, which *Mask) {
	s.fit(len(dst)).shortcuts.subtract[t-1](dst, a[:len(dst)], b[:len(dst)], which)
}

func subtractGo[T uint8 | uint16](dst, a, b []byte, which *Mask) {
	out, less := raster.Cast[T](dst), raster.Cast[T](b)
	for i, v := range raster.Cast[T](a) {
		out[i] = v - either(which[i*sizeOf[T]()%len(which)] == 0, 0, min(v, less[i]))
	}
}
