package codec

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"image"
	"io"
	"time"

	"golang.org/x/image/webp"

	"github.com/gpuimg/gpuimg/raster"
)

// Flags of the VP8X chunk.
const webpAnimated, webpHasEXIF, webpHasAlpha, webpHasProfile = 0x02, 0x08, 0x10, 0x20

var errWebPLayout = corrupt("the WebP's chunks are missing, damaged or out of place")

func startsWebP(head string) bool {
	return len(head) >= 12 && head[:4] == "RIFF" && head[8:12] == "WEBP"
}

// riffChunk is part of a file in memory.
type riffChunk struct {
	kind string
	body []byte
}

func splitRIFF(b []byte) (chunks []riffChunk, err error) {
	for len(b) > 0 {
		if len(b) < 8 || int64(binary.LittleEndian.Uint32(b[4:])) > int64(len(b)-8) {
			return nil, errWebPLayout
		}
		end := 8 + int(binary.LittleEndian.Uint32(b[4:]))
		chunks, b = append(chunks, riffChunk{string(b[:4]), b[8:end]}), b[min(end+end%2, len(b)):]
	}
	return chunks, nil
}

func uint24(b []byte) int { return int(b[0]) | int(b[1])<<8 | int(b[2])<<16 }

func webpSize(b []byte) image.Point { return image.Pt(uint24(b)+1, uint24(b[3:])+1) }

// webpFile is what the container says.
type webpFile struct {
	picture
	flags   byte
	canvas  image.Point
	patches []patch
}

// decodeWebP holds the file, because its EXIF follows the pixels.
func decodeWebP(file *io.SectionReader, l Limits) (picture, error) {
	head, err := readSpan(file, 0, 8)
	if err != nil {
		return picture{}, err
	}
	w := &webpFile{picture: picture{held: int64(binary.LittleEndian.Uint32(head[4:]))}}
	if err := l.hold(min(w.held, file.Size())); err != nil {
		return picture{}, err
	}
	body, err := readSpan(file, 12, w.held-4)
	if err != nil {
		return picture{}, err
	}
	chunks, err := splitRIFF(body)
	for _, c := range chunks {
		err = cmp.Or(err, w.take(c))
	}
	if err != nil {
		return picture{}, err
	}
	if w.flags&webpAnimated != 0 {
		return w.animation(l)
	}
	return w.still(chunks, l)
}

func (w *webpFile) take(c riffChunk) error {
	switch b := c.body; {
	case c.kind == "VP8X" && len(b) >= 10 && w.canvas.X == 0:
		w.flags, w.canvas = b[0], webpSize(b[4:])
	case c.kind == "ICCP" && len(b) > maxProfileBytes:
		return errProfileSize
	case c.kind == "ICCP":
		w.metadata.ICC = b
	case c.kind == "EXIF":
		w.takeEXIF(b)
	case c.kind == "XMP ":
		w.takeXMP(b)
	case c.kind == "ANIM" && len(b) >= 6:
		w.metadata.Plays = int(binary.LittleEndian.Uint16(b[4:]))
	case c.kind == "ANMF" && len(b) >= 16 && w.flags&webpAnimated != 0:
		return w.takeFrame(b)
	case c.kind == "ANMF" || c.kind == "VP8X":
		return errWebPLayout
	}
	return nil
}

func (w *webpFile) takeFrame(b []byte) error {
	chunks, err := splitRIFF(b[16:])
	if err != nil {
		return err
	}
	m, err := findWebPImage(chunks)
	if err != nil {
		return err
	}
	area := image.Rectangle{Max: m.size}.Add(image.Pt(uint24(b), uint24(b[3:])).Mul(2))
	if m.size != webpSize(b[6:]) || !area.In(image.Rectangle{Max: w.canvas}) {
		return errWebPLayout
	}
	const clears, replaces = 1, 2
	w.patches, w.details = append(w.patches, patch{
		area: area, delay: time.Duration(uint24(b[12:])) * time.Millisecond, disposal: disposal(b[15] & clears), blends: b[15]&replaces == 0 && len(w.patches) > 0,
		load: func() (*raster.Image, error) { return m.decode(m.alpha || w.flags&webpHasAlpha != 0) },
	}), m.details()
	return nil
}

func (w *webpFile) animation(l Limits) (picture, error) {
	if w.frames = len(w.patches); w.frames == 0 {
		return picture{}, errWebPLayout
	}
	f := webpFormat(w.canvas, w.flags&webpHasAlpha != 0)
	w.held += webpDecoderBytes * f.Pixels()
	return (&animation{format: f, shared: w.picture, nextPatch: func(i int) (patch, error) { return w.patches[i], nil }}).start(l)
}

func (w *webpFile) still(chunks []riffChunk, l Limits) (picture, error) {
	m, err := findWebPImage(chunks)
	if err != nil {
		return picture{}, err
	}
	if w.canvas.X != 0 && w.canvas != m.size {
		return picture{}, errWebPLayout
	}
	f := webpFormat(m.size, m.alpha)
	w.rows = &whole{Format: f, load: func() (*raster.Image, error) { return m.decode(m.alpha) }}
	w.held, w.details = 2*w.held+webpDecoderBytes*f.Pixels()+f.Bytes(), m.details()
	return w.picture, l.admit(f)
}

// webpDecoderBytes is about what x/image holds for each pixel.
const webpDecoderBytes = 6

func webpFormat(size image.Point, alpha bool) raster.Format {
	if alpha {
		return byteFormat(size.X, size.Y, 4)
	}
	return byteFormat(size.X, size.Y, 3)
}

// webpImage is a still picture or one frame.
type webpImage struct {
	pixels  riffChunk
	opacity []byte // a lossy picture's ALPH chunk
	size    image.Point
	alpha   bool
}

func findWebPImage(chunks []riffChunk) (m webpImage, err error) {
	for _, c := range chunks {
		if c.kind == "ALPH" {
			m.opacity = c.body
		}
		if c.kind == "VP8 " || c.kind == "VP8L" {
			m.pixels = c
			break
		}
	}
	// x/image wants a whole chunk, but reads only the start.
	const headerBytes = 10
	start := riffChunk{m.pixels.kind, m.pixels.body[:min(len(m.pixels.body), headerBytes)]}
	config, err := webp.DecodeConfig(bytes.NewReader(joinWebP(start)))
	if m.size = image.Pt(config.Width, config.Height); err != nil || min(m.size.X, m.size.Y) < 1 {
		return m, errWebPLayout
	}
	if m.alpha = m.opacity != nil; m.pixels.kind == "VP8L" {
		m.opacity, m.alpha = nil, m.pixels.body[4]&0x10 != 0
		return m, nil
	}
	// Naming the modes of a block of 16x16 takes more than a bit.
	if m.size.X*m.size.Y > len(m.pixels.body)*8*16*16 {
		return m, errTruncated
	}
	return m, nil
}

func (m webpImage) details() string {
	if m.pixels.kind == "VP8L" {
		return "lossless"
	}
	return "lossy"
}

// decode hands x/image a file of this picture alone.
func (m webpImage) decode(alpha bool) (*raster.Image, error) {
	chunks := []riffChunk{m.pixels}
	if m.opacity != nil {
		chunks = []riffChunk{webpExtension(webpHasAlpha, m.size), {"ALPH", m.opacity}, m.pixels}
	}
	decoded, err := webp.Decode(bytes.NewReader(joinWebP(chunks...)))
	if err != nil {
		return nil, corrupt("the WebP's compressed pixels are damaged")
	}
	return webpPixels(decoded, webpFormat(m.size, alpha)), nil
}
