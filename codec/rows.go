package codec

import (
	"fmt"
	"iter"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// sparsePixels is how much of a picture a file may leave undescribed, in formats that can skip pixels.
const sparsePixels = 1 << 24

// byteFormat returns a format of uint8 in which the last of 2 or 4 channels is alpha.
func byteFormat(width, height, channels int) raster.Format {
	f := raster.Format{Width: width, Height: height, Channels: channels, Sample: raster.Uint8}
	if channels%2 == 0 {
		f.Alpha = raster.Straight
	}
	return f
}

// checkPicture refuses what format t cannot show: a longer side, or channels that are neither colour nor alpha.
func checkPicture(t string, f raster.Format, maxSide int) error {
	if f.Colors()%2 == 0 {
		return fmt.Errorf("%w: %s cannot hold %d channels without alpha; write tiff or npy", fault.ErrUnsupported, t, f.Channels)
	}
	if max(f.Width, f.Height) > maxSide {
		return fmt.Errorf("%w: %s holds at most %d pixels a side, not %dx%d; write png or tiff", fault.ErrTooLarge, t, maxSide, f.Width, f.Height)
	}
	return nil
}

// runs yields m's rows, all as one if nothing lies between them. So large a read or write bypasses its buffer.
func runs(m *raster.Image) iter.Seq[[]byte] {
	rows, n := m.Height, m.RowBytes()
	if m.Stride == n {
		rows, n = 1, rows*n
	}
	return func(yield func([]byte) bool) {
		for y := range rows {
			if !yield(m.Pix[y*m.Stride:][:n]) {
				return
			}
		}
	}
}

// eachRow is an encoder that needs only the row in hand.
type eachRow struct {
	write func(row []byte) error
	// end may be nil.
	end  func() error
	held int64
}

func (e eachRow) WriteRows(src *raster.Image) error {
	for y := range src.Height {
		if err := e.write(src.Row(y)); err != nil {
			return err
		}
	}
	return nil
}

func (e eachRow) HeldBytes() int64 { return e.held }

func (e eachRow) finish() error {
	if e.end == nil {
		return nil
	}
	return e.end()
}

func (eachRow) stop() {}

// gathered is part of an encoder that needs a whole frame of uint8. Each pixel has red lowest and alpha highest.
type gathered struct {
	format raster.Format
	pix    []uint32
}

// HeldBytes counts the pixels, and twice as much for their encoded forms.
func (g *gathered) HeldBytes() int64 { return 3*4*g.format.Pixels() + 4<<20 }

func (g *gathered) WriteRows(src *raster.Image) error {
	if g.pix == nil {
		g.pix = make([]uint32, 0, g.format.Pixels())
	}
	for y := range src.Height {
		g.pix = appendRGBA(g.pix, src.Row(y), src.Channels)
	}
	return nil
}

func (*gathered) stop() {}

func appendRGBA(dst []uint32, row []byte, channels int) []uint32 {
	const gray, opaque = 0x010101, 0xff << 24
	for ; len(row) > 0; row = row[channels:] {
		p, alpha := uint32(row[0])*gray, uint32(opaque)
		if channels > 2 {
			p = uint32(row[0]) | uint32(row[1])<<8 | uint32(row[2])<<16
		}
		if channels%2 == 0 {
			alpha = uint32(row[channels-1]) << 24
		}
		dst = append(dst, p|alpha)
	}
	return dst
}
