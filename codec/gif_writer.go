package codec

import (
	"bytes"
	"compress/lzw"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/gpuimg/gpuimg/codec/internal/palette"
	"github.com/gpuimg/gpuimg/raster"
)

// gifWriter writes each frame whole, with a palette of its own.
type gifWriter struct {
	gathered
	out   *sink
	delay time.Duration
}

func encodeGIF(out *sink, f raster.Format, o Options) (encoder, error) {
	if err := checkPicture("gif", f, math.MaxUint16); err != nil {
		return nil, err
	}
	const eightBitColour = 0x70
	b := append(appendGIFNumbers([]byte("GIF89a"), f.Width, f.Height), eightBitColour, 0, 0)
	if plays := o.Metadata.Plays; o.Frames > 1 && plays != 1 {
		b = appendGIFApplication(b, gifLoops, appendGIFNumbers([]byte{1}, plays-1))
	}
	if o.Metadata.ICC != nil && f.Channels > 2 {
		b = appendGIFApplication(b, gifProfile, o.Metadata.ICC)
	}
	_, err := out.Write(b)
	return &gifWriter{gathered: gathered{format: f}, out: out, delay: o.Metadata.Delay}, err
}

// appendGIFNumbers clamps each to 16 bits.
func appendGIFNumbers(b []byte, numbers ...int) []byte {
	for _, n := range numbers {
		b = binary.LittleEndian.AppendUint16(b, uint16(min(max(n, 0), math.MaxUint16)))
	}
	return b
}

func appendGIFApplication(b []byte, name string, data []byte) []byte {
	return appendGIFBlocks(append(append(b, gifExtension, gifApplication, byte(len(name))), name...), data)
}

func appendGIFBlocks(b, data []byte) []byte {
	for block := range slices.Chunk(data, math.MaxUint8) {
		b = append(append(b, byte(len(block))), block...)
	}
	return append(b, 0)
}

func (w *gifWriter) writeFrame() error {
	colours, indices := palette.Reduce(w.pix, w.format.Width)
	// Clearing after each frame keeps it from showing through the next.
	var flags byte = gifLeave
	entries := len(colours)
	if w.format.Alpha != raster.NoAlpha {
		if flags = gifClear; entries <= math.MaxUint8 {
			flags, entries = flags|gifHasClear, entries+1
		}
	}
	b := appendGIFNumbers([]byte{gifExtension, gifControl, 4, flags}, int(w.delay.Round(gifTick)/gifTick))
	b = appendGIFNumbers(append(b, byte(len(colours)), 0, gifImage), 0, 0, w.format.Width, w.format.Height)
	depth := max(bits.Len(uint(entries-1)), 2)
	b = append(b, gifHasPalette|byte(depth-1))
	for _, c := range append(colours, make([]palette.Color, 1<<depth-len(colours))...) {
		b = append(b, byte(c[0]), byte(c[1]), byte(c[2]))
	}
	// The indices fit the depth and the destination is memory, so nothing here can fail.
	var packed bytes.Buffer
	z := lzw.NewWriter(&packed, lzw.LSB, depth)
	_, _ = z.Write(indices)
	_ = z.Close()
	w.pix = w.pix[:0]
	_, err := w.out.Write(appendGIFBlocks(append(b, byte(depth)), packed.Bytes()))
	return err
}

func (w *gifWriter) next(f raster.Format, o Options) error {
	if err := checkLikeFirst(w.format, f); err != nil {
		return err
	}
	err := w.writeFrame()
	w.delay = o.Metadata.Delay
	return err
}

func (w *gifWriter) finish() error {
	if err := w.writeFrame(); err != nil {
		return err
	}
	return w.out.WriteByte(gifTrailer)
}
