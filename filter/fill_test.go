package filter_test

import (
	"errors"
	"image"
	"image/color"
	"math"
	"testing"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// orange returns a channel of #ff6600, or its gray, in a format.
func orange(f raster.Format, c int) float64 {
	if f.Colors() == 3 {
		return []float64{1, 0.4, 0}[c] * f.Sample.White()
	}
	return (0.299 + 0.587*0.4) * f.Sample.White()
}

func TestFillForgetsTheOldPixels(t *testing.T) {
	chain, err := filter.Parse("fill color=#ff660033")
	testkit.OK(t, err)
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for _, f := range append(testkit.Formats(37, 5), testkit.Formats(1, 1)...) {
			src := testkit.Scene(testkit.Rand(1), f)
			if f.Sample.IsFloat() {
				src.Store([]float64{math.NaN(), math.Inf(1), math.NaN(), math.NaN()}[:f.Channels], 0, 0)
			}
			want := testkit.Draw(f.WithSample(raster.Float64), func(_, _, c int) float64 {
				switch {
				case c == f.Colors():
					return 0.2 * f.Sample.White()
				case f.Alpha == raster.Premultiplied:
					return 0.2 * orange(f, c)
				}
				return orange(f, c)
			})
			for _, step := range []filter.Filter{chain, inside(chain, image.Rect(0, 0, 99, 99))} {
				if err := testkit.Near(apply(t, dev, src, step), want, testkit.Bound{Share: 1e-6}); err != nil {
					t.Errorf("%T on %v: %v", step, f, err)
				}
			}
		}
		expect(t, "the default", apply(t, dev, pixels(withAlpha(format(1, 1, 2, raster.Uint8)), 9, 9), filter.Fill{}), 0, 255)
		expect(t, "int16", apply(t, dev, rows(raster.Int16, []float64{-5, 7}), inside(filter.Fill{Color: color.White}, image.Rect(1, 0, 2, 1))), -5, 32767)
	})
}

func TestFlattenPutsThePictureOnAColour(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for _, f := range testkit.Formats(37, 9) {
			src := testkit.Scene(testkit.Rand(2), f)
			exact := slow.Float64(src)
			want := testkit.Draw(format(37, 9, f.Colors(), raster.Float64), func(x, y, c int) float64 {
				pixel := slow.Pixel(exact, x, y)
				if f.Alpha == raster.NoAlpha {
					return pixel[c]
				}
				front, opacity := pixel[c], pixel[f.Channels-1]/f.Sample.White()
				if f.Alpha == raster.Straight {
					front *= opacity
				}
				return front + (1-opacity)*orange(f, c)
			})
			got := apply(t, dev, src, filter.Flatten{Color: color.RGBA{0xff, 0x66, 0, 0xff}})
			if err := testkit.Near(got, want, testkit.Bound{Error: 1e-6 * f.Sample.White()}); err != nil || got.Alpha != raster.NoAlpha {
				t.Errorf("%v became %v: %v", f, got.Format, err)
			}
		}
		for _, c := range []color.Color{nil, color.Transparent} {
			expect(t, "white", apply(t, dev, pixels(withAlpha(format(2, 1, 2, raster.Uint8)), 9, 0, 9, 255), filter.Flatten{Color: c}), 255, 9)
		}
	})
}

func TestParseColor(t *testing.T) {
	for text, want := range map[string]color.NRGBA{
		"Red": {255, 0, 0, 255}, "transparent": {}, "#1aF": {0x11, 0xaa, 0xff, 255}, "#010203": {1, 2, 3, 255}, "#01020304": {1, 2, 3, 4},
	} {
		if got, err := filter.ParseColor(text); err != nil || got != want {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "#", "123456", "#12", "#12345", "#12345g", "#0102030405", "reddish"} {
		if _, err := filter.ParseColor(text); !errors.Is(err, fault.ErrParameter) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
