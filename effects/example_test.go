package effects_test

import (
	"fmt"
	"image"

	"github.com/gpuimg/gpuimg/effects"
)

// step returns one row that goes from dark to light.
func step() image.Image {
	return &image.Gray{Pix: []uint8{50, 50, 50, 200, 200, 200}, Stride: 6, Rect: image.Rect(0, 0, 6, 1)}
}

func reds(m *image.NRGBA) (row []int) {
	for x := range m.Rect.Dx() {
		row = append(row, int(m.NRGBAAt(x, 0).R))
	}
	return row
}

func ExampleBlur() {
	fmt.Println(reds(effects.Blur(step(), 1)))
	// Output: [51 59 95 155 191 199]
}

func ExampleSharpen() {
	fmt.Println(reds(effects.Sharpen(step(), 1)))
	// Output: [49 41 5 245 209 201]
}

func ExampleConvolve3x3() {
	emboss := [9]float64{
		-1, -1, 0,
		-1, 1, 1,
		0, 1, 1,
	}
	fmt.Println(reds(effects.Convolve3x3(step(), emboss, nil)))
	// Output: [50 50 255 255 200 200]
}

func ExampleConvolve5x5() {
	var mean [25]float64
	for i := range mean {
		mean[i] = 1
	}
	fmt.Println(reds(effects.Convolve5x5(step(), mean, &effects.ConvolveOptions{Normalize: true})))
	// Output: [50 80 110 140 170 200]
}
