package slow

import (
	"math"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

func scan(op kernels.Scan, src *raster.Image) *raster.Image {
	m, step := Float64(src), [...][2]int{kernels.Down: {0, 1}, kernels.Up: {0, -1}, kernels.Right: {1, 0}, kernels.Left: {-1, 0}}[op.Direction]
	for i := range m.Width * m.Height {
		if step[0]+step[1] < 0 {
			i = m.Width*m.Height - 1 - i
		}
		x, y := i%m.Width, i/m.Width
		if px, py := x-step[0], y-step[1]; 0 <= px && px < m.Width && 0 <= py && py < m.Height {
			for c, before := range Pixel(m, px, py) {
				v := &Pixel(m, x, y)[c]
				*v = [...]float64{kernels.Sum: before + *v, kernels.Lowest: min(before, *v), kernels.Highest: max(before, *v)}[op.Combine]
			}
		}
	}
	return m
}

// table adds, for each row above, the stretch of it that lies in the rectangle or triangle.
func table(op kernels.Table, src *raster.Image) *raster.Image {
	terms := generate(src.Format, func(x, y, c int) float64 {
		v := Pixel(src, x, y)[c]
		if op.Squared {
			return v * v
		}
		return v
	})
	along := scan(kernels.Scan{Direction: kernels.Right}, terms)
	before := func(x, y, c int) float64 { return sampleAt(along, kernels.Constant, min(x, src.Width)-1, y, c) }
	f := raster.Format{Width: src.Width + 1, Height: src.Height + 1, Channels: src.Channels}
	if !op.Tilted {
		return scan(kernels.Scan{}, generate(f, func(x, y, c int) float64 { return before(x, y-1, c) }))
	}
	return generate(f, func(x, below, c int) (sum float64) {
		for y := range below {
			sum += before(x-1+below-y, y, c) - before(x-below+y, y, c)
		}
		return sum
	})
}

// box returns the matrix of equal weights that sum to total.
func box(radius int, total float64, border kernels.Border, n int) Matrix {
	taps := make(kernels.Taps, 2*radius+1)
	for k := range taps {
		taps[k] = total / float64(len(taps))
	}
	return Sliding(taps, border, n)
}

func window(op kernels.Window, src *raster.Image) *raster.Image {
	return Product(src, box(op.RadiusX, 1, op.Border, src.Width), box(op.RadiusY, 1, op.Border, src.Height), op.Ends)
}

func moments(op kernels.Moments, src *raster.Image) *raster.Image {
	f, side := src.Format, float64(2*op.Radius+1)
	f.Channels = 2
	powers := generate(f, func(x, y, c int) float64 { return math.Pow(Pixel(src, x, y)[0], float64(c+1)) })
	sums := Product(powers, box(op.Radius, side, op.Border, f.Width), box(op.Radius, side, op.Border, f.Height), kernels.Ends{})
	return generate(f, func(x, y, c int) float64 {
		mean, meanSquare := Pixel(sums, x, y)[0]/(side*side), Pixel(sums, x, y)[1]/(side*side)
		return [...]float64{mean, math.Sqrt(max(meanSquare-mean*mean, 0))}[c]
	})
}

func histogram(op kernels.Histogram, src *raster.Image) *raster.Image {
	counts := make([]uint32, int(src.Sample.White())+1)
	for _, v := range Values(Float64(src)) {
		counts[int(v)]++
	}
	return generate(raster.Format{Width: 1, Height: 1, Channels: 1}, func(int, int, int) float64 { return float64(op.Choose(counts)) })
}
