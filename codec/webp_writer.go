package codec

import (
	"encoding/binary"
	"image"

	"github.com/gpuimg/gpuimg/codec/internal/lossless"
	"github.com/gpuimg/gpuimg/raster"
)

// webpWriter writes one lossless picture. Gray becomes colour, which is all that WebP has.
type webpWriter struct {
	gathered
	out      *sink
	metadata Metadata
}

func encodeWebP(out *sink, f raster.Format, o Options) (encoder, error) {
	// Lossy WebP's side is a pixel less, and libvips holds every file to that.
	if err := checkPicture("webp", f, lossless.MaxSide-1); err != nil {
		return nil, err
	}
	return &webpWriter{gathered{format: f}, out, o.Metadata.suiting(byteFormat(f.Width, f.Height, 3))}, nil
}

func (w *webpWriter) finish() error {
	f, m := w.format, w.metadata
	var flags byte
	var chunks []riffChunk
	if m.ICC != nil {
		flags, chunks = webpHasProfile, append(chunks, riffChunk{"ICCP", m.ICC})
	}
	chunks = append(chunks, riffChunk{"VP8L", lossless.Encode(w.pix, f.Width, f.Alpha != raster.NoAlpha)})
	if block := m.exifBlock(); block != nil {
		flags, chunks = flags|webpHasEXIF, append(chunks, riffChunk{"EXIF", block})
	}
	if f.Alpha != raster.NoAlpha {
		flags |= webpHasAlpha
	}
	if len(chunks) > 1 {
		chunks = append([]riffChunk{webpExtension(flags, image.Pt(f.Width, f.Height))}, chunks...)
	}
	_, err := w.out.Write(joinWebP(chunks...))
	return err
}

func webpExtension(flags byte, size image.Point) riffChunk {
	b := binary.LittleEndian.AppendUint64([]byte{flags, 0, 0, 0}, uint64(size.X-1)|uint64(size.Y-1)<<24)
	return riffChunk{"VP8X", b[:10]}
}

// joinWebP returns the file that has those chunks.
func joinWebP(chunks ...riffChunk) []byte {
	b := []byte("RIFF....WEBP")
	for _, c := range chunks {
		b = append(binary.LittleEndian.AppendUint32(append(b, c.kind...), uint32(len(c.body))), c.body...)
		b = append(b, make([]byte, len(b)%2)...)
	}
	binary.LittleEndian.PutUint32(b[4:], uint32(len(b)-8))
	return b
}
