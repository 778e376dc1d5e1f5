package kernels

import (
	"fmt"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// Limits on a [Formula] and on each of its expressions.
const (
	MaxInputs       = 3
	MaxInstructions = 24
	MaxStack        = 4
)

// Formula computes each sample from the same pixel of its inputs. The result has
// the size of the first input. Any other has that size too, or is one pixel of
// float32, which stands for every pixel. Inputs may differ in sample type, and
// values are never rescaled.
type Formula struct {
	// Color gives every channel but alpha.
	Color Expr
	// Alpha, if set, gives the last channel. The result then has the first input's kind of alpha.
	Alpha Expr
	// Channels counts those of the result. An input that Sample reads has as many.
	Channels int
	// Out is the sample type of the result.
	Out raster.Sample
}

// String describes the primitive in a few words.
func (f Formula) String() string {
	return fmt.Sprintf("per-pixel formula, %d instructions", len(f.Color)+len(f.Alpha))
}

// Reads returns out, or the only row of an input that stands for every pixel.
func (Formula) Reads(out Span, height int) Span { return Nearest.reads(out, 0, height) }

func (Formula) maxInputs() int { return MaxInputs }

func (f Formula) output(in raster.Format, others ...raster.Format) (raster.Format, error) {
	out := raster.Format{Width: in.Width, Height: in.Height, Channels: f.Channels, Sample: f.Out}
	inputs := append([]raster.Format{in}, others...)
	ok := f.suits(f.Color, inputs)
	if f.Alpha != nil {
		ok, out.Alpha = ok && in.Alpha != raster.NoAlpha && f.suits(f.Alpha, inputs), in.Alpha
	}
	for _, other := range others {
		ok = ok && (other.Width == in.Width && other.Height == in.Height || isScalar(other))
	}
	if !ok {
		return in, fmt.Errorf("%w: the formula is malformed, too long, or does not suit inputs %v", fault.ErrParameter, inputs)
	}
	return out, nil
}

// suits reports whether e leaves one value, within the limits, and reads only what the inputs have.
func (f Formula) suits(e Expr, inputs []raster.Format) bool {
	depth := 0
	for _, step := range e {
		if depth++; step.Code > PushChannel {
			depth -= 2
		}
		if depth < 1 || depth > MaxStack || step.Code > Atan2 || int(step.Input) >= len(inputs) {
			return false
		}
		if channels := inputs[step.Input].Channels; int(step.Channel) >= channels || step.Code == PushSample && channels != f.Channels {
			return false
		}
	}
	return depth == 1 && len(e) <= MaxInstructions
}

func (f Formula) work(in raster.Format) float64 {
	return float64(in.Pixels()) * float64(f.Channels*len(f.Color))
}
