package simd

import (
	"image"
	"slices"
	"testing"
	"unsafe"

	"github.com/gpuimg/gpuimg/raster"
)

// arrays returns some numbers as the arrays that they fill.
func arrays[A Column | Census | Stretch, T uint16 | int32](numbers []T) []A {
	return unsafe.Slice((*A)(unsafe.Pointer(&numbers[0])), len(raster.Cast[byte](numbers))/int(unsafe.Sizeof(*new(A))))
}

// counts returns those of n guarded columns, which are far from overflowing.
func (a *trial) counts(n int) []uint16 {
	return filled(a, n*(Coarse+1)*Bins, func() uint16 { return uint16(2 + a.IntN(30000)) })
}

func TestRecount(t *testing.T) {
	twins(t, 0, func(s *Set, a *trial) []uint16 {
		n := 1 + a.n%40
		counts := a.counts(n)
		s.Recount(arrays[Column](counts), noise[byte](a, n), noise[byte](a, n))
		return counts
	})
}

func TestPollAndCanvass(t *testing.T) {
	twins(t, 0, func(s *Set, a *trial) []int32 {
		n, level := 1+a.n%40, a.IntN(Coarse+1)
		sum, dst, enter := noise[int32](a, Bins), noise[int32](a, n*Bins), arrays[Column](a.counts(n))
		s.Poll((*Census)(sum), enter, level)
		s.Canvass(arrays[Census](dst), (*Census)(sum), enter, arrays[Column](a.counts(n)), level)
		return slices.Concat(sum, dst)
	})
}

func TestDescend(t *testing.T) {
	twins(t, 0, func(s *Set, a *trial) []int32 {
		n, unit, counts := DescentGroup*(1+a.n%4), 1<<(a.n/4%2*19), noise[int32](a, Bins*len(Stretch{})*Bins)
		for first := 0; first < len(counts); first += Bins {
			for half, below := 0, 0; half < Bins; half, below = half+1, below+unit*a.IntN(4) {
				counts[first+entryOf(half)] = int32(Bins*below + half)
			}
		}
		bins, ranks := filled(a, n, func() byte { return byte(a.IntN(Bins)) }), filled(a, n, func() int32 { return Goal(a.IntN(30 * unit)) })
		results := slices.Concat([]int32{int32(s.Descend(bins, ranks, arrays[Stretch](counts)))}, ranks)
		for _, bin := range bins {
			results = append(results, int32(bin))
		}
		return results
	})
}

func TestIdentify(t *testing.T) {
	const size = 3 * PlaceGroup
	places := make([]uint32, Bins*Bins*size)
	twins(t, 0, func(s *Set, a *trial) []int32 {
		n, corner := 1+a.n%20, a.IntN(2)*40000
		window, bins, ranks := image.Rect(10, 10, 40, 50).Add(image.Pt(corner, corner)), noise[byte](a, n), noise[int32](a, n)
		for _, bin := range bins {
			for k := range size {
				places[int(bin)*size+k] = Place(corner+a.IntN(70), corner+a.IntN(70))
			}
		}
		for i, bin := range bins {
			inside := 0
			for _, place := range places[int(bin)*size:][:size] {
				if image.Pt(int(place&0xffff)-i, int(place>>16)).In(window) {
					inside++
				}
			}
			ranks[i] = Goal(a.IntN(inside))
		}
		s.Identify(ranks, bins, places, window)
		return ranks
	})
}
