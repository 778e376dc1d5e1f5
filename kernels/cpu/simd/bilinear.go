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
	need(rows > 0 && columns%Lanes == 0 && src.Height > 0 && stride >= 0 && len(src.Pix) >= (src.Height-1)*stride+src.RowBytes())
	// A gather reads whole words, at offsets of 32 bits.
	if src.Width < 4 || stride > math.MaxInt32/src.Height {
		s = For(Go)
	}
	steps := func(c kernels.Coordinate) [3]int64 { return [...]int64{c.Start, c.PerColumn, c.PerRow} }
	s.bilinear[src.Sample-1][src.Channels-1][min(alpha.Channels, 1)](dst, src.Pix, stride, src.Width, src.Height, steps(x), steps(y), columns, rows, alpha.Floor)
}

type bilinearFunc func(dst []float32, src []byte, stride, width, height int, x, y [3]int64, columns, rows int, floor float32)

func bilinearsGo[T sample]() (all [4][2]bilinearFunc) {
	for i := range all {
		all[i] = [2]bilinearFunc{bilinearGo[T](i+1, false), bilinearGo[T](i+1, true)}
	}
	return all
}

func bilinearGo[T sample](channels int, weighs bool) bilinearFunc {
	return func(dst []float32, src []byte, stride, width, height int, x, y [3]int64, columns, rows int, floor float32) {
		from := plane[T]{raster.Cast[T](src), stride / sizeOf[T](), width, height, channels, weighs, floor}
		for row := range int64(rows) {
			u, v := x[0]+row*x[2], y[0]+row*y[2]
			for range columns {
				from.interpolate(dst[:channels], u, v)
				dst, u, v = dst[channels:], u+x[1], v+y[1]
			}
		}
	}
}

// plane is an image to interpolate in. Its stride is in samples.
type plane[T sample] struct {
	samples                         []T
	stride, width, height, channels int
	weighs                          bool
	floor                           float32
}

func shareOf(position int64) float32 {
	return float32(int32(uint32(position)>>(kernels.PositionBits-kernels.ShareBits))) / (1 << kernels.ShareBits)
}

func (p *plane[T]) interpolate(dst []float32, u, v int64) {
	x, y, fx, fy := int(u>>kernels.PositionBits), int(v>>kernels.PositionBits), shareOf(u), shareOf(v)
	w00, w10, w01, w11 := (1-fx)*(1-fy), fx*(1-fy), (1-fx)*fy, fx*fy
	if w11 == 0 || uint(x) >= uint(p.width-1) || uint(y) >= uint(p.height-1) {
		clear(dst)
		p.add(dst, x, y, w00)
		p.add(dst, x+1, y, w10)
		p.add(dst, x, y+1, w01)
		p.add(dst, x+1, y+1, w11)
		return
	}
	n, at := len(dst), y*p.stride+x*len(dst)
	upper, lower := p.samples[at:][:2*n], p.samples[at+p.stride:][:2*n]
	if p.weighs {
		w00, w10, w01, w11 = w00*p.opacity(upper[n-1]), w10*p.opacity(upper[2*n-1]), w01*p.opacity(lower[n-1]), w11*p.opacity(lower[2*n-1])
		dst[n-1] = w00 + w10 + w01 + w11
		dst = dst[:n-1]
	}
	for c := range dst {
		dst[c] = w00*float32(upper[c]) + w10*float32(upper[n+c]) + w01*float32(lower[c]) + w11*float32(lower[n+c])
	}
}

func (p *plane[T]) opacity(alpha T) float32 { return max(float32(alpha), p.floor) }

// add adds a pixel to the sums, if it is inside and has a weight.
func (p *plane[T]) add(sums []float32, x, y int, weight float32) {
	if weight == 0 || uint(x) >= uint(p.width) || uint(y) >= uint(p.height) {
		return
	}
	pixel, last := p.samples[y*p.stride+x*p.channels:][:p.channels], p.channels-1
	if p.weighs {
		weight *= p.opacity(pixel[last])
		sums[last] += weight
		pixel = pixel[:last]
	}
	for c, sample := range pixel {
		sums[c] += weight * float32(sample)
	}
}
