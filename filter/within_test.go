package filter_test

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/color"
	"math"
	"slices"
	"testing"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
)

func inside(f filter.Filter, regions ...image.Rectangle) filter.Within {
	return filter.Within{Filter: f, Regions: regions}
}

func covers(regions []image.Rectangle, x, y int) bool {
	return slices.ContainsFunc(regions, image.Pt(x, y).In)
}

// maskOf returns a gray mask with that level in the regions.
func maskOf(f raster.Format, level float64, regions ...image.Rectangle) *raster.Image {
	return testkit.Draw(format(f.Width, f.Height, 1, raster.Uint8), func(x, y, _ int) float64 {
		if covers(regions, x, y) {
			return level
		}
		return 0
	})
}

func checkUntouched(t *testing.T, got, src *raster.Image, w filter.Within) {
	t.Helper()
	if got.Format != src.Format {
		t.Fatalf("%+v turned %v into %v", w, src.Format, got.Format)
	}
	var reached []image.Rectangle
	for _, r := range w.Regions {
		reached = append(reached, r.Inset(-w.Feather))
	}
	size := src.PixelBytes()
	for y := range src.Height {
		for x := range src.Width {
			if a, b := got.Row(y)[x*size:][:size], src.Row(y)[x*size:][:size]; !covers(reached, x, y) && !bytes.Equal(a, b) {
				t.Fatalf("%+v on %v: pixel (%d, %d) went from %x to %x", w, src.Format, x, y, b, a)
			}
		}
	}
}

func TestWithinLeavesOtherBytesAlone(t *testing.T) {
	filters := []filter.Filter{
		filter.Gaussian{Sigma: 1}, filter.Gaussian{Sigma: 12, Linear: true}, filter.Pixelate{Size: 5}, filter.Fill{}, filter.Median{Radius: 1},
		filter.Normalize{}, filter.Edges{}, filter.Invert{}, filter.Guided{Radius: 2, Eps: 0.01}, filter.Sharpen{Sigma: 1, Amount: 1},
	}
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(1)
		for _, f := range testkit.Formats(90, 30) {
			src := testkit.Scene(rng, f)
			if f.Sample.IsFloat() {
				awkward := []float32{math.Float32frombits(0x7fc01234), float32(math.Inf(-1)), float32(math.Copysign(0, -1)), -3e38, 1e-42}
				copy(raster.Samples[float32](src, 4)[20*f.Channels:], awkward)
			}
			for _, step := range filters {
				w := inside(step, image.Rect(18, 8, 30, 20), image.Rect(85, 25, 200, 200))
				w.Feather = testkit.Pick(rng, []int{0, 0, 1, 3})
				checkUntouched(t, apply(t, dev, src, w), src, w)
			}
		}
	})
}

// selectedMeans returns src with each pixel in the regions replaced by the mean of those in its window too.
func selectedMeans(src *raster.Image, regions []image.Rectangle, window func(x, y int) image.Rectangle, border kernels.Border) *raster.Image {
	exact := slow.Float64(src)
	return testkit.Draw(exact.Format, func(x, y, c int) float64 {
		if !covers(regions, x, y) {
			return slow.Pixel(exact, x, y)[c]
		}
		sum, total, r := 0.0, 0.0, window(x, y)
		for k := range r.Dx() * r.Dy() {
			i, j := border.Index(r.Min.X+k%r.Dx(), src.Width), border.Index(r.Min.Y+k/r.Dx(), src.Height)
			if !covers(regions, i, j) {
				continue
			}
			pixel, weight := slow.Pixel(exact, i, j), 1.0
			if src.Alpha == raster.Straight && c < src.Colors() {
				weight = max(pixel[src.Channels-1], kernels.AlphaFloor)
			}
			sum, total = sum+weight*pixel[c], total+weight
		}
		return sum / total
	})
}

