package filter_test

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"io"
	"math"
	"slices"
	"testing"

	"github.com/disintegration/imaging"
	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
)

func rasterOf(t *testing.T, m image.Image) *raster.Image {
	t.Helper()
	r, err := raster.From(m)
	testkit.OK(t, err)
	return r
}

func weighing(f raster.Format) kernels.Ends {
	return kernels.Ends{Weigh: f.Alpha == raster.Straight, Unweigh: f.Alpha == raster.Straight}
}

// interpolationBound allows so many levels, or else a share of white, in colour times opacity.
func interpolationBound(f raster.Format, levels float64) testkit.Bound {
	b := testkit.Bound{Error: max(levels, 2e-5*f.Sample.White())}
	if f.Alpha == raster.Straight {
		b.Opaque = f.Sample.White()
	}
	return b
}

func TestRotateAndCropMatchImaging(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(81)
		for _, angle := range []float64{0, 90, 180, 270, -90, 360, 1e-12, 0.01, 1, 30, 45, 60, 89.5, 133, -17, -200} {
			src := testkit.Scene(rng, withAlpha(format(1+rng.IntN(150), 1+rng.IntN(150), 4, raster.Uint8)))
			want := rasterOf(t, imaging.Rotate(src.Std(), angle, color.Transparent))
			got := apply(t, dev, src, filter.Rotate{Angle: angle})
			err := testkit.Near(got, want, interpolationBound(src.Format, 0.5))
			if math.Mod(angle, 90) == 0 {
				err = testkit.Same(got, want)
			}
			if err != nil {
				t.Errorf("%v by %v: %v", src.Format, angle, err)
			}
			rect := image.Rect(src.Width/3, src.Height/4, src.Width-src.Width/5, src.Height)
			testkit.OK(t, testkit.Same(apply(t, dev, src, filter.Crop{Rect: rect}), rasterOf(t, imaging.Crop(src.Std(), rect))))
		}
	})
}

func TestRotateMatchesItsDefinition(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(82)
		for _, f := range testkit.Formats(97, 70) {
			src, angle := testkit.Scene(rng, f), 720*rng.Float64()-360
			got := apply(t, dev, src, filter.Rotate{Angle: angle})
			sin, cos := math.Sincos(angle * math.Pi / 180)
			want := slow.Gather(src, got.Width, got.Height, weighing(f), func(x, y int) (u, v float64) {
				dx, dy := float64(x)-float64(got.Width-1)/2, float64(y)-float64(got.Height-1)/2
				return dx*cos - dy*sin + float64(f.Width-1)/2, dx*sin + dy*cos + float64(f.Height-1)/2
			})
			if err := testkit.Near(got, want, interpolationBound(f, 0)); err != nil || got.Sample != f.Sample || got.Alpha != f.Alpha {
				t.Errorf("%v by %v gave %v: %v", f, angle, got.Format, err)
			}
		}
	})
}

func TestRightAnglesKeepNaN(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		nan, inf := math.NaN(), math.Inf(-1)
		src := rows(raster.Float32, []float64{1, nan, 3}, []float64{inf, 5, 6})
		want := rows(raster.Float32, []float64{3, 6}, []float64{nan, 5}, []float64{1, inf})
		testkit.OK(t, testkit.Same(apply(t, dev, src, filter.Rotate{Angle: 90}), want))
	})
}

func TestGeometryAnywhereInAChain(t *testing.T) {
	steps := filter.Chain{
		filter.Gaussian{Sigma: 1.5}, filter.Rotate{Angle: 180}, filter.Rotate{Angle: 270}, filter.Rotate{Angle: 21}, filter.Invert{},
		filter.Resize{Width: 170, Height: 210, Filter: filter.ResizeLinear}, filter.Crop{Rect: image.Rect(9, 17, 160, 165)},
	}
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(83)
		for range testkit.Trials(12) {
			chain := slices.Clone(steps)
			rng.Shuffle(len(chain), func(i, j int) { chain[i], chain[j] = chain[j], chain[i] })
			src := testkit.Scene(rng, format(300, 200, 1+2*rng.IntN(2), raster.Float32))
			want, got := src, apply(t, dev, src, chain)
			for _, step := range chain {
				want = apply(t, dev, want, step)
			}
			if err := testkit.Near(got, want, testkit.Bound{Error: 1e-5}); err != nil {
				t.Fatalf("%v: %v", chain, err)
			}
			streamed := raster.New(got.Format)
			testkit.OK(t, compile(t, dev, src.Format, chain).Stream(t.Context(), raster.NewCursor(streamed), raster.NewCursor(src)))
			testkit.OK(t, testkit.Same(streamed, got))
		}
	})
}

// cutShort is a source that fails once so many rows have been read.
type cutShort struct {
	raster.RowReader
	left int
}

func (c *cutShort) ReadRows(rows *raster.Image) error {
	if c.left -= rows.Height; c.left < 0 {
		return io.ErrUnexpectedEOF
	}
	return c.RowReader.ReadRows(rows)
}

