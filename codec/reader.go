package codec

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"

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
	// MaxPixels bounds width times height, summed over all frames. Zero means 2^30.
	MaxPixels int64
	// MaxBytes bounds the memory for a file or frame that must be held whole. Zero means no bound.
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

// admitAll checks the pixels that a file claims over all its frames.
func (l Limits) admitAll(frames int, pixels int64) error {
	if limit := cmp.Or(l.MaxPixels, defaultMaxPixels); pixels > limit {
		return fmt.Errorf("%w: its %d frames have %d pixels, which passes the limit of %d", fault.ErrPixelLimit, frames, pixels, limit)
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

// picture is a frame whose header has been read.
type picture struct {
	rows        raster.RowReader
	metadata    Metadata
	orientation orientation
	held        int64 // the bytes that rows keeps in memory, unless it streams
	// bilevel says that the file has one bit for each pixel, black or white.
	bilevel bool
	// details says how the pixels are stored, in a few words.
	details string
	// The first picture of several gives their number. All but the last have next, which
	// may be called however many of the rows have been read. A decoder checks them with admitAll.
	frames int
	next   func() (picture, error)
	// skim, where next has to decode this frame, gives the next one's header without doing so.
	skim func() (picture, error)
}

// Reader decodes one file from top to bottom, a frame at a time. It is for one goroutine at a time.
type Reader struct {
	progress
	picture
	fileType Type
	limits   Limits
	// frames counts all of them, and copied is the bytes of a pipe that had to be read whole.
	frames  int
	copied  int64
	skimmed bool
}

// NewReader recognises a file by its content and reads its header. r may be a pipe,
// which is read into memory if the format cannot be read in order. A file far too short for
// the size that it claims is refused here, before anyone allocates for it.
func NewReader(r io.Reader, l Limits) (*Reader, error) {
	if l.MaxPixels < 0 || l.MaxBytes < 0 {
		return nil, fmt.Errorf("%w: a limit is negative", fault.ErrParameter)
	}
	in := bufio.NewReaderSize(r, bufferBytes)
	head, err := in.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	reader := &Reader{limits: l}
	if reader.fileType, err = detect(head); err != nil {
		return nil, err
	}
	first, err := reader.decode(r, in)
	if err != nil {
		return nil, endedEarly(err)
	}
	reader.frames = max(first.frames, 1)
	if err := reader.begin(first); err != nil {
		return nil, err
	}
	return reader, nil
}

// decode reads the header from buffered, or by offset from the file behind it.
func (r *Reader) decode(file io.Reader, buffered *bufio.Reader) (picture, error) {
	t := types[r.fileType]
	if t.decode != nil {
		return t.decode(buffered, r.limits)
	}
	if section, ok := sectionOf(file, buffered.Buffered()); ok {
		return t.decodeAt(section, r.limits)
	}
	data, err := io.ReadAll(io.LimitReader(buffered, min(cmp.Or(r.limits.MaxBytes, math.MaxInt64), math.MaxInt64-1)+1))
	r.copied = int64(len(data))
	if err := cmp.Or(err, r.limits.hold(r.copied)); err != nil {
		return picture{}, err
	}
	return t.decodeAt(io.NewSectionReader(bytes.NewReader(data), 0, r.copied), r.limits)
}

// sectionOf returns the rest of a file that can seek, with the last bytes that were read from it.
func sectionOf(r io.Reader, unread int) (*io.SectionReader, bool) {
	file, ok := r.(interface {
		io.ReaderAt
		io.Seeker
	})
	if !ok {
		return nil, false
	}
	at, errAt := file.Seek(0, io.SeekCurrent)
	end, errEnd := file.Seek(0, io.SeekEnd)
	at -= int64(unread)
	return io.NewSectionReader(file, at, end-at), errAt == nil && errEnd == nil
}

func (r *Reader) begin(p picture) error {
	p.turnUpright()
	f := p.rows.Layout()
	p.metadata, p.held = p.metadata.suiting(f), p.held+r.copied
	r.picture, r.progress = p, progress{format: f}
	return r.limits.hold(p.held)
}

// Frames returns the number of frames or pages. Those of an animation are whole pictures, as a viewer shows them.
func (r *Reader) Frames() int { return r.frames }

// Next moves to the next frame, whose layout and metadata may differ. Rows that
// were not read are skipped. After the last frame it returns [io.EOF].
func (r *Reader) Next() error {
	if r.err != nil || r.next == nil {
		return cmp.Or(r.err, io.EOF)
	}
	if r.skimmed && r.skim != nil {
		r.next = r.skim
	}
	p, err := r.next()
	if err == nil {
		err = r.begin(p)
	}
	r.err = endedEarly(err)
	return r.err
}

// Skim is [Reader.Next] for a caller that wants only layouts and metadata.
// It decodes no pixels, and no rows can be read after it.
func (r *Reader) Skim() error {
	r.skimmed = true
	return r.Next()
}

// Bilevel reports whether the file has one bit for each pixel of this frame, which is read as 0 or 255.
func (r *Reader) Bilevel() bool { return r.bilevel }

// Details says in a few words how this frame is stored.
func (r *Reader) Details() string { return r.details }

// Type returns the file's format.
func (r *Reader) Type() Type { return r.fileType }

// Metadata returns what a writer needs to keep of this frame besides its pixels.
func (r *Reader) Metadata() Metadata { return r.metadata }

// HeldBytes estimates the memory for a file that is decoded whole. It is 0 for one that streams.
func (r *Reader) HeldBytes() int64 { return r.held }

// Layout returns the format of the whole, upright image. Alpha, if any, is straight.
func (r *Reader) Layout() raster.Format { return r.format }

// ReadRows fills dst with the next rows. The call that reaches the last row
// also verifies the file's checksums and its end. An error is final.
func (r *Reader) ReadRows(dst *raster.Image) error {
	if r.skimmed {
		return fmt.Errorf("%w: no rows can be read after Skim; use Next", fault.ErrParameter)
	}
	return endedEarly(r.advance(dst, func() error { return r.rows.ReadRows(dst) }))
}

// Close frees the reader's memory. It does not close the source.
func (r *Reader) Close() error {
	r.rows, r.next, r.skim, r.err = nil, nil, nil, fs.ErrClosed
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
