package raster_test

import (
	"fmt"
	"image"
	"log"

	"github.com/gpuimg/gpuimg/raster"
)

func ExampleNew() {
	m := raster.New(raster.Format{Width: 2, Height: 2, Channels: 3, Sample: raster.Float32})
	raster.Samples[float32](m, 1)[3] = 0.5 // red of the pixel (1, 1)
	fmt.Println(m.Format, m.Stride, raster.Samples[float32](m, 1))
	// Output: 2x2x3 float32 24 [0 0 0 0.5 0 0]
}

func ExampleFrom() {
	img := image.NewNRGBA(image.Rect(0, 0, 2, 1))
	m, err := raster.From(img)
	if err != nil {
		log.Fatal(err)
	}
	copy(m.Row(0), []uint8{255, 128, 0, 64}) // the memory is shared
	fmt.Println(m.Format, img.NRGBAAt(0, 0))
	// Output: 2x1x4 uint8 with alpha {255 128 0 64}
}

func ExampleImage_Std() {
	fmt.Printf("%T %T\n", raster.RowOf([]uint16{1, 2}).Std(), raster.RowOf([]float32{1, 2}).Std())
	// Output: *image.Gray16 *raster.Image
}

func ExampleImage_Crop() {
	m := raster.RowOf([]int16{-2, -1, 0, 1, 2})
	part := m.Crop(image.Rect(1, 0, 4, 1))
	fmt.Println(part.Bounds(), raster.Samples[int16](part, 0))
	// Output: (1,0)-(4,1) [-1 0 1]
}
