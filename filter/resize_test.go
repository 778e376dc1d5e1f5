package filter_test

import (
	"image"
	"math"
	"slices"
	"testing"

	"github.com/disintegration/imaging"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
	"golang.org/x/image/draw"
)

// imagingFilters is indexed by [filter.Resampler].
func imagingFilters() []imaging.ResampleFilter {
	return []imaging.ResampleFilter{imaging.Lanczos, imaging.NearestNeighbor, imaging.Box, imaging.Linear, imaging.CatmullRom, imaging.MitchellNetravali}
}

func TestResizeMatchesImaging(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(86)
		// imaging rounds and clamps between its two passes, so the samples leave room to overshoot.
		src := testkit.Draw(withAlpha(format(90, 61, 4, raster.Uint8)), func(int, int, int) float64 { return 100 + 80*rng.Float64() })
		for i, peer := range imagingFilters() {
			for _, size := range []image.Point{{45, 0}, {0, 7}, {1, 1}, {90, 100}, {60, 61}, {200, 0}, {180, 20}, {90, 61}} {
				got := apply(t, dev, src, filter.Resize{Width: size.X, Height: size.Y, Filter: filter.Resampler(i)})
				if err := testkit.Near(got, rasterOf(t, imaging.Resize(src.Std(), size.X, size.Y, peer)), testkit.Bound{Error: 0.5}); err != nil {
					t.Errorf("filter %d to %v: %v", i, size, err)
				}
			}
		}
	})
}

func TestResizeMatchesDrawAt16Bits(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		src := testkit.Scene(testkit.Rand(87), format(90, 61, 1, raster.Uint16))
		for resampler, peer := range map[filter.Resampler]*draw.Kernel{filter.ResizeLinear: draw.BiLinear, filter.ResizeCatmullRom: draw.CatmullRom} {
			for _, size := range []image.Point{{31, 40}, {200, 77}} {
				want := image.NewGray16(image.Rectangle{Max: size})
				peer.Scale(want, want.Rect, src.Std(), src.Bounds(), draw.Src, nil)
				got := apply(t, dev, src, filter.Resize{Width: size.X, Height: size.Y, Filter: resampler})
				testkit.OK(t, testkit.Near(got, rasterOf(t, want), testkit.Bound{Error: 0.5}))
			}
		}
	})
}

// stretching weighs every sample of a line of n by imaging's own kernel.
func stretching(rows, n int, k imaging.ResampleFilter) slow.Matrix {
	m, step := make(slow.Matrix, rows), float64(n)/float64(rows)
	for i := range m {
		sum := 0.0
		for col := range n {
			w := k.Kernel((float64(col) - ((float64(i)+0.5)*step - 0.5)) / max(step, 1))
			m[i], sum = append(m[i], slow.Entry{Col: col, Weight: w}), sum+w
		}
		for col := range n {
			m[i][col].Weight /= sum
		}
	}
	return m
}

// exactResize defines a resize, with alpha brought back into range.
func exactResize(src *raster.Image, width, height int, k imaging.ResampleFilter) *raster.Image {
	m := slow.Product(src, stretching(width, src.Width, k), stretching(height, src.Height, k), weighing(src.Format))
	if src.Alpha == raster.NoAlpha {
		return m
	}
	for p := range slices.Chunk(slow.Values(m), m.Channels) {
		last := len(p) - 1
		alpha := min(max(p[last], 0), src.Sample.White())
		for c := 0; c < last && src.Alpha == raster.Premultiplied; c++ {
			if p[c] *= alpha / max(p[last], kernels.AlphaFloor); src.Sample.IsLevels() {
				p[c] = min(p[c], alpha)
			}
		}
		p[last] = alpha
	}
	return m
}

func TestResizeMatchesItsDefinition(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(88)
		for _, f := range testkit.Formats(53, 41) {
			for i, peer := range imagingFilters() {
				if peer.Kernel == nil {
					continue
				}
				src, r := testkit.Scene(rng, f), filter.Resize{Width: 2 + 2*rng.IntN(50), Height: 2 + 2*rng.IntN(50), Filter: filter.Resampler(i)}
				got, bound := apply(t, dev, src, r), interpolationBound(f, 0)
				if f.Alpha != raster.NoAlpha {
					// Where weighted alphas cancel, colour is a ratio of small numbers.
					bound.Share = 1e-3
				}
				if err := testkit.Near(got, exactResize(src, r.Width, r.Height, peer), bound); err != nil || got.Sample != f.Sample || got.Alpha != f.Alpha {
					t.Errorf("%+v on %v gave %v: %v", r, f, got.Format, err)
				}
			}
		}
	})
}

func TestInterpolationKeepsOneColourUnderAnyAlpha(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng, colour := testkit.Rand(89), []float64{255, 1, 130}
		src := testkit.Draw(withAlpha(format(60, 50, 4, raster.Uint8)), func(_, _, c int) float64 {
			if c < len(colour) {
				return colour[c]
			}
			return testkit.Pick(rng, []float64{0, 0, 1, 255, math.Floor(255 * rng.Float64())})
		})
		for _, f := range []filter.Filter{filter.Resize{Scale: 0.4}, filter.Resize{Scale: 2.3}, filter.Rotate{Angle: 33}} {
			for p := range slices.Chunk(values(apply(t, dev, src, f)), 4) {
				if p[3] > 0 && !slices.Equal(p[:3], colour) {
					t.Fatalf("%#v made %v", f, p)
				}
			}
		}
	})
}
