package simd

import (
	"math"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Bilinear fills dst with rows of that many pixels, a multiple of [Lanes], interpolated in src as a
// [kernels.Affine] does at the positions (x, y). With alpha it weighs them as [Set.Load] does.
func (s *Set) Bilinear(dst []float32, columns int, src *raster.Image, x, y kernels.Coordinate, alpha Alpha) {
	rows, stride := len(dst)/(columns*src.Channels), src.Stride
	need(rows > 0 && len(dst) == rows*columns*src.Channels && columns%Lanes == 0 && src.Height > 0 && stride >= 0 && len(src.Pix) >= (src.Height-1)*stride+src.RowBytes())
	// A gather reads whole words, at offsets of 32 bits.
	if src.Width < 4 || stride > math.MaxInt32/src.Height {
		s = For(Go)
	}
	steps := func(c kernels.Coordinate) [3]int64 { return [...]int64{c.Start, c.PerColumn, c.PerRow} }
	s.bilinear[src.Sample-1][src.Channels-1][min(alpha.Channels, 1)](dst, src.Pix, stride, src.Width, src.Height, steps(x), steps(y), columns, rows, alpha.Floor)
}

type bilinearFunc func(dst []float32, src []byte, stride, width, height int, x, y [3]int64, columns, rows int, floor float32)

func bilinearsGo[T sample]() [4][2]bilinearFunc {
	return [...][2]bilinearFunc{bilinearGo[T, [1]T](), bilinearGo[T, [2]T](), bilinearGo[T, [3]T](), bilinearGo[T, [4]T]()}
}

// pixelOf lets a routine take the pixel's type, so that the number of channels is a constant.
type pixelOf[T sample] interface{ [1]T | [2]T | [3]T | [4]T }

func bilinearGo[T sample, Pixel pixelOf[T]]() (both [2]bilinearFunc) {
	for i := range both {
		both[i] = func(dst []float32, src []byte, stride, width, height int, x, y [3]int64, _, rows int, floor float32) {
			from := plane[T, Pixel]{raster.Cast[T](src), stride / sizeOf[T](), width, height, i == 1, floor}
			clear(dst)
			for row, n := 0, len(dst)/rows; row < rows; row++ {
				from.interpolate(dst[row*n:][:n], x[0]+int64(row)*x[2], y[0]+int64(row)*y[2], x[1], y[1])
			}
		}
	}
	return both
}

// plane is an image to interpolate in. Its stride is in samples.
type plane[T sample, Pixel pixelOf[T]] struct {
	samples               []T
	stride, width, height int
	weighs                bool
	floor                 float32
}

func shareOf(position int64) int32 {
	return int32(uint32(position) >> (kernels.PositionBits - kernels.ShareBits))
}

// interpolate fills a line of zeros, from the position (u, v) on in steps of (du, dv).
func (p *plane[T, Pixel]) interpolate(line []float32, u, v, du, dv int64) {
	const unit = 1.0 / (1 << kernels.ShareBits)
	var pixel Pixel
	n := len(pixel)
	for to := 0; to < len(line); to, u, v = to+n, u+du, v+dv {
		x, y := int(u>>kernels.PositionBits), int(v>>kernels.PositionBits)
		if uint(x+1) > uint(p.width) || uint(y+1) > uint(p.height) {
			continue
		}
		right, down, dst := shareOf(u), shareOf(v), line[to:to+n:to+n]
		fx, fy := float32(right)*unit, float32(down)*unit
		w00, w10, w01, w11 := (1-fx)*(1-fy), fx*(1-fy), (1-fx)*fy, fx*fy
		if right == 0 || down == 0 || uint(x) >= uint(p.width-1) || uint(y) >= uint(p.height-1) {
			p.addCorners(dst, x, y, [...]float32{w00, w10, w01, w11})
			continue
		}
		at := y*p.stride + x*n
		upper, lower := p.samples[at:at+2*n:at+2*n], p.samples[at+p.stride:at+p.stride+2*n:at+p.stride+2*n]
		weighs := n%2 == 0 && p.weighs
		if weighs {
			w00, w10, w01, w11 = w00*p.opacity(upper[n-1]), w10*p.opacity(upper[2*n-1]), w01*p.opacity(lower[n-1]), w11*p.opacity(lower[2*n-1])
		}
		mix := func(c int) {
			dst[c] = w00*float32(upper[c]) + w10*float32(upper[n+c]) + w01*float32(lower[c]) + w11*float32(lower[n+c])
		}
		// The compiler does not unroll loops.
		if n > 1 {
			mix(0)
		}
		if n > 2 {
			mix(1)
		}
		if n > 3 {
			mix(2)
		}
		if weighs {
			dst[n-1] = w00 + w10 + w01 + w11
		} else {
			mix(n - 1)
		}
	}
}

func (p *plane[T, Pixel]) opacity(alpha T) float32 {
	if float32(alpha) < p.floor {
		return p.floor
	}
	return float32(alpha)
}

// addCorners adds those of the four pixels from (left, top) on that are inside and have a weight.
func (p *plane[T, Pixel]) addCorners(sums []float32, left, top int, weights [4]float32) {
	for i, weight := range weights {
		x, y, last := left+i%2, top+i/2, len(sums)-1
		if weight == 0 || uint(x) >= uint(p.width) || uint(y) >= uint(p.height) {
			continue
		}
		pixel := p.samples[y*p.stride+x*len(sums):][:len(sums)]
		if p.weighs {
			weight *= p.opacity(pixel[last])
			sums[last] += weight
			pixel = pixel[:last]
		}
		for c, sample := range pixel {
			sums[c] += weight * float32(sample)
		}
	}
}
