package filter

import (
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	lowOverHigh = 0.4
	// An automatic high threshold is the lesser of these shares of the mean and
	// the greatest magnitude. The second keeps the edges of an image that is all edges.
	highOverMean, highOverGreatest = 3, 0.5
	// Below this share of the largest sample, a difference may be float32's rounding.
	roundingNoise = 5e-6
)

func (e Edges) canny(in Stage) Stage {
	smooth := e.smooth(visible(in), e.Sigma)
	ridges := kernels.Ridges{Low: float32(e.Low), High: float32(e.High), Border: e.Border}
	var scale []Stage
	switch {
	case e.High <= 0 && e.Low <= 0:
		ridges.Low, ridges.High, scale = lowOverHigh, 1, []Stage{e.automaticHigh(smooth)}
	case e.Low == Automatic:
		ridges.Low = lowOverHigh * ridges.High
	case e.High == Automatic:
		ridges.High = ridges.Low / lowOverHigh
	}
	out := smooth.fixed(ridges, raster.Uint8, scale...).fixed(kernels.Flood{}, raster.Uint8)
	out.format = raster.Format{Width: in.format.Width, Height: in.format.Height, Channels: 1, Sample: raster.Uint8}
	out.scale = fullScale(raster.Uint8)
	return out
}

// visible returns the image with colour times alpha. Alpha is then a channel like
// the others, so an outline is an edge, and colour hidden under transparency is not.
func visible(in Stage) Stage {
	if in.format.Alpha != raster.Straight {
		return in
	}
	r := kernels.Range{High: in.scale.Opaque}
	return in.Convert(kernels.Convert{From: r, To: r, Premultiply: true, Out: in.format.Sample}).storedAs(in.exact)
}

func (e Edges) automaticHigh(in Stage) Stage {
	magnitude := in.fixed(kernels.Gradient{Side: 1, Middle: 2, Border: e.Border}, raster.Float32)
	if in.format.Channels > 1 {
		steepest := kernels.Channel(0, 0)
		for c := 1; c < in.format.Channels; c++ {
			steepest = steepest.With(kernels.Max, kernels.Channel(0, c))
		}
		magnitude = magnitude.formula(kernels.Formula{Color: steepest, Channels: 1})
	}
	share := func(input, channel int, factor float64) kernels.Expr {
		return kernels.Channel(input, channel).With(kernels.Times, kernels.Number(factor))
	}
	high := share(0, kernels.Mean, highOverMean).With(kernels.Min, share(0, kernels.Greatest, highOverGreatest))
	if !in.scale.Assumed && !in.scale.Relative {
		return magnitude.summary().scalar(high.With(kernels.Max, kernels.Number(roundingNoise*in.scale.High)))
	}
	floor := share(1, kernels.Greatest, roundingNoise).With(kernels.Max, share(1, kernels.Least, -roundingNoise))
	return magnitude.summary().scalar(high.With(kernels.Max, floor), in.summary())
}
