// Package trace reads and writes one number per time slot, as text, CSV or a 1-D .npy array.
package trace

import (
	"bufio"
	"fmt"
	"io"
	"math"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/minplus"
	"github.com/gpuimg/gpuimg/raster"
)

// Options say how to read a table.
type Options struct {
	// Column is the name, or the number from 1, of the column of values. It is an error if there is no such column.
	Column string
	// ColumnFlag is what errors call Column. The default is --column.
	ColumnFlag string
	// IgnoreTime takes each row as one slot, whatever its time.
	IgnoreTime bool
	// DecimalComma says that no comma separates cells. Without it, that takes another separator to show.
	DecimalComma bool
}

// Trace is the numbers of a file. None is NaN.
type Trace struct {
	// Real is the nearest float64 to each.
	Real []float64
	// Whole is the numbers exactly if all are integers or infinities, and otherwise nil.
	Whole []int64
	// Binary says that the file holds floating-point numbers themselves, not decimals.
	Binary bool
	// Start is the first row's time, or 0.
	Start float64
	// Cautions tell of lines that were skipped but might mean something.
	Cautions []string
	lines    []int
}

// Read tells .npy from text by the content. Its errors name the line or index.
func Read(r io.Reader, o Options) (*Trace, error) {
	in := bufio.NewReader(r)
	if !codec.StartsNPY(in) {
		return readText(in, o)
	}
	if o.Column != "" {
		if _, err := o.findColumn(1, nil); err != nil {
			return nil, err
		}
	}
	row, err := codec.ReadVector(in, minplus.MaxLength)
	if err != nil {
		return nil, err
	}
	t := &Trace{Real: make([]float64, row.Width), Binary: row.Sample.IsFloat()}
	if row.Load(t.Real, 0, 0); !t.Binary {
		t.Whole = make([]int64, row.Width)
	}
	for i, v := range t.Real {
		switch {
		case math.IsNaN(v):
			return nil, t.fault(i, fault.ErrCorrupt, "NaN is not a number; replace it with one")
		case t.Binary:
			continue
		case row.Sample.Size() == 8:
			t.Whole[i] = raster.Samples[int64](row, 0)[i]
		default:
			t.Whole[i] = int64(v)
		}
		if math.Abs(v) > float64(minplus.MaxWhole) || !fits(t.Whole[i]) {
			return nil, t.fault(i, minplus.ErrOverflow, overflows)
		}
	}
	return t, nil
}

const overflows = "the number passes 10^18, so sums could overflow; use a larger unit"

func fits(n int64) bool { return -minplus.MaxWhole <= n && n <= minplus.MaxWhole }

// fault returns an error about sample i.
func (t *Trace) fault(i int, kind error, cause string) error {
	if t.lines == nil {
		return fmt.Errorf("index %d: %w: %s", i, kind, cause)
	}
	return fmt.Errorf("line %d: %w: %s", t.lines[i], kind, cause)
}

// Denominator returns the least power of ten by which all numbers are whole, if
// they are integers or decimals of at most 15 digits, which float64 tells apart.
func (t *Trace) Denominator() (int64, bool) {
	const mostDigits = 1e15
	if t.Whole != nil {
		return 1, true
	}
	power, largest := 1.0, 0.0
	for _, v := range t.Real {
		for power <= mostDigits && math.Round(v*power)/power != v {
			power *= 10
		}
		if !math.IsInf(v, 0) {
			largest = max(largest, math.Abs(v))
		}
	}
	// A float that is a whole number of up to 53 bits stands for that number.
	return int64(power), power <= mostDigits && largest*power <= mostDigits || power == 1 && largest <= 1<<53
}

// Scaled returns the numbers times scale, which is a multiple of their [Trace.Denominator].
func (t *Trace) Scaled(scale int64) ([]int64, error) {
	own, _ := t.Denominator()
	factor, values := scale/own, make([]int64, len(t.Real))
	for i, v := range t.Real {
		n := int64(math.Round(v * float64(own)))
		if t.Whole != nil {
			n = t.Whole[i]
		}
		switch {
		case math.IsInf(v, 0):
			values[i] = wholeInfinity(v)
		case max(n, -n) > minplus.MaxWhole/factor:
			return nil, t.fault(i, minplus.ErrOverflow, overflows)
		default:
			values[i] = n * factor
		}
	}
	return values, nil
}

// maxReal is the largest magnitude of a finite float: no sum of a few such overflows.
const maxReal = 1e307

// Summable returns the numbers as floats, unless their sums could overflow to a false infinity.
func (t *Trace) Summable() ([]float64, error) {
	for i, v := range t.Real {
		if math.Abs(v) > maxReal && !math.IsInf(v, 0) {
			return nil, t.fault(i, minplus.ErrOverflow, "the number passes 10^307, so sums could overflow; use a larger unit, or inf for infinity")
		}
	}
	return t.Real, nil
}

func wholeInfinity(v float64) int64 {
	if v < 0 {
		return minplus.NegInf
	}
	return minplus.Inf
}

// Cumulate returns 0 and then the running totals of counts, which are t's numbers in some unit.
func Cumulate[T minplus.Number](t *Trace, counts []T) ([]T, error) {
	totals := make([]T, len(counts)+1)
	for i, count := range counts {
		totals[i+1] = totals[i] + count
		switch whole, isWhole := wholeOf(totals[i+1]); {
		case math.IsInf(t.Real[i], 0):
			return nil, t.fault(i, fault.ErrCorrupt, "a count must be finite")
		case isWhole && !fits(whole) || math.Abs(float64(totals[i+1])) > maxReal:
			return nil, t.fault(i, minplus.ErrOverflow, "the running total overflows; use a larger unit")
		}
	}
	return totals, nil
}

func wholeOf[T minplus.Number](v T) (n int64, isWhole bool) { return int64(v), T(1)/2 == 0 }

// CheckRising returns an error, which ends in remedy, if the numbers fall, or are counts whose total would.
func (t *Trace) CheckRising(counts bool, remedy string) error {
	for i, v := range t.Real {
		switch {
		case counts && v < 0:
			return t.fault(i, fault.ErrCorrupt, fmt.Sprintf("the count %s is negative, so the total would decrease; %s", t.text(i), remedy))
		case !counts && i > 0 && (v < t.Real[i-1] || t.Whole != nil && t.Whole[i] < t.Whole[i-1]):
			return t.fault(i, fault.ErrCorrupt, fmt.Sprintf("the curve decreases from %s to %s, but must be cumulative; %s", t.text(i-1), t.text(i), remedy))
		}
	}
	return nil
}

func (t *Trace) text(i int) []byte {
	if t.Whole != nil {
		return AppendValue(nil, t.Whole[i], 1)
	}
	return AppendValue(nil, t.Real[i], 1)
}
