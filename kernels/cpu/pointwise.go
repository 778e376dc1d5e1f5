package cpu

import "github.com/gpuimg/gpuimg/kernels"

// rowsToJoin returns how many short rows a pointwise stage can take as one, which spares the fixed
// costs of each. They must lie end to end in memory. No byte changes, since a row that fills the
// widest vector goes through the same routines as a joined one that fits in a formula's piece.
func (s *stage) rowsToJoin(dst *view, src []view) int {
	if !s.pointwise || dst.x.Len() < cacheLine || !dst.isContiguous(dst.x) {
		return 1
	}
	for k := range src {
		if !s.inputs[k].single && !src[k].isContiguous(dst.x) {
			return 1
		}
	}
	if _, inPieces := s.primitive.(*formula); !inPieces {
		return dst.y.Len()
	}
	return formulaSamples / (dst.x.Len() * s.out.Channels)
}

func (w *worker) runPointwise(s *stage, dst *view, src []view, group int) error {
	rest := dst.y.Lo + dst.y.Len()/group*group
	if err := w.runJoined(s, dst, src, span{Lo: dst.y.Lo, Hi: rest}, group); err != nil || rest == dst.y.Hi {
		return err
	}
	return w.runJoined(s, dst, src, span{Lo: rest, Hi: dst.y.Hi}, dst.y.Hi-rest)
}

// runJoined computes some rows, each group of them as one.
func (w *worker) runJoined(s *stage, dst *view, src []view, rows span, group int) error {
	if rows.Len() == 0 {
		return nil
	}
	joined, before := w.joined[:len(src)], w.mark()
	for k := range src {
		if joined[k] = src[k]; !s.inputs[k].single {
			joined[k] = src[k].joined(rows, group)
		}
	}
	err := s.run(&w.scratch, dst.joined(rows, group), joined)
	forget(joined)
	w.release(before)
	return err
}

// isContiguous reports whether those columns of each row end where the next row's start.
func (v *view) isContiguous(x span) bool { return v.x == x && v.stride == x.Len()*v.pixel }

func (v *view) joined(rows span, group int) view {
	return view{rect{upTo(group * v.x.Len()), upTo(rows.Len() / group)}, v.pix[(rows.Lo-v.y.Lo)*v.stride:], group * v.stride, v.pixel}
}

// isPointwise reports whether a primitive treats a pixel alike wherever it lies.
func isPointwise(op kernels.Op) bool {
	switch op := op.(type) {
	case kernels.Formula, *linear, *paint:
		return true
	case kernels.Convert:
		return op.Plain()
	}
	return false
}
