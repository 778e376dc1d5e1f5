package main

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sparse"
)

func cpuFourierSuite() suite {
	const side = 4096
	var rows []row
	for _, in := range []picture{gray8().sized(side, side), rgba8().sized(side, side), float().sized(side, side)} {
		rows = append(rows, cpuLarge(in, 63), cpuLarge(in, 255))
	}
	for _, in := range []picture{float().sized(side, side), gray8().sized(side, side), rgb8().sized(side, side)} {
		for _, template := range []int{15, 63, 255} {
			work, j := matching(template)
			rows = append(rows, hostJob(work, j, in, []entrant{python("OpenCV", sameScores(), "opencv.match", float64(template))}, faster(2, "OpenCV")))
		}
	}
	for _, t := range transforms(side) {
		rows = append(rows, hostJob(t.op.String(), primitive{t.op}, t.in, []entrant{t.peer("SciPy", "fourier_scipy.transform")}))
	}
	for _, r := range restorations() {
		rows = append(rows, hostJob(r.work, r.job, float().sized(2048, 2048), []entrant{r.peer}))
	}
	return suite{open: openCPU, turn: 200 * time.Millisecond, patience: 2 * time.Second, rows: rows}
}

func cpuLarge(in picture, side int) row {
	r := cpuDense(in, side, fasterThanAll(2))
	_, weights := denseKernel(side)
	for _, way := range []string{"fftconvolve", "oaconvolve", "rfft2"} {
		r = r.against(python("SciPy "+way, sameKernel(in), "fourier_scipy."+way, weights...))
	}
	return r
}

func gpuFourierSuite() suite {
	const side = 8192
	floats, gray, colour := float().sized(side, side), gray8().sized(side, side), rgba8().sized(side, side)
	rows := []row{
		gpuLarge(floats, 63, atMost(0.97)), gpuLarge(floats, 255, atMost(1.5)),
		gpuLarge(gray, 63), gpuLarge(gray, 255), gpuMatch(gray, 63), gpuLarge(colour, 63), gpuLarge(colour, 255),
	}
	for _, t := range transforms(4096) {
		rows = append(rows, residentJob(t.op.String(), primitive{t.op}, t.in, []entrant{t.peer("cuFFT", "fourier_cuda.transform")}))
	}
	for _, r := range restorations() {
		rows = append(rows, besideCPU(r.work, r.job, float().sized(4096, 4096), tolerance{worst: 0.1, mean: 0.005}))
	}
	return suite{open: openGPU, turn: 5 * time.Millisecond, patience: 30 * time.Millisecond, rows: rows}
}

// gpuLarge leaves out of its comparisons the pixels that a border reaches: CuPy's is zero, and the bare product's wraps round.
func gpuLarge(in picture, side int, targets ...target) row {
	chain, weights := denseKernel(side)
	limit := sameKernel(in)
	limit.margin = side / 2
	peers := []entrant{python("CuPy", limit, "fourier_cuda.fftconvolve", weights...)}
	if in.Sample == raster.Float32 {
		peers = append(peers, python("bare cuFFT product", limit, "fourier_cuda.product", weights...))
	}
	return residentRow(chain, in, peers, targets...).called(denseName(side))
}

func gpuMatch(in picture, side int) row {
	work, j := matching(side)
	return besideCPU(work, j, in, sameScores())
}

// besideCPU holds the GPU's output to the CPU's, which its own suite holds to a peer's.
func besideCPU(work string, j job, in picture, limit tolerance) row {
	return residentJob(work, j, in, []entrant{onCPU(onHost("gpuimg on the CPU", limit, j)).aside()})
}

// matching looks for the picture's top left corner.
func matching(side int) (work string, j planner) {
	return fmt.Sprintf("match %dx%[1]d", side), func(in picture) (filter.Filter, error) {
		return filter.Match{Template: in.sized(side, side).draw()}, nil
	}
}

// sameScores allows 0.002 of a coefficient.
func sameScores() tolerance { return tolerance{worst: 0.5, mean: 0.02, white: 1} }

// transform is a forward FFT of a picture.
type transform struct {
	op kernels.Fourier
	in picture
}

// transforms has batches of about side*side points, whose lengths are powers of two, odd and prime, and squares.
func transforms(side int) []transform {
	points := newPicture("complex64", 2, raster.Float32, raster.NoAlpha)
	var batches []transform
	for _, length := range []int{256, 32768, 3375, 4099, 4096} {
		batches = append(batches, transform{kernels.Fourier{}, points.sized(length, side*side/length)})
	}
	return slices.Concat(batches, []transform{
		{kernels.Fourier{Columns: true}, points.sized(side, side)},
		{kernels.Fourier{Real: true, Columns: true}, float().sized(1920, 1080)},
		{kernels.Fourier{Real: true}, float().sized(side, side)},
		{kernels.Fourier{Real: true, Columns: true}, float().sized(side, side)},
	})
}

// peer compares spectra on the scale of the root of the number of terms. The
// worst difference is in the mean's coefficient, which is larger by that root again.
func (t transform) peer(name, function string) entrant {
	terms, axes := float64(t.in.Width), 1.0
	if t.op.Columns {
		terms, axes = float64(t.in.Pixels()), 2
	}
	return python(name, tolerance{worst: 1, mean: 0.001, white: math.Sqrt(terms)}, function, axes)
}

// restoration is a filter of the whole spectrum, and scikit-image's.
type restoration struct {
	work string
	job  job
	peer entrant
}

func restorations() []restoration {
	const cutoff, balance, iterations, side = 0.05, 0.01, 10, 15
	_, weights := denseKernel(side)
	deblur := func(d filter.Deblur) planner {
		d.PSF = sparse.Kernel{Width: side, Height: side, Weights: weights}
		return func(picture) (filter.Filter, error) { return d, nil }
	}
	// scikit-image wraps round, but for Richardson-Lucy has zeros outside, which each step carries inwards.
	limit, inside := sameKernel(float()), sameKernel(float())
	inside.margin = iterations * (side - 1)
	return []restoration{
		{
			"frequency", parsed(fmt.Sprintf("frequency cutoff=%g border=wrap", cutoff)),
			python("scikit-image", limit, "scikit.butterworth", cutoff),
		},
		{
			"deblur wiener 15x15", deblur(filter.Deblur{Balance: balance, Border: kernels.Wrap}),
			python("scikit-image", limit, "scikit.wiener", append([]float64{balance}, weights...)...),
		},
		{
			"deblur rl 15x15, 10 iterations", deblur(filter.Deblur{Method: filter.RichardsonLucy, Iterations: iterations}),
			python("scikit-image", inside, "scikit.richardson_lucy", append([]float64{iterations}, weights...)...),
		},
	}
}
