package codec

import (
	"fmt"
	"image"
	"sync"
	"time"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// disposal is what becomes of a patch's area once it has been shown. The numbers are APNG's.
type disposal uint8

const (
	leaveArea disposal = iota
	clearArea
	restoreArea
)

// patch is a frame as it is stored: a change to part of the canvas.
type patch struct {
	// area may reach past the canvas.
	area     image.Rectangle
	delay    time.Duration
	disposal disposal
	// blends says that the patch goes over what is there, and does not replace it.
	blends bool
	// load returns pixels of the area's size. They have the canvas's channels, or also alpha.
	load func() (*raster.Image, error)
	// pass, in a file that is read in order, moves past the pixels unless load has.
	pass func() error
}

// animation composes patches into the whole frames that a viewer shows. The canvas starts clear.
type animation struct {
	format raster.Format
	// shared is what all frames have in common.
	shared picture
	// nextPatch is called for each frame, once the one before is loaded.
	nextPatch func(index int) (patch, error)

	canvas  *raster.Image
	dispose func()
}

// start returns the first frame.
func (a *animation) start(l Limits) (picture, error) {
	if err := l.admit(a.format); err != nil {
		return picture{}, err
	}
	// A count that could overflow the product is past any limit that can be met.
	const most = 1 << 62
	if err := l.admitAll(a.shared.frames, min(int64(a.shared.frames), most/a.format.Pixels())*a.format.Pixels()); err != nil {
		return picture{}, err
	}
	// Besides the canvas there are a patch and what it covers.
	a.shared.held += 3 * a.format.Bytes()
	return a.frame(0)
}

func (a *animation) frame(index int) (picture, error) {
	next, err := a.nextPatch(index)
	if err != nil {
		return picture{}, err
	}
	draw := sync.OnceValues(func() (*raster.Image, error) { return a.draw(next) })
	p := a.shared
	p.rows, p.metadata.Delay = &whole{Format: a.format, load: draw}, next.delay
	if index+1 < p.frames {
		p.skim = func() (picture, error) {
			if next.pass != nil {
				if err := next.pass(); err != nil {
					return picture{}, err
				}
			}
			return a.frame(index + 1)
		}
		p.next = func() (picture, error) {
			if _, err := draw(); err != nil {
				return picture{}, err
			}
			return a.frame(index + 1)
		}
	}
	return p, nil
}

func (a *animation) draw(p patch) (*raster.Image, error) {
	src, err := p.load()
	if err != nil {
		return nil, err
	}
	if a.canvas == nil {
		a.canvas = raster.New(a.format)
	} else {
		a.dispose()
	}
	a.dispose = func() {}
	area := p.area.Intersect(a.canvas.Bounds())
	if area.Empty() {
		return a.canvas, nil
	}
	dst := a.canvas.Crop(area)
	switch p.disposal {
	case clearArea:
		a.dispose = func() { dst.CopyFrom(raster.New(dst.Format)) }
	case restoreArea:
		covered := dst.Clone()
		a.dispose = func() { dst.CopyFrom(covered) }
	}
	for y := range dst.Height {
		switch {
		case src.Channels == dst.Channels && (!p.blends || src.Alpha == raster.NoAlpha):
			copy(dst.Row(y), src.Row(y))
		case src.Sample == raster.Uint16:
			blendOver(raster.Samples[uint16](dst, y), raster.Samples[uint16](src, y), dst.Channels, src.Colors())
		default:
			blendOver(dst.Row(y), src.Row(y), dst.Channels, src.Colors())
		}
	}
	return a.canvas, nil
}

// blendOver puts src, which has straight alpha, over dst, which is opaque unless it has more channels than colours.
func blendOver[T uint8 | uint16](dst, src []T, channels, colours int) {
	white := uint64(^T(0))
	for ; len(dst) > 0; dst, src = dst[channels:], src[colours+1:] {
		alpha := uint64(src[colours])
		if alpha == white {
			copy(dst[:channels], src)
		}
		if alpha == white || alpha == 0 {
			continue
		}
		above, below := alpha*white, white*(white-alpha)
		if channels > colours {
			below = uint64(dst[colours]) * (white - alpha)
			dst[colours] = T((above + below + white/2) / white)
		}
		for c, v := range src[:colours] {
			dst[c] = T((uint64(v)*above + uint64(dst[c])*below + (above+below)/2) / (above + below))
		}
	}
}

// checkLikeFirst refuses a frame that cannot join an animation.
func checkLikeFirst(first, f raster.Format) error {
	if f != first {
		return fmt.Errorf("%w: an animation's frames must be alike, but %v follows %v; write tiff, or pick one page", fault.ErrUnsupported, f, first)
	}
	return nil
}
