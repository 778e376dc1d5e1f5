package sparse

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/numtext"
)

const (
	marketBanner  = "%%MatrixMarket matrix coordinate real general"
	maxMarketLine = 1 << 20
	// Empty rows cost memory but no text, so a tiny file could otherwise take gigabytes.
	maxSpareRows = 8192 * 8192
)

// ReadMatrixMarket reads a Matrix Market file: coordinate or array; real, integer
// or pattern; general, symmetric or skew-symmetric. Entries may come in any order,
// and those in one place are added. Errors start with the line's number, and the
// matrix's Origin names the line that gave its size.
//
// Reading takes 4 bytes a row and 20 an entry. A file that needs more than
// maxBytes is refused with [fault.ErrMemoryLimit]. One whose rows outnumber twice
// its entries by more than 8192x8192 is refused as too large.
func ReadMatrixMarket(r io.Reader, maxBytes int64) (*Matrix, error) {
	f := marketFile{lines: numtext.NewLines(r, maxMarketLine), numbers: numtext.Numbers{Bits: 32, Limit: MaxWeight}, maxBytes: maxBytes}
	err := f.read()
	if f.lines.Err() != nil {
		return nil, f.lines.Err()
	}
	line := max(f.lines.Number, 1)
	if err == nil {
		line, err = f.numbers.Doubt()
	}
	var m *Matrix
	if err == nil {
		line = f.sizeLine
		m, err = f.entries.matrix(f.rows, f.cols)
	}
	switch {
	case errors.Is(err, fault.ErrTooLarge) || errors.Is(err, fault.ErrUnsupported):
		return nil, fmt.Errorf("line %d: %w", line, err)
	case err != nil:
		return nil, fmt.Errorf("line %d: %w: %w", line, fault.ErrCorrupt, err)
	}
	m.Origin = fmt.Sprint("line ", f.sizeLine)
	return m, nil
}

type marketFile struct {
	lines    *numtext.Lines
	numbers  numtext.Numbers
	cells    [][]byte
	maxBytes int64

	array, pattern bool
	mirror         float32 // the factor from an entry to its mirror image; 0 in a general matrix
	sizeLine       int
	rows, cols     int
	promised       int64 // lines of entries

	entries      entryList
	row, col     int  // the place of an array's next value, from 0
	above, below bool // the sides of the diagonal that have entries
}

func (f *marketFile) read() error {
	if err := f.readBanner(); err != nil {
		return err
	}
	if err := f.readSize(); err != nil {
		return err
	}
	readEntry := f.readCoordinate
	if f.array {
		readEntry = f.readArrayValue
	}
	for n := range f.promised {
		text := f.next()
		if text == nil {
			return fmt.Errorf("the file ends after %d of the %d entries that line %d promises; copy it again, or correct that line", n, f.promised, f.sizeLine)
		}
		if err := readEntry(text); err != nil {
			return err
		}
	}
	if f.next() != nil {
		return fmt.Errorf("there are more entries than the %d that line %d promises; correct that line", f.promised, f.sizeLine)
	}
	return nil
}

// next returns the next line that holds something, or nil.
func (f *marketFile) next() []byte {
	for f.lines.Next() {
		if text := f.lines.Text(); len(text) > 0 {
			return text
		}
	}
	return nil
}

func (f *marketFile) readBanner() error {
	for f.lines.Next() {
		if bytes.HasPrefix(f.lines.Raw(), []byte("\x1f\x8b")) {
			return fmt.Errorf("%w: the file is compressed with gzip; unpack it with gunzip", fault.ErrUnsupported)
		}
		words := strings.FieldsFunc(strings.ToLower(string(f.lines.Raw())), func(c rune) bool { return strings.ContainsRune("% \t,;\"", c) })
		isBanner := len(words) > 0 && strings.HasPrefix(words[0], "matrixmarket")
		if isBanner && len(words) == 5 {
			return f.setKind(words[1], words[2], words[3], words[4])
		}
		if isBanner || len(f.lines.Text()) > 0 {
			break
		}
	}
	return fmt.Errorf("the Matrix Market header is missing or incomplete; start the file with a line such as %q", marketBanner)
}

func (f *marketFile) setKind(object, format, field, symmetry string) error {
	mirror, known := map[string]float32{"general": 0, "symmetric": 1, "hermitian": 1, "skew-symmetric": -1}[symmetry]
	f.array, f.pattern, f.mirror = format == "array", field == "pattern", mirror
	isReal := slices.Contains([]string{"real", "double", "integer", "unsigned-integer"}, field)
	if object != "matrix" || !known || !f.array && format != "coordinate" || !isReal && (!f.pattern || f.array) {
		return fmt.Errorf("%w: the file holds a %.80q; give a matrix that is coordinate or array; real, integer or pattern; and general, symmetric or skew-symmetric",
			fault.ErrUnsupported, strings.Join([]string{object, format, field, symmetry}, " "))
	}
	return nil
}

