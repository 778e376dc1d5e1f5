package codec

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/gpuimg/gpuimg/codec/internal/jpegenc"
	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// maxJPEGStrips bounds memory on large machines; no source feeds more.
const maxJPEGStrips = 16

// jpegWriter cuts rows into strips, codes each on a goroutine of its own, and writes them in order.
type jpegWriter struct {
	out     io.Writer
	frame   *jpegenc.Frame
	threads int
	taken   int // rows
	filling *jpegenc.Strip
	sent    []sentStrip
}

type sentStrip struct {
	*jpegenc.Strip
	code chan []byte
}

func encodeJPEG(out *sink, f raster.Format, o Options) (encoder, error) {
	if max(f.Width, f.Height) > math.MaxUint16 {
		return nil, fmt.Errorf("%w: %dx%d pixels; a JPEG's side is at most 65535, so write png", fault.ErrTooLarge, f.Width, f.Height)
	}
	if f.Channels%2 == 0 && f.Alpha == raster.NoAlpha {
		return nil, fmt.Errorf("%w: jpeg cannot hold %d channels of data; write png or npy", fault.ErrUnsupported, f.Channels)
	}
	w := &jpegWriter{out: out, frame: jpegenc.NewFrame(f, o.Quality, o.halvesColour()), threads: min(o.Threads, maxJPEGStrips)}
	head := jpegPreamble(o.Metadata)
	for _, s := range w.frame.Segments() {
		head = appendSegment(head, s.Marker, s.Body)
	}
	_, err := out.Write(head)
	return w, err
}

// halvesColour reports whether colour is stored at 4:2:0. High qualities keep all of it, since halving
// blurs coloured text and lines. A picture that came halved has little to lose, so it takes a higher one.
func (o Options) halvesColour() bool {
	return o.Quality < 90 || o.Quality < 95 && o.Metadata.halvedColour
}

// statesHalvedColour reports whether a frame header is of three components at 4:2:0.
func statesHalvedColour(frame []byte) bool {
	return len(frame) == 15 && frame[7] == 0x22 && frame[10] == 0x11 && frame[13] == 0x11
}

func (w *jpegWriter) HeldBytes() int64 { return w.frame.HeldBytes(w.threads + 1) }

func (w *jpegWriter) WriteRows(src *raster.Image) error {
	for y := range src.Height {
		if w.filling == nil {
			w.filling = w.frame.NewStrip(w.taken)
		}
		if w.taken++; w.filling.Add(src.Row(y)) {
			if err := w.send(); err != nil {
				return err
			}
		}
	}
	return nil
}

// send starts on the full strip once a thread is free.
func (w *jpegWriter) send() error {
	if err := w.drain(w.threads - 1); err != nil {
		return err
	}
	s := sentStrip{w.filling, make(chan []byte, 1)}
	w.filling, w.sent = nil, append(w.sent, s)
	if w.threads == 1 {
		// This core has the pixels in its cache.
		s.code <- s.Encode()
	} else {
		go func() { s.code <- s.Encode() }()
	}
	return nil
}

// drain writes the oldest strips until so many are left, and then any that are ready, whose memory is cheaper than new.
func (w *jpegWriter) drain(left int) (err error) {
	for ; err == nil && (len(w.sent) > left || len(w.sent) > 0 && len(w.sent[0].code) > 0); w.sent = w.sent[1:] {
		_, err = w.out.Write(<-w.sent[0].code)
		w.sent[0].Release()
	}
	return err
}

func (w *jpegWriter) finish() error { return w.drain(0) }

func (w *jpegWriter) stop() {
	for _, s := range w.sent {
		<-s.code
	}
}

// jpegPreamble returns the start of a file: its magic number and metadata.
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
