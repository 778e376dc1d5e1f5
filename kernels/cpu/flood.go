package cpu

import (
	"context"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/raster"
)

// floodStages runs [kernels.Flood] on bits. Each tile packs its pixels and
// floods them by itself, one thread follows the paths that cross between tiles,
// and tiles unpack the result. Only the bits are held for the whole image.
func floodStages(routines *simd.Set, in raster.Format) []stage {
	strong := raster.Format{Width: ceil.Div(in.Width, simd.WordBits), Height: in.Height, Channels: 1, Sample: raster.Uint64}
	both := strong
	both.Channels = 2
	return []stage{
		{primitive: floodTiles{routines, in.Width}, out: both},
		{primitive: floodAcross{whole(both)}, out: strong},
		{primitive: unpack{routines}, out: in},
	}
}

// floodTiles makes pixels that are a word of weak bits and one of strong.
type floodTiles struct {
	*simd.Set
	width int
}

func (p floodTiles) reads(out rect) rect { return rect{scaled(out.x, simd.WordBits, p.width), out.y} }

func (floodTiles) shape() shape { return shape{samples: 4096, rows: 64, fewestRows: 16, cost: 4} }

func (floodTiles) scratchBytes(out rect) int64 { return boardBytes(out) }

func (p floodTiles) run(s *scratch, dst view, src []view) error {
	b, x := newBoard(s, dst.rect), p.reads(dst.rect).x
	for y := dst.y.Lo; y < dst.y.Hi; y++ {
		weak, strong := b.row(y)
		p.Pack(weak, strong, src[0].row(y, x))
	}
	if err := b.flood(s.ctx); err != nil {
		return err
	}
	for y := dst.y.Lo; y < dst.y.Hi; y++ {
		weak, strong := b.row(y)
		out := raster.Cast[uint64](dst.row(y, dst.x))
		for i := range weak {
			out[2*i], out[2*i+1] = weak[i], strong[i]
		}
	}
	return nil
}

// floodAcross finishes what [floodTiles] began, and keeps the strong bits.
type floodAcross struct{ all rect }

func (p floodAcross) reads(rect) rect { return p.all }

func (floodAcross) shape() shape { return serial }

func (p floodAcross) scratchBytes(rect) int64 { return boardBytes(p.all) }

func (p floodAcross) run(s *scratch, dst view, src []view) error {
	b := newBoard(s, p.all)
	for y := range p.all.y.Hi {
		weak, strong := b.row(y)
		in := raster.Cast[uint64](src[0].row(y, p.all.x))
		for i := range weak {
			weak[i], strong[i] = in[2*i], in[2*i+1]
		}
	}
	if err := b.flood(s.ctx); err != nil {
		return err
	}
	for y := dst.y.Lo; y < dst.y.Hi; y++ {
		_, strong := b.row(y)
		copy(raster.Cast[uint64](dst.row(y, dst.x)), strong)
	}
	return nil
}

// unpack makes a byte of each bit.
type unpack struct{ *simd.Set }

func (unpack) reads(out rect) rect {
	return rect{span{Lo: out.x.Lo / simd.WordBits, Hi: ceil.Div(out.x.Hi, simd.WordBits)}, out.y}
}

func (unpack) shape() shape { return shape{samples: widestTile, rows: 16, fewestRows: 1, cost: 2} }

func (unpack) scratchBytes(rect) int64 { return simd.WordBits }

func (p unpack) run(s *scratch, dst view, src []view) error {
	x, skip, first := p.reads(dst.rect).x, dst.x.Lo%simd.WordBits, take[byte](s, simd.WordBits)
	for y := dst.y.Lo; y < dst.y.Hi; y++ {
		out, words := dst.row(y, dst.x), raster.Cast[uint64](src[0].row(y, x))
		if skip > 0 {
			p.Unpack(first, words)
			out, words = out[copy(out, first[skip:]):], words[1:]
		}
		p.Unpack(out, words)
	}
	return nil
}

// board is a part of an image as words of bits, inside a frame of empty ones.
type board struct {
	rect
	stride       int
	weak, strong []uint64
	// todo is the words that may have gained a strong neighbour, and listed marks them.
	todo   []int32
	listed []byte
}

func boardWords(r rect) int { return (r.x.Len()+1)*(r.y.Len()+2) + 1 }

func boardBytes(r rect) int64 { return int64(boardWords(r))*(8+8+4+1) + 4*cacheLine }

