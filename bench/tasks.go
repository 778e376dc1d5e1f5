package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuimg/gpuimg/raster"
)

// task is one filter with typical parameters, and the ways that peers do it.
type task struct {
	chain string
	// called and other stand in for a chain that is long, or for work that has none.
	called string
	other  job
	// bordered says that the chain takes a border; numbers, that its result is no picture.
	bordered, numbers bool
	input             taskInput
	takes             func(in picture) bool // nil takes all
	methods           []method
	vips              string // an operation of libvips' command, and its arguments
}

// taskInput is what a task's peers are given.
type taskInput uint8

const (
	premultipliedColour taskInput = iota // for an average
	straightColour
	mask
	drawn // squares in place of the photograph
)

// method is a peer's way of doing a task: a function of that name in bench/peers/opencv.py
// and bench/peers/npp.py, or in the module that it names for each side.
type method struct {
	function   string
	parameters []float64
	limit      func(in picture) tolerance
	// host and resident say which pictures it takes on each side. nil takes none.
	host, resident func(in picture) bool
}

type side bool

const onHostPeers, residentPeers side = false, true

func (t task) name() string { return cmp.Or(t.called, t.chain) }

func (t task) job(border string) job {
	switch {
	case t.other != nil:
		return t.other
	case t.bordered && border != "":
		return parsed(t.chain + " border=" + border)
	}
	return parsed(t.chain)
}

func (t task) picture(in picture) picture {
	in.content, in.sharedStraight = photograph, t.input == straightColour && in.varyingAlpha
	switch t.input {
	case mask:
		in.content = roughMask
	case drawn:
		in.content = squares
	}
	return in
}

func (t task) peers(in picture, s side) []entrant {
	var peers []entrant
	for _, w := range t.methods {
		takes, library, module := w.host, "OpenCV", "opencv"
		if s == residentPeers {
			takes, library, module = w.resident, "NPP", "npp"
		}
		if takes == nil || !takes(in) {
			continue
		}
		function := w.function
		if family, name, ok := strings.Cut(function, "."); ok {
			library = map[side]string{onHostPeers: "SciPy", residentPeers: "CuPy"}[s]
			module, function = family+map[side]string{onHostPeers: "_scipy", residentPeers: "_cuda"}[s], name
		}
		limit := w.limit(in)
		if s == residentPeers && in.Sample == raster.Uint8 && !limit.counted {
			limit.worst, limit.mean = limit.worst+1, limit.mean+1.1 // NPP rounds down in each pass.
		}
		switch {
		case in.sharedStraight && t.other == nil:
			limit = limit.ofColour(in)
		case in.varyingAlpha && !limit.counted:
			limit.worst, limit.mean = limit.worst+1, limit.mean+0.1 // Its input was rounded when it was multiplied by alpha.
		}
		peers = append(peers, python(library+" "+function, limit, module+"."+function, w.parameters...))
	}
	return peers
}

// ofColour returns t for a peer that filters alpha, which gpuimg copies.
func (t tolerance) ofColour(in picture) tolerance {
	if t.counted {
		t = tolerance{worst: t.worst, mean: t.worst * t.unequal}
	}
	t.white = cmp.Or(t.white, in.Sample.White())
	return t
}

func anyPicture(picture) bool    { return true }
func isBytes(in picture) bool    { return in.Sample == raster.Uint8 }
func isGray(in picture) bool     { return in.Channels == 1 }
func isGray8(in picture) bool    { return isGray(in) && isBytes(in) }
func isLevels(in picture) bool   { return in.Sample.IsLevels() }
func hasNoAlpha(in picture) bool { return in.Alpha == raster.NoAlpha }

func isOpaqueBytesOrFloats(in picture) bool { return hasNoAlpha(in) && in.Sample != raster.Uint16 }

func always(t tolerance) func(picture) tolerance { return func(picture) tolerance { return t } }

func within(worst float64) func(picture) tolerance {
	return func(in picture) tolerance { return numbers(in, worst) }
}

// everywhere is a way that both sides have for all pictures.
func everywhere(limit func(picture) tolerance, function string, parameters ...float64) method {
	return method{function, parameters, limit, anyPicture, anyPicture}
}

func (w method) taking(host, resident func(picture) bool) method {
	w.host, w.resident = host, resident
	return w
}

// tasks has every filter of the catalogue but spmv, which has suites of its own.
func tasks() []task {
	return slices.Concat(averageTasks(), orderTasks(), edgeTasks(), sumTasks(), spectralTasks(), plainTasks())
}