func TestAveragesSeeOnlySelectedPixels(t *testing.T) {
	overlapping := []image.Rectangle{image.Rect(-4, 3, 9, 12), image.Rect(5, 8, 14, 19), image.Rect(60, 0, 63, 2), image.Rect(128, 1, 131, 9)}
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(2)
		for _, f := range testkit.Formats(131, 20) {
			src, border := testkit.Scene(rng, f), testkit.Pick(rng, []kernels.Border{kernels.Reflect, kernels.Wrap})
			check := func(step filter.Filter, regions []image.Rectangle, window func(x, y int) image.Rectangle) {
				if err := testkit.Near(apply(t, dev, src, step), selectedMeans(src, regions, window, border), kernelBound(src)); err != nil {
					t.Fatalf("%T on %v: %v", step, f, err)
				}
			}
			box, around := filter.Box{Radius: 2, Border: border}, func(x, y int) image.Rectangle { return image.Rect(x-2, y-2, x+3, y+3) }
			block := func(x, y int) image.Rectangle {
				return image.Rect(0, 0, 6, 6).Add(image.Pt(x-x%6, y-y%6)).Intersect(src.Bounds())
			}
			check(inside(box, overlapping...), overlapping, around)
			check(filter.Within{Filter: box, Regions: overlapping[:1], Mask: maskOf(f, 255, overlapping[1:]...)}, overlapping, around)
			check(inside(inside(box, image.Rect(0, 0, 131, 20)), overlapping...), overlapping, around)
			check(inside(filter.Pixelate{Size: 6}, overlapping...), overlapping, block)
			check(filter.Pixelate{Size: 6}, []image.Rectangle{src.Bounds()}, block)
		}
	})
}

func TestNoRedLeaksIntoTheBlue(t *testing.T) {
	red := image.Rect(20, 20, 44, 44)
	isBlue := func(x, y int) float64 { return map[bool]float64{false: 255}[image.Pt(x, y).In(red)] }
	src := testkit.Draw(format(64, 64, 3, raster.Uint8), func(x, y, c int) float64 { return []float64{255 - isBlue(x, y), 0, isBlue(x, y)}[c] })
	mask := testkit.Draw(format(64, 64, 1, raster.Uint8), func(x, y, _ int) float64 { return isBlue(x, y) })
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		blurs := []filter.Filter{filter.Gaussian{Sigma: 40}, filter.Gaussian{Sigma: 3, Linear: true}, filter.Lens{Radius: 9}, filter.Motion{Length: 15}, filter.Pixelate{}}
		for _, algo := range algos {
			blurs = append(blurs, filter.Gaussian{Sigma: 3, Algo: algo})
		}
		for _, blur := range blurs {
			if err := testkit.Same(apply(t, dev, src, filter.Within{Filter: blur, Mask: mask}), src); err != nil {
				t.Errorf("%+v: %v", blur, err)
			}
		}
	})
}

// unknown hides a filter's type, so that Within runs it on every pixel.
type unknown struct{ filter.Filter }

func TestDroppingLinesChangesNothing(t *testing.T) {
	src := testkit.Scene(testkit.Rand(3), format(900, 600, 3, raster.Uint8))
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for i, step := range []filter.Filter{
			filter.Gaussian{Sigma: 14}, filter.Gaussian{Sigma: 2, Border: kernels.Wrap}, filter.Median{Radius: 4, Border: kernels.Wrap}, filter.Sharpen{Sigma: 2, Amount: 1},
			filter.Chain{filter.Median{Radius: 2}, filter.Pixelate{Size: 7}, filter.Box{Radius: 3}}, filter.Pixelate{Size: 7}, filter.Fill{}, filter.Box{RadiusY: 9},
		} {
			w := filter.Within{Filter: step, Regions: []image.Rectangle{image.Rect(1, 5, 30, 60), image.Rect(400, 330, 433, 370)}, Feather: 5 * (i % 2)}
			got := apply(t, dev, src, w)
			w.Filter = unknown{step}
			if err := testkit.Near(got, apply(t, dev, src, w), testkit.Bound{Error: 1}); err != nil {
				t.Errorf("%+v: %v", step, err)
			}
		}
	})
}