func newBoard(s *scratch, r rect) board {
	n := boardWords(r)
	b := board{r, r.x.Len() + 1, take[uint64](s, n), take[uint64](s, n), take[int32](s, n)[:0], take[byte](s, n)}
	clear(b.listed)
	for _, plane := range [...][]uint64{b.weak, b.strong} {
		clear(plane[:b.stride])
		clear(plane[n-b.stride:])
		for i := 0; i < n; i += b.stride {
			plane[i] = 0
		}
	}
	return b
}

func (b *board) row(y int) (weak, strong []uint64) {
	start := (y-b.y.Lo+1)*b.stride + 1
	return b.weak[start:][:b.x.Len()], b.strong[start:][:b.x.Len()]
}

// flood scans the words once, and goes back to those that a later one affects.
// It goes back only for a bit that turns strong, so its time is linear.
func (b *board) flood(ctx context.Context) error {
	const stepsPerLook = 1 << 16
	steps := 0
	for scanned := b.nextTouched(b.stride + 1); scanned >= 0; scanned = b.nextTouched(scanned + 1) {
		for b.todo = append(b.todo, int32(scanned)); len(b.todo) > 0; steps++ {
			if steps%stepsPerLook == 0 && ctx.Err() != nil {
				return ctx.Err()
			}
			i := int(b.todo[len(b.todo)-1])
			b.todo, b.listed[i] = b.todo[:len(b.todo)-1], 0
			if seeds := b.touched(i); seeds != 0 {
				b.promote(i, seeds, scanned)
			}
		}
	}
	return nil
}

// nextTouched returns the first word from i on that has a weak bit with a strong
// neighbour, or -1. Testing empty words too is cheaper than guessing which they are.
func (b *board) nextTouched(i int) int {
	weak := b.weak[i : len(b.weak)-b.stride]
	if len(weak) < 2 {
		return -1
	}
	left, middle := b.column(i-1), b.column(i)
	weak = weak[:len(weak)-1]
	above, own, below := b.strong[i+1-b.stride:][:len(weak)], b.strong[i+1:][:len(weak)], b.strong[i+1+b.stride:][:len(weak)]
	for k, bits := range weak {
		right := above[k] | own[k] | below[k]
		if bits&widened(left, middle, right) != 0 {
			return i + k
		}
		left, middle = middle, right
	}
	return -1
}

// column returns the strong bits of word i and of those above and below it.
func (b *board) column(i int) uint64 {
	return b.strong[i-b.stride] | b.strong[i] | b.strong[i+b.stride]
}

// widened returns the bits of the middle word that are set, or are beside one that is.
func widened(left, middle, right uint64) uint64 {
	return middle | middle<<1 | middle>>1 | left>>63 | right<<63
}

// touched returns the weak bits of word i that have a strong neighbour.
func (b *board) touched(i int) uint64 {
	return b.weak[i] & widened(b.column(i-1), b.column(i), b.column(i+1))
}

// promote makes strong the runs of weak bits in word i that hold a seed, and
// lists the words up to scanned that this affects.
func (b *board) promote(i int, seeds uint64, scanned int) {
	grown := runsOf(seeds, b.weak[i])
	b.weak[i] &^= grown
	b.strong[i] |= grown
	spread := widened(0, grown, 0)
	b.list(i-b.stride, spread, scanned)
	b.list(i+b.stride, spread, scanned)
	if left, right := grown<<63, grown>>63; left|right != 0 {
		for row := i - b.stride; row <= i+b.stride; row += b.stride {
			b.list(row-1, left, scanned)
			b.list(row+1, right, scanned)
		}
	}
}

func (b *board) list(i int, touched uint64, scanned int) {
	if i <= scanned && b.weak[i]&touched != 0 && b.listed[i] == 0 {
		b.todo, b.listed[i] = append(b.todo, int32(i)), 1
	}
}

// runsOf returns the runs of set bits that hold a seed.
func runsOf(seeds, bits uint64) uint64 {
	// A carry runs up from each seed. The way down takes steps that double.
	seeds |= ((bits + seeds) ^ bits) & bits
	pairs := bits & (bits >> 1)
	fours := pairs & (pairs >> 2)
	eights := fours & (fours >> 4)
	sixteens := eights & (eights >> 8)
	seeds |= bits & (seeds >> 1)
	seeds |= pairs & (seeds >> 2)
	seeds |= fours & (seeds >> 4)
	seeds |= eights & (seeds >> 8)
	seeds |= sixteens & (seeds >> 16)
	seeds |= sixteens & (sixteens >> 16) & (seeds >> 32)
	return seeds
}
