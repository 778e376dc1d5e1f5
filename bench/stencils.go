package main

import (
	"fmt"
	"strings"

	"github.com/gpuimg/gpuimg/raster"
)

const cannyLow, cannyHigh = 50, 150

func grayPhotograph() picture { return gray8().showing(photograph, "gray photograph") }

func cpuStencilRows() []row {
	const side = 4096
	var rows []row
	goal := twiceOrNearCopy("OpenCV")
	for _, in := range []picture{gray8().sized(side, side), rgba8().sized(side, side), float().sized(side, side)} {
		rows = append(rows, cpuDense(in, 3, goal), cpuDense(in, 5, goal), cpuDense(in, 15, goal), cpuSobelX(in, goal), cpuSobel(in, goal))
	}
	canny := python("OpenCV Canny", tolerance{shared: 0.99}, "opencv.canny", cannyLow, cannyHigh)
	rows = append(rows, hostRow(cannyChain(), grayPhotograph().sized(side, side), []entrant{canny}, goal))
	for _, in := range []picture{gray16().sized(side, side), rgba8().sized(64, 64), rgb8().sized(4001, 3001)} {
		rows = append(rows, cpuDense(in, 5), cpuSobel(in))
	}
	in := rgb8().sized(4001, 3001)
	beside := func(chain string, limit tolerance, function string, parameters ...float64) row {
		return hostRow(chain, in, []entrant{python("OpenCV", limit, function, parameters...)})
	}
	return append(rows,
		beside("sharpen sigma=1 amount=1", rounding(in), "opencv.sharpen", 1, 1),
		beside("lens radius=8", sameKernel(in), "opencv.lens", 8),
		beside("motion length=21 angle=30", sameKernel(in), "opencv.motion", 21, 30),
		beside("edges method=log sigma=2", numbers(in, 0.05), "opencv.log", 2),
		beside("edges method=dog sigma=2", numbers(in, 0.05), "opencv.dog", 2),
		beside("gray", sameKernel(in), "opencv.gray"))
}

// gpuStencilRows repeat the edge, as [gpuBlur] does.
func gpuStencilRows() []row {
	const side = 8192
	floats, gray := float().sized(side, side), gray8().sized(side, side)
	sobel := python("NPP int16", numbers(gray, 1.01), "npp.sobel_magnitude")
	// NPP keeps nearly every ridge above the low threshold, whether or not it reaches the high one.
	canny := python("NPP", tolerance{shared: 0.99, keepsMore: true}, "npp.canny", cannyLow, cannyHigh)
	return []row{
		gpuDense(floats, 3, atMost(0.21)), gpuDense(floats, 5, atMost(0.22)), gpuDense(floats, 15, atMost(0.9)),
		gpuDense(rgba8().sized(side, side), 5), gpuDense(rgb8().sized(side, side), 5),
		residentRow("edges border=nearest", gray, []entrant{sobel}, atMost(0.15)).called("edges"),
		residentRow(cannyChain()+" border=nearest", grayPhotograph().sized(side, side), []entrant{canny}, faster(2, "NPP")).called(cannyChain()),
	}
}

func cannyChain() string {
	return fmt.Sprintf("edges method=canny low=%d high=%d", cannyLow, cannyHigh)
}

// sameKernel suits a peer that has gpuimg's weights, and differs only in rounding.
func sameKernel(in picture) tolerance {
	if in.Sample == raster.Uint8 {
		return tolerance{worst: 1.01, mean: 0.25}
	}
	return tolerance{worst: 0.01, mean: 0.005}
}

// numbers suits outputs that are not pixels, such as gradients.
func numbers(in picture, worst float64) tolerance {
	return tolerance{worst: worst, mean: worst / 2, white: in.Sample.White()}
}

// denseKernel returns a square of random positive weights that sum to one, and
// the chain that convolves with it. It has no zeros, symmetry or factors to exploit.
func denseKernel(side int) (chain string, weights []float64) {
	total := 0.0
	for i := range side * side {
		weights = append(weights, float64(100+hash(i, side, 0)%900))
		total += weights[i]
	}
	scale(weights, weights, 1/total, 0)
	rows := make([]string, side)
	for y := range rows {
		rows[y] = strings.Trim(fmt.Sprint(weights[y*side:][:side]), "[]")
	}
	return fmt.Sprintf("convolve kernel=%q", strings.Join(rows, "; ")), weights
}

func denseName(side int) string { return fmt.Sprintf("convolve %dx%[1]d", side) }

func cpuDense(in picture, side int, targets ...target) row {
	chain, weights := denseKernel(side)
	peer := python("OpenCV filter2D", sameKernel(in), "opencv.convolve", weights...)
	return hostRow(chain, in, []entrant{peer}, targets...).called(denseName(side))
}

func gpuDense(in picture, side int, targets ...target) row {
	chain, weights := denseKernel(side)
	limit, peers := sameKernel(in), []entrant(nil)
	if in.Sample == raster.Uint8 {
		limit.mean = 0.6 // It rounds down.
		peers = append(peers, python("NPP integer", limit, "npp.convolve_integer", weights...))
	}
	peers = append(peers, python("NPP", limit, "npp.convolve", weights...))
	return residentRow(chain+" border=nearest", in, peers, targets...).called(denseName(side))
}

func cpuSobelX(in picture, targets ...target) row {
	limit := numbers(in, 0.01)
	peers := []entrant{python("OpenCV Sobel", limit, "opencv.sobel_x")}
	if in.Sample == raster.Uint8 {
		peers = append(peers, python("OpenCV int16 widened", limit, "opencv.sobel_x_widened"), python("OpenCV int16", limit, "opencv.sobel_x_int16").aside())
	}
	return hostRow("edges output=x", in, peers, targets...)
}

func cpuSobel(in picture, targets ...target) row {
	limit := numbers(in, 0.01)
	peers := []entrant{python("OpenCV Sobel", limit, "opencv.sobel_magnitude")}
	if in.Sample == raster.Uint8 && in.Channels == 1 {
		peers = append(peers, python("OpenCV spatialGradient", limit, "opencv.spatial_gradient_magnitude"))
	}
	return hostRow("edges", in, peers, targets...)
}
