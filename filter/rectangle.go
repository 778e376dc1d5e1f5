package filter

import (
	"fmt"
	"image"
	"strings"
)

// rectangle declares a rectangle that is not empty, written x,y,w,h.
func rectangle(name string, r *image.Rectangle, help string) Param {
	return Param{
		Name: name, Help: help,
		kind: "x,y,w,h", accepts: "four whole numbers as x,y,w,h, with w and h above 0",
		show: func() string {
			if *r == (image.Rectangle{}) {
				return ""
			}
			return fmt.Sprintf("%d,%d,%d,%d", r.Min.X, r.Min.Y, r.Dx(), r.Dy())
		},
		parse: func(text string) bool {
			var size image.Point
			parts := strings.Split(text, ",")
			ok := len(parts) == 4 && parseNumber(parts[0], &r.Min.X) && parseNumber(parts[1], &r.Min.Y) &&
				parseNumber(parts[2], &size.X) && parseNumber(parts[3], &size.Y)
			r.Max = r.Min.Add(size)
			return ok
		},
		valid: func() bool { return !r.Empty() },
	}
}
