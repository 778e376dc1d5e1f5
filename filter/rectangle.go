package filter

import (
	"fmt"
	"image"
	"strings"

	"github.com/gpuimg/gpuimg/fault"
)

const rectangleForm = "four whole numbers as x,y,w,h, with w and h at least 1"

// ParseRectangle reads x,y,w,h: the top left corner, the width and the height.
func ParseRectangle(text string) (image.Rectangle, error) {
	var n [4]int
	parts := strings.Split(text, ",")
	ok := len(parts) == len(n)
	for i := 0; ok && i < len(n); i++ {
		ok = parseNumber(parts[i], &n[i]) && n[i] == int(int32(n[i]))
	}
	if !ok || min(n[2], n[3]) < 1 {
		return image.Rectangle{}, fmt.Errorf("%w: give %s", fault.ErrParameter, rectangleForm)
	}
	return image.Rect(n[0], n[1], n[0]+n[2], n[1]+n[3]), nil
}

// rectangle declares a rectangle that is not empty, written x,y,w,h.
func rectangle(name string, r *image.Rectangle, help string) Param {
	return Param{
		Name: name, Help: help,
		kind: "x,y,w,h", accepts: rectangleForm,
		show: func() string {
			if *r == (image.Rectangle{}) {
				return ""
			}
			return fmt.Sprintf("%d,%d,%d,%d", r.Min.X, r.Min.Y, r.Dx(), r.Dy())
		},
		parse: func(text string) bool {
			var err error
			*r, err = ParseRectangle(text)
			return err == nil
		},
		valid: func() bool { return !r.Empty() },
	}
}
