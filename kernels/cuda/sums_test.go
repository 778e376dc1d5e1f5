package cuda_test

import (
	"testing"

	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

func (b builder) result(dev kernels.Device, src *raster.Image) *raster.Image {
	b.t.Helper()
	dst := raster.New(b.Format(b.Output()))
	testkit.OK(b.t, b.compile(dev).Run(b.t.Context(), kernels.Band{Buffer: dst}, kernels.Band{Buffer: src}))
	return dst
}

// Integers and floats are summed by different methods, so each checks the other
// on images with many strips and bands, which the slow definition cannot afford.
func TestRunningAndSlidingSumsAgree(t *testing.T) {
	dev, rng := open(t), testkit.Rand(85)
	for trial := range testkit.Trials(24) {
		f := raster.Format{Width: 4100 + rng.IntN(99), Height: 280 + rng.IntN(99), Channels: 1 + trial%4, Sample: testkit.Samples()[trial/4%2]}
		weigh := f.Channels%2 == 0 && trial%3 != 0
		op := kernels.Window{
			RadiusX: testkit.Pick(rng, []int{30, 128, 129, 700, 1500}), RadiusY: testkit.Pick(rng, []int{30, 128, 700, kernels.MaxRadius}),
			Border: kernels.Border(trial % 5), Ends: kernels.Ends{Weigh: weigh, Unweigh: weigh, Out: raster.Float32},
		}
		src, running, sliding := noise(f), newBuilder(t, f), newBuilder(t, f)
		running.add(op, kernels.Source)
		sliding.add(op, sliding.add(kernels.Formula{Color: kernels.Sample(0), Channels: f.Channels, Out: raster.Float32}, kernels.Source))
		if err := testkit.Near(running.result(dev, src), sliding.result(dev, src), testkit.Bound{Share: 5e-6}); err != nil {
			t.Errorf("%v on %v: %v", op, f, err)
		}
	}
}
