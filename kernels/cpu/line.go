package cpu

import "github.com/gpuimg/gpuimg/kernels"

// line lays out the columns that a stencil's horizontal pass reads for one tile,
// those outside the image too.
type line struct {
	// columns is those that the line holds.
	columns  span
	channels int
	// pieces are computed from the image. There are two where the border wraps
	// round to columns far from the tile.
	pieces [2]piece
	count  int
	// copies is pairs of a sample outside the image and the one that it repeats.
	copies []int32
}

// piece is n samples that go from sample from of a source row to sample to of a line.
type piece struct{ to, from, n int }

// newLine lays out the given columns of an image of that width, whose source rows start at column left.
func newLine(s *scratch, columns span, left, width, channels int, border kernels.Border) line {
	inside := clip(columns, upTo(width))
	l := line{columns: columns, channels: channels}
	if border == kernels.Wrap && inside.Len() < width {
		for rest := columns; rest.Len() > 0; l.count++ {
			from := unwrapped(rest, width)
			l.pieces[l.count] = piece{l.at(rest.Lo), (from.Lo - left) * channels, from.Len() * channels}
			rest.Lo += from.Len()
		}
		return l
	}
	l.pieces[0], l.count = piece{l.at(inside.Lo), (inside.Lo - left) * channels, inside.Len() * channels}, 1
	if border != kernels.Constant {
		l.copies = take[int32](s, 2*(columns.Len()-inside.Len())*channels)[:0]
		l.repeat(span{Lo: columns.Lo, Hi: inside.Lo}, border, width)
		l.repeat(span{Lo: inside.Hi, Hi: columns.Hi}, border, width)
	}
	return l
}

func (l *line) repeat(outside span, border kernels.Border, width int) {
	for x := outside.Lo; x < outside.Hi; x++ {
		to, from := l.at(x), l.at(border.Index(x, width))
		for c := range l.channels {
			l.copies = append(l.copies, int32(to+c), int32(from+c))
		}
	}
}

func (l *line) parts() []piece { return l.pieces[:l.count] }

// at returns the index of the first sample of column x.
func (l *line) at(x int) int { return (x - l.columns.Lo) * l.channels }

// samplesFor returns room for a line, with zero in every sample that no piece
// covers. The sample at index aligned starts a cache line.
func samplesFor[T byte | float32](s *scratch, l *line, aligned int) []T {
	skip, first := -aligned&(cacheLine/4-1), l.pieces[0]
	samples := take[T](s, skip+l.at(l.columns.Hi))[skip:]
	clear(samples[:first.to])
	clear(samples[first.to+first.n:])
	return samples
}

// extend fills the samples outside the image from those inside.
func extend[T byte | float32](l *line, samples []T) {
	for pairs := l.copies; len(pairs) >= 2; pairs = pairs[2:] {
		samples[pairs[0]] = samples[pairs[1]]
	}
}
