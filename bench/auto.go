package main

import (
	"fmt"
	"image"
	"math"
	"time"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/sparse"
)

// place is [onHost] or [onDevice].
type place func(name string, limit tolerance, j job) entrant

func cpuAutoSuite() suite {
	return suite{open: openCPU, turn: 50 * time.Millisecond, patience: 600 * time.Millisecond, rows: autoRows(onHost)}
}

func gpuAutoSuite() suite {
	return suite{open: openGPU, turn: time.Millisecond, patience: 10 * time.Millisecond, rows: autoRows(onDevice)}
}

// family is kernels of one shape. Past these sides, direct and separable take many times as long as the FFT.
type family struct {
	name                      string
	sides                     []int
	lastDirect, lastSeparable int
	weight                    func(dx, dy, reach int) float64
}

func families() []family {
	random := func(dx, dy, reach int) float64 { return float64(100 + hash(reach+dx, reach+dy, 0)%900) }
	return []family{
		{"dense", []int{3, 7, 11, 13, 15, 17, 21, 31, 63, 255, 511}, 31, 0, random},
		{"separable", []int{3, 5, 7, 15, 31, 47, 63, 95, 127, 255, 511}, 7, 255, func(dx, dy, reach int) float64 {
			return random(dx, 0, reach) * random(0, dy, reach)
		}},
		{"disk", []int{13, 17, 25}, 25, 0, func(dx, dy, reach int) float64 {
			return min(max(float64(reach+1)-math.Hypot(float64(dx), float64(dy)), 0), 1)
		}},
		{"diagonal line", []int{31, 63, 127, 255}, 255, 0, func(dx, dy, _ int) float64 {
			return max(1-math.Abs(0.8*float64(dy)-0.6*float64(dx)), 0)
		}},
	}
}

func autoRows(on place) []row {
	var rows []row
	for _, in := range []picture{gray8(), rgba8(), float()} {
		for _, f := range families() {
			for _, side := range f.sides {
				rows = append(rows, f.row(on, in.sized(4096, 4096), side))
			}
		}
	}
	return rows
}

// row times the automatic choice beside each algorithm that has a chance.
func (f family) row(on place, in picture, side int) row {
	const firstFFT = 7
	by := func(algo sparse.Algo) planner {
		return func(picture) (filter.Filter, error) {
			k := sparse.DrawKernel(image.Pt(side/2, side/2), func(dx, dy int) float64 { return f.weight(dx, dy, side/2) })
			return filter.Convolve{Kernel: k, Normalize: true, Algo: algo}, nil
		}
	}
	copied := primitive{kernels.Formula{Color: kernels.Sample(0), Channels: in.Channels, Out: in.Sample}}
	r := row{
		work: fmt.Sprintf("%s %dx%[2]d", f.name, side), input: in, targets: []target{nearBest(1.15)},
		ours: on("auto", tolerance{}, by(sparse.Auto)), floor: on("copy", tolerance{}, copied),
	}
	for algo, runs := range [...]bool{sparse.Direct: side <= f.lastDirect, sparse.Separable: side <= f.lastSeparable, sparse.FFT: side >= firstFFT} {
		if algo := sparse.Algo(algo); runs {
			r = r.against(on(algo.String(), sameKernel(in), by(algo)))
		}
	}
	return r
}

// nearBest bounds the time by a multiple of the fastest peer's. If that runs the same primitives, only noise parts them.
func nearBest(times float64) target {
	return func(r result, _ []result) string {
		best, goal := r.fastest(""), fmt.Sprintf("%gx the best", times)
		if best.plan != "" && best.plan == r.ours.plan {
			return verdict(true, goal, "the same graph as "+best.name)
		}
		got := r.ours.time.Seconds() / best.time.Seconds()
		return verdict(got <= times, goal, ratio(got)+" "+best.name)
	}
}
