// Package sat computes prefix sums down columns and along rows, and what rests
// on them: summed-area tables and distance maps.
//
//	table, err := sat.New(ctx, dev, img)
//	mean := table.Mean(image.Rect(40, 40, 200, 120))
//
// [Apply] and [Compile] give the arrays themselves. Every channel is plain data here, alpha included.
package sat

import (
	"context"
	"errors"
	"fmt"
	"image"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/memory"
	"github.com/gpuimg/gpuimg/internal/pages"
	"github.com/gpuimg/gpuimg/internal/single"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// The work that [Apply] and [Compile] take.
type (
	// Scan is a running sum, minimum or maximum. Its zero value sums down the columns.
	Scan = kernels.Scan
	// Sums is a summed-area table: plain, squared or tilted.
	Sums = kernels.Table
	// Distance is a distance map of a uint8 mask.
	Distance = kernels.Distance
)

// Program is a [Scan], [Sums] or [Distance] compiled for one device and one
// format. It is safe for concurrent use.
type Program struct{ one *single.Program }

// Compile prepares op for images of the given format on dev. Of the integer
// types, [Sums] takes uint8, uint16 and int64; [Apply] widens the others.
func Compile(dev kernels.Device, format raster.Format, op kernels.Op) (*Program, error) {
	switch op.(type) {
	case Scan, Sums, Distance:
	default:
		return nil, fmt.Errorf("%w: the work is %T; give a Scan, Sums or Distance", fault.ErrParameter, op)
	}
	one, err := single.Compile(dev, format, op)
	if err != nil {
		return nil, err
	}
	return &Program{one}, nil
}

// Output returns the format of the result.
func (p *Program) Output() raster.Format { return p.one.Output() }

// Run computes dst from src. Each is a [*raster.Image], a [kernels.Resident] of the program's
// device or, on a GPU, a *cuda.View. They must not overlap. A warm Run allocates nothing.
func (p *Program) Run(ctx context.Context, dst, src kernels.Buffer) error {
	return p.one.Run(ctx, dst, src)
}

// Close releases what the program holds on its device.
func (p *Program) Close() error { return p.one.Close() }

// Apply returns what op makes of img, in new memory. For [Sums], integers of any
// type are exact; those other than uint8 and uint16 give int64, and are refused
// if it could overflow.
func Apply(ctx context.Context, dev kernels.Device, img image.Image, op kernels.Op) (*raster.Image, error) {
	src, err := raster.From(img)
	if err != nil {
		return nil, err
	}
	if sums, ok := op.(Sums); ok && !src.Sample.IsNative() && !src.Sample.IsFloat() {
		if src, err = asInt64(src, sums.Squared); err != nil {
			return nil, err
		}
	}
	prog, err := Compile(dev, src.Format, op)
	if err != nil {
		return nil, err
	}
	var dst *raster.Image
	if err = memory.Check(prog.one.HostBytes(), memory.Default()); err == nil {
		out := prog.Output()
		dst = &raster.Image{Format: out, Pix: pages.Dirty(int(out.Bytes())), Stride: out.RowBytes()}
		err = prog.Run(ctx, dst, src)
	}
	if err := errors.Join(err, prog.Close()); err != nil {
		return nil, err
	}
	return dst, nil
}
