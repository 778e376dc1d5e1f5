package cuda

import (
	"math"
	"math/bits"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// ledger is the twin of Ledger in src/lookback.cuh.
type ledger struct {
	tickets, words uintptr
	launch         uint32
}

// lookBack is what a lane keeps for the kernels that scan. Its launches run in turn, so they share one ledger.
type lookBack struct {
	memory   block
	launches uint32
	// These params differ from launch to launch.
	columns  columnScanParams
	rows     rowScanParams
	table    tableParams
	rims     rimsParams
	distance distanceParams
}

// ledger returns room for one launch to publish that many samples.
func (l *lane) ledger(nodes int, sample raster.Sample) ledger {
	const ticketBytes = 128
	b := &l.lookBack
	if size := ticketBytes + 2*nodes*sample.Size(); size > b.memory.size || b.launches == math.MaxUint32 {
		size = max(size, b.memory.size)
		fresh := l.take(size, size+size/8)
		if l.call(cuMemsetD32Async, fresh.address, 0, uintptr(fresh.size/4), l.work); l.err != nil {
			return ledger{}
		}
		if b.memory.size > 0 {
			l.borrowed = append(l.borrowed, b.memory)
		}
		b.memory, b.launches = fresh, 0
	}
	b.launches++
	return ledger{b.memory.address, b.memory.address + ticketBytes, b.launches}
}

const (
	// columnThreads is the twin of kColumnThreads in src/lookback.cuh.
	columnThreads = 512
	// ticketShared is the shared memory that a block's ticket takes, ahead of the rest.
	ticketShared = 16
)

// columns is the twin of Columns in src/lookback.cuh.
type columns struct {
	ledger                    ledger
	across, down, shift, rows int32
}

// columnStrip is the part of a column scan that one thread takes.
type columnStrip struct {
	samples, rows int
	// shift and minShift are the logarithms of the preferred and the least number of strips across a tile.
	shift, minShift int
}

// tiles lays tiles over the first rows that a scan of dst meets, and leaves their ledger to the caller.
// A tile has the strip's preferred width, unless the image is too narrow or too short to fill that shape.
func (s columnStrip) tiles(dst plane, rows int) columns {
	const maxShift = 7
	strips, deep := ceil.Div(int(dst.width*dst.channels), s.samples), ceil.Div(int(dst.height), s.rows)
	shift := min(max(log2(columnThreads)-log2(deep), s.shift), maxShift, max(log2(strips), s.minShift))
	return columns{across: int32(ceil.Div(strips, 1<<shift)), down: int32(ceil.Div(rows, columnThreads>>shift*s.rows)), shift: int32(shift), rows: int32(s.rows)}
}

// nodes returns how many samples such tiles publish.
func (s columnStrip) nodes(c columns) int { return int(c.down-1) * int(c.across<<c.shift) * s.samples }

// shared returns the bytes of shared memory that one takes.
func (s columnStrip) shared(c columns, sample raster.Sample) int {
	return ticketShared + (columnThreads+1<<c.shift)*s.samples*sample.Size()
}

func (c columns) blocks() int { return int(c.across) * int(c.down) }

// log2 returns the logarithm of n, rounded up.
func log2(n int) int { return bits.Len(uint(n - 1)) }

// borrowPlane returns an image that is the pass's own, as borrow does.
func (l *lane) borrowPlane(f raster.Format) plane {
	v := value{format: f, address: l.borrow(pitch(f) * f.Height).address}
	return v.plane(kernels.Span{Hi: f.Height})
}
