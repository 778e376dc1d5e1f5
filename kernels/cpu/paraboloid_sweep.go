package cpu

import (
	"math"
	"slices"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
)

// sweptBlocks is the reach, in blocks of a sweep, up to which trying every offset beats an envelope.
const sweptBlocks = 8

// parabola tries the offsets of a parabola a stretch at a time, on blocks of samples.
type parabola struct {
	*simd.Set
	simd.Sweeper[float64]
	// squares has those of the offsets from -reach to reach.
	squares []float64
	reach   int
}

func newParabola(routines *simd.Set) parabola {
	p := parabola{Set: routines, Sweeper: routines.Float64Sweeper()}
	if routines.Tier() >= AVX2 {
		p.reach = sweptBlocks * p.Block
	}
	for d := -p.reach; d <= p.reach; d++ {
		p.squares = append(p.squares, float64(d*d))
	}
	return p
}

func (p *parabola) bytes(n int) int64 {
	return envelopeBytes(n) + floatBytes(2, 2*(n+2*p.reach+p.Block))
}

// sweeping is room to slide a parabola under lines of one length.
type sweeping struct {
	*parabola
	arcs envelope
	// padded is the line with infinity for reach samples before it, and to a whole block and reach after.
	// floors has the least of each patch of that.
	padded, floors, totals []float64
}

func (p *parabola) over(s *scratch, n int) sweeping {
	size := ceil.To(n, p.Block) + 2*p.reach
	w := sweeping{p, newEnvelope(s, n), take[float64](s, size), take[float64](s, size/p.Patch()), take[float64](s, p.Block)}
	simd.Fill(w.padded, math.Inf(1))
	simd.Fill(w.floors, math.Inf(1))
	return w
}

// lower is [envelope.lower]. Only the line decides the method, so the bits do not depend on what is wanted.
func (w *sweeping) lower(line []float64, wanted span, scale, limit float64) {
	least, ok := w.load(line, scale, limit)
	if !ok {
		w.arcs.lower(line, wanted, scale, limit)
		return
	}
	for at := wanted.Lo - wanted.Lo%w.Block; at < wanted.Hi; at += w.Block {
		w.sweep(w.reach+at, least)
		copy(line[at:], w.totals)
	}
}

// load fills padded and floors, and returns the least sample. It fails if any sample is left out,
// or is so far above another that an offset past the reach could lower it.
func (w *sweeping) load(line []float64, scale, limit float64) (least float64, ok bool) {
	if w.reach == 0 {
		return 0, false
	}
	patch := w.Patch()
	samples := w.padded[w.reach:][:ceil.To(len(line), patch)]
	floors := w.floors[w.reach/patch:][:len(samples)/patch]
	// Further out, copies of the last sample lower nothing.
	copy(samples, line)
	simd.Fill(samples[len(line)-1:], line[len(line)-1])
	w.Face(floors, samples, -scale)
	greatest := -slices.Min(floors)
	w.Face(floors, samples, -1)
	least = slices.Min(floors)
	return least, greatest-least < float64(w.reach*w.reach) && max(-least, greatest) < limit*math.Abs(scale)
}

// sweep sets totals for the block at that place in padded. It works outwards, and skips offsets that can lower nothing.
func (w *sweeping) sweep(at int, least float64) {
	half, patch, worst := w.Block/2, w.Block/simd.Patches, math.Inf(1)
	copy(w.totals, w.padded[at:])
	for d := 0; d < w.reach && least+float64(d*d) < worst; d += half {
		for _, first := range [...]int{d, -d - half} {
			if anyBelow(w.floors[uint32(at+first)/uint32(patch):], worst-float64(d*d)) {
				// The weights go backwards, and the parabola is its own mirror image.
				worst = w.Sweep(w.totals, w.padded[at+first:], w.squares[w.reach-first-half+1:][:half])
			}
		}
	}
}

// anyBelow looks at the floors of the block and a half that one sweep reads.
func anyBelow(floors []float64, limit float64) bool {
	for _, floor := range floors[:3*simd.Patches/2] {
		if floor < limit {
			return true
		}
	}
	return false
}