func TestCropStreamsInLittleMemoryAndReadsToTheEnd(t *testing.T) {
	src := raster.New(format(1000, 20000, 1, raster.Uint8))
	noise(testkit.Rand(84), src.Pix)
	rect := image.Rect(100, 9000, 400, 9700)
	prog := compile(t, cpu.New(cpu.Options{}), src.Format, filter.Crop{Rect: rect}, filter.MaxMemory(2<<20))
	got := raster.New(prog.Output())
	testkit.OK(t, prog.Stream(t.Context(), raster.NewCursor(got), raster.NewCursor(src)))
	for y := range got.Height {
		if !bytes.Equal(got.Row(y), src.Row(rect.Min.Y + y)[rect.Min.X:rect.Max.X]) {
			t.Fatalf("row %d differs", y)
		}
	}
	err := prog.Stream(t.Context(), raster.NewCursor(got), &cutShort{raster.NewCursor(src), src.Height - 1})
	if !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a source without its last row gave %v", err)
	}
}

func TestApplyKeepsTheCornerWhenTheSizeChanges(t *testing.T) {
	src := image.NewGray(image.Rect(-5, 7, 15, 17))
	src.SetGray(-3, 10, color.Gray{Y: 9})
	got, err := filter.Apply(t.Context(), src, filter.Crop{Rect: image.Rect(2, 3, 6, 5)})
	testkit.OK(t, err)
	if got.Bounds() != image.Rect(-5, 7, -1, 9) || got.At(-5, 7) != (color.Gray{Y: 9}) {
		t.Errorf("got %v, starting with %v", got.Bounds(), got.At(-5, 7))
	}
}

func TestGeometryRefusals(t *testing.T) {
	in := format(640, 480, 3, raster.Uint8)
	for _, c := range []struct {
		f       filter.Filter
		want    error
		options []filter.Option
	}{
		{f: filter.Crop{}, want: fault.ErrParameter},
		{f: filter.Crop{Rect: image.Rect(-1, 0, 5, 5)}, want: fault.ErrParameter},
		{f: filter.Crop{Rect: image.Rect(0, 0, 5, 481)}, want: fault.ErrParameter},
		{f: filter.Rotate{Angle: math.NaN()}, want: fault.ErrParameter},
		{f: filter.Resize{}, want: fault.ErrParameter},
		{f: filter.Resize{Width: 5, Scale: 2}, want: fault.ErrParameter},
		{f: filter.Resize{Scale: 1000}, want: fault.ErrTooLarge},
		{f: filter.Resize{Height: raster.MaxSide}, want: fault.ErrTooLarge},
		{f: filter.Chain{filter.Resize{Scale: 1000}, filter.Resize{Width: 9}}, want: fault.ErrTooLarge},
		{filter.Resize{Width: raster.MaxSide, Height: 1}, fault.ErrTooLarge, []filter.Option{filter.MaxMemory(64 << 20)}},
		{filter.Rotate{Angle: 45}, fault.ErrTooLarge, []filter.Option{filter.MaxPixels(400_000)}},
		{filter.Rotate{Angle: 90}, nil, []filter.Option{filter.MaxPixels(1)}},
	} {
		if _, err := filter.Compile(cpu.New(cpu.Options{}), in, c.f, c.options...); !errors.Is(err, c.want) {
			t.Errorf("%#v: got %v, want %v", c.f, err, c.want)
		}
	}
}

func TestGeometryKeepsBilevelOnlyWhereItCopies(t *testing.T) {
	for text, want := range map[string]bool{
		"crop rect=1,2,3,4": true, "rotate angle=-270": true, "resize scale=2 filter=nearest": true,
		"rotate angle=3": false, "resize scale=2": false, "blur | crop rect=1,2,3,4": false,
	} {
		chain, err := filter.Parse(text)
		testkit.OK(t, err)
		if got := filter.KeepsBilevel(chain); got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
}

func BenchmarkGeometry(b *testing.B) {
	src := raster.New(withAlpha(format(3840, 2160, 4, raster.Uint8)))
	noise(testkit.Rand(85), src.Pix)
	for _, c := range []struct {
		f    filter.Filter
		peer func(image.Image) *image.NRGBA
	}{
		{filter.Resize{Width: 1280}, func(m image.Image) *image.NRGBA { return imaging.Resize(m, 1280, 0, imaging.Lanczos) }},
		{filter.Resize{Width: 5000}, func(m image.Image) *image.NRGBA { return imaging.Resize(m, 5000, 0, imaging.Lanczos) }},
		{filter.Rotate{Angle: 90}, imaging.Rotate90},
		{filter.Rotate{Angle: 30}, func(m image.Image) *image.NRGBA { return imaging.Rotate(m, 30, color.Transparent) }},
	} {
		name := fmt.Sprintf("%T%v", c.f, c.f)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := filter.Apply(b.Context(), src, c.f)
				testkit.OK(b, err)
			}
		})
		b.Run(name+"/imaging", func(b *testing.B) {
			for b.Loop() {
				c.peer(src.Std())
			}
		})
	}
}
