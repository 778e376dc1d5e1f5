package filter

import (
	"encoding/hex"
	"fmt"
	"image/color"
	"strings"

	"github.com/gpuimg/gpuimg/fault"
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
