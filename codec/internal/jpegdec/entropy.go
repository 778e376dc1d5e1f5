package jpegdec

import (
	"math/bits"

	"github.com/gpuimg/gpuimg/internal/zigzag"
)

// Each function here decodes what one scan says of one block, and reports whether that was valid.

// sequential stores the first coefficient as its difference from the last block's.
func (b *bitReader) sequential(dst *block, dc, ac *table) bool {
	run, value := b.symbol(dc)
	if dst[0] = value; run != 0 {
		return false
	}
	for k := 1; k < blockSize; k++ {
		run, value := b.symbol(ac)
		if value == 0 && run != zeroRun {
			break
		}
		if k += run; k >= blockSize {
			return false
		}
		dst[zigzag.Order[k]] = value
	}
	return true
}

func (s *scan) firstDC(b *bitReader, dst *block, c *component) bool {
	run, difference := b.symbol(c.tables[classDC])
	c.prediction += difference
	dst[0] = c.prediction << s.low
	return run == 0
}

func (s *scan) firstAC(b *bitReader, dst *block, nonzero *uint64, t *table) bool {
	for k := s.first; k <= s.last && s.emptyBlocks == 0; k++ {
		run, value := b.symbol(t)
		if value == 0 && run != zeroRun {
			s.emptyBlocks = 1<<run + b.bits(run)
			break
		}
		if k += run; k > s.last {
			return false
		}
		s.set(dst, nonzero, k, value)
	}
	s.emptyBlocks = max(s.emptyBlocks-1, 0)
	return true
}

func (s *scan) refineAC(b *bitReader, dst *block, nonzero *uint64, t *table) bool {
	k := s.first
	for ; k <= s.last && s.emptyBlocks == 0; k++ {
		run, value := b.symbol(t)
		if value == 0 && run != zeroRun {
			s.emptyBlocks = 1<<run + b.bits(run)
			break
		}
		// The run counts only the coefficients that are still zero.
		zeros := ^*nonzero >> k << k
		for range run {
			zeros &= zeros - 1
		}
		end := bits.TrailingZeros64(zeros)
		if end > s.last || value < -1 || value > 1 {
			return false
		}
		s.correct(b, dst, *nonzero&span(k, end))
		k = end
		s.set(dst, nonzero, k, value)
	}
	if s.emptyBlocks > 0 {
		s.correct(b, dst, *nonzero&span(k, s.last+1))
		s.emptyBlocks--
	}
	return true
}

// span returns a mask of the bits from first up to end.
func span(first, end int) uint64 { return 1<<uint(end) - 1<<uint(first) }

func (s *scan) set(dst *block, nonzero *uint64, k int, value int16) {
	if value != 0 {
		dst[zigzag.Order[k]] = value << s.low
		*nonzero |= 1 << (k % blockSize)
	}
}

// correct gives one more bit to each coefficient in a mask.
func (s *scan) correct(b *bitReader, dst *block, mask uint64) {
	for ; mask != 0; mask &= mask - 1 {
		c := &dst[zigzag.Order[bits.TrailingZeros64(mask)%blockSize]%blockSize]
		*c += (*c>>15 | 1) * int16(b.bits(1)) << (s.low & 15)
	}
}
