// Package palette reduces a picture to at most 256 colours. A pixel is a uint32
// with red lowest and alpha highest. It is clear if its alpha is below 128, and otherwise opaque.
package palette

import (
	"cmp"
	"slices"
)

const (
	size = 256
	// A picture with more colours than this is counted in cells of 4x4x4 levels.
	mostCounted = 4096
	// refinements is the rounds of k-means. Later ones gain little.
	refinements = 3
)

// Color is red, green and blue, each from 0 to 255.
type Color [3]int32

func colourOf(p uint32) Color {
	return Color{int32(p & 255), int32(p >> 8 & 255), int32(p >> 16 & 255)}
}

func isClear(p uint32) bool { return p>>31 == 0 }

// Reduce returns a palette and an index for each pixel of a picture of that width.
// Clear pixels get the index after the last colour. If the colours fit, they are exact; if not, they are dithered.
func Reduce(pix []uint32, width int) (colours []Color, indices []byte) {
	room := size
	if slices.ContainsFunc(pix, isClear) {
		room--
	}
	groups, indices := countExactly(pix)
	if indices != nil && len(groups) <= room {
		for i, p := range pix {
			if isClear(p) {
				indices[i] = byte(len(groups))
			}
		}
		return means(groups), indices
	}
	if indices == nil {
		groups = countInCells(pix)
	}
	colours = cut(groups, room)
	for range refinements {
		colours = refine(colours, groups)
	}
	return colours, dither(pix, width, colours)
}

// group is some pixels of like colour.
type group struct {
	count int64
	sum   [3]int64
}

func (g *group) add(c Color) { g.join(group{1, [3]int64{int64(c[0]), int64(c[1]), int64(c[2])}}) }

func (g *group) join(other group) {
	g.count += other.count
	for c, v := range other.sum {
		g.sum[c] += v
	}
}

func (g *group) mean() (m Color) {
	for c, v := range g.sum {
		m[c] = int32((v + g.count/2) / g.count)
	}
	return m
}

func means(groups []group) (colours []Color) {
	for _, g := range groups {
		if g.count > 0 {
			colours = append(colours, g.mean())
		}
	}
	return colours
}

// countExactly returns a group for each colour and the low byte of each pixel's group, or nil if there are too many.
func countExactly(pix []uint32) (groups []group, indices []byte) {
	seen, last, at := map[Color]int{}, uint32(0), 0
	indices = make([]byte, len(pix))
	for i, p := range pix {
		if isClear(p) {
			continue
		}
		if c := colourOf(p); p != last {
			var known bool
			if at, known = seen[c]; !known {
				if at = len(groups); at == mostCounted {
					return nil, nil
				}
				seen[c], groups = at, append(groups, group{})
			}
		}
		groups[at].add(colourOf(p))
		indices[i], last = byte(at), p
	}
	return groups, indices
}

func countInCells(pix []uint32) (groups []group) {
	places := make([]int32, 1<<18) // from 1
	for _, p := range pix {
		if isClear(p) {
			continue
		}
		c := colourOf(p)
		at := &places[c[0]>>2<<12|c[1]>>2<<6|c[2]>>2]
		if *at == 0 {
			groups = append(groups, group{})
			*at = int32(len(groups))
		}
		groups[*at-1].add(c)
	}
	return groups
}

// box is groups that will share a colour. spread is their squared error along the channel where it is greatest.
type box struct {
	groups  []group
	total   group
	channel int
	spread  int64
}

func newBox(groups []group) box {
	b := box{groups: groups}
	for _, g := range groups {
		b.total.join(g)
	}
	var spreads [3]int64
	centre := b.total.mean()
	for _, g := range groups {
		for c, v := range g.mean() {
			spreads[c] += g.count * int64((v-centre[c])*(v-centre[c]))
		}
	}
	b.spread = slices.Max(spreads[:])
	b.channel = slices.Index(spreads[:], b.spread)
	return b
}

// split cuts a box of some spread at its mean.
func (b box) split() (low, high box) {
	centre := b.total.mean()[b.channel]
	for {
		n := 0
		for i, g := range b.groups {
			if g.mean()[b.channel] <= centre {
				b.groups[i], b.groups[n] = b.groups[n], g
				n++
			}
		}
		if n > 0 && n < len(b.groups) {
			return newBox(b.groups[:n]), newBox(b.groups[n:])
		}
		// The mean was rounded to an end of the box.
		if centre--; n == 0 {
			centre += 2
		}
	}
}

// cut splits the box with the most error until there are n, and returns their colours.
func cut(groups []group, n int) (colours []Color) {
	boxes := []box{newBox(groups)}
	for len(boxes) < n {
		slices.SortStableFunc(boxes, func(a, b box) int { return cmp.Compare(b.spread, a.spread) })
		if len(boxes[0].groups) == 1 || boxes[0].spread == 0 {
			break
		}
		low, high := boxes[0].split()
		boxes = append(boxes[1:], low, high)
	}
	for _, b := range boxes {
		colours = append(colours, b.total.mean())
	}
	return colours
}

// refine moves each colour to the mean of the groups that are nearest to it.
func refine(colours []Color, groups []group) []Color {
	clusters, f := make([]group, len(colours)), newFinder(colours)
	for _, g := range groups {
		clusters[f.nearest(g.mean())].join(g)
	}
	return means(clusters)
}
