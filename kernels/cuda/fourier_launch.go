package cuda

import (
	"unsafe"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
)

// fourierPlan is the sweeps that transform some lines, each from the result of the one before.
type fourierPlan struct {
	sweeps []sweep
	// batch is how many lines go through them together.
	batch int
}

// start launches the sweeps, from the lane's first input to its dst.
func (p *fourierPlan) start(l *lane, function uintptr) {
	dst, src := l.launch.dst, l.launch.inputs[0]
	all := kernels.Span{Lo: int(dst.lo), Hi: int(dst.hi)}
	if p.sweeps[0].columns == 1 {
		all = kernels.Span{Hi: int(dst.width)}
	}
	for lo := all.Lo; lo < all.Hi; lo += p.batch {
		batch := kernels.Span{Lo: lo, Hi: min(lo+p.batch, all.Hi)}
		l.launch.inputs[0] = src
		for i := range p.sweeps {
			if l.launch.dst = dst; i < len(p.sweeps)-1 {
				l.launch.dst = p.between(l, batch, i%2)
			}
			p.sweeps[i].start(l, function, batch)
			l.launch.inputs[0] = l.launch.dst
		}
	}
}

// between returns the first or the second of the planes that hold a batch between sweeps.
func (p *fourierPlan) between(l *lane, batch kernels.Span, which int) plane {
	s := &p.sweeps[0]
	n, left := int(s.length*s.parts), 0
	v := value{format: kernels.Complex(n*int(s.channels.value), batch.Hi), top: batch.Lo, wanted: batch}
	if s.columns == 1 {
		v, left = value{format: kernels.Complex(batch.Len(), n), wanted: kernels.Span{Hi: n}}, batch.Lo
	}
	v.address = l.scratch(v.bytes()*min(len(p.sweeps)-1, 2)) + uintptr(which*v.bytes()-left*pointBytes)
	return v.plane(v.wanted)
}

func (s *sweep) start(l *lane, function uintptr, batch kernels.Span) {
	along, tiles := batch.Len(), ceil.Div(batch.Len(), 1<<s.laneShift)
	switch {
	case s.columns == 1:
		tiles = int(s.groups.value) * int(s.parts)
	case s.parts > 1:
		along, tiles = int(s.parts), int(s.groups.value)*batch.Len()
	}
	l.launch.tiling = tiling{top: int32(batch.Lo), width: int32(along)}
	l.start(function, tiles*int(s.channels.value), s.threads(), s.shared(), unsafe.Pointer(s))
}
