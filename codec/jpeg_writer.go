package codec

import (
	"encoding/binary"
	"fmt"
	"image"
	"image/jpeg"
	"io"
	"math"
	"slices"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// jpegWriter gathers rows in one of the two image types that image/jpeg reads
// directly: Gray, or RGBA.
type jpegWriter struct {
	out     io.Writer
	format  raster.Format
	options Options
	pix     []byte
}

func encodeJPEG(out *sink, f raster.Format, o Options) (encoder, error) {
	if max(f.Width, f.Height) > math.MaxUint16 {
		return nil, fmt.Errorf("%w: %dx%d pixels; a JPEG's side is at most 65535, so write png", fault.ErrTooLarge, f.Width, f.Height)
	}
	if f.Channels%2 == 0 && f.Alpha == raster.NoAlpha {
		return nil, fmt.Errorf("%w: jpeg cannot hold %d channels of data; write png or npy", fault.ErrUnsupported, f.Channels)
	}
	return &jpegWriter{out: out, format: f, options: o}, nil
}

func (w *jpegWriter) HeldBytes() int64 { return w.format.Pixels() * int64(w.pixelBytes()) }

// pixelBytes returns the size of a gathered pixel.
func (w *jpegWriter) pixelBytes() int {
	if w.format.Channels < 3 {
		return 1
	}
	return 4
}

func (w *jpegWriter) WriteRows(src *raster.Image) error {
	if w.pix == nil {
		w.pix = make([]byte, 0, w.HeldBytes())
	}
	for y := range src.Height {
		w.pix = appendOpaque(w.pix, src.Row(y), src.Channels)
	}
	return nil
}

// appendOpaque appends the row as Gray or RGBA pixels, as it looks on white.
func appendOpaque(pix, row []byte, channels int) []byte {
	if channels == 1 {
		return append(pix, row...)
	}
	for ; len(row) > 0; row = row[channels:] {
		switch channels {
		case 2:
			pix = append(pix, onWhite(row[0], row[1]))
		case 3:
			pix = append(pix, row[0], row[1], row[2], 255)
		default:
			pix = append(pix, onWhite(row[0], row[3]), onWhite(row[1], row[3]), onWhite(row[2], row[3]), 255)
		}
	}
	return pix
}

func onWhite(v, alpha byte) byte { return 255 - byte((uint32(255-v)*uint32(alpha)+127)/255) }

func (w *jpegWriter) finish() error {
	if _, err := w.out.Write(jpegPreamble(w.options.Metadata)); err != nil {
		return err
	}
	bounds := image.Rect(0, 0, w.format.Width, w.format.Height)
	var m image.Image = &image.Gray{Pix: w.pix, Stride: w.format.Width, Rect: bounds}
	if w.pixelBytes() == 4 {
		m = &image.RGBA{Pix: w.pix, Stride: 4 * w.format.Width, Rect: bounds}
	}
	return jpeg.Encode(&skipper{w.out, len(jpegMagic)}, m, &jpeg.Options{Quality: w.options.Quality})
}

func (*jpegWriter) stop() {}

// jpegPreamble returns the start of a file: the segments that image/jpeg does not write.
func jpegPreamble(m Metadata) []byte {
	var unit byte
	x, y, ok := m.Resolution.integers(1, math.MaxUint16)
	if !ok {
		x, y = 1, 1
	} else if !m.Resolution.Relative {
		unit = 1
	}
	jfif := []byte{1, 2, unit, byte(x >> 8), byte(x), byte(y >> 8), byte(y), 0, 0}
	b := appendSegment([]byte(jpegMagic), markerAPP0, slices.Concat([]byte(jfifPrefix), jfif))
	b = m.appendEXIFSegment(b)
	parts := slices.Collect(slices.Chunk(m.ICC, profileSegmentBytes))
	for i, part := range parts {
		b = appendSegment(b, markerAPP2, slices.Concat([]byte(profilePrefix), []byte{byte(i + 1), byte(len(parts))}, part))
	}
	return b
}

func appendSegment(b []byte, marker byte, body []byte) []byte {
	return append(binary.BigEndian.AppendUint16(append(b, 0xff, marker), uint16(len(body)+2)), body...)
}

// skipper drops the first bytes written to it.
type skipper struct {
	out  io.Writer
	skip int
}

func (s *skipper) Write(p []byte) (int, error) {
	skipped := min(s.skip, len(p))
	s.skip -= skipped
	n, err := s.out.Write(p[skipped:])
	return skipped + n, err
}
