package simd

import "unsafe"

// Walk says where in an image's memory each pixel of a rectangle starts, in bytes. Steps may be negative.
type Walk struct{ Start, PerColumn, PerRow int }

func (w Walk) at(x, y int) int { return w.Start + x*w.PerColumn + y*w.PerRow }

// fromBelow returns the same walk with its rows in the other order.
func (w Walk) fromBelow(height int) Walk { return Walk{w.at(0, height-1), w.PerColumn, -w.PerRow} }

// Move copies width by height pixels of src to the rows of dst, which lie stride bytes
// apart. A pixel has 1 to 4 samples of 1, 2 or 4 bytes.
func (s *Set) Move(dst []byte, stride, width, height int, src []byte, from Walk, pixel int) {
	to := Walk{0, pixel, stride}
	need(width > 0 && height > 0 && stride >= 0 && len(dst) >= to.at(width, height-1))
	for _, corner := range [...]int{from.Start, from.at(width-1, 0), from.at(0, height-1), from.at(width-1, height-1)} {
		need(corner >= 0 && corner+pixel <= len(src))
	}
	m := &s.movers[pixel]
	if from.PerRow == -pixel {
		to, from = to.fromBelow(height), from.fromBelow(height)
	}
	if strip := stripOf(pixel); from.PerRow == pixel && width >= pixelsInVector(pixel) && height >= strip {
		for y := 0; y < height; y += strip {
			top := min(y, height-strip)
			m.turn(dst, src, to.at(0, top), from.at(0, top), to.PerRow, from.PerColumn, width)
		}
		return
	}
	bytes, reverses := width*pixel, from.PerColumn == -pixel && width >= pixelsInVector(pixel)
	for at, start := to.Start, from.Start; height > 0; at, start, height = at+to.PerRow, start+from.PerRow, height-1 {
		switch row := dst[at : at+bytes]; {
		case from.PerColumn == pixel:
			copy(row, src[start:start+bytes])
		case reverses:
			m.reverse(row, src[start+pixel-bytes:], width)
		default:
			m.step(row, src, start, from.PerColumn)
		}
	}
}

// mover is the routines for pixels of one size. The first two take at least [pixelsInVector].
type mover struct {
	// turn makes n pixels in each of [stripOf] rows of dst, from as many consecutive columns of src.
	turn    func(dst, src []byte, to, from, dstStride, srcStride, n int)
	reverse func(dst, src []byte, n int)
	// step fills dst with the pixels of src that lie step bytes apart, from byte at on.
	step func(dst, src []byte, at, step int)
}

// pixelsInVector returns how many pixels 32 bytes hold, when each is padded to a power of two.
func pixelsInVector(pixel int) int {
	if pixel%3 == 0 {
		return 24 / pixel
	}
	return 32 / pixel
}

func stripOf(pixel int) int { return min(pixelsInVector(pixel), 16) }

func portableMovers() [17]mover {
	return [...]mover{
		1: moverGo(stepGo[[1]byte], 1), 2: moverGo(stepGo[[2]byte], 2), 3: moverGo(stepGo[[3]byte], 3), 4: moverGo(stepGo[[4]byte], 4),
		6: moverGo(stepGo[[6]byte], 6), 8: moverGo(stepGo[[8]byte], 8), 12: moverGo(stepGo[[12]byte], 12), 16: moverGo(stepGo[[16]byte], 16),
	}
}

func moverGo(step func(dst, src []byte, at, step int), pixel int) mover {
	return mover{
		turn: func(dst, src []byte, to, from, dstStride, srcStride, n int) {
			for y := range stripOf(pixel) {
				step(dst[to+y*dstStride:][:n*pixel], src, from+y*pixel, srcStride)
			}
		},
		reverse: func(dst, src []byte, n int) { step(dst, src, (n-1)*pixel, -pixel) },
		step:    step,
	}
}

func stepGo[Pixel [1]byte | [2]byte | [3]byte | [4]byte | [6]byte | [8]byte | [12]byte | [16]byte](dst, src []byte, at, step int) {
	var pixel Pixel
	for to := 0; to < len(dst); to, at = to+len(pixel), at+step {
		// Passing through a variable tells the compiler that the two do not overlap.
		pixel = *(*Pixel)(unsafe.Pointer(&src[at]))
		*(*Pixel)(unsafe.Pointer(&dst[to])) = pixel
	}
}
