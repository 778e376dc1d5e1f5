package sparse

import (
	"context"
	"fmt"
	"image"
	"runtime"
	"slices"
	"sync"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/parallel"
	"github.com/gpuimg/gpuimg/kernels"
)

// survey is one reading of every row, which checks them and learns enough to choose a storage.
type survey struct {
	*source
	lines    []kernels.SparseLine
	maxBytes int64

	mu sync.Mutex
	// taps counts them before borders are folded in, as the time to build does.
	taps int64
	box  image.Rectangle
	// numbers has each line's pattern numbers, unless they came to more than maxBytes.
	numbers     [][]uint16
	latest      []uint16
	numberBytes int64
}

// plan surveys s and describes its matrix in the storage that suits it and the algorithm.
func (s *source) plan(ctx context.Context, algo Algo, maxBytes int64) (*kernels.SparseMatrix, error) {
	v := &survey{source: s, lines: make([]kernels.SparseLine, s.size.Y), maxBytes: maxBytes}
	if algo != CSR && !s.NoSharing {
		s.patterns, v.numbers = &patterns{numbers: map[string]uint16{}}, make([][]uint16, s.size.Y)
	}
	err := parallel.For(ctx, s.size.Y, runtime.GOMAXPROCS(0), func(y int) error {
		return s.read(func(r *reader) error { return v.line(r, y) })
	})
	if err != nil {
		return nil, err
	}
	m := &kernels.SparseMatrix{Width: s.size.X, Lines: v.lines, Reach: reachOf(v.box), MaxBytes: maxBytes, Compiling: ctx}
	area := int64(2*m.Reach.X+1) * int64(2*m.Reach.Y+1)
	if s.patterns != nil && max(m.Reach.X, m.Reach.Y) <= kernels.MaxOffset && s.patterns.pay(v.taps, s.pixels(), area) {
		v.share(m)
		return m, nil
	}
	v.writeOut(m, algo)
	return m, v.checkSize()
}

func (s *source) pixels() int64 { return int64(s.size.X) * int64(s.size.Y) }

func (v *survey) line(r *reader, y int) error {
	var box image.Rectangle
	entries, taps, sharing := 0, int64(0), v.patterns != nil && !v.patterns.full.Load()
	if sharing && r.numbers == nil {
		r.numbers = make([]uint16, v.size.X)
	}
	err := r.eachRun(kernels.Span{Hi: v.size.X}, y, func(run kernels.Span, found *row) {
		// Folding leaves a row no more entries than there are pixels.
		entries, box = entries+run.Len()*int(min(int64(found.count), v.pixels())), box.Union(found.box)
		if taps += int64(run.Len()) * int64(found.count); sharing {
			fill(r.numbers[run.Lo:run.Hi], found.pattern)
		}
	})
	if err != nil {
		return err
	}
	v.lines[y] = kernels.SparseLine{Reads: folded(kernels.Span{Lo: y + box.Min.Y, Hi: y + box.Max.Y}, v.size.Y, v.Border), Entries: entries}

	v.mu.Lock()
	defer v.mu.Unlock()
	v.taps, v.box = v.taps+taps, v.box.Union(box)
	if !sharing {
		return v.checkSize()
	}
	v.keep(y, r.numbers)
	return nil
}

// fill sets every value, of which there is at least one.
func fill(s []uint16, value uint16) {
	s[0] = value
	for n := 1; n < len(s); n *= 2 {
		copy(s[n:], s[:n])
	}
}

// keep stores a line's pattern numbers, once for neighbouring lines that have the same.
func (v *survey) keep(y int, numbers []uint16) {
	if v.numbers == nil {
		return
	}
	if bytesOf(numbers) != bytesOf(v.latest) {
		v.latest, v.numberBytes = slices.Clone(numbers), v.numberBytes+2*int64(len(numbers))
	}
	if v.numbers[y] = v.latest; v.maxBytes != 0 && v.numberBytes > v.maxBytes {
		v.numbers = nil
	}
}

// folded returns the samples of a line of n that stand at positions s, of which one is inside it.
func folded(s kernels.Span, n int, border kernels.Border) kernels.Span {
	inside := kernels.Span{Lo: max(s.Lo, 0), Hi: min(s.Hi, n)}
	switch {
	case inside == s || border == kernels.Constant || border == kernels.Nearest:
		return inside
	case border == kernels.Wrap:
		return kernels.Span{Hi: n}
	}
	return kernels.Span{Lo: max(min(s.Lo, 2*n-1-s.Hi), 0), Hi: min(max(s.Hi, 1-s.Lo), n)}
}

func (v *survey) checkSize() error {
	if max(v.taps, v.pixels()) > MaxNonZeros {
		return fmt.Errorf("%w: written out for %dx%d pixels, the matrix passes the limit of %d non-zeros; use a smaller kernel or image, or algo auto",
			fault.ErrTooLarge, v.size.X, v.size.Y, MaxNonZeros)
	}
	return nil
}

func (v *survey) share(m *kernels.SparseMatrix) {
	m.Storage, m.Patterns, m.Border = kernels.SharedRows, v.patterns.list, v.Border
	m.WriteLine = writer{v.source, m}.numberLine
	if v.numbers != nil {
		m.Whole = &kernels.Strip{X: kernels.Span{Hi: m.Width}, Y: m.All(), Pattern: v.numbers}
	}
}

func (v *survey) writeOut(m *kernels.SparseMatrix, algo Algo) {
	fold := func(reach, n int) int {
		if reach > 0 && v.Border == kernels.Wrap {
			return n - 1
		}
		return min(reach, n-1)
	}
	m.Reach = image.Pt(fold(m.Reach.X, v.size.X), fold(m.Reach.Y, v.size.Y))
	switch {
	case algo == CSR:
		m.Storage = kernels.PlainCSR
	case m.Reach.X <= kernels.NearX && m.Reach.Y <= kernels.NearY:
		m.Storage = kernels.NarrowCSR
	default:
		m.Storage = kernels.WideCSR
	}
	// A new source leaves behind the patterns, and the readers that hold on to them.
	m.WriteLine = writer{&source{PerPixel: v.PerPixel, csr: v.csr, size: v.size}, m}.writeLine
}
