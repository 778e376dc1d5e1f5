//go:build !noasm

package pixels

import (
	"bytes"
	"math"

	"golang.org/x/sys/cpu"
)

// Each function here does all of its row, or nothing if that is shorter than a block.

// blockPixels is the block of a colour conversion.
const blockPixels = 16

var (
	opaqueBlock = bytes.Repeat([]byte{math.MaxUint8}, blockPixels)

	yCbCrRoutines = [...][3]func(dst, luma, blue, red, alpha *byte, n, alphaMask int){
		3: {yCbCr3By1AVX2, yCbCr3By2AVX2, yCbCr3By4AVX2},
		4: {yCbCr4By1AVX2, yCbCr4By2AVX2, yCbCr4By4AVX2},
	}
)

// convertVector takes n pixels from lo on, which are whole groups.
func (p *planes) convertVector(dst []byte, channels, lo, n int) (done int) {
	if !cpu.X86.HasAVX2 || n < blockPixels {
		return 0
	}
	alpha, mask, c := &opaqueBlock[0], 0, (p.phase+lo)>>p.shift
	if p.alpha != nil {
		alpha, mask = &p.alpha[lo], -1
	}
	yCbCrRoutines[channels][p.shift](&dst[lo*channels], &p.luma[lo], &p.blue[c], &p.red[c], alpha, n, mask)
	return n
}

func cmykVector(dst, src []byte, n int) (done int) {
	if !cpu.X86.HasAVX2 || n < blockPixels {
		return 0
	}
	cmykAVX2(dst, src, n)
	return n
}

func (s *Shuffle) applyVector(dst, src []byte) (done bool) {
	if !cpu.X86.HasAVX2 || len(dst) < vectorBytes {
		return false
	}
	shuffleAVX2(dst, src[:len(dst)*s.step/laneBytes], &s.control, &s.fill, s.step)
	return true
}

// commonVector returns the bits that every 8 bytes have set, for pixels of 4 or 8.
func commonVector(row []byte) (bits uint64, done int) {
	if !cpu.X86.HasAVX2 || len(row) < vectorBytes {
		return math.MaxUint64, 0
	}
	return commonAVX2(row), len(row)
}
