package cuda

import (
	"context"
	"fmt"
	"unsafe"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// The shape of a block in src/sliding.cu.
const (
	slideRun, slideColumns, slideRows = 16, 32, 64
	slideThreads                      = slideColumns * slideRows / slideRun
	slideLevels                       = 3
)

// slidingParams is the twin of Sliding in src/sliding.cu.
type slidingParams struct {
	shift, length, border, firstRow int32
	area                            area
	ends                            ends
	levels                          int32
	totals                          [slideLevels]plane
}

// sliding sums down the columns into a turned image, and down the columns of that.
type sliding struct {
	down, across slidingParams
	// channels is the number of floats that a pixel's sums take.
	channels int
	total    uintptr
}

func slidingPass(l *lane, op kernels.Window, summed terms, in, out raster.Format) pass {
	s := &sliding{down: slidingAxis(op.RadiusY, op.Border), across: slidingAxis(op.RadiusX, op.Border), channels: in.Channels}
	s.down.ends, s.across.ends = ends{op.Weigh, false}, ends{false, op.Unweigh}
	name := fmt.Sprint("sliding_mean", in.Channels)
	if summed == squaredTerms {
		name, s.channels, s.across.area = "sliding_moments", 4, areaOf(side(op.RadiusX)*side(op.RadiusY))
	}
	s.total = l.kernel(name + "_totals")
	return pass{format: out, reads: op.Reads, kernel: name, shared: slideColumns * (slideRows + 1) * 4 * s.channels, enqueue: s.enqueue}
}

func slidingAxis(radius int, border kernels.Border) slidingParams {
	params := slidingParams{shift: int32(-radius), length: int32(side(radius)), border: int32(border), area: areaOf(side(radius))}
	// A level of totals pays once a core holds seven of them.
	for whole := params.wholeRuns(); whole >= 7 && params.levels < slideLevels; whole /= slideRun {
		params.levels++
	}
	return params
}

// wholeRuns returns the number of first-level totals in a core.
func (p *slidingParams) wholeRuns() int { return int(p.length-1)/slideRun - 1 }

func (s *sliding) enqueue(_ context.Context, l *lane, p *pass, rows kernels.Span) {
	dst, src := l.launch.dst, l.launch.inputs[0]
	rows.Lo -= rows.Lo % slideRun
	columns := kernels.Span{Hi: p.format.Width}
	turned := s.cells(rows.Len(), columns)
	_, down := s.totals(&s.down, columns.Len(), rows)
	_, across := s.totals(&s.across, rows.Len(), columns)
	turned.address = l.scratch(turned.bytes() + max(down, across))
	spare := turned.address + uintptr(turned.bytes())

	l.launch.sliding = s.down
	s.slide(l, p, turned.plane(columns), src, rows, spare)
	l.launch.sliding = s.across
	l.launch.sliding.firstRow = int32(rows.Lo)
	s.slide(l, p, dst, turned.plane(columns), columns, spare)
}

// cells returns those rows of an image of sums, which has no memory yet.
func (s *sliding) cells(width int, rows kernels.Span) value {
	return value{format: raster.Format{Width: width, Height: rows.Hi, Channels: s.channels, Sample: raster.Float32}, top: rows.Lo, wanted: rows}
}

// totals returns the levels that the windows of those rows need, with addresses from 0 on, and their size.
func (s *sliding) totals(params *slidingParams, width int, rows kernels.Span) (levels [slideLevels]value, bytes int) {
	runs := kernels.Span{Lo: rows.Lo/slideRun + 1, Hi: ceil.Div(rows.Hi, slideRun) + params.wholeRuns()}
	for i := range params.levels {
		levels[i] = s.cells(width, runs)
		levels[i].address = uintptr(bytes)
		bytes += levels[i].bytes()
		runs = kernels.Span{Lo: ceil.Div(runs.Lo, slideRun), Hi: runs.Hi / slideRun}
	}
	return levels, bytes
}

// slide turns the windows of those rows of src into columns of dst, by the lane's params. Totals go to spare.
func (s *sliding) slide(l *lane, p *pass, dst, src plane, rows kernels.Span, spare uintptr) {
	params, width := &l.launch.sliding, int(src.width)
	start := func(function uintptr, to, from plane, rows kernels.Span, tileWidth, tileHeight, shared int) {
		across := ceil.Div(width, tileWidth)
		l.launch.dst, l.launch.inputs[0] = to, from
		l.launch.tiling = tiling{int32(across), int32(rows.Lo), int32(tileWidth), int32(tileHeight)}
		l.start(function, across*ceil.Div(rows.Len(), tileHeight), slideThreads, shared, unsafe.Pointer(params))
	}
	levels, _ := s.totals(params, width, rows)
	axis, from := *params, src
	for i := range axis.levels {
		levels[i].address += spare
		axis.totals[i] = levels[i].plane(levels[i].wanted)
		start(s.total, axis.totals[i], from, levels[i].wanted, slideThreads, 1, 0)
		// Later levels add up totals as they are.
		from, *params = axis.totals[i], slidingParams{}
	}
	*params = axis
	start(p.function, dst, src, rows, slideColumns, slideRows, p.shared)
}
