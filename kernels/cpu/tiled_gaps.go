package cpu

import (
	"math"
	"slices"

	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	// The products of missing samples are added one by one while there are at most
	// directProducts of them, and directShare more for each sample of the tiles.
	directProducts, directShare = 1 << 20, 3
	// countedTaps is the most taps that a transform counts with an error well below a half.
	countedTaps = 1 << 18
	// hugeScale brings finite missing samples to where a transform cannot overflow.
	hugeScale = 0x1p-64
)

// gaps is the samples that were kept out of a [tilePair], with zeros in place of all others.
type gaps struct {
	simd.Lines
	count int
}

// findGaps moves the missing samples of row y of tile h to the gaps.
func (t *tilePair) findGaps(s *scratch, y, h int) {
	if t.gaps.count == 0 {
		t.gaps.Lines = takeLines(s, t.tiled.down.n, t.lanes())
		clear(t.gaps.Re)
	}
	row := raster.Cast[int32](halves(&t.tile, y, t.filled)[h])
	kept, count := raster.Cast[int32](halves(&t.gaps.Lines, y, t.filled)[h])[:len(row)], int32(0)
	for i, v := range row {
		missing := (int32(math.Float32bits(kernels.NoData)) - 1 - v&math.MaxInt32) >> 31
		row[i], kept[i], count = v&^missing, v&missing, count-missing
	}
	t.gaps.count += int(count)
}

// weighGaps makes the gaps what they would have added to the tiles, once those are centred.
func (t *tilePair) weighGaps(reference *[4]float32) {
	channels := t.format.Channels
	for y := range t.rows {
		for h, row := range halves(&t.tile, y, t.filled) {
			kept := halves(&t.gaps.Lines, y, t.filled)[h]
			for last := channels - 1; last < len(row); last += channels {
				kept[last] = max(kept[last], 0)
				for i := last - channels + 1; i < last; i++ {
					if kept[last] != 0 {
						kept[i] = kept[last] * (kept[i] + row[i] - reference[i%channels])
					} else {
						kept[i] *= max(row[last], kernels.AlphaFloor)
					}
				}
			}
		}
	}
}

// addGaps adds the products of the gaps to just the results that read them.
func (t *tilePair) addGaps(s *scratch) {
	if t.gaps.count*len(t.taps) <= directProducts+directShare*t.rows*t.filled {
		t.scatterGaps()
		return
	}
	l := layers{tilePair: *t, sums: t.tile, spectrum: take[float32](s, t.tiled.spectrumFloats())}
	l.tile = takeLines(s, t.tiled.down.n, t.lanes())
	l.add(s)
}

func (t *tilePair) scatterGaps() {
	channels := t.format.Channels
	for y := range t.rows {
		for h, kept := range halves(&t.gaps.Lines, y, t.filled) {
			if t.Highest(kept, &magnitudeBits, t.spare) == 0 {
				continue
			}
			sums := [...][]float32{t.tile.Re, t.tile.Im}[h]
			for i, v := range kept {
				for k := 0; v != 0 && k < len(t.taps); k++ {
					tap := &t.taps[k]
					at, row := i-(int(tap.DX)-t.bounds.Min.X)*channels, y-(int(tap.DY)-t.bounds.Min.Y)
					if at >= 0 && row >= 0 {
						sums[row*t.tile.Stride+at] += float32(float64(v) * t.scaled(tap.Weight))
					}
				}
			}
		}
	}
}

// layers adds many gaps at the cost of a few more convolutions, whatever their
// pattern. For each kind of gap, one counts how many of them each result reads.
type layers struct {
	// The tile of this pair is the layer, and sums is the results.
	tilePair
	sums     simd.Lines
	spectrum []float32
}

// kind is the samples whose bits, once masked, are from lo to hi.
type kind struct{ mask, lo, hi uint32 }

const infinityBits, signBit = 0x7f800000, 1 << 31

// has returns ones if a sample is of the kind, and otherwise zeros.
func (k kind) has(bits uint32) uint32 {
	return uint32((int64(bits&k.mask-k.lo) - int64(k.hi-k.lo) - 1) >> 63)
}

