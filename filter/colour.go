package filter

import (
	"encoding/hex"
	"fmt"
	"image/color"
	"slices"
	"strings"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
	"golang.org/x/image/colornames"
)

const colourForms = "a CSS name such as black or red, transparent, #rgb, #rrggbb or #rrggbbaa"

// ParseColor reads a CSS colour name, "transparent", #rgb, #rrggbb or #rrggbbaa, in either case.
func ParseColor(text string) (color.Color, error) {
	word := strings.ToLower(strings.TrimSpace(text))
	if named, ok := colornames.Map[word]; ok {
		return color.NRGBA(named), nil
	}
	if word == "transparent" {
		return color.NRGBA{}, nil
	}
	digits, isHex := strings.CutPrefix(word, "#")
	if len(digits) == 3 {
		digits = string([]byte{digits[0], digits[0], digits[1], digits[1], digits[2], digits[2]})
	}
	if len(digits) == 6 {
		digits += "ff"
	}
	b, err := hex.DecodeString(digits)
	if !isHex || err != nil || len(b) != 4 {
		return nil, fmt.Errorf("%w: %q is no colour; give %s", fault.ErrParameter, text, colourForms)
	}
	return color.NRGBA{R: b[0], G: b[1], B: b[2], A: b[3]}, nil
}

// colourParam declares a colour, where nil stands for the one named absent.
func colourParam(name string, v *color.Color, absent, help string) Param {
	return Param{
		Name: name, Help: help + ": " + colourForms,
		kind: "color", accepts: colourForms,
		show: func() string {
			if *v == nil {
				return absent
			}
			c := color.NRGBAModel.Convert(*v).(color.NRGBA)
			return "#" + hex.EncodeToString([]byte{c.R, c.G, c.B, c.A})
		},
		parse: func(text string) bool {
			var err error
			*v, err = ParseColor(text)
			return err == nil
		},
		valid: func() bool { return true },
	}
}

// paint is a straight colour and its alpha, from 0 to 1.
type paint struct {
	rgb   [3]float64
	alpha float64
}

// paintOf returns c, or if that is nil the fallback.
func paintOf(c, fallback color.Color) paint {
	if c == nil {
		c = fallback
	}
	// The model goes by way of premultiplied colour, which loses precision.
	if c, ok := c.(color.NRGBA); ok {
		return paint{[3]float64{float64(c.R) / 0xff, float64(c.G) / 0xff, float64(c.B) / 0xff}, float64(c.A) / 0xff}
	}
	wide := color.NRGBA64Model.Convert(c).(color.NRGBA64)
	return paint{[3]float64{float64(wide.R) / 0xffff, float64(wide.G) / 0xffff, float64(wide.B) / 0xffff}, float64(wide.A) / 0xffff}
}

func (p paint) onWhite() paint {
	for c, v := range p.rgb {
		p.rgb[c] = v*p.alpha + (1 - p.alpha)
	}
	return paint{p.rgb, 1}
}

// pixelIn returns the samples that show the paint in an image. Channels other than red, green and blue get its gray.
func (p paint) pixelIn(s Stage) []float64 {
	pixel, levels := p.rgb[:], s.levels()
	if n := s.format.Colors(); n != len(pixel) {
		pixel = slices.Repeat([]float64{grayOf(pixel)}, n)
	}
	for c, v := range pixel {
		if pixel[c] = levels.Low + v*(levels.High-levels.Low); s.format.Alpha == raster.Premultiplied {
			pixel[c] *= p.alpha
		}
	}
	if s.format.Alpha != raster.NoAlpha {
		pixel = append(pixel, p.alpha*s.scale.Opaque)
	}
	return pixel
}
