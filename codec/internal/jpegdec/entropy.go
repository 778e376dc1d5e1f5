package jpegdec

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
		dst[zigzag[k]] = value
	}
	return true
}

func (s *scan) firstDC(b *bitReader, dst *block, c *component) bool {
	run, difference := b.symbol(c.tables[classDC])
	c.prediction += difference
	dst[0] = c.prediction << s.low
	return run == 0
}

func (s *scan) firstAC(b *bitReader, dst *block, t *table) bool {
	for k := s.first; k <= s.last && s.emptyBlocks == 0; k++ {
		run, value := b.symbol(t)
		if value == 0 && run != zeroRun {
			s.emptyBlocks = 1<<run + b.bits(run)
			break
		}
		if k += run; k > s.last {
			return false
		}
		dst[zigzag[k]] = value << s.low
	}
	s.emptyBlocks = max(s.emptyBlocks-1, 0)
	return true
}

func (s *scan) refineAC(b *bitReader, dst *block, t *table) bool {
	k := s.first
	for ; k <= s.last && s.emptyBlocks == 0; k++ {
		run, value := b.symbol(t)
		if value == 0 && run != zeroRun {
			s.emptyBlocks = 1<<run + b.bits(run)
			break
		}
		if k = s.correct(b, dst, k, run); k > s.last || value < -1 || value > 1 {
			return false
		}
		dst[zigzag[k]] = value << s.low
	}
	if s.emptyBlocks > 0 {
		s.correct(b, dst, k, blockSize)
		s.emptyBlocks--
	}
	return true
}

// correct gives one more bit to the coefficients from k on that are not zero. It passes that many zeros and stops at the next.
func (s *scan) correct(b *bitReader, dst *block, k, zeros int) int {
	bit := int16(1) << s.low
	for ; k <= s.last; k++ {
		if c := &dst[zigzag[k]%blockSize]; *c != 0 {
			*c += (*c>>15 | 1) * bit * int16(b.bits(1))
		} else if zeros--; zeros < 0 {
			break
		}
	}
	return k
}
