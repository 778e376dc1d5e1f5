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
	"fmt"

	"github.com/gpuimg/gpuimg/fault"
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
