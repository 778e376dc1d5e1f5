package huffman

import (
	"cmp"
	"math/bits"
	"slices"
)

const (
	// symbols counts deflate's literals, its end of block, and its match lengths.
	symbols    = 286
	endOfBlock = 256
	// maxBits lets two codes and their length share a uint32, and four codes one store.
	maxBits = 13
)

// histogram counts how often each symbol is written.
type histogram [symbols]int

// code is a string of bits, the first lowest.
type code struct {
	bits   uint64
	length uint
}

func (c code) then(next code) code {
	return code{c.bits | next.bits<<(c.length&63), c.length + next.length}
}

// Code is a symbol's bits, the first lowest.
type Code struct {
	Bits   uint32
	Length uint
}

// Codes returns a complete canonical code, of at most 13 bits, for the symbols whose count is not 0.
// There are at least two such, and at most 286 counts.
func Codes(counts []int) []Code {
	var h histogram
	copy(h[:], counts)
	lengths := h.lengthsOf(func(count int) bool { return count > 0 })
	all, codes := canonical(&lengths), make([]Code, len(counts))
	for s := range codes {
		codes[s] = Code{uint32(all[s].bits), all[s].length}
	}
	return codes
}

// lengths returns the bits for each symbol in a complete code. Every symbol
// gets one, since the counts come from a sample.
func (h *histogram) lengths() [symbols]uint8 { return h.lengthsOf(func(int) bool { return true }) }

func (h *histogram) lengthsOf(wanted func(count int) bool) (lengths [symbols]uint8) {
	order, total := make([]int, 0, symbols), 0
	for s, count := range h {
		if wanted(count) {
			order, total = append(order, s), total+count
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(h[a], h[b]) })
	// Counting rare symbols as more frequent flattens the tree until it fits.
	const scale = 1 << maxBits
	for floor := total + 1; ; floor += floor/2 + 1 {
		var weights histogram
		for i, s := range order {
			weights[i] = max(h[s]*scale, floor)
		}
		if depths := leafDepths(weights[:len(order)]); slices.Max(depths) <= maxBits {
			for i, s := range order {
				lengths[s] = depths[i]
			}
			return lengths
		}
	}
}

// leafDepths builds Huffman's tree over ascending weights. Joined nodes arise
// in ascending order too, so the lightest node heads one of two queues.
func leafDepths(weights []int) []uint8 {
	leaves, nodes := len(weights), 2*len(weights)-1
	var weight, parent [2 * symbols]int
	copy(weight[:], weights)
	leaf, joined := 0, leaves
	for node := leaves; node < nodes; node++ {
		for range 2 {
			lightest := &joined
			if leaf < leaves && (joined == node || weight[leaf] <= weight[joined]) {
				lightest = &leaf
			}
			weight[node] += weight[*lightest]
			parent[*lightest] = node
			*lightest++
		}
	}
	depths := make([]uint8, len(weight))
	for node := nodes - 2; node >= 0; node-- {
		depths[node] = depths[parent[node]] + 1
	}
	return depths[:leaves]
}

// canonical returns the codes that RFC 1951 assigns to those lengths.
func canonical(lengths *[symbols]uint8) (codes [symbols]code) {
	var next uint64
	for length := uint(1); length <= maxBits; length++ {
		for s, l := range lengths {
			if uint(l) == length {
				codes[s] = reversed(next, length)
				next++
			}
		}
		next <<= 1
	}
	return codes
}

// reversed returns the code for value, whose highest bit is sent first.
func reversed(value uint64, length uint) code {
	return code{bits.Reverse64(value) >> (64 - length), length}
}

// matchSymbol returns the symbol and extra bits for a match of 3 to 257 bytes.
func matchSymbol(length int) (symbol int, extra code) {
	n := uint(length - 3)
	width := uint(max(bits.Len(n)-3, 0))
	return int(endOfBlock + 1 + 4*width + n>>width), code{uint64(n & (1<<width - 1)), width}
}
