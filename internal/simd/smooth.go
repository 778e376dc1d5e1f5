package simd

import (
	"encoding/binary"
	"math"

	"github.com/gpuimg/gpuimg/raster"
)

// Between [Set.SmoothColumns] and [Set.SmoothRow], the level v is held as
// 128*v + black, so that the sum of two fits in an int16.
const black = -1 << 14

// MaxFixedReach is the radius up to which the two passes are together within 0.3
// of a level. A pair of taps costs at most 1/256 in each pass for its weight,
// and 1/256 and 1/512 for rounding its products. The centre costs 1/256 more.
const MaxFixedReach = 20

// Fixed is smoothing taps for 16-bit lanes: from the outside in, one weight for
// each mirrored pair, the centre being paired with itself. Each is held twice, in
// units of -1/65536, because -1/2 fits in an int16 and 1/2 does not.
type Fixed []uint32

// NewFixed quantises an odd number of symmetric taps that are not negative and
// sum to one. The result sums to exactly one.
func NewFixed(taps []float64) Fixed {
	fixed := make(Fixed, len(taps)/2+1)
	sum, given := 0.0, 0
	for k := range fixed {
		// Rounding the running sum keeps errors from piling up.
		sum += taps[k]
		upTo := min(int(math.Round(sum*(1<<16))), 1<<15)
		if k == len(fixed)-1 {
			upTo = 1 << 15
		}
		fixed[k], given = uint32(uint16(given-upTo))*0x10001, upTo
	}
	return fixed
}

// FixedPays reports whether 16-bit lanes beat float32 on rows of that many
// samples. They do only as vectors.
func (s *Set) FixedPays(samples int) bool { return s.fit(samples).tier != Go }

// SmoothColumns sets dst[i] to the sum over k of tap k times rows[k][i]. It asks
// the cache for as many bytes of ahead, which may be shorter.
func (s *Set) SmoothColumns(dst []int16, rows [][]byte, weights Fixed, ahead []byte) {
	rows = rows[:2*len(weights)-1]
	needAll(rows, 0, len(dst))
	s.fit(len(dst)).smoothColumns(dst, rows, weights, ahead)
}

// SmoothRow sets dst[i] to the sum over k of tap k times src[i+k*step], rounded.
// It treats ahead as [Set.SmoothColumns] does.
func (s *Set) SmoothRow(dst []byte, src []int16, weights Fixed, step int, ahead []byte) {
	needRow(dst, src, weights, step)
	s.fit(len(dst)).smoothRow(dst, src, weights, step, ahead)
}

func needRow(dst []byte, src []int16, weights Fixed, step int) {
	need(len(weights) > 0 && step > 0 && len(src) >= len(dst)+2*(len(weights)-1)*step)
}

// Opaque reports whether the last of the 2 or 4 channels of every pixel is white, in uint8 or uint16.
func (s *Set) Opaque(row []byte, channels int, in raster.Sample) bool {
	and, bits := s.fit(len(row)).andWords(row), 8*in.Size()
	for width := 32; width >= channels*bits; width /= 2 {
		and &= and << width
	}
	return ^and>>(64-bits) == 0
}

// DropAlpha fills dst with the first three bytes of each four in src.
func (s *Set) DropAlpha(dst, src []byte) {
	n := len(dst) / 3
	s.fit(4*n).dropAlpha(dst, src[:4*n], n)
}

// AddAlpha fills dst with the bytes of src, and 255 after each three.
func (s *Set) AddAlpha(dst, src []byte) {
	n := len(dst) / 4
	s.fit(4*n).addAlpha(dst, src[:3*n], n)
}

func dropAlphaGo(dst, src []byte, n int) {
	for i := range n {
		*(*[3]byte)(dst[3*i:]) = [3]byte(src[4*i:])
	}
}

func addAlphaGo(dst, src []byte, n int) {
	for i := range n {
		*(*[4]byte)(dst[4*i:]) = [4]byte{src[3*i], src[3*i+1], src[3*i+2], math.MaxUint8}
	}
}

// scale multiplies by a weight in units of 2^-15, and rounds.
func scale(v int16, weight uint32) int16 {
	return int16((int32(v)*int32(int16(weight)) + 1<<14) >> 15)
}

func smoothColumnsGo(dst []int16, rows [][]byte, weights []uint32, _ []byte) {
	centre := len(weights) - 1
	for i, v := range rows[centre][:len(dst)] {
		dst[i] = black + int16(uint32(v)*uint32(-uint16(weights[centre]))>>8)
	}
	for k, w := range weights[:centre] {
		above, below := rows[k][:len(dst)], rows[len(rows)-1-k][:len(dst)]
		for i := range dst {
			dst[i] -= scale((int16(above[i])+int16(below[i]))<<6, w)
		}
	}
}

func smoothRowGo(dst []byte, src []int16, weights []uint32, step int, _ []byte) {
	for i := range dst {
		dst[i] = byte((smoothed(src[i:], weights, step) + 1<<7) >> 8)
	}
}

// smoothed returns the sum of the taps that start at src, in 1/256 of a level.
func smoothed(src []int16, weights []uint32, step int) uint16 {
	sum := int16(2 * black)
	for k, w := range weights {
		sum -= scale(src[k*step]+src[(2*len(weights)-2-k)*step], w)
	}
	return uint16(sum)
}

// andWordsGo returns the AND of the little-endian words of a row. The last may be short.
func andWordsGo(row []byte) uint64 {
	and := uint64(math.MaxUint64)
	for ; len(row) >= 8; row = row[8:] {
		and &= binary.LittleEndian.Uint64(row)
	}
	for i, b := range row {
		and &^= uint64(^b) << (8 * i)
	}
	return and
}
