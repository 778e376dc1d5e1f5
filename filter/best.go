package filter

import (
	"fmt"
	"image"
	"math"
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

// Best returns up to n peaks of the scores that [Match] made, from the highest down to
// least, and in reading order among equals. A peak within half the template's width and
// height of a higher one is left out.
func Best(scores image.Image, template image.Point, n int, least float32) ([]Hit, error) {
	m, ok := scores.(*raster.Image)
	if !ok || m.Validate() != nil || m.Channels != 1 || m.Sample != raster.Float32 {
		return nil, fmt.Errorf("%w: scores are one channel of float32, as Match gives them", fault.ErrParameter)
	}
	s := peakSearch{
		scores: m, apart: image.Pt(max(template.X/2, 1), max(template.Y/2, 1)),
		none: math.Nextafter32(least, -math.MaxFloat32), rows: make([]Hit, m.Height), taken: map[image.Point]image.Point{},
	}
	for y := range s.rows {
		s.scan(y)
	}
	var found []Hit
	for len(found) < n {
		best := s.rows[0]
		for _, h := range s.rows {
			if h.Score > best.Score {
				best = h
			}
		}
		if !(best.Score > s.none) {
			break
		}
		// A row's peak may have been overtaken since it was found.
		if !s.isTaken(best.At) {
			s.taken[s.cell(best.At)], found = best.At, append(found, Hit{best.At.Add(m.Origin), best.Score})
		}
		s.scan(best.At.Y)
	}
	return found, nil
}

type peakSearch struct {
	scores *raster.Image
	apart  image.Point
	// none is the greatest score that is too low.
	none float32
	// rows holds the best peak of each row that was free when the row was scanned.
	rows []Hit
	// taken holds the places found, by cell. A cell is too small for two.
	taken map[image.Point]image.Point
}

func (s *peakSearch) scan(y int) {
	best := Hit{Score: s.none}
	for x, v := range raster.Samples[float32](s.scores, y) {
		if v > best.Score && s.isPeak(x, y, v) && !s.isTaken(image.Pt(x, y)) {
			best = Hit{image.Pt(x, y), v}
		}
	}
	s.rows[y] = best
}

func (s *peakSearch) isPeak(x, y int, v float32) bool {
	for row := max(y-1, 0); row < min(y+2, s.scores.Height); row++ {
		if slices.Max(raster.Samples[float32](s.scores, row)[max(x-1, 0):min(x+2, s.scores.Width)]) > v {
			return false
		}
	}
	return true
}

func (s *peakSearch) cell(p image.Point) image.Point {
	return image.Pt(p.X/(s.apart.X+1), p.Y/(s.apart.Y+1))
}

func (s *peakSearch) isTaken(p image.Point) bool {
	cell := s.cell(p)
	for i := range 9 {
		q, ok := s.taken[cell.Add(image.Pt(i%3-1, i/3-1))]
		if d := p.Sub(q); ok && max(d.X, -d.X) <= s.apart.X && max(d.Y, -d.Y) <= s.apart.Y {
			return true
		}
	}
	return false
}
