package sat

import (
	"fmt"
	"math"
	"slices"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/memory"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// retype returns a copy of src in another sample type, after edit has seen each row.
func retype(src *raster.Image, sample raster.Sample, edit func(row []float64)) (*raster.Image, error) {
	f := src.WithSample(sample)
	if err := memory.Check(f.Bytes(), memory.Default()); err != nil {
		return nil, err
	}
	dst, row := raster.New(f), make([]float64, f.RowSamples())
	for y := range f.Height {
		src.Load(row, 0, y)
		edit(row)
		dst.Store(row, 0, y)
	}
	return dst, nil
}

// asInt64 returns integers as int64, unless their sum or that of their squares could overflow.
func asInt64(src *raster.Image, squared bool) (*raster.Image, error) {
	total, row := 0.0, make([]float64, src.RowSamples())
	for y := range src.Height {
		src.Load(row, 0, y)
		for _, v := range row {
			if squared {
				v *= v
			}
			total += math.Abs(v)
		}
	}
	switch {
	case total > 0.999*math.MaxInt64:
		return nil, fmt.Errorf("%w: the table could overflow int64; convert the data to float64", fault.ErrTooLarge)
	case src.Sample.Size() == 8:
		// These bits are right as they are, and a copy through float64 could round.
		same := *src
		same.Sample = raster.Int64
		return &same, nil
	}
	return retype(src, raster.Int64, func([]float64) {})
}

// centred is an image as float64 differences from a typical value, whose squares
// cancel far less than those of the values. What is missing is zero, and marked.
type centred struct {
	differences, missing *raster.Image
	pivots               [raster.MaxChannels]float64
}

// typical returns the median of a few samples from all over a channel, which no outlier can move far.
func typical(src *raster.Image, channel int) float64 {
	const tries = 31
	found, v := make([]float64, 0, tries), make([]float64, 1)
	for i := range tries {
		x, y := i*12%tries*src.Width/tries, i*src.Height/tries
		if src.Load(v, x*src.Channels+channel, y); !kernels.IsMissing(v[0]) {
			found = append(found, v[0])
		}
	}
	slices.Sort(found)
	return append(found, 0)[len(found)/2]
}

func centre(src *raster.Image) (c centred, err error) {
	for channel := range src.Channels {
		c.pivots[channel] = typical(src, channel)
	}
	anyMissing := false
	c.differences, err = retype(src, raster.Float64, func(row []float64) {
		for i, v := range row {
			if row[i] -= c.pivots[i%src.Channels]; kernels.IsMissing(v) {
				row[i], anyMissing = 0, true
			}
		}
	})
	if err != nil || !anyMissing {
		return c, err
	}
	c.missing, err = retype(src, raster.Uint8, func(row []float64) {
		for i, v := range row {
			if row[i] = 0; kernels.IsMissing(v) {
				row[i] = 1
			}
		}
	})
	return c, err
}
