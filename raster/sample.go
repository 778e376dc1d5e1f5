package raster

import (
	"fmt"
	"math"
)

// Sample is the type of one channel of one pixel, in the machine's byte order.
type Sample uint8

// Devices work on the first three types directly. The pipeline computes the
// others in float32.
const (
	Uint8 Sample = iota + 1
	Uint16
	Float32
	Int8
	Int16
	Int32
	Int64
	Uint32
	Uint64
	Float64
)

// Number is the set of Go types that a [Sample] can name.
type Number interface {
	uint8 | uint16 | uint32 | uint64 | int8 | int16 | int32 | int64 | float32 | float64
}

var samples = [...]struct {
	name  string
	size  int
	white float64
}{
	Uint8:   {"uint8", 1, math.MaxUint8},
	Uint16:  {"uint16", 2, math.MaxUint16},
	Float32: {"float32", 4, 1},
	Int8:    {"int8", 1, math.MaxInt8},
	Int16:   {"int16", 2, math.MaxInt16},
	Int32:   {"int32", 4, math.MaxInt32},
	Int64:   {"int64", 8, math.MaxInt64},
	Uint32:  {"uint32", 4, math.MaxUint32},
	Uint64:  {"uint64", 8, math.MaxUint64},
	Float64: {"float64", 8, 1},
}

func (s Sample) valid() bool { return s >= Uint8 && s <= Float64 }

// Size returns the bytes in one sample.
func (s Sample) Size() int { return samples[s].size }

// White returns the value of full intensity and of opaque alpha: the type's
// largest value for integers, and 1 for floats.
func (s Sample) White() float64 { return samples[s].white }

// IsFloat reports whether s is a floating-point type.
func (s Sample) IsFloat() bool { return s == Float32 || s == Float64 }

// IsSigned reports whether s is a signed integer type.
func (s Sample) IsSigned() bool { return Int8 <= s && s <= Int64 }

// IsLevels reports whether s is uint8 or uint16, the types of a picture with an agreed white.
func (s Sample) IsLevels() bool { return s == Uint8 || s == Uint16 }

// IsNative reports whether devices read and write s directly.
func (s Sample) IsNative() bool { return s.IsLevels() || s == Float32 }

// String returns the name that Go and NumPy give the type.
func (s Sample) String() string {
	if !s.valid() {
		return fmt.Sprintf("Sample(%d)", uint8(s))
	}
	return samples[s].name
}
