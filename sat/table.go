package sat

import (
	"context"
	"fmt"
	"image"
	"math"
	"math/bits"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Table answers for the sum, mean and variance of any rectangle of an image in
// constant time. It takes 16 bytes a sample, and is safe for concurrent use.
//
// For uint8 and uint16 the answers come from exact sums. Other types are summed in
// float64; a channel of a rectangle that holds a NaN, an infinity or a magnitude
// of 1e20 or more answers NaN, and no other does. Their rounding is 1e-16 of the sums,
// and sums of squares, of all that lies above and to the left. So where the image
// holds values a million times a rectangle's spread, make the table of a part without them.
type Table struct {
	bounds        image.Rectangle
	sums, squares *raster.Image
	// Float sums are of differences from pivots. missing, if not nil, counts what they leave out.
	pivots  [raster.MaxChannels]float64
	missing *raster.Image
}

// New returns the table of img, computed on dev.
func New(ctx context.Context, dev kernels.Device, img image.Image) (*Table, error) {
	src, err := raster.From(img)
	if err != nil {
		return nil, err
	}
	t := &Table{bounds: src.Bounds()}
	if !src.Sample.IsLevels() {
		c, err := centre(src)
		if err == nil && c.missing != nil {
			t.missing, err = Apply(ctx, dev, c.missing, Sums{})
		}
		if err != nil {
			return nil, err
		}
		src, t.pivots = c.differences, c.pivots
	}
	if t.sums, err = Apply(ctx, dev, src, Sums{}); err != nil {
		return nil, err
	}
	if t.squares, err = Apply(ctx, dev, src, Sums{Squared: true}); err != nil {
		return nil, err
	}
	return t, nil
}

// Stats describes one channel of some pixels. Variance is that of the population, and is never negative.
type Stats struct {
	Pixels              int64
	Sum, Mean, Variance float64
}

// Join returns the statistics of the pixels of both s and other, which do not overlap.
func (s Stats) Join(other Stats) Stats {
	if s.Pixels == 0 {
		return other
	}
	n := float64(s.Pixels + other.Pixels)
	share, gap := float64(other.Pixels)/n, other.Mean-s.Mean
	variance := (1-share)*s.Variance + share*other.Variance + share*(1-share)*gap*gap
	return Stats{s.Pixels + other.Pixels, s.Sum + other.Sum, (s.Sum + other.Sum) / n, variance}
}

// CheckRect returns an error unless r holds at least one pixel and lies within bounds.
func CheckRect(r, bounds image.Rectangle) error {
	if !r.Empty() && r.In(bounds) {
		return nil
	}
	where := fmt.Sprintf("%dx%d", bounds.Dx(), bounds.Dy())
	if bounds.Min != (image.Point{}) {
		where += fmt.Sprintf(" at %d,%d", bounds.Min.X, bounds.Min.Y)
	}
	return fmt.Errorf("%w: the rectangle %d,%d,%d,%d is empty or reaches outside the image, which is %s", fault.ErrParameter, r.Min.X, r.Min.Y, r.Dx(), r.Dy(), where)
}

// Stats returns those of each channel over r, which is in the image's coordinates and must pass [CheckRect].
func (t *Table) Stats(r image.Rectangle) ([]Stats, error) {
	if err := CheckRect(r, t.bounds); err != nil {
		return nil, err
	}
	all := make([]Stats, t.sums.Channels)
	for c := range all {
		all[c] = t.channel(r.Sub(t.bounds.Min), c)
	}
	return all, nil
}

// Sum returns that of each channel over r, or nil where [Table.Stats] gives an error.
func (t *Table) Sum(r image.Rectangle) []float64 {
	return t.each(r, func(s Stats) float64 { return s.Sum })
}

// Mean returns that of each channel over r, or nil where [Table.Stats] gives an error.
func (t *Table) Mean(r image.Rectangle) []float64 {
	return t.each(r, func(s Stats) float64 { return s.Mean })
}

// Variance returns that of each channel over r, or nil where [Table.Stats] gives an error.
func (t *Table) Variance(r image.Rectangle) []float64 {
	return t.each(r, func(s Stats) float64 { return s.Variance })
}

func (t *Table) each(r image.Rectangle, pick func(Stats) float64) []float64 {
	if CheckRect(r, t.bounds) != nil {
		return nil
	}
	values := make([]float64, t.sums.Channels)
	for c := range values {
		values[c] = pick(t.channel(r.Sub(t.bounds.Min), c))
	}
	return values
}

func (t *Table) channel(r image.Rectangle, c int) Stats {
	pixels := int64(r.Dx()) * int64(r.Dy())
	n := float64(pixels)
	switch {
	case t.sums.Sample == raster.Uint64:
		sum := over[uint64](t.sums, r, c)
		return Stats{pixels, float64(sum), float64(sum) / n, crossDifference(uint64(pixels), over[uint64](t.squares, r, c), sum) / n / n}
	case t.missing != nil && over[uint64](t.missing, r, c) > 0:
		return Stats{pixels, math.NaN(), math.NaN(), math.NaN()}
	}
	differences := over[float64](t.sums, r, c)
	offset := differences / n
	return Stats{pixels, differences + n*t.pivots[c], t.pivots[c] + offset, max(over[float64](t.squares, r, c)/n-offset*offset, 0)}
}

// over returns the sum of one channel of a rectangle, from the table's four corners.
func over[T uint64 | float64](table *raster.Image, r image.Rectangle, c int) T {
	top, bottom := raster.Samples[T](table, r.Min.Y), raster.Samples[T](table, r.Max.Y)
	left, right := r.Min.X*table.Channels+c, r.Max.X*table.Channels+c
	return (bottom[right] - top[right]) - (bottom[left] - top[left])
}

// crossDifference returns n*squares - sum², which is not negative, from 128-bit products.
func crossDifference(n, squares, sum uint64) float64 {
	high, low := bits.Mul64(n, squares)
	lessHigh, lessLow := bits.Mul64(sum, sum)
	low, borrow := bits.Sub64(low, lessLow, 0)
	return float64(high-lessHigh-borrow)*0x1p64 + float64(low)
}
