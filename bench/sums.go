package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sat"
)

const scanName, distanceName, squaresName = "column scan", "distance", "squared distance"

func words() picture {
	return newPicture("", 1, raster.Uint32, raster.NoAlpha).showing(noise, "uint32")
}

func sites(side int) picture { return gray8().showing(scatteredSites, "0.1% sites").sized(side, side) }

func realMasks(side int) []picture {
	in := gray8().sized(side, side)
	return []picture{in.showing(roughMask, "rough mask"), in.showing(blobMask, "blob mask")}
}

func tableOf(bits int) (work string, j job) {
	return fmt.Sprintf("table to %d bits", bits), primitive{sat.Sums{Narrow: bits == 32}}
}

func squaredDistance() job { return primitive{sat.Distance{Measure: kernels.Square}} }

// sameLength suits float32 distances, which are rounded roots of the same integers.
func sameLength() tolerance { return tolerance{counted: true, slack: 3e-7} }

func box(radius int) string { return fmt.Sprint("box radius=", radius) }

func cpuSumRows() []row {
	const side = 4096
	var rows []row
	goal := twiceOrNearCopy("OpenCV")
	for _, in := range []picture{gray8().sized(side, side), rgba8().sized(side, side)} {
		rows = append(rows, cpuTable(in, 32, goal), cpuTable(in, 64, goal), cpuBox(in, 2, goal), cpuBox(in, 50, goal), cpuBox(in, 1000))
	}
	floats := float().sized(side, side)
	rows = append(rows, cpuTable(floats, 64, goal), cpuBox(floats, 2, goal), cpuBox(floats, 50, goal))
	for _, in := range append([]picture{sites(side)}, realMasks(side)...) {
		rows = append(rows,
			hostRow(distanceName, in, []entrant{python("OpenCV", sameLength(), "opencv.distance")}, goal),
			hostJob(squaresName, squaredDistance(), in, []entrant{python("SciPy", exact(), "sums.squared_distance")}))
	}
	numpy := []entrant{python("NumPy cumsum", exact(), "sums.cumsum"), python("NumPy add by rows", exact(), "sums.add_rows")}
	rows = append(rows, hostJob(scanName, primitive{sat.Scan{}}, words().sized(side, side), numpy))
	for _, in := range []picture{rgb8().sized(4001, 3001), rgb8().sized(64, 64)} {
		rows = append(rows, cpuTable(in, 32), cpuBox(in, 2), cpuBox(in, 50))
	}
	return slices.Concat(rows, windowFilterRows(grayPhotograph().sized(side, side)), growing(func(in picture) []row {
		return []row{arrayRow("sat", false, in), arrayRow("sat", true, in), arrayRow("distance", true, in)}
	}))
}

// cpuTable is exact on float32 too: the picture's samples have 16 bits, so no float64 sum rounds.
func cpuTable(in picture, bits int, targets ...target) row {
	work, j := tableOf(bits)
	return hostJob(work, j, in, []entrant{python("OpenCV", exact(), "opencv.table", float64(bits))}, targets...)
}

func cpuBox(in picture, radius int, targets ...target) row {
	return hostRow(box(radius), in, []entrant{python("OpenCV", sameKernel(in), "opencv.box", float64(radius))}, targets...)
}

func windowFilterRows(in picture) []row {
	// OpenCV rounds each threshold to a whole level, which turns some pixels next to it.
	rounded := tolerance{counted: true, unequal: 0.01, worst: 255}
	return []row{
		hostRow("threshold method=otsu", in, []entrant{python("OpenCV", exact(), "opencv.otsu")}),
		hostRow("threshold method=sauvola radius=25 k=0.2 border=nearest", in, []entrant{python("OpenCV", rounded, "opencv.sauvola", 25, 0.2)}),
		hostRow("guided radius=8 eps=0.01", in, []entrant{python("OpenCV", sameKernel(in), "opencv.guided", 8, 0.01)}),
	}
}

// growing returns the same rows at 16 and at 160 megapixels.
func growing(rowsFor func(in picture) []row) []row {
	small, large := rowsFor(sites(4000)), rowsFor(sites(12650))
	for i := range large {
		large[i].targets = []target{inProportion(small[i])}
	}
	return slices.Concat(small, large)
}

func gpuSumRows() []row {
	const side = 8192
	gray, colour := gray8().sized(side, side), rgba8().sized(side, side)
	rows := []row{
		gpuScan(4096, 4096, 1.04), gpuScan(8192, 8192, 1.04), gpuScan(16384, 16384, 1.04), gpuScan(64, 1<<20, 1.3), gpuScan(1<<20, 64, 1.3),
		gpuTable(gray, 32).against(python("NPP", exact(), "npp.table"), atMost(0.16)),
		gpuTable(gray, 64).against(python("OpenCV on the CPU", exact(), "opencv.table", 64).aside(), atMost(0.27)),
		gpuBox(colour, 2, atMost(0.30)), gpuBox(colour, 50, atMost(0.6)),
	}
	rows = append(rows, gpuDistances(sites(side), atMost(1.5))...)
	for _, in := range realMasks(side) {
		rows = append(rows, gpuDistances(in, faster(2, "NPP"))...)
	}
	return append(rows, growing(func(in picture) []row { return []row{gpuTable(in, 64), residentRow(distanceName, in, nil)} })...)
}

func gpuScan(width, height int, copies float64) row {
	baseline := python("thread per column", exact(), "cupy.column_scan")
	return residentJob(scanName, primitive{sat.Scan{}}, words().sized(width, height), []entrant{baseline}, nearCopy(copies))
}

func gpuTable(in picture, bits int) row {
	work, j := tableOf(bits)
	return residentJob(work, j, in, nil)
}

func gpuBox(in picture, radius int, goal target) row {
	roundsDown := tolerance{worst: 1.01, mean: 0.6}
	return residentRow(box(radius)+" border=nearest", in, []entrant{python("NPP", roundsDown, "npp.box", float64(radius))}, goal).called(box(radius))
}

// gpuDistances times lengths beside NPP's, and holds the squares to those of the CPU, which its suite holds to SciPy's.
func gpuDistances(in picture, goal target) []row {
	nearly := sameLength()
	nearly.unequal, nearly.worst = 0.001, 1
	return []row{
		residentRow(distanceName, in, []entrant{python("NPP", nearly, "npp.distance")}, goal),
		besideCPU(squaresName, squaredDistance(), in, exact()),
	}
}

// onCPU returns e, prepared for the CPU whatever the suite's device.
func onCPU(e entrant) entrant {
	prepare := e.prepare
	e.prepare = func(ctx context.Context, s *session, in picture) (_ *runner, err error) {
		defer func(own kernels.Device) { s.device = own }(s.device)
		if s.device, err = openCPU(s.options); err != nil {
			return nil, err
		}
		return prepare(ctx, s, in)
	}
	return e
}
