package sparse

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"runtime"
	"sync"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
)

// source is an operator on images of one size, read row by row: from Taps, or else from csr.
type source struct {
	PerPixel
	csr  *Matrix
	size image.Point
	// patterns is nil unless rows may be shared.
	patterns *patterns
	readers  sync.Pool
}

func (s *source) lower(g *kernels.Graph, in kernels.Value, t Target) (kernels.Value, error) {
	if t.Algo != Auto && !t.Algo.writesOut() {
		return 0, t.Algo.refuse("the weights differ from pixel to pixel")
	}
	m, err := s.plan(cmp.Or(t.Context, context.Background()), t.Algo, t.MaxBytes)
	if err != nil {
		return 0, err
	}
	return g.Add(kernels.SpMV{SparseMatrix: m, Ends: t.Ends}, in)
}

// matrix writes s out in plain CSR.
func (s *source) matrix() (*Matrix, error) {
	m, err := s.plan(context.Background(), CSR, 0)
	if err != nil {
		return nil, err
	}
	var strip kernels.Strip
	if err := m.Write(context.Background(), &strip, m.All(), runtime.GOMAXPROCS(0)); err != nil {
		return nil, err
	}
	return compact(m, &strip), nil
}

// reader is one goroutine's way into a source.
type reader struct {
	*source
	// taps holds the latest row of a CSR source, and folded the latest that met the border.
	taps, folded []kernels.Tap
	// totals is where a crowd of taps is folded.
	totals []float64
	// numbers holds the pattern numbers of the line being surveyed.
	numbers []uint16
	// seen has the first slices that Taps returned, which spares reading them again.
	seen     map[sliceID]*row
	seenTaps int
}

type sliceID struct {
	first *kernels.Tap
	len   int
}

// row is a pixel's taps and what is known of them.
type row struct {
	taps  []kernels.Tap
	count int
	// box holds every tap's offset, and (0, 0).
	box     image.Rectangle
	pattern uint16
}

// read runs job with a reader, and makes a panic in the user's Taps an error.
func (s *source) read(job func(r *reader) error) (err error) {
	r, ok := s.readers.Get().(*reader)
	if !ok {
		r = &reader{source: s, seen: map[sliceID]*row{}}
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: reading a pixel's taps panicked: %v", fault.ErrParameter, cause)
		}
		s.readers.Put(r)
	}()
	return job(r)
}

// at returns the taps of a pixel. Those of a CSR source last until the next call.
func (r *reader) at(x, y int) []kernels.Tap {
	if r.csr == nil {
		return r.Taps(x, y)
	}
	cols, vals := r.csr.row(y*r.size.X + x)
	if cap(r.taps) < len(cols) {
		r.taps = make([]kernels.Tap, len(cols))
	}
	taps, width := r.taps[:len(cols)], uint32(r.size.X)
	for k, c := range cols {
		taps[k] = kernels.Tap{DX: int32(uint32(c)%width) - int32(x), DY: int32(uint32(c)/width) - int32(y), Weight: vals[k]}
	}
	return taps
}

// eachRun calls visit for each run of pixels, in columns xs of line y, that are known to have the same taps.
func (r *reader) eachRun(xs kernels.Span, y int, visit func(run kernels.Span, found *row)) error {
	var current row
	for x, taps := xs.Lo, r.at(xs.Lo, y); x < xs.Hi; {
		if err := r.study(&current, taps); err != nil {
			return fmt.Errorf("%w: pixel %d,%d %w", fault.ErrParameter, x, y, err)
		}
		first := x
		x, taps = r.skip(current.taps, x+1, xs.Hi, y)
		visit(kernels.Span{Lo: first, Hi: x}, &current)
	}
	return nil
}

// skip returns the first pixel from x on whose taps are not the given ones, and its own.
func (r *reader) skip(same []kernels.Tap, x, end, y int) (int, []kernels.Tap) {
	// Most pixels of most operators end here, so this loop is kept bare.
	for taps := r.Taps; taps != nil && len(same) > 0 && x < end; x++ {
		if next := taps(x, y); len(next) != len(same) || &next[0] != &same[0] {
			return x, next
		}
	}
	for ; x < end; x++ {
		if next := r.at(x, y); same == nil || bytesOf(next) != bytesOf(same) {
			return x, next
		}
	}
	return end, nil
}

// Bounds on what a reader remembers, for a Taps that makes a new slice each time.
const (
	maxSeen     = 1024
	maxSeenTaps = 1 << 24
)

// study checks taps and describes them in found, which holds the row before. Its taps
// are nil unless they outlast the next call to at.
func (r *reader) study(found *row, taps []kernels.Tap) error {
	var id sliceID
	if r.csr == nil && len(taps) > 0 {
		id = sliceID{&taps[0], len(taps)}
		if known := r.seen[id]; known != nil {
			*found = *known
			return nil
		}
	}
	if found.taps != nil && bytesOf(found.taps) == bytesOf(taps) {
		r.remember(id, found, taps)
		return nil
	}
	box, err := bounds(taps, r.Reach)
	if err != nil {
		return err
	}
	*found = row{count: len(taps), box: box}
	if r.patterns != nil {
		found.pattern, found.taps = r.patterns.number(taps, r.csr != nil)
	}
	r.remember(id, found, taps)
	return nil
}

// remember notes that found describes taps, if they came from Taps.
func (r *reader) remember(id sliceID, found *row, taps []kernels.Tap) {
	if id.first == nil {
		return
	}
	found.taps = taps
	if len(r.seen) < maxSeen && r.seenTaps+len(taps) <= maxSeenTaps {
		r.seen[id], r.seenTaps = new(*found), r.seenTaps+len(taps)
	}
}

// bounds returns the box round taps and (0, 0), or an error if one is out of reach or not finite.
func bounds(taps []kernels.Tap, reach image.Point) (image.Rectangle, error) {
	var left, right, top, bottom int32
	for _, t := range taps {
		if t.Weight-t.Weight != 0 {
			return image.Rectangle{}, fmt.Errorf("has a weight of %g; give finite numbers", t.Weight)
		}
		left, right, top, bottom = min(left, t.DX), max(right, t.DX), min(top, t.DY), max(bottom, t.DY)
	}
	box := image.Rect(int(left), int(top), int(right)+1, int(bottom)+1)
	if got := reachOf(box); got.X > reach.X || got.Y > reach.Y {
		return box, fmt.Errorf("has taps that reach %d,%d, but Reach is %d,%d; raise it", got.X, got.Y, reach.X, reach.Y)
	}
	return box, nil
}

func reachOf(box image.Rectangle) image.Point {
	return image.Pt(max(-box.Min.X, box.Max.X-1), max(-box.Min.Y, box.Max.Y-1))
}
