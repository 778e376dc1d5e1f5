package codec

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// animationChunks returns what makes a PNG's picture the first of its frames. Each replaces the whole canvas.
func (w *pngWriter) animationChunks(o Options) []byte {
	counts := twoLongs(uint32(o.Frames), uint32(min(max(o.Metadata.Plays, 0), math.MaxInt32)))
	return append(newChunk("acTL", counts), w.control(o.Metadata.Delay)...)
}

// control returns a frame's fcTL chunk. Its delay is in milliseconds, or in a coarser unit if they do not fit.
func (w *pngWriter) control(delay time.Duration) []byte {
	c := frameControl{Sequence: w.sequence, Width: uint32(w.format.Width), Height: uint32(w.format.Height), PerSecond: 1000}
	ticks := func() float64 { return math.Round(max(delay.Seconds(), 0) * float64(c.PerSecond)) }
	for ticks() > math.MaxUint16 && c.PerSecond > 1 {
		c.PerSecond /= 10
	}
	c.Ticks = uint16(min(ticks(), math.MaxUint16))
	w.sequence++
	body, _ := binary.Append(nil, binary.BigEndian, c) // Every field has a fixed size.
	return newChunk("fcTL", body)
}

func (w *pngWriter) next(f raster.Format, o Options) error {
	if err := checkLikeFirst(w.format, f); err != nil {
		return err
	}
	// A frame of 8 bits holds black and white, but not the reverse.
	if w.bilevel && !o.Bilevel {
		return fmt.Errorf("%w: an animation's frames must be alike, but 8 bits follow 1; write tiff, or ask for 8 bits", fault.ErrUnsupported)
	}
	if err := w.endPixels(); err != nil {
		return err
	}
	if _, err := w.out.Write(w.control(o.Metadata.Delay)); err != nil {
		return err
	}
	o.Bilevel = w.bilevel
	return w.startPixels(o)
}

// writeData writes an IDAT chunk, which after the first frame becomes an fdAT chunk.
func (w *pngWriter) writeData(chunk []byte) error {
	if w.sequence > 1 {
		numbered := binary.BigEndian.AppendUint32(openChunk(make([]byte, len(chunk)+4), "fdAT"), w.sequence)
		chunk = closeChunk(append(numbered, chunk[8:len(chunk)-4]...))
		w.sequence++
	}
	_, err := w.out.Write(chunk)
	return err
}
