package bandmatrix

import (
	"math"

	"github.com/gpuimg/gpuimg/kernels"
)

// Resampling returns the matrix that stretches a line of n samples to one of rows, with
// their ends in line. A sample at a distance t below support weighs weight(t), where t
// counts samples of the coarser line. Each row is scaled to sum to one, so there is no border.
// A line that keeps its length stays as it is.
func Resampling(rows, n int, support float64, weight func(t float64) float64) *kernels.BandMatrix {
	if rows == n {
		return Identity(n)
	}
	b, step := New(rows, n), float64(n)/float64(rows)
	stretch := max(step, 1)
	reach := math.Ceil(stretch * support)
	var weights []float64
	for i := range rows {
		centre := (float64(i)+0.5)*step - 0.5
		first, last, sum := max(int(math.Ceil(centre-reach)), 0), min(int(centre+reach), n-1), 0.0
		weights = weights[:0]
		for k := first; k <= last; k++ {
			w := 0.0
			if t := math.Abs(float64(k)-centre) / stretch; t < support {
				w = weight(t)
			}
			weights, sum = append(weights, w), sum+w
		}
		for k := range weights {
			weights[k] /= sum
		}
		b.Add(first, weights)
	}
	return &b.BandMatrix
}
