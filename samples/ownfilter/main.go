// Ownfilter applies a filter that gpuimg lacks, a pencil sketch, to a PNG or
// JPEG file. Since the filter only describes its work, it runs on any device.
//
//	go run ./samples/ownfilter <samples/dusk.png >sketch.png
package main

import (
	"context"
	"image"
	_ "image/jpeg"
	"image/png"
	"io"
	"log"
	"os"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/kernels"
)

// Sketch divides an image by its own blur. Flat areas turn white, and the dark side of an edge stays as a line.
type Sketch struct{ Sigma float64 }

// Plan implements [filter.Filter].
func (s Sketch) Plan(in filter.Stage) (filter.Stage, error) {
	blurred, err := filter.Gaussian{Sigma: s.Sigma}.Plan(in)
	if err != nil {
		return in, err
	}
	white := in.Scale().High
	// A little is added to both, so that black over black is 1.
	lifted := func(input int) kernels.Expr {
		return kernels.Sample(input).With(kernels.Plus, kernels.Number(white/255))
	}
	ratio := lifted(0).With(kernels.Over, lifted(1)).With(kernels.Min, kernels.Number(1))
	return in.Map(ratio.With(kernels.Times, kernels.Number(white)), blurred), nil
}

func sketch(ctx context.Context, out io.Writer, in io.Reader) error {
	img, _, err := image.Decode(in)
	if err != nil {
		return err
	}
	img, err = filter.Apply(ctx, img, filter.Chain{filter.Gray{}, Sketch{Sigma: 3}})
	if err != nil {
		return err
	}
	return png.Encode(out, img)
}

func main() {
	if err := sketch(context.Background(), os.Stdout, os.Stdin); err != nil {
		log.Fatal(err)
	}
}
