package tiff

import (
	"bufio"
	oldlzw "compress/lzw"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"slices"

	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/image/tiff/lzw"

	"github.com/gpuimg/gpuimg/codec/internal/fax"
)

const (
	readBytes = 32 << 10
	// maxWindow is that of zstd's highest level.
	maxWindow = 1 << 27
)

// source reads a block's stored bytes, and remembers a failure of the file to tell it from damage.
type source struct {
	section  *io.SectionReader
	reversed bool
	err      error
}

func (s *source) Read(p []byte) (int, error) {
	n, err := s.section.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		s.err = err
	}
	if s.reversed {
		for i, b := range p[:n] {
			p[i] = bits.Reverse8(b)
		}
	}
	return n, err
}

// blockReader decodes one block after another, a row at a time.
type blockReader struct {
	*Storage
	file     io.ReaderAt
	source   source
	buffered *bufio.Reader
	plain    io.Reader // the decompressor, which is reused if it is costly to make
	// left counts the rows still to be read, and padding those below the page.
	left, padding int
	residual      []byte
}

func newBlockReader(s *Storage, file io.ReaderAt) *blockReader {
	b := &blockReader{Storage: s, file: file, residual: make([]byte, s.rowBytes())}
	b.buffered = bufio.NewReaderSize(&b.source, readBytes)
	return b
}

func (b *blockReader) open(band, lane int) error {
	offset, count := b.extent(band, lane)
	b.source = source{section: io.NewSectionReader(b.file, offset, count), reversed: b.LowBitFirst}
	b.buffered.Reset(&b.source)
	b.left = b.bandRows(band)
	b.padding = b.BlockHeight - b.left
	return b.explain(b.startDecompressing())
}

func (b *blockReader) startDecompressing() (err error) {
	switch b.Compression {
	case Uncompressed:
		b.plain = b.buffered
	case packBits:
		b.plain = &runReader{in: b.buffered}
	case lzwCoded:
		// The first code clears the table. Early writers put its low bit first.
		if head, _ := b.buffered.Peek(2); len(head) == 2 && head[0] == 0 && head[1]&1 == 1 {
			b.plain = oldlzw.NewReader(b.buffered, oldlzw.LSB, 8)
		} else {
			b.plain = lzw.NewReader(b.buffered, lzw.MSB, 8)
		}
	case Deflate, oldDeflate:
		if used, ok := b.plain.(zlib.Resetter); ok {
			return used.Reset(b.buffered, nil)
		}
		b.plain, err = zlib.NewReader(b.buffered)
	case zstandard:
		if used, ok := b.plain.(*zstd.Decoder); ok {
			return used.Reset(b.buffered)
		}
		b.plain, err = zstd.NewReader(b.buffered, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	default:
		b.plain = fax.NewReader(b.buffered, b.faxScheme(), b.BlockWidth)
	}
	return err
}

func (s *Storage) faxScheme() fax.Scheme {
	switch {
	case s.Compression == faxRunLength:
		return fax.RunLength
	case s.Compression == faxGroup4:
		return fax.Group4
	case s.MixedFax:
		return fax.Group3Mixed
	}
	return fax.Group3
}

// readRow fills row with the next one, in the machine's byte order. Samples that are not whole bytes stay packed.
func (b *blockReader) readRow(row []byte) error {
	stored, spare := b.residual, row
	if b.Predictor == NoPredictor {
		stored, spare = spare, stored
	}
	raw, swaps := stored, b.BigEndian && slices.Contains([]int{16, 32, 64}, b.Bits) && b.Predictor != FloatingPoint
	if swaps {
		raw = spare
	}
	if _, err := io.ReadFull(b.plain, raw); err != nil {
		return b.explain(err)
	}
	if swaps {
		swapBytes(stored, raw, b.Bits/8)
	}
	b.Predictor.undo(row, stored, b.blockSamples(), b.Bits/8)
	if b.left--; b.left == 0 && b.Compression.hasChecksum() {
		// Reading to the end verifies it.
		_, err := io.Copy(io.Discard, io.LimitReader(b.plain, int64(b.padding)*int64(len(row))+1))
		return b.explain(err)
	}
	return nil
}

func (b *blockReader) explain(err error) error {
	if err == nil {
		return nil
	}
	if b.source.err != nil {
		return b.source.err
	}
	return corrupt(fmt.Sprintf("the TIFF's %v pixels are damaged or incomplete", b.Compression))
}
