package slow

import (
	"math"
	"math/cmplx"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Root returns exp(-2πi*k/n).
func Root(k, n int) complex128 { return cmplx.Rect(1, -2*math.Pi*float64(k%n)/float64(n)) }

// dft returns the transform of a line, term by term.
func dft(line []complex128, inverse bool) []complex128 {
	n := len(line)
	roots, out := make([]complex128, n), make([]complex128, n)
	for k := range roots {
		if roots[k] = Root(k, n); inverse {
			roots[k] = cmplx.Conj(roots[k]) / complex(float64(n), 0)
		}
	}
	for k := range out {
		at := 0
		for _, v := range line {
			out[k] += v * roots[at]
			if at += k; at >= n {
				at -= n
			}
		}
	}
	return out
}

// plane is rows of complex numbers.
type plane [][]complex128

func newPlane(width, height int, at func(x, y int) complex128) plane {
	p := make(plane, height)
	for y := range p {
		p[y] = make([]complex128, width)
		for x := range p[y] {
			p[y][x] = at(x, y)
		}
	}
	return p
}

func (p plane) transposed() plane {
	return newPlane(len(p), len(p[0]), func(x, y int) complex128 { return p[x][y] })
}

func (p plane) alongRows(inverse bool) plane {
	for y := range p {
		p[y] = dft(p[y], inverse)
	}
	return p
}

func (p plane) downColumns(op kernels.Fourier) plane {
	if !op.Columns {
		return p
	}
	return p.transposed().alongRows(op.Inverse).transposed()
}

// ComplexAt returns a Float64 pixel of one or two channels as a complex number.
func ComplexAt(m *raster.Image, x, y int) complex128 {
	p := Pixel(m, x, y)
	if len(p) == 1 {
		return complex(p[0], 0)
	}
	return complex(p[0], p[1])
}

func (p plane) image() *raster.Image {
	return generate(kernels.Complex(len(p[0]), len(p)), func(x, y, c int) float64 { return [...]float64{real(p[y][x]), imag(p[y][x])}[c] })
}

func fourier(op kernels.Fourier, inputs []*raster.Image) *raster.Image {
	switch src := inputs[0]; {
	case !op.Real:
		p := newPlane(src.Width, src.Height, func(x, y int) complex128 { return ComplexAt(src, x, y) })
		return p.alongRows(op.Inverse).downColumns(op).image()
	case !op.Inverse:
		return halfSpectra(op, src).downColumns(op).image()
	}
	return realInverse(op, inputs[0], inputs[1:])
}

func halfSpectra(op kernels.Fourier, src *raster.Image) plane {
	halves := make(plane, src.Height)
	for c := range src.Channels {
		p := newPlane(src.Width, src.Height, func(x, y int) complex128 { return complex(Pixel(src, x, y)[c], 0) })
		for y, row := range p.alongRows(op.Inverse) {
			halves[y] = append(halves[y], row[:src.Width/2+1]...)
		}
	}
	return halves
}

func realInverse(op kernels.Fourier, src *raster.Image, gains []*raster.Image) *raster.Image {
	half := op.Width/2 + 1
	halves := newPlane(src.Width, src.Height, func(x, y int) complex128 {
		v := ComplexAt(src, x, y)
		for _, gain := range gains {
			v *= ComplexAt(gain, x%half, y)
		}
		return v
	}).downColumns(op)
	channels := make([]plane, src.Width/half)
	for c := range channels {
		channels[c] = newPlane(op.Width, src.Height, func(x, y int) complex128 {
			if x < half {
				return halves[y][c*half+x]
			}
			return cmplx.Conj(halves[y][c*half+op.Width-x])
		}).alongRows(op.Inverse)
	}
	return generate(raster.Format{Width: op.Width, Height: src.Height, Channels: len(channels)}, func(x, y, c int) float64 { return real(channels[c][y][x]) })
}

func score(op kernels.Score, correlation, sums, squares *raster.Image, floats bool) *raster.Image {
	corner := func(table *raster.Image, x, y int) (sum float64) {
		for _, v := range Pixel(table, x, y)[:op.Channels] {
			sum += v
		}
		return sum
	}
	window := func(table *raster.Image, x, y int) float64 {
		return corner(table, x+op.Width, y+op.Height) - corner(table, x, y+op.Height) - corner(table, x+op.Width, y) + corner(table, x, y)
	}
	f := raster.Format{Width: correlation.Width - op.Width + 1, Height: correlation.Height - op.Height + 1, Channels: 1}
	return generate(f, func(x, y, _ int) float64 {
		s, q, product := window(sums, x, y), window(squares, x, y), Pixel(correlation, x+op.Width/2, y+op.Height/2)[0]
		spread := q - s*s/float64(op.Width*op.Height*op.Channels)
		if floats {
			q = corner(squares, x+op.Width, y+op.Height)
		}
		if !(spread > op.Floor+kernels.TableNoise*q) || math.IsNaN(product) {
			return 0
		}
		return min(max(product/math.Sqrt(spread), -1), 1)
	})
}
