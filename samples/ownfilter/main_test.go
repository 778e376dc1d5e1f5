package main

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"testing"

	"github.com/gpuimg/gpuimg/internal/testkit"
)

func TestOnlyTheDarkSideOfAnEdgeIsDrawn(t *testing.T) {
	bounds := image.Rect(0, 0, 80, 8)
	for _, img := range []draw.Image{image.NewGray(bounds), image.NewGray16(bounds), image.NewNRGBA(bounds)} {
		draw.Draw(img, bounds, image.Black, image.Point{}, draw.Src)
		draw.Draw(img, image.Rect(40, 0, 80, 8), image.NewUniform(color.Gray{200}), image.Point{}, draw.Src)
		var in, out bytes.Buffer
		testkit.OK(t, png.Encode(&in, img))
		testkit.OK(t, sketch(t.Context(), &out, &in))
		got, err := png.Decode(&out)
		testkit.OK(t, err)
		// At x = 39 the blur is 200 * 0.4335, so the line is 255 / 87.7.
		for x, want := range map[int]uint8{0: 255, 39: 3, 40: 255, 79: 255} {
			if v := color.GrayModel.Convert(got.At(x, 4)).(color.Gray).Y; v > want || v < want-1 {
				t.Errorf("%T: %d at x = %d, want %d", img, v, x, want)
			}
		}
	}
}
