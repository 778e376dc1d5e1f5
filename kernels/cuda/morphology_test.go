package cuda_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

func BenchmarkMorphology(b *testing.B) {
	dev := open(b)
	for _, kind := range []raster.Format{{Channels: 1, Sample: raster.Uint8}, {Channels: 4, Sample: raster.Uint8}, {Channels: 1, Sample: raster.Float32}} {
		kind.Width, kind.Height = 8192, 8192
		src, dst := upload(b, dev, noise(kind)), alloc(b, dev, kind)
		for _, r := range []int32{1, 15, 200} {
			var square, disk kernels.Flat
			for dy := -r; dy <= r; dy++ {
				half := int32(math.Sqrt(float64(r*r - dy*dy)))
				square.Runs, disk.Runs = append(square.Runs, kernels.Run{DY: dy, Lo: -r, Hi: r + 1}), append(disk.Runs, kernels.Run{DY: dy, Lo: -half, Hi: half + 1})
			}
			timeResident(b, dev, fmt.Sprintf("%vx%d/square%d", kind.Sample, kind.Channels, r), square, dst, src)
			timeResident(b, dev, fmt.Sprintf("%vx%d/disk%d", kind.Sample, kind.Channels, r), disk, dst, src)
		}
	}
}

func BenchmarkMinPlus(b *testing.B) {
	const n = 500_000
	dev := open(b)
	for _, sample := range []raster.Sample{raster.Int32, raster.Int64, raster.Float64} {
		src := noise(raster.Format{Width: 2 * n, Height: 1, Channels: 1, Sample: sample})
		// Without their top bits, all values are finite and not negative.
		for i := sample.Size() - 1; i < len(src.Pix); i += sample.Size() {
			src.Pix[i] &= 0x1f
		}
		dst := alloc(b, dev, raster.Format{Width: n, Height: 1, Channels: 1, Sample: sample})
		timeResident(b, dev, sample.String(), kernels.MinPlus{Split: n, Terms: kernels.Span{Hi: n}}, dst, upload(b, dev, src))
	}
}
