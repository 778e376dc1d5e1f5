package main

import (
	"context"
	"fmt"
	"slices"
	"time"
)

const bilateralRadius, ballRadius = 4, 50

func erode(shape string, radius int) string {
	return fmt.Sprintf("erode shape=%s radius=%d", shape, radius)
}

func median(radius int) string { return fmt.Sprint("median radius=", radius) }

func bilateral() string { return fmt.Sprint("bilateral radius=", bilateralRadius) }

func ballTopHat() string { return fmt.Sprint("tophat shape=ball radius=", ballRadius) }

// bilateralPeer gives a peer the radius, and the filter's default sigmas of space and colour.
func bilateralPeer(name string, limit tolerance, function string, in picture) entrant {
	return python(name, limit, function, bilateralRadius, bilateralRadius/2, in.Sample.White()/10)
}

func cpuOrderSuite() suite {
	const side = 4096
	var rows []row
	goal := twiceOrNearCopy("OpenCV")
	gray, floats := gray8().sized(side, side), float().sized(side, side)
	for _, in := range []picture{gray, rgba8().sized(side, side), floats} {
		rows = append(rows, cpuErode(in, "square", 15, goal), cpuErode(in, "disk", 15, goal), cpuMedian(in, 1, goal), cpuMedian(in, 2, goal))
		if in != floats {
			rows = append(rows, cpuMedian(in, 7, goal))
		}
	}
	for _, in := range []picture{gray, rgb8().sized(side, side), floats} {
		rows = append(rows, hostRow(bilateral(), in, []entrant{bilateralPeer("OpenCV", sameKernel(in), "opencv.bilateral", in)}, goal))
	}
	rows = slices.Concat(rows, []row{
		// At the full size, scikit-image and SciPy would take minutes.
		rollingBall(gray8().sized(720, 720)), rollingBall(gray16().sized(720, 720)),
		hostRow(erode("paraboloid", 15), gray8().sized(512, 512), []entrant{python("SciPy", exact(), "order.erode_paraboloid", 15)}),
		hostRow(median(25), gray16().sized(192, 192), []entrant{python("SciPy", exact(), "order.median", 25)}),
		hostRow(median(25), gray16().sized(side, side), nil),
	}, anySizeRows(gray))
	return suite{open: openCPU, turn: 80 * time.Millisecond, patience: 400 * time.Millisecond, rows: rows}
}

func cpuErode(in picture, shape string, radius int, targets ...target) row {
	return hostRow(erode(shape, radius), in, []entrant{python("OpenCV", exact(), "opencv.erode_"+shape, float64(radius))}, targets...)
}

// cpuMedian repeats the edge, since OpenCV's median has no other border.
func cpuMedian(in picture, radius int, goal target) row {
	peer := python("OpenCV", exact(), "opencv.median", float64(radius))
	return hostRow(median(radius)+" border=nearest", in, []entrant{peer}, goal).called(median(radius))
}

// rollingBall times the whole top hat, of which scikit-image does only the erosion.
func rollingBall(in picture) row {
	roundsDown := tolerance{counted: true, unequal: 1, worst: 1}
	r := hostRow(ballTopHat(), in, []entrant{
		python("scikit-image", roundsDown, "scikit.rolling_ball", ballRadius),
		python("scikit-image in bands", roundsDown, "scikit.rolling_ball_in_bands", ballRadius),
	}, faster(20, "scikit-image"))
	r.ours = r.ours.comparedAs(onHost("", tolerance{}, parsed(erode("ball", ballRadius))))
	return r
}

// comparedAs returns e with the output of another entrant, which is not timed.
func (e entrant) comparedAs(other entrant) entrant {
	prepare := e.prepare
	e.prepare = func(ctx context.Context, s *session, in picture) (*runner, error) {
		compared, _, err := other.warm(ctx, s, in)
		if err != nil {
			return nil, err
		}
		timed, err := prepare(ctx, s, in)
		if err == nil {
			timed.output = compared.output
		}
		return timed, err
	}
	return e
}

// anySizeRows has a small and a large element of each shape whose cost should not grow.
func anySizeRows(in picture) []row {
	const small = 15
	at := func(radius int) []row {
		rows := []row{cpuErode(in, "square", radius), hostRow(erode("paraboloid", radius), in, nil)}
		for _, degrees := range []float64{0, 45, 90} {
			peer := python("OpenCV", exact(), "opencv.erode_line", float64(radius), degrees)
			rows = append(rows, hostRow(fmt.Sprint(erode("line", radius), " angle=", degrees), in, []entrant{peer}))
		}
		return rows
	}
	// The small square is among the rows with targets, and selectRows drops this second one.
	var rows []row
	for i, large := range at(500) {
		reference := at(small)[i]
		large.targets = []target{gain(fmt.Sprint("the speed at radius ", small), reference)}
		rows = append(rows, reference, large)
	}
	return rows
}

func gpuOrderSuite() suite {
	const side = 8192
	gray := gray8().sized(side, side)
	// NPP's window is the square round gpuimg's disk.
	wider := bilateralPeer("NPP", tolerance{worst: 6, mean: 0.8}, "npp.bilateral", gray)
	rows := []row{
		gpuSquare(gray, atMost(0.25)).against(python("CuPy", exact(), "cupy.erode_square", 15)),
		gpuDisk(gray, atMost(1)), gpuMedian(gray, 1, atMost(0.15)), gpuMedian(gray, 2, atMost(0.6)), gpuMedian(gray, 7, atMost(15)),
		gpuBilateral(gray).against(wider, atMost(2.1)),
	}
	for _, in := range []picture{rgba8().sized(4096, 4096), gray16().sized(4096, 4096), float().sized(4096, 4096)} {
		rows = append(rows, gpuSquare(in), gpuDisk(in), gpuMedian(in, 2), gpuBilateral(in))
	}
	for _, chain := range []string{ballTopHat(), erode("paraboloid", ballRadius), median(25)} {
		rows = append(rows, besideCPU(chain, parsed(chain), gray16().sized(2048, 2048), exact()))
	}
	return suite{open: openGPU, turn: 5 * time.Millisecond, patience: 25 * time.Millisecond, rows: rows}
}

func gpuSquare(in picture, targets ...target) row {
	return residentRow(erode("square", 15), in, []entrant{python("NPP", exact(), "npp.erode_square", 15)}, targets...)
}

func gpuDisk(in picture, targets ...target) row {
	return residentRow(erode("disk", 15), in, []entrant{python("NPP", exact(), "npp.erode_disk", 15)}, targets...)
}

func gpuMedian(in picture, radius int, targets ...target) row {
	function := "npp.median"
	if radius > 2 {
		function += "_padded" // NPP's median with a border makes an illegal memory access at 15x15 on 8192x8192.
	}
	peer := python("NPP", exact(), function, float64(radius))
	return residentRow(median(radius)+" border=nearest", in, []entrant{peer}, targets...).called(median(radius))
}

func gpuBilateral(in picture) row {
	return besideCPU(bilateral(), parsed(bilateral()+" border=nearest"), in, sameKernel(in))
}