func TestFeatherFadesOverItsDistance(t *testing.T) {
	src := raster.New(format(80, 3, 1, raster.Float32))
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for _, feather := range []int{1, 2, 3, 8, 25} {
			w := filter.Within{Filter: filter.Fill{Color: color.White}, Regions: []image.Rectangle{image.Rect(35, 0, 37, 3)}, Feather: feather}
			row := values(apply(t, dev, src, w))[:80]
			for d := 1; d <= feather; d++ {
				if v := row[36+d]; !(0 < v && v < row[35+d]) || math.Abs(v-row[35-d]) > 1e-5 {
					t.Fatalf("feather %d does not fall evenly at %d: %v", feather, d, row)
				}
			}
			if row[35] != 1 || row[36] != 1 || row[37+feather] != 0 || row[34-feather] != 0 {
				t.Fatalf("feather %d has the wrong ends: %v", feather, row)
			}
		}
	})
}

func pixels(f raster.Format, samples ...float64) *raster.Image {
	return testkit.Draw(f, func(x, _, c int) float64 { return samples[x*f.Channels+c] })
}

func TestKindsOfMask(t *testing.T) {
	gray, grayAlpha := format(3, 1, 1, raster.Uint8), withAlpha(format(3, 1, 2, raster.Uint8))
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for name, c := range map[string]struct {
			mask *raster.Image
			want []float64
		}{
			"gray":    {pixels(gray, 0, 51, 255), []float64{0, 51, 255}},
			"binary":  {pixels(gray, 0, 1, 1), []float64{0, 255, 255}},
			"16-bit":  {pixels(gray.WithSample(raster.Uint16), 0, 13107, 65535), []float64{0, 51, 255}},
			"float":   {pixels(gray.WithSample(raster.Float32), math.NaN(), 0.2, 7), []float64{0, 51, 255}},
			"alpha":   {pixels(grayAlpha, 255, 0, 0, 51, 0, 255), []float64{0, 51, 255}},
			"opaque":  {pixels(grayAlpha, 0, 255, 51, 255, 255, 255), []float64{0, 51, 255}},
			"colours": {pixels(format(3, 1, 3, raster.Uint8), 0, 0, 0, 255, 0, 0, 255, 255, 255), []float64{0, 76, 255}},
		} {
			expect(t, name, apply(t, dev, raster.New(gray), filter.Within{Filter: filter.Invert{}, Mask: c.mask}), c.want...)
		}
		hidden := pixels(grayAlpha, 200, 0, 200, 0, 200, 0)
		expect(t, "a hidden colour", apply(t, dev, hidden, filter.Within{Filter: filter.Fill{}, Mask: pixels(gray, 0, 51, 255)}), 200, 0, 0, 51, 0, 255)
	})
}

func TestGrayAndNumbersShowInThePicturesFormat(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for _, sample := range []raster.Sample{raster.Uint8, raster.Uint16} {
			src := testkit.Scene(testkit.Rand(4), format(40, 30, 3, sample))
			for _, step := range []filter.Filter{filter.Gray{}, filter.Edges{}, filter.Otsu{}, filter.Spectrum{}, filter.Depth{Sample: raster.Uint16}} {
				picture := slow.Float64(apply(t, dev, src, filter.Chain{step, filter.Depth{Sample: sample}}))
				want := testkit.Draw(src.WithSample(raster.Float64), func(x, y, c int) float64 { return slow.Pixel(picture, x, y)[c%picture.Channels] })
				if err := testkit.Near(apply(t, dev, src, inside(step, src.Bounds())), want, testkit.Bound{Error: 1}); err != nil {
					t.Errorf("%T on %v: %v", step, sample, err)
				}
			}
		}
	})
}

func TestWithinStreams(t *testing.T) {
	f := format(500, 40_000, 3, raster.Uint8)
	w := filter.Within{Filter: filter.Gaussian{Sigma: 3}, Regions: []image.Rectangle{image.Rect(100, 20_000, 150, 20_050)}, Feather: 8}
	src := raster.New(f)
	src.Row(20_020)[3*120] = 255
	dev, got := cpu.New(cpu.Options{Threads: 2}), raster.New(f)
	prog := compile(t, dev, f, w, filter.MaxMemory(f.Bytes()/8))
	testkit.OK(t, prog.Stream(context.Background(), raster.NewCursor(got), raster.NewCursor(src)))
	testkit.OK(t, testkit.Same(got, apply(t, dev, src, w)))
}

