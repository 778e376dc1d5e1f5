package codec

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

const pnmSpace = " \t\n\v\f\r"

var errPNMSample = corrupt("a sample of the PNM is past the maximum in its header")

func startsPNM(head string) bool {
	if len(head) < 3 || head[0] != 'P' || head[1] < '1' || head[1] > '7' || !strings.ContainsAny(head[2:3], pnmSpace+"#") {
		return false
	}
	// Prose can start with "P1 " too, but goes on with neither a number nor a comment.
	rest := strings.TrimLeft(head[2:], pnmSpace)
	return rest == "" || strings.ContainsAny(rest[:1], "#0123456789") || strings.HasPrefix(head, "P7\n")
}

// pnmReader streams the rows of a PBM, PGM, PPM or PAM file.
type pnmReader struct {
	raster.Format
	in            *bufio.Reader
	plain, bitmap bool
	maximum       int
	stored        []byte
	expand        expander // of a raw row
	next          int
}

func decodePNM(in io.Reader, l Limits) (picture, error) {
	r := &pnmReader{in: bufio.NewReader(in), maximum: 1}
	magic, err := r.word()
	if err == nil {
		err = r.readHeader(magic)
	}
	if err == nil {
		err = l.admit(r.Format)
	}
	if err != nil {
		return picture{}, err
	}
	rowBytes := r.RowBytes()
	r.expand = func(dst, stored []byte) { copySamples(dst, stored, r.Sample.Size()) }
	if r.bitmap {
		rowBytes, r.expand = (r.Width+7)/8, lookUp(&[256][4]byte{{255}}, 1, 1)
	}
	// Holding all the rows would end streaming, so a share of them vouches for the header.
	ahead, err := lookAhead(r.in, max(int64(rowBytes), int64(rowBytes)*int64(r.Height)/maxInflation))
	if err != nil {
		return picture{}, err
	}
	r.in, r.stored = bufio.NewReader(ahead), make([]byte, rowBytes)
	return picture{rows: r, bilevel: r.maximum == 1 && r.Channels == 1, details: fmt.Sprintf("%s, maximum %d", magic, r.maximum)}, nil
}

func (r *pnmReader) readHeader(magic string) (err error) {
	var width, height int
	channels := 1
	r.plain, r.bitmap = magic <= "P3", magic == "P1" || magic == "P4"
	if magic == "P3" || magic == "P6" {
		channels = 3
	}
	switch {
	case magic == "P7":
		err = r.readNamed(map[string]*int{"WIDTH": &width, "HEIGHT": &height, "DEPTH": &channels, "MAXVAL": &r.maximum})
	case r.bitmap:
		err = r.readNumbers(&width, &height)
	default:
		err = r.readNumbers(&width, &height, &r.maximum)
	}
	if err == nil && (min(width, height, channels, r.maximum) < 1 || r.maximum > math.MaxUint16) {
		return corrupt("the PNM's header has an impossible size or maximum")
	}
	if err == nil && channels > raster.MaxChannels {
		return fmt.Errorf("%w: cannot read a PAM of %d channels; keep at most 4", fault.ErrUnsupported, channels)
	}
	if r.Format = byteFormat(width, height, channels); r.maximum > math.MaxUint8 {
		r.Sample = raster.Uint16
	}
	return err
}

// readNamed reads PAM's header.
func (r *pnmReader) readNamed(fields map[string]*int) error {
	for {
		name, err := r.word()
		if field := fields[name]; err == nil && field != nil {
			err = r.readNumbers(field)
		}
		switch {
		case err != nil || name == "ENDHDR":
			return err
		case strings.HasPrefix(name, "CMYK"):
			return fmt.Errorf("%w: cannot read a CMYK PAM; convert it to RGB or tiff", fault.ErrUnsupported)
		}
	}
}

func (r *pnmReader) readNumbers(numbers ...*int) error {
	for _, n := range numbers {
		word, err := r.word()
		if err != nil {
			return err
		}
		v, err := strconv.ParseUint(word, 10, 31)
		if err != nil {
			return corrupt(fmt.Sprintf("the PNM has %q in place of a number", word))
		}
		*n = int(v)
	}
	return nil
}

// char returns the next byte, or for a comment the byte that ends its line.
func (r *pnmReader) char() (byte, error) {
	c, err := r.in.ReadByte()
	if c == '#' {
		for err == nil && c != '\n' && c != '\r' {
			c, err = r.in.ReadByte()
		}
	}
	return c, err
}

// visible returns the next byte that is neither space nor comment.
func (r *pnmReader) visible() (byte, error) {
	for {
		if c, err := r.char(); err != nil || strings.IndexByte(pnmSpace, c) < 0 {
			return c, err
		}
	}
}

// word consumes one space after the word too. The file may end in its place.
func (r *pnmReader) word() (string, error) {
	const longest = 64
	c, err := r.visible()
	word := make([]byte, 0, longest)
	for ; err == nil && strings.IndexByte(pnmSpace, c) < 0; c, err = r.char() {
		if word = append(word, c); len(word) == longest {
			return "", corrupt("the PNM has data in place of a number")
		}
	}
	if len(word) > 0 && errors.Is(err, io.EOF) {
		err = nil
	}
	return string(word), err
}

func (r *pnmReader) ReadRows(dst *raster.Image) error {
	for y := range dst.Height {
		var err error
		if r.Sample == raster.Uint16 {
			err = readPNMRow(r, raster.Samples[uint16](dst, y))
		} else {
			err = readPNMRow(r, dst.Row(y))
		}
		if err != nil {
			return err
		}
	}
	if r.next += dst.Height; r.next == r.Height {
		return r.finish()
	}
	return nil
}

func readPNMRow[T uint8 | uint16](r *pnmReader, row []T) error {
	white := int(^T(0))
	if !r.plain {
		if _, err := io.ReadFull(r.in, r.stored); err != nil {
			return err
		}
		if r.expand(raster.Cast[byte](row), r.stored); r.bitmap || r.maximum == white {
			return nil
		}
	}
	for i := range row {
		v := int(row[i])
		if r.plain {
			if err := r.readPlain(&v); err != nil {
				return err
			}
		}
		if v < 0 || v > r.maximum {
			return errPNMSample
		}
		row[i] = T((v*white + r.maximum/2) / r.maximum)
	}
	return nil
}

// readPlain reads a sample in decimal. A bitmap's need no space between them, and 1 is black.
func (r *pnmReader) readPlain(v *int) error {
	if !r.bitmap {
		return r.readNumbers(v)
	}
	c, err := r.visible()
	*v = '1' - int(c)
	return err
}

// finish refuses a further image: their number is not known until the file has been read.
func (r *pnmReader) finish() error {
	c, err := r.visible()
	if errors.Is(err, io.EOF) {
		return nil
	}
	if rest, _ := r.in.Peek(2); startsPNM(string(c) + string(rest)) {
		return fmt.Errorf("%w: cannot read a PNM file of several images; split it, as pamsplit does", fault.ErrUnsupported)
	}
	return err
}
