package cuda_test

import (
	"math"
	"testing"

	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cuda"
)

func TestHalfTapsSumToOneAndStayClose(t *testing.T) {
	for sigma := 0.3; sigma < 5; sigma *= 1.1 {
		reach := int(8 * sigma)
		var taps kernels.Taps
		for _, e := range slow.Gaussian(sigma, kernels.Constant, 2*reach+1)[reach] {
			taps = append(taps, e.Weight)
		}
		rounded := cuda.HalfTaps(taps)
		sum, moved := 0.0, 0.0
		for k, w := range taps {
			half := rounded[max(k-reach, reach-k)]
			if math.Float32bits(half)%(1<<13) != 0 || half < 0 {
				t.Fatalf("sigma %g: %g is no float16 weight", sigma, half)
			}
			sum, moved = sum+float64(half), moved+math.Abs(float64(half)-w)
		}
		// Moving weight between black and white changes a result by half of 255 times that.
		if math.Abs(sum-1) > 1e-4 || moved*255/2 > 0.08 {
			t.Errorf("sigma %g: the weights sum to %g and moved by %g", sigma, sum, moved)
		}
	}
}