func (l *layers) add(s *scratch) {
	all := func(float32) bool { return true }
	if finite := (kind{signBit - 1, 1, infinityBits - 1}); l.holds(finite) {
		l.addFinite(s, finite)
	}
	if nan := (kind{signBit - 1, infinityBits + 1, signBit - 1}); l.holds(nan) {
		l.mark(s, nan, all, float32(math.NaN()))
	}
	for _, bits := range [...]uint32{infinityBits, signBit | infinityBits} {
		if infinite, v := (kind{math.MaxUint32, bits, bits}), math.Float32frombits(bits); l.holds(infinite) {
			l.mark(s, infinite, func(w float32) bool { return w > 0 }, v)
			l.mark(s, infinite, func(w float32) bool { return w < 0 }, -v)
			l.mark(s, infinite, func(w float32) bool { return w == 0 }, float32(math.NaN()))
		}
	}
}

func (l *layers) holds(k kind) bool {
	for y := range l.rows {
		for _, kept := range halves(&l.gaps.Lines, y, l.filled) {
			// Most rows are ruled out by their greatest magnitude.
			if math.Float32bits(l.Highest(kept, &magnitudeBits, l.spare)) >= k.lo&^signBit && k.among(kept) {
				return true
			}
		}
	}
	return false
}

func (k kind) among(row []float32) bool {
	var found uint32
	for _, bits := range raster.Cast[uint32](row) {
		found |= k.has(bits)
	}
	return found != 0
}

// pair calls f with the rows ys of the layer and of other, n samples of each.
func (l *layers) pair(other *simd.Lines, ys span, n int, f func(layer, other []float32)) {
	for y := ys.Lo; y < ys.Hi; y++ {
		for h, row := range halves(&l.tile, y, n) {
			f(row, halves(other, y, n)[h])
		}
	}
}

// count calls use with rows of sums, and of the number of gaps of a kind that each reads through some of the chosen taps.
func (l *layers) count(s *scratch, k kind, chosen func(weight float32) bool, use func(counts, sums []float32)) {
	for first := 0; first < len(l.taps) && s.ctx.Err() == nil; first += countedTaps {
		taps := l.taps[first:min(first+countedTaps, len(l.taps))]
		if !slices.ContainsFunc(taps, func(t kernels.Tap) bool { return chosen(t.Weight) }) {
			continue
		}
		l.tiled.transformTaps(s, l.spectrum, taps, l.bounds, func(w float32) float64 {
			if chosen(w) {
				return 1
			}
			return 0
		})
		l.pair(&l.gaps.Lines, upTo(l.rows), l.filled, func(layer, kept []float32) {
			for i, v := range kept {
				layer[i] = math.Float32frombits(math.Float32bits(1) & k.has(math.Float32bits(v)))
			}
		})
		l.convolve(s, l.spectrum)
		l.pair(&l.sums, l.results, l.wanted, use)
	}
}

// mark adds v, which is not finite, to the sums that read a gap of a kind through one of the chosen taps.
func (l *layers) mark(s *scratch, k kind, chosen func(weight float32) bool, v float32) {
	l.count(s, k, chosen, func(counts, sums []float32) {
		for i, n := range counts {
			if n > 0.5 {
				sums[i] += v
			}
		}
	})
}

// addFinite adds the convolution of the finite gaps to the sums that read one. Its rounding errors would swamp the others.
func (l *layers) addFinite(s *scratch, finite kind) {
	defer s.release(s.mark())
	clean := l.sums
	l.sums = takeLines(s, l.tiled.down.n, l.lanes())
	clear(l.sums.Re)
	l.mark(s, finite, func(float32) bool { return true }, float32(math.Inf(1)))
	l.pair(&l.gaps.Lines, upTo(l.rows), l.filled, func(layer, kept []float32) {
		for i, v := range kept {
			layer[i] = math.Float32frombits(math.Float32bits(v)&finite.has(math.Float32bits(v))) * hugeScale
		}
	})
	l.convolve(s, l.transformed(s))
	// Rounding must not take an average of the largest float32 to infinity.
	limit := float32(math.MaxFloat32 * hugeScale * l.mass / l.gain * (1 - 0x1p-22))
	for y := l.results.Lo; y < l.results.Hi; y++ {
		for h, sums := range halves(&clean, y, l.wanted) {
			layer, marks := halves(&l.tile, y, l.wanted)[h], halves(&l.sums, y, l.wanted)[h]
			for i, v := range layer {
				if marks[i] != 0 {
					sums[i] += min(max(v, -limit), limit) / hugeScale
				}
			}
		}
	}
	l.sums = clean
}
