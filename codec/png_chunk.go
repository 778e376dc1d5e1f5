package codec

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"math"
)

const pngMagic = "\x89PNG\r\n\x1a\n"

// chunkReader walks a PNG file's chunks and verifies their checksums.
type chunkReader struct {
	in   io.Reader
	kind string // of the current chunk; empty before the first
	left int
	crc  uint32
}

// next skips the rest of the current chunk and opens the following one.
func (c *chunkReader) next() error {
	if err := c.end(); err != nil {
		return err
	}
	var head [8]byte
	if _, err := io.ReadFull(c.in, head[:]); err != nil {
		return endedEarly(err)
	}
	length := binary.BigEndian.Uint32(head[:])
	if length > math.MaxInt32 {
		return corrupt("a PNG chunk's length is damaged")
	}
	c.kind, c.left, c.crc = string(head[4:]), int(length), crc32.ChecksumIEEE(head[4:])
	return nil
}

// end skips the rest of the current chunk, if any, and verifies it.
func (c *chunkReader) end() error {
	if c.kind == "" {
		return nil
	}
	if _, err := io.Copy(io.Discard, c); err != nil {
		return err
	}
	var sum [4]byte
	if _, err := io.ReadFull(c.in, sum[:]); err != nil {
		return endedEarly(err)
	}
	if binary.BigEndian.Uint32(sum[:]) != c.crc {
		return corrupt(fmt.Sprintf("the PNG's %q chunk fails its checksum", c.kind))
	}
	c.kind = ""
	return nil
}

// Read reads from the current chunk.
func (c *chunkReader) Read(p []byte) (int, error) {
	if c.left == 0 {
		return 0, io.EOF
	}
	n, err := io.ReadAtLeast(c.in, p[:min(len(p), c.left)], min(len(p), 1))
	c.left -= n
	c.crc = crc32.Update(c.crc, crc32.IEEETable, p[:n])
	return n, endedEarly(err)
}

// body returns the current chunk, verified, or at most limit bytes of it.
func (c *chunkReader) body(limit int) ([]byte, error) {
	b, err := io.ReadAll(io.LimitReader(c, int64(limit)))
	if err != nil {
		return nil, err
	}
	return b, c.end()
}

// critical reports whether the picture cannot be shown without the current chunk.
func (c *chunkReader) critical() bool { return c.kind[0]&0x20 == 0 }

// pixelData reads a run of chunks of one kind as one stream. It keeps its error, since
// a reader that looks ahead may drop it.
type pixelData struct {
	chunks *chunkReader
	kind   string
	// opened, if not nil, is called at the start of each chunk after the first.
	opened func() error
	err    error
}

func (d *pixelData) Read(p []byte) (n int, err error) {
	for d.err == nil && d.chunks.left == 0 {
		if d.err = d.chunks.next(); d.err == nil && d.chunks.kind != d.kind {
			d.err = io.EOF
		}
		if d.err == nil && d.opened != nil {
			d.err = d.opened()
		}
	}
	if d.err == nil {
		n, d.err = d.chunks.Read(p)
	}
	return n, d.err
}

// openChunk starts a chunk at the start of b, for closeChunk to complete.
func openChunk(b []byte, kind string) []byte { return append(append(b[:0], 0, 0, 0, 0), kind...) }

func closeChunk(b []byte) []byte {
	binary.BigEndian.PutUint32(b, uint32(len(b)-8))
	return binary.BigEndian.AppendUint32(b, crc32.ChecksumIEEE(b[4:]))
}

func newChunk(kind string, body []byte) []byte {
	return closeChunk(append(openChunk(nil, kind), body...))
}
