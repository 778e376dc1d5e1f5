package filter

import (
	"fmt"
	"image"
	"slices"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// Hit is a place where a template matches.
type Hit struct {
	// At is the template's top left corner, in the image's coordinates.
	At    image.Point
	Score float32
}

// Best returns up to n peaks of the scores that [Match] made, highest first, and
// in reading order among equals. A peak within half the template's width and
// height of a higher one is left out.
func Best(scores image.Image, template image.Point, n int) ([]Hit, error) {
	m, ok := scores.(*raster.Image)
	if !ok || m.Validate() != nil || m.Channels != 1 || m.Sample != raster.Float32 {
		return nil, fmt.Errorf("%w: scores are one channel of float32, as Match gives them", fault.ErrParameter)
	}
	s := peakSearch{scores: m, apart: image.Pt(max(template.X/2, 1), max(template.Y/2, 1)), rows: make([]Hit, m.Height)}
	s.scan(0, m.Height)
	for len(s.found) < n {
		best := s.rows[0]
		for _, h := range s.rows {
			if h.Score > best.Score {
				best = h
			}
		}
		if best.Score == noPeak {
			break
		}
		s.found = append(s.found, best)
		s.scan(best.At.Y-s.apart.Y, best.At.Y+s.apart.Y+1)
	}
	for i := range s.found {
		s.found[i].At = s.found[i].At.Add(m.Origin)
	}
	return s.found, nil
}

// noPeak is below any score.
const noPeak = -2

type peakSearch struct {
	scores *raster.Image
	apart  image.Point
	// rows holds the best peak that is left in each row.
	rows, found []Hit
}

// scan finds the best peak of each row from lo to hi-1, unless the one that it has is still free.
func (s *peakSearch) scan(lo, hi int) {
	for y := max(lo, 0); y < min(hi, s.scores.Height); y++ {
		if len(s.found) > 0 && (s.rows[y].Score == noPeak || !s.isTaken(s.rows[y].At)) {
			continue
		}
		best := Hit{Score: noPeak}
		for x, v := range raster.Samples[float32](s.scores, y) {
			if v > best.Score && s.isPeak(x, y, v) && !s.isTaken(image.Pt(x, y)) {
				best = Hit{image.Pt(x, y), v}
			}
		}
		s.rows[y] = best
	}
}

func (s *peakSearch) isPeak(x, y int, v float32) bool {
	for row := max(y-1, 0); row < min(y+2, s.scores.Height); row++ {
		if slices.Max(raster.Samples[float32](s.scores, row)[max(x-1, 0):min(x+2, s.scores.Width)]) > v {
			return false
		}
	}
	return true
}

func (s *peakSearch) isTaken(p image.Point) bool {
	for _, h := range slices.Backward(s.found) {
		if d := p.Sub(h.At); max(d.X, -d.X) <= s.apart.X && max(d.Y, -d.Y) <= s.apart.Y {
			return true
		}
	}
	return false
}
