package filter_test

import (
	"fmt"
	"image"
	"image/draw"
	"testing"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
)

// everyFilter returns a chain for each filter in the catalogue, and for some other methods and shapes.
func everyFilter(tb testing.TB) (names []string, chains []filter.Chain) {
	tb.Helper()
	needed := map[string]string{"convolve": " kernel='1 2 1; 2 -9 2; 1 2 1'", "resize": " width=40", "crop": " rect=3,5,40,30", "rotate": " angle=30"}
	names = []string{"edges method=canny", "erode shape=disk radius=5", "tophat shape=ball radius=3", "threshold method=sauvola", "median radius=4", "blur sigma=12", "blur linear", "blur border=wrap | median"}
	for _, e := range filter.Catalogue() {
		if e.Name != "spmv" && e.Name != "match" {
			names = append(names, e.Name+needed[e.Name])
		}
	}
	for _, name := range names {
		chain, err := filter.Parse(name)
		testkit.OK(tb, err)
		chains = append(chains, chain)
	}
	return names, chains
}

// decoded returns one opaque scene as the types that Go's decoders make.
func decoded(width, height int) (*image.NRGBA, *image.RGBA, *image.YCbCr) {
	rgba := testkit.Scene(testkit.Rand(1), format(width, height, 3, raster.Uint8)).Std().(*image.RGBA)
	planes := image.NewYCbCr(rgba.Rect, image.YCbCrSubsampleRatio420)
	draw.Draw(&image.Gray{Pix: planes.Y, Stride: planes.YStride, Rect: rgba.Rect}, rgba.Rect, rgba, image.Point{}, draw.Src)
	noise(testkit.Rand(2), planes.Cb, planes.Cr)
	return (*image.NRGBA)(rgba), rgba, planes
}

// BenchmarkDecoded times a warm Run and a whole Apply of every filter, as in -bench 'Decoded/64x64/blur$'.
func BenchmarkDecoded(b *testing.B) {
	names, chains := everyFilter(b)
	for _, size := range []image.Point{{64, 64}, {1920, 1080}, {4001, 3001}} {
		b.Run(fmt.Sprintf("%dx%d", size.X, size.Y), func(b *testing.B) {
			nrgba, rgba, planes := decoded(size.X, size.Y)
			for i, name := range names {
				b.Run(name, func(b *testing.B) {
					for _, img := range []image.Image{nrgba, rgba, planes} {
						b.Run(fmt.Sprintf("%T/run", img)[len("*image."):], func(b *testing.B) { benchmarkRun(b, img, chains[i]) })
						b.Run(fmt.Sprintf("%T/apply", img)[len("*image."):], func(b *testing.B) { benchmarkApply(b, img, chains[i]) })
					}
				})
			}
		})
	}
}

func benchmarkRun(b *testing.B, img image.Image, f filter.Filter) {
	b.Helper()
	src, err := raster.From(img)
	testkit.OK(b, err)
	prog, err := filter.Compile(cpu.New(cpu.Options{}), src.Format, f)
	testkit.OK(b, err)
	dst, ctx := raster.New(prog.Output()), b.Context()
	testkit.OK(b, prog.Run(ctx, dst, src))
	for b.Loop() {
		if err := prog.Run(ctx, dst, src); err != nil {
			b.Fatal(err)
		}
	}
}

func benchmarkApply(b *testing.B, img image.Image, f filter.Filter) {
	b.Helper()
	b.ReportAllocs()
	for ctx := b.Context(); b.Loop(); {
		if _, err := filter.Apply(ctx, img, f); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkCompile times what a first Apply adds to a thumbnail.
func BenchmarkCompile(b *testing.B) {
	names, chains := everyFilter(b)
	dev, f := cpu.New(cpu.Options{}), withAlpha(format(64, 64, 4, raster.Uint8))
	for i, name := range names {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := filter.Compile(dev, f, chains[i]); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
