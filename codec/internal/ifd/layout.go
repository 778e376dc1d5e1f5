package ifd

import (
	"encoding/binary"
	"math"
	"slices"
)

// Layout is how a file stores numbers. The zero value is classic little-endian TIFF.
type Layout struct {
	BigEndian bool
	// Big is BigTIFF, whose counts and offsets have 64 bits.
	Big bool
}

// HeaderBytes returns the size of the header: 8, or 16 in BigTIFF.
func (l Layout) HeaderBytes() int64 { return 2 * int64(l.word()) }

// OffsetType returns the type that holds any offset or length.
func (l Layout) OffsetType() Type {
	if l.Big {
		return Long8
	}
	return Long
}

// word returns the size of an offset, and of an entry's count.
func (l Layout) word() int { return l.OffsetType().Size() }

// countBytes returns the size of a directory's count of entries.
func (l Layout) countBytes() int {
	if l.Big {
		return 8
	}
	return 2
}

func (l Layout) entryBytes() int { return 4 + 2*l.word() }

// decode returns an unsigned number of up to 8 bytes. It stops at 2^63-1.
func (l Layout) decode(b []byte) int64 {
	var v [8]byte
	if copy(v[:], b); l.BigEndian {
		slices.Reverse(v[:len(b)])
	}
	return int64(min(binary.LittleEndian.Uint64(v[:]), math.MaxInt64))
}

func (l Layout) appendNumber(b []byte, v int64, size int) []byte {
	b = binary.LittleEndian.AppendUint64(b, uint64(v))[:len(b)+size]
	if l.BigEndian {
		slices.Reverse(b[len(b)-size:])
	}
	return b
}

// stored returns a copy of f's data in this byte order.
func (l Layout) stored(f Field) []byte {
	data := slices.Clone(f.Data)
	if l.BigEndian {
		f.Type.swap(data)
	}
	return data
}
