package simd

import (
	"math"

	"github.com/gpuimg/gpuimg/raster"
)

// Slack is the bytes past their ends that [Set.Glide] and [Set.GlideFloats] may touch.
const Slack = 64

// GlideAhead is the rows that [Set.Glide] and [Set.GlideFloats] ask the cache for.
const GlideAhead = 3

type (
	rollFunc  func(dst, enter, leave []byte)
	glideFunc func(dst, enter, leave []byte, ahead [][]byte, size int)
)

// windowRoutines are indexed by channels - 1, or by the fields of [Sums] in their order.
type windowRoutines struct {
	roll          [2][2][2]rollFunc
	rollWeighed   rollFunc
	meanColours   func(dst []byte, sums []float32, share, floor float32) bool
	meanOfColumns func(dst []byte, sums []uint32, side int, share, floor float32) bool
	glide         [2]glideFunc
	glideFloats   [4]glideFunc
	deviate       [2]func(dst []float32, sums, squares []byte, count float64, share float32)
	reverse       [4]func(dst, src []float32)
	comb          func(dst, src []float32, stride, teeth, blocks int)
	shares        func(dst []float32, src []uint32, share float32)
}

func portableWindows() windowRoutines {
	w := windowRoutines{comb: combGo, shares: sharesGo, rollWeighed: rollWeighedGo, meanColours: meanColoursGo, meanOfColumns: meanOfColumnsGo}
	w.roll = [2][2][2]rollFunc{{rollsGo[uint32, uint8](), rollsGo[uint32, uint16]()}, {rollsGo[uint64, uint8](), rollsGo[uint64, uint16]()}}
	w.glide = [...]glideFunc{glideGo[uint32, uint32](1), glideGo[uint64, uint64](1)}
	w.deviate[0], w.deviate[1] = deviateGo[uint32], deviateGo[uint64]
	for i := range w.glideFloats {
		w.glideFloats[i] = glideGo[uint32, float32](i + 1)
		w.reverse[i] = func(dst, src []float32) { reverseGo(dst, src, i+1) }
	}
	return w
}

// Counter is a type of exact sum. Sums wrap round on the way, but each that is
// turned into a float must be below half its range.
type Counter interface{ uint32 | uint64 }

// Sums describes a row of exact sums.
type Sums struct {
	// Size is the bytes of a [Counter].
	Size int
	// In is uint8 or uint16, whose samples are raised to Power, which is 1 or 2.
	In    raster.Sample
	Power int
	// Weighed multiplies colour by alpha. It needs pixels of four uint8, counters of 4 bytes and a power of 1.
	Weighed bool
}

// Roll adds the term of each sample of enter to its sum, and takes away that of leave.
func (s *Set) Roll(sums, enter, leave []byte, kind Sums) {
	size := kind.In.Size()
	n := len(enter) >> (size / 2)
	need(len(sums) >= n*kind.Size && len(leave) >= len(enter))
	for done := 0; done < n; s = s.narrower {
		end := n &^ (max(s.vector>>(2+kind.Size/8), 1) - 1)
		roll := s.windows.roll[kind.Size/8][kind.In-1][kind.Power-1]
		if kind.Weighed {
			roll = s.windows.rollWeighed
		}
		roll(sums[done*kind.Size:], enter[done*size:end*size], leave[done*size:])
		done = end
	}
}

func rollsGo[C Counter, T uint8 | uint16]() [2]rollFunc {
	return [...]rollFunc{
		func(dst, enter, leave []byte) {
			in := raster.Cast[T](enter)
			sums, out := raster.Cast[C](dst)[:len(in)], raster.Cast[T](leave)[:len(in)]
			for i, v := range in {
				sums[i] += C(v) - C(out[i])
			}
		},
		func(dst, enter, leave []byte) {
			in := raster.Cast[T](enter)
			sums, out := raster.Cast[C](dst)[:len(in)], raster.Cast[T](leave)[:len(in)]
			for i, v := range in {
				sums[i] += (C(v) - C(out[i])) * (C(v) + C(out[i]))
			}
		},
	}
}

func rollWeighedGo(dst, enter, leave []byte) {
	term := func(row []byte, i int) uint32 { return uint32(row[i]) * either(i%4 == 3, 1, uint32(row[i|3])) }
	sums := raster.Cast[uint32](dst)
	for i := range enter {
		sums[i] += term(enter, i) - term(leave, i)
	}
}

// MeanColours makes pixels of four uint8 from weighed sums. Colour is divided by the sum of alpha or by floor,
// whichever is greater, and alpha is multiplied by share. It reports whether any sum of alpha is below 1.
func (s *Set) MeanColours(dst []byte, sums []float32, share, floor float32) bool {
	return s.fit(len(dst)).windows.meanColours(dst, sums[:len(dst)], share, floor)
}

func meanColoursGo(dst []byte, sums []float32, share, floor float32) (unseen bool) {
	for i := 0; i < len(dst); i += 4 {
		scale := 1 / max(sums[i+3], floor)
		round(dst[i:], []float32{sums[i] * scale, sums[i+1] * scale, sums[i+2] * scale, sums[i+3] * share})
		unseen = unseen || sums[i+3] < 1
	}
	return unseen
}

