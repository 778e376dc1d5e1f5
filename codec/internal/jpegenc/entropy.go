package jpegenc

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// maxBlockBytes bounds a coded block, with the 8 bytes that a store may reach beyond it.
const maxBlockBytes = 64*27/8 + 8

// cursor is a place in a stream of bits. The assembly knows its layout.
type cursor struct {
	// bytes counts those that are whole. The low count bits of pending follow them.
	bytes, pending, count uint64
}

// put stores 8 bytes each time, which costs less than a branch that cannot be predicted.
func (c cursor) put(dst []byte, w word, value uint16) cursor {
	pending, count := c.pending<<(w.length&63)|uint64(w.bits|uint32(value)), c.count+uint64(w.length)
	binary.BigEndian.PutUint64(dst[c.bytes:], pending<<(-count&63))
	return cursor{c.bytes + count/8, pending, count % 8}
}

// codePlain writes the Huffman codes of src at the cursor, with no regard to markers.
func codePlain(dst []byte, at *cursor, src []levels, of []*component, l *lookups) {
	c := *at
	for i := range src {
		b, tables := &src[i], of[i]
		v := l.values[int64(b.values[0])-tables.last+valueRange]
		c, tables.last = c.put(dst, tables.dc[v.size], v.bits), int64(b.values[0])
		next := 1
		for rest := b.nonzero &^ 1; rest != 0; rest &= rest - 1 {
			k := bits.TrailingZeros64(rest)
			for ; k-next >= 16; next += 16 {
				c = c.put(dst, tables.ac[sixteenZeros], 0)
			}
			v = l.values[int(b.values[l.zigzag[k]])+valueRange]
			c, next = c.put(dst, tables.ac[16*(k-next)+int(v.size)], v.bits), k+1
		}
		if next < 64 {
			c = c.put(dst, tables.ac[endOfBlock], 0)
		}
	}
	*at = c
}

// appendStuffed puts a zero after each 0xff of p, which would otherwise start a marker.
func appendStuffed(dst, p []byte) []byte {
	for {
		i := bytes.IndexByte(p, 0xff)
		if i < 0 {
			return append(dst, p...)
		}
		dst, p = append(append(dst, p[:i+1]...), 0), p[i+1:]
	}
}
