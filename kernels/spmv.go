package kernels

import (
	"context"
	"fmt"
	"image"
	"math"
	"math/bits"
	"slices"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/parallel"
	"github.com/gpuimg/gpuimg/raster"
)

// SpMV multiplies each channel by a sparse matrix, whose row y*Width+x makes
// pixel (x, y). Package sparse builds it.
//
// Accuracy is that of [Stencil] for each row, however long it is. An empty row
// gives 0, and NaN and infinities reach only the rows that read them.
type SpMV struct {
	*SparseMatrix
	Ends
}

// Storage is the way in which a [Strip] holds its rows.
type Storage uint8

const (
	// PlainCSR gives each entry a weight and a 32-bit column.
	PlainCSR Storage = iota
	// WideCSR is the same, but a device may group the rows into blocks by their length.
	WideCSR
	// NarrowCSR is WideCSR with 16-bit columns, for entries within [NearX] and [NearY] of their pixel.
	NarrowCSR
	// SharedRows gives each row the number of a pattern of taps.
	SharedRows
)

// Limits on a [SparseMatrix].
const (
	// MaxEntries is the most entries, and rows, in any storage but [SharedRows].
	MaxEntries  = math.MaxInt32
	MaxPatterns = 1 << 16
)

// A narrow column counts from a corner that is NearX left of and NearY above the
// start of its row's segment. Each line of the image is cut into segments of Segment pixels.
const (
	Segment   = 256
	NearX     = (1<<nearShift - Segment) / 2
	NearY     = 1<<(15-nearShift) - 1
	nearShift = 10
)

// SparseMatrix describes a square matrix, and writes out any part of it on demand.
type SparseMatrix struct {
	Storage Storage
	Width   int
	// Lines describes the matrix rows that make each line, or row, of the image.
	Lines []SparseLine
	// Reach bounds how far an entry lies from its row's pixel, on each axis.
	Reach image.Point
	// Patterns and Border are for [SharedRows], whose taps may fall outside the
	// image. In the other storages the border is folded into the entries.
	Patterns [][]Tap
	Border   Border
	// Whole, if not nil, is every line, already written.
	Whole *Strip
	// WriteLine fills in line y of dst, which has room for it. It is safe for concurrent use.
	WriteLine func(dst *Strip, y int) error
	// MaxBytes bounds the matrix in host memory, and MaxDeviceBytes in a device's own.
	// A larger one is written piece by piece in every run. Zero leaves it to the device.
	MaxBytes, MaxDeviceBytes int64
	// Compiling can cancel the writing that a device does when it compiles the graph.
	Compiling context.Context
}

// SparseLine is what is known of a line before it is written.
type SparseLine struct {
	// Reads is the lines of the input that its entries lie in, and its own.
	Reads Span
	// Entries is at least their number.
	Entries int
}

// Strip is the matrix rows that make columns X of lines Y.
type Strip struct {
	X, Y Span
	// Pattern, for [SharedRows], has each line's pattern numbers. Lines may share them.
	Pattern [][]uint16
	// Start has X.Len()+1 values for each line: where each row's entries start, and where the last one's end.
	Start []int32
	// Each entry has a Weight, and a column in either Wide or Narrow. See [SparseMatrix.Columns].
	Weight []float32
	Wide   []uint32
	Narrow []uint16
}

// Starts returns the part of Start that belongs to line y.
func (s *Strip) Starts(y int) []int32 { return s.Start[(y-s.Y.Lo)*(s.X.Len()+1):][:s.X.Len()+1] }

// Columns says how the entries of pixel (x, y) name their inputs: column j<<shift+i
// is the pixel i to the right of the corner and j below it.
func (m *SparseMatrix) Columns(x, y int) (corner image.Point, shift int) {
	if m.Storage == NarrowCSR {
		return image.Pt(x/Segment*Segment-NearX, y-NearY), nearShift
	}
	return image.Point{}, bits.Len(uint(m.Width - 1))
}

// All returns every line.
func (m *SparseMatrix) All() Span { return Span{0, len(m.Lines)} }

// Entries returns at least the number of entries in the given lines, shared ones counted each time.
func (m *SparseMatrix) Entries(lines Span) (n int64) {
	for _, l := range m.Lines[lines.Lo:lines.Hi] {
		n += int64(l.Entries)
	}
	return n
}

