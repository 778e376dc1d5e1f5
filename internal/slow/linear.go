package slow

import (
	"math"
	"slices"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Entry is one non-zero of a [Matrix].
type Entry struct {
	Col    int
	Weight float64
}

// Matrix lists the entries of each row.
type Matrix [][]Entry

// Gaussian returns the matrix that blurs a line of n samples by a Gaussian cut
// at 8 sigma, where float64 can hardly tell it from the untruncated one.
func Gaussian(sigma float64, border kernels.Border, n int) Matrix {
	reach := int(8 * sigma)
	taps, sum := make(kernels.Taps, 2*reach+1), 0.0
	for k := range taps {
		if taps[k] = 1; k != reach {
			taps[k] = math.Exp(-0.5 * math.Pow(float64(k-reach)/sigma, 2))
		}
		sum += taps[k]
	}
	for k := range taps {
		taps[k] /= sum
	}
	return Sliding(taps, border, n)
}

// Sliding returns the matrix that correlates a line of n samples with taps.
func Sliding(taps kernels.Taps, border kernels.Border, n int) Matrix {
	m := make(Matrix, n)
	place := make([]int, n) // where each column stands in the current row, plus one
	all := 0.0
	for _, w := range taps {
		all += w
	}
	for i := range m {
		for k, w := range taps {
			col := border.Index(i+k-taps.Reach(), n)
			if col < 0 {
				continue
			}
			if place[col] == 0 {
				m[i] = append(m[i], Entry{Col: col})
				place[col] = len(m[i])
			}
			m[i][place[col]-1].Weight += w
		}
		inside := 0.0
		for _, e := range m[i] {
			place[e.Col], inside = 0, inside+e.Weight
		}
		for k := 0; k < len(m[i]) && border == kernels.Renormalize; k++ {
			m[i][k].Weight *= all / inside
		}
	}
	return m
}

func bandMatrix(b *kernels.BandMatrix) Matrix {
	m := make(Matrix, len(b.Rows))
	for i := range m {
		first, weights := b.Row(i)
		for k, w := range weights {
			m[i] = append(m[i], Entry{(first + k + b.Cols) % b.Cols, float64(w)})
		}
	}
	return m
}

// Product multiplies src by x along rows and by y along columns.
func Product(src *raster.Image, x, y Matrix, ends kernels.Ends) *raster.Image {
	return between(ends, src, func(m *raster.Image) *raster.Image { return transposedProduct(transposedProduct(m, x), y) })
}

// PerPixel weighs the neighbours of each pixel by that pixel's own taps.
func PerPixel(src *raster.Image, taps func(x, y int) []kernels.Tap, border kernels.Border, ends kernels.Ends) *raster.Image {
	return between(ends, src, func(m *raster.Image) *raster.Image {
		return generate(m.Format, func(x, y, c int) (sum float64) {
			var all, inside float64
			for _, t := range taps(x, y) {
				w, i, j := float64(t.Weight), x+int(t.DX), y+int(t.DY)
				sum, all = sum+w*sampleAt(m, border, i, j, c), all+w
				if min(border.Index(i, m.Width), border.Index(j, m.Height)) >= 0 {
					inside += w
				}
			}
			if border == kernels.Renormalize {
				return sum * all / inside
			}
			return sum
		})
	})
}

// between applies a linear map to a Float64 copy of src, with ends on both sides of it.
func between(ends kernels.Ends, src *raster.Image, linear func(*raster.Image) *raster.Image) *raster.Image {
	m := Float64(src)
	if ends.Weigh {
		weigh(m)
	}
	if m = linear(m); ends.Unweigh {
		unweigh(m)
	}
	return m
}

// transposedProduct multiplies each row of src by a, and makes it a column.
func transposedProduct(src *raster.Image, a Matrix) *raster.Image {
	f := src.Format
	f.Width, f.Height = src.Height, len(a)
	dst := raster.New(f)
	for y := range src.Height {
		line := raster.Samples[float64](src, y)
		for i, row := range a {
			out := Pixel(dst, y, i)
			for _, e := range row {
				for c := range out {
					out[c] += e.Weight * line[e.Col*len(out)+c]
				}
			}
		}
	}
	return dst
}

func weigh(m *raster.Image) {
	last := m.Channels - 1
	for p := range slices.Chunk(Values(m), m.Channels) {
		p[last] = max(p[last], kernels.AlphaFloor)
		for c := range last {
			p[c] *= p[last]
		}
	}
}

func unweigh(m *raster.Image) {
	last := m.Channels - 1
	for p := range slices.Chunk(Values(m), m.Channels) {
		for c := range last {
			if p[c] /= p[last]; p[last] == 0 {
				p[c] = 0
			}
		}
		if p[last] < 2*kernels.AlphaFloor {
			p[last] = 0
		}
	}
}
