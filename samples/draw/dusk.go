package main

import (
	"image"
	"image/color"
	"image/draw"
	"math"
)

// shore is the first row of the water.
const shore = 310

// dusk is a skyline over water, with stars and lettering, so that a filter has something to act on at every scale.
func dusk() image.Image {
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			picture.SetRGBA(x, y, scene(x, y))
		}
	}
	title := lettering(84, image.Pt(40, 118), "gpuimg")
	draw.DrawMask(picture, picture.Rect, image.NewUniform(color.RGBA{235, 245, 255, 255}), image.Point{}, title, image.Point{}, draw.Over)
	return picture
}

// speckled is dusk with a tenth of its pixels made black or white.
func speckled() image.Image {
	picture := dusk().(draw.Image)
	for y := range height {
		for x := range width {
			if n := hash(x, y) % 20; n < 2 {
				picture.Set(x, y, color.Gray{uint8(255 * n)})
			}
		}
	}
	return picture
}

// scene returns the colour of the nearest thing at a pixel.
func scene(x, y int) color.RGBA {
	fx, fy := float64(x), float64(y)
	switch tower := x / 40; {
	case y >= shore:
		return water(x, y-shore)
	case y > shore-25-int(hash(tower, 0)%110) && x%40 < 34:
		return building(x, y)
	case fy > 250+14*math.Sin(fx/50+2)+5*math.Sin(fx/17):
		return color.RGBA{58, 40, 96, 255}
	case fy > 212+24*math.Sin(fx/70)+9*math.Sin(fx/23):
		return color.RGBA{112, 62, 122, 255}
	case math.Hypot(fx-470, fy-160) < 64:
		return color.RGBA{255, uint8(240 - (y - 96)), uint8(170 - (y - 96)), 255}
	case y < 140 && hash(x/3, y/3)%170 == 0:
		return color.RGBA{255, 255, 255, 255}
	}
	t := fy / 260
	return color.RGBA{uint8(16 + 230*t*t), uint8(22 + 110*t*t), uint8(80 + 20*t), 255}
}

// water mirrors the scene, in ripples that grow towards the viewer.
func water(x, depth int) color.RGBA {
	d := float64(depth)
	ripple := (1 + d/9) * math.Sin(9*math.Sqrt(d)+float64(x)/45)
	c := scene(max(x+int(ripple), 0), shore-1-depth*9/4)
	return color.RGBA{c.R/4*3 + 4, c.G/4*3 + 16, c.B/4*3 + 40, 255}
}

func building(x, y int) color.RGBA {
	lights := [...]color.RGBA{{255, 210, 90, 255}, {255, 240, 200, 255}, {110, 230, 255, 255}}
	if n := hash(x/8, y/10) % 9; x%8 >= 4 && y%10 >= 5 && n < 3 {
		return lights[n]
	}
	return color.RGBA{14, 14, 30, 255}
}
