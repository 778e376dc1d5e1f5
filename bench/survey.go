package main

import (
	"context"
	"image"
	"slices"
	"strings"
	"time"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/raster"
)

// The surveys cross every task with every kind of picture and size.

func surveySizes() []image.Point {
	return []image.Point{{64, 64}, {1920, 1080}, {4001, 3001}, {12000, 9000}}
}

func surveyPictures() []picture {
	return []picture{gray8(), rgb8(), rgba8().withVaryingAlpha(), gray16(), float()}
}

// crossing returns a suite of the rows that cell makes. A row without work is left out.
func crossing(s suite, pictures []picture, cell func(t task, in picture) row) suite {
	all := tasks()
	// Rows with the same input belong together.
	slices.SortStableFunc(all, func(a, b task) int { return int(a.input) - int(b.input) })
	for _, size := range surveySizes() {
		for _, in := range pictures {
			for _, t := range all {
				if t.takes == nil || t.takes(in) {
					s.rows = append(s.rows, cell(t, t.picture(in.sized(size.X, size.Y))))
				}
			}
		}
	}
	s.rows = slices.DeleteFunc(s.rows, func(r row) bool { return r.work == "" })
	s.samplesRows = true
	return s
}

func hostSurvey() suite {
	return suite{open: openCPU, turn: 10 * time.Millisecond, patience: 100 * time.Millisecond, rest: 5 * time.Millisecond}
}

func cpuSurvey() suite {
	return crossing(hostSurvey(), surveyPictures(), func(t task, in picture) row {
		return hostJob(t.name(), t.job(""), in, t.peers(in, onHostPeers))
	})
}

func gpuSurvey() suite {
	// The first call of a turn also pays for the card's switch from the other process.
	s := suite{open: openGPU, turn: 4 * time.Millisecond, patience: 12 * time.Millisecond}
	return crossing(s, surveyPictures(), func(t task, in picture) row {
		return residentJob(t.name(), t.job("nearest"), in, t.peers(in, residentPeers))
	})
}

// decodedPictures are what Go's decoders return.
func decodedPictures() []picture {
	opaque := rgba8()
	opaque.Alpha = raster.Premultiplied
	return []picture{rgb8().heldIn("YCbCr"), opaque.heldIn("RGBA"), rgba8().heldIn("NRGBA").withVaryingAlpha()}
}

// goSurvey times [filter.Apply], which allocates its result.
func goSurvey() suite {
	return crossing(hostSurvey(), decodedPictures(), func(t task, in picture) row {
		plan, ok := t.job("").(planner)
		if !ok {
			return row{}
		}
		r := hostJob(t.name(), plan, in, t.peers(in, onHostPeers))
		r.ours = applied(plan)
		return r
	})
}

func applied(plan planner) entrant {
	return entrant{name: "gpuimg", prepare: func(ctx context.Context, s *session, in picture) (*runner, error) {
		f, err := plan(in)
		if err != nil {
			return nil, err
		}
		src := s.decoded(in)
		var dst image.Image
		return goRunner(func() (err error) {
			dst, err = filter.ApplyOn(ctx, s.device, src, f)
			return err
		}, func() (*raster.Image, error) { return raster.From(dst) }), nil
	}}
}

// commandSurvey times whole processes. Only OpenCV, whose start is not timed, does every task;
// on a thumbnail the start is all that there is to time, so there the peer is libvips' command alone.
func commandSurvey() suite {
	pictures := surveyPictures()
	for i, extension := range []string{".png", ".jpg", ".png", ".png", ".npy"} {
		pictures[i] = pictures[i].heldIn(extension)
	}
	return crossing(hostSurvey(), pictures, func(t task, in picture) row {
		if t.chain == "" {
			return row{}
		}
		if t.numbers {
			in.result = ".npy"
		}
		// Each side decodes, weights by alpha and encodes in its own way.
		limit := tolerance{worst: 1e4, mean: 12, white: in.Sample.White()}
		if t.numbers && in.varyingAlpha {
			limit.mean *= 4 // An array has no alpha to leave out.
		}
		var peers []entrant
		if !in.isThumbnail() {
			peers = t.peers(in, onHostPeers)
		}
		if t.vips != "" && in.holder != ".npy" {
			peers = append(peers, needingVips(vipsCommand("vips", limit, t.vips)))
		}
		for i := range peers {
			peers[i].tolerance = limit
		}
		ours := command("gpuimg", limit, func(o options, in, out string) []string { return gpuimgLine(o, "run", t.chain, in, out) })
		return row{work: t.name(), input: in, ours: ours, floor: command("cp", limit, copyLine), peers: peers}
	})
}

// vipsCommand runs an operation and its arguments, and saves as fast as libvips can or at gpuimg's quality.
func vipsCommand(name string, limit tolerance, operation string) entrant {
	words := strings.Fields(operation)
	return command(name, limit, func(o options, in, out string) []string {
		out += map[string]string{".png": vipsFastPNG, ".jpg": vipsJPEG}[out[strings.LastIndex(out, "."):]]
		return vipsLine(o, words[0], in, out, words[1:]...)
	})
}
