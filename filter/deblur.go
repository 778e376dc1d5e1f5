package filter

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/fft"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sparse"
)

// Restoration is a way to undo a blur.
type Restoration uint8

const (
	// Wiener scales each frequency by conj(H) / (|H|² + Balance*|L|²), where H is the
	// blur's spectrum and L that of the five-point Laplacian.
	Wiener Restoration = iota
	// RichardsonLucy starts from a constant x and repeats x = x * A'(y / Ax) / A'1, where y
	// is the image, A the blur and A' its exact adjoint. Negative samples count as 0.
	RichardsonLucy
)

const (
	defaultBalance, defaultIterations = 0.01, 30
	maxIterations                     = 1000
)

// Deblur undoes convolution with a known point-spread function. It copies alpha.
// Missing samples stay missing: Wiener fills them with their channel's mean, and
// RichardsonLucy leaves them out. A zero field takes its default.
//
//	filter.Deblur{Sigma: 2, Balance: 0.003}
//	filter.Deblur{Method: filter.RichardsonLucy, PSF: psf, Iterations: 50}
type Deblur struct {
	Method Restoration
	// PSF is what the blur made of one point, anchored at its centre. It is scaled to sum to one.
	PSF sparse.Kernel
	// Sigma gives a Gaussian PSF instead, up to 200 pixels. With neither, it is 1.
	Sigma float64
	// Balance is Wiener's, by default 0.01. More holds noise back, and less sharpens more.
	Balance float64
	// Iterations is RichardsonLucy's, up to 1,000 and by default 30.
	Iterations int
	Border     kernels.Border
	// Algo is how RichardsonLucy multiplies by the PSF.
	Algo sparse.Algo
}

var deblurEntry = declare(Deblur{}, Entry{
	Name:    "deblur",
	Summary: "Undo a known blur",
	Example: "--method rl --sigma 2 --iterations 50",
})

func (d *Deblur) params() []Param {
	return []Param{
		choice("method", &d.Method, []string{"wiener", "rl"}, "Wiener, or Richardson-Lucy"),
		kernelParam("psf", &d.PSF, mayBeAbsent, sparse.Kernel.Normalized, "the blur of one point: "+kernelHelp),
		number("sigma", &d.Sigma, interval{0.1, 200}, "standard deviation of a Gaussian blur, in place of a psf").orDefault(1),
		number("balance", &d.Balance, interval{1e-9, 1e6}, "for wiener, how much to hold noise back").orDefault(defaultBalance),
		number("iterations", &d.Iterations, interval{1, maxIterations}, "for rl, how many steps to take").orDefault(defaultIterations),
		borderParam(&d.Border), algoParam(&d.Algo),
	}
}

// Plan implements [Filter].
func (d Deblur) Plan(in Stage) (Stage, error) {
	switch err := validate(d.params()); {
	case err != nil:
		return in, err
	case d.Border == kernels.Renormalize:
		return in, d.Border.Validate()
	case d.Method == Wiener && d.Iterations != 0:
		return in, fmt.Errorf("%w: iterations applies only to method rl", fault.ErrParameter)
	case d.Method == RichardsonLucy && d.Balance != 0:
		return in, fmt.Errorf("%w: balance applies only to method wiener", fault.ErrParameter)
	}
	psf, err := d.spread(in.shared.budget)
	if err != nil {
		return in, err
	}
	if d.Method == Wiener {
		// Ringing from the seam dies away over a few widths of the blur.
		r := response{reach: 4 * float64(max(psf.Width, psf.Height)), gains: wiener{psf, cmp.Or(d.Balance, defaultBalance)}.gains}
		return in.withColour(in.straight().through(r, d.Border)), nil
	}
	return in.withColour(d.iterate(in.straight(), sparse.Centered(psf, d.Border).Flipped())), nil
}

// spread returns the point-spread function, which sums to one.
func (d Deblur) spread(b budget) (sparse.Kernel, error) {
	if d.PSF.Weights == nil {
		taps := gaussianTaps(cmp.Or(d.Sigma, 1))
		if err := b.checkKernel(len(taps) * len(taps)); err != nil {
			return d.PSF, err
		}
		reach := taps.Reach()
		return sparse.DrawKernel(image.Pt(reach, reach), func(dx, dy int) float64 { return taps[reach+dx] * taps[reach+dy] }), nil
	}
	if err := cmp.Or(d.PSF.Validate(), b.checkKernel(len(d.PSF.Weights))); err != nil {
		return d.PSF, fmt.Errorf("psf: %w", err)
	}
	total, magnitude := 0.0, 0.0
	for _, w := range d.PSF.Weights {
		total, magnitude = total+w, magnitude+math.Abs(w)
	}
	switch {
	case d.Sigma != 0:
		return d.PSF, fmt.Errorf("%w: give a psf or a sigma, not both", fault.ErrParameter)
	case total <= 1e-6*magnitude:
		return d.PSF, fmt.Errorf("%w: the psf sums to %.3g; a blur's weights have a positive sum", fault.ErrParameter, total)
	case d.Method == RichardsonLucy && slices.Min(d.PSF.Weights) < 0:
		return d.PSF, fmt.Errorf("%w: the psf has a negative weight, which rl cannot take; clip it at 0, or use method wiener", fault.ErrParameter)
	}
	return d.PSF.Normalized(), nil
}

