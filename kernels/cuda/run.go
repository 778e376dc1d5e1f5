package cuda

import (
	"context"
	"slices"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// value is the rows of an image that one run keeps on the device.
type value struct {
	format raster.Format
	// address is that of row top.
	address uintptr
	top     int
	// stride, if set, is the distance between rows, in place of the format's pitch.
	stride int
	// wanted is the rows that the run needs, and next those that its current step does.
	wanted, next kernels.Span
	// made is the first wanted row that is not yet queued.
	made int
	// lastUser is the last pass that reads the value.
	lastUser int
	// memory is the block at address, if a later value may take it over.
	memory block
	// placed says that the value lies in memory that is not the run's: a buffer, a view or a given image.
	placed bool
}

func (v *value) bytes() int { return pitch(v.format) * v.wanted.Len() }

// ownBytes returns the memory that the run must find for the value.
func (v *value) ownBytes() int {
	if v.placed {
		return 0
	}
	return v.bytes()
}

// maxOverlapped is the most passes that run in steps. Beside more, the transfers hardly count.
const maxOverlapped = 32

// run makes those rows of dst. It works down them in steps, so that uploads, kernels and downloads
// overlap, and each pass makes only the rows that earlier steps have not. Steps keep
// every value alive, so a run whose values would take more than room does without them.
func (p *program) run(ctx context.Context, l *lane, dst, src kernels.Band, rows kernels.Span, room int) {
	_, total := p.measure(l, dst, src, rows)
	first, last := &l.values[0], &l.values[len(l.values)-1]
	uploads, downloads := isHost(src.Buffer) && first.wanted.Len() > 0, isHost(dst.Buffer)
	l.copyIn(first, src)
	step := rows.Len()
	if (uploads || downloads) && total <= room && len(p.passes) <= maxOverlapped {
		step = ceil.To(ceil.Div(slotBytes, max(pitch(first.format), pitch(last.format))), p.grain)
	}
	if uploads {
		l.up.connect(l, src, first, first.lastUser == 1 && streams(p.graph.Nodes[1].Op))
	}
	for lo := rows.Lo; lo < rows.Hi && l.proceeds(ctx); lo += step {
		if step < rows.Len() {
			p.trace(l.values, kernels.Span{Lo: lo, Hi: min(lo+step, rows.Hi)})
		}
		first.made = max(first.made, first.next.Hi)
		if uploads {
			l.up.send(ctx, l, first.made-first.top)
		}
		p.advance(ctx, l, 1, len(p.passes)-1, step >= rows.Len())
		// The output comes last, so that it can take over another value's memory.
		if downloads && lo == rows.Lo {
			l.down.connect(l, dst, last, streams(p.graph.Nodes[p.graph.Output()].Op))
		}
		p.advance(ctx, l, len(p.passes)-1, len(p.passes), false)
		if downloads {
			l.down.receive(ctx, l, last.made-last.top)
		}
	}
	l.copyOut(dst, last)
}

// connect starts the transfer of v's wanted rows from or to a host image, and finds v its memory.
func (r *ring) connect(l *lane, host kernels.Band, v *value, inPlace bool) {
	image, _ := host.Buffer.(*raster.Image)
	r.open(l, image.Rows(v.wanted.Lo-host.Top, v.wanted.Hi-host.Top))
	if inPlace {
		v.address = r.mapped()
	}
	l.place(v)
	r.address = v.address
}

// measure finds the rows of each value that rows out of the output need. It returns the bytes that
// the run must find for them: at most at any one time if the passes run once and in order, and in all.
func (p *program) measure(l *lane, dst, src kernels.Band, out kernels.Span) (peak, total int) {
	l.values = slices.Grow(l.values[:0], len(p.passes))[:len(p.passes)]
	clear(l.values)
	p.trace(l.values, out)
	last := len(l.values) - 1
	for i := range l.values {
		v := &l.values[i]
		v.format, v.wanted, v.top, v.made = p.passes[i].format, v.next, v.next.Lo, v.next.Lo
		if held := p.passes[i].held; held != 0 && i < last {
			v.address, v.top, v.placed = held, 0, true
		}
		for _, input := range p.passes[i].inputs {
			l.values[input].lastUser = i
		}
	}
	l.values[0].placeIn(src)
	l.values[last].placeIn(dst)
	live := 0
	for i := range l.values {
		live, total = live+l.values[i].ownBytes(), total+l.values[i].ownBytes()
		peak = max(peak, live)
		p.eachDying(l, i, func(v *value) { live -= v.ownBytes() })
	}
	return peak, total
}

// eachDying visits the values that pass i is the last to read.
func (p *program) eachDying(l *lane, i int, visit func(*value)) {
	inputs := p.passes[i].inputs
	for n, input := range inputs {
		if v := &l.values[input]; v.lastUser == i && !slices.Contains(inputs[:n], input) {
			visit(v)
		}
	}
}

// placeIn puts v in b if kernels can use that where it lies.
func (v *value) placeIn(b kernels.Band) {
	switch in := b.Buffer.(type) {
	case *buffer:
		v.address, v.top, v.placed = in.memory.address, b.Top, true
	case *region:
		if in.direct {
			v.address, v.top, v.stride, v.placed = in.Address, b.Top, in.Pitch, true
		}
	}
}

// place finds memory for v, unless it has some.
func (l *lane) place(v *value) {
	if v.address == 0 {
		v.memory = l.obtain(v.bytes())
		v.address = v.memory.address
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
			// Rows are made in order, so any that the step skips come with it.
			rows.Lo = min(values[i].made, rows.Hi)
			if strip := p.passes[i].strip; strip > 0 && rows.Len() > 0 {
				rows.Hi = min(ceil.To(rows.Hi, strip), values[i].wanted.Hi)
				values[i].next.Hi = rows.Hi
			}
		}
		if rows.Len() == 0 {
			continue
		}
		user := &p.passes[i]
		for n, input := range user.inputs {
			read := rows
			if n < len(user.inputs)-user.joined {
				read = user.reads(rows, p.passes[input].format.Height)
			}
			values[input].next = values[input].next.Union(read)
		}
	}
}

// advance queues passes lo to hi-1 as far as the current step needs. If that is the only step, dead values give up their memory.
func (p *program) advance(ctx context.Context, l *lane, lo, hi int, once bool) {
	for i := lo; i < hi && l.err == nil; i++ {
		if v := &l.values[i]; v.made < v.next.Hi {
			if p.passes[i].atOnce {
				v.next.Hi = v.wanted.Hi
			}
			if l.place(v); l.proceeds(ctx) {
				l.queue(ctx, &p.passes[i], v, kernels.Span{Lo: v.made, Hi: v.next.Hi})
			}
			v.made = v.next.Hi
		}
		if once {
			p.eachDying(l, i, func(v *value) { l.lent = append(l.lent, v.memory) })
			l.recycle()
		}
	}
}
