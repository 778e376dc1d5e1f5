package lossless

import (
	"math"

	"github.com/gpuimg/gpuimg/internal/ceil"
)

const (
	tileBits = 5
	tileSide = 1 << tileBits
)

// The predictors that are tried, by their numbers in a file.
const (
	fromLeft     = 1
	fromAbove    = 2
	fromAverage  = 7
	fromGradient = 12
)

// evenBytes picks two channels, each with a byte of room above it.
const evenBytes = 0x00ff00ff

func tiles(pixels int) int { return ceil.Div(pixels, tileSide) }

// subtract works on each byte apart, modulo 256.
func subtract(a, b uint32) uint32 {
	const tops = 0x80808080
	return (a | tops - b&^tops) ^ (a^^b)&tops
}

// gradient returns left + above - corner, clamped to 0..255, in the even bytes.
func gradient(left, above, corner uint32) uint32 {
	const ones = 0x00010001
	biased := left&evenBytes + above&evenBytes + ones<<8 - corner&evenBytes
	return biased&(biased>>8&ones*255) | biased>>9&ones*255
}

// residuals sets dst to row less its prediction. row and above start a pixel earlier. dst may be the rest of row.
func residuals(dst, row, above []uint32, predictor uint32) {
	for x := len(dst) - 1; x >= 0; x-- {
		left, up := row[x], above[x+1]
		guess := left
		switch predictor {
		case fromAbove:
			guess = up
		case fromAverage:
			guess = left&up + (left^up)&0xfefefefe>>1
		case fromGradient:
			guess = gradient(left, up, above[x]) | gradient(left>>8, up>>8, above[x]>>8)<<8
		}
		dst[x] = subtract(row[x+1], guess)
	}
}

// choose returns the predictor that leaves least in some rows of columns x0 to x1-1.
func choose(pix []uint32, width, x0, x1, y0, y1 int) (best uint32) {
	const rowStep = 4
	var trial [tileSide]uint32
	least := math.MaxInt
	for _, predictor := range [...]uint32{fromGradient, fromAverage, fromLeft, fromAbove} {
		cost := 0
		for y := y0; y < y1; y += rowStep {
			residuals(trial[:x1-x0], pix[y*width+x0-1:], pix[(y-1)*width+x0-1:], predictor)
			for _, r := range trial[:x1-x0] {
				negative := r >> 7 & 0x01010101
				sizes := r ^ negative*255 + negative
				cost += int((sizes&evenBytes + sizes>>8&evenBytes) * 0x00010001 >> 16)
			}
		}
		if cost < least {
			best, least = predictor, cost
		}
	}
	return best
}

// predict replaces each pixel by its residual, and returns each tile's predictor in green.
// It works backwards, so that what predicts a pixel is still there.
func predict(pix []uint32, width int) []uint32 {
	height, across := len(pix)/width, tiles(width)
	predictors := make([]uint32, across*tiles(height))
	span := func(tile, pixels int) (from, to int) { return max(tile*tileSide, 1), min((tile+1)*tileSide, pixels) }
	for i := range predictors {
		x0, x1 := span(i%across, width)
		y0, y1 := span(i/across, height)
		predictors[i] = choose(pix, width, x0, x1, y0, y1) << 8
	}
	for y := height - 1; y > 0; y-- {
		row, above := pix[y*width:], pix[(y-1)*width:]
		for tile := across - 1; tile >= 0; tile-- {
			x0, x1 := span(tile, width)
			residuals(row[x0:x1], row[x0-1:], above[x0-1:], predictors[y/tileSide*across+tile]>>8)
		}
		row[0] = subtract(row[0], above[0])
	}
	const opaqueBlack = 0xff << 24
	residuals(pix[1:width], pix, pix, fromLeft)
	pix[0] = subtract(pix[0], opaqueBlack)
	return predictors
}