// iterate is Richardson-Lucy, in the form x * (1 + A'(m * (y/Ax - 1)) / A'm), where m
// is 1 for a sample that is present. A pixel that nothing sees then keeps its value.
func (d Deblur) iterate(in Stage, blur sparse.Stencil) Stage {
	// Below faintest times the brightest sample a blur is rounding noise, and a
	// pixel of which less than leastSeen is seen takes shorter steps.
	const faintest, leastSeen = 1e-7, 1e-3
	one, zero := kernels.Number(1), kernels.Number(0)
	forward, adjoint := blur.Prepared(), blur.Transposed(in.format.Width, in.format.Height)
	summary, present := in.summary(), in.data(isPresent())
	floor := summary.scalar(kernels.Channel(0, kernels.Greatest).With(kernels.Times, kernels.Number(faintest)).With(kernels.Max, kernels.Number(1e-35)))
	// A missing sample is marked as -1.
	observed := in.data(finiteFrom(0).With(kernels.Times, kernels.Sample(1)).With(kernels.Plus, kernels.Sample(1).With(kernels.Minus, one)), present)
	seen := present.product(adjoint, d.Algo, false)

	surplus := kernels.Sample(1).With(kernels.Over, kernels.Sample(0).With(kernels.Max, kernels.Channel(2, 0))).With(kernels.Minus, one)
	surplus = surplus.With(kernels.Times, kernels.Sample(1).With(kernels.Above, kernels.Number(-0.5)))
	factor := kernels.Sample(1).With(kernels.Over, kernels.Sample(2).With(kernels.Max, kernels.Number(leastSeen))).With(kernels.Plus, one)
	// Dark pixels shrink at each step, and would reach numbers that processors are slow with.
	step := factor.With(kernels.Max, zero).With(kernels.Times, kernels.Sample(0)).With(kernels.Gate, kernels.Number(1e-34))

	start := kernels.Channel(1, kernels.Mean).With(kernels.Max, kernels.Channel(1, kernels.Greatest).With(kernels.Times, kernels.Number(leastSeen)))
	x := in.data(start.With(kernels.Max, zero), summary)
	for range cmp.Or(d.Iterations, defaultIterations) {
		misfit := x.product(forward, d.Algo, false).data(surplus, observed, floor)
		x = x.data(step, misfit.product(adjoint, d.Algo, false), seen)
	}
	return x.withGapsOf(in)
}

type wiener struct {
	psf     sparse.Kernel
	balance float64
}

func (w wiener) gains(s Stage, dev kernels.Device, size image.Point) (*raster.Image, error) {
	m, err := w.spectrum(s, dev, size)
	if err != nil {
		return nil, err
	}
	bend := func(k, n int) float64 { return 2 - 2*math.Cos(2*math.Pi*frequencyOf(k, n)) }
	across, terms := make([]float64, m.Width), fft.Values(m)
	for x := range across {
		across[x] = bend(x, size.X)
	}
	return m, s.eachRow(size.Y, func(y int) {
		row, down := terms[y*m.Width:][:m.Width], bend(y, size.Y)
		for x, h := range row {
			re, im := float64(real(h)), float64(imag(h))
			scale := 1 / (re*re + im*im + w.balance*square(across[x]+down))
			row[x] = complex(float32(re*scale), float32(-im*scale))
		}
	})
}

// spectrum transforms the point-spread function, wrapped round the origin of an image of that size.
func (w wiener) spectrum(s Stage, dev kernels.Device, size image.Point) (*raster.Image, error) {
	plan, err := fft.New[float32](dev, fft.Plane(size.X, size.Y))
	if err != nil {
		return nil, err
	}
	point, m, centre := make([]float32, size.X*size.Y), raster.New(plan.Spectrum()), w.psf.Center()
	for i, weight := range w.psf.Weights {
		x, y := kernels.Wrap.Index(i%w.psf.Width-centre.X, size.X), kernels.Wrap.Index(i/w.psf.Width-centre.Y, size.Y)
		point[y*size.X+x] += float32(weight)
	}
	return m, errors.Join(plan.Forward(s.shared.compiling, fft.Values(m), point), plan.Close())
}
