package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gpuimg/gpuimg/raster"
)

func suites() map[string]suite {
	return map[string]suite{
		"cpu":     {open: openCPU, turn: 200 * time.Millisecond, patience: 3 * time.Second, rows: cpuRows()},
		"command": {open: openCPU, turn: time.Second, patience: 10 * time.Second, rows: commandRows()},
		"gpu":     {open: openGPU, turn: 20 * time.Millisecond, patience: 200 * time.Millisecond, rows: gpuRows()},

		"batch":  batchSuite(),
		"ladder": ladderSuite(),

		"survey-cpu":     cpuSurvey(),
		"survey-gpu":     gpuSurvey(),
		"survey-go":      goSurvey(),
		"survey-command": commandSurvey(),
		"effects":        effectsSuite(),

		"devices": devicesSuite(),

		"sparse-cpu": cpuSparseSuite(),
		"sparse-gpu": gpuSparseSuite(),

		"sums-cpu": {open: openCPU, turn: 100 * time.Millisecond, patience: 600 * time.Millisecond, rows: cpuSumRows()},
		"sums-gpu": {open: openGPU, turn: 5 * time.Millisecond, patience: 50 * time.Millisecond, rows: gpuSumRows()},

		"fft-cpu":  cpuFourierSuite(),
		"fft-gpu":  gpuFourierSuite(),
		"auto-cpu": cpuAutoSuite(),
		"auto-gpu": gpuAutoSuite(),

		"order-cpu": cpuOrderSuite(),
		"order-gpu": gpuOrderSuite(),

		"minplus-cpu": cpuMinPlusSuite(),
		"minplus-gpu": gpuMinPlusSuite(),
	}
}

func suiteNames() string { return strings.Join(slices.Sorted(maps.Keys(suites())), ", ") }

func gray8() picture  { return newPicture("gray8", 1, raster.Uint8, raster.NoAlpha) }
func rgb8() picture   { return newPicture("RGB8", 3, raster.Uint8, raster.NoAlpha) }
func rgba8() picture  { return newPicture("RGBA8", 4, raster.Uint8, raster.Straight) }
func gray16() picture { return newPicture("gray16", 1, raster.Uint16, raster.NoAlpha) }
func rgb16() picture  { return newPicture("RGB16", 3, raster.Uint16, raster.NoAlpha) }
func float() picture  { return newPicture("float32", 1, raster.Float32, raster.NoAlpha) }

// sigmas returns the sizes of Gaussian that have targets.
func sigmas() []float64 { return []float64{1, 3, 10, 50} }

func cpuRows() []row {
	var rows []row
	for _, in := range []picture{gray8(), rgb8(), rgba8(), float()} {
		for _, sigma := range sigmas() {
			r := cpuBlur(in.sized(4096, 4096), sigma, faster(2, "OpenCV"))
			if in == rgba8() {
				r = r.against(imagingBlur(sigma), faster(30, "imaging"))
			}
			rows = append(rows, r)
		}
	}
	for _, in := range []picture{
		gray16().sized(4096, 4096), rgb16().sized(4096, 4096), rgba8().withVaryingAlpha().sized(4096, 4096),
		rgb8().sized(4001, 3001), rgb8().sized(1920, 1080), rgba8().sized(64, 64),
	} {
		rows = append(rows, cpuBlur(in, 2), cpuBlur(in, 20))
	}
	for _, sigma := range []float64{1000, 10000} {
		rows = append(rows, hostRow(blur(sigma), rgba8().sized(4096, 4096), nil))
	}
	return append(rows, cpuStencilRows()...)
}

func cpuBlur(in picture, sigma float64, targets ...target) row {
	return hostRow(blur(sigma), in, opencvBlur(in, sigma), targets...)
}

func commandRows() []row {
	var rows []row
	for _, sigma := range []float64{2, 20} {
		rows = append(rows, commandRow(fmt.Sprint("blur --sigma ", sigma), ".png", []entrant{
			vipsBlur("vips default", sigma, ""),
			vipsBlur("vips fast", sigma, vipsFastPNG),
		}, faster(2, "vips"), noLargerFile(), memoryUnder(100)))
	}
	for _, sigma := range []float64{2, 20} {
		rows = append(rows, jpegRow(sigma, "", vipsJPEG))
	}
	// At this quality both keep all the colour.
	rows = append(rows, jpegRow(2, " --quality 95", "[Q=95]"))
	for _, extension := range []string{".png", ".tif"} {
		r := commandRow("blur --sigma 20", extension, nil, memoryUnder(300))
		r.input.name, r.input.Width, r.input.Height = mirrored+r.input.name, 14600, 11000
		rows = append(rows, r)
	}
	// vips sobel is no peer: it adds |x| and |y| and clips, which makes another picture to compress.
	return append(rows, commandRow("edges", ".png", nil))
}

func jpegRow(sigma float64, flags, saveOptions string) row {
	peers := []entrant{vipsBlur("vips", sigma, saveOptions)}
	return commandRow(fmt.Sprint("blur --sigma ", sigma, flags), ".jpg", peers, faster(2, "vips"), noLargerFile(), memoryUnder(100))
}

func gpuRows() []row {
	const side = 8192
	var opaque, varying, gray, rgb, floats []row
	for i, sigma := range sigmas() {
		reference := gpuBlur(rgba8().sized(side, side), sigma, atMost([]float64{0.30, 0.35, 0.65, 0.9}[i]))
		likeRGBA := perByte(1.5, reference)
		opaque = append(opaque, withCuPy(reference, sigma))
		varying = append(varying, gpuBlur(rgba8().withVaryingAlpha().sized(side, side), sigma, faster(2, "NPP")))
		gray = append(gray, gpuBlur(gray8().sized(side, side), sigma, likeRGBA))
		rgb = append(rgb, gpuBlur(rgb8().sized(side, side), sigma, likeRGBA))
		r := gpuBlur(float().sized(side, side), sigma, atMost([]float64{0.22, 0.5, 1.2, 1.5}[i]))
		floats = append(floats, withCuPy(r, sigma))
	}
	transfers := cpuBlur(rgba8().sized(side, side), 3, atMost(20)).
		against(python("CuPy", truncating(rgba8()), "cupy.gaussian_from_host", 3))
	transfers.work += ", slice to slice"
	return slices.Concat(opaque, []row{transfers}, varying, gray, rgb, floats, gpuStencilRows())
}

// withCuPy adds CuPy at one sigma only: it takes seconds to compile each size of kernel, and is slower than NPP.
func withCuPy(r row, sigma float64) row {
	if sigma != 3 {
		return r
	}
	return r.against(cupyBlur(r.input, sigma))
}

// gpuBlur repeats the edge, since NPP has no other border.
func gpuBlur(in picture, sigma float64, targets ...target) row {
	return residentRow(blur(sigma)+" border=nearest", in, nppBlur(in, sigma), targets...)
}

func blur(sigma float64) string { return fmt.Sprintf("blur sigma=%g", sigma) }
