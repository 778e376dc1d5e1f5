package cpu

import (
	"image"
	"math/bits"
	"unsafe"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/raster"
)

// countedRank finds ranks from histograms of bytes, a block and a channel at a time. Wider samples are sorted
// within the block and dealt into 256 bins of one size: the histograms find the bin, and a search of it the sample.
type countedRank struct {
	rank
	block image.Point
}

func newCountedRank(p rank) *countedRank {
	side := func(radius int) int {
		if p.in.Sample == raster.Uint8 {
			return min(max(256, 8*radius), 2048)
		}
		// A larger block sorts fewer samples twice, but has larger bins to search.
		return max(128-2*radius, min(4*radius, 160+radius, 1024))
	}
	return &countedRank{p, image.Pt(side(p.op.RadiusX), side(p.op.RadiusY))}
}

// cycles returns the rough time for each sample of a small window, as [simd.Set.SelectCost] counts it.
func (p *countedRank) cycles() int {
	cycles := [...]int{raster.Uint8: 22, raster.Uint16: 62, raster.Float32: 75}[p.in.Sample]
	if p.Tier() < simd.AVX2 {
		return 5 * cycles
	}
	return cycles
}

func (p *countedRank) shape() shape {
	return shape{samples: p.block.X * p.in.Channels, rows: p.block.Y, fewestRows: max(p.block.Y/4, 1), halo: p.halo(), cost: 8 * p.cycles()}
}

// cut returns the size of the fewest equal blocks that cover a tile.
func (p *countedRank) cut(tile rect) image.Point {
	even := func(n, most int) int { return ceil.Div(n, ceil.Div(n, most)) }
	return image.Pt(even(tile.x.Len(), p.block.X), even(tile.y.Len(), p.block.Y))
}

// padded returns the size of what the windows of a block cover.
func (p *countedRank) padded(block image.Point) image.Point {
	return block.Add(p.window()).Sub(image.Pt(1, 1))
}

func (p *countedRank) scratchBytes(out rect) int64 {
	// A tile at the edge may be cut into larger blocks than this one.
	block := image.Pt(min(out.x.Len(), p.block.X), min(out.y.Len(), p.block.Y))
	size := p.padded(block)
	bytes := p.lineBytes(block.X, 1) + int64(size.X)*int64(size.Y) + histogramsBytes(size.X)
	if p.in.Sample != raster.Uint8 {
		bytes += orderBytes(size.X * size.Y)
	}
	return bytes
}

func (p *countedRank) run(s *scratch, dst view, src []view) error {
	size := p.cut(dst.rect)
	for j := range ceil.Div(dst.y.Len(), size.Y) {
		for i := range ceil.Div(dst.x.Len(), size.X) {
			block := dst.crop(rect{part(dst.x, i, size.X), part(dst.y, j, size.Y)})
			for c := range p.in.Colors() {
				if err := p.channel(s, &block, &src[0], c); err != nil {
					return err
				}
			}
		}
	}
	p.keepAlpha(&dst, &src[0], dst.y)
	return nil
}

// channel fills one channel of a block.
func (p *countedRank) channel(s *scratch, dst, src *view, c int) error {
	defer s.release(s.mark())
	size, window := p.padded(image.Pt(dst.x.Len(), dst.y.Len())), p.window()
	plane := take[byte](s, size.X*size.Y)
	sorted, err := p.read(s, plane, size, dst, src, c)
	if err != nil {
		return err
	}
	h := newHistograms(s, p.Set, size.X, window, p.op.Index)
	for y := range size.Y {
		if y%16 == 0 && s.ctx.Err() != nil {
			return s.ctx.Err()
		}
		top, leave := y+1-window.Y, h.zeros
		if top > 0 {
			leave = plane[(top-1)*size.X:]
		}
		if p.Recount(h.columns[1:], plane[y*size.X:], leave); top < 0 {
			continue
		}
		h.search()
		row := dst.row(dst.y.Lo+top, dst.x)
		if p.in.Sample == raster.Uint8 {
			restride(row[c:], h.bins, p.in.Channels, 1, len(h.bins))
			continue
		}
		p.Identify(h.goals, h.bins, sorted.places, image.Rectangle{Max: window}.Add(image.Pt(0, top)))
		sorted.write(row, h.goals, p.in, c)
	}
	return nil
}

