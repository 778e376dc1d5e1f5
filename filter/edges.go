package filter

import (
	"cmp"
	"fmt"
	"math"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sparse"
)

// EdgeMethod is a way to find edges.
type EdgeMethod uint8

const (
	// Sobel is the gradient by differences -1 0 1, smoothed across by 1 2 1, unscaled.
	Sobel EdgeMethod = iota
	// Scharr smooths by 3 10 3.
	Scharr
	// Prewitt smooths by 1 1 1.
	Prewitt
	// Laplacian is the four nearest neighbours less four times the pixel.
	Laplacian
	// LoG is the Laplacian of a Gaussian.
	LoG
	// DoG is a Gaussian blur less one 1.6 times as wide.
	DoG
	// Canny traces thin lines along the peaks of Sobel's magnitude.
	Canny
)

func edgeMethodNames() []string {
	return []string{"sobel", "scharr", "prewitt", "laplacian", "log", "dog", "canny"}
}

// Automatic is a threshold of Canny's that follows from the other one, or from the image.
const Automatic = -1

const (
	maxEdgeSigma = 400
	// leastLoGSigma is the narrowest second derivative that pixels can sample.
	leastLoGSigma = 0.4
	dogRatio      = 1.6
)

// Edges finds where an image changes.
//
// Canny gives one uint8 channel of 0 and 255, from the steepest channel at each
// pixel. The other methods give their true values in float32 for each colour
// channel, and copy alpha. [Depth] makes those a picture, in which a step from
// black to white reaches white, or for a signed result black or white from mid-gray.
//
//	filter.Edges{Method: filter.Scharr, Output: kernels.AlongX}
//	filter.Edges{Method: filter.Canny, Sigma: 1.5, Low: 50, High: 150}
type Edges struct {
	Method EdgeMethod
	// Output is what Sobel, Scharr and Prewitt keep of the gradient.
	Output kernels.Component
	// Sigma, up to 400 pixels, is that of a Gaussian blur before the method. For
	// LoG and DoG it is their own, and 0 means 2.
	Sigma float64
	// Low and High are Canny's thresholds on the magnitude: a line is kept where it
	// is above Low and joins a point above High. An [Automatic] one keeps Low at 0.4
	// of High. If both are, or both are 0, High is three times the image's mean
	// magnitude, but at most half of its greatest.
	Low, High float64
	Border    kernels.Border
	Algo      sparse.Algo
}

var edgesEntry = declare(Edges{Low: Automatic, High: Automatic}, Entry{
	Name:    "edges",
	Summary: "Find edges: gradients, Laplacians or Canny's lines",
	Example: "--method canny --sigma 1.5",
})

func (e *Edges) params() []Param {
	levels := interval{0, largestLevel}
	return []Param{
		choice("method", &e.Method, edgeMethodNames(), "how to find them"),
		choice("output", &e.Output, kernels.ComponentNames(), "what sobel, scharr and prewitt give"),
		number("sigma", &e.Sigma, interval{0, maxEdgeSigma}, "standard deviation of the smoothing in pixels (log and dog take 0 as 2)"),
		numberOrAuto("low", &e.Low, levels, "magnitude above which canny continues a line"),
		numberOrAuto("high", &e.High, levels, "magnitude above which canny starts a line"),
		borderParam(&e.Border), algoParam(&e.Algo),
	}
}

func (e Edges) validate() error {
	switch err := validate(e.params()); {
	case err != nil:
		return err
	case e.Output != kernels.Magnitude && e.Method > Prewitt:
		return fmt.Errorf("%w: output applies only to sobel, scharr and prewitt", fault.ErrParameter)
	case max(e.Low, e.High) > 0 && e.Method != Canny:
		return fmt.Errorf("%w: low and high apply only to method canny", fault.ErrParameter)
	case e.High != Automatic && e.Low > e.High:
		return fmt.Errorf("%w: low is %g, above high, %g; give a higher high, or make it automatic", fault.ErrParameter, e.Low, e.High)
	case e.Method == LoG && 0 < e.Sigma && e.Sigma < leastLoGSigma:
		return fmt.Errorf("%w: sigma is %g; log needs at least %g, so use method laplacian", fault.ErrParameter, e.Sigma, leastLoGSigma)
	}
	return nil
}

// Plan implements [Filter].
func (e Edges) Plan(in Stage) (Stage, error) {
	if err := e.validate(); err != nil {
		return in, err
	}
	if e.Method == Canny {
		return e.canny(in), nil
	}
	// Numbers are not a colour that alpha could scale.
	in = in.straight()
	var out Stage
	var step float64
	switch e.Method {
	case Laplacian, LoG:
		out, step = e.laplacian(in)
	case DoG:
		out, step = e.dog(in)
	default:
		out, step = e.gradient(e.smooth(in, e.Sigma), e.Output)
	}
	out = in.withColour(out).Convert(kernels.Cast(raster.Float32))
	switch white := step * (in.scale.High - in.scale.Low); {
	case e.Output == kernels.Angle:
		out.scale = out.scale.upTo(math.Pi)
		out.scale.Low = -math.Pi
	case e.Method <= Prewitt && e.Output == kernels.Magnitude:
		out.scale.Range = kernels.Range{High: white}
	default:
		out.scale.Range = kernels.Range{Low: -white, High: white}
	}
	return out, nil
}

