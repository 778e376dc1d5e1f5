package main

import (
	"image"
	"math"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/sparse"
)

// builder makes an operator for a picture.
type builder func(in picture) (sparse.PerPixel, error)

func repeatingEdge(k sparse.Kernel) sparse.Stencil { return sparse.Centered(k, kernels.Nearest) }

func fixed(k sparse.Kernel) builder {
	return func(picture) (sparse.PerPixel, error) { return repeatingEdge(k).PerPixel() }
}

func withoutSharing(b builder) builder {
	return func(in picture) (sparse.PerPixel, error) {
		op, err := b(in)
		op.NoSharing = true
		return op, err
	}
}

// uniform returns a number above 0 and at most 1 that depends only on its arguments.
func uniform(x, y, seed int) float64 { return float64(hash(x, y, seed)>>40+1) / (1 << 24) }

// randomWeights gives every pixel a 3x3 kernel of its own.
func randomWeights(picture) (sparse.PerPixel, error) {
	return sparse.PerPixel{Reach: image.Pt(1, 1), Border: kernels.Nearest, Taps: func(x, y int) []kernels.Tap {
		taps := make([]kernels.Tap, 9)
		for k := range taps {
			taps[k] = kernels.Tap{DX: int32(k%3 - 1), DY: int32(k/3 - 1), Weight: float32(uniform(x, y, k) / 4.5)}
		}
		return taps
	}}, nil
}

// depthBlur averages over one of 256 soft disks, of radius 0 to 6, chosen by a rolling depth map.
func depthBlur(in picture) (sparse.PerPixel, error) {
	reach := image.Pt(6, 6)
	var disks [256][]kernels.Tap
	for level := range disks {
		disks[level] = sparse.DrawKernel(reach, func(dx, dy int) float64 {
			return min(max(float64(level*reach.X)/255+0.5-math.Hypot(float64(dx), float64(dy)), 0), 1)
		}).Normalized().Taps(reach)
	}
	waves := make([]float64, max(in.Width, in.Height))
	for i := range waves {
		waves[i] = math.Sin(float64(i) / 300)
	}
	return sparse.PerPixel{Reach: reach, Border: kernels.Nearest, Taps: func(x, y int) []kernels.Tap {
		return disks[int(127.5+63.75*(waves[x]+waves[y]))]
	}}, nil
}

// powerLaw has rows of up to a million random columns, from all over the picture.
// The share of rows that are longer than n falls as n to the power of -exponent.
func powerLaw(exponent float64) builder {
	return func(in picture) (sparse.PerPixel, error) {
		pixels := int(in.Pixels())
		return sparse.PerPixel{Reach: image.Pt(in.Width, in.Height), Border: kernels.Constant, Taps: func(x, y int) []kernels.Tap {
			length := 2 * exponent * math.Pow(uniform(x, y, 0), -1/exponent)
			taps := make([]kernels.Tap, min(int(length), 1e6, pixels))
			for k := range taps {
				row, gap := y*in.Width+x, pixels/len(taps)
				col := k*gap + int(hash(row, k, 1)%uint64(gap))
				taps[k] = kernels.Tap{DX: int32(col%in.Width - x), DY: int32(col/in.Width - y), Weight: float32(2 * uniform(row, k, 2) / float64(len(taps)))}
			}
			return taps
		}}, nil
	}
}