// read fills a plane with the bytes, or else the bins, of the samples that the windows of dst cover.
func (p *countedRank) read(s *scratch, plane []byte, size image.Point, dst, src *view, c int) (sorted order, err error) {
	l := p.line(s, dst.x, src)
	samples := samplesFor[byte](s, &l, 0)
	if p.in.Sample != raster.Uint8 {
		sorted = newOrder(s, size)
	}
	for y := range size.Y {
		if y%64 == 0 && s.ctx.Err() != nil {
			return sorted, s.ctx.Err()
		}
		if p.fill(samples, &l, src, dst.y.Lo-p.op.RadiusY+y); p.in.Sample == raster.Uint8 {
			restride(plane[y*size.X:], samples[c:], 1, p.in.Channels, size.X)
		} else {
			sorted.read(y, samples, p.in, c)
		}
	}
	if p.in.Sample != raster.Uint8 {
		err = sorted.deal(s, plane, p.in.Sample)
	}
	return sorted, err
}

// restride copies n bytes that are so far apart in dst and in src.
func restride(dst, src []byte, dstStep, srcStep, n int) {
	if dstStep == 1 && srcStep == 1 {
		copy(dst[:n], src)
		return
	}
	for i := range n {
		dst[i*dstStep] = src[i*srcStep]
	}
}

const stretch = len(simd.Stretch{})

// histograms finds a rank in each window of a row, by Perreault and Hébert's method. It goes a stretch of windows at
// a time, first through the coarse level and then through the fine ones that those need, so no pixel has a branch of its own.
type histograms struct {
	*simd.Set
	// columns starts with an empty one, which leaves as the first window is completed.
	columns []simd.Column
	width   int
	levels  []simd.Stretch
	// sums has for each level the census of the columns from its entry in reached on.
	sums    []simd.Census
	reached [simd.Coarse + 1]int
	// bins has the byte found in each window, and goals the rank sought among its equals, which starts as in sought.
	bins, zeros   []byte
	goals, sought []int32
}

// records returns room for n arrays of numbers.
func records[T simd.Column | simd.Stretch | simd.Census](s *scratch, n int) []T {
	memory := take[byte](s, n*int(unsafe.Sizeof(*new(T))))
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[0])), n)
}

func histogramsBytes(columns int) int64 {
	return int64(columns+1)*int64(unsafe.Sizeof(simd.Column{})+10) + (simd.Coarse+2)*int64(unsafe.Sizeof(simd.Stretch{}))
}

// newHistograms returns so many columns, each holding as many zeros as the window is tall.
func newHistograms(s *scratch, routines *simd.Set, columns int, window image.Point, index int) histograms {
	n := columns + 1 - window.X
	room := ceil.To(n, simd.DescentGroup)
	h := histograms{
		Set: routines, columns: records[simd.Column](s, 1+columns), width: window.X,
		levels: records[simd.Stretch](s, simd.Coarse+1), sums: records[simd.Census](s, simd.Coarse+1),
		bins: take[byte](s, room)[:n], zeros: take[byte](s, columns), goals: take[int32](s, room)[:n], sought: take[int32](s, room),
	}
	clear(h.columns[:2])
	clear(h.zeros)
	for i := 1; i < simd.Bins; i++ {
		h.columns[1][0][i], h.columns[1][simd.Coarse][i] = uint16(window.Y), uint16(window.Y)
	}
	for x := 2; x <= columns; x++ {
		h.columns[x] = h.columns[1]
	}
	for x := range h.sought {
		h.sought[x] = simd.Goal(index)
	}
	return h
}

func (h *histograms) search() {
	clear(h.bins[:len(h.sought)])
	copy(h.goals[:len(h.sought)], h.sought)
	for level := range h.reached {
		h.reached[level] = -h.width
	}
	for x := 0; x < len(h.bins); x += stretch {
		end := min(x+stretch, len(h.bins))
		// What a last group finds past the end is ignored.
		padded := ceil.To(end, simd.DescentGroup)
		bins, goals := h.bins[x:padded], h.goals[x:padded]
		h.survey(simd.Coarse, x, end)
		for seen := uint(h.Descend(bins, goals, h.levels[simd.Coarse:])); seen != 0; seen &= seen - 1 {
			h.survey(bits.TrailingZeros(seen), x, end)
		}
		h.Descend(bins, goals, h.levels)
	}
}

// survey takes a level's censuses of the windows from lo to hi. It catches up with lo, or starts afresh if that is less work.
func (h *histograms) survey(level, lo, hi int) {
	x := h.reached[level]
	if 2*(lo-x) > h.width {
		x = lo
		h.Poll(&h.sums[level], h.columns[x:x+h.width], level)
	}
	for ; x < hi; x += stretch {
		h.Canvass(h.levels[level][:min(stretch, hi-x)], &h.sums[level], h.columns[x+h.width:], h.columns[x:], level)
	}
	h.reached[level] = hi
}
