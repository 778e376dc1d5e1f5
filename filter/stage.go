package filter

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sparse"
)

// Stage is an image part way through a pipeline that is being planned.
//
// Its last primitive joins the graph only when a later step asks for it. That
// step says which sample type it wants, so a result is rounded once, by the
// primitive that computes it, or is passed on in float32.
type Stage struct {
	format raster.Format
	scale  Scale
	// exact is the narrowest sample type that loses nothing of the image.
	exact raster.Sample
	emit  *emitter
	// inexact says that an earlier step may have left rounding noise in the values.
	inexact bool
	// final, if set, is the sample type of a pipeline that ends here, which emit can make too.
	final  raster.Sample
	shared *pipeline
	// selection, if set, is one channel from 0 to 1: how much each pixel counts in an average.
	selection *Stage
	regrid    regrid
}

// pipeline is what all the stages that come from one input have in common.
type pipeline struct {
	settings
	// summarised says that some step depends on a summary of the whole image.
	summarised bool
	// source makes the input, with no-data values as NaN if it is summarised.
	source *emitter
}

func sourceStage(f raster.Format, options settings) Stage {
	s := Stage{format: f, scale: inputScale(f.Sample), shared: &pipeline{settings: options}}
	source := s.then(func(p *plan, out raster.Sample) (kernels.Value, error) {
		if !s.shared.summarised || !f.Sample.IsFloat() {
			return kernels.Source, nil
		}
		// A blur can bring a no-data value low enough to pass for data, and it would
		// then rule the summary. So it becomes infinity less infinity, which is NaN.
		infinite := kernels.Sample(0).With(kernels.Gate, kernels.Number(kernels.NoData)).With(kernels.Times, kernels.Number(kernels.NoData))
		masked := infinite.With(kernels.Minus, infinite).With(kernels.Plus, kernels.Sample(0))
		return p.graph.Add(kernels.Formula{Color: masked, Alpha: s.alpha(), Channels: f.Channels, Out: out}, kernels.Source)
	}).Rounded()
	s.shared.source = source.emit
	return source
}

// verbatim returns the image, with its no-data values as they came if it is the input.
func (s Stage) verbatim() Stage {
	if s.emit != s.shared.source {
		return s
	}
	return s.then(func(*plan, raster.Sample) (kernels.Value, error) { return kernels.Source, nil }).Rounded()
}

// Format returns the format that the image would have if the pipeline ended here.
func (s Stage) Format() raster.Format { return s.format.WithSample(cmp.Or(s.final, s.format.Sample)) }

// Scale returns how the values show as a picture.
func (s Stage) Scale() Scale { return s.scale }

// Rounded returns the image with its values rounded and clamped to its format's sample type.
func (s Stage) Rounded() Stage { return s.storedAs(computedAs(s.format.Sample)) }

func (s Stage) storedAs(sample raster.Sample) Stage {
	stored := s.then(func(p *plan, out raster.Sample) (kernels.Value, error) {
		v, err := p.value(s, sample)
		if err != nil || out == sample {
			return v, err
		}
		return p.graph.Add(kernels.Cast(out), v)
	})
	stored.exact = sample
	return stored
}

// Multiply returns op times the image. An average weights colour by alpha, and inside a [Within]
// sees only selected pixels. Any other operator works on straight colour and copies alpha.
func (s Stage) Multiply(op sparse.Operator, algo sparse.Algo) Stage {
	if op != nil && op.Averages() && s.isSelective() {
		return s.selectedMean(op, algo)
	}
	if op == nil || op.Averages() {
		return s.product(op, algo, s.format.Alpha == raster.Straight)
	}
	return s.withColour(s.straight().product(op, algo, false))
}

// product multiplies every channel by op, with colour weighted by alpha or not.
func (s Stage) product(op sparse.Operator, algo sparse.Algo, weighted bool) Stage {
	s.inexact = true
	return s.then(func(p *plan, out raster.Sample) (kernels.Value, error) {
		if op == nil || algo > sparse.FFT {
			return 0, fmt.Errorf("%w: a product needs an operator and a known algo", fault.ErrParameter)
		}
		in, err := p.value(s, s.exact)
		if err != nil {
			return 0, err
		}
		ends := kernels.Ends{Weigh: weighted, Unweigh: weighted, Out: out}
		return op.Lower(p.graph, in, sparse.Target{Device: p.device, Algo: algo, MaxBytes: s.shared.budget.forOperator(), Context: s.shared.compiling, Ends: ends})
	})
}

// Convert returns the image encoded anew. c.Out may be any sample type.
func (s Stage) Convert(c kernels.Convert) Stage {
	result := s
	if !c.Plain() {
		result = s.apply(func(out raster.Sample) kernels.Op {
			op := c
			op.Out = out
			return op
		})
	}
	switch result.format.Sample, result.final = c.Out, 0; {
	case c.Premultiply:
		result.format.Alpha = raster.Premultiplied
	case c.Unpremultiply:
		result.format.Alpha = raster.Straight
	}
	return result
}

