package cpu

import (
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// margin is the slopes to the left of a tile. Only one is needed, but this many keep loads and stores aligned.
const margin = cacheLine / 4

// frameOf returns where a tile has slopes. They are 0 outside the image.
func frameOf(tile rect) rect {
	return rect{span{Lo: tile.x.Lo - margin, Hi: tile.x.Hi + 1}, widen(tile.y, 1)}
}

// ridges runs [kernels.Ridges] with a window on each channel, and three rows of slopes.
type ridges struct {
	source
	op kernels.Ridges
}

func newRidges(routines *simd.Set, op kernels.Ridges, in raster.Format) *ridges {
	return &ridges{newSource(routines, kernels.Ends{}, in, op.Border), op}
}

func (p *ridges) reads(out rect) rect { return p.around(out, margin+1, 2) }

func (p *ridges) shape() shape {
	return shape{samples: 4096, rows: 64, fewestRows: 8, halo: p.halo(2), cost: 16 + 16*p.format.Channels}
}

func (p *ridges) scratchBytes(out rect) int64 {
	return int64(p.format.Channels)*p.windowBytes(frameOf(out).framed(), 3, 1) + floatBytes(9, frameOf(out).x.Len())
}

func (p *ridges) run(s *scratch, dst view, src []view) error {
	low, high := p.op.Low, p.op.High
	if len(src) > 1 {
		scale := raster.Cast[float32](src[1].pix)[0]
		low, high = low*scale, high*scale
	}
	frame := frameOf(dst.rect)
	inside := rect{clip(frame.x, upTo(p.format.Width)), clip(frame.y, upTo(p.format.Height))}
	windows, next := s.windows.take(p.format.Channels), s.table(1)
	for c := range windows {
		windows[c] = p.newWindow(s, &src[0], inside.framed(), 3, 1)
		windows[c].channel = c
	}
	above, own, below := newSlopes(s, frame.x.Len()), newSlopes(s, frame.x.Len()), newSlopes(s, frame.x.Len())
	for y := frame.y.Lo; y < frame.y.Hi; y++ {
		above, own, below = own, below, above
		// Only M is wanted of the row above, so two rows of the rest take turns.
		below.X, below.Y, above.X, above.Y = above.X, above.Y, below.X, below.Y
		if inside.y.Lo <= y && y < inside.y.Hi {
			p.steepest(below.Slice(inside.x.Lo-frame.x.Lo, inside.x.Hi-frame.x.Lo), windows, y-inside.y.Lo, next)
		} else {
			clear(below.M)
		}
		if y > dst.y.Lo {
			p.Peaks(dst.row(y-1, dst.x), own.Slice(margin-1, len(own.M)), above.M[margin-1:], below.M[margin-1:], low*low, high*high)
		}
	}
	return nil
}

func newSlopes(s *scratch, n int) simd.Slopes {
	row := simd.Slopes{X: take[float32](s, n), Y: take[float32](s, n), M: take[float32](s, n)}
	clear(row.M)
	return row
}

// steepest sets dst from line i of the windows and the two after it.
func (p *ridges) steepest(dst simd.Slopes, windows []window, i int, next [][]byte) {
	for c := range windows {
		if lines := p.slide(&windows[c], i); c == 0 {
			p.Slopes(dst, lines, p.ahead(&windows[c], next))
		} else {
			p.Steeper(dst, lines, p.ahead(&windows[c], next))
		}
	}
}
