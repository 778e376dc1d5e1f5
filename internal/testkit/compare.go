package testkit

import (
	"bytes"
	"fmt"
	"math"

	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/raster"
)

// Bound is how far a result may lie from its unrounded definition.
type Bound struct {
	// Error is allowed before rounding. Integer results get 0.5 more.
	Error float64
	// Share allows that share of the value as well.
	Share float64
	// Opaque, if not zero, is the alpha of an opaque pixel, and the error of a
	// colour is scaled by its pixel's opacity.
	Opaque float64
}

// Near returns an error naming the first sample of got that is outside the
// bound round want, a Float64 image, once that is clamped to got's type.
func Near(got, want *raster.Image, b Bound) error {
	if got.Width != want.Width || got.Height != want.Height || got.Channels != want.Channels {
		return fmt.Errorf("got %v, want the shape of %v", got.Format, want.Format)
	}
	limit, wanted, last := b.Error, slow.Values(slow.Float64(want)), got.Channels-1
	if !got.Sample.IsFloat() {
		limit += 0.5
	}
	for i, g := range slow.Values(slow.Float64(got)) {
		w, c := clamp(wanted[i], got.Sample), i%got.Channels
		if g == w || math.IsNaN(g) && math.IsNaN(w) {
			continue
		}
		off := math.Abs(g - w)
		if b.Opaque != 0 && c != last {
			off *= min(wanted[i-c+last]/b.Opaque, 1)
		}
		if !(off <= limit+b.Share*math.Abs(w)) || math.IsInf(w, 0) {
			return fmt.Errorf("pixel (%d, %d) channel %d is %g, want %g within %g", i/got.Channels%got.Width, i/got.RowSamples(), c, g, w, limit)
		}
	}
	return nil
}

func clamp(v float64, s raster.Sample) float64 {
	switch {
	case s == raster.Uint64:
		return min(v, s.White())
	case !s.IsLevels():
		return v
	case math.IsNaN(v):
		return 0
	}
	return min(max(v, 0), s.White())
}

// Same returns an error naming the first place where two images' bytes differ.
func Same(got, want *raster.Image) error {
	if got.Format != want.Format {
		return fmt.Errorf("got %v, want %v", got.Format, want.Format)
	}
	for y := range got.Height {
		if !bytes.Equal(got.Row(y), want.Row(y)) {
			return fmt.Errorf("row %d differs (%w)", y, firstDifference(got, want))
		}
	}
	return nil
}

func firstDifference(got, want *raster.Image) error {
	if err := Near(slow.Float64(got), slow.Float64(want), Bound{}); err != nil {
		return err
	}
	return fmt.Errorf("in the bits of a zero or a NaN of %v", got.Format)
}

// Largest returns the greatest finite magnitude among the samples of m.
func Largest(m *raster.Image) float64 {
	largest := 0.0
	for _, v := range slow.Values(slow.Float64(m)) {
		if v = math.Abs(v); v > largest && !math.IsInf(v, 0) {
			largest = v
		}
	}
	return largest
}

// RelativeError returns the root mean square of got - want, over that of want. It is NaN if their shapes differ.
func RelativeError(got, want *raster.Image) float64 {
	if got.Width != want.Width || got.Height != want.Height || got.Channels != want.Channels {
		return math.NaN()
	}
	wanted, off, size := slow.Values(slow.Float64(want)), 0.0, 0.0
	for i, g := range slow.Values(slow.Float64(got)) {
		off, size = off+(g-wanted[i])*(g-wanted[i]), size+wanted[i]*wanted[i]
	}
	return math.Sqrt(off / max(size, math.SmallestNonzeroFloat64))
}
