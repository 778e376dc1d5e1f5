package main

import (
	"image"
	"image/color"
	"math"
)

// page is text under one lamp, so that its brightest ink is lighter than its darkest paper.
func page() image.Image {
	ink := lettering(34, image.Pt(28, 58),
		"No one level tells ink from paper on",
		"this page: the letters near the lamp",
		"are lighter than the paper in the",
		"shade. A local threshold compares",
		"each pixel with its own neighbours,",
		"so the last line, far from the light,",
		"comes out as clearly as the first.")
	picture := image.NewGray(ink.Rect)
	for y := range height {
		for x := range width {
			light := 36 + 214*math.Exp(-math.Pow(math.Hypot(float64(x-90), float64(y-40))/370, 2))
			picture.SetGray(x, y, color.Gray{uint8(light * (1 - 0.6*float64(ink.AlphaAt(x, y).A)/255))})
		}
	}
	return picture
}
