package palette

import "math"

// cellSide is the levels along each side of a finder's cells.
const (
	cellSide    = 8
	cellsAcross = 256 / cellSide
)

// finder finds a palette's nearest colour among the few that can be nearest within a cell.
type finder struct {
	colours    []Color
	candidates [][]byte // for each cell, once it has been met
}

func newFinder(colours []Color) *finder {
	return &finder{colours, make([][]byte, cellsAcross*cellsAcross*cellsAcross)}
}

func (f *finder) nearest(c Color) (index byte) {
	cell := &f.candidates[(uint32(c[0])/cellSide*cellsAcross+uint32(c[1])/cellSide)*cellsAcross+uint32(c[2])/cellSide]
	if *cell == nil {
		*cell = f.candidatesRound(c)
	}
	// With the index below the distance, the search has no branch to mispredict.
	least := int32(math.MaxInt32)
	for _, i := range *cell {
		p := &f.colours[i]
		r, g, b := p[0]-c[0], p[1]-c[1], p[2]-c[2]
		least = min(least, (r*r+g*g+b*b)<<8|int32(i))
	}
	return byte(least)
}

// candidatesRound leaves out each colour that is further from all of c's cell than another is from any of it.
func (f *finder) candidatesRound(c Color) (candidates []byte) {
	var closest [size]int32
	bound := int32(math.MaxInt32)
	for i, p := range f.colours {
		var furthest int32
		for k, v := range p {
			low := c[k] &^ (cellSide - 1)
			high := low + cellSide - 1
			near, far := max(low-v, v-high, 0), max(v-low, high-v)
			closest[i], furthest = closest[i]+near*near, furthest+far*far
		}
		bound = min(bound, furthest)
	}
	for i := range f.colours {
		if closest[i] <= bound {
			candidates = append(candidates, byte(i))
		}
	}
	return candidates
}

// dither spreads each pixel's error by Floyd and Steinberg's weights.
func dither(pix []uint32, width int, colours []Color) []byte {
	// Error that the palette can never repay would pile up and smear.
	const mostError = 24
	indices, f := make([]byte, len(pix)), newFinder(colours)
	// Errors are in sixteenths, and pixel x is at x+1.
	here, below := make([]Color, width+2), make([]Color, width+2)
	for top := 0; top < len(pix); top += width {
		for x, p := range pix[top:][:width] {
			if isClear(p) {
				indices[top+x] = byte(len(colours))
				continue
			}
			c := colourOf(p)
			for k := range c {
				c[k] = min(max(c[k]+(here[x+1][k]+8)>>4, 0), 255)
			}
			i := f.nearest(c)
			indices[top+x] = i
			for k := range c {
				e := min(max(c[k]-colours[i][k], -mostError), mostError)
				here[x+2][k] += 7 * e
				below[x][k] += 3 * e
				below[x+1][k] += 5 * e
				below[x+2][k] += e
			}
		}
		here, below = below, here
		clear(below)
	}
	return indices
}
