package cpu

import "github.com/gpuimg/gpuimg/kernels"

// line lays out the columns that a stencil reads for one tile, those outside the image too.
type line struct {
	// columns is those that the line holds.
	columns  span
	channels int
	// pieces are computed from the image. Columns that the border repeats, and that
	// are not among the line's own, are pieces past its end.
	pieces [3]piece
	count  int
	// size counts the samples, those past the end too.
	size int
	// copies is pairs of a sample outside the image and the one that it repeats.
	copies []int32
}

// piece is n samples that go from sample from of a source row to sample to of a line.
type piece struct{ to, from, n int }

// newLine lays out the given columns of an image of that width, whose source rows start at column left.
func newLine(s *scratch, columns span, left, width, channels int, border kernels.Border) line {
	inside := clip(columns, upTo(width))
	l := line{columns: columns, channels: channels, size: columns.Len() * channels}
	if inside.Len() > 0 {
		l.add(l.at(inside.Lo), inside, left)
	}
	if border == kernels.Constant {
		return l
	}
	l.copies = take[int32](s, 2*(columns.Len()-max(inside.Len(), 0))*channels)[:0]
	for _, outside := range [...]span{{Lo: columns.Lo, Hi: min(columns.Hi, 0)}, {Lo: max(columns.Lo, width), Hi: columns.Hi}} {
		l.repeat(outside, left, width, border)
	}
	return l
}

func (l *line) add(to int, from span, left int) {
	l.pieces[l.count] = piece{to, (from.Lo - left) * l.channels, from.Len() * l.channels}
	l.count++
}

func (l *line) repeat(outside span, left, width int, border kernels.Border) {
	var repeated span
	for x := outside.Lo; x < outside.Hi; x++ {
		from := border.Index(x, width)
		repeated = repeated.Union(span{Lo: from, Hi: from + 1})
	}
	start := l.at(repeated.Lo)
	if repeated.Len() > 0 && !l.columns.Contains(repeated) {
		start = l.size
		l.add(start, repeated, left)
		l.size += repeated.Len() * l.channels
	}
	for x := outside.Lo; x < outside.Hi; x++ {
		to, from := l.at(x), start+(border.Index(x, width)-repeated.Lo)*l.channels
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
	samples := take[T](s, skip+l.size)[skip:]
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
