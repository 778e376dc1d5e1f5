// Draw writes one of the sample pictures: dusk, speckled or page.
//
//	go run ./samples/draw dusk samples/dusk.png
package main

import (
	"bytes"
	"image"
	"image/png"
	"log"
	"os"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

const width, height = 640, 400

func main() {
	pictures := map[string]func() image.Image{"dusk": dusk, "speckled": speckled, "page": page}
	if len(os.Args) != 3 || pictures[os.Args[1]] == nil {
		log.Fatal("usage: draw dusk|speckled|page OUT.png")
	}
	var file bytes.Buffer
	if err := png.Encode(&file, pictures[os.Args[1]]()); err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(os.Args[2], file.Bytes(), 0o666); err != nil {
		log.Fatal(err)
	}
}

// lettering returns the coverage of lines of text, the first of which stands on the point at.
func lettering(size int, at image.Point, lines ...string) *image.Alpha {
	typeface, err := opentype.Parse(gobold.TTF)
	if err != nil {
		log.Fatal(err)
	}
	face, err := opentype.NewFace(typeface, &opentype.FaceOptions{Size: float64(size), DPI: 72})
	if err != nil {
		log.Fatal(err)
	}
	ink := image.NewAlpha(image.Rect(0, 0, width, height))
	for i, line := range lines {
		pen := font.Drawer{Dst: ink, Src: image.Opaque, Face: face, Dot: fixed.P(at.X, at.Y+i*size*3/2)}
		pen.DrawString(line)
	}
	return ink
}

func hash(x, y int) uint32 {
	h := (uint32(x)*0x9e3779b1 ^ uint32(y)*0x85ebca77) * 0xc2b2ae3d
	return (h ^ h>>15) * 0x27d4eb2f >> 8
}
