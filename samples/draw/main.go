// Draw writes the sample picture: a dusk sky over hills, with stars, a lit
// skyline and a row of ever finer bars, so that a blur has something to act on
// at every scale.
//
//	go run ./samples/draw samples/dusk.png
package main

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"log"
	"math"
	"os"
)

const width, height = 640, 400

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: draw OUT.png")
	}
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			picture.SetRGBA(x, y, scene(x, y))
		}
	}
	var file bytes.Buffer
	if err := png.Encode(&file, picture); err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(os.Args[1], file.Bytes(), 0o666); err != nil {
		log.Fatal(err)
	}
}

// scene returns the colour of the nearest thing at a pixel.
func scene(x, y int) color.RGBA {
	fx, fy := float64(x), float64(y)
	switch tower := x / 40; {
	case y >= 360:
		return bars(x)
	case y > 330-int(hash(tower, 0)%110) && x%40 < 34:
		return building(x, y)
	case fy > 250+22*math.Sin(fx/70)+9*math.Sin(fx/23):
		return color.RGBA{52, 40, 92, 255}
	case math.Hypot(fx-430, fy-190) < 56:
		return color.RGBA{255, 226, 140, 255}
	case y < 130 && hash(x/2, y/2)%300 == 0:
		return color.RGBA{255, 255, 255, 255}
	}
	t := fy / 280
	return color.RGBA{uint8(16 + 230*t*t), uint8(22 + 100*t*t), uint8(80 + 20*t), 255}
}

func bars(x int) color.RGBA {
	if x*x/5000%2 == 0 {
		return color.RGBA{240, 240, 240, 255}
	}
	return color.RGBA{200, 30, 60, 255}
}

func building(x, y int) color.RGBA {
	if x%8 >= 4 && y%10 >= 5 && hash(x/8, y/10)%3 == 0 {
		return color.RGBA{255, 210, 90, 255}
	}
	return color.RGBA{14, 14, 30, 255}
}

func hash(x, y int) uint32 {
	h := (uint32(x)*0x9e3779b1 ^ uint32(y)*0x85ebca77) * 0xc2b2ae3d
	return (h ^ h>>15) * 0x27d4eb2f >> 8
}
