package effects

import (
	"context"
	"errors"
	"image"
	"runtime"

	"github.com/disintegration/imaging"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/parallel"
	"github.com/gpuimg/gpuimg/internal/pixels"
	"github.com/gpuimg/gpuimg/raster"
)

// apply returns img with e applied, or nil if the pipeline does not take it: it is empty, or past a limit.
func apply(img image.Image, e effect) *image.NRGBA {
	j, size := job{effect: e}, img.Bounds().Size()
	small := max(size.X, size.Y) <= smallSide
	switch m := img.(type) {
	case *image.YCbCr, *image.Gray, *image.Paletted:
		// The pipeline reads these to the same values as imaging does.
	case *image.NRGBA:
		j.opaque = e.gainsIfOpaque(small) && isOpaque(m)
	case *image.RGBA:
		if j.opaque = e.gainsIfOpaque(small) && isOpaque(m); j.opaque {
			img = (*image.NRGBA)(m)
		}
	default:
		return apply(imaging.Clone(img), e)
	}
	run := j.once
	if small {
		run = j.cached
	}
	out, err := run(img)
	if err != nil {
		return nil
	}
	return atOrigin(out)
}

func (j job) once(img image.Image) (image.Image, error) {
	return filter.Apply(context.Background(), img, j)
}

// atOrigin returns a result of the pipeline in imaging's form.
func atOrigin(out image.Image) *image.NRGBA {
	switch m := out.(type) {
	case *image.NRGBA:
		m.Rect = m.Rect.Sub(m.Rect.Min)
		return m
	case *image.RGBA:
		// Its source had no alpha.
		return atOrigin((*image.NRGBA)(m))
	}
	return imaging.Clone(out)
}

var errTransparent = errors.New("a pixel is not opaque")

// isOpaque is [image.NRGBA.Opaque] with vectors, on all cores.
func isOpaque(img image.Image) bool {
	m, err := raster.From(img)
	if err != nil {
		return false
	}
	const bytesPerTask = 1 << 20
	step := bytesPerTask/m.RowBytes() + 1
	return parallel.For(context.Background(), (m.Height+step-1)/step, runtime.GOMAXPROCS(0), func(task int) error {
		for y := task * step; y < min((task+1)*step, m.Height); y++ {
			if !pixels.Opaque(m.Row(y), 1) {
				return errTransparent
			}
		}
		return nil
	}) == nil
}
