package main

import (
	"fmt"
	"image/color"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// fitDepth is the last step of a job: any change of depth that the flags or the file type call for.
type fitDepth struct {
	filter.Depth
	fileType   codec.Type
	background color.Color
	// bilevel asks for one bit a pixel, and mayBeBilevel takes it if it loses nothing.
	bilevel, mayBeBilevel bool
	// Plan sets these. assumed says that the input must lie from 0 to 1, and
	// narrowed is the input's sample type if the file cannot keep it.
	assumed  bool
	narrowed raster.Sample
}

// fit returns the step for a file of type t. twoLevels says that the input has one bit a pixel and the filter adds no gray.
func (e *encoding) fit(t codec.Type, twoLevels bool) *fitDepth {
	return &fitDepth{
		Depth: filter.Depth{Sample: e.depth.sample, Range: e.valueRange}, fileType: t, background: e.background,
		bilevel: e.depth.bilevel, mayBeBilevel: twoLevels && t.HoldsBilevel() && e.depth.sample == 0 && e.valueRange == kernels.Range{},
	}
}

func (f *fitDepth) Plan(in filter.Stage) (out filter.Stage, err error) {
	if f.bilevel && !f.fileType.HoldsBilevel() {
		return in, badUsage{fmt.Errorf("--depth: %v cannot hold 1 bit a pixel; write png, tiff, bmp or pnm", f.fileType)}
	}
	if out, err = f.samples(in); err != nil {
		return in, err
	}
	switch {
	case f.bilevel:
		return filter.Chain{filter.Flatten{Color: f.background}, filter.Gray{}}.Plan(out)
	case f.background != nil:
		return filter.Flatten{Color: f.background}.Plan(out)
	}
	f.bilevel = f.mayBeBilevel && out.Format().Channels == 1 && out.Format().Sample == raster.Uint8
	return out, nil
}

func (f *fitDepth) samples(in filter.Stage) (filter.Stage, error) {
	step, t, from, scale := f.Depth, f.fileType, in.Format().Sample, in.Scale()
	switch {
	case step.Sample != 0 && !t.Holds(step.Sample):
		return in, badUsage{fmt.Errorf("--depth: %v cannot hold %v samples; choose another depth, or write .tiff or .npy", t, step.Sample)}
	case step.Sample != 0:
	case t.Holds(from) && step.Range == kernels.Range{}:
		return in, nil
	case t.Holds(from) && from.IsNative():
		step.Sample = from
	case t.Holds(raster.Float32):
		step.Sample = raster.Float32
	default:
		if step.Sample = raster.Uint8; t.Holds(raster.Uint16) && scale.Depth.Size() > 1 {
			step.Sample = raster.Uint16
		}
		if step.Sample != scale.Depth {
			f.narrowed = scale.Depth
		}
	}
	if f.assumed = scale.Assumed && !step.Sample.IsFloat() && step.Range == (kernels.Range{}); f.assumed {
		step.Range = scale.Range
	}
	return step.Plan(in)
}

// unitRange passes on rows whose samples all lie from 0 to 1, and refuses any other.
type unitRange struct {
	*input
	values []float64
}

func (u unitRange) ReadRows(dst *raster.Image) error {
	if err := u.input.ReadRows(dst); err != nil {
		return err
	}
	for y := range dst.Height {
		dst.Load(u.values, 0, y)
		for _, v := range u.values {
			if !(0 <= v && v <= 1) {
				return fault.About(u.name, fmt.Errorf("%w: its %v data holds %.6g, outside 0 to 1; say what is black and white with --range LOW,HIGH", fault.ErrParameter, dst.Sample, v))
			}
		}
	}
	return nil
}
