package main

import (
	"context"
	"image"
	"math"

	"github.com/disintegration/imaging"

	"github.com/gpuimg/gpuimg/raster"
)

// rounding suits a Gaussian that stops at 3 sigma or later and may round after each pass.
func rounding(in picture) tolerance {
	if in.Sample == raster.Uint8 {
		return tolerance{worst: 2.5, mean: 0.4}
	}
	return tolerance{worst: 0.6, mean: 0.1}
}

// truncating suits one that may round down instead, which loses half a level in each 8-bit pass.
func truncating(in picture) tolerance {
	if in.Sample == raster.Uint8 {
		return tolerance{worst: 3.5, mean: 1.5}
	}
	return rounding(in)
}

func opencvBlur(in picture, sigma float64) []entrant {
	peers := []entrant{python("OpenCV GaussianBlur", rounding(in), "opencv.gaussian", sigma)}
	if in.Sample == raster.Uint8 {
		peers = append(peers, python("OpenCV sepFilter2D", rounding(in), "opencv.gaussian_separable", sigma))
	}
	return peers
}

func nppBlur(in picture, sigma float64) []entrant {
	peers := []entrant{python("NPP", truncating(in), "npp.gaussian", sigma)}
	if in.Sample == raster.Uint8 {
		peers = append(peers, python("NPP integer", truncating(in), "npp.gaussian_integer", sigma))
	}
	return peers
}

func cupyBlur(in picture, sigma float64) entrant {
	return python("CuPy", truncating(in), "cupy.gaussian", sigma)
}

func imagingBlur(sigma float64) entrant {
	limit := rounding(rgba8())
	limit.margin = int(math.Ceil(3 * sigma)) // It drops the taps that fall outside.
	return entrant{"imaging", limit, func(_ context.Context, s *session, in picture) (*runner, error) {
		m := s.pixels(in)
		src := &image.NRGBA{Pix: m.Pix, Stride: m.Stride, Rect: image.Rect(0, 0, m.Width, m.Height)}
		dst := &raster.Image{Format: m.Format}
		return goRunner(func() error {
			blurred := imaging.Blur(src, sigma)
			dst.Pix, dst.Stride = blurred.Pix, blurred.Stride
			return nil
		}, held(dst)), nil
	}}
}
