package codec

import (
	"encoding/binary"
	"image"
	"io"
	"time"

	"github.com/gpuimg/gpuimg/raster"
)

// frameControl is the body of an fcTL chunk.
type frameControl struct {
	Sequence            uint32
	Width, Height, X, Y uint32
	// The delay is Ticks/PerSecond seconds. A PerSecond of 0 means 100.
	Ticks, PerSecond uint16
	Disposal         disposal
	Blend            uint8
}

// apngReader reads the patches of an animated PNG in order.
type apngReader struct {
	header   pngHeader
	chunks   *chunkReader
	sequence uint32 // of the next fcTL or fdAT chunk
}

// decodeAPNG starts at the first IDAT chunk.
func decodeAPNG(h pngHeader, chunks *chunkReader, l Limits) (picture, error) {
	if len(h.animation) != 8 || int32(binary.BigEndian.Uint32(h.animation)) < 1 {
		return picture{}, corrupt("the APNG's number of frames is damaged")
	}
	h.frames, h.metadata.Plays = int(binary.BigEndian.Uint32(h.animation)), int(binary.BigEndian.Uint32(h.animation[4:]))
	r := &apngReader{header: h, chunks: chunks}
	return (&animation{format: h.format(), shared: h.picture, nextPatch: r.patch}).start(l)
}

func (r *apngReader) patch(index int) (patch, error) {
	// The picture in IDAT is a frame only if a control precedes it.
	body, kind := r.header.firstControl, "IDAT"
	if index > 0 || body == nil {
		err := r.seek("fcTL")
		if err == nil {
			body, err = r.chunks.body(binary.Size(frameControl{}))
		}
		if kind = "fdAT"; err != nil {
			return patch{}, err
		}
	}
	var c frameControl
	_, err := binary.Decode(body, binary.BigEndian, &c)
	area := image.Rect(int(c.X), int(c.Y), int(c.X)+int(c.Width), int(c.Y)+int(c.Height))
	if err != nil || c.Sequence != r.sequence || c.Disposal > restoreArea || c.Blend > 1 ||
		area.Empty() || area.Max.X > r.header.width || area.Max.Y > r.header.height {
		return patch{}, corrupt("a frame of the APNG is out of place or order")
	}
	r.sequence++
	if c.PerSecond == 0 {
		c.PerSecond = 100
	}
	return patch{
		area: area, delay: time.Duration(c.Ticks) * time.Second / time.Duration(c.PerSecond), disposal: c.Disposal, blends: c.Blend == 1 && index > 0,
		load: func() (*raster.Image, error) { return r.load(area.Size(), kind, index+1 == r.header.frames) }, pass: r.pass,
	}, nil
}

// pass moves to the end of the current frame.
func (r *apngReader) pass() (err error) {
	for c := r.chunks; err == nil && c.kind != "fcTL" && c.kind != "IEND"; {
		if err = c.next(); err == nil && c.kind == "fdAT" {
			err = r.takeSequence()
		}
	}
	return err
}

// seek moves to a chunk of that kind, and passes no part of a frame on the way.
func (r *apngReader) seek(kind string) error {
	for c := r.chunks; c.kind != kind; {
		if c.kind == "IEND" || c.kind == "fcTL" || c.kind == "fdAT" {
			return corrupt("the APNG has fewer frames than its header says")
		}
		if err := c.next(); err != nil {
			return err
		}
	}
	return nil
}

func (r *apngReader) load(size image.Point, kind string, last bool) (*raster.Image, error) {
	h := r.header
	h.width, h.height = size.X, size.Y
	data := pixelData{chunks: r.chunks, kind: kind}
	if kind == "fdAT" {
		data.opened = r.takeSequence
		if err := r.seek(kind); err != nil {
			return nil, err
		}
		if err := r.takeSequence(); err != nil {
			return nil, err
		}
	}
	frame, err := newPNGReader(h, data)
	if err != nil {
		return nil, err
	}
	if frame.more = !last; h.interlaced {
		return frame.readInterlaced()
	}
	return raster.ReadAll(frame)
}

// takeSequence reads the number that starts an fdAT chunk.
func (r *apngReader) takeSequence() error {
	var b [4]byte
	if _, err := io.ReadFull(r.chunks, b[:]); err != nil {
		return endedEarly(err)
	}
	if r.sequence++; binary.BigEndian.Uint32(b[:]) != r.sequence-1 {
		return corrupt("the APNG's chunks are out of order")
	}
	return nil
}
