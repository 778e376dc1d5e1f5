package slow

import (
	"image"
	"math"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

func gradientAt(op kernels.Gradient, src *raster.Image, x, y, c int) (gx, gy float64) {
	at := func(dx, dy int) float64 { return sampleAt(src, op.Border, x+dx, y+dy, c) }
	for j, weight := range []int{op.Side, op.Middle, op.Side} {
		gx += float64(weight) * (at(1, j-1) - at(-1, j-1))
		gy += float64(weight) * (at(j-1, 1) - at(j-1, -1))
	}
	return gx, gy
}

func gradient(op kernels.Gradient, src *raster.Image) *raster.Image {
	return generate(src.Format, func(x, y, c int) float64 {
		gx, gy := gradientAt(op, src, x, y, c)
		return [...]float64{
			kernels.Magnitude: combine(kernels.Hypot, gx, gy), kernels.AlongX: gx, kernels.AlongY: gy, kernels.Angle: combine(kernels.Atan2, gy, gx),
		}[op.Component]
	})
}

// steepest returns the gradient of the steepest channel, and its squared length.
func steepest(src *raster.Image, border kernels.Border, x, y int) (gx, gy, m float64) {
	if x < 0 || y < 0 || x >= src.Width || y >= src.Height {
		return 0, 0, 0
	}
	for c := range src.Channels {
		if cx, cy := gradientAt(kernels.Gradient{Side: 1, Middle: 2, Border: border}, src, x, y, c); cx*cx+cy*cy > m {
			gx, gy, m = cx, cy, cx*cx+cy*cy
		}
	}
	return gx, gy, m
}

func ridges(op kernels.Ridges, inputs []*raster.Image) *raster.Image {
	src, low, high := inputs[0], float64(op.Low), float64(op.High)
	if len(inputs) > 1 {
		low, high = low*Values(inputs[1])[0], high*Values(inputs[1])[0]
	}
	return generate(raster.Format{Width: src.Width, Height: src.Height, Channels: 1}, func(x, y, _ int) float64 {
		gx, gy, m := steepest(src, op.Border, x, y)
		beside := func(dx, dy int) float64 {
			_, _, m := steepest(src, op.Border, x+dx, y+dy)
			return m
		}
		var peak bool
		switch ax, ay := math.Abs(gx), math.Abs(gy); {
		case ay < kernels.TanEighth*ax:
			peak = m > beside(-1, 0) && m >= beside(1, 0)
		case ay-2*ax > kernels.TanEighth*ax:
			peak = m > beside(0, -1) && m >= beside(0, 1)
		case gx*gy > 0:
			peak = m > beside(-1, -1) && m > beside(1, 1)
		default:
			peak = m > beside(1, -1) && m > beside(-1, 1)
		}
		switch {
		case peak && m > high*high:
			return kernels.Strong
		case peak && m > low*low:
			return kernels.Weak
		}
		return 0
	})
}

func flood(src *raster.Image) *raster.Image {
	dst, bounds := raster.New(src.Format), image.Rect(0, 0, src.Width, src.Height)
	var todo []image.Point
	for i, v := range Values(src) {
		if v == kernels.Strong {
			todo = append(todo, image.Pt(i%src.Width, i/src.Width))
		}
	}
	for len(todo) > 0 {
		p := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; !p.In(bounds) || Pixel(src, p.X, p.Y)[0] == 0 || Pixel(dst, p.X, p.Y)[0] != 0 {
			continue
		}
		Pixel(dst, p.X, p.Y)[0] = kernels.Strong
		for k := range 9 {
			todo = append(todo, p.Add(image.Pt(k%3-1, k/3-1)))
		}
	}
	return dst
}
