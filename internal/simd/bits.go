package simd

import "github.com/gpuimg/gpuimg/kernels"

// WordBits is the pixels in a word of bits, of which the lowest is the leftmost.
const WordBits = 64

// Pack sets the bits of weak and of strong where src is [kernels.Weak] and
// [kernels.Strong], and clears the others. Any other value but 0 is weak.
func (s *Set) Pack(weak, strong []uint64, src []byte) {
	n := len(src) / WordBits
	if n > 0 {
		s.pack(weak[:n], strong[:n], src)
	}
	if rest := src[n*WordBits:]; len(rest) > 0 {
		weak[n], strong[n] = packWord(rest)
	}
}

func packGo(weak, strong []uint64, src []byte) {
	for i := range weak {
		weak[i], strong[i] = packWord(src[i*WordBits:][:WordBits])
	}
}

func packWord(src []byte) (weak, strong uint64) {
	var marked uint64
	for i, v := range src {
		marked |= (uint64(v) + 255) >> 8 << (i % WordBits)
		strong |= (uint64(v) + 256 - kernels.Strong) >> 8 << (i % WordBits)
	}
	return marked &^ strong, strong
}

// Unpack sets dst[i] to [kernels.Strong] where bit i of src is set, and to 0 elsewhere.
func (s *Set) Unpack(dst []byte, src []uint64) {
	n := len(dst) / WordBits
	if n > 0 {
		s.unpack(dst[:n*WordBits], src[:n])
	}
	unpackGo(dst[n*WordBits:], src[n:])
}

func unpackGo(dst []byte, src []uint64) {
	for i := range uint(len(dst)) {
		dst[i] = byte(src[i/WordBits]>>(i%WordBits)&1) * kernels.Strong
	}
}
