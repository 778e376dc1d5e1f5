package kernels

import (
	"fmt"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// Combine is the operator of a [Scan].
type Combine uint8

// Integer sums wrap round. A NaN spreads onwards under all three.
const (
	Sum Combine = iota
	Lowest
	Highest
)

// Direction is the way that a [Scan] runs.
type Direction uint8

// Down and Up scan columns; Right and Left scan rows.
const (
	Down Direction = iota
	Up
	Right
	Left
)

// Scan replaces each sample with the combination of itself and all those before
// it, in its channel and along its column or row.
//
// The result has the input's sample type, which is a 32 or 64-bit one, except
// that uint8 and uint16 give uint32. Only float sums round. They are within
// n*epsilon*sum|in| of the sum of n samples, and repeat bit for bit.
type Scan struct {
	Combine   Combine
	Direction Direction
}

// String describes the primitive in a few words.
func (s Scan) String() string {
	return fmt.Sprintf("scan of the %s, %s", [...]string{"sum", "minimum", "maximum"}[s.Combine], [...]string{"down", "up", "right", "left"}[s.Direction])
}

// Reads returns every row for a scan of columns, and out for one of rows.
func (s Scan) Reads(out Span, height int) Span {
	if s.Direction >= Right {
		return out
	}
	return Span{0, height}
}

func (Scan) takes(s raster.Sample) bool { return s != raster.Int8 && s != raster.Int16 }

func (s Scan) output(in raster.Format, _ ...raster.Format) (raster.Format, error) {
	if s.Combine > Highest || s.Direction > Left {
		return in, fmt.Errorf("%w: a scan has one of three operators and one of four directions", fault.ErrParameter)
	}
	if in.Alpha = raster.NoAlpha; in.Sample.IsLevels() {
		in.Sample = raster.Uint32
	}
	return in, nil
}

func (Scan) work(in raster.Format) float64 { return 14 * samples(in) }
