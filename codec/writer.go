package codec

import (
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
	// Frames is the number of frames or pages that will be written. Zero means 1.
	Frames int
	// Bilevel stores one channel of uint8 in a bit for each pixel: white from 128 up.
	Bilevel bool
	// KeepLocation lets a GPS position in the metadata be written.
	KeepLocation bool
	// Metadata is written as far as the format can hold it.
	Metadata Metadata
}

// Frame stands in for the [Options] of the same names in each frame after the first.
type Frame struct {
	Bilevel  bool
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

// framer is the encoder of a format that holds frames.
type framer interface {
	encoder
	// next follows the last row of each frame but the last, and starts another.
	next(f raster.Format, o Options) error
}

// Writer encodes one file from top to bottom, a frame at a time. The bytes do not
// depend on how the rows are split among calls. It is for one goroutine at a time.
type Writer struct {
	progress
	fileType Type
	encoder  encoder
	out      *sink
	options  Options
	// left counts the frames after this one.
	left int
	held int64
}

// NewWriter starts a file of type t, which must hold f's samples. Alpha must be
// straight. A format with no alpha puts the picture on white. If w is a file at its
// start, a format that states sizes ahead of its data need not be held in memory.
func NewWriter(w io.Writer, t Type, f raster.Format, o Options) (*Writer, error) {
	if o.Frames > 1 && !t.HoldsFrames() {
		return nil, fmt.Errorf("%w: %v holds one frame, not %d", fault.ErrUnsupported, t, o.Frames)
	}
	o.Quality, o.Threads, o.Frames = cmp.Or(o.Quality, defaultQuality), cmp.Or(o.Threads, runtime.GOMAXPROCS(0)), cmp.Or(o.Frames, 1)
	writer := &Writer{fileType: t, out: newSink(w), options: o, left: o.Frames}
	o, err := writer.begin(f, Frame{o.Bilevel, o.Metadata})
	if err != nil {
		return nil, err
	}
	if writer.encoder, err = types[t].encode(writer.out, f, o); err != nil {
		return nil, err
	}
	writer.held = writer.encoder.HeldBytes()
	return writer, nil
}

// begin checks a frame, and returns the options for it.
func (w *Writer) begin(f raster.Format, frame Frame) (Options, error) {
	o, t := w.options, w.fileType
	o.Bilevel, o.Metadata = frame.Bilevel, frame.Metadata
	switch err := cmp.Or(f.Validate(), o.validate()); {
	case err != nil:
		return o, err
	case !t.Holds(f.Sample):
		return o, fmt.Errorf("%w: %v cannot hold %v samples; convert them, or write tiff or npy", fault.ErrUnsupported, t, f.Sample)
	case f.Alpha == raster.Premultiplied:
		return o, fmt.Errorf("%w: files hold straight alpha; convert premultiplied pixels first", fault.ErrUnsupported)
	case o.Bilevel && (!t.HoldsBilevel() || f.Channels != 1 || f.Sample != raster.Uint8):
		return o, fmt.Errorf("%w: %v cannot hold %v in one bit a pixel", fault.ErrUnsupported, t, f)
	}
	o.Metadata.keepLocation = o.KeepLocation
	o.Metadata = o.Metadata.suiting(f)
	w.progress, w.left = progress{format: f}, w.left-1
	return o, nil
}

// Next starts another frame, once the last is complete. An error is final.
func (w *Writer) Next(f raster.Format, frame Frame) error {
	if w.err = cmp.Or(w.err, w.missingRows()); w.err == nil && w.left == 0 {
		w.err = fmt.Errorf("%w: the file was started with %d frames", fault.ErrParameter, w.options.Frames)
	}
	if w.err != nil {
		return w.err
	}
	o, err := w.begin(f, frame)
	if err == nil {
		err = w.encoder.(framer).next(f, o)
	}
	w.held, w.err = w.encoder.HeldBytes(), err
	return err
}

func (o Options) validate() error {
	switch {
	case o.Quality < 0 || o.Quality > 100:
		return fmt.Errorf("%w: quality is %d; use 1 to 100", fault.ErrParameter, o.Quality)
	case o.Frames < 0:
		return fmt.Errorf("%w: frames is %d; use 1 or more", fault.ErrParameter, o.Frames)
	case o.Threads < 0:
		return fmt.Errorf("%w: threads is %d; use 1 or more", fault.ErrParameter, o.Threads)
	case len(o.Metadata.ICC) > maxProfileBytes:
		return errProfileSize
	}
	return nil
}

// HeldBytes estimates the most memory that the writer holds for this frame.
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
	if err == nil && w.left > 0 {
		err = fmt.Errorf("%w: closed with %d frames missing", fault.ErrParameter, w.left)
	}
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
		return fmt.Errorf("%w: only %d of %d rows were written", fault.ErrParameter, w.done, w.format.Height)
	}
	return nil
}
