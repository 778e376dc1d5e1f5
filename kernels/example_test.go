package kernels_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
)

// This graph subtracts from each pixel the mean of it and its two neighbours.
func ExampleGraph() {
	src := raster.RowOf([]float32{3, 0, 9, 3, 6})
	g, err := kernels.NewGraph(src.Format)
	if err != nil {
		log.Fatal(err)
	}
	mean, err := g.Add(kernels.Window{RadiusX: 1, Ends: kernels.Ends{Out: raster.Float32}}, kernels.Source)
	if err != nil {
		log.Fatal(err)
	}
	difference := kernels.Formula{Color: kernels.Sample(0).With(kernels.Minus, kernels.Sample(1)), Channels: 1, Out: raster.Float32}
	out, err := g.Add(difference, kernels.Source, mean)
	if err != nil {
		log.Fatal(err)
	}
	prog, err := cpu.New(cpu.Options{}).Compile(g)
	if err != nil {
		log.Fatal(err)
	}
	dst := raster.New(g.Format(out))
	if err := errors.Join(prog.Run(context.Background(), kernels.Band{Buffer: dst}, kernels.Band{Buffer: src}), prog.Close()); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f\n", raster.Samples[float32](dst, 0))
	// Output: [1 -4 5 -3 1]
}

func ExampleBorder_Index() {
	for _, border := range []kernels.Border{kernels.Reflect, kernels.Mirror, kernels.Nearest, kernels.Wrap, kernels.Constant} {
		fmt.Println(border, border.Index(-2, 5), border.Index(-1, 5))
	}
	// Output:
	// reflect 1 0
	// mirror 2 1
	// nearest 0 0
	// wrap 3 4
	// constant -1 -1
}
