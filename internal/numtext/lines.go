// Package numtext reads numbers from text as people, spreadsheets and programs
// save it. Where a text has two readings, it returns an error that says how to
// write each.
package numtext

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/lazy"
)

// Lines reads UTF-8 text, or UTF-16 after a byte-order mark, without allocating
// for each line. A line ends at LF, CRLF or CR.
type Lines struct {
	Number  int // of the current line, from 1
	scanner *bufio.Scanner
	limit   int
}

// NewLines returns a reader that refuses lines of limit bytes or more.
func NewLines(r io.Reader, limit int) *Lines {
	const block = 64 << 10
	scanner := bufio.NewScanner(transform.NewReader(bufio.NewReaderSize(r, block), unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(make([]byte, min(block, limit)), limit)
	scanner.Split(splitLines())
	return &Lines{scanner: scanner, limit: limit}
}

func splitLines() bufio.SplitFunc {
	searched := 0 // so that a long line, which arrives in pieces, is searched once
	return func(data []byte, atEOF bool) (int, []byte, error) {
		end := searched
		for end < len(data) && data[end] != '\n' && data[end] != '\r' {
			end++
		}
		rest := data[end:]
		if len(data) == 0 || !atEOF && (len(rest) == 0 || string(rest) == "\r") {
			searched = end
			return 0, nil, nil
		}
		searched = 0
		if len(rest) > 1 && string(rest[:2]) == "\r\n" {
			return end + 2, data[:end], nil
		}
		return min(end+1, len(data)), data[:end], nil
	}
}

// Next moves to the next line. When it returns false, see Err.
func (l *Lines) Next() bool {
	if !l.scanner.Scan() {
		return false
	}
	l.Number++
	return true
}

// Raw returns the current line, which is valid until Next.
func (l *Lines) Raw() []byte { return l.scanner.Bytes() }

// Uncommented returns the current line without its comment.
func (l *Lines) Uncommented() []byte { return uncomment(l.Raw()) }

// Text returns the current line without its comment and outer spaces. It is
// empty for a spreadsheet's empty row too.
func (l *Lines) Text() []byte {
	text := bytes.TrimSpace(l.Uncommented())
	for _, c := range text {
		if classes[c]&(space|separator|quote) == 0 {
			return text
		}
	}
	return nil
}

// Err returns what stopped Next before the end of the text.
func (l *Lines) Err() error {
	err := l.scanner.Err()
	if errors.Is(err, bufio.ErrTooLong) {
		err = fmt.Errorf("%w: the line is longer than %d bytes; give a text file with one row to a line", fault.ErrTooLarge, l.limit)
	}
	if err != nil {
		return fmt.Errorf("line %d: %w", l.Number+1, err)
	}
	return nil
}

// Cells that only look like comments: a spreadsheet's failed formula, and the end of "25 %".
var notComment = lazy.Regexp(`^(#(N/A|DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!)|%\s*([,;"\d-][^\pL]*)?$)`)

func uncomment(line []byte) []byte {
	for i, c := range line {
		if classes[c]&marker == 0 || c == '/' && !bytes.HasPrefix(line[i:], []byte("//")) {
			continue
		}
		before := bytes.TrimSpace(line[:i])
		afterNumber := len(before) > 0 && classes[before[len(before)-1]]&digit != 0
		if c == '%' && !afterNumber || !notComment().Match(line[i:]) {
			return line[:i]
		}
	}
	return line
}
