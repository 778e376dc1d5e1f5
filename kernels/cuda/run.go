package cuda

import (
	"context"
	"slices"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// value is the rows of an image that one run keeps on the device.
type value struct {
	format raster.Format
	// address is that of row top.
	address uintptr
	top     int
	// wanted is the rows that the run needs, and next those that its current band does.
	wanted, next kernels.Span
	// made is the first wanted row that is not yet queued.
	made int
	// lastUser is the last pass that reads the value.
	lastUser int
	// room is the bytes at address that a later value may take over.
	room int
}

func (v *value) bytes() int { return pitch(v.format) * v.wanted.Len() }

// run works down the output in bands, so that uploads, kernels and downloads
// overlap. Each pass makes only the rows that earlier bands have not.
func (p *program) run(ctx context.Context, l *lane, dst, src kernels.Band) {
	rows := dst.Span()
	bytes := p.measure(l, rows)
	from, uploads := src.Buffer.(*raster.Image)
	to, downloads := dst.Buffer.(*raster.Image)
	first, last := &l.values[0], &l.values[len(l.values)-1]
	step := rows.Len()
	// Bands keep every value alive, so a run that would crowd the card does without them.
	if (uploads || downloads) && bytes <= p.device.memory.limit {
		step = roundUp(ceilDiv(slotBytes, max(pitch(first.format), pitch(last.format))), kernels.BandAlign)
	}
	l.place(dst, src, step >= rows.Len())
	if uploads {
		l.up.start(l, from.Rows(first.wanted.Lo-src.Top, first.wanted.Hi-src.Top), first.address)
	}
	if downloads {
		l.down.start(l, *to, last.address)
	}
	for lo := rows.Lo; lo < rows.Hi && l.proceeds(ctx); lo += step {
		if step < rows.Len() {
			p.trace(l.values, kernels.Span{Lo: lo, Hi: min(lo+step, rows.Hi)})
		}
		first.made = max(first.made, first.next.Hi)
		if uploads {
			l.up.send(ctx, l, first.made-first.top)
		}
		p.advance(ctx, l)
		if downloads {
			l.down.receive(ctx, l, last.made-last.top)
		}
	}
}

// measure finds the rows of each value that rows out of the output need, and returns their bytes.
func (p *program) measure(l *lane, out kernels.Span) (bytes int) {
	l.values = slices.Grow(l.values[:0], len(p.passes))[:len(p.passes)]
	clear(l.values)
	p.trace(l.values, out)
	for i := range l.values {
		v := &l.values[i]
		v.format, v.wanted, v.top, v.made = p.passes[i].format, v.next, v.next.Lo, v.next.Lo
		if held := p.passes[i].held; held != 0 && i < len(l.values)-1 {
			v.address, v.top = held, 0
			continue
		}
		bytes += v.bytes()
		for _, input := range p.passes[i].inputs {
			l.values[input].lastUser = i
		}
	}
	return bytes
}

// place finds memory for each value. Where passes run once and in order, values may share it.
func (l *lane) place(dst, src kernels.Band, once bool) {
	for i := range l.values {
		v := &l.values[i]
		var given kernels.Band
		switch i {
		case 0:
			given = src
		case len(l.values) - 1:
			given = dst
		}
		if own, ok := given.Buffer.(*buffer); ok {
			v.address, v.top = own.memory.address, given.Top
			continue
		}
		if v.bytes() == 0 || v.address != 0 {
			continue
		}
		dead := slices.IndexFunc(l.values[:i], func(old value) bool { return once && old.lastUser < i && old.room >= v.bytes() })
		if dead >= 0 {
			old := &l.values[dead]
			v.address, v.room, old.room = old.address, old.room, 0
		} else {
			v.address, v.room = l.borrow(v.bytes()).address, v.bytes()
		}
	}
}

// trace sets each value's next rows to those that rows out of the output depend on.
func (p *program) trace(values []value, out kernels.Span) {
	for i := range values {
		values[i].next = kernels.Span{}
	}
	values[len(values)-1].next = out
	for i := len(values) - 1; i > 0; i-- {
		rows := values[i].next
		if values[i].wanted.Len() > 0 {
			// Rows are made in order, so any that the band skips come with it.
			rows.Lo = min(values[i].made, rows.Hi)
		}
		if rows.Len() == 0 {
			continue
		}
		for _, input := range p.passes[i].inputs {
			values[input].next = values[input].next.Union(p.passes[i].reads(rows, p.passes[input].format.Height))
		}
	}
}

// advance queues the passes as far as the current band needs.
func (p *program) advance(ctx context.Context, l *lane) {
	for i := 1; i < len(p.passes); i++ {
		if v := &l.values[i]; v.made < v.next.Hi {
			if p.passes[i].atOnce {
				v.next.Hi = v.wanted.Hi
			}
			l.queue(ctx, &p.passes[i], v, kernels.Span{Lo: v.made, Hi: v.next.Hi})
			v.made = v.next.Hi
		}
	}
}
