package codec

import (
	"bytes"
	"encoding/binary"

	"github.com/gpuimg/gpuimg/internal/pixels"
)

// expander fills dst with the pixels of a row as PNG stores it.
type expander func(dst, stored []byte)

func (h *pngHeader) expander() expander {
	switch keyed := len(h.transparency) > 0; {
	case h.colourType == pngPaletted:
		return lookUp(h.paletteTable(), h.depth, h.format().Channels)
	case h.colourType == pngGray && (h.depth < 8 || h.depth == 8 && keyed):
		return lookUp(h.grayTable(), h.depth, h.format().Channels)
	case keyed && h.depth == 8:
		return maskKey([]byte{h.transparency[1], h.transparency[3], h.transparency[5]}, 1)
	case keyed:
		return maskKey(h.transparency, 2)
	default:
		return func(dst, stored []byte) { copySamples(dst, stored, h.depth/8) }
	}
}

// copySamples copies between PNG's byte order and the machine's.
func copySamples(dst, src []byte, sampleBytes int) {
	if sampleBytes == 2 {
		pixels.Swap.Apply(dst[:len(src)], src)
	} else {
		copy(dst, src)
	}
}

// paletteTable gives an index past the palette opaque black, as image/png does.
func (h *pngHeader) paletteTable() *[256][4]byte {
	var table [256][4]byte
	for i := range table {
		copy(table[i][:3], h.palette[min(3*i, len(h.palette)):])
		table[i][3] = 255
	}
	for i, alpha := range h.transparency {
		table[i][3] = alpha
	}
	return &table
}

func (h *pngHeader) grayTable() *[256][4]byte {
	var table [256][4]byte
	white := 1<<h.depth - 1
	for i := range white + 1 {
		table[i] = [4]byte{byte(i * 255 / white), 255}
	}
	if len(h.transparency) > 0 {
		table[int(h.transparency[1])&white][1] = 0
	}
	return &table
}

// lookUp expands indices of depth bits to the first channels of their table entries.
func lookUp(table *[256][4]byte, depth, channels int) expander {
	return func(dst, stored []byte) {
		for bit, i := 0, 0; i < len(dst); bit, i = bit+depth, i+channels {
			entry := &table[stored[bit>>3]<<(bit&7)>>((8-depth)&7)]
			if len(dst)-i >= len(entry) {
				// One store is far cheaper than a copy; the next pixel overwrites the excess.
				binary.LittleEndian.PutUint32(dst[i:], binary.LittleEndian.Uint32(entry[:]))
			} else {
				copy(dst[i:], entry[:])
			}
		}
	}
}

// maskKey adds an alpha channel that is clear where a pixel equals key.
func maskKey(key []byte, sampleBytes int) expander {
	return func(dst, stored []byte) {
		for ; len(dst) > 0; dst, stored = dst[len(key)+sampleBytes:], stored[len(key):] {
			var alpha byte = 255
			if bytes.HasPrefix(stored, key) {
				alpha = 0
			}
			copySamples(dst, stored[:len(key)], sampleBytes)
			dst[len(key)], dst[len(key)+sampleBytes-1] = alpha, alpha
		}
	}
}
