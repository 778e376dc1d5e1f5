package cpu

import (
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

type span = kernels.Span

// rect is a part of an image.
type rect struct{ x, y span }

func whole(f raster.Format) rect { return rect{upTo(f.Width), upTo(f.Height)} }

func (r rect) union(other rect) rect { return rect{r.x.Union(other.x), r.y.Union(other.y)} }

// within returns what lies inside an image, whose corner r may pass: a primitive's inputs need not be of one size.
func (r rect) within(f raster.Format) rect {
	r.x.Hi, r.y.Hi = min(r.x.Hi, f.Width), min(r.y.Hi, f.Height)
	return r
}

// framed returns r with one more pixel on every side.
func (r rect) framed() rect { return rect{widen(r.x, 1), widen(r.y, 1)} }

// view is the memory that holds a part of an image.
type view struct {
	rect
	pix           []byte
	stride, pixel int
}

func viewOf(m *raster.Image, top int) (v view) {
	v.show(m, top)
	return v
}

// show makes v the view of m, whose first row is top. It sets each field in place, since copying a struct that was just written stalls.
func (v *view) show(m *raster.Image, top int) {
	v.x, v.y = upTo(m.Width), span{Lo: top, Hi: top + m.Height}
	v.pix, v.stride, v.pixel = m.Pix, m.Stride, m.Channels*m.Sample.Size()
}

// row returns the given columns of image row y.
func (v *view) row(y int, x span) []byte {
	start, n := (y-v.y.Lo)*v.stride+(x.Lo-v.x.Lo)*v.pixel, x.Len()*v.pixel
	return v.pix[start : start+n : start+n]
}

// crop returns the view of a part of what v holds.
func (v *view) crop(r rect) view {
	return view{r, v.pix[(r.y.Lo-v.y.Lo)*v.stride+(r.x.Lo-v.x.Lo)*v.pixel:], v.stride, v.pixel}
}

func upTo(n int) span { return span{Hi: n} }

func widen(s span, by int) span { return span{Lo: s.Lo - by, Hi: s.Hi + by} }

func clip(s, to span) span { return span{Lo: max(s.Lo, to.Lo), Hi: min(s.Hi, to.Hi)} }

// part returns piece i of s, cut into pieces of the given length.
func part(s span, i, length int) span {
	return clip(span{Lo: s.Lo + i*length, Hi: s.Lo + (i+1)*length}, s)
}

// unwrapped returns the indices that stand at the start of s on a line that
// repeats after n, as far as they are consecutive.
func unwrapped(s span, n int) span {
	lo := kernels.Wrap.Index(s.Lo, n)
	return span{Lo: lo, Hi: min(lo+s.Len(), n)}
}

// scaled returns the indices of a line of n that lie in the given pieces of it.
func scaled(pieces span, length, n int) span {
	return span{Lo: pieces.Lo * length, Hi: min(pieces.Hi*length, n)}
}
