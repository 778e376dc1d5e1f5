package filter

import (
	"cmp"
	"image"
	"runtime"

	"github.com/gpuimg/gpuimg/fft"
	"github.com/gpuimg/gpuimg/internal/bandmatrix"
	"github.com/gpuimg/gpuimg/internal/parallel"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	// The image is continued for at least leastMargin pixels on each side, and the
	// two continuations then fade into each other over up to longestFade.
	leastMargin, longestFade = 32, 96
)

// response is a linear filter given by what it does to each frequency.
type response struct {
	// reach is the distance, in pixels, beyond which a pixel hardly matters.
	reach float64
	// gains returns the first size.X/2+1 columns of factors for a transform of that size, in one or two channels.
	gains func(s Stage, dev kernels.Device, size image.Point) (*raster.Image, error)
}

// loop returns the matrix that makes a line of n periodic, without a seam within reach.
func (r response) loop(n int, border kernels.Border) *kernels.BandMatrix {
	margin := int(min(max(r.reach, leastMargin), float64(n)))
	fade := min(margin, longestFade)
	length := fft.FastLength(n + 2*margin + fade)
	if period := border.Period(n); period > 0 && length >= period {
		length = period
	}
	return bandmatrix.Loop(length, n, fade, border)
}

// through returns every channel of s filtered by r, in one transform of the whole image.
func (s Stage) through(r response, border kernels.Border) Stage {
	f := s.format
	x, y := r.loop(f.Width, border), r.loop(f.Height, border)
	size, out := image.Pt(len(x.Rows), len(y.Rows)), s.filled()
	lengthened := size != image.Pt(f.Width, f.Height)
	if lengthened {
		out = out.banded(x, y)
	}
	// The image, its spectrum and the gains take about so many times its floats.
	planes := int64(2 + 2/f.Channels)
	gains := s.then(func(p *plan, _ raster.Sample) (kernels.Value, error) {
		if err := cmp.Or(out.format.Validate(), s.shared.budget.check(out.format.WithSample(raster.Float32).Bytes()*planes)); err != nil {
			return 0, err
		}
		m, err := r.gains(s, p.device, size)
		if err != nil {
			return 0, err
		}
		return p.graph.AddImage(m)
	})
	result := out.fixed(kernels.Fourier{Real: true, Columns: true}, raster.Float32).
		fixed(kernels.Fourier{Real: true, Columns: true, Inverse: true, Width: size.X}, raster.Float32, gains)
	if result.inexact, result.format.Alpha = true, raster.NoAlpha; lengthened {
		same := func(i int) int { return i }
		result = result.banded(bandmatrix.Selection(f.Width, size.X, same), bandmatrix.Selection(f.Height, size.Y, same))
	}
	return result.withGapsOf(s)
}

// frequencyOf returns the cycles per pixel of term k in a transform of length n, from -0.5 to 0.5.
func frequencyOf(k, n int) float64 {
	if 2*k > n {
		k -= n
	}
	return float64(k) / float64(n)
}

// eachRow shares the rows of a table among the processors, while the pipeline compiles.
func (s Stage) eachRow(rows int, fill func(y int)) error {
	return parallel.For(s.shared.compiling, rows, runtime.GOMAXPROCS(0), func(y int) error {
		fill(y)
		return nil
	})
}
