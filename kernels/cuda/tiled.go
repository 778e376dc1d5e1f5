package cuda

import (
	"context"
	"fmt"
	"image"
	"unsafe"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// These are the twins of constants and sizes in src/tiled.cuh and src/tiled.cu.
const (
	tiledThreads, threadPoints = 256, 32
	maxWholePixels             = 2048
	marksBytes, tallyBytes     = 8, 16
)

// mendBlocks is about how many blocks share a batch's missing samples.
const mendBlocks = 1024

// tiledParams is the twin of Tiled in src/tiled.cuh.
type tiledParams struct {
	planes, runs, marks, columns         uintptr
	twiddlesAcross, twiddlesDown         uintptr
	spectrum, tallies                    uintptr
	kernel, step                         [2]int32
	length, top                          int32
	stripRows, tilesInStrip, pairsAcross int32
	first, count                         int32
	border                               int32
	gain                                 float32
	weigh, learns                        bool
}

// convolver launches the passes of a tiled convolution.
type convolver struct {
	tileGrid
	// params lacks what belongs to a batch.
	params                        tiledParams
	clear, forward, down, inverse uintptr
	runsAcross, runsDown          uintptr
}

func (p *program) tiledPass(l *lane, op kernels.Tiled, in, out raster.Format) pass {
	box := kernels.Bounds(op.Taps)
	c := p.newConvolver(l, gridOf(op, in), box.Min, op.Border)
	taps := p.spectrumOf(l, op.Taps, c.size, in.Sample == raster.Float32)
	c.params.spectrum, c.params.tallies, c.params.gain, c.params.weigh = taps.points, taps.tallies, taps.gain, op.Weigh
	c.inverse = l.kernel(fmt.Sprint("tiled_inverse_", c.size.X))
	if c.mayMend() {
		c.runsAcross, c.runsDown = l.kernel("mend_across"), l.kernel("mend_down")
	}
	return pass{format: out, reads: op.Reads, kernel: "mend_finish", strip: c.stripRows, enqueue: c.enqueue}
}

// newConvolver returns one that can transform forwards, for taps whose bounds start at corner.
func (p *program) newConvolver(l *lane, g tileGrid, corner image.Point, border kernels.Border) *convolver {
	columns := remember(&p.tiled.columns, columnsKey{g, corner.X, border}, func() uintptr {
		return p.table(l, raster.Cast[byte](g.columns(corner.X, border)))
	})
	return &convolver{
		tileGrid: g, clear: l.kernel("signal_clear"),
		forward: l.kernel(fmt.Sprint("tiled_forward_", g.size.X)), down: l.kernel(fmt.Sprint("tiled_columns_", g.size.Y)),
		params: tiledParams{
			columns: columns, twiddlesAcross: p.lineTwiddles(l, g.size.X), twiddlesDown: p.lineTwiddles(l, g.size.Y),
			kernel: [2]int32{int32(g.kernel.X), int32(g.kernel.Y)}, step: [2]int32{int32(g.step.X), int32(g.step.Y)},
			length: int32(g.size.X), top: int32(corner.Y), border: int32(border),
			stripRows: int32(g.stripRows), tilesInStrip: int32(g.tilesInStrip), pairsAcross: int32(g.pairsAcross),
		},
	}
}

// mayMend reports whether the input can have missing samples.
func (g tileGrid) mayMend() bool { return g.format.Sample == raster.Float32 }

func (c *convolver) enqueue(ctx context.Context, l *lane, p *pass, rows kernels.Span) {
	pairs := c.pairs(rows)
	batch := ceil.Div(pairs.Len(), c.batches(pairs.Len(), min(batchBytes, l.device.memory.limit/batchShare)))
	params := c.claim(l, batch, pairs.Len())
	if c.mayMend() || params.weigh {
		l.clear(c.clear, params.marks, pairs.Len()*marksBytes/4)
	}
	for first := pairs.Lo; first < pairs.Hi && l.proceeds(ctx); first += batch {
		params.first, params.count = int32(first), int32(min(batch, pairs.Hi-first))
		c.alongRows(l, c.forward, c.inputRows())
		c.alongColumns(l)
		c.alongRows(l, c.inverse, c.step.Y)
		if c.mayMend() {
			l.mend(c.runsAcross)
			l.mend(c.runsDown)
		}
		if c.mayMend() || c.size.X > maxWholePixels {
			l.mend(p.function)
		}
		params.marks += uintptr(batch * marksBytes)
	}
}

// claim sets the lane's params, with scratch memory for a batch of that many pairs and for the marks of all.
func (c *convolver) claim(l *lane, batch, all int) *tiledParams {
	planes, runs := batch*c.pairBytes(), 0
	if c.mayMend() {
		runs = 2 * planes
	}
	params := &l.launch.tiled
	*params = c.params
	params.planes = l.scratch(planes + runs + all*marksBytes)
	params.runs, params.marks = params.planes+uintptr(planes), params.planes+uintptr(planes+runs)
	return params
}

// alongRows starts a kernel with a line for each channel of that many rows of each pair.
func (c *convolver) alongRows(l *lane, function uintptr, rows int) {
	team, channels := c.size.X/threadPoints, c.format.Channels
	lines := tiledThreads / team
	if channels == 3 && c.size.X <= maxWholePixels {
		lines = lines / 4 * 3
	}
	l.overPairs(function, ceil.Div(rows*channels, lines), lines*team, exchangeBytes(lines*team))
}

func (c *convolver) alongColumns(l *lane) {
	blocks := c.format.Channels * c.size.X * c.size.Y / (tiledThreads * threadPoints)
	l.overPairs(c.down, blocks, tiledThreads, exchangeBytes(tiledThreads))
}

// exchangeBytes returns the shared memory in which that many threads exchange their points.
func exchangeBytes(threads int) int { return threads * (threadPoints + 1) * complexBytes }

// mend starts a kernel of src/mend.cu on the batch.
func (l *lane) mend(function uintptr) {
	l.overPairs(function, ceil.Div(mendBlocks, int(l.launch.tiled.count)), tiledThreads, 0)
}

// overPairs starts a kernel with that many blocks for each pair of the batch.
func (l *lane) overPairs(function uintptr, blocks, threads, shared int) {
	l.launch.tiling = tiling{across: int32(blocks)}
	l.start(function, blocks*int(l.launch.tiled.count), threads, shared, unsafe.Pointer(&l.launch.tiled))
}
