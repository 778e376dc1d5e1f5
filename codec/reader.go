package codec

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	defaultMaxPixels = 1 << 30
	// bufferBytes is the size of reads and writes: few system calls, and within the L2 cache.
	bufferBytes = 64 << 10
	// maxInflation is the most bytes that one byte of deflate data can stand for.
	maxInflation = 1032
)

var errTruncated = corrupt("the file ends early; copy or download it again")

// Limits bound what a file may ask of a reader. Past one, the error is [fault.ErrTooLarge].
type Limits struct {
	// MaxPixels bounds width times height. Zero means 2^30.
	MaxPixels int64
	// MaxBytes bounds the memory for a file that must be held whole: a JPEG, an
	// interlaced or rotated PNG, or a Fortran-order array. Zero means no bound.
	MaxBytes int64
}

// admit checks the format that a header claims.
func (l Limits) admit(f raster.Format) error {
	if err := f.Validate(); err != nil {
		return err
	}
	if limit := cmp.Or(l.MaxPixels, defaultMaxPixels); f.Pixels() > limit {
		return fmt.Errorf("%w: %dx%d passes the pixel limit of %d", fault.ErrPixelLimit, f.Width, f.Height, limit)
	}
	return nil
}

// hold checks that n bytes may be in memory at once.
func (l Limits) hold(n int64) error {
	if l.MaxBytes != 0 && n > l.MaxBytes {
		return fmt.Errorf("%w: this file is held whole, which passes the memory limit of %d bytes", fault.ErrMemoryLimit, l.MaxBytes)
	}
	return nil
}

// picture is a file whose header has been read.
type picture struct {
	rows        raster.RowReader
	metadata    Metadata
	orientation orientation
	held        int64 // the bytes that rows keeps in memory, unless it streams
}

// Reader decodes one file from top to bottom, on the goroutine that calls it.
type Reader struct {
	progress
	fileType Type
	rows     raster.RowReader
	metadata Metadata
	held     int64
}

// NewReader recognises a file by its content and reads its header. It never
// seeks, so r may be a pipe. A file far too short for the size that it claims
// is refused here, before anyone allocates for it.
func NewReader(r io.Reader, l Limits) (*Reader, error) {
	if l.MaxPixels < 0 || l.MaxBytes < 0 {
		return nil, fmt.Errorf("%w: a limit is negative", fault.ErrParameter)
	}
	in := bufio.NewReaderSize(r, bufferBytes)
	head, err := in.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	t, err := detect(head)
	if err != nil {
		return nil, err
	}
	p, err := types[t].decode(in, l)
	if err != nil {
		return nil, endedEarly(err)
	}
	p.turnUpright()
	if err := l.hold(p.held); err != nil {
		return nil, err
	}
	f := p.rows.Layout()
	return &Reader{progress{format: f}, t, p.rows, p.metadata.suiting(f), p.held}, nil
}

// Type returns the file's format.
func (r *Reader) Type() Type { return r.fileType }

// Metadata returns what a writer needs to keep the picture's colours and printed size.
func (r *Reader) Metadata() Metadata { return r.metadata }

// HeldBytes estimates the memory for a file that is decoded whole. It is 0 for one that streams.
func (r *Reader) HeldBytes() int64 { return r.held }

// Layout returns the format of the whole, upright image. Alpha, if any, is straight.
func (r *Reader) Layout() raster.Format { return r.format }

// ReadRows fills dst with the next rows. The call that reaches the last row
// also verifies the file's checksums and its end. An error is final.
func (r *Reader) ReadRows(dst *raster.Image) error {
	return endedEarly(r.advance(dst, func() error { return r.rows.ReadRows(dst) }))
}

// Close frees the reader's memory. It does not close the source.
func (r *Reader) Close() error {
	r.rows, r.err = nil, fs.ErrClosed
	return nil
}

// progress counts the rows of an image that is read or written in bands.
type progress struct {
	format raster.Format
	done   int
	err    error
}

// advance runs step if band can be the next rows and nothing has failed.
func (p *progress) advance(band *raster.Image, step func() error) error {
	if p.err != nil {
		return p.err
	}
	if err := p.format.CheckRows(band, p.done); err != nil {
		return err
	}
	p.done += band.Height
	p.err = step()
	return p.err
}

// lookAhead fails unless r has n more bytes, and returns a reader that still
// yields them. Its memory grows only as they arrive.
func lookAhead(r io.Reader, n int64) (io.Reader, error) {
	var ahead bytes.Buffer
	_, err := io.CopyN(&ahead, r, n)
	return io.MultiReader(&ahead, r), err
}

func corrupt(cause string) error { return fmt.Errorf("%w: %s", fault.ErrCorrupt, cause) }

// endedEarly reports the end of input as truncation. Parsers stop at their
// format's own end, so none meets it in a whole file.
func endedEarly(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errTruncated
	}
	return err
}
