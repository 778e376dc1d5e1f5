//go:build !race

package fft_test

import (
	"testing"

	"github.com/gpuimg/gpuimg/fft"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
)

func TestWarmTransformsAllocateNothing(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for _, shape := range []fft.Shape{fft.Line(32768), fft.Plane(211, 300)} {
			plan := newPlan[complex64](t, dev, shape)
			data := make([]complex64, plan.Signal().Pixels())
			if n := testing.AllocsPerRun(10, func() { testkit.OK(t, plan.Forward(t.Context(), data, data)) }); n != 0 {
				t.Errorf("%v: %v allocations", shape, n)
			}
		}
	})
}