func TestRegionsCountFromTheTopLeftCorner(t *testing.T) {
	got, err := filter.Apply(context.Background(), image.NewGray(image.Rect(-7, 5, -4, 6)), inside(filter.Invert{}, image.Rect(1, 0, 2, 1)))
	testkit.OK(t, err)
	if pix := got.(*image.Gray).Pix; !bytes.Equal(pix[:3], []byte{0, 255, 0}) {
		t.Errorf("got %v", pix)
	}
}

func TestSelectionsThatWouldDoNothingAreRefused(t *testing.T) {
	src, some := raster.New(format(20, 10, 1, raster.Uint8)), []image.Rectangle{image.Rect(1, 1, 5, 5)}
	for name, w := range map[string]filter.Within{
		"no selection":     {Filter: filter.Fill{}},
		"no filter":        {Regions: some},
		"region outside":   inside(filter.Fill{}, some[0], image.Rect(20, 0, 30, 5)),
		"empty region":     inside(filter.Fill{}, image.Rect(3, 3, 3, 8)),
		"smaller mask":     {Filter: filter.Fill{}, Mask: maskOf(format(19, 10, 1, raster.Uint8), 255, some...)},
		"black mask":       {Filter: filter.Fill{}, Mask: src, Regions: some},
		"clear mask":       {Filter: filter.Fill{}, Mask: image.NewNRGBA(src.Bounds())},
		"negative feather": {Filter: filter.Fill{}, Regions: some, Feather: -1},
		"wide feather":     {Filter: filter.Fill{}, Regions: some, Feather: filter.MaxFeather + 1},
		"negative size":    inside(filter.Pixelate{Size: -1}, some...),
		"another size":     inside(filter.Match{Template: maskOf(format(6, 6, 1, raster.Uint8), 255, some...)}, some...),
	} {
		if _, err := filter.Apply(context.Background(), src, w); !errors.Is(err, fault.ErrParameter) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestWithinAndFillKeepBilevel(t *testing.T) {
	r, f := image.Rect(0, 0, 2, 2), format(4, 4, 1, raster.Uint8)
	for i, c := range []struct {
		filter.Filter
		want bool
	}{
		{filter.Fill{}, true},
		{filter.Fill{Color: color.NRGBA{255, 255, 255, 255}}, true},
		{filter.Fill{Color: color.Gray{128}}, false},
		{inside(filter.Fill{}, r), true},
		{inside(filter.Pixelate{}, r), false},
		{filter.Chain{filter.Gaussian{Sigma: 1}, inside(filter.Fill{}, r)}, false},
		{filter.Within{Filter: filter.Fill{}, Regions: []image.Rectangle{r}, Feather: 1}, false},
		{filter.Within{Filter: filter.Fill{}, Mask: maskOf(f, 1, r)}, true},
		{filter.Within{Filter: filter.Fill{}, Mask: maskOf(f, 128, r)}, false},
	} {
		if filter.KeepsBilevel(c.Filter) != c.want {
			t.Errorf("case %d: want %v", i, c.want)
		}
	}
}

func BenchmarkRedact(b *testing.B) {
	src, face := testkit.Scene(testkit.Rand(1), format(4000, 3000, 3, raster.Uint8)), image.Rect(1800, 900, 2200, 1300)
	dst := raster.New(src.Format)
	run := func(name string, f filter.Filter) {
		b.Run(name, func(b *testing.B) {
			prog, err := filter.Compile(cpu.New(cpu.Options{Threads: 1}), src.Format, f)
			testkit.OK(b, err)
			for b.Loop() {
				testkit.OK(b, prog.Run(context.Background(), dst, src))
			}
			testkit.OK(b, prog.Close())
		})
	}
	for _, text := range []string{"blur sigma=2", "blur sigma=20", "pixelate", "fill"} {
		f, err := filter.Parse(text)
		testkit.OK(b, err)
		run(text+"/whole", f)
		run(text+"/region", inside(f, face))
	}
}
