// Package ifd reads and writes the directories of TIFF, BigTIFF and EXIF.
package ifd

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
)

// Type is the type of a field's values.
type Type uint16

// The types of TIFF 6.0, then those of its supplements, BigTIFF and EXIF 3.0.
const (
	Byte Type = iota + 1
	ASCII
	Short
	Long
	Rational
	SByte
	Undefined
	SShort
	SLong
	SRational
	Float
	Double
	IFD
	Long8  Type = 16
	SLong8 Type = 17
	IFD8   Type = 18
	UTF8   Type = 129
)

// Size returns the bytes in one value, or 0 for an unknown type.
func (t Type) Size() int {
	switch t {
	case Byte, ASCII, SByte, Undefined, UTF8:
		return 1
	case Short, SShort:
		return 2
	case Long, SLong, Float, IFD:
		return 4
	case Rational, SRational, Double, Long8, SLong8, IFD8:
		return 8
	}
	return 0
}

func (t Type) isRatio() bool { return t == Rational || t == SRational }

// swap changes the byte order of values of this type, in place.
func (t Type) swap(data []byte) {
	size := t.Size()
	if t.isRatio() {
		size /= 2
	}
	for ; size > 1 && len(data) >= size; data = data[size:] {
		slices.Reverse(data[:size])
	}
}

// Field is a tag with its values. The zero Field has none.
type Field struct {
	Tag  uint16
	Type Type
	// Data is little-endian, whatever the file's order.
	Data []byte
	// Sub, in place of Type and Data, is a directory that is written with a pointer to it.
	Sub []Field
}

// Integers returns a field of integer type t. A Rational takes numerator and denominator in turn.
func Integers[T ~int | ~int64 | ~uint16 | ~uint32 | ~uint64](tag uint16, t Type, values ...T) Field {
	size := t.Size()
	if t.isRatio() {
		size /= 2
	}
	f := Field{Tag: tag, Type: t}
	for _, v := range values {
		f.Data = binary.LittleEndian.AppendUint64(f.Data, uint64(v))[:len(f.Data)+size]
	}
	return f
}

// Ratio returns a Rational field that holds v to about nine digits. v is clamped to between 1e-9 and 2^32-1.
func Ratio(tag uint16, v float64) Field {
	v, scale := min(max(v, 1e-9), math.MaxUint32), 1.0
	for v*scale != math.Round(v*scale) && max(v, 1)*scale*10 <= math.MaxUint32 {
		scale *= 10
	}
	return Integers(tag, Rational, uint32(math.Round(v*scale)), uint32(scale))
}

// Text returns a field that holds s and its terminator.
func Text(tag uint16, s string) Field {
	return Field{Tag: tag, Type: ASCII, Data: append([]byte(s), 0)}
}

// Count returns the number of values.
func (f Field) Count() int { return len(f.Data) / max(f.Type.Size(), 1) }

// Int returns value i. It is 0 if there is none, or if the type is not an integer.
// Unsigned values stop at 2^63-1.
func (f Field) Int(i int) int64 {
	if i >= f.Count() {
		return 0
	}
	switch v := f.bits(i); f.Type {
	case Byte, Short, Long, IFD, Long8, IFD8:
		return int64(min(v, math.MaxInt64))
	case SByte, SShort, SLong, SLong8:
		unused := 64 - 8*f.Type.Size()
		return int64(v<<unused) >> unused
	}
	return 0
}

// Float returns value i of any numeric type. It is 0 if there is none, or if its denominator is 0.
func (f Field) Float(i int) float64 {
	if i >= f.Count() {
		return 0
	}
	switch v := f.bits(i); {
	case f.Type == Float:
		return float64(math.Float32frombits(uint32(v)))
	case f.Type == Double:
		return math.Float64frombits(v)
	case f.Type == Rational && v>>32 != 0:
		return float64(uint32(v)) / float64(v>>32)
	case f.Type == SRational && v>>32 != 0:
		return float64(int32(v)) / float64(int32(v>>32))
	}
	return float64(f.Int(i))
}

// Text returns the bytes before the first zero.
func (f Field) Text() string {
	text, _, _ := bytes.Cut(f.Data, []byte{0})
	return string(text)
}

func (f Field) bits(i int) uint64 {
	var b [8]byte
	copy(b[:f.Type.Size()], f.Data[i*f.Type.Size():])
	return binary.LittleEndian.Uint64(b[:])
}
