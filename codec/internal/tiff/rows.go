package tiff

import (
	"context"
	"io"
	"runtime"

	"github.com/gpuimg/gpuimg/internal/parallel"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	// batchBytes is about how much is decoded at once, in parallel. A band up to
	// maxBandBytes is a batch of its own, and a larger one is decoded a row at a time.
	batchBytes, maxBandBytes = 8 << 20, 32 << 20
	maxWorkers               = 8
	// readerBytes is about what a blockReader holds; zstdReaderBytes allows for the window of a usual level.
	readerBytes, zstdReaderBytes = 128 << 10, 9 << 20
)

// Rows yields a page from top to bottom. It allocates nothing until the first row is asked for.
type Rows struct {
	*Storage
	file io.ReaderAt
	// readers has one for each lane when streaming, and otherwise one for each worker.
	readers []*blockReader
	// decoded holds a batch, by row and then lane. When streaming, a batch is one row.
	decoded   []byte
	batchRows int
	streaming bool
	unpacked  []byte
	next      int
}

// NewRows returns the rows of a page that has passed [Storage.Check].
func NewRows(s *Storage, file io.ReaderAt) *Rows {
	r := &Rows{Storage: s, file: file}
	band := int64(s.bandRows(0)) * int64(r.stride())
	r.batchRows = min(int(max(batchBytes/band, 1))*s.BlockHeight, s.Height)
	if r.streaming = band > max(maxBandBytes, int64(s.lanes())*r.readerBytes()); r.streaming {
		r.batchRows = 1
	}
	return r
}

func (r *Rows) stride() int { return r.lanes() * r.rowBytes() }

func (r *Rows) readerBytes() int64 {
	if r.Compression == zstandard {
		return zstdReaderBytes + int64(r.rowBytes())
	}
	return readerBytes + int64(r.rowBytes())
}

// HeldBytes estimates the memory for a page whose tiles are so tall and many that
// they take more than the usual few buffers. It is 0 for any other.
func (r *Rows) HeldBytes() int64 {
	n := int64(r.batchRows) * int64(r.stride())
	if r.streaming {
		n += int64(r.lanes()) * r.readerBytes()
	}
	if n <= maxBandBytes {
		return 0
	}
	return n
}

// Read fills dst with the next row: interleaved samples of [Storage.SampleBytes], with their stored values.
func (r *Rows) Read(dst []byte) error {
	if r.next == 0 {
		r.allocate()
	}
	y := r.next % r.batchRows
	if y == 0 {
		if err := r.decodeBatch(); err != nil {
			return err
		}
	}
	r.next++
	size := r.SampleBytes()
	for lane := range r.lanes() {
		x, plane := lane%r.across()*r.BlockWidth, lane/r.across()
		n := min(r.BlockWidth, r.Width-x) * r.blockSamples() * size
		part, to := r.part(y, lane), dst[(x*r.Samples+plane)*size:]
		if r.Bits%8 != 0 {
			part = unpack(r.unpacked[:n], part, r.Bits)
		}
		spread(to, part[:n], r.planes(), size)
	}
	return nil
}

func (r *Rows) allocate() {
	r.decoded = make([]byte, r.batchRows*r.stride())
	if r.Bits%8 != 0 {
		r.unpacked = make([]byte, r.Width*r.Samples*r.SampleBytes())
	}
	n := r.lanes()
	if !r.streaming {
		n = min(runtime.GOMAXPROCS(0), maxWorkers, r.Blocks())
	}
	for range n {
		r.readers = append(r.readers, newBlockReader(r.Storage, r.file))
	}
}

// part returns what a lane has of the batch's row y.
func (r *Rows) part(y, lane int) []byte {
	return r.decoded[(y*r.lanes()+lane)*r.rowBytes():][:r.rowBytes()]
}

func (r *Rows) decodeBatch() error {
	first := r.next / r.BlockHeight
	if r.streaming {
		return r.streamRow(first)
	}
	blocks := r.lanes() * ((min(r.batchRows, r.Height-r.next)-1)/r.BlockHeight + 1)
	return parallel.For(context.Background(), len(r.readers), len(r.readers), func(worker int) (err error) {
		b := r.readers[worker]
		for i := worker; i < blocks && err == nil; i += len(r.readers) {
			band, lane := i/r.lanes(), i%r.lanes()
			err = b.open(first+band, lane)
			for y := band * r.BlockHeight; b.left > 0 && err == nil; y++ {
				err = b.readRow(r.part(y, lane))
			}
		}
		return err
	})
}

func (r *Rows) streamRow(band int) error {
	for lane, b := range r.readers {
		if b.left == 0 {
			if err := b.open(band, lane); err != nil {
				return err
			}
		}
		if err := b.readRow(r.part(0, lane)); err != nil {
			return err
		}
	}
	return nil
}

// unpack fills and returns dst. Samples of under 8 bits take a byte each, and others two.
func unpack(dst, packed []byte, bits int) []byte {
	switch {
	case bits == 1:
		for i := range dst {
			dst[i] = packed[i>>3] >> (7 - i&7) & 1
		}
	case bits < 8:
		unpackAs(dst, packed, bits)
	default:
		unpackAs(raster.Cast[uint16](dst), packed, bits)
	}
	return dst
}

func unpackAs[T uint8 | uint16](dst []T, packed []byte, bits int) {
	pending, count := 0, 0
	for i := range dst {
		for ; count < bits; count += 8 {
			pending, packed = pending<<8|int(packed[0]), packed[1:]
		}
		count -= bits
		dst[i] = T(pending >> count & (1<<bits - 1))
	}
}

// spread copies samples of that size to every step'th place in dst.
func spread(dst, src []byte, step, size int) {
	switch {
	case step == 1:
		copy(dst, src)
	case size == 1:
		spreadAs(dst, src, step)
	case size == 2:
		spreadAs(raster.Cast[uint16](dst), raster.Cast[uint16](src), step)
	case size == 4:
		spreadAs(raster.Cast[uint32](dst), raster.Cast[uint32](src), step)
	default:
		spreadAs(raster.Cast[uint64](dst), raster.Cast[uint64](src), step)
	}
}

func spreadAs[T uint8 | word](dst, src []T, step int) {
	for i, v := range src {
		dst[i*step] = v
	}
}