// StripBytes returns the size of a strip of whole lines, of which none shares another's memory.
func (m *SparseMatrix) StripBytes(lines Span) int64 {
	count, width := int64(lines.Len()), int64(m.Width)
	switch m.Storage {
	case SharedRows:
		return count * (2*width + sliceBytes)
	case NarrowCSR:
		return count*4*(width+1) + 6*m.Entries(lines)
	}
	return count*4*(width+1) + 8*m.Entries(lines)
}

const sliceBytes = 24

// HeldBytes returns the host memory of m itself, before anything more is written.
func (m *SparseMatrix) HeldBytes() int64 {
	const lineBytes, tapBytes = 24, 12
	total := int64(len(m.Lines)) * lineBytes
	for _, taps := range m.Patterns {
		total += sliceBytes + int64(len(taps))*tapBytes
	}
	if m.Whole != nil {
		distinct := map[*uint16]struct{}{}
		for _, line := range m.Whole.Pattern {
			distinct[&line[0]] = struct{}{}
		}
		total += int64(len(m.Lines))*sliceBytes + 2*int64(m.Width)*int64(len(distinct))
	}
	return total
}

// Prepare makes dst the strip of those columns and lines, with room for [SparseMatrix.WriteLine]. It reuses dst's memory.
func (m *SparseMatrix) Prepare(dst *Strip, x, y Span) {
	dst.X, dst.Y = x, y
	if m.Storage == SharedRows {
		resize(&dst.Pattern, y.Len())
		for i := range dst.Pattern {
			resize(&dst.Pattern[i], x.Len())
		}
		return
	}
	resize(&dst.Start, y.Len()*(x.Len()+1))
	entries := 0
	for line := y.Lo; line < y.Hi; line++ {
		dst.Starts(line)[0] = int32(entries)
		entries += m.Lines[line].Entries
	}
	if resize(&dst.Weight, entries); m.Storage == NarrowCSR {
		resize(&dst.Narrow, entries)
	} else {
		resize(&dst.Wide, entries)
	}
}

func resize[T uint16 | uint32 | int32 | float32 | []uint16](s *[]T, n int) {
	if cap(*s) < n {
		*s = make([]T, n)
	}
	*s = (*s)[:n]
}

// Write makes dst the strip of those whole lines, on that many goroutines. dst is empty or from an earlier Write of m.
func (m *SparseMatrix) Write(ctx context.Context, dst *Strip, lines Span, threads int) error {
	if m.Whole != nil {
		*dst = Strip{X: m.Whole.X, Y: lines, Pattern: m.Whole.Pattern[lines.Lo:lines.Hi]}
		return nil
	}
	m.Prepare(dst, Span{0, m.Width}, lines)
	return parallel.For(ctx, lines.Len(), threads, func(i int) error { return m.WriteLine(dst, lines.Lo+i) })
}

// String describes the primitive in a few words.
func (s SpMV) String() string {
	storage := [...]string{
		PlainCSR: "CSR", WideCSR: "adaptive CSR", NarrowCSR: "adaptive CSR with 16-bit columns",
		SharedRows: fmt.Sprintf("adaptive CSR with shared rows (%d distinct)", len(s.Patterns)),
	}[s.Storage]
	return fmt.Sprintf("sparse product, %s, up to %d non-zeros", storage, s.Entries(s.All()))
}

// Reads returns the input rows that rows out of the result depend on.
func (s SpMV) Reads(out Span, height int) Span {
	if s.Storage == SharedRows {
		return s.Border.reads(out, s.Reach.Y, height)
	}
	var lines Span
	for _, l := range s.Lines[out.Lo:out.Hi] {
		lines = lines.Union(l.Reads)
	}
	return lines
}

func (s SpMV) output(in raster.Format, _ ...raster.Format) (raster.Format, error) {
	if s.SparseMatrix == nil || s.WriteLine == nil || s.Storage > SharedRows || s.Width != in.Width || len(s.Lines) != in.Height ||
		slices.ContainsFunc(s.Lines, func(l SparseLine) bool { return l.Reads.Len() < 1 || !s.All().Contains(l.Reads) }) {
		return in, fmt.Errorf("%w: a sparse product comes from package sparse, for images of one size", fault.ErrParameter)
	}
	return s.Ends.output(in)
}

func (s SpMV) work(in raster.Format) float64 {
	// Entries that are written out are gathered one by one.
	perEntry := 35.0
	if s.Storage == SharedRows {
		perEntry = 3
	}
	return perEntry * float64(s.Entries(s.All())) * float64(in.Channels)
}
