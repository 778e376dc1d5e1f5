package lossless

import (
	"encoding/binary"
	"slices"

	"github.com/gpuimg/gpuimg/codec/internal/huffman"
)

// code is a string of bits, the first lowest.
type code struct {
	bits   uint32
	length uint
}

type bitWriter struct {
	bytes   []byte
	pending uint64
	count   uint
}

// put writes up to 32 bits.
func (w *bitWriter) put(bits uint32, n uint) {
	w.pending |= uint64(bits) << (w.count & 63)
	if w.count += n; w.count >= 32 {
		w.bytes = binary.LittleEndian.AppendUint32(w.bytes, uint32(w.pending))
		w.pending, w.count = w.pending>>32, w.count-32
	}
}

func (w *bitWriter) pair(a, b code) { w.put(a.bits|b.bits<<(a.length&31), a.length+b.length) }

func (w *bitWriter) flag(set bool) {
	var bit uint32
	if set {
		bit = 1
	}
	w.put(bit, 1)
}

// flush returns the whole bytes that were written.
func (w *bitWriter) flush() []byte {
	return binary.LittleEndian.AppendUint32(w.bytes, uint32(w.pending))[:len(w.bytes)+int(w.count/8)]
}

// code writes a Huffman code for symbols with those counts, and returns it.
func (w *bitWriter) code(counts []int) []code {
	codes := make([]code, len(counts))
	used := func(n int) bool { return n > 0 }
	if only := max(slices.IndexFunc(counts, used), 0); !slices.ContainsFunc(counts[only+1:], used) {
		// The short form for one symbol of 8 bits, which then takes none. A first pixel is always a literal.
		w.put(0b101, 3)
		w.put(uint32(only), 8)
		return codes
	}
	// The lengths are in a code of their own. Here it gives 4 bits to each of 0 to 15, and none to the three repeats.
	order := [...]int{17, 18, 0, 1, 2, 3, 4, 5, 16, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}
	w.flag(false)
	w.put(uint32(len(order)-4), 4)
	for _, length := range order {
		w.put(uint32(4*(1-length/16)), 3)
	}
	w.flag(false) // every symbol has a length
	for s, c := range huffman.Codes(counts) {
		codes[s] = code{c.Bits, c.Length}
		w.put(uint32(c.Length&1<<3|c.Length&2<<1|c.Length&4>>1|c.Length>>3), 4)
	}
	return codes
}
