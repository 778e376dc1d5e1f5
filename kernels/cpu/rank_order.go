package cpu

import (
	"image"
	"math"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	byteValues = simd.Bins * simd.Bins
	// widestDigit is the most bits that one pass of the sort takes.
	widestDigit = 11
	// uninterrupted is the entries that are handled between two looks at the context.
	uninterrupted = 1 << 20
	// keyBias makes the signed key of a float unsigned.
	keyBias = 1 << 31
)

// order is the samples of a block of one channel, sorted.
type order struct {
	width int
	// An entry has a sample's unsigned key in its high half and its place in the low.
	entries, spare []uint64
	// places has those of the sorted entries, and then some that no window holds, to fill all the bins.
	places []uint32
}

// binSize returns the places in each bin of a block of n samples.
func binSize(n int) int { return ceil.To(ceil.Div(n, byteValues), simd.PlaceGroup) }

func orderBytes(n int) int64 { return 16*int64(n) + 8*byteValues*simd.PlaceGroup + 4<<widestDigit }

func newOrder(s *scratch, size image.Point) order {
	// The places take over whichever half the sort does not end in.
	n := size.X * size.Y
	room := max(n, byteValues*binSize(n)/2)
	return order{width: size.X, entries: take[uint64](s, room)[:n], spare: take[uint64](s, room)[:n]}
}

// read takes row y of the block from channel c of a line.
func (o *order) read(y int, line []byte, f raster.Format, c int) {
	entries := o.entries[y*o.width:][:o.width]
	if f.Sample.IsFloat() {
		enrol(entries, raster.Cast[uint32](line)[c:], f.Channels, keyBias<<32|uint64(simd.Place(0, y)))
	} else {
		enrol(entries, raster.Cast[uint16](line)[c:], f.Channels, uint64(simd.Place(0, y)))
	}
}

func enrol[T uint16 | uint32](entries []uint64, keys []T, step int, first uint64) {
	for x := range entries {
		entries[x] = uint64(keys[x*step])<<32 ^ (first + uint64(x))
	}
}

// deal sorts the entries, and writes the bin of each at its place in a plane.
func (o *order) deal(s *scratch, plane []byte, sample raster.Sample) error {
	counts, digit := (*[1 << widestDigit]uint32)(take[uint32](s, 1<<widestDigit)), 8
	if sample.IsFloat() {
		digit = widestDigit
	}
	for shift := 32; shift < 32+8*sample.Size(); shift += digit {
		if err := o.sortBy(s, counts, uint(shift), 1<<digit-1); err != nil {
			return err
		}
	}
	size := binSize(len(o.entries))
	o.places = raster.Cast[uint32](o.spare[:byteValues*size/2])
	for bin := range ceil.Div(len(o.entries), size) {
		if bin%32 == 0 && s.ctx.Err() != nil {
			return s.ctx.Err()
		}
		own := part(upTo(len(o.entries)), bin, size)
		fillBin(plane, o.places[own.Lo:], o.entries[own.Lo:own.Hi], o.width, byte(bin))
	}
	for i := len(o.entries); i < ceil.To(len(o.entries), size); i++ {
		o.places[i] = math.MaxUint32
	}
	return nil
}

// fillBin puts the entries of one bin in the plane and in the list of places.
func fillBin(plane []byte, places []uint32, entries []uint64, width int, bin byte) {
	places = places[:len(entries)]
	for i, e := range entries {
		places[i], plane[int(uint32(e)>>16)*width+int(uint16(e))] = uint32(e), bin
	}
}

// sortBy is one pass of a radix sort.
func (o *order) sortBy(s *scratch, counts *[1 << widestDigit]uint32, shift uint, mask uint64) error {
	clear(counts[:mask+1])
	countDigits(counts, o.entries, shift, mask)
	if int(counts[o.entries[0]>>shift&mask]) == len(o.entries) {
		return nil
	}
	var before uint32
	for d, count := range counts[:mask+1] {
		counts[d], before = before, before+count
	}
	for i := 0; i < len(o.entries) && s.ctx.Err() == nil; i += uninterrupted {
		moveByDigit(o.spare, o.entries[i:min(i+uninterrupted, len(o.entries))], counts, shift, mask)
	}
	o.entries, o.spare = o.spare, o.entries
	return s.ctx.Err()
}

func countDigits(counts *[1 << widestDigit]uint32, entries []uint64, shift uint, mask uint64) {
	mask %= 1 << widestDigit
	for _, e := range entries {
		counts[e>>(shift%64)&mask]++
	}
}

func moveByDigit(dst, src []uint64, next *[1 << widestDigit]uint32, shift uint, mask uint64) {
	mask %= 1 << widestDigit
	for _, e := range src {
		at := &next[e>>(shift%64)&mask]
		dst[*at] = e
		*at++
	}
}

// write sets channel c of a row to the samples of the given entries.
func (o *order) write(row []byte, indices []int32, f raster.Format, c int) {
	if f.Sample.IsFloat() {
		samples := raster.Cast[uint32](row)[c:]
		for x, i := range indices {
			samples[x*f.Channels] = simd.FromKey(uint32(o.entries[i]>>32) ^ keyBias)
		}
		return
	}
	samples := raster.Cast[uint16](row)[c:]
	for x, i := range indices {
		samples[x*f.Channels] = uint16(o.entries[i] >> 32)
	}
}
