package cuda

import (
	"context"
	"fmt"
	"math"
	"strings"
	"unsafe"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// runningParams is the twin of Running in src/running.cu.
type runningParams struct {
	radiusX, radiusY, border int32
	area                     area
	ends                     ends
	before, after            [4]int32
	totals                   plane
}

// running is a pass of src/running.cu.
type running struct {
	params runningParams
	// totalBytes is the size of the sums of one thread's columns.
	totalBytes int
	// resident is how many blocks the card runs at once.
	resident int
}

// runningPass returns the pass of exact running sums, unless there is no
// kernel for the types or the margins would be most of a strip.
func runningPass(d *Device, op kernels.Window, summed terms, in, out raster.Format) (p pass, ok bool) {
	const warp = 32
	pixels, margin := side(op.RadiusX)*side(op.RadiusY), ceil.To(op.RadiusX, 4)
	columnBytes, sumBytes := sumSizes(summed, in.Sample, pixels)
	cellBytes, most := 4/out.Channels*out.Channels*sumBytes, 4096/columnBytes
	width, threads := runningStrip(margin, in.Width, min(most, (d.modules.maxShared/cellBytes-warp)/4/warp*warp))
	name := kernelName(fmt.Sprintf("running_%s%d", summed, 8*sumBytes), in)
	if !hasRunning(name) || out.Sample != in.Sample && !out.Sample.IsFloat() || width == 0 {
		return p, false
	}
	r := &running{totalBytes: 4 * out.Channels * columnBytes, resident: d.multiprocessors * (most / threads), params: runningParams{
		radiusX: int32(op.RadiusX), radiusY: int32(op.RadiusY), border: int32(op.Border), area: areaOf(pixels), ends: ends{op.Weigh, op.Unweigh},
		before: prefixOffsets(-op.RadiusX, threads, cellBytes), after: prefixOffsets(op.RadiusX+1, threads, cellBytes),
		totals: plane{width: int32(ceil.Div(in.Width+2*margin, 4))},
	}}
	return pass{format: out, reads: op.Reads, kernel: name, threads: threads, shared: (warp + 4*threads) * cellBytes, width: width, enqueue: r.enqueue}, true
}

// sumSizes returns the bytes that hold the sum of any column, and of a window of that many pixels.
func sumSizes(summed terms, sample raster.Sample, pixels int) (column, whole int) {
	largest, column := sample.White(), 4
	if summed != plainTerms {
		largest, column = largest*largest, 4*sample.Size()
	}
	if largest*float64(pixels) > math.MaxUint32 {
		return column, 8
	}
	return column, column
}

// prefixOffsets returns where in shared memory a thread finds the four columns from that one on, relative to its own first.
func prefixOffsets(first, threads, cellBytes int) (offsets [4]int32) {
	if cellBytes == 32 {
		cellBytes /= 2
	}
	for i := range offsets {
		column := first + i
		offsets[i] = int32((column&3*threads + column>>2) * cellBytes)
	}
	return offsets
}

// hasRunning reports whether src/running.cu has a kernel of that name.
func hasRunning(name string) bool {
	switch strings.TrimPrefix(name, "running_") {
	case "plain32_uint8_1", "plain32_uint16_1", "plain64_uint16_1",
		"plain32_uint8_3", "plain32_uint16_3", "plain64_uint16_3",
		"weighed32_uint8_4", "weighed64_uint8_4", "weighed64_uint16_4",
		"squared32_uint8_1", "squared64_uint8_1", "squared64_uint16_1",
		"plain32_uint8_4", "weighed32_uint8_2":
		return true
	}
	return false
}

// runningStrip returns the width of a strip, or 0, and the threads that hold it and its margins.
func runningStrip(margin, imageWidth, most int) (width, threads int) {
	const warp, align = 32, 16
	// The last window ends at one more column.
	spare := 2*margin + 4
	// Small blocks overlap their phases best, but the margins must not be much of the work.
	threads = 128
	for 4*threads < 8*spare {
		threads *= 2
	}
	widest := (4*min(threads, most) - spare) / align * align
	if widest < max(spare/4, align) {
		return 0, warp
	}
	width = ceil.To(ceil.Div(imageWidth, ceil.Div(imageWidth, widest)), align)
	return width, ceil.To((width+spare)/4, warp)
}

// enqueue cuts the strips into as many tiles as run at once. The sums are exact, so any cut gives the same bytes.
func (r *running) enqueue(_ context.Context, l *lane, p *pass, rows kernels.Span) {
	const step, chunk, least = 4, 64, 16
	params := &l.launch.running
	*params = r.params
	across := ceil.Div(p.format.Width, p.width)
	height := max(ceil.To(ceil.Div(rows.Len(), max(r.resident/across, 1)), step), least)
	start := func(across, width, height, down int) {
		l.launch.tiling = tiling{int32(across), int32(rows.Lo), int32(width), int32(height)}
		l.start(p.function, across*down, p.threads, p.shared, unsafe.Pointer(params))
	}
	// A tile starts by adding up a whole window, so tall ones share that work through totals.
	if params.radiusY >= 2*chunk && height < rows.Len() {
		height = ceil.To(height, chunk)
		t := &params.totals
		chunks := (rows.Len()-1)/height*height/chunk + 2*int(params.radiusY)/chunk
		t.pitch, t.height = t.width*int32(r.totalBytes), int32(chunks)
		t.origin = l.scratch(int(t.pitch) * chunks)
		start(ceil.Div(int(t.width), p.threads), 0, chunk, chunks)
	}
	start(across, p.width, height, ceil.Div(rows.Len(), height))
}