func averageTasks() []task {
	var all []task
	for _, sigma := range []float64{2, 20} {
		all = append(all, task{chain: blur(sigma), vips: fmt.Sprint("gaussblur ", sigma), methods: []method{
			everywhere(rounding, "gaussian", sigma),
			everywhere(rounding, "gaussian_separable", sigma).taking(isBytes, nil),
			everywhere(rounding, "gaussian_integer", sigma).taking(nil, isBytes),
		}})
	}
	for _, radius := range []int{2, 20} {
		all = append(all, task{chain: box(radius), methods: []method{everywhere(sameKernel, "box", float64(radius))}})
	}
	for _, side := range []int{3, 7} {
		chain, weights := denseKernel(side)
		all = append(all, task{chain: chain, called: denseName(side), methods: []method{
			everywhere(sameKernel, "convolve", weights...),
			everywhere(sameKernel, "convolve_integer", weights...).taking(nil, isBytes),
		}})
	}
	// The unsharp mask of a peer that does not weight by alpha differs where alpha does.
	unsharp := func(in picture) tolerance {
		if in.varyingAlpha {
			return tolerance{worst: 128, mean: 1}
		}
		return rounding(in)
	}
	all = append(all,
		task{chain: "lens radius=8", methods: []method{everywhere(sameKernel, "lens", 8)}},
		task{chain: "motion length=21 angle=30", methods: []method{everywhere(sameKernel, "motion", 21, 30)}},
		task{chain: "sharpen", input: straightColour, methods: []method{everywhere(unsharp, "sharpen", 1, 1)}},
		task{chain: "guided radius=8", methods: []method{everywhere(sameKernel, "guided", 8, 0.01).taking(isGray8, nil)}})
	for i := range all {
		all[i].bordered = true
	}
	return all
}

func orderTasks() []task {
	equal := always(exact())
	var all []task
	for _, radius := range []int{1, 2, 7} {
		w := everywhere(equal, "median", float64(radius))
		methods := []method{w}
		if radius > 2 {
			methods = []method{w.taking(isBytes, nil), everywhere(equal, "median_padded", float64(radius)).taking(nil, isGray8)}
		}
		side := 2*radius + 1
		all = append(all, task{chain: median(radius) + " border=nearest", called: median(radius), methods: methods, vips: fmt.Sprint("rank ", side, side, side*side/2)})
	}
	all = append(all,
		task{chain: erode("square", 1), methods: []method{everywhere(equal, "erode_square", 1), everywhere(equal, "erode_3x3").taking(nil, anyPicture)}},
		task{chain: erode("square", 15), methods: []method{everywhere(equal, "erode_square", 15)}},
		task{chain: erode("disk", 7), methods: []method{everywhere(equal, "erode_disk", 7)}},
		task{chain: erode("paraboloid", 15)},
		task{chain: erode("ball", 7)},
		task{chain: bilateral(), bordered: true, methods: []method{
			everywhere(sameKernel, "bilateral_by_default").taking(isOpaqueBytesOrFloats, nil),
			everywhere(always(tolerance{worst: 64, mean: 4}), "bilateral_by_default").taking(nil, hasNoAlpha),
		}})
	for _, name := range []string{"dilate", "open", "close", "tophat", "bottomhat", "morphgradient"} {
		limit := equal
		if !slices.Contains([]string{"dilate", "open", "close"}, name) {
			limit = within(0) // The peer subtracts alpha too.
		}
		all = append(all, task{chain: name + " radius=3", methods: []method{everywhere(limit, name+"_square", 3)}})
	}
	for i := range all {
		all[i].input = straightColour
	}
	return all
}

func edgeTasks() []task {
	all := []task{
		{chain: "edges", numbers: true, methods: []method{
			everywhere(within(0.01), "sobel_magnitude").taking(anyPicture, nil),
			everywhere(within(0.01), "spatial_gradient_magnitude").taking(isGray8, nil),
			everywhere(within(1.01), "sobel_magnitude").taking(nil, isGray8),
			everywhere(within(0.01), "sobel_of_floats").taking(nil, anyPicture),
		}},
		{chain: "edges method=laplacian", numbers: true, methods: []method{everywhere(within(0.01), "laplacian")}},
		{chain: "edges method=log sigma=2", numbers: true, methods: []method{everywhere(within(0.05), "log", 2)}},
		// Its blurs weight colour by alpha.
		{chain: "edges method=dog sigma=2", numbers: true, methods: []method{everywhere(within(0.1), "dog", 2).taking(hasNoAlpha, hasNoAlpha)}},
		{chain: cannyChain(), takes: isBytes, methods: []method{
			everywhere(always(tolerance{shared: 0.99}), "canny", cannyLow, cannyHigh).taking(func(in picture) bool { return !in.varyingAlpha }, nil),
			everywhere(always(tolerance{shared: 0.75, keepsMore: true}), "canny", cannyLow, cannyHigh).taking(nil, isGray),
		}},
		{chain: "edges method=canny", takes: func(in picture) bool { return !isBytes(in) }},
	}
	for i := range all {
		all[i].input, all[i].bordered = straightColour, true
	}
	return all
}

