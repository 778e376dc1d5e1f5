package codec

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"runtime"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

const defaultQuality = 90

// Options tune a [Writer]. The zero value gives the defaults.
type Options struct {
	// Quality is JPEG's, from 1 to 100. Zero means 90.
	Quality int
	// Threads is the most goroutines that compress at once. Zero means
	// GOMAXPROCS. The bytes written do not depend on it.
	Threads int
	// Metadata is written as far as the format can hold it.
	Metadata Metadata
}

// encoder writes one format. Its arguments are already checked.
type encoder interface {
	raster.RowWriter
	raster.Holder
	// finish follows the last row.
	finish() error
	// stop returns once no goroutine of the encoder is at work.
	stop()
}

// Writer encodes one file from top to bottom. The bytes do not depend on how
// the rows are split among calls. It is for one goroutine at a time.
type Writer struct {
	progress
	encoder encoder
	out     *bufio.Writer
	held    int64
}

// NewWriter starts a file of type t, which must hold f's samples. Alpha must be
// straight. PNG stores the last of 2 or 4 channels as alpha; JPEG puts the picture on white.
func NewWriter(w io.Writer, t Type, f raster.Format, o Options) (*Writer, error) {
	if err := cmp.Or(f.Validate(), o.validate()); err != nil {
		return nil, err
	}
	if !t.Holds(f.Sample) {
		return nil, fmt.Errorf("%w: %v cannot hold %v samples; convert them, or write npy", fault.ErrUnsupported, t, f.Sample)
	}
	if f.Alpha == raster.Premultiplied {
		return nil, fmt.Errorf("%w: files hold straight alpha; convert premultiplied pixels first", fault.ErrUnsupported)
	}
	o.Quality, o.Threads, o.Metadata = cmp.Or(o.Quality, defaultQuality), cmp.Or(o.Threads, runtime.GOMAXPROCS(0)), o.Metadata.suiting(f)
	// A bufio.Writer keeps its first error, so encoders check only where stopping early saves work.
	out := bufio.NewWriterSize(w, bufferBytes)
	e, err := types[t].encode(out, f, o)
	if err != nil {
		return nil, err
	}
	return &Writer{progress{format: f}, e, out, e.HeldBytes()}, nil
}

func (o Options) validate() error {
	switch {
	case o.Quality < 0 || o.Quality > 100:
		return fmt.Errorf("%w: quality is %d; use 1 to 100", fault.ErrParameter, o.Quality)
	case o.Threads < 0:
		return fmt.Errorf("%w: threads is %d; use 1 or more", fault.ErrParameter, o.Threads)
	case len(o.Metadata.ICC) > maxProfileBytes:
		return errProfileSize
	}
	return nil
}

// HeldBytes estimates the most memory that the writer holds: a JPEG whole, or a PNG's strips.
func (w *Writer) HeldBytes() int64 { return w.held }

// WriteRows takes the next rows. It does not keep src. An error is final.
func (w *Writer) WriteRows(src *raster.Image) error {
	return w.advance(src, func() error { return w.encoder.WriteRows(src) })
}

// Close completes the file, or fails if rows are missing. Either way it leaves
// no goroutine at work. It does not close the destination.
func (w *Writer) Close() error {
	if w.encoder == nil {
		return w.err
	}
	err := cmp.Or(w.err, w.missingRows())
	if err == nil {
		err = w.encoder.finish()
	}
	if err == nil {
		err = w.out.Flush()
	}
	w.encoder.stop()
	w.encoder, w.err = nil, cmp.Or(err, fs.ErrClosed)
	return err
}

func (w *Writer) missingRows() error {
	if w.done < w.format.Height {
		return fmt.Errorf("%w: closed after %d of %d rows", fault.ErrParameter, w.done, w.format.Height)
	}
	return nil
}
