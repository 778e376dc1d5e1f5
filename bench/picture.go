package main

import (
	"context"
	"fmt"
	"image"
	"image/color"
	"runtime"
	"strings"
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
	// sharedStraight gives peers the colour as it is, and not multiplied by alpha.
	sharedStraight bool
	content        content
	// holder, if set, is the Go type or the file's extension that holds it; result is
	// the extension of a command's output, if that is another.
	holder, result string
	// files, if set, makes it a folder of so many pictures, with up to the format's pixels each.
	files int
}

// content is what a picture shows. Sites and masks are gray8.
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

func (p picture) heldIn(holder string) picture {
	p.holder = holder
	if p.isFile() {
		p.name += holder
	} else {
		p.name = "image." + holder
	}
	return p
}

func (p picture) isThumbnail() bool { return p.Pixels() <= 64*64 }

func (p picture) isFile() bool { return strings.HasPrefix(p.holder, ".") }

// pixelsOnly returns p without what does not change its samples.
func (p picture) pixelsOnly() picture {
	p.sharedStraight, p.result = false, ""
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
			sums := squaresAt(x, y)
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
func (p picture) develop(ctx context.Context, photo *image.NRGBA) (*raster.Image, error) {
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

// tile returns a photograph's middle, mirrored where p is larger, or all of it as a thumbnail.
// Deeper samples get noise
// below its 8 bits, and varying alpha is that of [picture.drawSquares].
func (p picture) tile(photo *image.NRGBA) *raster.Image {
	step := 1
	if p.isThumbnail() {
		step = photo.Rect.Dy() / p.Height
	}
	mirror := func(i, size, photoSize int) int {
		i, size = i*step, size*step
		i = (i + max(photoSize-size, 0)/2) % (2 * photoSize)
		return min(i, 2*photoSize-1-i)
	}
	return fill(p.Format, func(row []float64, y int) {
		src := photo.Pix[mirror(y, p.Height, photo.Rect.Dy())*photo.Stride:]
		for x := range p.Width {
			rgb, pixel := src[4*mirror(x, p.Width, photo.Rect.Dx()):][:3], row[x*p.Channels:][:p.Channels]
			if p.Colors() == 1 {
				rgb = []byte{color.GrayModel.Convert(color.RGBA{rgb[0], rgb[1], rgb[2], 255}).(color.Gray).Y}
			}
			for c, v := range rgb {
				pixel[c] = float64(v) / 255
				if p.Sample != raster.Uint8 {
					pixel[c] = (float64(v) + float64(hash(x, y, c)&255)/256) / 256
				}
			}
			if p.Alpha != raster.NoAlpha {
				pixel[p.Channels-1] = p.alpha(x, y)
			}
		}
	})
}

func (p picture) alpha(x, y int) float64 {
	if !p.varyingAlpha {
		return 1
	}
	return float64(uint16(squaresAt(x, y)>>(16*(p.Channels-1)))) * 0x1p-16
}

// squaresAt has 16 bits for each channel, which hold the sum of four 14-bit values.
func squaresAt(x, y int) (sums uint64) {
	const lanes = 0x3fff_3fff_3fff_3fff
	for shift := 0; shift <= 9; shift += 3 {
		sums += hash(x>>shift, y>>shift, shift) & lanes
	}
	return sums
}

// subsample returns RGB as JPEG holds it, in 4:2:0.
func subsample(m *raster.Image) *image.YCbCr {
	planes := image.NewYCbCr(m.Bounds(), image.YCbCrSubsampleRatio420)
	for y := range m.Height {
		for x, row := 0, m.Row(y); x < m.Width; x++ {
			c := planes.COffset(x, y)
			planes.Y[planes.YOffset(x, y)], planes.Cb[c], planes.Cr[c] = color.RGBToYCbCr(row[3*x], row[3*x+1], row[3*x+2])
		}
	}
	return planes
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
