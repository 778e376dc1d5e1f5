package cuda

import (
	"context"
	"sort"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
)

// valueShare is the inverse of the share of the free memory that a band's values may
// take. The rest is for scratch, whose size only the passes know, and for oversized blocks.
const valueShare = 2

// runCrowded runs, with the device to itself, in bands that each fit the free memory and share none of it.
func (p *program) runCrowded(ctx context.Context, l *lane, dst, src kernels.Band) {
	rows, room := dst.Span(), l.room()/valueShare
	// A program that is short of room keeps to this path, rather than fail first each time.
	_, total := p.measure(l, dst, src, rows)
	p.crowded.Store(total > room/2)
	for rows.Len() > 0 && l.proceeds(ctx) {
		band := p.nextBand(l, dst, src, rows, room)
		p.run(ctx, l, dst, src, band, room)
		l.finish()
		rows.Lo = band.Hi
	}
}

// nextBand returns a band from the top of rows whose values fit in room. Rows that depend on
// more than that, such as the whole image, make one band, since each would repeat all the work.
func (p *program) nextBand(l *lane, dst, src kernels.Band, rows kernels.Span, room int) kernels.Span {
	band := func(lo, height int) kernels.Span { return kernels.Span{Lo: lo, Hi: min(lo+height, rows.Hi)} }
	peak := func(lo, height int) int {
		bytes, _ := p.measure(l, dst, src, band(lo, height))
		return bytes
	}
	const step = kernels.BandAlign
	height := step * sort.Search(ceil.Div(rows.Len(), step), func(n int) bool { return peak(rows.Lo, (n+1)*step) > room })
	switch end := (rows.Lo + height) / p.grain * p.grain; {
	case height == 0:
		for height < rows.Len() && peak(rows.Lo+height, step) > room {
			height += step
		}
	case height >= rows.Len(), 8*height < rows.Len() && 4*room > peak(rows.Lo, rows.Len()):
		// In the second case, many bands would each cost a large part of the whole.
		return rows
	case end > rows.Lo:
		height = end - rows.Lo
	}
	return band(rows.Lo, height)
}

// spillBytes estimates the host memory that values take when the device's limit cannot hold a run over that many rows.
func (p *program) spillBytes(rows int) int64 {
	var onHost kernels.Band
	l, room := new(lane), p.device.memory.limit/valueShare
	band := p.nextBand(l, onHost, onHost, kernels.Span{Hi: min(rows, p.graph.Format(p.graph.Output()).Height)}, room)
	if peak, _ := p.measure(l, onHost, onHost, band); peak > room {
		return int64(peak)
	}
	return 0
}