func sumTasks() []task {
	equal := always(exact())
	// OpenCV rounds each threshold to a whole level, which turns some pixels next to it.
	rounded := always(tolerance{counted: true, unequal: 0.01, worst: 255})
	nearly := sameLength()
	nearly.unequal, nearly.worst = 0.001, 1
	narrowName, narrow := tableOf(32)
	wideName, wide := tableOf(64)
	all := []task{
		{called: narrowName, other: narrow, takes: isBytes, methods: []method{
			everywhere(equal, "table", 32).taking(anyPicture, nil), everywhere(equal, "table").taking(nil, isGray),
		}},
		{called: wideName, other: wide, methods: []method{everywhere(always(tolerance{counted: true, slack: 1e-9}), "table", 64).taking(anyPicture, nil)}},
		{chain: "threshold method=otsu", takes: isLevels, methods: []method{everywhere(equal, "otsu").taking(isGray, nil)}},
		{chain: "threshold method=sauvola border=nearest", called: "threshold method=sauvola", takes: isLevels, methods: []method{
			everywhere(rounded, "sauvola", 25, 0.2).taking(isGray8, nil),
		}},
		{chain: "threshold method=fixed", methods: []method{everywhere(equal, "threshold").taking(isGray, isGray)}},
	}
	for i := range all {
		all[i].input = straightColour
	}
	return append(all,
		task{chain: distanceName, numbers: true, input: mask, takes: isGray8, methods: []method{everywhere(always(nearly), "distance")}},
		task{chain: "sdf", input: mask, takes: isGray8})
}

func spectralTasks() []task {
	work, match := matching(15)
	scaled := func(in picture) tolerance {
		limit := sameKernel(in)
		limit.worst += 0.1
		if in.varyingAlpha {
			limit.worst = 32 // Where the filter rings, the peer's colour can pass its alpha.
		}
		return limit
	}
	return []task{
		{chain: "frequency cutoff=0.05 border=wrap", called: "frequency", methods: []method{everywhere(scaled, "fourier.butterworth", 0.05)}},
		{chain: "deblur border=wrap", called: "deblur", input: straightColour, methods: []method{everywhere(scaled, "fourier.wiener", 1, 0.01)}},
		{chain: "spectrum", numbers: true, methods: []method{everywhere(always(tolerance{worst: 1e4, mean: 5, white: 1}), "fourier.spectrum").taking(isGray, isGray)}},
		{called: work, other: match, input: drawn, methods: []method{
			everywhere(always(sameScores()), "match", 15).taking(func(in picture) bool {
				// A subsampled picture no longer holds the template.
				return isOpaqueBytesOrFloats(in) && in.holder == ""
			}, nil),
		}},
	}
}

func plainTasks() []task {
	equal, nearly := always(exact()), func(in picture) tolerance { return sameKernel(in).ofColour(in) }
	// Peers place their samples, or round their weights, a little otherwise.
	resampled := always(tolerance{worst: 255, mean: 3})
	return []task{
		{chain: "gray", input: straightColour, takes: func(in picture) bool { return !isGray(in) }, methods: []method{everywhere(nearly, "gray").taking(hasNoAlpha, hasNoAlpha)}},
		{chain: "invert", input: straightColour, methods: []method{everywhere(nearly, "invert")}},
		{chain: "normalize", input: straightColour, methods: []method{everywhere(nearly, "normalize").taking(hasNoAlpha, hasNoAlpha)}},
		{chain: "fill color=white", called: "fill", methods: []method{everywhere(equal, "fill")}},
		{chain: "pixelate"},
		{chain: "crop rect=8,8,48,48", called: "crop", input: straightColour, vips: "crop 8 8 48 48", methods: []method{everywhere(equal, "crop", 8, 48)}},
		{chain: "rotate angle=90", input: straightColour, vips: "rot d270", methods: []method{everywhere(equal, "quarter_turn")}},
		{chain: "rotate angle=30", methods: []method{everywhere(resampled, "rotate", 30)}},
		{chain: "resize scale=0.25 filter=box", methods: []method{everywhere(resampled, "shrink", 0.25)}},
		{chain: "resize scale=1.5 filter=linear", methods: []method{everywhere(resampled, "enlarge", 1.5)}},
		{chain: "resize scale=0.25"},
	}
}
