package filter_test

import (
	"context"
	"fmt"
	"image"
	"log"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
)

func ExampleApply() {
	img := image.NewGray(image.Rect(0, 0, 7, 1))
	img.Pix[3] = 200

	out, err := filter.Apply(context.Background(), img, filter.Gaussian{Sigma: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d\n", out.(*image.Gray).Pix)
	// Output: [1 11 48 80 48 11 1]
}

func ExampleCompile() {
	chain, err := filter.Parse("blur sigma=1,0 border=constant")
	if err != nil {
		log.Fatal(err)
	}
	format := raster.Format{Width: 5, Height: 1, Channels: 1, Sample: raster.Float32}
	prog, err := filter.Compile(cpu.New(cpu.Options{}), format, chain)
	if err != nil {
		log.Fatal(err)
	}
	src, dst := raster.New(format), raster.New(prog.Output())
	for frame := range 2 {
		raster.Samples[float32](src, 0)[2] = float32(frame + 1)
		if err := prog.Run(context.Background(), dst, src); err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%.2f\n", raster.Samples[float32](dst, 0))
	}
	if err := prog.Close(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// [0.05 0.24 0.40 0.24 0.05]
	// [0.11 0.48 0.80 0.48 0.11]
}

// Glow lightens an image with its own blur.
type Glow struct{ Sigma float64 }

func (g Glow) Plan(in filter.Stage) (filter.Stage, error) {
	blurred, err := filter.Gaussian{Sigma: g.Sigma}.Plan(in)
	return in.Map(kernels.Sample(0).With(kernels.Max, kernels.Sample(1)), blurred), err
}

func ExampleFilter() {
	img := image.NewGray(image.Rect(0, 0, 7, 1))
	img.Pix[3] = 200

	out, err := filter.Apply(context.Background(), img, Glow{Sigma: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d\n", out.(*image.Gray).Pix)
	// Output: [1 11 48 200 48 11 1]
}
