package sat_test

import (
	"context"
	"errors"
	"fmt"
	"image"
	"log"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sat"
)

func ExampleNew() {
	img := image.NewGray(image.Rect(0, 0, 3, 2))
	copy(img.Pix, []uint8{1, 2, 3, 4, 5, 6})

	table, err := sat.New(context.Background(), cpu.New(cpu.Options{}), img)
	if err != nil {
		log.Fatal(err)
	}
	r := image.Rect(1, 0, 3, 2)
	fmt.Println(table.Sum(r), table.Mean(r), table.Variance(r))
	// Output: [16] [4] [2.5]
}

func ExampleApply() {
	img := image.NewGray(image.Rect(0, 0, 3, 2))
	copy(img.Pix, []uint8{1, 2, 3, 4, 5, 6})

	table, err := sat.Apply(context.Background(), cpu.New(cpu.Options{}), img, sat.Sums{})
	if err != nil {
		log.Fatal(err)
	}
	for y := range table.Height {
		fmt.Println(raster.Samples[uint64](table, y))
	}
	// Output:
	// [0 0 0 0]
	// [0 1 3 6]
	// [0 5 12 21]
}

func ExampleCompile() {
	src := raster.RowOf([]int32{3, 1, 4, 1, 5})
	prog, err := sat.Compile(cpu.New(cpu.Options{}), src.Format, sat.Scan{Direction: kernels.Right})
	if err != nil {
		log.Fatal(err)
	}
	dst := raster.New(prog.Output())
	if err := errors.Join(prog.Run(context.Background(), dst, src), prog.Close()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(raster.Samples[int32](dst, 0))
	// Output: [3 4 8 9 14]
}

func ExampleDistance() {
	mask := raster.RowOf([]uint8{0, 1, 1, 1, 0, 1})
	distances, err := sat.Apply(context.Background(), cpu.New(cpu.Options{}), mask, sat.Distance{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(raster.Samples[float32](distances, 0))
	// Output: [0 1 2 1 0 1]
}
