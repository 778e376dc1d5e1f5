package scanline

const (
	adlerModulus = 65521
	// adlerBlock keeps a block's weighted sum within 32 bits.
	adlerBlock = 4096
)

// Adler extends an Adler-32 checksum by p. That of no bytes is 1.
func Adler(checksum uint32, p []byte) uint32 {
	for len(p) > 0 {
		block := p[:min(len(p), adlerBlock)]
		sum, weighted, done := sumsVector(block)
		for _, v := range block[done:] {
			sum += uint32(v)
			weighted += sum
		}
		checksum, p = extend(checksum, uint64(sum), uint64(weighted), len(block)), p[len(block):]
	}
	return checksum
}

// JoinAdler returns the checksum of two pieces from their own; the second has n bytes.
func JoinAdler(first, second uint32, n int) uint32 {
	n %= adlerModulus
	// The second's sums began at 1 rather than 0.
	return extend(first, uint64(second&0xffff)+adlerModulus-1, uint64(second>>16)+uint64(adlerModulus-n), n)
}

// extend appends n bytes, given their sum and the sum of their running sums.
func extend(checksum uint32, sum, weighted uint64, n int) uint32 {
	low, high := uint64(checksum&0xffff), uint64(checksum>>16)
	return uint32((high+uint64(n)*low+weighted)%adlerModulus<<16 | (low+sum)%adlerModulus)
}
