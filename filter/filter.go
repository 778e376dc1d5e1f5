// Package filter is gpuimg's pipeline. A filter is a plain value, such as
// [Gaussian]; a [Chain] joins filters, and [Parse] reads a chain from text.
//
//	out, err := filter.Apply(ctx, img, filter.Gaussian{Sigma: 2})
//
// [Apply] runs a filter once on the CPU. [Compile] prepares one for any device
// and for many frames of one format. Every call is safe from any goroutine and
// honours its context, and package fault tells its errors apart.
package filter

import (
	"context"
	"errors"
	"fmt"
	"image"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
)

// Filter describes work on an image without naming a device. A filter of your
// own builds on the methods of [Stage] and on other filters, and so runs with
// SIMD and on the GPU like the rest.
type Filter interface {
	// Plan returns the filtered image. It touches no pixels.
	Plan(in Stage) (Stage, error)
}

// Chain applies filters from first to last. Consecutive linear filters round once, at the end.
type Chain []Filter

// Plan implements [Filter].
func (c Chain) Plan(in Stage) (Stage, error) {
	for _, f := range c {
		if f == nil {
			return in, fmt.Errorf("%w: the filter is nil", fault.ErrParameter)
		}
		var err error
		if in, err = f.Plan(in); err != nil {
			return in, err
		}
		if in.emit == nil {
			return in, errForeignStage
		}
	}
	return in, nil
}

// Apply returns img filtered on the CPU, in new memory and with img's bounds. If f
// changes the size, the bounds keep img's top left corner.
//
// Gray, Alpha, NRGBA, RGBA and their 16-bit forms come back as the same type,
// and so does a [*raster.Image]. Other types come back as RGBA, or as NRGBA if
// they hold straight alpha.
func Apply(ctx context.Context, img image.Image, f Filter, options ...Option) (image.Image, error) {
	return ApplyOn(ctx, cpu.New(cpu.Options{}), img, f, options...)
}

// ApplyOn is [Apply] on the given device.
func ApplyOn(ctx context.Context, dev kernels.Device, img image.Image, f Filter, options ...Option) (image.Image, error) {
	src, err := raster.From(img)
	if err != nil {
		return nil, err
	}
	prog, err := Compile(dev, src.Format, f, append([]Option{CancelWith(ctx)}, options...)...)
	if err != nil {
		return nil, err
	}
	dst, err := prog.runToNew(ctx, src)
	if err := errors.Join(err, prog.Close()); err != nil {
		return nil, err
	}
	return like(img, dst), nil
}

// like returns m as the type of image that model is, as far as that can hold it.
func like(model image.Image, m *raster.Image) image.Image {
	switch model.(type) {
	case *raster.Image:
		return m
	case *image.Alpha, *image.Alpha16:
		switch mask := m.Std().(type) {
		case *image.Gray:
			return (*image.Alpha)(mask)
		case *image.Gray16:
			return (*image.Alpha16)(mask)
		}
	}
	return m.Std()
}
