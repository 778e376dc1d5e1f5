package jpegdec

import (
	"bufio"
	"bytes"
	"encoding/binary"
)

const (
	windowBytes = 16 << 10
	// blockBytes is more than any block can read: 64 codes and values, and 8 bytes of look-ahead.
	blockBytes = 512
)

var errData = corrupt("has damaged or missing pixel data; copy or download it again")

// bitReader holds a scan's data without its stuffed bytes. It checks once for each block that
// there is enough, so that reading a code needs no check.
type bitReader struct {
	in *bufio.Reader
	// position counts the bits of data that were used, and end the bytes that are in it.
	position, end uint
	// atMarker says that no more data follows.
	atMarker bool
	data     [windowBytes + blockBytes]byte
}

// low reports whether fill must be called before the next block.
func (b *bitReader) low() bool { return b.position/8+blockBytes > b.end && !b.atMarker }

// overran reports whether more bits were used than there are.
func (b *bitReader) overran() bool { return b.position > 8*b.end }

func (b *bitReader) fill() error {
	b.end = uint(copy(b.data[:], b.data[b.position/8:b.end]))
	b.position %= 8
	for !b.atMarker && b.end < blockBytes {
		if _, err := b.in.Peek(2); err != nil {
			return err
		}
		stuffed, _ := b.in.Peek(min(b.in.Buffered(), windowBytes-int(b.end))) // it is buffered
		if _, err := b.in.Discard(b.unstuff(stuffed)); err != nil {
			return err
		}
	}
	return nil
}

// unstuff appends src up to a marker, and returns how many bytes it has used.
func (b *bitReader) unstuff(src []byte) (used int) {
	for used < len(src)-1 && !b.atMarker {
		n := bytes.IndexByte(src[used:len(src)-1], 0xff)
		if n < 0 {
			n = len(src) - 1 - used
		}
		b.end += uint(copy(b.data[b.end:], src[used:used+n]))
		switch used += n; {
		case used == len(src)-1:
		case src[used+1] == 0:
			b.data[b.end] = 0xff
			b.end, used = b.end+1, used+2
		case src[used+1] == 0xff:
			used++
		default:
			b.atMarker = true
		}
	}
	return used
}

func (b *bitReader) reset() { b.position, b.end, b.atMarker = 0, 0, false }

// window returns at least the next 57 bits, at the top.
func (b *bitReader) window() uint64 {
	return binary.BigEndian.Uint64(b.data[b.position/8:]) << (b.position % 8)
}

func (b *bitReader) bits(n int) int {
	window := b.window()
	b.position += uint(n)
	return int(window >> 1 >> ((63 - n) & 63))
}

// symbol reads a code and the value after it, which is 0 only if it has no bits. What is no code has a run past any block.
func (b *bitReader) symbol(t *table) (run int, value int16) {
	window := b.window()
	entry := t.find(window)
	if entry == 0 {
		return blockSize, 1
	}
	length, size := uint(entry>>8), uint(entry&15)
	b.position += length + size
	return int(entry >> 4 & 15), extend(window<<(length&63), size)
}
