package cpu

import (
	"slices"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// partTaps is the most taps that are summed in float32.
const partTaps = 1024

// sharedRows runs a matrix whose rows are patterns. It loads a window of the input as float32,
// border included. Neighbouring pixels that have one pattern are then summed in the lanes of vectors.
type sharedRows struct {
	*matrix
	// A window serves that many columns, and has stride samples from line to line.
	columns, stride int
	// patterns holds each one in parts of partTaps.
	patterns [][]simd.Pattern
}

func newSharedRows(m *matrix) *sharedRows {
	reach, channels := m.op.Reach.X, m.format.Channels
	p := &sharedRows{matrix: m, columns: min(max(1024/channels, 2*reach), m.format.Width)}
	length := p.columns + 2*reach
	if m.border == kernels.Wrap {
		// A line holds the columns from the far side past its end.
		length += 2 * min(reach, m.format.Width)
	}
	p.stride = strideFor(4*length*channels) / 4
	for _, taps := range m.op.Patterns {
		parts := []simd.Pattern{simd.NewPattern(taps[:min(partTaps, len(taps))], p.stride, channels)}
		for part := range slices.Chunk(taps[min(partTaps, len(taps)):], partTaps) {
			parts = append(parts, simd.NewPattern(part, p.stride, channels))
		}
		p.patterns = append(p.patterns, parts)
	}
	return p
}

func (p *sharedRows) shape() shape {
	return shape{samples: p.columns * p.format.Channels, rows: max(32, p.op.Reach.Y), fewestRows: 4, halo: p.overlap(), cost: 8 + p.perPixel}
}

func (p *sharedRows) heldBytes() int64 {
	total := p.matrix.heldBytes()
	for _, taps := range p.op.Patterns {
		total += 3*sliceBytes + 8*int64(len(taps))
	}
	return total
}

func (p *sharedRows) scratchBytes(out rect) int64 {
	// The last four are a long pattern's totals and the border's copies.
	lines := out.y.Len() + 2*p.op.Reach.Y + 4
	return p.lineBytes(upTo(p.columns)) + floatBytes(lines, p.stride) + int64(lines+spareRows)*sliceBytes
}

func (p *sharedRows) run(s *scratch, dst view, src []view) error {
	for i := range ceil.Div(dst.x.Len(), p.columns) {
		if err := p.runWindow(s, dst.crop(rect{part(dst.x, i, p.columns), dst.y}), &src[0]); err != nil {
			return err
		}
	}
	return nil
}

func (p *sharedRows) runWindow(s *scratch, dst view, src *view) error {
	defer s.release(s.mark())
	reach, channels := p.op.Reach, p.format.Channels
	window, totals := p.loadWindow(s, rect{widen(dst.x, reach.X), widen(dst.y, reach.Y)}, src), take[float64](s, p.columns*channels)
	return p.eachLine(s, &dst, func(sums []float32, rows *strip, y int) {
		numbers := rows.Pattern[y-rows.Y.Lo][dst.x.Lo-rows.X.Lo:][:dst.x.Len()]
		at := (y-dst.y.Lo+reach.Y)*p.stride + reach.X*channels
		for x := 0; x < len(numbers); {
			n := runLength(numbers[x:])
			p.sum(sums[x*channels:], totals[:n*channels], window, p.patterns[numbers[x]], at+x*channels)
			x += n
		}
	})
}

// runLength returns how many of numbers equal the first.
func runLength(numbers []uint16) int {
	const stretch = 32
	n := 1
	for n+stretch <= len(numbers) && numbers[n] == numbers[0] &&
		string(raster.Cast[byte](numbers[n:n+stretch])) == string(raster.Cast[byte](numbers[n-1:n-1+stretch])) {
		n += stretch
	}
	for n < len(numbers) && numbers[n] == numbers[0] {
		n++
	}
	return n
}

// sum makes len(totals) samples of one pattern, adding its parts in float64.
func (p *sharedRows) sum(dst []float32, totals []float64, window []float32, parts []simd.Pattern, at int) {
	if len(parts) == 1 {
		p.SumPattern(dst, window, &parts[0], at, len(totals))
		return
	}
	clear(totals)
	for i := range parts {
		p.SumPattern(dst, window, &parts[i], at, len(totals))
		for k := range totals {
			totals[k] += float64(dst[k])
		}
	}
	for k, total := range totals {
		dst[k] = float32(total)
	}
}

// loadWindow returns part r of the input, as the border continues it.
func (p *sharedRows) loadWindow(s *scratch, r rect, src *view) []float32 {
	window, rows := take[float32](s, r.y.Len()*p.stride+simd.Overhang), p.sourceRows(s, r.y, src, nil)
	l := newLine(s, r.x, src.x.Lo, p.format.Width, p.format.Channels, p.op.Border)
	// Overhanging lanes could otherwise meet denormals, which are slow.
	clear(window[r.y.Len()*p.stride:])
	for i := range r.y.Len() {
		samples := window[i*p.stride:][:p.stride]
		if rows[i] == nil {
			clear(samples)
			continue
		}
		first := l.parts()[0]
		clear(samples[:first.to])
		clear(samples[first.to+first.n:])
		for _, piece := range l.parts() {
			p.load(samples[piece.to:][:piece.n], rows[i:], identity, piece.from)
		}
		extend(&l, samples)
	}
	return window
}
