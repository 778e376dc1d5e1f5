package cpu

import (
	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
)

// fusedReach is the radius past which tiles are too tall for the values round a window to stay in cache.
const fusedReach = 32

// axis is one direction of a window. One far wider than the image is folded into a
// narrower one that still covers it, and a number of repeats of each sample.
type axis struct {
	radius  int
	repeats []repeated
}

// repeated says how many more times every window holds the sample at an index.
type repeated struct{ index, times int }

func newAxis(radius, n int, border kernels.Border) axis {
	period := max(border.Period(n), 1)
	laps := max(radius-(n-1), 0) / period
	a := axis{radius: radius - laps*period}
	switch {
	case laps == 0 || border == kernels.Constant:
	case border == kernels.Nearest:
		a.repeats = []repeated{{0, laps}, {n - 1, laps}}
	default:
		a.repeats = make([]repeated, n)
		for i := range period {
			k := border.Index(i, n)
			a.repeats[k] = repeated{k, a.repeats[k].times + 2*laps}
		}
	}
	return a
}

func (a axis) side() int { return 2*a.radius + 1 }

// frame is the geometry of a primitive that sums a window round each pixel.
type frame struct {
	source
	x, y axis
	// area is the pixels in a window before it is folded.
	area int
}

func newFrame(f source, radiusX, radiusY int) frame {
	return frame{f, newAxis(radiusX, f.format.Width, f.border), newAxis(radiusY, f.format.Height, f.border), (2*radiusX + 1) * (2*radiusY + 1)}
}

func (f *frame) reads(out rect) rect { return f.around(out, f.x.radius, f.y.radius) }

// shaped returns tiles of at least that many samples, and large enough that filling the first window costs little.
func (f *frame) shaped(samples, cost int) shape {
	reach := max(f.x.radius, f.y.radius)
	strips := max(f.format.Height/max(8*f.y.side(), 128), 1)
	return shape{
		samples: max(samples, 4*f.x.side()*f.format.Channels),
		rows:    ceil.To(ceil.Div(f.format.Height, strips), 16), fewestRows: min(max(f.y.radius, 8), 1024),
		halo: f.halo(reach), cost: cost, alone: reach > fusedReach,
	}
}

// fits reports whether sums of the samples' given power stay below 2^31.
func (f *frame) fits(power int) bool {
	most := float64(f.area)
	for range power {
		most *= f.in.White()
	}
	return most < 1<<31
}

// frameTile is the source of a tile. Its row i has the window of rows i to i+y.side()-1.
type frameTile struct {
	*frame
	scratch *scratch
	src     view
	columns span
	// rows is nil where the border leaves a row empty.
	rows      [][]byte
	line      line
	stretches []int32
}

func (f *frame) newTile(s *scratch, dst, src *view) frameTile {
	l := newLine(s, widen(dst.x, f.x.radius), src.x.Lo, f.format.Width, f.format.Channels, f.border)
	return frameTile{f, s, *src, dst.x, f.sourceRows(s, widen(dst.y, f.y.radius), src, nil), l, stretchesOf(s, &l)}
}

// tileBytes estimates the scratch of newTile, and of so many lines of 32-bit samples with room for a window more.
func (f *frame) tileBytes(out rect, lines int) int64 {
	area := rect{widen(out.x, f.x.radius), widen(out.y, f.y.radius)}
	return f.windowBytes(area, lines, f.format.Channels) + floatBytes(lines, f.x.side()*f.format.Channels+2*f.x.side())
}

// ahead returns what a line takes first from source row k, or other if that row is empty.
func (t *frameTile) ahead(k int, other []byte) []byte {
	if t.rows[k] == nil {
		return other
	}
	return t.piece(t.rows[k], t.line.pieces[0])
}

// stretchFields is the length of a stretch: the pixel that it starts at, the one that
// it takes first, their number, and the step between those taken, which is -1, 0 or 1.
const stretchFields = 4

// stretchesOf joins the copies of a line, which are too many to make one by one, into stretches.
func stretchesOf(s *scratch, l *line) []int32 {
	channels := int32(l.channels)
	all := take[int32](s, stretchFields*len(l.copies)/(2*l.channels))[:0]
	for pairs := l.copies; len(pairs) > 0; pairs = pairs[2*channels:] {
		to, from := pairs[0]/channels, pairs[1]/channels
		if last := all[max(len(all)-stretchFields, 0):]; len(last) > 0 && to == last[0]+last[2] {
			if last[2] == 1 {
				last[3] = min(max(from-last[1], -1), 1)
			}
			if from == last[1]+last[2]*last[3] {
				last[2]++
				continue
			}
		}
		all = append(all, to, from, 1, 1)
	}
	return all
}

// extend fills the pixels outside the image, in a line whose pixels are so many words.
func (t *frameTile) extend(samples []float32, words int) {
	for rest := t.stretches; len(rest) > 0; rest = rest[stretchFields:] {
		to, from := samples[int(rest[0])*words:][:int(rest[2])*words], int(rest[1])*words
		switch rest[3] {
		case -1:
			t.Reverse(to, samples[from+words-len(to):], words)
		case 0:
			tileWith(to, samples[from:][:words])
		default:
			copy(to, samples[from:])
		}
	}
}

// tileWith fills dst with copies of a pattern.
func tileWith[T byte | float32](dst, pattern []T) {
	for n := copy(dst, pattern); n < len(dst); n *= 2 {
		copy(dst[n:], dst[:n])
	}
}

// zeroed returns n bytes of zeros.
func zeroed(s *scratch, n int) []byte {
	bytes := take[byte](s, n)
	clear(bytes)
	return bytes
}
