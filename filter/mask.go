package filter

import (
	"fmt"
	"slices"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// maskArea returns what a [Within.Mask] selects, with a cell for each pixel.
func maskArea(m *raster.Image, b budget) (area, error) {
	f := raster.Format{Width: m.Width, Height: m.Height, Channels: 1, Sample: raster.Uint16}
	if m.Sample == raster.Uint8 {
		f.Sample = raster.Uint8
	}
	if err := b.check(f.Bytes()); err != nil {
		return area{}, err
	}
	a := area{cells: raster.New(f), full: f.Sample.White(), x: counting(m.Width), y: counting(m.Height)}
	level, white := maskLevel(m)
	in, out := make([]float64, m.RowSamples()), make([]float64, m.Width)
	selects, binary := false, true
	for y := range m.Height {
		m.Load(in, 0, y)
		for x := range out {
			v := level(in[x*m.Channels:][:m.Channels])
			if out[x] = 0; v > 0 {
				out[x] = float64(int(min(v/white, 1)*a.full + 0.5))
			}
			if out[x] > 0 {
				selects, binary, a.soft = true, binary && v == 1, a.soft || out[x] < a.full
			}
		}
		a.cells.Store(out, 0, y)
	}
	if !selects {
		return a, fmt.Errorf("%w: the mask selects nothing; make it white, or opaque, where the filter is to apply", fault.ErrParameter)
	}
	if binary && m.Sample.IsLevels() {
		a.full, a.soft = 1, false
	}
	return a, nil
}

// maskLevel returns what reads a mask's value from a pixel, and the value that selects fully.
func maskLevel(m *raster.Image) (level func(pixel []float64) float64, white float64) {
	scale := inputScale(m.Sample)
	if hasTransparency(m) {
		return func(pixel []float64) float64 { return pixel[len(pixel)-1] }, scale.Opaque
	}
	return func(pixel []float64) float64 { return grayOf(pixel[:m.Colors()]) }, scale.High
}

// grayOf is the luma of a colour, and exact for one that is gray already.
func grayOf(colour []float64) float64 {
	if len(colour) < len(luma) || colour[0] == colour[1] && colour[1] == colour[2] {
		return colour[0]
	}
	return lumaOf(colour)
}

// hasTransparency overlooks the nearly opaque pixels that an editor can leave in a black and white mask.
func hasTransparency(m *raster.Image) bool {
	if m.Alpha == raster.NoAlpha {
		return false
	}
	row, half := make([]float64, m.RowSamples()), m.Sample.White()/2
	for y := range m.Height {
		m.Load(row, 0, y)
		for pixel := range slices.Chunk(row, m.Channels) {
			if pixel[m.Channels-1] < half {
				return true
			}
		}
	}
	return false
}
