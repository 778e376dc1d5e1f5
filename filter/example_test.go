package filter_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"log"
	"strings"

	"github.com/gpuimg/gpuimg/codec"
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

func ExampleApplyOn() {
	img := image.NewGray(image.Rect(0, 0, 5, 1))
	copy(img.Pix, []uint8{10, 10, 255, 10, 10})

	oneThread := cpu.New(cpu.Options{Threads: 1}) // or a device from package auto or cuda
	out, err := filter.ApplyOn(context.Background(), oneThread, img, filter.Chain{filter.Median{Radius: 1}, filter.Invert{}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d\n", out.(*image.Gray).Pix)
	// Output: [245 245 245 245 245]
}

func ExampleParse() {
	chain, err := filter.Parse("gray | blur sigma=3 border=wrap")
	if err != nil {
		log.Fatal(err)
	}
	blur := chain[1].(filter.Gaussian)
	fmt.Println(len(chain), blur.Sigma, blur.Border)
	// Output: 2 3 wrap
}

func ExampleEdges() {
	img := image.NewGray(image.Rect(0, 0, 4, 1))
	copy(img.Pix, []uint8{0, 0, 255, 255})

	numbers, err := filter.Apply(context.Background(), img, filter.Edges{Method: filter.Sobel})
	if err != nil {
		log.Fatal(err)
	}
	picture, err := filter.Apply(context.Background(), img, filter.Chain{filter.Edges{Method: filter.Sobel}, filter.Depth{Sample: raster.Uint8}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v %d\n", raster.Samples[float32](numbers.(*raster.Image), 0), picture.(*image.Gray).Pix)
	// Output: [0 1020 1020 0] [0 255 255 0]
}

func ExampleWithin() {
	img := image.NewGray(image.Rect(0, 0, 5, 1))
	copy(img.Pix, []uint8{1, 2, 3, 4, 5})

	out, err := filter.Apply(context.Background(), img, filter.Within{Filter: filter.Fill{}, Regions: []image.Rectangle{image.Rect(1, 0, 3, 1)}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d\n", out.(*image.Gray).Pix)
	// Output: [1 0 0 4 5]
}

func ExampleBest() {
	img, template := raster.RowOf([]uint8{5, 5, 5, 20, 180, 60, 5, 5}), raster.RowOf([]uint8{10, 90, 30})

	scores, err := filter.Apply(context.Background(), img, filter.Match{Template: template})
	if err != nil {
		log.Fatal(err)
	}
	hits, err := filter.Best(scores, template.Bounds().Size(), 5, 0.9)
	if err != nil {
		log.Fatal(err)
	}
	for _, hit := range hits {
		fmt.Printf("%v %.2f\n", hit.At, hit.Score)
	}
	// Output: (3,0) 1.00
}

func ExampleProgram_Stream() {
	r, err := codec.NewReader(strings.NewReader("P2 3 1 255 0 100 255\n"), codec.Limits{})
	if err != nil {
		log.Fatal(err)
	}
	prog, err := filter.Compile(cpu.New(cpu.Options{}), r.Layout(), filter.Invert{})
	if err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	w, err := codec.NewWriter(&file, codec.PNG, prog.Output(), codec.Options{Metadata: r.Metadata()})
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(prog.Stream(context.Background(), w, r), w.Close(), prog.Close(), r.Close()); err != nil {
		log.Fatal(err)
	}

	out, err := png.Decode(&file)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d\n", out.(*image.Gray).Pix)
	// Output: [255 155 0]
}
