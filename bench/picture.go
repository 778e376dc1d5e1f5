package main

import (
	"context"
	"fmt"
	"image"
	"runtime"
	"sync"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
)

// picture describes a row's input.
type picture struct {
	name string
	raster.Format
	varyingAlpha bool
	content      content
	// files, if set, makes it a folder of so many pictures, with up to the format's pixels each.
	files int
}

// content is what a picture shows. Those after noise are gray8.
type content uint8

const (
	squares        content = iota
	noise                  // in every bit of a uint32
	scatteredSites         // one pixel in a thousand is black
	photograph
	roughMask // the photograph, black where it is darker than its mean
	blobMask  // the same after a wide blur
)

func (p picture) showing(c content, name string) picture {
	p.content, p.name = c, name
	return p
}

func newPicture(name string, channels int, sample raster.Sample, alpha raster.Alpha) picture {
	return picture{name: name, Format: raster.Format{Channels: channels, Sample: sample, Alpha: alpha}}
}

func (p picture) sized(width, height int) picture {
	p.Width, p.Height = width, height
	return p
}

func (p picture) withVaryingAlpha() picture {
	p.name, p.varyingAlpha = p.name+" varying alpha", true
	return p
}

func (p picture) String() string {
	if p.files > 0 {
		return fmt.Sprintf("%d %s of up to %.2g megapixels", p.files, p.name, float64(p.Pixels())/1e6)
	}
	return fmt.Sprintf("%s %dx%d", p.name, p.Width, p.Height)
}

// draw returns a picture that needs no photograph.
func (p picture) draw() *raster.Image {
	switch p.content {
	case noise:
		return scatter(p.Format, func(random uint64) uint32 { return uint32(random) })
	case scatteredSites:
		return scatter(p.Format, func(random uint64) uint8 { return 255 * uint8(min(random%1000, 1)) })
	default:
		return p.drawSquares()
	}
}

// scatter returns an image whose samples are independent.
func scatter[T raster.Number](f raster.Format, sample func(random uint64) T) *raster.Image {
	m := raster.New(f)
	inBands(f.Height, func(top, bottom int) {
		for y := top; y < bottom; y++ {
			row := raster.Samples[T](m, y)
			for x := range row {
				row[x] = sample(hash(x, y, 0))
			}
		}
	})
	return m
}

// drawSquares returns a sum of random squares of sides 1, 8, 64 and 512. With edges at
// every scale, a filter of the wrong size gives a visibly different output.
func (p picture) drawSquares() *raster.Image {
	return fill(p.Format, func(row []float64, y int) {
		for x := range p.Width {
			// Each channel has 16 bits, which hold the sum of four 14-bit values.
			const lanes = 0x3fff_3fff_3fff_3fff
			var sums uint64
			for shift := 0; shift <= 9; shift += 3 {
				sums += hash(x>>shift, y>>shift, shift) & lanes
			}
			for c := range p.Channels {
				row[x*p.Channels+c] = float64(uint16(sums>>(16*c))) * 0x1p-16
			}
			if p.Alpha != raster.NoAlpha && !p.varyingAlpha {
				row[(x+1)*p.Channels-1] = 1
			}
		}
	})
}

// develop returns a picture that is made from the photograph.
func (p picture) develop(ctx context.Context, photo *image.Gray) (*raster.Image, error) {
	m := p.tile(photo)
	if p.content == photograph {
		return m, nil
	}
	var total int64
	for _, v := range m.Pix {
		total += int64(v)
	}
	var mask filter.Filter = filter.Threshold{Value: float64(total) / float64(p.Pixels())}
	if p.content == blobMask {
		mask = filter.Chain{filter.Gaussian{Sigma: 50}, mask}
	}
	prog, err := filter.Compile(cpu.New(cpu.Options{}), p.Format, mask)
	if err != nil {
		return nil, err
	}
	defer prog.Close()
	dst := raster.New(p.Format)
	return dst, prog.Run(ctx, dst, m)
}

// tile returns the gray of a photograph's middle, mirrored where p is larger.
func (p picture) tile(photo *image.Gray) *raster.Image {
	mirror := func(i, size, photoSize int) int {
		i = (i + max(photoSize-size, 0)/2) % (2 * photoSize)
		return min(i, 2*photoSize-1-i)
	}
	return fill(p.Format, func(row []float64, y int) {
		src := photo.Pix[mirror(y, p.Height, photo.Rect.Dy())*photo.Stride:]
		for x := range row {
			row[x] = float64(src[mirror(x, p.Width, photo.Rect.Dx())]) / 255
		}
	})
}

func hash(x, y, seed int) uint64 {
	h := uint64(x)<<32 | uint64(y)<<4 | uint64(seed)
	for range 3 {
		h = (h ^ h>>32 + 1) * 0x9e3779b97f4a7c15
	}
	return h ^ h>>32
}

// fill returns an image whose rows paint sets, on a scale where white is 1.
func fill(f raster.Format, paint func(row []float64, y int)) *raster.Image {
	m := raster.New(f)
	inBands(f.Height, func(top, bottom int) {
		row := make([]float64, f.RowSamples())
		for y := top; y < bottom; y++ {
			paint(row, y)
			switch f.Sample {
			case raster.Uint8:
				scale(raster.Samples[uint8](m, y), row, f.Sample.White(), 0.5)
			case raster.Uint16:
				scale(raster.Samples[uint16](m, y), row, f.Sample.White(), 0.5)
			default:
				scale(raster.Samples[float32](m, y), row, 1, 0)
			}
		}
	})
	return m
}

// loadPremultiplied reads row y of m on a scale where white is 1.
func loadPremultiplied(row []float64, m *raster.Image, y int) {
	switch unit := 1 / m.Sample.White(); m.Sample {
	case raster.Uint8:
		scale(row, raster.Samples[uint8](m, y), unit, 0)
	case raster.Uint16:
		scale(row, raster.Samples[uint16](m, y), unit, 0)
	default:
		scale(row, raster.Samples[float32](m, y), unit, 0)
	}
	if m.Alpha != raster.Straight {
		return
	}
	for alpha := m.Channels - 1; alpha < len(row); alpha += m.Channels {
		for c := 1; c < m.Channels; c++ {
			row[alpha-c] *= row[alpha]
		}
	}
}

func scale[To, From raster.Number](dst []To, src []From, factor, offset float64) {
	for i, v := range src {
		dst[i] = To(float64(v)*factor + offset)
	}
}

// inBands shares rows 0 to n-1 among all threads.
func inBands(n int, work func(top, bottom int)) {
	bands := min(runtime.GOMAXPROCS(0), n)
	var wg sync.WaitGroup
	for i := 1; i < bands; i++ {
		wg.Go(func() { work(i*n/bands, (i+1)*n/bands) })
	}
	work(0, n/bands)
	wg.Wait()
}