func (e Edges) smooth(in Stage, sigma float64) Stage {
	if sigma == 0 {
		return in
	}
	return in.Multiply(sparse.Gaussian{SigmaX: sigma, SigmaY: sigma, Border: e.Border}, e.Algo)
}

// along multiplies every channel by x along rows and y along columns.
func (e Edges) along(in Stage, x, y kernels.Taps) Stage {
	return in.product(sparse.Factored{X: x, Y: y, Border: e.Border}, e.Algo, false)
}

// gradient, like the methods below, also returns its peak on a step of height 1.
func (e Edges) gradient(in Stage, component kernels.Component) (Stage, float64) {
	op := kernels.Gradient{Side: 1, Middle: 2, Component: component, Border: e.Border}
	switch e.Method {
	case Scharr:
		op.Side, op.Middle = 3, 10
	case Prewitt:
		op.Middle = 1
	}
	step := stepPeak(cumulative(gaussianTaps(e.Sigma)), kernels.Taps{-1, 0, 1}) * float64(2*op.Side+op.Middle)
	// The FFT's noise would give flat areas an angle.
	if e.Algo == sparse.Auto || e.Algo == sparse.FFT && component == kernels.Angle {
		return in.fixed(op, raster.Float32), step
	}
	difference, across := kernels.Taps{-1, 0, 1}, kernels.Taps{float64(op.Side), float64(op.Middle), float64(op.Side)}
	gx, gy := e.along(in, difference, across), e.along(in, across, difference)
	return [...]Stage{
		kernels.Magnitude: gy.Map(kernels.Sample(0).With(kernels.Hypot, kernels.Sample(1)), gx),
		kernels.AlongX:    gx,
		kernels.AlongY:    gy,
		kernels.Angle:     gy.Map(kernels.Sample(0).With(kernels.Atan2, kernels.Sample(1)), gx),
	}[component], step
}

func (e Edges) laplacian(in Stage) (Stage, float64) {
	second, across := kernels.Taps{1, -2, 1}, kernels.Taps{1}
	step := stepPeak(cumulative(gaussianTaps(e.Sigma)), second)
	if e.Method == LoG {
		second, across = secondDerivative(cmp.Or(e.Sigma, 2)), gaussianTaps(cmp.Or(e.Sigma, 2))
		step = peak(cumulative(second))
	} else if in = e.smooth(in, e.Sigma); e.Algo != sparse.Separable {
		cross := sparse.NewKernel([]float64{0, 1, 0}, []float64{1, -4, 1}, []float64{0, 1, 0})
		return in.product(sparse.Centered(cross, e.Border), e.Algo, false), step
	}
	return e.along(in, second, across).Map(kernels.Sample(0).With(kernels.Plus, kernels.Sample(1)), e.along(in, across, second)), step
}

func (e Edges) dog(in Stage) (Stage, float64) {
	sigma := cmp.Or(e.Sigma, 2)
	profile, narrow := gaussianTaps(dogRatio*sigma), gaussianTaps(sigma)
	for k, w := range narrow {
		profile[profile.Reach()-narrow.Reach()+k] -= w
	}
	// A sigma too small to blur gives zero everywhere, on any scale.
	step := max(peak(cumulative(profile)), 1e-6)
	return e.smooth(in, sigma).Map(kernels.Sample(0).With(kernels.Minus, kernels.Sample(1)), e.smooth(in, dogRatio*sigma)), step
}

// gaussianTaps samples a Gaussian out to 5 sigma, and scales it to sum to one.
func gaussianTaps(sigma float64) kernels.Taps { return sparse.Bell(sigma, int(math.Ceil(5*sigma-0.5))) }

// secondDerivative samples that of a Gaussian. It uses the samples' own
// variance, so that a flat image gives zero however narrow the Gaussian is.
func secondDerivative(sigma float64) kernels.Taps {
	taps, variance := gaussianTaps(sigma), 0.0
	squared := func(k int) float64 { return square(float64(k - taps.Reach())) }
	for k, w := range taps {
		variance += w * squared(k)
	}
	for k := range taps {
		taps[k] *= (squared(k) - variance) / math.Pow(sigma, 4)
	}
	return taps
}

// cumulative returns what taps make of a step from 0 to 1.
func cumulative(taps kernels.Taps) []float64 {
	response := []float64{0, 0}
	for _, w := range taps {
		response = append(response, response[len(response)-1]+w)
	}
	return append(response, response[len(response)-1])
}

// stepPeak returns the largest magnitude that three taps make of a profile.
func stepPeak(profile []float64, taps kernels.Taps) float64 {
	response := make([]float64, len(profile)-2)
	for i := range response {
		response[i] = taps[0]*profile[i] + taps[1]*profile[i+1] + taps[2]*profile[i+2]
	}
	return peak(response)
}

func peak(values []float64) float64 {
	largest := 0.0
	for _, v := range values {
		largest = max(largest, math.Abs(v))
	}
	return largest
}
