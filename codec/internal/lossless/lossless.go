// Package lossless writes WebP's lossless bitstream, VP8L (RFC 9649). It takes green from
// red and blue, predicts each tile in the best of a few ways, and codes literals and repeats.
package lossless

import "math/bits"

// MaxSide is the most pixels along a side.
const MaxSide = 1 << 14

const (
	literals, lengthSymbols, distanceSymbols = 256, 24, 40
	shortestRepeat, longestRepeat            = 3, 4096
	// Distances are written after so many numbers that stand for neighbouring pixels.
	neighbours = 120
	furthest   = 1<<20 - neighbours
)

// Encode returns the bitstream for pixels that have red lowest and alpha highest. It overwrites them.
func Encode(pix []uint32, width int, alpha bool) []byte {
	const signature, predictor, subtractGreen = 0x2f, 0, 2
	w := &bitWriter{bytes: make([]byte, 0, len(pix))}
	w.put(signature, 8)
	w.put(uint32(width-1), 14)
	w.put(uint32(len(pix)/width-1), 14)
	w.flag(alpha)
	w.put(0, 3) // the version

	w.flag(true)
	w.put(subtractGreen, 2)
	for i, p := range pix {
		pix[i] = subtract(p, p>>8&255*0x010001)
	}
	w.flag(true)
	w.put(predictor, 2)
	w.put(tileBits-2, 3)
	w.flag(false) // no colour cache
	w.image(predict(pix, width), tiles(width))
	w.put(0, 3) // no further transform, no colour cache, and one set of codes
	w.image(pix, width)
	w.put(0, 7)
	return w.flush()
}

// repeat says that the pixels from at on equal earlier ones. distance is as it is written.
type repeat struct{ at, length, distance int32 }

// findRepeats tries the pixel to the left, the one above, and the last place that started alike.
func findRepeats(pix []uint32, width int) (repeats []repeat) {
	// A far repeat costs as much as several literals.
	const hashBits, shortestFar, above, left = 16, 8, 1, 2
	places := make([]int32, 1<<hashBits)
	for i := 1; i+shortestRepeat <= len(pix); {
		rest := pix[i:min(len(pix), i+longestRepeat)]
		place := &places[(rest[0]*0x9e3779b1+bits.RotateLeft32(rest[1]*0x85ebca6b, 11)+rest[2])*0x1e35a7bd>>(32-hashBits)]
		length, distance := common(rest, pix[i-1:]), left
		if i >= width {
			if n := common(rest, pix[i-width:]); n > length {
				length, distance = n, above
			}
		}
		if far := i - int(*place); far <= furthest {
			if n := common(rest, pix[*place:]); n >= length+shortestFar {
				length, distance = n, far+neighbours
			}
		}
		if *place = int32(i); length < shortestRepeat {
			i++
			continue
		}
		repeats = append(repeats, repeat{int32(i), int32(length), int32(distance)})
		i += length
	}
	return repeats
}

// common returns how many pixels start both a and b, which is no shorter.
func common(a, b []uint32) (n int) {
	for n < len(a) && a[n] == b[n] {
		n++
	}
	return n
}

// prefix splits a length or distance into a symbol and the bits that follow it.
func prefix(v int32) (symbol, extra uint32, width uint) {
	n := uint32(v - 1)
	width = uint(max(bits.Len32(n)-2, 0))
	return 2*uint32(width) + n>>width, n & (1<<width - 1), width
}

// walk calls literal for each stretch of pixels between repeats, and repeated for each repeat.
func walk(pix []uint32, repeats []repeat, literal func([]uint32), repeated func(repeat)) {
	var at int32
	for _, r := range repeats {
		literal(pix[at:r.at])
		repeated(r)
		at = r.at + r.length
	}
	literal(pix[at:])
}

// image writes five codes, then the pixels in them.
func (w *bitWriter) image(pix []uint32, width int) {
	var greens [literals + lengthSymbols]int
	var reds, blues, alphas [literals]int
	var distances [distanceSymbols]int
	repeats := findRepeats(pix, width)
	walk(pix, repeats, func(stretch []uint32) {
		for _, p := range stretch {
			greens[byte(p>>8)]++
			reds[byte(p)]++
			blues[byte(p>>16)]++
			alphas[p>>24]++
		}
	}, func(r repeat) {
		length, _, _ := prefix(r.length)
		distance, _, _ := prefix(r.distance)
		greens[literals+length]++
		distances[distance]++
	})
	green, red, blue, alpha, distance := w.code(greens[:]), w.code(reds[:]), w.code(blues[:]), w.code(alphas[:]), w.code(distances[:])
	number := func(codes []code, v int32) {
		symbol, extra, width := prefix(v)
		w.put(codes[symbol].bits, codes[symbol].length)
		w.put(extra, width)
	}
	walk(pix, repeats, func(stretch []uint32) {
		for _, p := range stretch {
			w.pair(green[byte(p>>8)], red[byte(p)])
			w.pair(blue[byte(p>>16)], alpha[p>>24])
		}
	}, func(r repeat) {
		number(green[literals:], r.length)
		number(distance, r.distance)
	})
}
