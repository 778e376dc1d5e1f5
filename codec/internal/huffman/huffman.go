// Package huffman deflates data that has little to match, such as the filtered
// rows of a photograph. It writes only literals and runs of zeros, with a code
// fitted to a sample, which is several times faster than a general compressor.
package huffman

import (
	"encoding/binary"

	"github.com/gpuimg/gpuimg/internal/pages"
)

const (
	// wordBytes is the unit of work: a word is all literals, or part of a run.
	wordBytes = 8
	// maxRun is the most words that one match covers.
	maxRun = 32
	// lengthBits is the low part of a pair's entry, which holds the length of the rest.
	lengthBits = 6
)

// Encoder holds the tables for one block at a time. The zero value is ready for use.
type Encoder struct {
	codes [symbols]code
	pairs [1 << 16]uint32
	runs  [maxRun + 1]code
}

// Estimate returns about how many bytes p would take, without the block's header.
func Estimate(p []byte) int {
	var h histogram
	total := h.add(p)
	for s, length := range h.lengths() {
		total += h[s] * int(length)
	}
	return total / 8
}

// Append appends p to dst as deflate blocks that end on a byte boundary, are
// not final, and refer to nothing before them.
func (e *Encoder) Append(dst, p []byte) []byte {
	lengths := sample(p).lengths()
	e.prepare(&lengths)
	const framingBytes = 256
	dst = pages.Grow(dst, len(p)*maxBits/8+framingBytes)
	out := dst[:cap(dst)]
	w := e.putWords(putHeader(cursor{at: len(dst)}, out, &lengths), out, p)
	for _, v := range p[len(p)&^(wordBytes-1):] {
		w = w.put(out, e.codes[v])
	}
	// An empty stored block reaches the byte boundary.
	w = w.put(out, e.codes[endOfBlock].then(code{0, 3}))
	w = w.put(out, code{0, -w.pending.length & 7})
	return append(out[:w.at], 0, 0, 0xff, 0xff)
}

// sample counts a sixteenth of p, at uneven steps so as not to fall in with its rows.
func sample(p []byte) *histogram {
	const piece, span = 512, 16 * 512
	var h histogram
	for i := 0; i*span < len(p); i++ {
		start := min(i*span+i*i*wordBytes*97%(span-piece), len(p))
		h.add(p[start:min(start+piece, len(p))])
	}
	return &h
}

// zeroWords returns how many words, up to maxRun, are zero at the start of p.
func zeroWords(p []byte) (n int) {
	for ; n < maxRun && len(p) >= wordBytes && binary.LittleEndian.Uint64(p) == 0; p = p[wordBytes:] {
		n++
	}
	return n
}

// runSymbol describes the match in a run of n words, which repeats its first zero.
func runSymbol(n int) (symbol int, extraAndDistance code) {
	symbol, extra := matchSymbol(n*wordBytes - 1)
	return symbol, extra.then(code{0, 1})
}

// add counts the symbols of p's words, and returns the bits that go with them uncoded.
func (h *histogram) add(p []byte) (uncoded int) {
	for len(p) >= wordBytes {
		n := zeroWords(p)
		if n == 0 {
			for _, v := range p[:wordBytes] {
				h[v]++
			}
		} else {
			symbol, rest := runSymbol(n)
			h[0]++
			h[symbol]++
			uncoded += int(rest.length)
		}
		p = p[max(n, 1)*wordBytes:]
	}
	return uncoded
}

func (e *Encoder) prepare(lengths *[symbols]uint8) {
	e.codes = canonical(lengths)
	for v, second := range e.codes[:256] {
		row := e.pairs[v<<8:][:256]
		for u, first := range e.codes[:256] {
			pair := first.then(second)
			row[u] = uint32(pair.bits<<lengthBits) | uint32(pair.length)
		}
	}
	for n := 1; n <= maxRun; n++ {
		symbol, rest := runSymbol(n)
		e.runs[n] = e.codes[0].then(e.codes[symbol]).then(rest)
	}
}

// putHeader starts a dynamic block. It spends a plain 4 bits on each code length.
func putHeader(w cursor, out []byte, lengths *[symbols]uint8) cursor {
	const dynamic, distances, lengthSymbols, repeatSymbols = 2, 2, 19, 3
	for _, field := range [...]code{{0, 1}, {dynamic, 2}, {symbols - 257, 5}, {distances - 1, 5}, {lengthSymbols - 4, 4}, {0, 3 * repeatSymbols}} {
		w = w.put(out, field)
	}
	for range lengthSymbols - repeatSymbols {
		w = w.put(out, code{4, 3})
	}
	// Only distance 1 is used; a second makes the code complete.
	for _, length := range append(lengths[:], 1, 1) {
		w = w.put(out, reversed(uint64(length), 4))
	}
	return w
}

func (e *Encoder) putWords(w cursor, out, p []byte) cursor {
	for len(p) >= wordBytes {
		word := binary.LittleEndian.Uint64(p)
		if word == 0 {
			n := zeroWords(p)
			w, p = w.put(out, e.runs[n]), p[n*wordBytes:]
			continue
		}
		w = w.put(out, e.pair(word).then(e.pair(word>>16)))
		w = w.put(out, e.pair(word>>32).then(e.pair(word>>48)))
		p = p[wordBytes:]
	}
	return w
}

// pair returns the code for the two low bytes of word.
func (e *Encoder) pair(word uint64) code {
	entry := e.pairs[uint16(word)]
	return code{uint64(entry >> lengthBits), uint(entry & (1<<lengthBits - 1))}
}

// cursor is a position in the output, with under 8 bits pending. It is passed
// by value so that it stays in registers.
type cursor struct {
	at      int
	pending code
}

// put writes up to 56 bits.
func (w cursor) put(out []byte, c code) cursor {
	c = w.pending.then(c)
	binary.LittleEndian.PutUint64(out[w.at:w.at+8], c.bits)
	return cursor{w.at + int(c.length>>3), code{c.bits >> (c.length & 56), c.length & 7}}
}
