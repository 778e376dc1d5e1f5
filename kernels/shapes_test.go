package kernels_test

import (
	"image"
	"math"
	"testing"

	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// TestFlatShapesThatRepeat has shapes that a device may take apart, on images of several tiles.
func TestFlatShapesThatRepeat(t *testing.T) {
	all := func(int, int) bool { return true }
	sloped := func(slope float64, thickness int) func(dx, dy int) bool {
		return func(dx, dy int) bool { return uint(dx-int(math.Round(slope*float64(dy)))) < uint(thickness) }
	}
	cases := []struct {
		size, corner, box image.Point
		keep              func(dx, dy int) bool
	}{
		{image.Pt(2300, 3), image.Pt(-390, 0), image.Pt(701, 2), all},
		{image.Pt(900, 3), image.Pt(-400, -1), image.Pt(800, 2), func(dx, dy int) bool { return dy == 0 || dx > 391 }},
		{image.Pt(2300, 20), image.Pt(2, -17), image.Pt(3, 16), all},
		{image.Pt(2300, 20), image.Pt(-9, -9), image.Pt(19, 19), sloped(-1, 1)},
		{image.Pt(40, 150), image.Pt(3, 3), image.Pt(30, 30), sloped(1, 1)},
		{image.Pt(40, 90), image.Pt(-30, -20), image.Pt(60, 40), sloped(1, 3)},
		{image.Pt(30, 260), image.Pt(-40, -200), image.Pt(80, 400), sloped(0.1234, 1)},
		{image.Pt(150, 90), image.Pt(-140, -80), image.Pt(280, 160), sloped(-1.618, 2)},
		{image.Pt(9, 300), image.Pt(-4, -60), image.Pt(9, 121), func(dx, dy int) bool { return 225*dx*dx+dy*dy <= 3600 }},
		{image.Pt(50, 50), image.Pt(-20, -20), image.Pt(41, 41), func(dx, dy int) bool { return dx%5 == 0 && dy%4 == 0 }},
		{image.Pt(5, 5), image.Pt(7, -30), image.Pt(1, 60), all},
	}
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(118)
		for _, c := range cases {
			runs := runsIn(image.Rectangle{c.corner, c.corner.Add(c.box)}, c.keep)
			for range testkit.Trials(3) {
				conformExactly(t, dev, terrain(rng, testkit.Pick(rng, testkit.Formats(c.size.X, c.size.Y))), kernels.Flat{Runs: runs, Max: rng.IntN(2) == 0})
			}
		}
	})
}

// Equal terms round the same way each time, which is the worst case for a long sum.
func TestBilateralSumsTheWidestDiskAccurately(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for _, s := range testkit.Samples() {
			src := testkit.Draw(raster.Format{Width: 17, Height: 1, Channels: 1, Sample: s}, func(x, _, _ int) float64 {
				return s.White() * 0.9371 * float64(min(x, 1))
			})
			bound := testkit.Bound{Error: 1e-5 * s.White()}
			if s == raster.Uint8 {
				bound.Error = 0.3
			}
			conform(t, dev, src, kernels.Bilateral{Radius: kernels.MaxBilateralRadius, SigmaSpace: 1e6, SigmaColour: 1.3 * s.White(), Out: s}, bound)
		}
	})
}
