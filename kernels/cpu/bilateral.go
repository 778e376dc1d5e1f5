package cpu

import (
	"math"

	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// unlike stands for the colours of a missing pixel. Under any sigma, it weighs nothing beside one that is not.
const unlike = 1e30

// bilateral runs [kernels.Bilateral] on a window of float32 lines for each channel.
type bilateral struct {
	source
	radius   int
	likeness simd.Likeness
}

func newBilateral(routines *simd.Set, op kernels.Bilateral, in raster.Format) *bilateral {
	p := &bilateral{source: newSource(routines, kernels.Ends{Out: op.Out}, in, op.Border), radius: op.Radius}
	p.likeness = simd.Likeness{
		Gain:  float32(math.Sqrt(math.Log2E/2) / op.SigmaColour),
		Alpha: in.Alpha != raster.NoAlpha,
		// Samples lie 128 from their mean at most, on average, so coarse weights move it by less than 0.26.
		Coarse: in.Sample == raster.Uint8 && op.Out == raster.Uint8,
	}
	r := op.Radius
	p.likeness.Add(r*in.Channels, r, 0)
	for i := range p.side() * p.side() {
		x, y := i%p.side(), i/p.side()
		if squared := (x-r)*(x-r) + (y-r)*(y-r); 0 < squared && squared <= r*r {
			p.likeness.Add(y*in.Channels, x, -float64(squared)*math.Log2E/(2*op.SigmaSpace*op.SigmaSpace))
		}
	}
	return p
}

func (p *bilateral) side() int { return 2*p.radius + 1 }

func (p *bilateral) reads(out rect) rect { return p.around(out, p.radius, p.radius) }

func (p *bilateral) shape() shape {
	samples := min(cachedBytes/(4*p.side()), widestTile, stepWork/(8*p.likeness.Len()))
	return shape{samples: max(samples, 128*p.format.Channels), rows: 64, fewestRows: 4, halo: p.halo(p.radius), cost: 8 + 8*p.likeness.Len()}
}

func (p *bilateral) area(out rect) rect { return rect{widen(out.x, p.radius), widen(out.y, p.radius)} }

func (p *bilateral) scratchBytes(out rect) int64 {
	each := p.windowBytes(p.area(out), p.side(), 1) + floatBytes(3, out.x.Len()) + int64(p.side()+2)*sliceBytes
	return int64(p.format.Channels)*each + 2*cacheLine
}

// bilateralTile is a tile of a [bilateral] in the making.
type bilateralTile struct {
	*bilateral
	// lines has the channels of each row of the window in turn, and planes those of the result.
	lines, planes [][]byte
	// pixels is a table of one row, the float32 result.
	pixels [][]byte
	spare  []float32
	lanes  *[16]int32
}

func (p *bilateral) run(s *scratch, dst view, src []view) error {
	channels, colours, n := p.format.Channels, p.format.Colors(), dst.x.Len()
	t := bilateralTile{p, s.table(p.side() * channels), s.table(channels), s.table(1), take[float32](s, n*channels), (*[16]int32)(take[int32](s, 16))}
	t.pixels[0] = take[byte](s, 4*n*channels)
	windows := s.windows.take(channels)
	for c := range windows {
		windows[c], t.planes[c] = p.newWindow(s, &src[0], p.area(dst.rect), p.side(), 1), take[byte](s, 4*n)
		windows[c].channel = c
	}
	for i := range dst.y.Len() {
		if err := s.ctx.Err(); err != nil {
			return err
		}
		t.advance(windows, i)
		own := t.lines[p.radius*channels:][:channels]
		if colours < channels {
			t.planes[colours] = own[colours][4*p.radius:][:4*n]
		}
		p.Bilateral(t.planes[:colours], t.lines, &p.likeness)
		t.interleave()
		if p.in == raster.Float32 {
			t.copyMissing(own[0][4*p.radius:][:4*n], src[0].row(dst.y.Lo+i, dst.x))
		}
		p.store(dst.row(dst.y.Lo+i, dst.x), t.pixels, identity)
	}
	return nil
}

// advance moves the windows down to row i of the tile.
func (t *bilateralTile) advance(windows []window, i int) {
	fresh, channels := windows[0].end-i, len(windows)
	for c := range windows {
		for k, line := range t.slide(&windows[c], i) {
			t.lines[k*channels+c] = line[:4*windows[c].columns.Len()]
		}
	}
	for k := fresh; k < t.side() && t.in == raster.Float32; k++ {
		t.markMissing(t.lines[k*channels:][:channels])
	}
}

// eachMissing calls f with the index of each sample of a line that is missing.
func (t *bilateralTile) eachMissing(line []byte, f func(i int)) {
	samples := raster.Cast[float32](line)
	first := len(samples) &^ (simd.Lanes - 1)
	if first > 0 && !(t.Highest(samples[:first], &magnitudeBits, t.lanes) < kernels.NoData) {
		first = 0
	}
	for i := first; i < len(samples); i++ {
		if v := samples[i]; !(-kernels.NoData < v && v < kernels.NoData) {
			f(i)
		}
	}
}

// markMissing makes each pixel that lacks any channel [unlike] the others.
func (t *bilateralTile) markMissing(channels [][]byte) {
	for _, line := range channels {
		t.eachMissing(line, func(i int) {
			for c, line := range channels {
				if raster.Cast[float32](line)[i] = unlike; c == t.format.Colors() {
					raster.Cast[float32](line)[i] = 1
				}
			}
		})
	}
}

// copyMissing takes from the source's row the pixels that a line marks.
func (t *bilateralTile) copyMissing(marked, row []byte) {
	size := t.format.PixelBytes()
	t.eachMissing(marked, func(i int) { copy(t.pixels[0][i*size:], row[i*size:][:size]) })
}

// interleave makes pixels of the planes.
func (t *bilateralTile) interleave() {
	out, plane := raster.Cast[float32](t.pixels[0]), func(c int) []float32 { return raster.Cast[float32](t.planes[c]) }
	switch len(t.planes) {
	case 1:
		t.pixels[0] = t.planes[0]
	case 2:
		t.Interleave(out, plane(0), plane(1))
	case 3:
		green, blue := plane(1), plane(2)
		for i, red := range plane(0) {
			*(*[3]float32)(out[3*i:]) = [3]float32{red, green[i], blue[i]}
		}
	default:
		even, odd := t.spare[:len(out)/2], t.spare[len(out)/2:]
		t.Interleave(even, plane(0), plane(2))
		t.Interleave(odd, plane(1), plane(3))
		t.Interleave(out, even, odd)
	}
}
