package jpegenc

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/gpuimg/gpuimg/internal/zigzag"
)

// kind picks the tables for luminance or for chrominance.
type kind int

const (
	luma kind = iota
	chroma
)

// steps returns the quantiser of the standard's annex K, row by row, scaled as libjpeg scales it.
func (k kind) steps(quality int) [64]byte {
	steps := [...][64]byte{luma: {
		16, 11, 10, 16, 24, 40, 51, 61,
		12, 12, 14, 19, 26, 58, 60, 55,
		14, 13, 16, 24, 40, 57, 69, 56,
		14, 17, 22, 29, 51, 87, 80, 62,
		18, 22, 37, 56, 68, 109, 103, 77,
		24, 35, 55, 64, 81, 104, 113, 92,
		49, 64, 78, 87, 103, 121, 120, 101,
		72, 92, 95, 98, 112, 100, 103, 99,
	}, chroma: {
		17, 18, 24, 47, 99, 99, 99, 99,
		18, 21, 26, 66, 99, 99, 99, 99,
		24, 26, 56, 99, 99, 99, 99, 99,
		47, 66, 99, 99, 99, 99, 99, 99,
	}}[k]
	percent := 200 - 2*quality
	if quality < 50 {
		percent = 5000 / quality
	}
	for i, step := range steps {
		// The rows of chrominance that are left out are all 99.
		steps[i] = byte(min(max((int(cmp.Or(step, 99))*percent+50)/100, 1), 255))
	}
	return steps
}

// Symbols of AC coefficients are 16 times a run of zeros, plus the size of the value that ends it.
const (
	endOfBlock   = 0x00
	sixteenZeros = 0xf0
)

// huffman is a code as a file states it: how many words have each length from 1, and their symbols.
type huffman struct {
	counts  [16]byte
	symbols []byte
}

// dc returns annex K's code for differences of DC coefficients.
func (k kind) dc() huffman {
	counts := [...][16]byte{luma: {0, 1, 5, 1, 1, 1, 1, 1, 1}, chroma: {0, 3, 1, 1, 1, 1, 1, 1, 1, 1, 1}}
	return huffman{counts[k], []byte{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}}
}

// ac returns annex K's code for AC coefficients.
func (k kind) ac() huffman {
	h := [...]huffman{luma: {
		[16]byte{0, 2, 1, 3, 3, 2, 4, 3, 5, 5, 4, 4, 0, 0, 1, 125},
		[]byte("\x01\x02\x03\x00\x04\x11\x05\x12\x21\x31\x41\x06\x13\x51\x61\x07\x22\x71\x14\x32\x81\x91\xa1\x08" +
			"\x23\x42\xb1\xc1\x15\x52\xd1\xf0\x24\x33\x62\x72\x82"),
	}, chroma: {
		[16]byte{0, 2, 1, 2, 4, 4, 3, 4, 7, 5, 4, 4, 0, 1, 2, 119},
		[]byte("\x00\x01\x02\x03\x11\x04\x05\x21\x31\x06\x12\x41\x51\x07\x61\x71\x13\x22\x32\x81\x08\x14\x42\x91" +
			"\xa1\xb1\xc1\x09\x23\x33\x52\xf0\x15\x62\x72\xd1\x0a\x16\x24\x34\xe1\x25\xf1"),
	}}[k]
	// All other symbols have 16 bits, and come in order.
	for s := range 256 {
		if size := s % 16; size >= 1 && size <= 10 && !slices.Contains(h.symbols, byte(s)) {
			h.symbols = append(h.symbols, byte(s))
		}
	}
	return h
}

// word is a symbol's code, followed by as many zeros as its value has bits.
type word struct{ bits, length uint32 }

// assign sets the word of each symbol.
func (h huffman) assign(words []word) {
	code, symbols := uint32(0), h.symbols
	for i, count := range h.counts {
		for _, s := range symbols[:count] {
			size := uint32(s % 16)
			words[s] = word{code << size, uint32(i) + 1 + size}
			code++
		}
		code, symbols = code<<1, symbols[count:]
	}
}

// component is what codes the blocks of Y, Cb or Cr. The assembly knows its layout.
type component struct {
	// scale turns what the butterflies give into steps of the quantiser.
	scale block
	ac    [256]word
	dc    [16]word
	// last is the DC coefficient of the block before.
	last int64
	// A flat block's DC coefficient is rounded after each of these factors, in place of scale.
	toGrid, toSteps float32
}

// newComponent is for samples that are gain times their true size.
func newComponent(k kind, quality int, gain float64) (c component) {
	// The butterflies leave out one factor of each frequency.
	factor := [8]float64{1, 1.387039845, 1.306562965, 1.175875602, 1, 0.785694958, 0.541196100, 0.275899379}
	for i, step := range k.steps(quality) {
		c.scale[transposed(i)] = float32(1 / (8 * factor[i/8] * factor[i%8] * gain * float64(step)))
	}
	// A decoder rounds a flat block to one whole sample. Aiming at the nearest keeps it from rounding halves up.
	c.toGrid, c.toSteps = c.scale[0], 1
	if step := k.steps(quality)[0]; step < 8 {
		c.toGrid, c.toSteps = float32(1/(64*gain)), 8/float32(step)
	}
	k.ac().assign(c.ac[:])
	k.dc().assign(c.dc[:])
	return c
}

func transposed(i int) int { return i%8*8 + i/8 }

// valueRange is above the size of any coefficient, and of any difference of two.
const valueRange = 2048

// lookups is what all components share. The assembly knows its layout.
type lookups struct {
	// values gives the bits that stand for each value from -valueRange up.
	values [2 * valueRange]struct{ bits, size uint16 }
	// zigzag gives the place of each coefficient, in the file's order, in a transposed block.
	zigzag [64]byte
}

var shared = sync.OnceValue(func() *lookups {
	l := &lookups{zigzag: zigzag.Transposed()}
	for i := range l.values {
		v := i - valueRange
		size := bits.Len(uint(math.Abs(float64(v))))
		if v < 0 {
			v += 1<<size - 1
		}
		l.values[i].bits, l.values[i].size = uint16(v), uint16(size)
	}
	return l
})
