package trace

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/minplus"
)

// Header is the first line that [WriteCSV] writes.
const Header = "t,value\n"

// Float returns v/scale as a float64, with the infinities of that type.
func Float[T minplus.Number](v T, scale int64) float64 {
	if isSentinel(v) {
		return math.Copysign(math.Inf(1), float64(v))
	}
	return float64(v) / float64(scale)
}

// Floats returns the [Float] of each value.
func Floats[T minplus.Number](values []T, scale int64) []float64 {
	floats := make([]float64, len(values))
	for i, v := range values {
		floats[i] = Float(v, scale)
	}
	return floats
}

func isSentinel[T minplus.Number](v T) bool {
	n, isWhole := wholeOf(v)
	return isWhole && (n == minplus.Inf || n == minplus.NegInf)
}

// AppendValue appends v/scale: an integer exactly, and otherwise the shortest text of its [Float].
func AppendValue[T minplus.Number](text []byte, v T, scale int64) []byte {
	n, isWhole := wholeOf(v)
	switch f := Float(v, scale); {
	case math.IsInf(f, 1):
		return append(text, "inf"...)
	case math.IsInf(f, -1):
		return append(text, "-inf"...)
	case isWhole && n%scale == 0:
		return strconv.AppendInt(text, n/scale, 10)
	case f == 0 || math.Abs(f) >= 1e-6 && math.Abs(f) < 1<<53:
		return strconv.AppendFloat(text, f, 'f', -1, 64)
	default:
		return strconv.AppendFloat(text, f, 'e', -1, 64)
	}
}

// WriteCSV writes values/scale, beside their times from first on.
func WriteCSV[T minplus.Number](w io.Writer, first int, values []T, scale int64) error {
	out := bufio.NewWriterSize(w, 64<<10)
	_, _ = out.WriteString(Header) // Flush returns the first error
	var line []byte
	for i, v := range values {
		line = append(strconv.AppendInt(line[:0], int64(first+i), 10), ',')
		line = append(AppendValue(line, v, scale), '\n')
		_, _ = out.Write(line)
	}
	return out.Flush()
}

// WriteNPY writes values/scale as a 1-D array: in their own type if asWhole is set and they are finite, and otherwise in float64.
func WriteNPY[T minplus.Number](w io.Writer, values []T, scale int64, asWhole bool) error {
	if asWhole && !slices.ContainsFunc(values, isSentinel) {
		return codec.WriteVector(w, values)
	}
	if asWhole && slices.ContainsFunc(values, func(v T) bool { return !isSentinel(v) && T(float64(v)) != v }) {
		return fmt.Errorf("%w: no .npy type holds both infinities and these integers; write CSV", fault.ErrUnsupported)
	}
	return codec.WriteVector(w, Floats(values, scale))
}