func (f *marketFile) readSize() error {
	names := []string{"rows", "columns", "entries"}
	if f.array {
		names = names[:2]
	}
	if err := f.split(f.next(), names); err != nil {
		return err
	}
	var size [3]int64
	for i, cell := range f.cells {
		n, ok := wholeNumber(cell)
		if !ok || n == 0 && i < 2 {
			return fmt.Errorf("%.40q is not a count of %s; give a positive whole number", cell, names[i])
		}
		if size[i] = n; n >= math.MaxInt32 {
			return fmt.Errorf("%w: the matrix has %.40s %s; it must have fewer than %d", fault.ErrTooLarge, cell, names[i], math.MaxInt32)
		}
	}
	f.sizeLine, f.rows, f.cols, f.promised = f.lines.Number, int(size[0]), int(size[1]), size[2]
	if f.mirror != 0 && f.rows != f.cols {
		return fmt.Errorf("a symmetric matrix must be square, not %dx%d; correct the size, or write general in the header", f.rows, f.cols)
	}
	if f.array {
		f.row, f.promised = f.firstRow(), size[0]*size[1]
		if f.mirror != 0 {
			f.promised = size[0] * (size[0] + int64(f.mirror)) / 2
		}
	}
	if err := f.checkRoom(size[2]); err != nil {
		return err
	}
	if size[0]-2*f.promised > maxSpareRows {
		return fmt.Errorf("%w: the matrix has %d rows but only %d entries, which leaves more than %d rows empty; check the size", fault.ErrTooLarge, f.rows, f.promised, maxSpareRows)
	}
	return nil
}

func (f *marketFile) checkRoom(entries int64) error {
	if entries >= math.MaxInt32 {
		return fmt.Errorf("%w: the matrix must have fewer than %d entries", fault.ErrTooLarge, math.MaxInt32)
	}
	if need := 4*int64(f.rows+1) + 20*entries; need > f.maxBytes {
		return fmt.Errorf("%w: reading %d rows and %d entries takes %s, past the memory limit of %s",
			fault.ErrMemoryLimit, f.rows, entries, humanize.IBytes(uint64(need)), humanize.IBytes(uint64(max(f.maxBytes, 0))))
	}
	return nil
}

// split sets f.cells to one cell for each name.
func (f *marketFile) split(text []byte, names []string) (err error) {
	f.cells, err = numtext.Cells(f.cells[:0], text, len(names))
	if len(names) == 1 && len(f.cells) == 2 && !bytes.ContainsAny(text, " \t;") {
		f.cells = append(f.cells[:0], text) // The comma in a lone value is its decimal mark.
	}
	if err == nil && len(f.cells) != len(names) {
		return fmt.Errorf("found %.60q; this line must give: %s", text, strings.Join(names, ", "))
	}
	return err
}

// wholeNumber also takes 1.0e+00, which is how NumPy and MATLAB save a table's indices.
func wholeNumber(cell []byte) (int64, bool) {
	n := int64(0)
	for i, c := range cell {
		if c < '0' || c > '9' || i > 15 {
			value, err := strconv.ParseFloat(string(cell), 64)
			return int64(min(value, math.MaxInt32)), err == nil && value >= 0 && value == math.Trunc(value)
		}
		n = 10*n + int64(c-'0')
	}
	return n, true
}

func (f *marketFile) readCoordinate(text []byte) error {
	names := []string{"row", "column", "value"}
	if f.pattern {
		names = names[:2]
	}
	if err := f.split(text, names); err != nil {
		return err
	}
	var place [2]int
	for i, size := range [2]int{f.rows, f.cols} {
		n, ok := wholeNumber(f.cells[i])
		if !ok || n < 1 || n > int64(size) {
			return fmt.Errorf("%s %.40q is out of range; line %d allows whole numbers from 1 to %d", names[i], f.cells[i], f.sizeLine, size)
		}
		place[i] = int(n - 1)
	}
	if f.pattern {
		return f.add(place[0], place[1], 1)
	}
	value, err := f.numbers.Parse(f.cells[2], f.lines.Number)
	if err != nil {
		return err
	}
	return f.add(place[0], place[1], float32(value))
}

// firstRow returns where an array's current column starts: a symmetric one lists only its lower triangle.
func (f *marketFile) firstRow() int {
	switch f.mirror {
	case 1:
		return f.col
	case -1:
		return f.col + 1
	}
	return 0
}

func (f *marketFile) readArrayValue(text []byte) error {
	if err := f.split(text, []string{"one value"}); err != nil {
		return err
	}
	value, err := f.numbers.Parse(f.cells[0], f.lines.Number)
	if err == nil && value != 0 {
		err = f.add(f.row, f.col, float32(value))
	}
	if f.row++; f.row == f.rows {
		f.col++
		f.row = f.firstRow()
	}
	return err
}

func (f *marketFile) add(row, col int, value float32) error {
	f.entries.add(entry{int32(row), int32(col), value})
	if f.mirror != 0 && row != col {
		f.entries.add(entry{int32(col), int32(row), f.mirror * value})
		f.above, f.below = f.above || row < col, f.below || row > col
	}
	switch {
	case f.above && f.below:
		return fmt.Errorf("with row %d, column %d the symmetric matrix has entries on both sides of its diagonal; list one side, or write general in the header", row+1, col+1)
	case f.mirror < 0 && row == col && value != 0:
		return fmt.Errorf("row %d has %g on the diagonal of a skew-symmetric matrix; remove it, or write general in the header", row+1, value)
	}
	return f.checkRoom(f.entries.count)
}

// WriteMatrixMarket writes m as a general coordinate file, from which
// [ReadMatrixMarket] gets the same float32 values.
func (m *Matrix) WriteMatrixMarket(w io.Writer) error {
	if err := m.Validate(); err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, 64<<10)
	fmt.Fprintf(out, "%s\n%d %d %d\n", marketBanner, m.Rows, m.Cols, len(m.Val))
	var line []byte
	for row := range m.Rows {
		line = append(strconv.AppendInt(line[:0], int64(row+1), 10), ' ')
		prefix := len(line)
		for i := m.RowStart[row]; i < m.RowStart[row+1]; i++ {
			line = append(strconv.AppendInt(line[:prefix], int64(m.Col[i])+1, 10), ' ')
			line = append(strconv.AppendFloat(line, float64(m.Val[i]), 'g', -1, 32), '\n')
			if _, err := out.Write(line); err != nil {
				return err
			}
		}
	}
	return out.Flush()
}
