package codec

import (
	"bufio"
	"io"
)

// sink is where an encoder writes. It keeps its first error, so encoders check
// only where stopping early saves work.
type sink struct {
	*bufio.Writer
	// at can change bytes that were flushed, by their offset in the file. It is nil for a pipe.
	at io.WriterAt
}

// Write ends a long write on a whole number of buffers, which lets the system cache the file in larger pieces.
func (s *sink) Write(p []byte) (int, error) {
	whole := max(len(p)-(s.Buffered()+len(p))%bufferBytes, 0)
	n, _ := s.Writer.Write(p[:whole])
	rest, err := s.Writer.Write(p[whole:])
	return n + rest, err
}

func newSink(w io.Writer) *sink {
	s := &sink{Writer: bufio.NewWriterSize(w, bufferBytes)}
	if file, ok := w.(interface {
		io.WriterAt
		io.Seeker
	}); ok {
		// Writing nothing finds out a file that only appends.
		offset, err := file.Seek(0, io.SeekCurrent)
		if _, errAt := file.WriteAt(nil, 0); err == nil && errAt == nil && offset == 0 {
			s.at = file
		}
	}
	return s
}
