package raster

import "math"

// Load copies into dst the samples of row y from index first on, whatever their type.
func (m *Image) Load(dst []float64, first, y int) {
	accessors[m.Sample].load(dst, m.Row(y)[first*m.Sample.Size():])
}

// Store writes src over the samples of row y from index first on. For an
// integer type it rounds to nearest and clamps, and NaN becomes 0.
func (m *Image) Store(src []float64, first, y int) {
	accessors[m.Sample].store(m.Row(y)[first*m.Sample.Size():], src)
}

type accessor struct {
	load  func(dst []float64, src []byte)
	store func(dst []byte, src []float64)
}

var accessors = [...]accessor{
	Uint8:   integers[uint8](0, math.MaxUint8),
	Uint16:  integers[uint16](0, math.MaxUint16),
	Uint32:  integers[uint32](0, math.MaxUint32),
	Uint64:  integers[uint64](0, math.MaxUint64),
	Int8:    integers[int8](math.MinInt8, math.MaxInt8),
	Int16:   integers[int16](math.MinInt16, math.MaxInt16),
	Int32:   integers[int32](math.MinInt32, math.MaxInt32),
	Int64:   integers[int64](math.MinInt64, math.MaxInt64),
	Float32: {load[float32], storeFloats[float32]},
	Float64: {load[float64], storeFloats[float64]},
}

func load[T Number](dst []float64, src []byte) {
	for i, v := range Cast[T](src)[:len(dst)] {
		dst[i] = float64(v)
	}
}

func storeFloats[T float32 | float64](dst []byte, src []float64) {
	out := Cast[T](dst)[:len(src)]
	for i, v := range src {
		out[i] = T(v)
	}
}

func integers[T Number](lowest, highest T) accessor {
	return accessor{load[T], func(dst []byte, src []float64) {
		out := Cast[T](dst)[:len(src)]
		for i, v := range src {
			switch {
			case v >= float64(highest):
				out[i] = highest
			case v <= float64(lowest):
				out[i] = lowest
			case math.IsNaN(v):
				out[i] = 0
			default:
				out[i] = T(math.RoundToEven(v))
			}
		}
	}}
}
