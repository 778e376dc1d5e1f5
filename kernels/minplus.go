package kernels

import (
	"fmt"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// The values that stand for infinity in a [MinPlus] of integers. Two of them add without overflow.
const (
	Infinity32 = 1<<30 - 1
	Infinity64 = 1<<62 - 1
)

// MinPlus is min-plus convolution. Its input is one row and channel of int32, int64
// or float64, whose first Split values are f and whose others are g. The result is one row of the same type:
//
//	out(t - Terms.Lo) = min over s of f(s) + g(t-s), or infinity if that is less
//
// Integers lie from 0 to their infinity. Floats are not NaN, -Inf or -0. The result is exact.
type MinPlus struct {
	Split int
	// Terms lies within 0 to len(f)+len(g)-2.
	Terms Span
}

// String describes the primitive in a few words.
func (m MinPlus) String() string { return fmt.Sprintf("min-plus convolution, %d terms", m.Terms.Len()) }

// Reads returns the only row.
func (MinPlus) Reads(Span, int) Span { return Span{0, 1} }

func (MinPlus) takes(s raster.Sample) bool {
	return s == raster.Int32 || s == raster.Int64 || s == raster.Float64
}

func (m MinPlus) output(in raster.Format, _ ...raster.Format) (raster.Format, error) {
	if in.Height != 1 || in.Channels != 1 || m.Split < 1 || m.Split >= in.Width || !(Span{0, in.Width - 1}).Contains(m.Terms) {
		return in, fmt.Errorf("%w: terms %v of sequences split at %d do not suit %v", fault.ErrParameter, m.Terms, m.Split, in)
	}
	in.Width = m.Terms.Len()
	return in, nil
}

// Pairs returns the number of sums in the result, given the length of the input.
func (m MinPlus) Pairs(length int) float64 {
	triangle := func(side int) float64 { return float64(max(side, 0)) * float64(side+1) / 2 }
	before := func(t int) float64 { return triangle(t) - triangle(t-m.Split) - triangle(t-(length-m.Split)) }
	return before(m.Terms.Hi) - before(m.Terms.Lo)
}

func (m MinPlus) work(in raster.Format) float64 {
	return m.Pairs(in.Width) * float64(in.Sample.Size()) / 4
}