// Map returns the image with each colour sample replaced by an expression, whose
// input 0 is s and whose further inputs are others. Alpha is copied from s.
func (s Stage) Map(colour kernels.Expr, others ...Stage) Stage {
	return s.formula(kernels.Formula{Color: colour, Alpha: s.alpha(), Channels: s.format.Channels}, others...)
}

// data is [Stage.Map] on every channel, none of which is then alpha.
func (s Stage) data(e kernels.Expr, others ...Stage) Stage {
	return s.formula(kernels.Formula{Color: e, Channels: s.format.Channels}, others...)
}

// alpha returns the expression for the alpha of input 0, or nil if s has none.
func (s Stage) alpha() kernels.Expr {
	if s.format.Alpha == raster.NoAlpha {
		return nil
	}
	return kernels.Channel(0, s.format.Channels-1)
}

// opacity returns the expression for the alpha of input 0, from 0 to 1.
func (s Stage) opacity() kernels.Expr {
	return s.alpha().With(kernels.Over, kernels.Number(s.scale.Opaque))
}

func (s Stage) formula(f kernels.Formula, others ...Stage) Stage {
	result := s.apply(func(out raster.Sample) kernels.Op {
		op := f
		op.Out = out
		return op
	}, others...)
	if result.format.Channels = f.Channels; f.Alpha == nil {
		result.format.Alpha = raster.NoAlpha
	}
	return result
}

// straight returns the image with premultiplied colour made straight.
func (s Stage) straight() Stage {
	if s.format.Alpha != raster.Premultiplied {
		return s
	}
	r := kernels.Range{High: s.scale.Opaque}
	return s.Convert(kernels.Convert{From: r, To: r, Unpremultiply: true, Out: s.format.Sample})
}

// onStraight applies step, which must keep alpha, to straight colour.
func (s Stage) onStraight(step func(straight Stage) Stage) Stage {
	if s.format.Alpha != raster.Premultiplied {
		return step(s)
	}
	return s.withColour(step(s.straight()))
}

// withColour returns the straight colour of c with the alpha of s, and in the same kind.
func (s Stage) withColour(c Stage) Stage {
	if s.format.Alpha == raster.NoAlpha {
		return c
	}
	result := c.then(func(p *plan, out raster.Sample) (kernels.Value, error) {
		if s.format.Alpha == raster.Straight {
			return p.value(s.Map(kernels.Sample(1), c.storedAs(out)), out)
		}
		colour := kernels.Sample(1)
		if !out.IsFloat() {
			// Clamped only afterwards, colour could exceed alpha.
			colour = colour.With(kernels.Min, kernels.Number(out.White()))
		}
		return p.value(s.Map(colour.With(kernels.Times, s.opacity()), c), out)
	})
	result.format.Alpha = s.format.Alpha
	return result
}

// summary returns the one pixel that [kernels.Summary] makes of the image.
func (s Stage) summary() Stage {
	s.shared.summarised = true
	return s.reduce(kernels.Summary{}, kernels.Mean+1)
}

// reduce applies a primitive that makes one pixel of so many float32 channels.
func (s Stage) reduce(op kernels.Op, channels int) Stage {
	result := s.fixed(op, raster.Float32)
	result.format = raster.Format{Width: 1, Height: 1, Channels: channels, Sample: raster.Float32}
	return result
}

// channel returns one channel of the image, with no alpha.
func (s Stage) channel(c int) Stage {
	if s.format.Channels == 1 {
		return s
	}
	return s.formula(kernels.Formula{Color: kernels.Channel(0, c), Channels: 1})
}

// scalar returns one float32 value computed from the channels of summaries.
func (s Stage) scalar(e kernels.Expr, others ...Stage) Stage {
	return s.formula(kernels.Formula{Color: e, Channels: 1}, others...)
}

// banded multiplies every channel by x along rows and by y along columns.
func (s Stage) banded(x, y *kernels.BandMatrix) Stage {
	out := s.apply(func(out raster.Sample) kernels.Op { return kernels.Banded{X: x, Y: y, Ends: kernels.Ends{Out: out}} })
	out.format.Width, out.format.Height = len(x.Rows), len(y.Rows)
	return out
}

// fixed applies a primitive that always makes samples of the given type.
func (s Stage) fixed(op kernels.Op, sample raster.Sample, others ...Stage) Stage {
	return s.apply(func(raster.Sample) kernels.Op { return op }, others...).storedAs(sample)
}

// apply returns the result of a primitive on the unrounded values of s and others.
func (s Stage) apply(op func(out raster.Sample) kernels.Op, others ...Stage) Stage {
	s.inexact = s.inexact || slices.ContainsFunc(others, func(other Stage) bool { return other.inexact })
	return s.then(func(p *plan, out raster.Sample) (kernels.Value, error) {
		inputs := make([]kernels.Value, 1+len(others))
		for i, input := range append([]Stage{s}, others...) {
			var err error
			if inputs[i], err = p.value(input, input.exact); err != nil {
				return 0, err
			}
		}
		return p.graph.Add(op(out), inputs[0], inputs[1:]...)
	})
}

// then returns a stage like s whose values emit makes.
func (s Stage) then(emit emitter) Stage {
	s.exact, s.final, s.emit = raster.Float32, 0, &emit
	return s
}
