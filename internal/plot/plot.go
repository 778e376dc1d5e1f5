// Package plot draws curves over whole times, with axes and a legend, as PNG or SVG.
package plot

import (
	"image/color"
	"math"
	"slices"
	"strconv"
)

// Series is a named curve. Its values that are not finite leave gaps.
type Series struct {
	Name   string
	First  int
	Values []float64
}

// Sizes in pixels.
const (
	width, height            = 960, 600
	left, right, top, bottom = 96, width - 40, 48, height - 56
	letter                   = 8
)

type point struct{ x, y float64 }

// canvas is a file format. Text starts at the left end of its baseline.
type canvas interface {
	line(points []point, thickness float64, ink color.RGBA)
	text(at point, text string)
}

// axis maps values to pixels. It works in halves, so that the distance between any two float64 values is finite.
type axis struct{ low, high, from, to float64 }

func newAxis(low, high, from, to float64) axis {
	if low > high {
		low, high = 0, 1
	}
	if room := max(math.Abs(low), math.Abs(high)) * 1e-9; high-low <= room+1e-300 {
		low, high = low-max(room, 1), high+max(room, 1)
	}
	return axis{max(low, -math.MaxFloat64), min(high, math.MaxFloat64), from, to}
}

func (a axis) pixel(v float64) float64 {
	return a.from + (v/2-a.low/2)/(a.high/2-a.low/2)*(a.to-a.from)
}

// ticks returns up to 9 multiples of 1, 2 or 5 times a power of ten, at least finest apart.
func (a axis) ticks(finest float64) (ticks []float64) {
	least := max(a.high/8-a.low/8, finest)
	power := math.Pow(10, math.Floor(math.Log10(least)))
	steps := []float64{power, 2 * power, 5 * power, 10 * power, math.Inf(1)}
	step := steps[slices.IndexFunc(steps, func(s float64) bool { return s >= least })]
	for n := math.Ceil(a.low / step); n*step <= a.high; n++ {
		ticks = append(ticks, n*step+0)
	}
	return ticks
}

func label(v float64) string {
	if math.Abs(v) >= 1e9 {
		short, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 12, 64), 64)
		return strconv.FormatFloat(short, 'e', -1, 64)
	}
	return strconv.FormatFloat(v, 'g', 12, 64)
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

func axesOf(all []Series) (x, y axis) {
	first, last, low, high := math.MaxInt, math.MinInt, math.Inf(1), math.Inf(-1)
	for _, s := range all {
		first, last = min(first, s.First), max(last, s.First+len(s.Values)-1)
		for _, v := range s.Values {
			if finite(v) {
				low, high = min(low, v), max(high, v)
			}
		}
	}
	return newAxis(float64(first), float64(last), left, right), newAxis(low, high, bottom, top)
}

func draw(c canvas, all []Series) {
	x, y := axesOf(all)
	drawAxes(c, x, y)
	// Okabe and Ito's colours, which people with colour blindness can tell apart.
	inks := []color.RGBA{{0, 114, 178, 255}, {230, 159, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255}}
	legend := float64(left)
	for i, s := range all {
		const thickness, key, row = 2, 24, top / 2
		for _, run := range runs(s, x, y) {
			c.line(run, thickness, inks[i%len(inks)])
		}
		c.line([]point{{legend, row}, {legend + key, row}}, thickness, inks[i%len(inks)])
		c.text(point{legend + key + letter, row + 4}, s.Name)
		legend += key + letter*float64(len([]rune(s.Name))+4)
	}
}

func drawAxes(c canvas, x, y axis) {
	grid := color.RGBA{225, 225, 225, 255}
	for _, t := range x.ticks(1) {
		at := math.Floor(x.pixel(t)) + 0.5
		c.line([]point{{at, top}, {at, bottom}}, 1, grid)
		c.text(point{at - float64(letter*len(label(t)))/2, bottom + 20}, label(t))
	}
	for _, v := range y.ticks(0) {
		at := math.Floor(y.pixel(v)) + 0.5
		c.line([]point{{left, at}, {right, at}}, 1, grid)
		c.text(point{max(0, left-float64(letter*(len(label(v))+1))), at + 4}, label(v))
	}
	c.line([]point{{left + 0.5, top}, {left + 0.5, bottom + 0.5}, {right, bottom + 0.5}}, 1, color.RGBA{A: 255})
	c.text(point{(left+right)/2 - 4*letter, bottom + 42}, "t (slots)")
}

// runs returns the finite stretches of s. Of the samples in one column of pixels it keeps the highest and the lowest.
func runs(s Series, x, y axis) (all [][]point) {
	var run []point
	for i, v := range s.Values {
		if !finite(v) {
			continue
		}
		p := point{x.pixel(float64(s.First + i)), y.pixel(v)}
		if n := len(run); n < 2 || int(run[n-2].x) != int(p.x) {
			run = append(run, p)
		} else if (p.y-run[n-1].y)*(run[n-1].y-run[n-2].y) >= 0 {
			run[n-1] = p
		} else if (p.y-run[n-2].y)*(run[n-2].y-run[n-1].y) > 0 {
			run[n-2], run[n-1] = run[n-1], p
		}
		if i+1 == len(s.Values) || !finite(s.Values[i+1]) {
			all, run = append(all, append(run, p)), nil
		}
	}
	return all
}
