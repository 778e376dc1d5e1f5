package main

import (
	"context"
	"fmt"
	"image"
	"time"

	"github.com/disintegration/imaging"

	"github.com/gpuimg/gpuimg/effects"
	"github.com/gpuimg/gpuimg/raster"
)

// effectsSuite times the public calls of package effects beside imaging's, each with the image that it allocates.
func effectsSuite() suite {
	var rows []row
	for _, size := range []struct {
		width, height int
		times         float64
	}{{4096, 4096, 30}, {4001, 3001, 30}, {64, 64, 5}} {
		for _, in := range append(decodedPictures(), rgba8().heldIn("NRGBA")) {
			in = in.sized(size.width, size.height)
			for _, sigma := range sigmas() {
				rows = append(rows, effectRow(fmt.Sprint("Blur ", sigma), in, sigma, effects.Blur, imaging.Blur, faster(size.times, "imaging")))
			}
			if size.width != 4096 {
				rows = append(rows, otherEffectRows(in)...)
			}
		}
	}
	return suite{open: openCPU, turn: 200 * time.Millisecond, patience: time.Second, rows: rows}
}

func otherEffectRows(in picture) []row {
	sobel := [9]float64{-1, 0, 1, -2, 0, 2, -1, 0, 1}
	var binomial [25]float64
	for i := range binomial {
		taps := [...]float64{1, 4, 6, 4, 1}
		binomial[i] = taps[i/5] * taps[i%5]
	}
	return []row{
		effectRow("Sharpen 1", in, 1, effects.Sharpen, imaging.Sharpen),
		effectRow("Convolve3x3 Abs", in, sobel, with(effects.Convolve3x3, effects.ConvolveOptions{Abs: true}), with(imaging.Convolve3x3, imaging.ConvolveOptions{Abs: true})),
		effectRow("Convolve5x5 Normalize", in, binomial, with(effects.Convolve5x5, effects.ConvolveOptions{Normalize: true}), with(imaging.Convolve5x5, imaging.ConvolveOptions{Normalize: true})),
	}
}

// effectParameter is a sigma or a kernel.
type effectParameter interface {
	float64 | [9]float64 | [25]float64
}

type effectCall[P effectParameter] func(image.Image, P) *image.NRGBA

func with[P effectParameter](convolve func(image.Image, P, *effects.ConvolveOptions) *image.NRGBA, options effects.ConvolveOptions) effectCall[P] {
	return func(img image.Image, kernel P) *image.NRGBA { return convolve(img, kernel, &options) }
}

func effectRow[P effectParameter](work string, in picture, parameter P, ours, theirs effectCall[P], targets ...target) row {
	limit := tolerance{worst: 1.001, mean: 0.25}
	if in.varyingAlpha {
		// Blur's bound is 2. Sharpen can raise alpha, and with it the premultiplied difference.
		limit.worst = 3
	}
	calling := func(name string, call effectCall[P]) entrant {
		return entrant{name, limit, func(_ context.Context, s *session, p picture) (*runner, error) {
			src := s.decoded(p)
			var out *image.NRGBA
			return goRunner(func() error {
				out = call(src, parameter)
				return nil
			}, func() (*raster.Image, error) { return raster.From(out) }), nil
		}}
	}
	return row{work, in, calling("gpuimg", ours), copyFloor(parsed(blur(0)), hostCopy), []entrant{calling("imaging", theirs)}, targets}
}
