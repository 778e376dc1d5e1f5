package testkit

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gpuimg/gpuimg/raster"
)

// Rand returns a generator that gives the same numbers on every run.
func Rand(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 1)) }

// Pick returns one of the choices.
func Pick[S ~[]E, E comparable](rng *rand.Rand, choices S) E { return choices[rng.IntN(len(choices))] }

// Samples returns the sample types that devices work on.
func Samples() []raster.Sample { return []raster.Sample{raster.Uint8, raster.Uint16, raster.Float32} }

// Formats returns each sample type in each arrangement of channels, at one size.
func Formats(width, height int) []raster.Format {
	var all []raster.Format
	for _, sample := range Samples() {
		for channels := 1; channels <= raster.MaxChannels; channels++ {
			for _, alpha := range []raster.Alpha{raster.NoAlpha, raster.Straight, raster.Premultiplied} {
				if alpha == raster.NoAlpha || channels%2 == 0 {
					all = append(all, raster.Format{Width: width, Height: height, Channels: channels, Sample: sample, Alpha: alpha})
				}
			}
		}
	}
	return all
}

// Draw returns an image whose samples are at(x, y, channel), rounded and clamped.
func Draw(f raster.Format, at func(x, y, c int) float64) *raster.Image {
	m, row := raster.New(f), make([]float64, f.RowSamples())
	for y := range f.Height {
		for i := range row {
			row[i] = at(i/f.Channels, y, i%f.Channels)
		}
		m.Store(row, 0, y)
	}
	return m
}

// Scene returns an image that is hard on filters: patches of noise, of black and
// of white, so that there is contrast at every scale. Alpha is opaque throughout
// in a third of scenes; in the rest it has opaque, clear, faint and noisy patches.
func Scene(rng *rand.Rand, f raster.Format) *raster.Image {
	white, opaque := f.Sample.White(), rng.IntN(3) == 0
	patchW, patchH, salt := 1+rng.IntN(f.Width), 1+rng.IntN(f.Height), rng.Uint64()
	patch := func(x, y, c int) uint64 {
		return (salt + uint64(x/patchW*7919+y/patchH*104729+c)) * 0x9e3779b97f4a7c15 >> 61
	}
	m, row := raster.New(f), make([]float64, f.RowSamples())
	for y := range f.Height {
		x := 0
		for p := range slices.Chunk(row, f.Channels) {
			for c := range p {
				p[c] = [...]float64{0, white, rng.Float64() * white, float64(rng.IntN(2)) * white}[patch(x, y, c)%4]
			}
			if last := f.Channels - 1; f.Alpha != raster.NoAlpha {
				faint := math.Floor(rng.Float64()*2.2) * white / 255
				if p[last] = [...]float64{0, faint, rng.Float64() * white, white, white, white, white, white}[patch(x, y, last)]; opaque {
					p[last] = white
				}
				for c := 0; c < last && f.Alpha == raster.Premultiplied; c++ {
					p[c] *= p[last] / white
				}
			}
			x++
		}
		m.Store(row, 0, y)
	}
	return m
}
