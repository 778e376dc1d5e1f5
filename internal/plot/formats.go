package plot

import (
	"bytes"
	"fmt"
	"html"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"

	"golang.org/x/image/font"
	"golang.org/x/image/font/inconsolata"
	"golang.org/x/image/math/fixed"
)

// PNG draws the curves as a picture.
func PNG(out io.Writer, all []Series) error {
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	copy(picture.Pix, bytes.Repeat([]byte{255}, len(picture.Pix)))
	draw(pixels{picture}, all)
	return png.Encode(out, picture)
}

type pixels struct{ *image.RGBA }

// line covers each pixel by its distance from the nearest segment.
func (p pixels) line(points []point, thickness float64, ink color.RGBA) {
	cover := map[image.Point]float64{}
	for i, b := range points[1:] {
		a := points[i]
		box := image.Rect(int(a.x), int(a.y), int(b.x), int(b.y)).Inset(-int(thickness) - 1)
		for y := box.Min.Y; y < box.Max.Y; y++ {
			for x := box.Min.X; x < box.Max.X; x++ {
				if c := (thickness+1)/2 - distance(point{float64(x) + 0.5, float64(y) + 0.5}, a, b); c > 0 {
					cover[image.Pt(x, y)] = max(cover[image.Pt(x, y)], min(c, 1))
				}
			}
		}
	}
	for at, c := range cover {
		mix := func(under, over uint8) uint8 { return uint8(float64(under)*(1-c) + float64(over)*c + 0.5) }
		under := p.RGBAAt(at.X, at.Y)
		p.SetRGBA(at.X, at.Y, color.RGBA{mix(under.R, ink.R), mix(under.G, ink.G), mix(under.B, ink.B), 255})
	}
}

// distance is from p to the segment ab.
func distance(p, a, b point) float64 {
	dx, dy := b.x-a.x, b.y-a.y
	along := max(0, min(1, ((p.x-a.x)*dx+(p.y-a.y)*dy)/max(dx*dx+dy*dy, 1e-9)))
	return math.Hypot(a.x+along*dx-p.x, a.y+along*dy-p.y)
}

func (p pixels) text(at point, text string) {
	pen := font.Drawer{Dst: p.RGBA, Src: image.Black, Face: inconsolata.Regular8x16, Dot: fixed.P(int(at.x), int(at.y))}
	pen.DrawString(text)
}

// SVG draws the curves as a vector drawing.
func SVG(out io.Writer, all []Series) error {
	d := drawing{fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" `+
		`font-family="monospace" font-size="13" stroke-linecap="round" stroke-linejoin="round">`+"\n"+
		`<rect width="100%%" height="100%%" fill="white"/>`+"\n", width, height)}
	draw(&d, all)
	_, err := out.Write(append(d.xml, "</svg>\n"...))
	return err
}

type drawing struct{ xml []byte }

func (d *drawing) line(points []point, thickness float64, ink color.RGBA) {
	d.xml = fmt.Appendf(d.xml, `<polyline fill="none" stroke="#%02x%02x%02x" stroke-width="%g" points="`, ink.R, ink.G, ink.B, thickness)
	for _, p := range points {
		d.xml = fmt.Appendf(d.xml, "%.1f,%.1f ", p.x, p.y)
	}
	d.xml = append(d.xml, "\"/>\n"...)
}

func (d *drawing) text(at point, text string) {
	d.xml = fmt.Appendf(d.xml, "<text x=\"%.1f\" y=\"%.1f\">%s</text>\n", at.x, at.y, html.EscapeString(text))
}
