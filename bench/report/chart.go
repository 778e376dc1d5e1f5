package main

import (
	"fmt"
	"html"
	"math"
	"strings"
)

// The chart's layout, in pixels, and the powers of two at the ends of its axis.
const (
	left, octave, line, top = 130, 60, 20, 44
	least, greatest         = -2, 8
	width                   = left + (greatest-least)*octave + 30
)

// place returns the x of a ratio. Those past the axis stand at its ends.
func place(ratio float64) float64 {
	return left + octave*(min(max(math.Log2(ratio), least), greatest)-least)
}

// chart draws a dot for each ratio, in a strip for each run and size, and a bar at each strip's geometric mean.
func chart(runs []run) string {
	var body strings.Builder
	y := top
	for _, r := range runs {
		y += line + 4
		fmt.Fprintf(&body, `<text x="8" y="%d" font-weight="bold" stroke="#fff" stroke-width="4" paint-order="stroke">%s</text>`+"\n", y+4, html.EscapeString(r.name))
		for _, part := range r.bySize() {
			y += line
			body.WriteString(strip(part, y))
		}
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="%d" y="18">gpuimg's speed over the fastest peer's. A dot is one filter on one kind of picture; a bar is the geometric mean.</text>
%s%s</svg>
`, width, y+line, 8, grid(y+line/2), body.String())
}

func grid(bottom int) string {
	var b strings.Builder
	for power := least; power <= greatest; power++ {
		ratio, colour := math.Exp2(float64(power)), "#ddd"
		if power == 0 {
			colour = "#555"
		}
		fmt.Fprintf(&b, `<path d="M%.0f %dV%d" stroke="%s"/><text x="%.0[1]f" y="%[5]d" text-anchor="middle">%gx</text>`+"\n", place(ratio), top, bottom, colour, top-4, ratio)
	}
	return b.String()
}

func strip(r run, y int) string {
	ratios := r.ratios()
	var slower, faster strings.Builder
	for i, ratio := range ratios {
		dots := &faster
		if ratio < 1 {
			dots = &slower
		}
		// Neighbours are spread over the strip's height, so that they hide each other less.
		fmt.Fprintf(dots, "M%.0f %dh0", place(ratio), y+i*5%13-6)
	}
	const dots = `<path d="%s" stroke="%s" stroke-width="3" stroke-linecap="round" opacity=".7"/>`
	return fmt.Sprintf(`<text x="%d" y="%d" text-anchor="end">%s</text>`+dots+dots+`<path d="M%.0f %dv16" stroke="#000" stroke-width="3"/>`+"\n",
		left-10, y+4, r.name, slower.String(), "#d55e00", faster.String(), "#0072b2", place(geometricMean(ratios)), y-8)
}
