package pixels

import (
	"encoding/binary"
	"math"
)

const (
	laneBytes   = 16
	vectorBytes = 2 * laneBytes
)

// Shuffle makes each byte of a pixel from a byte of another, or all ones.
type Shuffle struct {
	// step is the bytes of the source that make a lane of the result.
	step int
	// control and fill make one vector of the result. Its lower lane indexes the first 16
	// bytes of the pixels that it comes from, and its upper lane the last 16.
	control, fill [vectorBytes]byte
	plain         func(dst, src []byte)
}

// The shuffles. 16-bit samples go from little-endian to big-endian; Swap also takes them back.
var (
	Swap = newShuffle(2, 1, swap, 0)

	RGBToRGBA         = newShuffle(1, 3, addAlpha, 0, 1, 2, -1)
	GrayAlphaToRGBA   = newShuffle(1, 2, repeatGray, 0, 0, 0, 1)
	RGBToRGBA64       = newShuffle(2, 3, addAlpha64, 0, 1, 2, -1)
	GrayAlphaToRGBA64 = newShuffle(2, 2, repeatGray64, 0, 0, 0, 1)
)

// newShuffle takes samples of that size from the given channels of a pixel; -1 is all ones.
func newShuffle(size, channels int, plain func(dst, src []byte), from ...int) *Shuffle {
	in, out := size*channels, size*len(from)
	s := &Shuffle{step: laneBytes / out * in, plain: plain}
	for i := range vectorBytes {
		channel := from[i%out/size]
		if channel < 0 {
			s.fill[i] = math.MaxUint8
			continue
		}
		s.control[i] = byte(i/out*in + channel*size + (size - 1 - i%size) - i/laneBytes*(2*s.step-laneBytes))
	}
	return s
}

// Apply fills dst from src.
func (s *Shuffle) Apply(dst, src []byte) {
	if !s.applyVector(dst, src) {
		s.plain(dst, src)
	}
}

func swap(dst, src []byte) {
	for ; len(dst) >= 8; dst, src = dst[8:], src[8:] {
		binary.NativeEndian.PutUint64(dst, swapPairs(binary.NativeEndian.Uint64(src)))
	}
	for ; len(dst) >= 2; dst, src = dst[2:], src[2:] {
		dst[0], dst[1] = src[1], src[0]
	}
}

func swapPairs(v uint64) uint64 {
	const low = 0x00ff00ff00ff00ff
	return v&low<<8 | v>>8&low
}

func addAlpha(dst, src []byte) {
	for ; len(dst) >= 4; dst, src = dst[4:], src[3:] {
		binary.LittleEndian.PutUint32(dst, uint32(src[2])<<16|uint32(binary.LittleEndian.Uint16(src))|0xff<<24)
	}
}

func repeatGray(dst, src []byte) {
	for ; len(dst) >= 4; dst, src = dst[4:], src[2:] {
		binary.LittleEndian.PutUint32(dst, uint32(src[1])<<24|uint32(src[0])*0x010101)
	}
}

func addAlpha64(dst, src []byte) {
	for ; len(dst) >= 8; dst, src = dst[8:], src[6:] {
		binary.LittleEndian.PutUint64(dst, swapPairs(uint64(binary.LittleEndian.Uint16(src[4:]))<<32|uint64(binary.LittleEndian.Uint32(src))|0xffff<<48))
	}
}

func repeatGray64(dst, src []byte) {
	for ; len(dst) >= 8; dst, src = dst[8:], src[4:] {
		binary.BigEndian.PutUint64(dst, uint64(binary.LittleEndian.Uint16(src[2:]))|uint64(binary.LittleEndian.Uint16(src))*0x0001000100010000)
	}
}

// Opaque reports whether the last of four samples of that size, 1 or 2, is all ones in every pixel of row.
func Opaque(row []byte, size int) bool {
	alpha := uint64(0xff000000ff000000)
	if size == 2 {
		alpha = 0xffff << 48
	}
	common, done := commonVector(row)
	for row = row[done:]; len(row) >= 8; row = row[8:] {
		common &= binary.LittleEndian.Uint64(row)
	}
	return common&alpha == alpha && (len(row) == 0 || row[3] == math.MaxUint8)
}