// MeanOfColumns is [Set.MeanColours] of the totals of side pixels of exact sums, an odd number, from each on.
func (s *Set) MeanOfColumns(dst []byte, sums []uint32, side int, share, floor float32) bool {
	need(side%2 == 1)
	return s.fit(len(dst)).windows.meanOfColumns(dst, sums[:len(dst)+4*(side-1)], side, share, floor)
}

func meanOfColumnsGo(dst []byte, sums []uint32, side int, share, floor float32) (unseen bool) {
	for i := 0; i < len(dst); i += 4 {
		var totals [4]uint32
		for k, sum := range sums[i:][:4*side] {
			totals[k%4] += sum
		}
		var pixel [4]float32
		sharesGo(pixel[:], totals[:], 1)
		unseen = meanColoursGo(dst[i:][:4], pixel[:], share, floor) || unseen
	}
	return unseen
}

// Glide sets dst[i] to the sum of enter[k] - leave[k] for k up to i, on n bytes of
// counters of that size. Each argument has [Slack] bytes more.
func (s *Set) Glide(dst, enter, leave []byte, n, size int, ahead Ahead) {
	need(min(len(dst), len(enter), len(leave)) >= n+Slack)
	s.windows.glide[size/8](dst, enter[:n], leave, ahead.Rows[:GlideAhead], ahead.Sample.Size())
}

// GlideFloats is as [Set.Glide] for each channel of pixels of uint32, and gives float32.
func (s *Set) GlideFloats(dst, enter, leave []byte, n, channels int, ahead Ahead) {
	need(min(len(dst), len(enter), len(leave)) >= n+Slack)
	s.windows.glideFloats[channels-1](dst, enter[:n], leave, ahead.Rows[:GlideAhead], ahead.Sample.Size())
}

func glideGo[C Counter, T Counter | float32](channels int) glideFunc {
	return func(dst, enter, leave []byte, _ [][]byte, _ int) {
		in := raster.Cast[C](enter)
		sums, out := raster.Cast[T](dst)[:len(in)], raster.Cast[C](leave)[:len(in)]
		for c := range channels {
			var sum C
			for i := c; i < len(in); i += channels {
				sum += in[i] - out[i]
				sums[i] = T(sum)
			}
		}
	}
}

// Shares sets dst[i] to share times src[i].
func (s *Set) Shares(dst []float32, src []uint32, share float32) {
	s.fit(4*len(dst)).windows.shares(dst, src[:len(dst)], share)
}

func sharesGo(dst []float32, src []uint32, share float32) {
	for i, sum := range src {
		dst[i] = share * float32(sum)
	}
}

// Deviate fills dst with pairs of the mean and deviation of count samples, given
// their sums and those of their squares in counters of that size.
func (s *Set) Deviate(dst []float32, sums, squares []byte, count, size int) {
	n := len(dst) / 2
	s.fit(4 * n).windows.deviate[size/8](dst, sums[:n*size], squares[:n*size], float64(count), float32(1/float64(count)))
}

func deviateGo[C Counter](dst []float32, sums, squares []byte, count float64, share float32) {
	of := raster.Cast[C](squares)
	for i, v := range raster.Cast[C](sums) {
		sum := float64(int64(v))
		spread := max(float32(math.FMA(-sum, sum, count*float64(int64(of[i])))), 0)
		dst[2*i], dst[2*i+1] = share*float32(sum), share*float32(math.Sqrt(float64(spread)))
	}
}

// Reverse fills dst with the pixels of src from last to first. It keeps their bits, whatever they mean.
func (s *Set) Reverse(dst, src []float32, channels int) {
	src = src[:len(dst)]
	// The vectors leave enough at the end that those of three channels, which overlap, stay inside.
	done := 0
	if step := channels * Lanes; len(dst) > step {
		done = (len(dst) - 4) / step * step
		s.windows.reverse[channels-1](dst[:done], src)
	}
	reverseGo(dst[done:], src[:len(src)-done], channels)
}

func reverseGo(dst, src []float32, channels int) {
	for c := range channels {
		for to, from := c, len(src)-channels+c; to < len(dst); to, from = to+channels, from-channels {
			dst[to] = src[from]
		}
	}
}

// Comb sets dst[i] to the sum of src[i+k*stride] for k below teeth, from prefix and
// suffix sums of blocks, so it never subtracts. The stride is a multiple of [Lanes]. A
// block is stride*teeth samples; dst holds one or more, and src one more than that.
func (s *Set) Comb(dst, src []float32, stride, teeth int) {
	s.windows.comb(dst, src, stride, teeth, combBlocks(len(dst), len(src), stride, teeth))
}

// combBlocks checks the sizes of a comb, in words of 4 bytes, and returns its blocks.
func combBlocks(dst, src, stride, teeth int) int {
	block := stride * teeth
	need(stride > 0 && teeth > 0 && stride%Lanes == 0 && dst > 0 && dst%block == 0 && src >= dst+block)
	return dst / block
}

func combGo(dst, src []float32, stride, teeth, blocks int) {
	size := stride * teeth
	for start := 0; start < blocks*size; start += size {
		sums, own, next := dst[start:][:size], src[start:][:size], src[start+size:][:size]
		copy(sums[size-stride:], own[size-stride:])
		for i := size - stride - 1; i >= 0; i-- {
			sums[i] = sums[i+stride] + own[i]
		}
		for column := range stride {
			var prefix float32
			for i := column; i < size; i += stride {
				sums[i] += prefix
				prefix += next[i]
			}
		}
	}
}
