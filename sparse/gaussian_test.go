package sparse

import (
	"math"
	"testing"

	"github.com/gpuimg/gpuimg/internal/bandmatrix"
	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/kernels"
)

// productRow returns row i of the product of factors, which apply first to last.
func productRow(factors []*kernels.BandMatrix, i int) []float64 {
	row := make([]float64, len(factors[len(factors)-1].Rows))
	row[i] = 1
	for f := len(factors) - 1; f >= 0; f-- {
		m := factors[f]
		next := make([]float64, m.Cols)
		for r, scale := range row {
			first, weights := m.Row(r)
			for k := 0; k < len(weights) && scale != 0; k++ {
				next[(first+k+m.Cols)%m.Cols] += scale * float64(weights[k])
			}
		}
		row = next
	}
	return row
}

// The largest error over all images is set by the rows' distances from the true
// Gaussian, so checking those proves the accuracy contract for every input.
func TestGaussianErrorOverAllImages(t *testing.T) {
	// Each limit is the contract less what a device may add, for two axes together.
	// 8-bit data is not negative, so it meets only half of a row's distance.
	limits := []struct {
		quality         grade
		stencil, coarse float64
	}{{forBytes, 2 * 0.2 / 255, 2 * 0.45 / 255}, {standard, 1.9e-4, 1.9e-4}, {precise, 3e-5, 3e-5}}
	sigmas := []float64{0, 0.1, 0.2, 0.22, 0.25, 0.3, 0.5, 0.8, 1, 1.5, 2.1, 3, 4, 4.7, 5.99, 6, 8, 10, 12, 13.1, 15, 17.99, 20, 24, 25, 30, 36, 40, 50, 64, 150, 160, 400}
	for border := kernels.Reflect; border <= kernels.Renormalize; border++ {
		for _, n := range []int{1, 2, 3, 8, 37, 130, 411} {
			for _, sigma := range sigmas {
				want := slow.Gaussian(sigma, border, n)
				for _, limit := range limits {
					l := newLine(sigma, n, border, limit.quality)
					stencil := []*kernels.BandMatrix{bandmatrix.Slide(l.taps(), n, n, 0, 1, border)}
					if border == kernels.Renormalize {
						stencil[0] = l.taps().Renormalized(n)
					}
					if d := 2 * distance(stencil, want); d > limit.stencil {
						t.Errorf("stencil of %+v: error %.3g, limit %.3g", l, d, limit.stencil)
					}
					factors := l.factors()
					if d := 2 * distance(factors[:], want); d > limit.coarse {
						t.Errorf("factors of %+v: error %.3g, limit %.3g", l, d, limit.coarse)
					}
				}
			}
		}
	}
}

// Half a level is all the room there is beside a library that rounds between its two passes.
func TestShortGaussianErrorOverAllImages(t *testing.T) {
	const border = kernels.Renormalize
	for _, n := range []int{1, 2, 8, 22, 37, 70, 130, 411} {
		for sigma := 0.1; sigma < 200; sigma *= 1.07 {
			l := newLine(sigma, n, border, short)
			factors := l.factors()
			if d := 255 * distance(factors[:], slow.Sliding(Bell(sigma, int(math.Ceil(3*sigma))), border, n)); d > 0.49 {
				t.Errorf("factors of %+v: error of %.3f levels", l, d)
			}
		}
	}
}

// distance returns the largest sum of absolute differences in a row. It tries
// the rows near the ends and every seventh, which meets each phase of the grid.
func distance(factors []*kernels.BandMatrix, want slow.Matrix) float64 {
	worst := 0.0
	for i := range want {
		if i%7 != 0 && i > 8 && i < len(want)-8 {
			continue
		}
		row, total := productRow(factors, i), 0.0
		for _, e := range want[i] {
			row[e.Col] -= e.Weight
		}
		for _, d := range row {
			total += math.Abs(d)
		}
		worst = max(worst, total)
	}
	return worst
}

func TestGaussianEndsAtFiveSigma(t *testing.T) {
	const n = 3001
	for _, quality := range []grade{standard, precise} {
		for sigma := 0.05; sigma < 290; sigma *= 1.13 {
			l := newLine(sigma, n, kernels.Reflect, quality)
			factors := l.factors()
			for i := n / 2; i < n/2+l.step; i++ {
				for col, w := range productRow(factors[:], i) {
					if w != 0 && math.Abs(float64(col-i)) > math.Ceil(5*sigma) {
						t.Fatalf("%+v reaches %d samples", l, col-i)
					}
				}
			}
		}
	}
}

func TestGaussianWorkStopsGrowing(t *testing.T) {
	for border := kernels.Reflect; border <= kernels.Renormalize; border++ {
		for _, sigma := range []float64{12, 50, 1000, MaxSigma} {
			const n = 4096
			factors := newLine(sigma, n, border, standard).factors()
			// The blur runs on an image that the other axis has shrunk as well.
			perSample := float64(factors[0].NonZeros()+factors[2].NonZeros())/n + float64(factors[1].NonZeros()*int64(factors[1].Cols))/(n*n)
			if perSample > 20 {
				t.Errorf("sigma %g, border %v: %.1f multiply-adds a sample", sigma, border, perSample)
			}
		}
	}
}
