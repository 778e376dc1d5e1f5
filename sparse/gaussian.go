package sparse

import (
	"fmt"
	"math"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// MaxSigma is the largest standard deviation of a [Gaussian], in pixels.
const MaxSigma = 10_000

// Gaussian is convolution with exp(-x²/2SigmaX² - y²/2SigmaY²), sampled at whole
// pixels and scaled to sum to one. A sigma of 0 leaves its axis alone.
//
// A narrow Gaussian is a separable stencil. [Auto] factors a wide one into a shrink
// to a coarse grid, a blur there and a growth back, at a cost that does not grow
// with sigma. Either differs from the untruncated Gaussian by less than half a
// level in an 8-bit result. In other results it differs by less than 2e-4 of the
// largest input, and reaches no farther than 5 sigma.
type Gaussian struct {
	SigmaX, SigmaY float64
	Border         kernels.Border
	// Precise cuts the 2e-4 to 3e-5, for results that a steep curve will magnify.
	Precise bool
	// Short ends the kernel at ceil(3 sigma), as package imaging does, and is then within
	// half an 8-bit level of that kernel. It needs [kernels.Renormalize], and takes any sigma from 0 on.
	Short bool
}

// grade is how closely the untruncated Gaussian is followed.
type grade struct {
	tail  float64 // share of a stencil's weight that may be cut off
	ratio float64 // least sigma over the spacing of a coarse grid
	cut   float64 // radius of the blur on that grid, in sigmas
	short bool    // the Gaussian to follow itself ends at ceil(cut * sigma)
}

// Cutting a tail moves twice its weight on each of two axes. The splines of a
// coarse grid add 4/ratio sigmas to cut, and the sum may not pass 5 for floats.
var (
	forBytes = grade{tail: 3.9e-4, ratio: 2, cut: 3.7}
	standard = grade{tail: 4.5e-5, ratio: 5, cut: 4.2}
	precise  = grade{tail: 6e-6, ratio: 12, cut: 4.66}
	short    = grade{ratio: 3.3, cut: 3, short: true}
)

func (o Gaussian) grade(in, out raster.Sample) grade {
	switch {
	case o.Short:
		return short
	case o.Precise:
		return precise
	case in == raster.Uint8 && out == raster.Uint8:
		return forBytes
	}
	return standard
}

// Averages implements [Operator].
func (Gaussian) Averages() bool { return true }

// Lower implements [Operator].
func (o Gaussian) Lower(g *kernels.Graph, in kernels.Value, t Target) (kernels.Value, error) {
	if err := o.validate(); err != nil {
		return 0, err
	}
	f := g.Format(in)
	quality := o.grade(f.Sample, t.Out)
	x, y := newLine(o.SigmaX, f.Width, o.Border, quality), newLine(o.SigmaY, f.Height, o.Border, quality)
	switch reach, coarse := max(x.reach, y.reach), max(x.step, y.step) > 1; {
	case reach == 0 && t.Weigh == t.Unweigh:
		return g.Add(kernels.Cast(t.Out), in)
	case t.Algo != Auto || !coarse || reach <= t.Device.StencilReach(f, t.Out):
		return Factored{x.taps(), y.taps(), o.Border}.Lower(g, in, t)
	}
	xs, ys := x.factors(), y.factors()
	var err error
	for i, ends := range []kernels.Ends{{Weigh: t.Weigh, Out: raster.Float32}, {Out: raster.Float32}, {Unweigh: t.Unweigh, Out: t.Out}} {
		if in, err = g.Add(kernels.Banded{X: xs[i], Y: ys[i], Ends: ends}, in); err != nil {
			return 0, err
		}
	}
	return in, nil
}

func (o Gaussian) validate() error {
	for _, sigma := range []float64{o.SigmaX, o.SigmaY} {
		if !(0 <= sigma && (sigma <= MaxSigma || o.Short)) {
			return fmt.Errorf("%w: sigma is %g; give a number from 0 to %d", fault.ErrParameter, sigma, MaxSigma)
		}
	}
	if o.Short && o.Border != kernels.Renormalize {
		return fmt.Errorf("%w: border is %v; a short Gaussian needs renormalize", fault.ErrParameter, o.Border)
	}
	return validateBorder(o.Border)
}

// line is a Gaussian along one axis of n samples.
type line struct {
	sigma  float64
	n      int
	border kernels.Border
	reach  int // radius as a stencil
	step   int // spacing of the coarsest grid that is accurate enough
	grade
}

func newLine(sigma float64, n int, border kernels.Border, quality grade) line {
	// At one period the result is the line's mean, to within 1e-8.
	if period := border.Period(n); period > 0 {
		sigma = min(sigma, float64(period))
	}
	// So it is here, to within 1e-6.
	if border == kernels.Renormalize {
		sigma = min(sigma, 1000*float64(n))
	}
	// Past this spacing the coarse image costs nothing, and a wider one would
	// only lengthen float32 sums and leave too few rows to share among threads.
	widest := max(32, n/256)
	step := min(max(int(sigma/quality.ratio), 1), widest)
	l := line{sigma: sigma, n: n, border: border, reach: int(math.Ceil(quality.cut * sigma)), step: step, grade: quality}
	if !quality.short {
		l.reach = stencilReach(sigma, quality.tail)
	}
	if border == kernels.Renormalize {
		l.reach = min(l.reach, n-1)
	}
	return l
}

// stencilReach returns the least radius that leaves out no more than tail of a sampled Gaussian.
func stencilReach(sigma, tail float64) int {
	// The sum of all samples is at least this.
	allowed := tail * max(1, sigma*math.Sqrt(2*math.Pi))
	for reach := int(6 * sigma); reach > 0; reach-- {
		if allowed -= 2 * gauss(reach, sigma); allowed < 0 {
			return reach
		}
	}
	return 0
}

func gauss(offset int, sigma float64) float64 {
	t := float64(offset) / sigma
	return math.Exp(-0.5 * t * t)
}

func (l line) taps() kernels.Taps { return Bell(l.sigma, l.reach) }

// Bell returns a Gaussian sampled from -reach to reach and scaled to sum to one.
func Bell(sigma float64, reach int) kernels.Taps {
	taps := make(kernels.Taps, 2*reach+1)
	taps[reach] = 1
	for k := 1; k <= reach; k++ {
		w := gauss(k, sigma)
		taps[reach-k], taps[reach+k] = w, w
	}
	return scaled(taps, 1/sum(taps))
}
